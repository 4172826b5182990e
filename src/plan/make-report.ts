import { regionOf } from '../api/cloud';
import { distinct, someOf } from '../api/collections';
import { CapacityType } from '../api/nodes';
import { findMachineType } from '../catalog/machines';
import { Prices } from '../catalog/prices';
import { type Finding, Level, warning } from '../checks/finding';
import { show } from '../checks/wording';
import { jobManagersInSpotPools } from '../flink/rules/disruption';
import { computeQuotaFindings, computeQuotasOf } from './compute-quota';
import {
  budgetFindings,
  describeCost,
  idleReservations,
  isReserved,
  maximumOf,
  monthOf,
  total,
  unusedPrices,
} from './cost';
import { blockedDrains } from './disruption-budgets';
import { type PlanInput, sceneOf } from './plan-input';
import type { Fleet } from './pools/fleet';
import { acceleratorsOutOfZone } from './pools/zones';
import { brokenPromises } from './queues/promises';
import { withNeighbours } from './neighbours';
import { type PlanCost, type Report, Verdict } from './report';
import { summarizePools, summarizeQuotas, summarizeTeams, summarizeWorkloads, withoutPacking } from './summary';
import { allAtOnce } from './all-at-once';
import { assess, type Assessment } from './assessment';
import { Fixer } from './verdicts/fixes';
import { adviceOnDns } from './stages/scheduling-dns';
import { adviceOnGrowth } from './stages/scheduling-growth';
import { mayBeAlwaysOn, titleOf, type Workload } from './workload';

const NOT_PRICED = ['volumes and network traffic', "GKE's cluster fee", 'discounts and commitments'];

/** The plan, with only its own findings, and before any acknowledgement. */
export function makeReport(input: PlanInput): Report {
  const { subject, objects, known, prices = Prices.list() } = input;
  const { scene, listed: workloads, refusals } = sceneOf(input);
  const { fleet, faulty } = scene;
  const assessment = assess(scene);
  const { snapshot: baseline } = assessment.baseline;
  const { snapshot, ledger, waitingPods } = allAtOnce(assessment);

  const pools = summarizePools(fleet, workloads, baseline, snapshot);
  const unknownPools = fleet.isKnown ? [] : [undefined];
  const judged = summarizeWorkloads(workloads, assessment);
  const unseen = workloads.filter((_, index) => judged[index].verdict === Verdict.UNDECIDED && !judged[index].cost);
  const unseenResidents = unseen.filter(mayBeAlwaysOn);
  // One that has an error may never reach the cluster.
  const neighbours = unseenResidents.filter((workload) => !faulty.has(workload.subject) && !workload.suspended);
  const { workloads: planned, findings: ofNeighbours } = withNeighbours(judged, neighbours, fleet);
  const idleBeside = (nodes: typeof snapshot.nodes): (number | undefined)[] =>
    idleReservations(fleet.pools, nodes, fleet);
  const costIn = (nodes: typeof snapshot.nodes, left: readonly Workload[]): PlanCost['alwaysOn'] =>
    total([
      ...nodes.map(({ kind }) => kind.hourlyCost),
      ...idleBeside(nodes),
      ...unknownPools,
      ...left.map(() => undefined),
    ]);
  const hourly = {
    alwaysOn: costIn(baseline.nodes, unseenResidents),
    allAtOnce: costIn(snapshot.nodes, unseen),
    maximum: total([...maximumOf(fleet.pools, fleet), ...unknownPools]),
  };
  const cost: PlanCost = {
    ...hourly,
    monthly: {
      alwaysOn: monthOf(hourly.alwaysOn),
      allAtOnce: monthOf(hourly.allAtOnce),
      maximum: monthOf(hourly.maximum),
    },
    waitingPods,
    budget: input.maxHourlyCost,
    idleReservations: fleet.pools.some(isReserved)
      ? { alwaysOn: total(idleBeside(baseline.nodes)), allAtOnce: total(idleBeside(snapshot.nodes)) }
      : undefined,
    teams: summarizeTeams(objects, baseline, snapshot, unseen),
    prices: prices.source,
    notPriced: [...withoutPacking(planned), ...unpriced(fleet, prices), ...NOT_PRICED],
  };

  const computeQuotas = computeQuotasOf(fleet, baseline.nodes, input.projectQuotas);
  const byPool = pools.map((pool) => {
    const [resting, busy, full] = [pool.alwaysOn, pool.allAtOnce, pool.maximum].map(describeCost);
    return `pool ${show(pool.name)}: ${resting} always on, ${busy} with everything at once, ${full} at its maximum`;
  });
  const reported = new Set([...faulty, ...refusals.map((each) => each.subject)]);
  // `GkeCluster` makes some of the plan's findings too, for objects that are not planned.
  const keyOf = (finding: Finding): string => [finding.code, finding.subject, finding.message].join();
  const told = new Set(known.map(keyOf));
  return {
    findings: [
      ...refusals,
      ...workloadFindings(subject, assessment, prices, reported).filter((each) => !told.has(keyOf(each))),
      ...ofNeighbours,
      ...adviceOnGrowth(assessment),
      ...adviceOnDns(assessment.baseline),
      ...blockedDrains(workloads, objects),
      ...brokenPromises(assessment),
      ...jobManagersInSpotPools(objects, fleet.nodes),
      ...acceleratorsOutOfZone(fleet, objects),
      ...computeQuotaFindings(subject, computeQuotas, input.projectQuotas),
      ...unusedPrices(subject, prices),
      ...budgetFindings(subject, cost, byPool),
    ],
    workloads: planned,
    pools,
    quotas: summarizeQuotas(assessment, ledger),
    computeQuotas,
    cost,
  };
}

export function unpriced({ nodes, opaque, complete }: Fleet, prices: Prices): string[] {
  const machines = nodes.filter(({ hourlyCost }) => hourlyCost === undefined).map(({ offering }) => offering);
  const undiscounted = nodes.filter(({ offering, zone, hourlyCost }) => {
    const machine = offering.capacityType === CapacityType.FLEX_START && findMachineType(offering.machineType);
    return machine && hourlyCost !== undefined && !prices._hasFlexStartPrice(machine, regionOf(zone));
  });
  return [
    ...distinct(undiscounted.map(({ offering }) => `any flex-start discount on ${offering.machineType}`)),
    ...distinct(
      machines.map(({ machineType, capacityType }) => `${machineType} (${capacityType}), whose price is unknown`),
    ),
    ...opaque.map(({ title, why }) => `pool ${show(title)}, since ${why}`),
    ...(complete ? [] : ['the pools that GKE scales']),
  ];
}

/** @param reported The subjects that have an error already. */
function workloadFindings(
  subject: string,
  assessment: Assessment,
  prices: Prices,
  reported: ReadonlySet<string>,
): Finding[] {
  const fixer = new Fixer(assessment, prices);
  const outcomes = [...assessment.outcomes].map(([workload, outcome]) => ({ workload, ...outcome }));
  const failed = new Set(
    outcomes
      .filter(({ diagnosis }) => diagnosis?.finding.level === Level.ERROR)
      .map(({ workload }) => workload.subject),
  );
  const unplanned: string[] = [];

  const findings = outcomes.flatMap(({ workload, diagnosis, advice = [], alsoLeftOver }) => {
    const toldAt = (other: string): boolean => reported.has(other) || (other !== workload.subject && failed.has(other));
    if (!diagnosis || diagnosis.reportedAt?.some(toldAt)) return advice;
    const { finding, cause } = diagnosis;
    if (finding.code === 'no-pools') {
      unplanned.push(titleOf(workload));
      return advice;
    }
    const notes = alsoLeftOver
      ? [...(finding.notes ?? []), `nor is there room for ${someOf(alsoLeftOver.map(titleOf))}`]
      : finding.notes;
    return [
      { ...finding, ...(notes && { notes }), help: finding.help ?? (cause && fixer.helpFor(workload, cause)) },
      ...advice,
    ];
  });
  if (unplanned.length === 0) return findings;
  const message = `no pool is known, so placement is undecided for ${someOf(unplanned)}`;
  const help = 'pass the output of "gcloud container node-pools list --format=json" with --pools';
  return [...findings, warning('no-pools', { subject }, message, { help })];
}
