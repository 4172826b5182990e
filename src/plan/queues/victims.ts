// What both of Kueue's ways to preempt share: who may be preempted, and sparing those who need not be.
import type { Account, Cell, Charge, Ledger } from './quotas';
import type { Entry, Line } from './state';

/** Kueue can preempt in a circle, which only time ends. Here no time passes, so the circle is cut. */
export const MOST_EVICTIONS_AT_ONCE = 4;

/** A workload that does not fit, and what it is up against. */
export interface Claim {
  readonly entry: Entry;
  readonly usage: readonly Charge[];
  readonly short: readonly Cell[];
  readonly ledger: Ledger;
  /** The queues that have had workloads. */
  readonly lines: ReadonlyMap<Account, Line>;
}

export const usageOf = (entry: Entry): readonly Charge[] => entry.usage ?? [];

/** The workloads of one queue that the claim may preempt, in Kueue's order. They are found as they are asked for. */
export class Candidates {
  public first?: Entry;
  private index = 0;
  private readonly policy: string;

  constructor(
    public readonly line: Line,
    private readonly claim: Claim,
  ) {
    const own = claim.entry.shape.line;
    this.policy = (line === own ? own.policy.withinClusterQueue : own.policy.reclaimWithinCohort) ?? 'Never';
    if (this.policy !== 'Never') this.advance();
  }

  public advance(): void {
    const { policy, claim, line } = this;
    const { entry } = claim;
    while ((this.first = line.running.at(this.index++))) {
      const { shape, queuedAt, evicted, evictions } = this.first;
      const margin = policy === 'Any' ? 1 : entry.shape.priority - shape.priority;
      const comparesAge = margin === 0 && policy === 'LowerOrNewerEqualPriority';
      if (margin <= 0 && !comparesAge && !evicted) break;
      const isAllowed = margin > 0 || (comparesAge && entry.queuedAt < queuedAt);
      if (isAllowed && (evicted || evictions < MOST_EVICTIONS_AT_ONCE) && holdsAny(this.first, claim.short)) return;
    }
    this.first = undefined;
  }
}

function holdsAny(entry: Entry, short: readonly Cell[]): boolean {
  for (const { cell } of usageOf(entry)) {
    for (const { slot } of short) if (cell.slot === slot) return true;
  }
  return false;
}

/** Whether an account uses more than its own of any quota that the claim is short of. */
export function borrowsShort(account: Account, { short, ledger }: Claim): boolean {
  for (const { slot } of short) if (ledger.borrows(account.cell(slot))) return true;
  return false;
}

/** Of victims whose quota has been given back, those that are needed. All get their quota again. */
export function fewest(victims: Entry[], ledger: Ledger, fits: () => boolean): Entry[] {
  const needed = victims.slice(-1);
  for (let index = victims.length - 2; index >= 0; index--) {
    ledger.take(usageOf(victims[index]));
    if (fits()) continue;
    ledger.give(usageOf(victims[index]));
    needed.push(victims[index]);
  }
  restore(needed, ledger);
  return needed.reverse();
}

export function restore(victims: readonly Entry[], ledger: Ledger): void {
  for (const victim of victims) ledger.take(usageOf(victim));
}
