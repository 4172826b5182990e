// Takes a workload's pods through Kueue, if they are queued, to the point where the scheduler sees them.
import { groupBy, sumOf } from '../../api/collections';
import { type Finding, Level, warning } from '../../checks/finding';
import { counted, show } from '../../checks/wording';
import { KUEUE_API_VERSION, type ResourceFlavorObject, TOPOLOGY } from '../../api/kueue';
import { largest } from '../bisect';
import { needlessAccelerators } from '../queues/accelerators';
import { Admission, withFlavors } from '../queues/admission';
import { type Assignment } from '../queues/assignment';
import { type Demand } from '../queues/assignment';
import {
  confined,
  consumesRequest,
  podSetsDiagnosis,
  queuedPoolDiagnosis,
  WAITS_FOR_CAPACITY,
} from '../queues/provisioning';
import type { Queue, Queueing } from '../queues/queueing';
import { Ledger } from '../queues/quotas';
import { byTopologyFlavor, TopologyFit } from '../queues/topology';
import { isDiagnosis, type Diagnosis } from '../diagnosis';
import type { Pods } from '../pods';
import type { Workload } from '../workload';
import { togetherOf } from '../../workloads/pod-set';
import { shortageOf } from '../verdicts/shortage';
import type { ClusterSnapshot } from '../verdicts/snapshot';
import type { Batch } from '../verdicts/batch';
import { noNode, reasonNotes } from '../verdicts/diagnoses';
import { nounOf } from '../verdicts/batch';
import type { PodIndex } from '../pod-index';
import { refusalOfShares } from './start-gpus';
import type { Release } from '../queues/release';

/** A flavor that is out of sight may add any toleration, though it cannot make a node larger. */
const UNSEEN_FLAVOR: ResourceFlavorObject = {
  apiVersion: KUEUE_API_VERSION,
  kind: 'ResourceFlavor',
  metadata: { name: 'unseen' },
  spec: { tolerations: [{ operator: 'Exists' }] },
};

/** What pods are released into. */
export interface Setting {
  readonly queueing: Queueing;
  /** The cluster with only its DaemonSets. */
  readonly empty: ClusterSnapshot;
  readonly podIndex: PodIndex;
  /** The nodes that there are, with what is on them, if they are more than those of `empty`. */
  readonly snapshot?: ClusterSnapshot;
}

/** Enters what is admitted in the ledger. Pass either always-on pods or finite ones. */
export function release(
  workload: Workload,
  all: readonly Pods[],
  ledger: Ledger,
  setting: Setting,
): Release | Diagnosis {
  const released: Release = { batches: [], overflow: [], assumes: [] };
  const pieces = groupBy(all, (pods) => (pods.set.queue?.apart ? pods : pods.set.queue?.name));
  for (const piece of pieces.values()) {
    const diagnosis = releasePiece(workload, piece, ledger, setting, released);
    if (diagnosis) return diagnosis;
  }
  const { fleet } = setting.empty;
  const homeless = released.batches.find(({ fit }) => fit.fits.length === 0);
  if (homeless && fleet.pools.length + fleet.opaque.length > 0) return noNode(homeless, fleet);
  const refusals = released.batches.flatMap((batch) => refusalOfShares(batch, fleet) ?? []);
  released.doubt ??= refusals[0];
  return refusals.find(({ finding }) => finding.level === Level.ERROR) ?? released;
}

/** What is amiss with the flavors that admitted pods may be given. */
export function adviceOnFlavors(released: Release, setting: Setting): Finding[] {
  const { batches, admission } = released;
  const dear = admission ? batches.flatMap((batch) => needlessAccelerators(batch, admission, setting.empty)) : [];
  return [...deadEnds(released, setting), ...dear.slice(0, 1)];
}

/** Warns of flavors that Kueue turns to when the first is busy, and whose nodes cannot run the pods. */
function deadEnds({ batches, admission }: Release, setting: Setting): Finding[] {
  const { empty } = setting;
  const { fleet } = empty;
  if (!admission || !fleet.isKnown) return [];
  return batches.flatMap((batch) => {
    const { workload, pods, assignment } = batch;
    // With several resource groups, a flavor's labels say too little on their own.
    if (assignment?.flavors.length !== 1) return [];
    const others = admission.alternatives({ pods, count: pods.set.queue?.podsPerWorkload ?? 1 });
    return (
      others
        // In a flavor with a topology, Kueue admits nothing that fits no node.
        .filter((flavor) => flavor !== assignment.flavors[0] && !flavor.spec?.topologyName)
        .flatMap((flavor) => {
          const other = { ...assignment, flavors: [flavor] };
          const requested = admission.conditionsOf(other).queued !== undefined;
          const there = batchOf(workload, setting, other, { requested });
          const { fits, reasons } = there.fit;
          if (fits.length > 0 && queuedPoolDiagnosis(there, requested, fleet)?.finding.level !== Level.ERROR) return [];
          const message = `when its first flavor is busy, Kueue admits it with ${show(flavor.metadata.name)}, where its ${nounOf(batch)} fits no node`;
          const notes = reasonNotes(reasons, fleet).slice(0, 1);
          return warning('flavor-is-dead-end', workload, message, { notes });
        })
    );
  });
}

function releasePiece(
  workload: Workload,
  piece: readonly Pods[],
  ledger: Ledger,
  setting: Setting,
  released: Release,
): Diagnosis | undefined {
  const { queueing, empty } = setting;
  const [{ set }] = piece;
  const queue = set.queue && queueing.resolve(workload, set.queue.name);
  if (queue && isDiagnosis(queue) && queue.finding.level === Level.ERROR) return queue;
  if (!queue || isDiagnosis(queue)) {
    for (const pods of piece) {
      const assignment = { pods, count: pods.set.count, flavors: queue ? [UNSEEN_FLAVOR] : [] };
      const requested = queue ? undefined : consumesRequest(pods);
      const batch = { ...batchOf(workload, setting, assignment, { requested }), assignment: undefined };
      const diagnosis = queue ?? queuedPoolDiagnosis(batch, requested ?? false, empty.fleet);
      if (diagnosis?.finding.level === Level.ERROR) return diagnosis;
      released.batches.push(batch);
      released.doubt ??= diagnosis;
      if (requested) released.assumes.push(WAITS_FOR_CAPACITY);
    }
    return undefined;
  }

  const admission = admissionFor(workload, piece, queue, ledger, setting);
  const demands = demandsOf(workload, piece, admission, ledger);
  const times = Math.ceil(set.count / (set.queue?.podsPerWorkload ?? 1));
  const refusal = set.alwaysOn ? alwaysOnRefusal(admission, demands, times, ledger) : undefined;
  if (refusal) return refusal;
  const { rounds, diagnosis } = admission.admit(demands, times, ledger);
  if (rounds.length === 0) return diagnosis;
  released.admission = admission;
  for (const [index, round] of rounds.entries()) {
    const { batches, diagnoses, assumes } = findNodes(workload, round, admission, setting);
    const proof = diagnoses.find(({ finding }) => finding.level === Level.ERROR);
    if (index === 0 || set.alwaysOn) {
      if (proof) return proof;
      released.batches.push(...batches);
    } else if (proof) continue;
    else released.overflow.push(...batches.filter(({ fit }) => fit.fits.length > 0));
    released.doubt ??= diagnoses[0];
    released.assumes.push(...assumes);
  }
  return undefined;
}

/** Kueue goes on to the next flavor from one whose topology can never hold the pods. */
function admissionFor(
  workload: Workload,
  piece: readonly Pods[],
  queue: Queue,
  ledger: Ledger,
  setting: Setting,
): Admission {
  const first = new Admission(workload, queue, setting.queueing);
  if (setting.queueing.objects.ofKind(TOPOLOGY).length === 0) return first;
  for (const passedOver: ResourceFlavorObject[] = []; ;) {
    const admission = new Admission(workload, queue, setting.queueing, passedOver);
    const [round] = admission.admit(demandsOf(workload, piece, admission, ledger), 1, new Ledger(ledger)).rounds;
    // Where none will do, the first says why.
    if (!round) return first;
    const { hopeless } = findNodes(workload, round, admission, setting);
    if (!hopeless) return admission;
    passedOver.push(hopeless);
  }
}

interface Found {
  readonly batches: Batch[];
  readonly diagnoses: Diagnosis[];
  readonly assumes: string[];
  /** A flavor whose topology can never hold its pods. */
  readonly hopeless?: ResourceFlavorObject;
}

/** What follows once pods have quota: their ProvisioningRequest, and the search of their flavor's topology. */
function findNodes(workload: Workload, round: readonly Assignment[], admission: Admission, setting: Setting): Found {
  const { queueing, empty, snapshot = empty } = setting;
  const conditions = round.map((assignment) => admission.conditionsOf(assignment));
  const batches = round.map((assignment, index) => {
    const { provisioned, queued } = conditions[index];
    const whole = provisioned || assignment.flavors.some((flavor) => queueing.levelsOf(flavor));
    return batchOf(workload, setting, assignment, { whole, requested: queued !== undefined });
  });
  const queued = conditions.find((each) => each.queued)?.queued;
  const diagnoses = [
    ...conditions.map(({ doubt }) =>
      doubt ? { finding: warning('admission-undecided', workload, doubt) } : undefined,
    ),
    queued && podSetsDiagnosis(workload, round, queued),
    // Another controller's check may bring nodes in any pool.
    ...batches.map((batch, index) =>
      conditions[index].doubt
        ? undefined
        : queuedPoolDiagnosis(batch, conditions[index].queued !== undefined, empty.fleet),
    ),
  ];
  const assumes = queued ? [WAITS_FOR_CAPACITY] : [];

  let hopeless: ResourceFlavorObject | undefined;
  for (const [flavor, own] of byTopologyFlavor(batches)) {
    const levels = queueing.levelsOf(flavor);
    if (!levels) continue;
    const provisioned = own.every((batch) => conditions[batches.indexOf(batch)].provisioned);
    // It is enough that one of a job's pieces, such as one trial, is let in.
    const piece = own.map((batch) => (batch.pods.set.alwaysOn ? batch : { ...batch, count: batch.together }));
    const fit = new TopologyFit(piece, flavor, levels, snapshot, provisioned);
    const diagnosis = fit.diagnosis();
    diagnoses.push(diagnosis);
    assumes.push(...fit.assumptions());
    const isTooSmall = own.some((batch) => batch.fit.fits.length === 0 || shortageOf(batch, [], empty.fleet));
    if (!provisioned && (diagnosis?.finding.level === Level.ERROR || isTooSmall)) hopeless ??= flavor;
  }
  return { batches, diagnoses: diagnoses.filter((each) => each !== undefined), assumes, hopeless };
}

/** Always-on pods never make way for each other, so even those that are admitted one by one need quota for all. */
function alwaysOnRefusal(
  admission: Admission,
  demands: readonly Demand[],
  times: number,
  ledger: Ledger,
): Diagnosis | undefined {
  const { rounds, diagnosis } = admission.admit(demands, times, new Ledger(ledger));
  if (times === 1 || diagnosis?.cause?.kind !== 'quota') return diagnosis;
  const all = demands.map(({ pods }) => ({ pods, count: pods.set.count }));
  const whole = admission.admit(all, 1, new Ledger(ledger)).diagnosis ?? diagnosis;
  const [wanted, most] = [all, rounds.flat()].map((some) => sumOf(some, ({ count }) => count));
  const message = `${counted(wanted, 'pod')} must always run, but ClusterQueue ${show(admission.queue.name)} has quota for ${most}`;
  return { ...whole, finding: { ...whole.finding, message } };
}

/** One Kueue workload. A Job that allows it is cut down to what the quota holds. */
function demandsOf({ minPods }: Workload, piece: readonly Pods[], admission: Admission, ledger: Ledger): Demand[] {
  const demands = piece.map((pods) => ({ pods, count: pods.set.queue?.podsPerWorkload ?? 1 }));
  const [{ pods, count }] = demands;
  if (!minPods || demands.length > 1) return demands;
  const fits = (fewer: number): boolean => !admission.admit([{ pods, count: fewer }], 1, new Ledger(ledger)).diagnosis;
  return [{ pods, count: Math.max(Math.min(minPods, count), largest(count, fits)) }];
}

interface Terms {
  /** Whether Kueue lets none of the pods start until there are nodes for all. */
  readonly whole?: boolean;
  /** Whether their nodes are asked of queued provisioning. Undefined if that is not known. */
  readonly requested?: boolean;
}

function batchOf(
  workload: Workload,
  { empty, podIndex }: Setting,
  assignment: Assignment,
  { whole, requested }: Terms,
): Batch {
  const { pods, count, flavors } = assignment;
  const admitted = flavors.length > 0 ? withFlavors(pods.template, flavors) : pods.template;
  const template = requested === undefined ? admitted : confined(admitted, requested, empty);
  const together = Math.min(count, togetherOf(whole ? { ...pods.set, gang: true, minCount: undefined } : pods.set));
  return { workload, pods, count, together, template, fit: empty.fit(template), assignment, podIndex };
}
