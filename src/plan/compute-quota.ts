// The Compute Engine quota that the pools need, held against what the project has.
import { regionOf } from '../api/cloud';
import { compareText, distinct, groupBy, someOf, sumOf } from '../api/collections';
import { RESERVATION_LABEL } from '../api/labels';
import { CapacityType } from '../api/nodes';
import { type Hardware, hardwareOf } from '../catalog/hardware';
import { hardwareShownBy } from '../catalog/offerings';
import { GLOBAL_METRICS, instanceCharges, machineCharges } from '../catalog/quota-metrics';
import { error, type Finding, warning } from '../checks/finding';
import { listOf } from '../checks/wording';
import type { EmptyNode } from '../scheduling/problem';
import type { Fleet } from './pools/fleet';
import { mostInFleet } from './pools/limits';
import { GLOBAL, type ProjectQuotas, QUOTAS_COMMAND } from './project-quotas';
import type { ComputeQuota } from './report';
import { type PackedNode } from './verdicts/batch';
import { kindKey } from './verdicts/nodes';

/** What one kind of node takes of one quota. */
interface Charge {
  readonly kind: EmptyNode;
  readonly region: string;
  readonly metric: string;
  readonly amount: number;
}

/** A provisioner's pool is read from its objects, so that the YAML alone gives the same figures as the program. */
function hardwareOfKind(kind: EmptyNode, fleet: Fleet): Hardware | undefined {
  const { spec, scaledByGke } = fleet.poolOf(kind);
  return spec && scaledByGke ? hardwareOf(kind.offering.machineType, spec.nodes) : hardwareShownBy(kind.offering);
}

function chargesOf(kind: EmptyNode, fleet: Fleet, project?: ProjectQuotas): Charge[] {
  const hardware = hardwareOfKind(kind, fleet);
  if (!hardware) return [];
  const region = regionOf(kind.zone);
  const isPreemptible = kind.offering.capacityType !== CapacityType.ON_DEMAND;
  const all = [...(kind.labels[RESERVATION_LABEL] ? [] : machineCharges(hardware)), ...instanceCharges(hardware)];
  return all.flatMap(({ metric, preemptible, amount }) => {
    if (GLOBAL_METRICS.includes(metric)) {
      return project?.limitOf(metric, GLOBAL) === undefined ? [] : { kind, region: GLOBAL, metric, amount };
    }
    // A project that has never asked for preemptible quota draws on the standard one.
    const usesPreemptible = isPreemptible && preemptible && project?.limitOf(preemptible, region) !== 0;
    return { kind, region, metric: usesPreemptible ? preemptible : metric, amount };
  });
}

/** @param alwaysOn The nodes that are always there. */
export function computeQuotasOf(
  fleet: Fleet,
  alwaysOn: readonly PackedNode[],
  project?: ProjectQuotas,
): ComputeQuota[] {
  const resting = groupBy(alwaysOn, ({ kind }) => kindKey(kind));
  const charges = fleet.nodes.flatMap((kind) => chargesOf(kind, fleet, project));
  return [...groupBy(charges, ({ region, metric }) => `${region} ${metric}`)]
    .sort(([a], [b]) => compareText(a, b))
    .map(([, same]) => {
      const [{ region, metric }] = same;
      const amounts = new Map(same.map(({ kind, amount }) => [kind, amount]));
      const maximum = mostInFleet(fleet, [...amounts.keys()], (kind) => amounts.get(kind) ?? 0);
      const limit = project?.limitOf(metric, region);
      return {
        region,
        metric,
        pools: fleet.titlesOf([...amounts.keys()]),
        alwaysOn: sumOf(same, ({ kind, amount }) => amount * (resting.get(kindKey(kind))?.length ?? 0)),
        maximum: maximum === Infinity ? undefined : maximum,
        limit: limit === Infinity ? undefined : limit,
      };
    });
}

export function computeQuotaFindings(
  subject: string,
  quotas: readonly ComputeQuota[],
  project?: ProjectQuotas,
): Finding[] {
  if (!project) return [];
  const about = { subject };
  const findings = quotas.flatMap(({ region, metric, pools, alwaysOn, maximum = Infinity, limit = Infinity }) => {
    if (maximum <= limit) return [];
    const has = `${metric}${region === GLOBAL ? '' : ` in ${region}`}, but the project has ${limit}`;
    const notes = [`it is taken by ${pools.length > 1 ? 'the pools' : 'pool'} ${listOf(pools, 'and')}`];
    if (alwaysOn > limit) {
      const help = 'ask Google for more quota, or run less all the time';
      return error('exceeds-project-quota', about, `the always-on nodes need ${alwaysOn} of ${has}`, { notes, help });
    }
    const message = `at their maximum the pools need ${maximum === Infinity ? 'any amount' : maximum} of ${has}`;
    const help = 'ask Google for more quota, or lower maxNodes';
    return warning('pools-can-exceed-project-quota', about, message, { notes, help });
  });
  const unchecked = quotas.filter(({ metric, region }) => project.limitOf(metric, region) === undefined);
  if (unchecked.length === 0) return findings;
  const names = distinct(unchecked.map(({ metric, region }) => `${metric} in ${region}`));
  const message = `these quotas are not checked, since ${project.source} lacks them: ${someOf(names)}`;
  const help = `the quotas that are kept by family are only in the output of "${QUOTAS_COMMAND}"`;
  return [...findings, warning('project-quota-not-checked', about, message, { help })];
}
