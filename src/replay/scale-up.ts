// Which nodes are bought: as GKE's autoscaler chooses them, or as the provisioner does, with the solver.
import { distinct, groupBy, obtain, sumOf } from '../api/collections';
import { NODE_POOL_KIND, type NodePoolObject } from '../api/karpenter';
import { GPU_RESOURCE, TPU_RESOURCE } from '../api/labels';
import type { ObjectSet } from '../checks/objects';
import { isReserved } from '../plan/cost';
import { chargeOf } from '../plan/pools/limits';
import { kindKey } from '../plan/verdicts/nodes';
import { countFitting, fits } from '../scheduling/model/vectors';
import { tooSmallFor } from '../scheduling/node-limit';
import type { Pool as SolverPool, Solution } from '../scheduling/problem';
import { solve } from '../scheduling/solve';
import type { Cluster } from './cluster';
import { isLess } from './rank';
import type { Form, Group, Kind, Pool } from './state';

const MOST_REMEMBERED = 20_000;

/** Pods that need new nodes. */
export interface Want {
  readonly group: Group;
  readonly count: number;
}

export interface Purchase {
  readonly nodes: readonly { readonly kind: Kind; readonly pods: readonly { want: number; count: number }[] }[];
  /** Like `want`, these are places in the list of wants. */
  readonly unplaced: ReadonlySet<number>;
}

export class ScaleUp {
  /** How often the solver has run. */
  public solves = 0;
  private readonly purchases = new Map<string, Purchase>();
  private readonly ranks = new Map<Kind, number[]>();

  constructor(
    private readonly cluster: Cluster,
    private readonly objects: ObjectSet,
  ) {}

  /** No more pods than this can get new nodes. */
  public mostOnNewNodes({ size, reach }: Form, isWanted: (pool: Pool) => boolean = () => true): number {
    let most = 0;
    for (const kind of reach.kinds) {
      const { room } = kind.model;
      if (isWanted(kind.pool) && fits(size, room)) most += this.cluster.addable(kind) * countFitting(size, room);
    }
    return most;
  }

  /** GKE's choice: the fewest accelerators, then what is reserved, then the cheapest, then the emptiest zone. */
  public kindFor({ size, reach }: Form, count: number): Kind | undefined {
    let best: { kind: Kind; rank: number[] } | undefined;
    for (const kind of reach.kinds) {
      const { model, pool } = kind;
      if (!pool.spec.scaledByGke || !fits(size, model.room) || this.cluster.addable(kind) < 1) continue;
      const { sliceNodes = 1 } = pool.spec;
      const nodes = sliceNodes * Math.ceil(count / countFitting(size, model.room) / sliceNodes);
      const rank = [...this.rankOf(kind), nodes * model.cost, kind.count];
      if (!best || isLess(rank, best.rank)) best = { kind, rank };
    }
    return best?.kind;
  }

  /**
   * The solver's choice. The same wants come again and again, so it is remembered.
   * @param areGangs Whether each run gets all its nodes or none. Otherwise only the provisioner's pools grow.
   */
  public purchaseFor(wants: readonly Want[], areGangs: boolean): Purchase {
    const pools = distinct(wants.flatMap(({ group }) => group.form.reach.pools)).filter(
      ({ spec }) => areGangs || !spec.scaledByGke,
    );
    const cheapest = this.solve(wants, areGangs, pools);
    const barred = areGangs ? this.tooSmall(cheapest) : [];
    if (barred.length === 0) return cheapest;
    const roomy = this.solve(wants, areGangs, pools, barred);
    return [...roomy.unplaced].every((want) => cheapest.unplaced.has(want)) ? roomy : cheapest;
  }

  private rankOf(kind: Kind): number[] {
    return obtain(this.ranks, kind, () => {
      const { model, pool } = kind;
      const charge = chargeOf(kind.node);
      return [(charge[GPU_RESOURCE] ?? 0) + (charge[TPU_RESOURCE] ?? 0), isReserved(pool.spec) ? 0 : 1, model.tier];
    });
  }

  /** The GKE pools of the machines that would use up a NodePool's limit of nodes too soon. */
  private tooSmall({ nodes }: Purchase): string[] {
    return [...groupBy(nodes, ({ kind }) => kind.pool)].flatMap(([{ spec, kinds }, added]) => {
      const pool = spec.offerings.length > 1 && this.objects.find<NodePoolObject>(NODE_POOL_KIND, spec.name);
      if (!pool) return [];
      const held = kinds.map(({ node, count }) => ({ capacity: node.offering.capacity, count }));
      const launches = added.map(({ kind }) => kind.node);
      return tooSmallFor(pool.object, spec.offerings, held, launches).map(({ gkePool }) => gkePool);
    });
  }

  private solve(wants: readonly Want[], areGangs: boolean, pools: readonly Pool[], barred: string[] = []): Purchase {
    const { cluster } = this;
    const runs = distinct(wants.map(({ group }) => group.run));
    const turns = new Map(runs.map((run, turn) => [run, turn]));
    const pods = sumOf(wants, ({ count }) => count);
    const key = [
      wants.map(({ group, count }) => `${group.form.id} ${count} ${areGangs ? turns.get(group.run) : ''}`),
      // A limit that these pods cannot reach has no bearing.
      pools.map(({ kinds }) => kinds.map((kind) => Math.min(pods, cluster.addable(kind)))),
      barred,
    ].join('/');
    if (this.purchases.size >= MOST_REMEMBERED) this.purchases.clear();
    return obtain(this.purchases, key, () => {
      this.solves++;
      const solution = solve({
        pools: pools.map((pool) => this.describe(pool, barred)),
        daemonSets: cluster.snapshot.daemonSets,
        ignorePreferences: true,
        pods: wants.map(({ group: { run, form }, count }, index) => ({
          name: String(index),
          count,
          template: form.template,
          gang: areGangs ? String(turns.get(run)) : undefined,
          priority: areGangs ? -Number(turns.get(run)) : run.release.priority,
        })),
      });
      return purchaseIn(solution, wants);
    });
  }

  private describe({ spec, kinds }: Pool, barred: readonly string[]): SolverPool {
    const usage: Record<string, number> = {};
    for (const resource of Object.keys(spec.limits ?? {})) {
      usage[resource] = sumOf(kinds, ({ node, count }) => count * (chargeOf(node)[resource] ?? 0));
    }
    const sharing = this.cluster.pools.filter((pool) => pool.spec.podRange?.name === spec.podRange?.name);
    const addresses = sumOf(sharing, (pool) => pool.count * (pool.spec.podRange?.perNode ?? 0));
    return {
      ...spec,
      usage,
      offerings: spec.offerings.filter(({ gkePool }) => !barred.includes(gkePool)),
      podRange: spec.podRange && { ...spec.podRange, used: spec.podRange.used + addresses },
    };
  }
}

function purchaseIn({ nodes, unplaced }: Solution, wants: readonly Want[]): Purchase {
  return {
    nodes: nodes.map((node) => {
      const { kinds } = wants[Number(node.pods[0].group)].group.form.reach;
      return {
        kind: kinds.find((kind) => kindKey(kind.node) === kindKey(node)) as Kind,
        pods: node.pods.map(({ group, count }) => ({ want: Number(group), count })),
      };
    }),
    unplaced: new Set(unplaced.map(({ group }) => Number(group))),
  };
}
