// The plan's one way into the scheduling core.
import { distinct, groupBy, obtain, sumOf } from '../../api/collections';
import type { Labels, PodTemplate } from '../../api/kubernetes';
import { contentHash } from '../../manifests/object';
import { resourcesOf } from '../../scheduling/model/amounts';
import type {
  DaemonSet,
  EmptyFit,
  EmptyNode,
  ExistingNode,
  PodGroup,
  Pool,
  Problem,
  Unplaced,
} from '../../scheduling/problem';
import { addResources, formatResources, type Resources, subtractResources } from '../../scheduling/resources';
import { emptyNodes, fitOnEmptyNodes, solve } from '../../scheduling/solve';
import type { Fleet } from '../pools/fleet';
import { chargeOf } from '../pools/limits';
import { type Fit, Fits, poolsOf } from './fits';
import { acceptsPod, kindKey, loadOf } from './nodes';
import { RelatedNodes, wideAntiAffinity } from './related-nodes';
import { restOfSlices } from './slices';
import type { Batch, PackedNode } from './batch';

const EMPTIEST_NODES = 4;
const MANY_POOLS = 24;

export interface Packing {
  /** The nodes that got any of the pods, with all that is on them, and the rest of their TPU slices. */
  readonly nodes: readonly PackedNode[];
  readonly unplaced: ReadonlyMap<Batch, Unplaced>;
}

const sorts = new WeakMap<Pool, string>();

/** A fleet with its DaemonSets, and the nodes that it has so far. */
export class ClusterSnapshot {
  /** With each pool at its minimum. */
  public static atMinimum(
    fleet: Fleet,
    daemonSets: readonly DaemonSet[],
    namespaces: Record<string, Labels>,
  ): ClusterSnapshot {
    // Preferences change no verdict, and GKE's autoscaler buys no node for them.
    const setting = { pools: fleet.pools, daemonSets, namespaces, ignorePreferences: true };
    const kinds = emptyNodes(setting);
    const packed = groupBy(
      emptyNodes({ ...setting, daemonSets: [...daemonSets, ...fleet.agents] }),
      ({ pool }) => pool,
    );
    const nodes = fleet.pools.flatMap(({ name, minNodes }) => {
      const zones = packed.get(name) ?? [];
      return Array.from({ length: minNodes }, (_, index) => ({
        name: `${name}/${index}`,
        kind: zones[index % zones.length],
        pods: [],
      }));
    });
    return new ClusterSnapshot(fleet, setting, kinds, nodes);
  }

  private readonly pools: Problem['pools'];
  /** What packings leave room for. `kinds` and `fit`, which proofs rest on, lack the fleet's agents. */
  public readonly daemonSets: readonly DaemonSet[];
  private readonly repelsAcrossNodes: boolean;
  private readonly names: ReadonlySet<string>;
  private readonly emptiestFirst: ReadonlyMap<string, readonly PackedNode[]>;
  private readonly poolsByName: ReadonlyMap<string, Pool>;
  private readonly fits: Fits;
  private readonly poolChoices = new Map<readonly EmptyNode[], { pools: Pool[]; few: Pool[] }>();
  private readonly described = new Map<PackedNode, ExistingNode>();
  private related?: RelatedNodes;

  private constructor(
    public readonly fleet: Fleet,
    private readonly setting: Omit<Problem, 'pods'>,
    public readonly kinds: readonly EmptyNode[],
    public readonly nodes: readonly PackedNode[],
  ) {
    const byPool = groupBy(nodes, ({ kind }) => kind.pool);
    const usageOf = (name: string): Resources =>
      (byPool.get(name) ?? []).reduce((usage, { kind }) => addResources(usage, chargeOf(kind)), {});
    const addresses = new Map(
      [...groupBy(fleet.pools, ({ podRange }) => podRange?.name)].map(([range, pools]) => [
        range,
        sumOf(pools, ({ name, podRange }) => (byPool.get(name)?.length ?? 0) * (podRange?.perNode ?? 0)),
      ]),
    );
    this.pools = fleet.pools.map(({ podRange, ...pool }) => ({
      ...pool,
      usage: usageOf(pool.name),
      podRange: podRange && { ...podRange, used: podRange.used + (addresses.get(podRange.name) ?? 0) },
    }));
    this.daemonSets = [...(setting.daemonSets ?? []), ...fleet.agents];
    this.poolsByName = new Map(this.pools.map((pool) => [pool.name, pool]));
    const repelledByDaemons = this.daemonSets.some(({ template }) => template.spec.affinity?.podAntiAffinity);
    this.fits = new Fits((template) => this.fitOf(template), repelledByDaemons);
    this.names = new Set(nodes.map(({ name }) => name));
    const loads = new Map(nodes.map((node) => [node, loadOf(node)]));
    const byLoad = (a: PackedNode, b: PackedNode): number => (loads.get(a) ?? 0) - (loads.get(b) ?? 0);
    this.emptiestFirst = new Map([...byPool].map(([pool, ofPool]) => [pool, ofPool.sort(byLoad)]));
    this.repelsAcrossNodes = nodes.some(({ pods }) => pods.some(({ batch }) => repelsAcrossNodes(batch.template)));
  }

  /** The reasons are complete only if the pod fits nowhere. */
  public fit(template: PodTemplate): Fit {
    return this.fits.of(template);
  }

  /** Whether one pool's limits allow enough new nodes for all the pods. */
  public canAddNodesFor({ fit, count }: Batch): boolean {
    return fit.fits.some(({ node, pods }) => {
      const { limits = {}, usage = {}, podRange } = this.poolsByName.get(node.pool) as Pool;
      const nodes = Math.ceil(count / pods);
      const hasAddresses = !podRange || podRange.used + nodes * podRange.perNode <= podRange.size;
      const within = ([name, limit]: [string, number]): boolean =>
        (usage[name] ?? 0) + nodes * (chargeOf(node)[name] ?? 0) <= limit;
      return hasAddresses && Object.entries(resourcesOf(limits)).every(within);
    });
  }

  /** Pools with the same machines at the same prices give packings of much the same cost. */
  private leastUsedOfEachSort(pools: readonly Pool[]): Pool[] {
    const sortOf = (pool: Pool): string =>
      obtain(
        sorts,
        pool,
        () => `${pool.weight} ${pool.offerings.map((each) => [each.machineType, each.hourlyPrice, each.nodeCost])}`,
      );
    const shareUsed = ({ usage, limits }: Pool): number => (usage?.nodes ?? 0) / Number(limits?.nodes ?? Infinity);
    return [...groupBy(pools, sortOf).values()].flatMap((alike) =>
      alike.sort((a, b) => shareUsed(a) - shareUsed(b)).slice(0, 3),
    );
  }

  private fitOf(template: PodTemplate): EmptyFit {
    const fitIn = (pools: Problem['pools']): EmptyFit =>
      fitOnEmptyNodes({ ...this.setting, pools, pods: [{ name: 'pod', count: 1, template }] }).get('pod') as EmptyFit;
    const { pools } = this.setting;
    if (dependsOnOtherNodes(template)) return fitIn(pools);
    const names = new Set(this.kinds.filter((kind) => acceptsPod(kind, template)).map(({ pool }) => pool));
    const selected = pools.filter(({ name }) => names.has(name));
    const fit = fitIn(selected);
    return fit.fits.length > 0 || selected.length === pools.length ? fit : fitIn(pools);
  }

  /** Packs pods into the room that is left, and onto new nodes. The cluster stays as it is. */
  public pack(batches: readonly Batch[]): Packing {
    return this.solve(batches, this.nodes);
  }

  /** The same, but in the pods' own pools and first on the emptiest nodes, so as not to slow down as the cluster grows. */
  public packQuickly(batches: readonly Batch[]): Packing {
    const independent = !this.repelsAcrossNodes && batches.every(({ template }) => !dependsOnOtherNodes(template));
    if (!independent) return this.packAmongRelated(batches);
    const { pools, few } = this.poolsFor(distinct(batches.map(({ fit }) => fit.kinds)));
    const nodesIn = (some: readonly Pool[], most?: number): PackedNode[] =>
      some.flatMap(({ name }) => this.emptiestFirst.get(name)?.slice(0, most) ?? []);
    const isAll = few === pools && pools.every(({ usage }) => (usage?.nodes ?? 0) <= EMPTIEST_NODES);
    const quick = isAll ? undefined : this.solve(batches, nodesIn(few, EMPTIEST_NODES), few);
    return quick?.unplaced.size === 0 ? quick : this.solve(batches, nodesIn(pools), pools);
  }

  /** The pools of these kinds of node, and the few of them to try first. */
  private poolsFor(lists: readonly (readonly EmptyNode[])[]): { pools: Pool[]; few: Pool[] } {
    const choose = (kinds: readonly EmptyNode[]): { pools: Pool[]; few: Pool[] } => {
      const names = poolsOf(kinds);
      const pools = this.pools.filter(({ name }) => names.has(name));
      return { pools, few: pools.length > MANY_POOLS ? this.leastUsedOfEachSort(pools) : pools };
    };
    return lists.length === 1 ? obtain(this.poolChoices, lists[0], () => choose(lists[0])) : choose(lists.flat());
  }

  /** Whether kube-scheduler would let one pod onto this node, with the cluster as it is. */
  public takesOne({ template }: Batch, wanted: PackedNode): boolean {
    const nodes = this.nodes.map((node) => {
      const existing = this.described.get(node) ?? this.describe(node);
      return node === wanted ? existing : { ...existing, allocatable: { ...existing.allocatable, pods: 0 } };
    });
    return (
      solve({ ...this.setting, pools: [], nodes, pods: [{ name: 'pod', count: 1, template }] }).unplaced.length === 0
    );
  }

  private packAmongRelated(batches: readonly Batch[]): Packing {
    const daemons = this.daemonSets.map(({ template }) => template);
    this.related ??= new RelatedNodes([...this.emptiestFirst.values()].flat(), ({ kind }) => kindKey(kind), daemons);
    const templates = batches.flatMap(podGroupsOf).map(({ template }) => template);
    const { pools, few } = this.poolsFor(distinct(batches.map(({ fit }) => fit.kinds)));
    const hasMany = few !== pools;
    const nodes = this.related.to(templates, sumOf(batches, ({ count }) => count) + 1, hasMany);
    const isLess = hasMany || nodes.length < this.nodes.length;
    const quick = isLess ? this.solve(batches, nodes, hasMany ? few : this.pools) : undefined;
    return quick?.unplaced.size === 0 ? quick : this.pack(batches);
  }

  public has({ name }: PackedNode): boolean {
    return this.names.has(name);
  }

  public with({ nodes }: Pick<Packing, 'nodes'>): ClusterSnapshot {
    const all = new Map([...this.nodes, ...nodes].map((node) => [node.name, node]));
    return new ClusterSnapshot(this.fleet, this.setting, this.kinds, [...all.values()]);
  }

  private solve(batches: readonly Batch[], usable: readonly PackedNode[], pools = this.pools): Packing {
    const pods = batches.flatMap(podGroupsOf);
    const existing = usable.map((node) => this.described.get(node) ?? this.describe(node));
    const solution = solve({ ...this.setting, daemonSets: this.daemonSets, pools, nodes: existing, pods });

    const before = new Map(usable.map((node) => [node.name, node]));
    solution.nodes.forEach((kind, index) =>
      before.set(kind.name, { name: `${kind.pool}/added/${this.nodes.length + index}`, kind, pods: [] }),
    );
    const nodes = [...groupBy(solution.placements, ({ node }) => node)].map(([name, placements]) => {
      const node = before.get(name) as PackedNode;
      const added = [...groupBy(placements, ({ group }) => parseInt(group))].map(([index, parts]) => ({
        batch: batches[index],
        count: sumOf(parts, ({ count }) => count),
      }));
      return { ...node, pods: [...node.pods, ...added] };
    });
    const unplaced = [...groupBy(solution.unplaced, ({ group }) => parseInt(group))].map(
      ([index, parts]) => [batches[index], { ...parts[0], count: sumOf(parts, ({ count }) => count) }] as const,
    );
    const rest = restOfSlices(
      nodes.filter((node) => !this.has(node)),
      this.fleet,
      (name) => pools.find((pool) => pool.name === name)?.usage?.nodes ?? 0,
    );
    return { nodes: [...nodes, ...rest], unplaced: new Map(unplaced) };
  }

  private describe(node: PackedNode): ExistingNode {
    const { name, kind, pods } = node;
    const daemons = this.daemonSets.map(({ template }) => template).filter((template) => acceptsPod(kind, template));
    // On the smallest machines, GKE's agents alone ask for more than there is.
    const left = Object.entries(subtractResources(kind.allocatable, this.fleet.poolOf(kind).overhead ?? {}));
    const existing = {
      name,
      labels: kind.labels,
      taints: kind.taints,
      allocatable: formatResources(
        Object.fromEntries(left.map(([resource, amount]) => [resource, Math.max(0, amount)])),
      ),
      pods: [...daemons, ...pods.flatMap(({ batch, count }) => Array<PodTemplate>(count).fill(batch.template))],
    };
    this.described.set(node, existing);
    return existing;
  }
}

/** A batch as the solver takes it, under names that start with its index. Groups that take a domain each go apart. */
function podGroupsOf({ workload, count, together, template, pods: { set } }: Batch, index: number): PodGroup[] {
  const gang = !set.alwaysOn && count > 1 && together === count ? workload.subject : undefined;
  const whole = { name: String(index), count, template, gang, priority: workload.critical ? 1 : 0 };
  if (!set.exclusive) return [whole];
  const { label, podsPerDomain } = set.exclusive;
  const { labels } = template.metadata ?? {};
  return Array.from({ length: Math.ceil(count / podsPerDomain) }, (_, group) => {
    const key = contentHash([workload.subject, labels?.[label], group]);
    return {
      ...whole,
      name: `${index}/${group}`,
      count: Math.min(podsPerDomain, count - group * podsPerDomain),
      template: { ...template, metadata: { ...template.metadata, labels: { ...labels, [label]: key } } },
    };
  });
}

const repelsAcrossNodes = (template: PodTemplate): boolean => wideAntiAffinity(template).length > 0;

export function dependsOnOtherNodes(template: PodTemplate): boolean {
  const { affinity, topologySpreadConstraints } = template.spec;
  return (
    repelsAcrossNodes(template) || affinity?.podAffinity !== undefined || Boolean(topologySpreadConstraints?.length)
  );
}
