// What differs between two plans, as plain data.
import { groupBy } from '../../api/collections';
import type { Finding } from '../../checks/finding';
import { InputError } from '../../checks/input';
import * as s from '../../manifests/crd/schema';
import { describeAmount } from '../../scheduling/resources';
import { describeCost, monthOf } from '../cost';
import { parseJson } from '../input/documents';
import { mismatchWith } from '../input/schema';
import type { HourlyCost, PlannedPool, PlannedQuota, PlannedWorkload, Report } from '../report';
import { titleOf } from '../workload';
import { type Scenario, SCENARIOS, workloadRow } from './tables';

const cost = s.object({ 'atLeast!': s.number(), dollars: s.number() });
const texts = (...names: string[]): Record<string, s.Schema> =>
  Object.fromEntries(names.map((name) => [`${name}!`, s.string()]));
const scenarios = { 'alwaysOn!': cost, 'allAtOnce!': cost, 'maximum!': cost };
/** The parts of a plan that are compared. */
const EARLIER = s.object({
  'findings!': s.listOf(s.object(texts('code', 'level', 'subject', 'message'))),
  'workloads!': s.listOf(
    s.object({
      ...texts('name', 'namespace', 'kind', 'verdict'),
      'pools!': s.listOf(s.string()),
      'pods!': s.number(),
      'nodes!': s.number(),
      cost,
    }),
  ),
  pools: s.listOf(
    s.object({ ...texts('name'), 'machineTypes!': s.listOf(s.string()), maxNodes: s.number(), ...scenarios }),
  ),
  quotas: s.listOf(
    s.object({ ...texts('queue', 'flavor', 'resource'), 'nominal!': s.number(), 'withBorrowing!': s.number() }),
  ),
  'cost!': s.object(scenarios),
});

/** At least one of the two is there. */
export interface Pair<Item> {
  readonly before?: Item;
  readonly after?: Item;
}

export interface CostChange {
  readonly before: HourlyCost;
  readonly after: HourlyCost;
  /** In US dollars. Absent if either is not wholly known. */
  readonly change?: number;
}

type PoolSummary = Omit<PlannedPool, 'alwaysOnNodes' | 'allAtOnceNodes'>;

export type ComparedPlan = Pick<Report, 'findings' | 'workloads' | 'pools' | 'quotas'> & {
  readonly cost: Record<Scenario, HourlyCost>;
};

/** The lists hold only what differs. */
export interface PlanChanges {
  readonly hourlyCost: Record<Scenario, CostChange>;
  readonly monthlyCost: Record<Scenario, CostChange>;
  readonly workloads: readonly Pair<PlannedWorkload>[];
  readonly pools: readonly Pair<PoolSummary>[];
  readonly quotas: readonly Pair<PlannedQuota>[];
  readonly findings: { readonly added: Finding[]; readonly resolved: Finding[]; readonly unchanged: number };
}

/** Throws an `InputError` if the text is not a plan. */
export function changesSince(json: string, source: string, now: Report): PlanChanges {
  const earlier = parseJson(json.replace(/^\uFEFF/, ''), source);
  const mismatch = mismatchWith(EARLIER, earlier);
  if (mismatch) {
    const fix = 'expected the output of "stowage plan --format json"';
    throw new InputError(`${source}: ${mismatch.field || 'the plan'} ${mismatch.rule}; ${fix}`);
  }
  return changesBetween({ pools: now.pools, quotas: now.quotas, ...(earlier as object) } as ComparedPlan, now);
}

export function changesBetween(before: ComparedPlan, after: ComparedPlan): PlanChanges {
  const differing = <Item>(
    of: (plan: ComparedPlan) => readonly Item[],
    keyOf: (item: Item) => string,
    essenceOf: (item: Item) => unknown[],
  ): Pair<Item>[] =>
    pairUp(of(before), of(after), keyOf).filter(
      (pair) => !pair.before || !pair.after || String(essenceOf(pair.before)) !== String(essenceOf(pair.after)),
    );
  const costsIn = (period: (hour: HourlyCost) => HourlyCost): PlanChanges['hourlyCost'] => {
    const [alwaysOn, allAtOnce, maximum] = SCENARIOS.map((key) =>
      costChange(period(before.cost[key]), period(after.cost[key])),
    );
    return { alwaysOn, allAtOnce, maximum };
  };
  const findings = pairUp(before.findings, after.findings, findingKey);
  return {
    hourlyCost: costsIn((hour) => hour),
    monthlyCost: costsIn(monthOf),
    workloads: differing(
      (plan) => plan.workloads,
      (workload) => `${workload.kind} ${titleOf(workload)}`,
      // An operator's share of its node moves with each neighbour.
      (workload) => (workload.system ? [workload.verdict, workload.pods] : workloadRow(workload).slice(1)),
    ),
    pools: differing(
      (plan) => plan.pools.map(({ alwaysOnNodes, allAtOnceNodes, ...pool }) => pool),
      ({ name }) => name,
      poolRow,
    ),
    quotas: differing(
      (plan) => plan.quotas,
      ({ queue, flavor, resource }) => [queue, resource, flavor].join(),
      quotaRow,
    ),
    findings: {
      added: findings.flatMap((pair) => (pair.before ? [] : (pair.after ?? []))),
      resolved: findings.flatMap((pair) => (pair.after ? [] : (pair.before ?? []))),
      unchanged: findings.filter((pair) => pair.before && pair.after).length,
    },
  };
}

/** What cannot be edited is named after its content, so two names that differ only in that ending are of one thing. */
const withoutHash = (text: string): string => text.replace(/-[0-9a-f]{8}(?![-\w])/g, '');

/** Pairs items by their keys, and what is then left by their keys without a hash. */
export function pairUp<Item>(
  before: readonly Item[],
  after: readonly Item[],
  keyOf: (item: Item) => string,
): Pair<Item>[] {
  const partners = new Map<Item, Item>();
  let left = before;
  for (const keyIn of [keyOf, (item: Item): string => withoutHash(keyOf(item))]) {
    const waiting = groupBy([...left].reverse(), keyIn);
    for (const item of after.filter((each) => !partners.has(each))) {
      const partner = waiting.get(keyIn(item))?.pop();
      if (partner) partners.set(item, partner);
    }
    const taken = new Set(partners.values());
    left = left.filter((item) => !taken.has(item));
  }
  return [
    ...after.map((item) => ({ before: partners.get(item), after: item })),
    ...left.map((item) => ({ before: item })),
  ];
}

/** A finding is still the same one when its object has moved to another file or line, or its figures have moved. */
function findingKey({ level, code, subject, message }: Finding): string {
  const object = /\(\w+ [^\s()]+\).*$/.exec(subject)?.[0] ?? subject.replace(/:\d+\b/, '');
  return [level, code, object, withoutHash(message).replace(/\b\d[\d.]*/g, '0')].join();
}

function costChange(before: HourlyCost, after: HourlyCost): CostChange {
  if (before.dollars === undefined || after.dollars === undefined) return { before, after };
  return { before, after, change: Number((after.dollars - before.dollars).toFixed(4)) };
}

export function poolRow({ name, machineTypes, maxNodes, alwaysOn, maximum }: PoolSummary): string[] {
  return [name, machineTypes.join(', '), String(maxNodes ?? 'no limit'), describeCost(alwaysOn), describeCost(maximum)];
}

export function quotaRow({ queue, flavor, resource, nominal, withBorrowing }: PlannedQuota): string[] {
  return [queue, flavor, describeAmount(resource, nominal), describeAmount(resource, withBorrowing)];
}
