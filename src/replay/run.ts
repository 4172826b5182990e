import { obtain, sumOf } from '../api/collections';
import { Prices } from '../catalog/prices';
import { FieldChecker } from '../checks/fields';
import { InputError } from '../checks/input';
import { assess, type Assessment } from '../plan/assessment';
import { sceneOf } from '../plan/plan-input';
import { Bill } from './bill';
import { unpriced } from '../plan/make-report';
import { notModelled, passedOver } from './not-modelled';
import type { ReplayReport } from './report';
import { DEFAULT_RUN_OPTIONS, type RunOptions, type Setup } from './setup';
import { Simulation } from './simulation';
import { summarize } from './summary';
import type { Trace } from './trace';

/** Each pod takes its time, even where one row has millions. */
const MAX_PODS = 10_000_000;

/** About how many jobs could be replayed in the time of each of these. */
const EFFORT = { replay: 2000, workload: 20, solve: 40 };

const assessments = new WeakMap<Setup, Assessment>();

/** The plan of a setup's always-on pods, which every replay on it starts from. */
export function assessmentOf(setup: Setup): Assessment {
  return obtain(assessments, setup, () => assess(sceneOf(setup).scene));
}

/** Plays a trace on a platform. Neither is changed, and the same input gives the same report. */
export function runReplay(setup: Setup, trace: Trace, options: RunOptions = {}): ReplayReport {
  return measuredReplay(setup, trace, options).report;
}

/** With a measure of its time that is the same on every machine, in jobs. */
export function measuredReplay(
  setup: Setup,
  trace: Trace,
  given: RunOptions,
): { report: ReplayReport; effort: number } {
  const options = withDefaults(given);
  const pods = sumOf(trace.jobs, ({ podSets }) => sumOf(podSets, ({ count }) => count));
  if (pods > MAX_PODS) {
    throw new InputError(`${trace.source}: its ${pods} pods are past the limit of ${MAX_PODS}; replay a part of it`);
  }
  const assessment = assessmentOf(setup);
  const { fleet } = assessment.scene;
  if (fleet.pools.length === 0) {
    const fix = 'pass the output of "gcloud container node-pools list --format=json" with --pools';
    throw new InputError(`${setup.subject}: no pool is known whose nodes can be worked out; ${fix}`);
  }
  const bill = new Bill(fleet, setup.commitments);
  const simulation = new Simulation(assessment, trace, options, bill);
  simulation.play();

  const { prices = Prices.list() } = setup;
  const report = summarize(simulation, bill.close(), {
    notModelled: [...passedOver(setup), ...(trace.notModelled ?? []), ...notModelled(assessment, simulation)],
    prices: prices.source,
    notPriced: [...unpriced(fleet, prices), 'volumes and network traffic'],
  });
  const besides =
    EFFORT.replay + EFFORT.workload * assessment.scene.workloads.length + EFFORT.solve * simulation.scaleUp.solves;
  return { report, effort: trace.jobs.length + besides };
}

function withDefaults(given: RunOptions): Required<RunOptions> {
  const {
    nodeStartupSeconds = DEFAULT_RUN_OPTIONS.nodeStartupSeconds,
    spotInterruptionPercent = DEFAULT_RUN_OPTIONS.spotInterruptionPercent,
    seed = DEFAULT_RUN_OPTIONS.seed,
  } = given;
  const check = new FieldChecker((message) => {
    throw new InputError(message);
  });
  check.number('the seconds that a node takes to start', nodeStartupSeconds, { min: 0 });
  check.number('the percentage of Spot nodes that are taken back in an hour', spotInterruptionPercent, {
    min: 0,
    max: 99,
  });
  check.integer('the seed', seed, { min: 0, max: 2 ** 32 - 1 });
  return { nodeStartupSeconds, spotInterruptionPercent, seed };
}
