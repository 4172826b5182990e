// A setup with other pools, quotas or commitments. Objects are patched as data: nothing is synthesized or parsed again.
import type { Offering } from '../../api/cloud';
import { distinct } from '../../api/collections';
import type { Commitment } from '../../api/commitment';
import { type GkeNodeClassObject, NODE_POOL_KIND, type NodePoolObject } from '../../api/karpenter';
import { QUOTA_UNIT_ANNOTATION } from '../../api/karpenter';
import type { KubeObject, Labels, Manifest, Quantity } from '../../api/kubernetes';
import { CLUSTER_QUEUE, type ClusterQueueObject, COHORT, type CohortObject } from '../../api/kueue';
import { RESOURCE_FLAVOR, type ResourceFlavorObject } from '../../api/kueue';
import { GPU_PARTITION_LABEL } from '../../api/labels';
import { gpuOptionsOf, hardwareShownBy, offeringsOf } from '../../catalog/offerings';
import { Prices } from '../../catalog/prices';
import { InputError } from '../../checks/input';
import { ObjectSet } from '../../checks/objects';
import { show } from '../../checks/wording';
import { fleetOf } from '../../plan/pools/declared-fleet';
import type { KnownPool } from '../../plan/pools/known-pool';
import { formatAmount, parseResources } from '../../scheduling/resources';
import { assessmentOf } from '../run';
import type { Setup } from '../setup';
import { type PoolSize, poolSizesOf, poolsOfFlavors, type QuotaShare } from './pool-sizes';

export interface PoolChange {
  readonly minNodes?: number;
  readonly maxNodes?: number;
  readonly machineTypes?: string[];
}

/** Quotas keep their share of a pool that changes, unless they are given. */
export interface SetupChanges {
  /** By the pool's name. */
  readonly pools?: Record<string, PoolChange>;
  readonly quotas?: readonly QuotaShare[];
  /** In place of the setup's own. */
  readonly commitments?: readonly Commitment[];
}

/** Each object's replacement. */
type Patches = Map<KubeObject, object>;

export function changed(setup: Setup, { pools = {}, quotas = [], commitments }: SetupChanges): Setup {
  const { objects, prices = Prices.list() } = setup;
  const before = poolSizesOf(setup);
  const unknown = [...Object.keys(pools), ...quotas.map(({ pool }) => pool)].find((name) => !before.has(name));
  if (unknown) throw new InputError(`${setup.subject}: there is no pool ${show(unknown)} to change`);

  const patches: Patches = new Map();
  for (const { object } of objects.ofKind<NodePoolObject>(NODE_POOL_KIND)) {
    const change = pools[object.metadata.name];
    if (change) patchNodePool(object, change, objects, prices, patches);
  }
  const specs = setup.pools.map((spec) =>
    Object.hasOwn(pools, spec.name) ? changedSpec(spec, pools[spec.name]) : spec,
  );
  const after = poolSizesOf(setup, fleetOf(specs, patched(objects, patches), prices, new Set()));
  const flavors = poolsOfFlavors(objects, assessmentOf(setup).scene.fleet);

  for (const { object } of objects.ofKind<ResourceFlavorObject>(RESOURCE_FLAVOR)) {
    const pool = flavors.get(object.metadata.name) ?? '';
    const { labels } = (pools[pool]?.machineTypes && after.get(pool)?.node) ?? {};
    const kept = Object.keys(object.spec?.nodeLabels ?? {}).flatMap((key) =>
      labels?.[key] ? [[key, labels[key]]] : [],
    );
    if (labels) patches.set(object, { ...object, spec: { ...object.spec, nodeLabels: Object.fromEntries(kept) } });
  }
  for (const { object } of [CLUSTER_QUEUE, COHORT].flatMap((kind) =>
    objects.ofKind<ClusterQueueObject | CohortObject>(kind),
  )) {
    const shareIn = (pool: string): number | undefined =>
      quotas.find(
        (each) => object.kind === CLUSTER_QUEUE.kind && each.queue === object.metadata.name && each.pool === pool,
      )?.share;
    const resourceGroups = object.spec?.resourceGroups?.map((group) => ({
      ...group,
      flavors: group.flavors.map((flavor) => {
        const pool = flavors.get(flavor.name) ?? '';
        const [old, now, share] = [before.get(pool), after.get(pool), shareIn(pool)];
        if (!old || !now || (!pools[pool] && share === undefined)) return flavor;
        return { ...flavor, resources: flavor.resources.map((quota) => resized(quota, old, now, share)) };
      }),
    }));
    patches.set(object, { ...object, spec: { ...object.spec, resourceGroups } });
  }
  return { ...setup, objects: patched(objects, patches), pools: specs, commitments: commitments ?? setup.commitments };
}

interface ResourceQuota {
  readonly name: string;
  readonly nominalQuota: Quantity;
  readonly borrowingLimit?: Quantity;
  readonly lendingLimit?: Quantity;
}

function resized(quota: ResourceQuota, before: PoolSize, after: PoolSize, share?: number): ResourceQuota {
  const { name } = quota;
  const [old, now] = [before, after].map(({ room, maxNodes }) => (room[name] ?? 0) * maxNodes);
  if (!(old > 0 && old < Infinity && now < Infinity)) return quota;
  // A share that stands for a whole number of GPUs may fall just short of it.
  const whole = (amount: number): number => Math.floor(amount + 1e-6);
  const scaled = (quantity: Quantity): number => whole((parseResources({ [name]: quantity })[name] * now) / old);
  const nominal = share === undefined ? scaled(quota.nominalQuota) : whole(now * share);
  const limit = (quantity: Quantity | undefined, most: number): string | undefined =>
    quantity === undefined ? undefined : formatAmount(name, Math.min(scaled(quantity), most));
  return {
    name,
    nominalQuota: formatAmount(name, nominal),
    borrowingLimit: limit(quota.borrowingLimit, Infinity),
    lendingLimit: limit(quota.lendingLimit, nominal),
  };
}

function changedSpec(spec: KnownPool, change: PoolChange): KnownPool {
  const {
    maxNodes = spec.maxNodes,
    minNodes = Math.min(spec.minNodes, maxNodes),
    machineTypes = spec.machineTypes,
  } = change;
  const divides = [minNodes, maxNodes].every((count) => count % spec.zones.length === 0);
  const limitedByZone = spec.limitedByZone && divides;
  return { ...spec, minNodes, maxNodes, machineTypes, limitedByZone, nodesByZone: undefined };
}

function patchNodePool(
  pool: NodePoolObject,
  { maxNodes, machineTypes }: PoolChange,
  objects: ObjectSet,
  prices: Prices,
  patches: Patches,
): void {
  const { name, annotations } = pool.metadata;
  const { nodeClassRef } = pool.spec.template.spec;
  const limits = { ...pool.spec.limits, ...(maxNodes !== undefined && { nodes: maxNodes }) };
  const unit = machineTypes && { [QUOTA_UNIT_ANNOTATION]: machineTypes[0] };
  const metadata = { ...pool.metadata, annotations: { ...annotations, ...unit } };
  patches.set(pool, { ...pool, metadata, spec: { ...pool.spec, limits } });

  const nodeClass = objects.find<GkeNodeClassObject>(nodeClassRef, nodeClassRef.name)?.object as GkeNodeClassObject;
  const old = nodeClass.spec.offerings;
  const ofType = (machineType: string): Offering[] => {
    const kept = old.filter((offering) => offering.machineType === machineType);
    return kept.length > 0 ? kept : offeringsLike(old[0], name, machineType, prices);
  };
  const offerings = machineTypes ? distinct(machineTypes).flatMap(ofType) : old;
  patches.set(nodeClass, { ...nodeClass, spec: { ...nodeClass.spec, offerings } });
}

/** Another machine type, with the options that a GkeNodeClass's offering shows. */
function offeringsLike(sample: Offering, name: string, machineType: string, prices: Prices): Offering[] {
  const { zones, capacityType, labels, taints } = sample;
  const { gpu: attached } = hardwareShownBy(sample) ?? {};
  const gpu = attached && {
    ...gpuOptionsOf(labels),
    partitionSize: labels[GPU_PARTITION_LABEL],
    ...(attached.attached && { type: attached.type, count: attached.count }),
  };
  const of = (type: string, own?: Labels): Offering[] => {
    const nodes = { capacityType, gpu, labels: own, taints: [...(taints ?? [])] };
    return offeringsOf(
      { name, subject: name, machineTypes: [type], zones, minNodes: 0, maxNodes: 0, scaler: 'provisioner', nodes },
      prices,
    );
  };
  const [{ labels: usual = {} } = {}] = of(sample.machineType);
  return of(machineType, Object.fromEntries(Object.entries(labels).filter(([key]) => !(key in usual))));
}

function patched(objects: ObjectSet, patches: Patches): ObjectSet {
  const all = objects.all.map((each) => {
    const object = patches.get(each.object) as Manifest | undefined;
    return object ? { ...each, object } : each;
  });
  return new ObjectSet([...all, ...objects.malformed], objects.malformed, objects.kinds);
}
