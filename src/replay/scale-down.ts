// When empty nodes go. A node with a job's pod on it stays, however little of it that takes.
import { obtain } from '../api/collections';
import { type BudgetSpec, NEVER, NODE_POOL_KIND, type NodePoolObject, parseDuration } from '../api/karpenter';
import { capOf, DISRUPTION_INTERVAL, MIN_QUIET, SETTLE_AFTER_TAINT } from '../api/provisioning';
import type { ObjectSet } from '../checks/objects';
import type { Clock } from './clock';
import type { Cluster } from './cluster';
import type { Pool } from './state';

/** The open-source autoscaler's defaults, in seconds. GKE does not publish its own. */
const GKE = { unneeded: 600, afterScaleUp: 600, loop: 10, nodesAtOnce: 10 };

/** A node spends its pool's disruption budget until its machine has gone. This is a guess. */
const DELETION_SECONDS = 60;

interface Policy {
  /** How many seconds a node is empty before it goes. */
  readonly delay: number;
  readonly interval: number;
  /** How many of so many nodes may go in one pass. */
  readonly atOnce: (nodes: number) => number;
  pass: { at: number; left: number };
}

export class ScaleDown {
  private readonly policies = new Map<Pool, Policy>();
  private lastScaleUp = -Infinity;

  constructor(
    private readonly cluster: Cluster,
    private readonly clock: Clock,
    private readonly objects: ObjectSet,
  ) {}

  /** GKE removes no node, in any of its pools, for a while after it has added one. */
  public noteScaleUp({ spec }: Pool): void {
    if (spec.scaledByGke) this.lastScaleUp = this.clock.now;
  }

  /** When the next node is due to go. */
  public get next(): number {
    let next = Infinity;
    for (const pool of this.cluster.shrinkable) next = Math.min(next, this.dueIn(pool));
    return Math.max(next, this.clock.now);
  }

  /** Whether any node has gone. */
  public act(): boolean {
    const { cluster, clock } = this;
    for (const pool of cluster.shrinkable) {
      while (cluster.shrinkable.has(pool) && this.dueIn(pool) <= clock.now) {
        const policy = this.policyOf(pool);
        if (clock.now >= policy.pass.at + policy.interval) {
          policy.pass = { at: clock.now, left: policy.atOnce(pool.count) };
        }
        policy.pass.left--;
        const [first] = pool.empty;
        for (const node of pool.spec.sliceNodes ? [...pool.empty] : [first]) cluster.remove(node);
      }
    }
    return cluster.hasShrunk;
  }

  private dueIn(pool: Pool): number {
    const { spec, empty, count } = pool;
    if (spec.sliceNodes && empty.size < count) return Infinity;
    const { delay, interval, pass } = this.policyOf(pool);
    const [{ emptySince }] = spec.sliceNodes ? [...empty].slice(-1) : empty;
    const rest = spec.scaledByGke ? this.lastScaleUp + GKE.afterScaleUp : -Infinity;
    return Math.max(emptySince + delay, rest, pass.left > 0 ? -Infinity : pass.at + interval);
  }

  private policyOf(pool: Pool): Policy {
    return obtain(this.policies, pool, () => {
      const pass = { at: -Infinity, left: 0 };
      if (pool.spec.scaledByGke) {
        return { delay: GKE.unneeded, interval: GKE.loop, atOnce: () => GKE.nodesAtOnce, pass };
      }
      const { disruption } = this.objects.find<NodePoolObject>(NODE_POOL_KIND, pool.spec.name)?.object.spec ?? {};
      const budgets = (disruption?.budgets ?? [{}]).filter(limitsEmptyNodes);
      const atOnce = (nodes: number): number => Math.min(nodes, ...budgets.map((budget) => capOf(budget, nodes)));
      const quiet = Math.max(parseDuration(disruption?.consolidateAfter ?? NEVER), MIN_QUIET);
      // On average a node that has become due waits for half a pass.
      const delay = atOnce(1) > 0 ? (quiet + DISRUPTION_INTERVAL / 2 + SETTLE_AFTER_TAINT) / 1000 : Infinity;
      return { delay, interval: DISRUPTION_INTERVAL / 1000 + DELETION_SECONDS, atOnce, pass };
    });
  }
}

function limitsEmptyNodes({ reasons, schedule }: BudgetSpec): boolean {
  return schedule === undefined && (!reasons?.length || reasons.includes('Empty'));
}
