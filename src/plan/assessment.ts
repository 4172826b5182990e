// Takes every workload through the stages that its pods would pass in a cluster.
import { warning } from '../checks/finding';
import { type Diagnosis, isDiagnosis } from './diagnosis';
import { type Candidate, type Outcomes, record } from './outcome';
import { PodIndex } from './pod-index';
import { Policies } from './policies';
import { underbooking } from './queues/booking';
import { Queueing } from './queues/queueing';
import { admitPods } from './stages/api-admission';
import { followReferences } from './stages/api-admission/references';
import { claimResourceQuotas } from './stages/api-admission/resource-quotas';
import { claimStorageQuotas } from './stages/api-admission/storage-quotas';
import { assumptionsOf, refusalOf } from './stages/expansion';
import { inject, inMesh } from './stages/injection';
import { type Pods } from './pods';
import { injectForGke } from './stages/injection-gke';
import { scheduleAlwaysOn } from './stages/scheduling-always-on';
import { optionalAgents, scheduleDaemons } from './stages/scheduling-daemons';
import { type Baseline, scheduleJob } from './stages/scheduling-jobs';
import { mountVolumes, startWithVolumes } from './stages/volumes';
import { judgeStart } from './stages/start';
import { doubtAboutPods, doubtAboutStart } from './verdicts/doubts';
import { partlyUsedSlices } from './verdicts/slices';
import type { Workload } from './workload';
import type { Scene } from './scene';

export interface Assessment {
  readonly scene: Scene;
  readonly outcomes: Outcomes;
  /** The pods of the workloads that got as far as injection. */
  readonly pods: ReadonlyMap<Workload, readonly Pods[]>;
  readonly baseline: Baseline;
  readonly policies: Policies;
}

export function assess(scene: Scene): Assessment {
  const { objects, fleet, workloads, faulty } = scene;
  const policies = new Policies(objects);
  const queueing = new Queueing(objects, faulty);
  const outcomes: Outcomes = new Map(workloads.map((workload) => [workload, { assumes: assumptionsOf(workload) }]));
  const pods = new Map<Workload, readonly Pods[]>();
  const recordAll = (found: Outcomes): void => found.forEach((each, workload) => record(outcomes, workload, each));
  /** The workloads that no stage has stopped so far, with those of their pods that are wanted. */
  const candidates = (wanted: (each: Pods) => boolean, daemon = false): Candidate[] => {
    const found: Candidate[] = [];
    pods.forEach((all, workload) => {
      const isDue = Boolean(workload.daemon) === daemon && !outcomes.get(workload)?.diagnosis;
      if (isDue && all.some(wanted)) found.push([workload, all.filter(wanted)]);
    });
    return found;
  };
  const alwaysOn = (): Candidate[] => candidates(({ set }) => set.alwaysOn);
  const finite = (): Candidate[] => candidates(({ set }) => !set.alwaysOn);

  for (const workload of workloads) {
    const defaulted = refusalOf(workload) ?? inject(workload, policies);
    if (isDiagnosis(defaulted)) {
      record(outcomes, workload, { diagnosis: defaulted });
      continue;
    }
    const injected = defaulted.map((each) => injectForGke(each, workload, fleet, objects));
    pods.set(workload, injected);
    record(outcomes, workload, inMesh(workload, injected, policies));
    record(outcomes, workload, admitPods(workload, defaulted, policies));
    record(outcomes, workload, { diagnosis: doubtAboutPods(workload, injected, policies, fleet) });
  }
  recordAll(claimResourceQuotas([...alwaysOn(), ...finite()], policies));
  recordAll(claimStorageQuotas([...alwaysOn(), ...finite()], policies));

  const mounted = mountVolumes([...pods], fleet, objects);
  mounted.candidates.forEach(([workload, all]) => pods.set(workload, all));
  recordAll(mounted.outcomes);

  // DaemonSets size the nodes, always-on pods take their room, and each job is tried in what is left.
  const daemons = scheduleDaemons(
    candidates(() => true, true),
    mounted.fleet.withAgents(optionalAgents([...pods].filter(([workload]) => outcomes.get(workload)?.diagnosis))),
    objects,
  );
  recordAll(daemons.outcomes);
  const podIndex = new PodIndex(workloads, new Map(candidates(() => true)));
  const { baseline, outcomes: ofResidents } = scheduleAlwaysOn(alwaysOn(), {
    queueing,
    empty: daemons.empty,
    podIndex,
  });
  recordAll(ofResidents);
  for (const [workload, own] of finite()) record(outcomes, workload, scheduleJob(workload, own, baseline));
  startWithVolumes(mounted, outcomes, baseline);

  for (const [workload, own] of candidates(() => true)) {
    record(outcomes, workload, { advice: underbooking(workload, own) });
  }
  recordAll(partlyUsedSlices(baseline.snapshot.nodes, outcomes, fleet));
  // These come last, so that a proof that the pods do not fit is not lost to them.
  recordAll(judgeStart(scene, baseline, outcomes));
  for (const [workload, all] of pods) {
    record(outcomes, workload, followReferences(workload, objects));
    record(outcomes, workload, doubtAboutStart(workload, all, objects));
  }
  for (const workload of workloads) record(outcomes, workload, { diagnosis: lastDoubt(workload, scene, queueing) });
  return { scene, outcomes, pods, baseline, policies };
}

/** An object that a rule finds an error in may never reach the cluster, and nor may its queue. */
function lastDoubt(workload: Workload, { faulty, fleet }: Scene, queueing: Queueing): Diagnosis | undefined {
  const queues = faulty?.size
    ? workload.podSets.flatMap(({ queue }) => (queue ? queueing.resolve(workload, queue.name) : []))
    : [];
  const subjects = [workload, ...queues].flatMap((each) => (isDiagnosis(each) ? [] : each.subject));
  const subject = subjects.find((each) => faulty?.has(each));
  if (subject !== undefined) {
    const message = subject === workload.subject ? 'it has an error' : `its queue has an error: ${subject}`;
    return { finding: warning('placement-undecided', workload, message), reportedAt: [subject] };
  }
  const hasPools = fleet.pools.length + fleet.opaque.length > 0;
  return hasPools ? undefined : { finding: warning('no-pools', workload, 'no pool is known') };
}
