import { regionOf } from '../../api/cloud';
import { distinct, groupBy } from '../../api/collections';
import { hardwareShownBy } from '../../catalog/offerings';
import { acceleratorZones } from '../../catalog/zones';
import { type Finding, warning } from '../../checks/finding';
import type { ObjectSet } from '../../checks/objects';
import { listOf } from '../../checks/wording';
import type { Fleet } from './fleet';
import type { KnownPool } from './known-pool';
import { recordedCreations } from './record';

/** Google's list of zones lags behind what it sells, so this is never an error. */
export function acceleratorsOutOfZone(fleet: Fleet, objects: ObjectSet): Finding[] {
  const createsCluster = recordedCreations(objects)?.cluster;
  // Google has accepted a pool that exists, and chooses the zones of one that it creates.
  const declared = fleet.nodes.filter((kind) => {
    const { spec, scaledByGke } = fleet.poolOf(kind);
    return !scaledByGke || (spec && (createsCluster || !(spec as KnownPool).listed));
  });
  return [...groupBy(declared, (kind) => fleet.poolOf(kind).title).values()].flatMap((kinds) => {
    const byAccelerator = groupBy(kinds, ({ offering }) => {
      const gpu = hardwareShownBy(offering)?.gpu;
      return gpu?.attached ? gpu.type : offering.machineType;
    });
    return [...byAccelerator].flatMap(([name, same]) => {
      const known = acceleratorZones(name);
      const zones = distinct(same.map(({ zone }) => zone)).filter((zone) => known && !known.includes(zone));
      if (!known || zones.length === 0) return [];
      const nearby = known.filter((zone) => regionOf(zone) === regionOf(zones[0]));
      const message = `${name} is not known to be sold in ${listOf(zones)}`;
      const help = `give the pool zones that have it, such as ${listOf(nearby.length > 0 ? nearby : known.slice(0, 5))}`;
      return warning('accelerator-not-in-zone', fleet.poolOf(same[0]), message, { help });
    });
  });
}
