import { type Offering, type PoolSpec } from '../../api/cloud';
import { distinct, groupBy, obtain, sumOf } from '../../api/collections';
import { type GkeNodeClassObject, NODE_CLASS_KIND, NODE_POOL_KIND, type NodePoolObject } from '../../api/karpenter';
import type { Labels } from '../../api/kubernetes';
import { GKE_POOL_LABEL, NODE_POOL_LABEL } from '../../api/labels';
import { labelsOnNode } from '../../api/node-labels';
import { GpuDriver } from '../../api/nodes';
import type { Taint } from '../../api/placement';
import { findMachineType } from '../../catalog/machines';
import { gpuOptionsOf, offeringsOf } from '../../catalog/offerings';
import type { Prices } from '../../catalog/prices';
import { CREATED_CLUSTER_AGENTS, NODE_AGENT_REQUESTS, USUAL_AGENTS } from '../../catalog/system-pods';
import { gkePoolNameOf } from '../../catalog/placement';
import { hostsOfSlice } from '../../catalog/tpus';
import type { ObjectSet, Rendered } from '../../checks/objects';
import { listOf, show } from '../../checks/wording';
import { SchedulingError } from '../../scheduling/errors';
import { resourcesOf } from '../../scheduling/model/amounts';
import { solverPool } from '../../scheduling/node-pool';
import type { DaemonSet, EmptyNode, PodRange, Pool } from '../../scheduling/problem';
import { parseResources, type Resources } from '../../scheduling/resources';
import { emptyNodes } from '../../scheduling/solve';
import { validatePool } from '../../scheduling/validate';
import { networksIn, networksOfListed } from './networks';
import { inPodRanges, podRangeOf } from './pod-ranges';
import { recordedCreations } from './record';
import type { KnownPool } from './gcloud';
import type { FleetPool } from './fleet-pool';

export const AGENTS = parseResources(NODE_AGENT_REQUESTS);

/** A pool whose nodes the plan cannot work out. */
export interface OpaquePool {
  readonly title: string;
  readonly subject: string;
  readonly why: string;
  readonly labels: Labels;
  readonly taints?: readonly Taint[];
}

/** Every pool that pods could land on. */
export class Fleet {
  /** With GKE's agents, but no DaemonSets. */
  public readonly nodes: readonly EmptyNode[];
  public readonly nodesByPool: ReadonlyMap<FleetPool, readonly EmptyNode[]>;
  public readonly labelKeys: ReadonlySet<string>;
  public readonly resources: ReadonlySet<string>;
  private readonly byName: Map<string, FleetPool>;
  private readonly byPodRange: Map<string | undefined, FleetPool[]>;

  /**
   * @param complete False if only NodePools are known, beside which a cluster always has pools of GKE's.
   * @param agents Those of GKE's that packings leave room for, and that proofs do not count.
   */
  constructor(
    public readonly pools: readonly FleetPool[],
    public readonly opaque: readonly OpaquePool[],
    public readonly complete: boolean,
    public readonly agents: readonly DaemonSet[],
  ) {
    this.nodes = emptyNodes({ pools });
    this.labelKeys = new Set(this.nodes.flatMap(({ labels }) => Object.keys(labels)));
    this.resources = new Set(this.nodes.flatMap(({ allocatable }) => Object.keys(allocatable)));
    this.byName = new Map(pools.map((pool) => [pool.name, pool]));
    this.nodesByPool = groupBy(this.nodes, (node) => this.poolOf(node));
    this.byPodRange = groupBy(pools, ({ podRange }) => podRange?.name);
  }

  /** Whether it has every pool, and the nodes of each. Only then does a lack of room prove anything. */
  public get isKnown(): boolean {
    return this.complete && this.opaque.length === 0;
  }

  /** The addresses of a pod range that are left for these of its pools, while the others are at their minimum. */
  public addressesFor(pools: ReadonlySet<FleetPool>, { name, size, used }: PodRange): number {
    const others = this.byPodRange.get(name)?.filter((pool) => !pools.has(pool)) ?? [];
    return Math.max(0, size - used - sumOf(others, ({ minNodes, podRange }) => minNodes * (podRange?.perNode ?? 0)));
  }

  public poolOf({ pool }: { readonly pool: string }): FleetPool {
    return this.byName.get(pool) as FleetPool;
  }

  public titlesOf(items: readonly { readonly pool: string }[]): string[] {
    return distinct(items.map((item) => this.poolOf(item).title));
  }

  /** The same fleet, with more agents. */
  public withAgents(agents: readonly DaemonSet[]): Fleet {
    return agents.length === 0 ? this : new Fleet(this.pools, this.opaque, this.complete, [...this.agents, ...agents]);
  }

  /** The same fleet, but for one pool. */
  public with(title: string, change: (pool: FleetPool) => FleetPool): Fleet {
    const pools = this.pools.map((pool) => (pool.title === title ? change(pool) : pool));
    return new Fleet(pools, this.opaque, this.complete, this.agents);
  }
}

/** @param refused Subjects whose props are at fault, so that nothing can be made of their figures. */
export function fleetOf(
  specs: readonly KnownPool[],
  objects: ObjectSet,
  prices: Prices,
  refused: ReadonlySet<string>,
): Fleet {
  const classes = objects.ofKind<GkeNodeClassObject>(NODE_CLASS_KIND);
  // GKE lists the empty pools that the provisioner fills too.
  const provisioned = new Set(classes.flatMap(({ object }) => object.spec.offerings.map(({ gkePool }) => gkePool)));
  const scaledByGke = specs.filter(({ name, scaler }) => scaler === 'gke' && !provisioned.has(name));
  const networks = networksIn(objects);
  const all = [
    ...scaledByGke.flatMap((spec) => fromSpec(spec, prices, refused, networks)),
    ...objects.ofKind<NodePoolObject>(NODE_POOL_KIND).map((pool) => fromNodePool(pool, objects, specs)),
    ...autoProvisioned(scaledByGke),
  ];
  const pools = all.filter((pool): pool is FleetPool => !('why' in pool));
  const planned = new Set(pools.map(({ spec }) => spec));
  const unplanned = scaledByGke.filter((spec) => !planned.has(spec));
  return new Fleet(
    inPodRanges(pools, unplanned),
    all.filter((pool): pool is OpaquePool => 'why' in pool),
    scaledByGke.length > 0,
    recordedCreations(objects)?.cluster ? CREATED_CLUSTER_AGENTS : USUAL_AGENTS,
  );
}

/** A pool that GKE made by itself shows that it will make others, of any machine type, for pods that fit none. */
function autoProvisioned(specs: readonly KnownPool[]): OpaquePool[] {
  const made = specs.find(({ listed }) => listed?.autoscaling?.autoprovisioned);
  const why = 'GKE creates pools as pods need them';
  return made ? [{ title: '(auto-provisioned)', subject: made.subject, why, labels: {} }] : [];
}

function fromSpec(
  spec: KnownPool,
  prices: Prices,
  refused: ReadonlySet<string>,
  networks: ReturnType<typeof networksIn>,
): (FleetPool | OpaquePool)[] {
  const { name: title, subject, nodes } = spec;
  const offerings = offeringsOf(spec, prices);
  const unusable = offerings.length === 0 ? `the catalog lacks ${listOf(spec.machineTypes)}` : spec.opaque;
  const why = refused.has(subject) ? 'its props are at fault' : unusable;
  if (why) {
    return [{ title, subject, why, labels: { ...nodes.labels, [GKE_POOL_LABEL]: title }, taints: nodes.taints }];
  }
  const labelsOf = ({ labels }: Offering): Labels =>
    Object.fromEntries(
      Object.entries({ ...labelsOnNode(labels), ...spec.otherLabels }).filter(
        (each): each is [string, string] => each[1] !== undefined,
      ),
    );
  const extra = spec.listed && networksOfListed(spec.listed, networks);
  return (slicesIn(spec) ?? zonesIn(spec)).map(
    ({ gkePool = offerings[0].gkePool, zones, minNodes, maxNodes, sliceNodes }) => ({
      // A NodePool may have the same name, but never one with a space in it.
      name: `${title} in ${sliceNodes ? gkePool : zones.join()}`,
      title,
      subject,
      spec,
      offerings: offerings.map((offering) => ({
        ...offering,
        gkePool,
        zones,
        labels: { ...labelsOf(offering), [GKE_POOL_LABEL]: gkePool },
        allocatable: { ...offering.allocatable, ...extra?.resources },
      })),
      minNodes,
      limits: { nodes: maxNodes },
      overhead: AGENTS,
      podRange: podRangeOf(spec),
      scaledByGke: true,
      sliceNodes,
      hasUnnamedNetworks: extra?.unnamed,
      driverless: driverlessOf(offerings),
    }),
  );
}

/** With the labels that its nodes have. */
export function asLaunched(offering: Offering): Offering {
  return { ...offering, labels: labelsOnNode(offering.labels) };
}

function driverlessOf(offerings: readonly Offering[]): string[] {
  return offerings
    .filter(({ labels = {} }) => gpuOptionsOf(labels).driver === GpuDriver.NONE)
    .map(({ gkePool }) => gkePool);
}

/** The nodes of a pool that share a limit. */
type Part = Pick<PoolSpec, 'zones' | 'minNodes' | 'maxNodes'> & { gkePool?: string; sliceNodes?: number };

function zonesIn({ zones, limitedByZone, nodesByZone, minNodes, maxNodes }: KnownPool): Part[] {
  const parts = limitedByZone ? zones.map((zone) => [zone]) : [zones];
  return parts.map((part) => ({
    zones: part,
    minNodes: nodesByZone?.[part[0]] ?? minNodes / parts.length,
    maxNodes: nodesByZone?.[part[0]] ?? maxNodes / parts.length,
  }));
}

/** Undefined unless a slice takes several nodes. */
function slicesIn(spec: KnownPool): Part[] | undefined {
  const machine = findMachineType(spec.machineTypes[0]);
  const hosts = (machine && hostsOfSlice(machine, spec.nodes.tpu?.topology)) ?? 1;
  if (hosts === 1) return undefined;
  return Array.from({ length: Math.ceil(spec.maxNodes / hosts) }, (_, index) => {
    // A dump of the cluster may show a slice with a node short.
    const sliceNodes = Math.min(hosts, spec.maxNodes - index * hosts);
    const minNodes = index * hosts < spec.minNodes ? sliceNodes : 0;
    const zones = [spec.zones[index % spec.zones.length]];
    return {
      gkePool: gkePoolNameOf(spec, spec.machineTypes[0], index),
      zones,
      minNodes,
      maxNodes: sliceNodes,
      sliceNodes,
    };
  });
}

function fromNodePool(
  { object, subject }: Rendered<NodePoolObject>,
  objects: ObjectSet,
  specs: readonly PoolSpec[],
): FleetPool | OpaquePool {
  const { name } = object.metadata;
  const { template } = object.spec;
  const { nodeClassRef, taints } = template.spec;
  const opaque = (why: string): OpaquePool => ({
    title: name,
    subject,
    why,
    labels: { ...template.metadata?.labels, [NODE_POOL_LABEL]: name },
    taints,
  });

  const nodeClass = objects.find<GkeNodeClassObject>(nodeClassRef, nodeClassRef.name);
  if (nodeClass?.object.kind !== NODE_CLASS_KIND.kind) {
    return opaque(`no GkeNodeClass ${show(nodeClassRef.name)} is there to list its machines`);
  }
  const spec = specs.find((each) => each.name === name);
  const pool = { ...solverPool(object, nodeClass.object.spec.offerings), overhead: AGENTS };
  try {
    validatePool(pool);
  } catch (fault) {
    if (!(fault instanceof SchedulingError)) throw fault;
    return opaque(fault.message);
  }
  return {
    ...pool,
    offerings: pool.offerings.map(asLaunched),
    title: name,
    subject: spec?.subject ?? subject,
    spec,
    minNodes: 0,
    driverless: driverlessOf(pool.offerings),
  };
}

const charges = new WeakMap<Offering, Resources>();

/** What a node counts against its pool's limits. */
export function chargeOf({ offering }: EmptyNode): Resources {
  return obtain(charges, offering, () => ({ ...parseResources(offering.capacity), nodes: 1 }));
}

/** How many nodes of this one kind a pool's limits allow. */
function mostNodes(pool: Pool, node: EmptyNode): number {
  const charge = chargeOf(node);
  const limits = Object.entries(resourcesOf(pool.limits ?? {})).filter(([resource]) => charge[resource] > 0);
  const inRange = pool.podRange ? Math.floor(pool.podRange.size / pool.podRange.perNode) : Infinity;
  return Math.min(inRange, ...limits.map(([resource, limit]) => Math.floor(limit / charge[resource])));
}

/** The kinds of node that one pool's limits allow any of, with what does not depend on the value that is summed. */
interface PoolRoom {
  readonly kinds: readonly { readonly node: EmptyNode; readonly most: number; readonly charge: Resources }[];
  readonly limits: readonly [resource: string, limit: number][];
}

/** Pools that share a pod range, or that have none. */
interface RangeRoom {
  readonly pools: readonly PoolRoom[];
  readonly addresses?: {
    /** How many of the smallest blocks are left, and what share of its own block that is to each kind of node. */
    readonly blocks: number;
    readonly shares: readonly { readonly node: EmptyNode; readonly share: number }[];
  };
}

type Value = (node: EmptyNode) => number;

function poolRoomOf(pool: Pool, kinds: readonly EmptyNode[]): PoolRoom {
  return {
    kinds: kinds
      .filter((node) => node.pool === pool.name)
      .map((node) => ({ node, most: mostNodes(pool, node), charge: chargeOf(node) }))
      .filter(({ most }) => most > 0),
    limits: Object.entries(resourcesOf(pool.limits ?? {})),
  };
}

function rangeRoomsOf(fleet: Fleet, kinds: readonly EmptyNode[]): RangeRoom[] {
  return [...groupBy(kinds, (node) => fleet.poolOf(node).podRange?.name).values()].map((sharing) => {
    const byPool = groupBy(sharing, (node) => fleet.poolOf(node));
    const pools = [...byPool].map(([pool, nodes]) => poolRoomOf(pool, nodes));
    const { podRange } = fleet.poolOf(sharing[0]);
    if (!podRange) return { pools };
    const blockOf = (node: EmptyNode): number => fleet.poolOf(node).podRange?.perNode ?? 1;
    // Blocks are powers of two, so what is too little for the smallest is of no use.
    const smallest = Math.min(...sharing.map(blockOf));
    const blocks = Math.floor(fleet.addressesFor(new Set(byPool.keys()), podRange) / smallest);
    return { pools, addresses: { blocks, shares: sharing.map((node) => ({ node, share: smallest / blockOf(node) })) } };
  });
}

function mostIn({ kinds, limits }: PoolRoom, value: Value): number {
  let [nodes, best] = [0, 0];
  const byLimit = limits.map(() => 0);
  for (const { node, most, charge } of kinds) {
    const amount = value(node);
    if (!(amount > 0)) continue;
    nodes = Math.max(nodes, most);
    best = Math.max(best, amount);
    limits.forEach(([resource, limit], index) => {
      byLimit[index] = Math.max(byLimit[index], charge[resource] ? (limit * amount) / charge[resource] : Infinity);
    });
  }
  return Math.min(nodes * best, ...byLimit);
}

/** A bound on the sum of `value` over a pool's nodes, in any mix of these kinds that its limits allow. */
export function mostInPool(pool: Pool, kinds: readonly EmptyNode[], value: Value): number {
  return mostIn(poolRoomOf(pool, kinds), value);
}

const rangeRooms = new WeakMap<Fleet, WeakMap<readonly EmptyNode[], RangeRoom[]>>();

/** The same for whole amounts, over all the pools that these kinds belong to. It is quicker for a list that it has seen. */
export function mostInFleet(fleet: Fleet, kinds: readonly EmptyNode[], value: Value): number {
  const known = obtain(rangeRooms, fleet, () => new WeakMap<readonly EmptyNode[], RangeRoom[]>());
  return sumOf(
    obtain(known, kinds, () => rangeRoomsOf(fleet, kinds)),
    ({ pools, addresses }) => {
      const byLimits = sumOf(pools, (pool) => Math.floor(mostIn(pool, value)));
      if (!addresses) return byLimits;
      const best = addresses.shares.reduce((most, { node, share }) => Math.max(most, value(node) * share), 0);
      return Math.min(byLimits, Math.floor(addresses.blocks * best));
    },
  );
}
