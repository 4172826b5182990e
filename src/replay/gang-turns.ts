// kube-scheduler places a gang's pods one by one, and two gangs that each hold half a pool would wait for ever. Here
// only one gang at a time holds room in a pool while it lacks more, and the others wait behind it.
import { distinct, obtain } from '../api/collections';
import { Sorted } from '../plan/queues/state';
import type { Pool, Run } from './state';

const poolsOf = ({ release: { forms } }: Run): readonly Pool[] =>
  forms.length === 1 ? forms[0].reach.pools : distinct(forms.flatMap(({ reach }) => reach.pools));

const inTurn = (a: Run, b: Run): number => b.release.priority - a.release.priority || a.order - b.order;

export class GangTurns {
  private readonly leaders = new Map<Pool, Run>();
  private readonly behind = new Map<Pool, Sorted<Run>>();
  /** The pools in which a gang may have come to its turn. */
  private readonly opened = new Set<Pool>();

  /** Whether `next` may have a gang. */
  public get hasNews(): boolean {
    return this.opened.size > 0;
  }

  public isFreeFor(run: Run): boolean {
    return poolsOf(run).every((pool) => !this.leaders.has(pool) && !this.behind.get(pool)?.size);
  }

  public lead(run: Run): void {
    run.leads = poolsOf(run);
    for (const pool of run.leads) this.leaders.set(pool, run);
  }

  public wait(run: Run): void {
    run.isBehind = true;
    for (const pool of poolsOf(run)) {
      obtain(this.behind, pool, () => new Sorted(inTurn)).add(run);
      this.opened.add(pool);
    }
  }

  public leave(run: Run): void {
    if (!run.leads && !run.isBehind) return;
    for (const pool of poolsOf(run)) {
      if (run.leads) this.leaders.delete(pool);
      else this.behind.get(pool)?.remove(run);
      this.opened.add(pool);
    }
    run.leads = undefined;
    run.isBehind = false;
  }

  /** A gang whose turn has come. It leads from now on. */
  public next(): Run | undefined {
    for (const pool of this.opened) {
      this.opened.delete(pool);
      const run = this.behind.get(pool)?.at(0);
      if (!run || poolsOf(run).some((each) => this.leaders.has(each) || this.behind.get(each)?.at(0) !== run)) continue;
      this.leave(run);
      this.lead(run);
      return run;
    }
    return undefined;
  }
}
