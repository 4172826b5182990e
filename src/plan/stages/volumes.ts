// A pod starts only with all its volumes. What they ask of its node becomes constraints that the packer knows.
import { distinct, groupBy } from '../../api/collections';
import { error, Level } from '../../checks/finding';
import type { ObjectSet } from '../../checks/objects';
import { listOf } from '../../checks/wording';
import { togetherOf } from '../../workloads/pod-set';
import { type Diagnosis, isDiagnosis, undecided } from '../diagnosis';
import { type Candidate, type Outcome, type Outcomes, record } from '../outcome';
import type { Fleet } from '../pools/fleet';
import { fuseDiagnosis } from '../sidecars/fuse';
import type { Batch } from '../verdicts/batch';
import { bindVolume, outnumberedVolumes, usedInItsMode } from '../volumes/binding';
import { chancesOf, zonesOfSharedDisks } from '../volumes/chance';
import { Storage } from '../volumes/storage';
import { confined, isUnseen, nodesOpenTo, reaches, reachesOf } from '../volumes/reach';
import { keptTogether, shareVolume, type User } from '../volumes/sharing';
import { withDiskSlots } from '../volumes/slots';
import type { Workload } from '../workload';
import type { Pods } from '../pods';
import type { Baseline } from './scheduling-jobs';

export interface Mounted {
  /** The workloads that have volumes, with their pods as the packer is to see them. */
  readonly candidates: readonly Candidate[];
  /** With the number of disks that each node takes, where that matters. */
  readonly fleet: Fleet;
  readonly outcomes: Outcomes;
  /** Held back until the pods have been scheduled, so that no proof is lost to a doubt. */
  readonly doubts: Outcomes;
}

export function mountVolumes(candidates: readonly Candidate[], given: Fleet, objects: ObjectSet): Mounted {
  const storage = Storage.of(objects);
  const outcomes: Outcomes = new Map();
  const doubts: Outcomes = new Map();
  const note = (workload: Workload, found: Outcome): void =>
    record(found.diagnosis?.finding.level === Level.WARNING ? doubts : outcomes, workload, found);
  const mounting = candidates.flatMap(([workload, all]): Candidate[] => {
    const mounts = all.map(({ set }) => storage.mountsOf(workload, set));
    if (mounts.every(({ size }) => size === 0)) return [];
    const own = all.map((pods, index): Pods => {
      for (const [name, mount] of mounts[index]) {
        note(workload, bindVolume(workload, mount, togetherOf(pods.set), objects));
        note(workload, usedInItsMode(workload, pods.template.spec, name, mount));
      }
      const mounted = { ...pods, mounts: [...mounts[index].values()] };
      // A DaemonSet's pods go to their nodes, whatever their volumes allow.
      const held = workload.daemon ? mounted : withinReach(workload, mounted, given);
      if (isDiagnosis(held)) note(workload, { diagnosis: held });
      return isDiagnosis(held) ? mounted : held;
    });
    return [[workload, own]];
  });

  const users = mounting
    .filter(([workload]) => !outcomes.get(workload)?.diagnosis)
    .flatMap(([workload, all]) =>
      all.flatMap((pods) => distinct(pods.mounts ?? []).map((mount): User => ({ workload, pods, mount }))),
    );
  const byVolume = groupBy(
    users.filter(({ mount }) => mount.sharedAs),
    ({ mount }) => mount.sharedAs,
  );
  for (const each of byVolume.values()) {
    shareVolume(each, given).forEach((outcome, workload) => note(workload, outcome));
  }

  outnumberedVolumes(users).forEach((outcome, workload) => note(workload, outcome));

  const isShared = (sharedAs: string): boolean => (byVolume.get(sharedAs)?.length ?? 0) > 1;
  const everyone = mounting.flatMap(([, all]) => all);
  const { fleet, counted } = withDiskSlots(everyone, given, isShared);
  const packable = mounting.map(([workload, all]): Candidate => [
    workload,
    workload.daemon ? all : all.map((pods) => counted(keptTogether(pods, isShared))),
  ]);
  return { candidates: packable, fleet, outcomes, doubts };
}

/** The pods, held to the nodes where their volumes can be used; or why none of their nodes will do. */
function withinReach(workload: Workload, pods: Pods, fleet: Fleet): Pods | Diagnosis {
  const limits = (pods.mounts ?? []).flatMap((mount) => reachesOf(mount, fleet)).filter(({ isGuessed }) => !isGuessed);
  if (limits.length === 0 || fleet.pools.length === 0) return pods;
  const unseen = limits.find((reach) => isUnseen(reach, fleet));
  if (unseen) return undecided(workload, `${unseen.why}, and the plan does not know which nodes those are`);

  const open = nodesOpenTo(pods, fleet);
  const missed = limits.find((reach) => !open.some((node) => reaches(reach, node)));
  if (missed && open.length > 0 && fleet.isKnown) {
    const [machines, zones] = [open.map(({ offering }) => offering.machineType), open.map(({ zone }) => zone)];
    const where = `it runs in pool ${listOf(fleet.titlesOf(open))}: on ${distinct(machines).join(', ')}, in ${distinct(zones).join(', ')}`;
    return { finding: error('volume-out-of-reach', workload, missed.why, { notes: [where], help: missed.help }) };
  }
  const { metadata, spec } = pods.template;
  return {
    ...pods,
    template: { metadata, spec: confined(spec, limits, fleet) },
    unconfined: pods.template,
    notes: [...(pods.notes ?? []), ...limits.map(({ why }) => why)],
  };
}

/** Adds to the scheduler's outcomes what may still keep pods from starting on their nodes. */
export function startWithVolumes({ candidates, doubts }: Mounted, outcomes: Outcomes, baseline: Baseline): void {
  const residents = groupBy(baseline.residents, ({ workload }) => workload);
  const batchesOf = (workload: Workload): Batch[] => {
    const { diagnosis, nodes = [] } = outcomes.get(workload) ?? {};
    const onNodes = nodes.flatMap(({ pods }) => pods.map(({ batch }) => batch));
    const all = diagnosis ? [] : distinct([...(residents.get(workload) ?? []), ...onNodes]);
    return all.filter((batch) => batch.workload === workload);
  };
  const batches = new Map(candidates.map(([workload]) => [workload, batchesOf(workload)]));
  const zones = zonesOfSharedDisks([...batches.values()].flat());

  for (const [workload, all] of candidates) {
    const scheduled = outcomes.get(workload) ?? {};
    const found = (batches.get(workload) ?? []).flatMap((batch) => chancesOf(batch, baseline.empty, zones));
    const advice = new Map(found.flatMap((each) => each.advice ?? []).map((finding) => [finding.message, finding]));
    const chance = found.find((each) => each.diagnosis)?.diagnosis;

    const doubt = doubts.get(workload) ?? {};
    // A packing that failed names no cause, and the volume does.
    if (doubt.diagnosis && scheduled.diagnosis?.finding.code === 'no-packing-found') {
      outcomes.set(workload, { ...scheduled, diagnosis: undefined });
    }
    record(outcomes, workload, doubt);
    record(outcomes, workload, { diagnosis: fuseDiagnosis(workload, all) ?? chance, advice: [...advice.values()] });
  }
}
