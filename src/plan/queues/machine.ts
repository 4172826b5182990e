// Kueue's admission as plain state with three moves: submit, finish and preempt. It has no clock and no findings.
//
//   const queueing = new Queueing(objects);
//   const machine = new Machine<Job>(queueing);
//   const queue = queueing.resolve({ subject, namespace }, localQueue);      // or why it is missing, closed or on hold
//   const shape = machine.shapeOf(queue, [{ count, spec }], priority);       // once for all equal jobs: keep it
//   machine.finish(done);                                                    // the moves of one moment, finishes first
//   machine.submit(job, shape);
//   for (const change of machine.settle()) ...                               // what Kueue does about them, in order
//
// Workloads are as old as the order of the calls says. Always-on work is submitted first, and never finishes.
// A shape with a `refusal` is never admitted. It may still be submitted, and then blocks a StrictFIFO queue for good.
// The plan has no waiting workloads, so it asks the machine's choice of flavors directly: see admission.ts.
import { obtain } from '../../api/collections';
import type { ResourceFlavorObject } from '../../api/kueue';
import { configurationOf } from '../../workloads/kueue-configuration';
import { Cycle, Nomination } from './cycle';
import { FairSharing } from './fair-sharing';
import { chooseFlavors, flavorsGiven } from './flavors';
import { needsOf, type QueuedPods, refusalOf } from './needs';
import type { Queue, Queueing } from './queueing';
import { type Account, Ledger, slotOf } from './quotas';
import { type Entry, Line, queueOrder, type Shape, Sorted, type WaitReason } from './state';
import { unmodelledSettings } from './unmodelled';
import { MOST_EVICTIONS_AT_ONCE, usageOf } from './victims';

export type { QueuedPods, Shape, WaitReason };

export type Change<Job> =
  /** For each pod set, it has one flavor for each resource group that the pods draw on. */
  | { readonly kind: 'admitted'; readonly job: Job; readonly flavors: readonly (readonly ResourceFlavorObject[])[] }
  /** It has lost its quota and waits again, in its old place. It may have been admitted earlier in the same list. */
  | { readonly kind: 'preempted'; readonly job: Job; readonly by: Job }
  /**
   * From now on, all waiting jobs of the shape wait for this reason; at first it is `quota`. `head-of-line` means
   * that there is free quota for one of them, but another job is ahead in their StrictFIFO queue.
   */
  | { readonly kind: 'waits'; readonly shape: Shape; readonly reason: WaitReason };

/** What stopped a workload, where it was not Kueue's scheduler. */
export type Eviction = 'stopped' | 'pods-ready-timeout' | 'admission-check';

/** Heads that are tried over and over, each time from another flavor on, are given up after so many cycles. */
const MOST_IDLE_CYCLES = 64;

interface JobEntry<Job> extends Entry {
  readonly job: Job;
}

/** The queues of one tree of cohorts, or one queue that is in none. They have no bearing on any other. */
interface Tree {
  readonly cycle: Cycle;
  readonly lines: Line[];
  /** Whether quota has been freed since the workloads that were set aside were last tried. */
  hasFreed: boolean;
}

/** A `Job` is anything by which the caller knows a workload. */
export class Machine<Job> {
  /** The settings among the objects that it does not follow, one sentence each. */
  public readonly unmodelled: readonly string[];
  /** Whether a workload was preempted so often in one moment that it was then spared. */
  public hasCutCircle = false;
  private readonly ledger = new Ledger();
  private readonly fairSharing?: FairSharing;
  private readonly trees = new Map<Account, Tree>();
  private readonly entries = new Map<Job, JobEntry<Job>>();
  private readonly unsettled = new Set<Tree>();
  private changes: Change<Job>[] = [];
  /** Preempted workloads, each with its preemptor. The longest running stops first. */
  private readonly stopping = new Sorted<[Entry, Entry]>(([a], [b]) => a.admittedAt - b.admittedAt);
  private sequence = 0;

  constructor(private readonly queueing: Queueing) {
    const strategies = configurationOf(queueing.objects)?.fairSharing?.preemptionStrategies;
    this.fairSharing = strategies && new FairSharing(this.ledger, strategies);
    this.unmodelled = unmodelledSettings(queueing);
  }

  /** Jobs that share a shape cost no more time than one, however many of them wait. */
  public shapeOf(queue: Queue, podSets: readonly QueuedPods[], priority = 0): Shape {
    const { cycle, lines } = this.treeOf(queue);
    const line = obtain(cycle.lines, queue.account, () => new Line(queue));
    if (lines.length < cycle.lines.size) lines.push(line);
    const needs = needsOf(podSets, queue, this.queueing);
    const { unmet, usage } = chooseFlavors(needs, queue, new Ledger());
    const why = unmet && refusalOf(unmet, queue, new Ledger(), usage);
    const refusal = why && (why.notes.length > 0 ? `${why.message} (${why.notes.join('; ')})` : why.message);
    const waiting = new Sorted(queueOrder);
    return {
      refusal,
      reason: 'quota',
      line,
      priority,
      podSets: podSets.length,
      needs,
      waiting,
      asideAt: 0,
      openedAt: 0,
    };
  }

  public submit(job: Job, shape: Shape): void {
    const tree = this.treeOf(shape.line.queue);
    // Quota that is freed in the same moment is first offered to those who have waited for it.
    this.retry(tree);
    const entry: JobEntry<Job> = {
      job,
      shape,
      queuedAt: this.sequence++,
      admittedAt: 0,
      usage: undefined,
      evicted: false,
      evictions: 0,
    };
    this.entries.set(job, entry);
    shape.line.enter(entry);
    this.unsettled.add(tree);
  }

  /** The job has ended or been deleted, whether it ran or waited. */
  public finish(job: Job): void {
    const entry = this.entryOf(job);
    this.entries.delete(job);
    if (entry.usage) this.release(entry);
    else entry.shape.line.leave(entry);
    this.unsettled.add(this.treeOf(entry.shape.line.queue));
  }

  /** An admitted job loses its quota and waits again: in its old place, or, after a timeout or a check, in the last. */
  public preempt(job: Job, eviction: Eviction = 'stopped'): void {
    const entry = this.entryOf(job);
    if (!entry.usage) throw new Error('only an admitted workload can be preempted');
    this.release(entry);
    const { timestamp } = configurationOf(this.queueing.objects)?.waitForPodsReady?.requeuingStrategy ?? {};
    if (eviction === 'admission-check' || (eviction === 'pods-ready-timeout' && timestamp !== 'Creation')) {
      entry.queuedAt = this.sequence++;
    }
    entry.shape.line.enter(entry);
    this.unsettled.add(this.treeOf(entry.shape.line.queue));
  }

  /** Runs Kueue's scheduler until it has nothing more to do. */
  public settle(): Change<Job>[] {
    this.changes = [];
    for (const tree of this.unsettled) {
      this.schedule(tree);
      // Victims stop one after another, and Kueue acts on each.
      const victims: Entry[] = [];
      for (let next; (next = this.stopping.at(0));) {
        const [victim, preemptor] = next;
        this.stopping.remove(next);
        victims.push(victim);
        this.changes.push({ kind: 'preempted', job: this.jobOf(victim), by: this.jobOf(preemptor) });
        this.release(victim);
        if (++victim.evictions === MOST_EVICTIONS_AT_ONCE) this.hasCutCircle = true;
        victim.shape.line.enter(victim);
        this.schedule(tree);
      }
      for (const victim of victims) victim.evictions = 0;
      if (victims.length > 0) tree.cycle.usageChanged();
      for (const line of tree.lines) if (line.isStrict) this.explain(line);
    }
    this.unsettled.clear();
    return this.changes;
  }

  /** The jobs that wait, in the order of their submission. It takes time in proportion to all jobs. */
  public waiting(): { readonly job: Job; readonly reason: WaitReason }[] {
    return [...this.entries.values()]
      .filter(({ usage }) => !usage)
      .map(({ job, shape }) => ({ job, reason: shape.reason }));
  }

  /** How much of a resource a ClusterQueue holds in a flavor. Its quotas are in `queueing.accounts`. */
  public used(queue: string, flavor: string, resource: string): number {
    const account = this.queueing.accounts.queues.get(queue);
    return account ? this.ledger.used(account.cell(slotOf(flavor, resource))) : 0;
  }

  /** Kueue takes a second to bring back what it set aside, so a StrictFIFO head, which never is, comes first. */
  private schedule(tree: Tree): void {
    this.runCycles(tree);
    if (this.retry(tree)) this.runCycles(tree);
  }

  private retry(tree: Tree): boolean {
    if (!tree.hasFreed) return false;
    tree.hasFreed = false;
    for (const line of tree.lines) line.retryAll();
    return true;
  }

  private runCycles({ cycle, lines }: Tree): void {
    for (let idle = 0; idle < MOST_IDLE_CYCLES; idle++) {
      if (!lines.some((line) => cycle.hasHope(line))) {
        for (const line of lines) if (!line.isStrict) line.setAllAside();
        return;
      }
      const heads: Nomination[] = [];
      for (const line of lines) {
        const entry = line.head();
        if (entry) heads.push(cycle.nominate(entry));
      }
      const before = this.sequence + this.stopping.size;
      let setsAside = false;
      let resumes = false;
      for (const { entry, choice, isViable } of heads) {
        const { line } = entry.shape;
        if (choice.resumeAt) line.resumeAt.set(entry, choice.resumeAt);
        if (choice.resumeAt || line.resumeAt.delete(entry)) resumes = true;
        if (isViable || choice.resumeAt || line.isStrict) continue;
        line.setAside(entry.shape);
        setsAside = true;
      }
      for (const winner of cycle.winners(heads)) {
        cycle.usageChanged();
        if (winner.victims.length > 0) this.evict(winner);
        else this.admit(winner);
      }
      if (setsAside || this.sequence + this.stopping.size > before) idle = 0;
      else if (!resumes) return;
    }
  }

  private admit({ entry, choice: { usage, options } }: Nomination): void {
    const { line, needs, podSets } = entry.shape;
    line.leave(entry);
    entry.usage = usage;
    entry.admittedAt = this.sequence++;
    line.running.add(entry);
    this.ledger.take(usage);
    const flavors = [];
    for (let podSet = 0; podSet < podSets; podSet++) flavors.push(flavorsGiven(needs, options, podSet));
    this.changes.push({ kind: 'admitted', job: this.jobOf(entry), flavors });
  }

  private evict({ entry, victims }: Nomination): void {
    const { line } = entry.shape;
    line.resumeAt.delete(entry);
    if (!line.isStrict) line.preemptor = entry;
    for (const victim of victims.filter(({ evicted }) => !evicted)) {
      const { running } = victim.shape.line;
      running.remove(victim);
      victim.evicted = true;
      running.add(victim);
      this.stopping.add([victim, entry]);
    }
  }

  private release(entry: Entry): void {
    const { line } = entry.shape;
    line.running.remove(entry);
    this.ledger.give(usageOf(entry));
    entry.usage = undefined;
    entry.evicted = false;
    const tree = this.treeOf(line.queue);
    tree.hasFreed = true;
    tree.cycle.usageChanged();
  }

  private explain({ shapes, queue }: Line): void {
    for (let index = 0, shape; (shape = shapes.at(index)); index++) {
      const reason = index > 0 && !chooseFlavors(shape.needs, queue, this.ledger).unmet ? 'head-of-line' : 'quota';
      if (reason !== shape.reason) this.changes.push({ kind: 'waits', shape, reason });
      shape.reason = reason;
    }
  }

  private treeOf({ account: { root } }: Queue): Tree {
    return obtain(this.trees, root, () => ({
      cycle: new Cycle(root, this.ledger, this.fairSharing),
      lines: [],
      hasFreed: false,
    }));
  }

  private entryOf(job: Job): Entry {
    const entry = this.entries.get(job);
    if (!entry) throw new Error('the workload was not submitted, or has finished');
    return entry;
  }

  private jobOf(entry: Entry): Job {
    return (entry as JobEntry<Job>).job;
  }
}
