import { distinct, groupBy, sumOf } from '../../api/collections';
import type { Labels } from '../../api/kubernetes';
import type { Taint } from '../../api/placement';
import type { DaemonSet, EmptyNode, PodRange } from '../../scheduling/problem';
import { emptyNodes } from '../../scheduling/solve';
import type { FleetPool } from './fleet-pool';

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
