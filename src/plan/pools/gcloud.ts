// Node pools as `gcloud container node-pools list --format=json` prints them: the GKE API's NodePool resource.
import { Duration, Size } from 'cdk8s';
import { TPU_TOPOLOGY_LABEL, OS_DISTRIBUTION_LABEL } from '../../api/labels';
import { CapacityType, GpuDriver, GpuSharing, type NodeOptions } from '../../api/nodes';
import type { Taint } from '../../api/placement';
import { findMachineType } from '../../catalog/machines';
import { partitionsOf } from '../../catalog/partitions';
import { hostsOfSlice } from '../../catalog/tpus';
import { InputError, inputName, readText } from '../../checks/input';
import { show } from '../../checks/wording';
import { parseJson } from '../input/documents';
import { readFields } from '../fields/classes';
import { FIELDS } from '../fields/table';
import { mismatchWith } from '../input/schema';
import { type Count, EFFECTS, GCLOUD_POOL, type GcloudPool, SPECIFIC_RESERVATION } from './gcloud-schema';
import type { KnownPool } from './known-pool';

const MAX_FILE_MIB = 16;
/** GKE's limit for a whole cluster. */
const MAX_NODES = 65_000;
const MAX_POOLS = 2000;
const EXPECTED = 'expected the output of "gcloud container node-pools list --format=json"';

/** The pools of an existing cluster. Throws an `InputError` that names the file and the fault. */
export function readPools(path: string): KnownPool[] {
  return parsePools(readText(path, MAX_FILE_MIB), inputName(path));
}

export function parsePools(text: string, source: string): KnownPool[] {
  const json = parseJson(text, source);
  // The REST API wraps the list, and `describe` prints one pool.
  const pools = (json as { nodePools?: unknown } | undefined)?.nodePools ?? (Array.isArray(json) ? json : [json]);
  if (!Array.isArray(pools)) throw new InputError(`${source}: nodePools is ${show(pools)}; ${EXPECTED}`);
  if (pools.length > MAX_POOLS) {
    throw new InputError(`${source}: lists ${pools.length} pools, but the limit is ${MAX_POOLS}; list one cluster's`);
  }
  const specs = pools.map((pool: GcloudPool, index) => {
    const subject = `${source} (pool ${typeof pool.name === 'string' && pool.name ? pool.name : index + 1})`;
    const unmodelled = unmodelledIn(pool);
    // This drops the fields that are not read, so that they stay out of a platform's record of its pools.
    const mismatch = mismatchWith(GCLOUD_POOL, pool);
    if (mismatch) {
      throw new InputError(`${subject}: ${mismatch.field || 'it'}${mismatch.found} ${mismatch.rule}; ${EXPECTED}`);
    }
    return specOf({ ...pool, unmodelled: unmodelled ?? unknownAccelerator(pool) }, subject);
  });
  const names = new Set<string>();
  let nodes = 0;
  for (const { name, minNodes } of specs) {
    if (names.has(name)) throw new InputError(`${source}: pool ${show(name)} is listed twice`);
    names.add(name);
    nodes += minNodes;
  }
  if (nodes > MAX_NODES) {
    throw new InputError(`${source}: the pools have ${nodes} nodes, but the limit is ${MAX_NODES}`);
  }
  return specs;
}

function specOf(pool: GcloudPool, subject: string): KnownPool {
  const { name, locations: zones, autoscaling = {}, initialNodeCount, config } = pool;
  const inAll = autoscaling.enabled && Number(autoscaling.totalMaxNodeCount) > 0;
  const byZone = autoscaling.enabled
    ? [autoscaling.minNodeCount, autoscaling.maxNodeCount]
    : [initialNodeCount, initialNodeCount];
  const [minNodes, maxNodes] = inAll
    ? [autoscaling.totalMinNodeCount, autoscaling.totalMaxNodeCount].map((total = 0) => Number(total))
    : byZone.map((each = 0) => Number(each) * zones.length);
  if (minNodes > maxNodes) {
    throw new InputError(`${subject}: its minimum of ${minNodes} nodes is above its maximum of ${maxNodes}`);
  }
  return {
    name,
    subject,
    machineTypes: [config.machineType],
    zones,
    minNodes,
    maxNodes,
    limitedByZone: !inAll,
    scaler: 'gke',
    nodes: nodesOf(pool),
    // The list has the size that a pool was made with, and not the size that it was given later.
    opaque: maxNodes === 0 ? 'it does not autoscale, and its size is not in the list' : pool.unmodelled,
    otherLabels: otherLabelsOf(pool),
    listed: pool,
  };
}

/** A feature that changes what the nodes hold, or which pods get them, in a way that the catalog does not follow. */
function unmodelledIn({
  unmodelled,
  acceleratorNetworks: _,
  createBeforeDestroy: _renamed,
  ...pool
}: {
  unmodelled?: unknown;
  acceleratorNetworks?: unknown;
  createBeforeDestroy?: unknown;
}): string | undefined {
  return typeof unmodelled === 'string' ? unmodelled : readFields(FIELDS.NodePool, pool, 'the pool').doubts[0];
}

function unknownAccelerator(pool: GcloudPool): string | undefined {
  const machine = findMachineType(pool.config.machineType);
  const { gpu, tpu, placementPolicy } = nodesOf(pool);
  if (gpu?.partitionSize && !partitionsOf(machine?.gpu?.type ?? '', gpu.partitionSize)) {
    return `the catalog lacks its GPUs' partition size ${show(gpu.partitionSize)}`;
  }
  if (!machine?.tpu) return undefined;
  if (!tpu && placementPolicy) return `its topology is in the policy ${show(placementPolicy)}, and not in the list`;
  return hostsOfSlice(machine, tpu?.topology) ? undefined : `the catalog lacks its topology ${show(tpu?.topology)}`;
}

function otherLabelsOf({ config }: GcloudPool): KnownPool['otherLabels'] {
  return {
    ...(/^ubuntu/i.test(config.imageType ?? '') && { [OS_DISTRIBUTION_LABEL]: 'ubuntu' }),
    ...(config.workloadMetadataConfig?.mode === 'GCE_METADATA' && {
      'iam.gke.io/gke-metadata-server-enabled': undefined,
    }),
    ...(config.preemptible && {
      'cloud.google.com/gke-preemptible': 'true',
      'cloud.google.com/gke-provisioning': 'preemptible',
      'cloud.google.com/gke-spot': undefined,
    }),
  };
}

function nodesOf(pool: GcloudPool): NodeOptions {
  const { config, maxPodsConstraint, placementPolicy } = pool;
  const number = (value?: Count): number | undefined => Number(value) || undefined;
  const [gpu] = config.accelerators ?? [];
  const diskGib = number(config.diskSizeGb ?? config.bootDisk?.sizeGb);
  const topology = placementPolicy?.tpuTopology || config.labels?.[TPU_TOPOLOGY_LABEL];
  const { consumeReservationType, values: reservations } = config.reservationAffinity ?? {};
  const unlessSpot = config.flexStart ? CapacityType.FLEX_START : CapacityType.ON_DEMAND;
  return {
    capacityType: config.spot || config.preemptible ? CapacityType.SPOT : unlessSpot,
    queuedProvisioning: pool.queuedProvisioning?.enabled,
    maxRunDuration: config.maxRunDuration ? Duration.seconds(parseInt(config.maxRunDuration)) : undefined,
    reservation: consumeReservationType === SPECIFIC_RESERVATION ? reservations?.[0] : undefined,
    tpu: topology ? { topology } : undefined,
    acceleratorNetworks: pool.acceleratorNetworks,
    createBeforeDestroy: pool.createBeforeDestroy,
    // GKE lists every slice as compact.
    compactPlacement: (placementPolicy?.type === 'COMPACT' && !topology) || undefined,
    placementPolicy: placementPolicy?.policyName || undefined,
    labels: config.labels,
    taints: config.taints?.map(({ key, value, effect }): Taint => ({ key, value, effect: EFFECTS[effect] })),
    diskSize: diskGib ? Size.gibibytes(diskGib) : undefined,
    diskType: config.diskType ?? config.bootDisk?.diskType,
    localSsds: number(config.ephemeralStorageLocalSsdConfig?.localSsdCount),
    maxPodsPerNode: number(maxPodsConstraint?.maxPodsPerNode),
    imageStreaming: config.gcfsConfig?.enabled,
    gpu: gpu && {
      type: gpu.acceleratorType,
      count: number(gpu.acceleratorCount),
      partitionSize: gpu.gpuPartitionSize || undefined,
      driver: Object.values(GpuDriver).find((driver) => driver === gpu.gpuDriverInstallationConfig?.gpuDriverVersion),
      sharing: Object.values(GpuSharing).find((sharing) => sharing === gpu.gpuSharingConfig?.gpuSharingStrategy),
      clientsPerGpu: number(gpu.gpuSharingConfig?.maxSharedClientsPerGpu),
    },
  };
}
