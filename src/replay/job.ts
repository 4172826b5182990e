import type { Shape as QueuedShape } from '../plan/queues/machine';
import { type Account, type Causes, noCauses } from './accounts';
import type { Clock } from './clock';
import type { Gauge } from './gauge';
import type { Release, Run, Task } from './state';
import type { Shape } from './shapes';
import type { TraceJob } from './trace';

/** Jobs of one shape, in one replay. */
export interface Family {
  readonly shape: Shape;
  readonly account: Account;
  /** Absent if they go through no queue. */
  readonly queued?: QueuedShape;
  /** By the names of their flavors. */
  readonly releases: Map<string, { readonly release: Release; readonly quotas: readonly QuotaUse[] }>;
  /** The seconds for which they have been held up by the head of their queue, and since when they are now. */
  readonly heldUp: { seconds: number; since?: number };
}

export interface QuotaUse {
  readonly queue: string;
  readonly flavor: string;
  readonly resource: string;
  readonly nominal: number;
  readonly used: Gauge;
}

export interface JobEvents {
  readonly clock: Clock;
  started(job: Job): void;
  finished(job: Job): void;
}

/** One job, from its submission to its end. Its wait ends when all its pods first run. */
export class Job implements Task {
  public readonly account: Account;
  public readonly causes = noCauses();
  public wait: number | undefined = undefined;
  public run: Run | undefined = undefined;
  /** What it holds, if it is admitted. */
  public quotas: readonly QuotaUse[] | undefined = undefined;
  public interruptedPods = 0;
  private readonly submittedAt: number;
  private cause: keyof Causes = 'quota';
  private since: number;
  private heldUpBefore: number;

  /** @param row Absent for a run of the platform's own. */
  constructor(
    private readonly events: JobEvents,
    public readonly family: Family,
    public readonly duration: number,
    public readonly row?: TraceJob,
  ) {
    this.account = family.account;
    this.submittedAt = this.since = events.clock.now;
    this.heldUpBefore = this.heldUp();
  }

  public waitFor(cause: keyof Causes): void {
    if (this.wait !== undefined) return;
    const { now } = this.events.clock;
    const heldUp = this.heldUp();
    const atHead = this.cause === 'quota' ? Math.min(heldUp - this.heldUpBefore, now - this.since) : 0;
    this.causes.headOfLine += atHead;
    this.causes[this.cause] += now - this.since - atHead;
    this.cause = cause;
    this.since = now;
    this.heldUpBefore = heldUp;
  }

  public started(): void {
    if (this.wait !== undefined) return;
    this.waitFor(this.cause);
    this.wait = this.since - this.submittedAt;
    this.events.started(this);
  }

  public finished(): void {
    this.events.finished(this);
  }

  private heldUp(): number {
    const { seconds, since } = this.family.heldUp;
    return since === undefined ? seconds : seconds + this.events.clock.now - since;
  }
}
