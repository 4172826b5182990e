// What kube-scheduler, the autoscaler or the disk driver may get wrong about a volume, though a packing is in hand.
import { distinct, obtain } from '../../api/collections';
import { WAITS_FOR_POD } from '../../catalog/storage';
import { warning } from '../../checks/finding';
import { listOf, show } from '../../checks/wording';
import type { EmptyNode } from '../../scheduling/problem';
import type { Outcome } from '../outcome';
import type { Fleet } from '../pools/fleet';
import { withFlavors } from '../queues/admission';
import type { ClusterSnapshot } from '../verdicts/snapshot';
import type { Batch } from '../verdicts/batch';
import { titleOf, type Workload } from '../workload';
import { awaitsLocalVolume, GUESSED_CLASS_NOTE } from './binding';
import { diskTypeOf, type Mount, parameterOf } from './mount';
import { byTopology, confined, type Reach, reaches, reachesOf } from './reach';

/** For each disk that is made where its first pod runs: the zones where that may be, each with a workload that runs there. */
type DiskZones = ReadonlyMap<Mount, ReadonlyMap<string, Workload>>;

export function zonesOfSharedDisks(batches: readonly Batch[]): DiskZones {
  const found = new Map<Mount, Map<string, Workload>>();
  for (const { workload, pods, fit } of batches) {
    for (const mount of (pods.mounts ?? []).filter((each) => each.sharedAs && !isMadeAtOnce(each))) {
      const zones = obtain(found, mount, () => new Map());
      fit.fits.forEach(({ node }) => zones.set(node.zone, workload));
    }
  }
  return found;
}

/** @param empty The cluster with only its DaemonSets. */
export function chancesOf(batch: Batch, empty: ClusterSnapshot, zones: DiskZones): Outcome[] {
  const { workload, pods, assignment, fit } = batch;
  const { fleet } = empty;
  const { mounts = [], unconfined = pods.template } = pods;
  const usable = fit.fits.map(({ node }) => node);
  const limits = mounts.flatMap((mount) => reachesOf(mount, fleet));
  const unenforced = limits.filter(({ isEnforced }) => !isEnforced);
  const offered = (): EmptyNode[] => {
    const spec = confined(
      unconfined.spec,
      limits.filter(({ isEnforced }) => isEnforced),
      fleet,
    );
    return empty.fit(withFlavors({ ...unconfined, spec }, assignment?.flavors ?? [])).fits.map(({ node }) => node);
  };
  return [
    ...unenforced.map((reach) => wrongNode(workload, reach, offered(), fleet)),
    ...mounts.flatMap((mount) => [
      isMadeAtOnce(mount)
        ? zoneOfNoPod(workload, mount, usable, fleet)
        : zoneOfAnotherPod(workload, mount, usable, zones.get(mount)),
      noFirstNode(workload, mount, usable, fleet),
    ]),
  ];
}

function wrongNode(workload: Workload, reach: Reach, offered: readonly EmptyNode[], fleet: Fleet): Outcome {
  const wrong = offered.filter((node) => !reaches(reach, node));
  if (wrong.length === 0) return {};
  const isSure = wrong.length === offered.length;
  const message = `its pods ${isSure ? 'get' : 'may get'} a node of pool ${listOf(fleet.titlesOf(wrong))} where a volume does not attach`;
  const notes = [reach.why, ...(reach.isGuessed ? [GUESSED_CLASS_NOTE] : [])];
  const finding = warning('volume-may-not-attach', workload, message, { notes, help: reach.help });
  return isSure ? { diagnosis: { finding } } : { advice: [finding] };
}

function isMadeAtOnce({ claim }: Mount): boolean {
  return claim?.provisionedBy?.volumeBindingMode !== WAITS_FOR_POD;
}

/** A class that binds at once makes the disk in any zone of the cluster, before there is a pod to go by. */
function zoneOfNoPod(workload: Workload, mount: Mount, usable: readonly EmptyNode[], fleet: Fleet): Outcome {
  const { provisionedBy, className } = mount.claim ?? {};
  if (!provisionedBy) return {};
  const allowed = byTopology(mount);
  const named = (parameterOf(provisionedBy, 'zones') ?? parameterOf(provisionedBy, 'zone'))?.split(/ *, */);
  const zones =
    named ?? distinct(fleet.nodes.filter((node) => !allowed || reaches(allowed, node)).map(({ zone }) => zone));
  return wrongZone(workload, mount, usable, zones, () => ({
    why: `class ${show(className)} binds at once, without regard to the pods`,
    help: `give the class the pods' zones as its allowedTopologies, or volumeBindingMode ${WAITS_FOR_POD}`,
  }));
}

/** A class that waits makes the disk in the zone of whichever pod comes first. */
function zoneOfAnotherPod(
  workload: Workload,
  mount: Mount,
  usable: readonly EmptyNode[],
  zones: ReadonlyMap<string, Workload> = new Map(),
): Outcome {
  return wrongZone(workload, mount, usable, [...zones.keys()], (zone) => ({
    why: `a pod of ${titleOf(zones.get(zone) ?? workload)} may mount it first, and the disk stays in that pod's zone`,
    help: 'use a class whose allowedTopologies are zones that all its pods can run in',
  }));
}

/** @param zones Where the disk may be made. */
function wrongZone(
  workload: Workload,
  mount: Mount,
  usable: readonly EmptyNode[],
  zones: readonly string[],
  explain: (zone: string) => { why: string; help: string },
): Outcome {
  const [type, provisionedBy] = [diskTypeOf(mount), mount.claim?.provisionedBy];
  if (!type || !provisionedBy) return {};
  const own = distinct(usable.map(({ zone }) => zone));
  const others = zones.filter((zone) => !own.includes(zone));
  // A regional disk is in two zones, and either will do.
  const isRegional =
    parameterOf(provisionedBy, 'replication-type') === 'regional-pd' || type.endsWith('-high-availability');
  if (others.length < (isRegional ? 2 : 1)) return {};
  const { why, help } = explain(others[0]);
  const message = `the disk of ${mount.title} may be made in ${listOf(others)}, where its pods have no node`;
  const notes = [why, `its pods run in ${listOf(own, 'and')}`];
  return { diagnosis: { finding: warning('volume-may-miss-zone', workload, message, { notes, help }) } };
}

/** The autoscaler adds a node only if the pod would fit it, and a node that is not there yet has no volume. */
function noFirstNode(workload: Workload, mount: Mount, usable: readonly EmptyNode[], fleet: Fleet): Outcome {
  if (!awaitsLocalVolume(mount) || usable.some((node) => fleet.poolOf(node).minNodes > 0)) return {};
  const message = `${mount.title} waits for a local volume, but pool ${listOf(fleet.titlesOf(usable))} may have no node to offer one`;
  const notes = [
    `class ${show(mount.claim?.className)} makes no volumes, and no autoscaler adds a node for such a claim`,
  ];
  const help = "raise the pool's minimum, or use an emptyDir on the pool's local SSDs";
  return { diagnosis: { finding: warning('local-volume-adds-no-node', workload, message, { notes, help }) } };
}
