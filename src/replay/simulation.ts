// The course of a replay: jobs come, Kueue admits them, nodes come and go, and time moves to whatever happens next.
import { distinct, obtain } from '../api/collections';
import { CapacityType } from '../api/nodes';
import { show } from '../checks/wording';
import type { Assessment } from '../plan/assessment';
import type { Bill } from './bill';
import { Account } from './accounts';
import { Admissions } from './admissions';
import { Clock } from './clock';
import { Cluster, HOUR } from './cluster';
import { Gauge } from './gauge';
import { type Family, Job, type JobEvents } from './job';
import { randomNumbers } from './random';
import { Releases } from './releases';
import type { Node, Run } from './state';
import { ScaleDown } from './scale-down';
import { ScaleUp } from './scale-up';
import { Scheduler } from './scheduler';
import { type Recurring, recurringIn } from './schedules';
import type { RunOptions } from './setup';
import { type Refusal, type Shape, Shapes } from './shapes';
import type { Trace, TraceJob } from './trace';

/** A job that is much longer than a Spot node lasts would start again for ever. */
const MOST_INTERRUPTIONS = 10;

export class Simulation implements JobEvents {
  public readonly clock: Clock;
  public readonly shapes: Shapes;
  public readonly cluster: Cluster;
  public readonly admissions: Admissions;
  public readonly scaleUp: ScaleUp;
  public readonly accounts = new Map<string, Account>();
  public readonly waiting: Gauge;
  /** The longest that a queued job has waited for nodes. */
  public longestWithoutNodes = 0;
  private readonly rows: readonly TraceJob[];
  private readonly shapeOfRow: readonly (Shape | Refusal)[];
  private readonly scheduler: Scheduler;
  private readonly scaleDown: ScaleDown;
  private readonly families = new Map<Shape, Family>();
  /** Those that have been submitted and have not ended, the oldest first. */
  private readonly jobs = new Set<Job>();
  private submitted = 0;
  private readonly random: () => number;

  constructor(
    assessment: Assessment,
    private readonly trace: Trace,
    private readonly options: Required<RunOptions>,
    bill: Bill,
  ) {
    const { scene, baseline } = assessment;
    this.rows = [...trace.jobs].sort((a, b) => a.submit - b.submit);
    const clock = (this.clock = new Clock(this.rows[0]?.submit ?? 0));
    this.waiting = new Gauge(clock);
    this.random = randomNumbers(options.seed);
    this.shapes = new Shapes(assessment);
    this.shapeOfRow = this.rows.map((row) => this.shapes.of(row));
    const recurring = recurringIn(assessment, this.shapes, trace);
    const all = distinct([...this.shapeOfRow, ...recurring.map(({ shape }) => shape)]);
    const pods = all.flatMap((shape) => (typeof shape === 'string' ? [] : shape.pods));

    const cluster = (this.cluster = new Cluster(baseline.snapshot, pods, clock, bill));
    this.scaleDown = new ScaleDown(cluster, clock, scene.objects);
    const scaleUp = (this.scaleUp = new ScaleUp(cluster, scene.objects));
    this.scheduler = new Scheduler(cluster, clock, scaleUp, this.scaleDown, options.nodeStartupSeconds);
    cluster.onReady = (node) => this.nodeReady(node);
    cluster.open();
    const releases = new Releases(assessment, cluster);
    const giveUp = (job: Job, reason: string): void => this.giveUp(job, reason);
    this.admissions = new Admissions(assessment, clock, releases, this.scheduler, giveUp);
    recurring.forEach((each) => this.recur(each, each.after(clock.now - 1)));
  }

  public play(): void {
    const { clock, rows, scaleDown } = this;
    for (;;) {
      const next = Math.min(rows[this.submitted]?.submit ?? Infinity, scaleDown.next);
      if (next < Infinity || clock.hasWork) clock.advance(Math.min(next, clock.next));
      else if (!this.giveUpOnStuckPods()) break;
      while (this.submitted < rows.length && rows[this.submitted].submit <= clock.now) this.submitRow(this.submitted++);
      this.settle();
      if (scaleDown.act()) this.settle();
    }
    this.giveUpOnQueues();
    this.cluster.close();
    for (const { residents, paid, kind } of this.cluster.nodes) {
      for (const { namespace, share } of residents) {
        this.accountOf(namespace).charge(kind.pool.record.title, share * paid);
      }
    }
  }

  public started({ row, family, causes }: Job): void {
    if (!row) return;
    this.waiting.set(this.waiting.value - 1);
    if (family.queued) {
      this.longestWithoutNodes = Math.max(this.longestWithoutNodes, causes.nodeStartup + causes.noRoom);
    }
  }

  public finished(job: Job): void {
    this.jobs.delete(job);
    this.admissions.finish(job);
    if (job.row) job.account.finish(job.wait ?? 0, job.causes);
  }

  private settle(): void {
    this.admissions.settle();
    this.scheduler.settle();
  }

  private accountOf(namespace: string): Account {
    return obtain(this.accounts, namespace, () => new Account(namespace));
  }

  private submitRow(index: number): void {
    const [row, shape] = [this.rows[index], this.shapeOfRow[index]];
    if (typeof shape === 'string') return this.accountOf(row.namespace).giveUp(this.nameOf(row), shape);
    this.waiting.set(this.waiting.value + 1);
    this.submit(shape, row.duration, row);
  }

  private submit(shape: Shape, duration: number, row?: TraceJob): Job {
    const family = obtain(this.families, shape, () =>
      this.admissions.familyOf(shape, this.accountOf(shape.workload.namespace)),
    );
    const job = new Job(this, family, duration, row);
    this.jobs.add(job);
    this.admissions.submit(job);
    return job;
  }

  /** Runs come for as long as the trace's jobs do, or run. */
  private recur(recurring: Recurring, at: number, last?: Job): void {
    const { shape, duration, overlaps } = recurring;
    if (!Number.isFinite(at)) return;
    const submit = (): void => {
      const isDue = this.submitted < this.rows.length || this.isAnyRunning();
      const isClear = overlaps || !last || !this.jobs.has(last);
      this.recur(recurring, recurring.after(at), isDue && isClear ? this.submit(shape, duration) : last);
    };
    this.clock.at(at, submit, false);
  }

  private isAnyRunning(): boolean {
    for (const { row, run } of this.jobs) if (row && run && run.unbound === 0) return true;
    return false;
  }

  private nodeReady(node: Node): void {
    const { clock, options } = this;
    this.scheduler.bindPodsOn(node);
    if (node.kind.node.offering.capacityType !== CapacityType.SPOT || options.spotInterruptionPercent === 0) return;
    const hours = Math.log(1 - this.random()) / Math.log(1 - options.spotInterruptionPercent / 100);
    node.timer = clock.at(clock.now + Math.ceil(hours * HOUR), () => this.interrupt(node), false);
  }

  /** A gang starts again as a whole. Either way a job keeps its quota. */
  private interrupt(node: Node): void {
    const { cluster, scheduler, clock } = this;
    const hit = new Set<Run>();
    for (const hold of node.holds) {
      const { run } = hold.group;
      const job = run.task as Job;
      job.interruptedPods += run.release.gang ? run.release.pods : hold.count;
      hit.add(run);
      if (run.release.gang) scheduler.stop(run, job.account.interrupted);
      else scheduler.evict(hold, job.account.interrupted);
    }
    // Compute Engine makes the machine again. The provisioner lets it go, and decides anew.
    if (node.kind.pool.spec.scaledByGke || node.residents.length > 0) {
      cluster.start(node, clock.now + this.options.nodeStartupSeconds);
    } else cluster.remove(node);
    for (const run of hit) {
      const job = run.task as Job;
      job.account.interrupted.count++;
      if (job.interruptedPods > MOST_INTERRUPTIONS * run.release.pods) {
        this.abandon(job, `Spot nodes were taken back from its pods more than ${MOST_INTERRUPTIONS} times`);
      } else if (run.isOver) job.run = scheduler.add(job, run.release);
    }
  }

  /** Nothing more will happen, so the oldest job that still has pods will never get room for them. */
  private giveUpOnStuckPods(): boolean {
    for (const job of this.jobs) {
      if (!job.run) continue;
      this.abandon(job, 'no node had room for its pods, and no pool could add one that has');
      return true;
    }
    return false;
  }

  private giveUpOnQueues(): void {
    for (const job of this.jobs) {
      const { queued, shape } = job.family;
      const queue = `ClusterQueue ${show(shape.queue?.name)}`;
      const isBlocked = queued?.line.isStrict && queued.line.shapes.at(0) !== queued;
      const reason = isBlocked
        ? `a job that is never admitted stays at the head of ${queue}, which is StrictFIFO`
        : `always-on workloads hold the quota that it needs in ${queue}`;
      this.giveUp(job, queued?.refusal ?? reason);
    }
  }

  private abandon(job: Job, reason: string): void {
    if (job.run && !job.run.isOver) this.scheduler.stop(job.run, job.account.interrupted);
    this.admissions.finish(job);
    this.giveUp(job, reason);
  }

  private giveUp(job: Job, reason: string): void {
    const { row, account, wait } = job;
    this.jobs.delete(job);
    if (!row) return;
    if (wait === undefined) this.waiting.set(this.waiting.value - 1);
    account.giveUp(this.nameOf(row), reason);
  }

  private nameOf({ name, line }: TraceJob): string {
    return name ?? (line === undefined ? this.trace.source : `${this.trace.source}:${line}`);
  }
}
