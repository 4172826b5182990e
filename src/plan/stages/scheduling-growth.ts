// A workload that is placed may still lack room for more: for its autoscaler's maximum, or for an update's extra pods.
import { distinct, sumOf } from '../../api/collections';
import { type Finding, info, warning } from '../../checks/finding';
import { counted, named } from '../../checks/wording';
import type { PodSet } from '../../workloads/pod-set';
import type { Assessment } from '../assessment';
import { type Diagnosis, isDiagnosis, unlessMalformed } from '../diagnosis';
import type { Policies } from '../policies';
import { Ledger } from '../queues/quotas';
import { nounOf } from '../verdicts/batch';
import { doubtAboutPods } from '../verdicts/doubts';
import { Rivals } from '../verdicts/rivals';
import { shortageOf } from '../verdicts/shortage';
import type { Batch } from '../verdicts/batch';
import type { Workload } from '../workload';
import { withDefaults } from './injection';
import { type Pods } from '../pods';
import { release } from './queue-admission';
import type { Baseline } from './scheduling-jobs';

const NO_QUOTA = 'its queue has no more quota';

/** No more than `extra` pods can be added. `limit` says what stands in the way. */
interface Ceiling {
  readonly extra: number;
  readonly limit: string;
  readonly notes?: string[];
}

export function adviceOnGrowth({ scene: { fleet }, pods, outcomes, baseline, policies }: Assessment): Finding[] {
  // What a pool that is out of sight holds is not known.
  if (!fleet.isKnown || fleet.pools.length === 0) return [];
  return [...pods].flatMap(([workload, all]) =>
    outcomes.get(workload)?.diagnosis ? [] : adviceOn(workload, all, baseline, policies),
  );
}

function adviceOn(workload: Workload, all: readonly Pods[], baseline: Baseline, policies: Policies): Finding[] {
  return workload.podSets.flatMap((set): Finding[] => {
    const { count, scales, surge } = set;
    const growth = scales ? scales.most - count : 0;
    if (!(growth > 0) && !(surge && count > 0)) return [];
    const pods = all.find((each) => each.set === set) ?? idlePods(workload, set, baseline, policies);
    if (!pods) return [];
    const ceilingFor = (extra: number): Ceiling | undefined => ceilingOf(workload, all, pods, extra, baseline);
    const noun = nounOf({ workload, pods });
    const findings: Finding[] = [];

    // With no maximum, it only has to be able to start.
    const short =
      growth > 0 && (growth < Infinity || count === 0) ? ceilingFor(growth < Infinity ? growth : 1) : undefined;
    if (short && count + short.extra === 0) {
      findings.push(
        warning('cannot-scale-up', workload, `it can never add a ${noun}: ${short.limit}`, { notes: short.notes }),
      );
    } else if (short) {
      const message = `it may scale to ${counted(count + growth, noun)}, but stops at ${count + short.extra}: ${short.limit}`;
      findings.push(info('stops-short-of-maximum', workload, message, { notes: short.notes }));
    }
    const stalled = surge && set.alwaysOn && count > 0 ? ceilingFor(surge) : undefined;
    if (surge && stalled) {
      const message = `an update starts ${counted(surge, `more ${noun}`)} before it stops any, but ${stalled.limit}`;
      const help = 'leave room for that, or let an update stop pods first';
      findings.push(warning('rollout-cannot-start', workload, message, { notes: stalled.notes, help }));
    }
    return findings;
  });
}

/** A set that has no pods at its fewest has passed through no stage yet. */
function idlePods(workload: Workload, set: PodSet, { empty }: Baseline, policies: Policies): Pods | undefined {
  const pods = unlessMalformed(workload, () => withDefaults(set, workload.namespace, policies));
  return isDiagnosis(pods) || doubtAboutPods(workload, [pods], policies, empty.fleet) ? undefined : pods;
}

/** Undefined unless it can be shown that `extra` more of the pods have no quota, or no room. */
function ceilingOf(
  workload: Workload,
  all: readonly Pods[],
  pods: Pods,
  extra: number,
  baseline: Baseline,
): Ceiling | undefined {
  const { fleet } = baseline.empty;
  const { set } = pods;
  const ledger = new Ledger(baseline.ledger);
  // The baseline has the workload's always-on pods, but not those that finish.
  const finite = release(
    workload,
    all.filter((each) => !each.set.alwaysOn),
    ledger,
    baseline,
  );
  const queue = set.queue && { ...set.queue, podsPerWorkload: 1 };
  const booked = { spec: set.booked?.spec };
  const more = release(
    workload,
    [{ ...pods, set: { ...set, count: extra, alwaysOn: false, queue, booked } }],
    ledger,
    baseline,
  );
  if (isDiagnosis(more)) return refusedBy(more);
  if (isDiagnosis(finite) || more.doubt) return undefined;

  const rivals = [baseline.residents, finite.batches].map(Rivals.of);
  const batches = [...more.batches, ...more.overflow];
  const shortages = batches.map((batch) => {
    const asking = (together: number): Batch => ({ ...batch, together });
    // Anti-affinity and host ports limit the set as a whole, and are not seen in what its own pods request.
    const whole = batches.length === 1 ? shortageOf(asking(set.count + batch.count), [], fleet) : undefined;
    const beside = baseline.snapshot.canAddNodesFor(batch) ? undefined : shortageOf(asking(batch.count), rivals, fleet);
    const most = Math.min(batch.count, (whole?.most ?? Infinity) - set.count, beside?.most ?? Infinity);
    return { most: Math.max(0, most), shortage: whole ?? beside };
  });
  const most = sumOf(shortages, (each) => each.most);
  if (most >= extra) return undefined;
  const pools = distinct(shortages.flatMap(({ shortage }) => shortage?.pools ?? []));
  if (pools.length === 0) return { extra: most, limit: NO_QUOTA };
  const notes = shortages.flatMap(({ shortage }) => shortage?.notes.slice(0, 1) ?? []);
  return {
    extra: most,
    limit: `there is no more room in ${named('pool', pools)}`,
    notes,
  };
}

function refusedBy({ finding, cause }: Diagnosis): Ceiling | undefined {
  return cause && { extra: 0, limit: cause.kind === 'quota' ? NO_QUOTA : finding.message, notes: finding.notes };
}
