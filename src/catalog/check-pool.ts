import { MAX_GKE_POOL_NAME, type PoolSpec, regionOf } from '../api/cloud';
import type { Labels } from '../api/kubernetes';
import type { GpuOptions, NodeOptions } from '../api/nodes';
import type { FieldChecker } from '../checks/fields';
import { checkTaints } from '../checks/placement';
import { hasToken, letterFirstLabel } from '../checks/syntax';
import { didYouMean, listOf, show } from '../checks/wording';
import { checkAccelerators, checkProvisioned } from './check-accelerators';
import { checkCapacity, checkSale } from './check-capacity';
import { gibibytesOf } from './hardware';
import {
  allRegions,
  ATTACHABLE_GPU_TYPES,
  findAttachableGpu,
  findMachineType,
  localSsdCounts,
  MACHINE_TYPE_NAMES,
  type MachineType,
} from './machines';
import { isZoneOfItsRegion, zonesOf } from './zones';

const POOL_NAME = letterFirstLabel(MAX_GKE_POOL_NAME);
export const MAX_NODES_IN_A_ZONE = 1000;
const MAX_LABEL_CHARACTERS = 1024;
const RESERVED_DOMAINS = ['kubernetes.io', 'k8s.io', 'cloud.google.com', 'gke.io', 'gke.networks.io'];

/** Everything that the catalog can tell is wrong with a pool. Fields are named as a pool's props name them. */
export function checkPool(check: FieldChecker, pool: PoolSpec): void {
  check.text('name', pool.name, POOL_NAME);
  const region = checkZones(check, pool.zones);
  checkSize(check, pool);
  checkNodes(check, pool);
  checkCapacity(check, pool);
  if (pool.nodes.createBeforeDestroy) {
    for (const field of ['reservation', 'placementPolicy'] as const) {
      if (!hasToken(pool.nodes[field] ?? '')) continue;
      check.fail(`${field} is a Terraform token, but createBeforeDestroy names the pool after it`, 'give a plain name');
    }
  }
  if (pool.scaler === 'provisioner') checkProvisioned(check, pool);

  check.required('machineTypes', pool.machineTypes, 'at least one machine type, such as "n2-standard-8"');
  check.unique('machineTypes', pool.machineTypes);
  pool.machineTypes.forEach((name, index) => {
    const field = `machineTypes[${index}]`;
    const machine = findMachineType(name);
    if (!machine) {
      const help = didYouMean(String(name).toLowerCase(), MACHINE_TYPE_NAMES);
      check.that(false, field, name, 'a machine type that GKE offers', help);
      return;
    }
    checkSoldIn(check, field, name, machine.regions, region);
    checkSale(check, machine, pool.nodes);
    checkFit(check, machine, pool.nodes);
    checkAccelerators(check, machine, pool);
    if (pool.nodes.gpu) checkGpu(check, machine, pool.nodes.gpu, region);
  });
}

/** Returns the zones' region, if there is no doubt about it. */
export function checkZones(check: FieldChecker, zones: readonly string[]): string | undefined {
  if (!check.required('zones', zones, 'at least one zone, such as "us-central1-a"')) return undefined;
  check.unique('zones', zones);
  const regions = allRegions();
  const known = zones.filter((zone, index) => {
    const holds = zone !== regionOf(zone) && regions.includes(regionOf(zone));
    if (holds && !isZoneOfItsRegion(zone)) {
      const allowed = `a zone that exists: ${listOf(zonesOf(regionOf(zone)))}`;
      return check.that(false, `zones[${index}]`, zone, allowed);
    }
    const examples = regions.map((region) => `${region}-${/-([a-z])$/.exec(zone)?.[1] ?? 'b'}`);
    const help = holds ? undefined : didYouMean(zone, examples);
    return check.that(holds, `zones[${index}]`, zone, 'a zone of a known region, such as "us-central1-a"', help);
  });
  if (known.length < zones.length) return undefined;
  const region = regionOf(zones[0]);
  const together = zones.every((zone) => regionOf(zone) === region);
  return check.that(together, 'zones', zones, 'in one region') ? region : undefined;
}

function checkSize(check: FieldChecker, { machineTypes, zones, minNodes, maxNodes, scaler }: PoolSpec): void {
  const max = MAX_NODES_IN_A_ZONE * Math.max(1, zones.length * machineTypes.length);
  const bounded = check.integer('maxNodes', maxNodes, { min: 1, max });
  if (scaler === 'provisioner') {
    const help = "leave it out, or let GKE's autoscaler scale this pool";
    check.that(minNodes === 0, 'minNodes', minNodes, '0 in a pool that the provisioner scales', help);
  } else {
    check.integer('minNodes', minNodes, { min: 0, max: bounded ? maxNodes : undefined });
    const help = 'scale the pool with the provisioner, or make one pool for each type';
    check.that(machineTypes.length <= 1, 'machineTypes', machineTypes, "one type under GKE's autoscaler", help);
  }
}

function checkNodes(check: FieldChecker, { nodes }: PoolSpec): void {
  checkLabels(check, nodes.labels);
  checkTaints(check, 'taints', nodes.taints);
  check.integer('diskSize, in GiB,', nodes.diskSize && gibibytesOf(nodes.diskSize), { min: 10, max: 65_536 });
  check.integer('maxPodsPerNode', nodes.maxPodsPerNode, { min: 8, max: 512 });

  const { sharing, clientsPerGpu } = nodes.gpu ?? {};
  if (sharing) {
    check.required('gpu.clientsPerGpu', clientsPerGpu, 'given with gpu.sharing');
    check.integer('gpu.clientsPerGpu', clientsPerGpu, { min: 2, max: 48 });
  } else {
    check.that(clientsPerGpu === undefined, 'gpu.clientsPerGpu', clientsPerGpu, 'left out without gpu.sharing');
  }
}

function checkLabels(check: FieldChecker, labels: Labels = {}): void {
  check.labels('labels', labels);
  for (const key of Object.keys(labels)) {
    const reserved = RESERVED_DOMAINS.find((domain) => `.${key}`.includes(`.${domain}/`));
    const allowed = `outside the domain ${show(reserved)}, which GKE keeps for itself`;
    check.that(!reserved, 'a key of labels', key, allowed, 'use a domain of your own');
  }
  const { length } = Object.entries(labels).flat().join(',');
  if (length > MAX_LABEL_CHARACTERS) {
    check.fail(`labels have ${length} characters in all, but GKE takes ${MAX_LABEL_CHARACTERS}`, 'use fewer labels');
  }
}

function checkSoldIn(
  check: FieldChecker,
  field: string,
  name: string,
  regions: readonly string[],
  region?: string,
): void {
  if (!region || regions.includes(region)) return;
  const nearby = regions.filter((other) => other.split('-')[0] === region.split('-')[0]);
  const help = `it is sold in ${listOf(nearby.length > 0 ? nearby : regions, 'and')}`;
  check.that(false, field, name, `one that is sold in ${region}`, help);
}

function checkFit(check: FieldChecker, machine: MachineType, nodes: NodeOptions): void {
  const { diskType, localSsds } = nodes;
  const oneOf = <T>(field: string, value: T | undefined, allowed: readonly T[]): boolean =>
    check.that(value === undefined || allowed.includes(value), field, value, `${listOf(allowed)} on ${machine.name}`);
  oneOf('diskType', diskType, machine.bootDisks);
  oneOf('localSsds', localSsds, localSsdCounts(machine));
}

function checkGpu(check: FieldChecker, machine: MachineType, gpu: GpuOptions, region?: string): void {
  if (machine.gpu) {
    for (const field of ['type', 'count'] as const) {
      const allowed = `${show(machine.gpu[field])}, which ${machine.name} comes with, or left out`;
      check.that((gpu[field] ?? machine.gpu[field]) === machine.gpu[field], `gpu.${field}`, gpu[field], allowed);
    }
  } else if (machine.family === 'n1') {
    checkAttachedGpu(check, machine, gpu, region);
  } else {
    const bundled = MACHINE_TYPE_NAMES.find((name) => gpu.type && findMachineType(name)?.gpu?.type === gpu.type);
    check.fail(
      `gpu is set, but ${machine.name} has no GPU and takes none`,
      `use ${bundled ? `a machine type such as ${show(bundled)}` : 'an N1 machine type, or one that comes with GPUs'}`,
    );
  }
}

function checkAttachedGpu(check: FieldChecker, machine: MachineType, options: GpuOptions, region?: string): void {
  const { type = '', count = 1 } = options;
  const gpu = findAttachableGpu(type);
  if (!gpu) {
    const allowed = `${listOf(ATTACHABLE_GPU_TYPES)} on ${machine.name}`;
    check.that(false, 'gpu.type', options.type, allowed, didYouMean(type, ATTACHABLE_GPU_TYPES));
    return;
  }
  checkSoldIn(check, 'gpu.type', type, gpu.regions.split(' '), region);
  const counts = Object.keys(gpu.maxVcpus)
    .map(Number)
    .filter((gpus) => machine.vcpus <= (gpu.maxVcpus[gpus] ?? 0));
  if (counts.length === 0) {
    check.fail(`${machine.name} has more vCPUs than any number of ${type} GPUs allows`, 'use a smaller machine type');
  } else {
    check.that(counts.includes(count), 'gpu.count', count, `${listOf(counts)} for ${type} on ${machine.name}`);
  }
}
