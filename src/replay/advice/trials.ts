// Replays of one trace with different choices, each made once, and how they rank.
import { obtain, sumOf } from '../../api/collections';
import { checkPool } from '../../catalog/check-pool';
import { FieldChecker } from '../../checks/fields';
import { Level } from '../../checks/finding';
import { makeReport } from '../../plan/make-report';
import { Verdict } from '../../plan/report';
import { isLess } from '../rank';
import type { ReplayReport } from '../report';
import { measuredReplay } from '../run';
import type { RunOptions, Setup } from '../setup';
import type { Trace } from '../trace';
import type { Choice, Choices } from './choices';
import type { Result } from './report';

/** Waits past the bound count as equal unless they differ by this factor, so that money is not spent on less. */
const WAIT_STEP = 1.05;

export interface Goal extends RunOptions {
  readonly maxWaitP95Seconds: number;
  /** Whether each namespace's jobs are held to the bound, and not only all of them together. */
  readonly eachNamespace?: boolean;
  /** Called after each replay, with the best so far on the same jobs that could be advised. */
  readonly onReplay?: (best: Trial) => void;
}

export interface Trial {
  readonly choice: Choice;
  readonly report: ReplayReport;
  readonly result: Result;
  /** The first place that differs decides, and less is better. */
  readonly rank: readonly number[];
}

export const isBetter = (a: Trial, b: Trial): boolean => isLess(a.rank, b.rank);

export class Trials {
  /** The platform as it is. */
  public readonly given: Trial;
  /** Of all its replays so far. */
  public effort = 0;
  private readonly known = new Map<string, Trial>();
  private best?: Trial;

  constructor(
    public readonly choices: Choices,
    public readonly trace: Trace,
    private readonly goal: Goal,
  ) {
    this.given = this.of(choices.given);
  }

  public get all(): Trial[] {
    return [...this.known.values()];
  }

  public has(choice: Choice): boolean {
    return this.known.has(JSON.stringify(choice));
  }

  public of(choice: Choice): Trial {
    return obtain(this.known, JSON.stringify(choice), () => {
      const { report, effort } = measuredReplay(this.choices.setupWith(choice), this.trace, this.goal);
      this.effort += effort;
      const trial = this.judge(choice, report);
      if (!this.best || (isBetter(trial, this.best) && isSound(this.choices, choice))) this.best = trial;
      this.goal.onReplay?.(this.best);
      return trial;
    });
  }

  private judge(choice: Choice, report: ReplayReport): Trial {
    const { maxWaitP95Seconds: bound, eachNamespace } = this.goal;
    const { jobs, waitSeconds, cost, namespaces } = report;
    const given = this.known.size > 0 ? this.given.report : report;
    const failedBefore = new Map(given.namespaces.map((each) => [each.namespace, each.jobs.neverRan]));
    const lost = sumOf(namespaces, (each) => Math.max(0, each.jobs.neverRan - (failedBefore.get(each.namespace) ?? 0)));
    const wait = Math.max(...(eachNamespace ? namespaces : [report]).map((each) => each.waitSeconds.p95));
    const excess = wait <= bound ? 0 : Math.ceil(Math.log((wait + 1) / (bound + 1)) / Math.log(WAIT_STEP));
    const dollarsPerMonth = Number(((cost.dollars * given.cost.dollarsPerMonth) / given.cost.dollars || 0).toFixed(2));
    return {
      choice,
      report,
      result: {
        jobs,
        waitSeconds,
        boundedWaitSeconds: wait,
        cost: { ...cost, dollarsPerMonth },
        meetsBound: lost + excess === 0,
      },
      rank: [lost, excess, Number(cost.dollars.toPrecision(5)), wait],
    };
  }
}

const faultCounts = new WeakMap<Choices, Map<string, number[]>>();

/** Whether GKE would make the pools, and the plan is no worse. */
export function isSound(choices: Choices, choice: Choice): boolean {
  const known = obtain(faultCounts, choices, () => new Map<string, number[]>());
  const [before, after] = [choices.given, choice].map((each) =>
    obtain(known, JSON.stringify(each), () => faultsIn(choices.setupWith(each))),
  );
  return after.every((count, index) => count <= before[index]);
}

function faultsIn(setup: Setup): number[] {
  let badProps = 0;
  for (const pool of setup.pools) checkPool(new FieldChecker(() => badProps++), pool);
  const { findings, workloads } = makeReport({ ...setup, maxHourlyCost: undefined });
  const errors = findings.filter(({ level }) => level === Level.ERROR);
  return [badProps, errors.length, workloads.filter(({ verdict }) => verdict !== Verdict.PLACED).length];
}
