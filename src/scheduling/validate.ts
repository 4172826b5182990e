// What the types cannot promise about input that came from a file. Quantities are checked where they are parsed.
import { TAINT_EFFECTS } from '../api/built-in';
import type { Offering } from '../api/cloud';
import { sumOf } from '../api/collections';
import type { PodSpec } from '../api/kubernetes';
import type { LabelSelector, Taint } from '../api/placement';
import { reading, SchedulingError } from './errors';
import { requestsOf, resourcesOf } from './model/amounts';
import { nodeTermsOf, podTermsOf } from './model/pods';
import type { DaemonSet, PodGroup, Pool, Problem } from './problem';
import { parseResources, Resources } from './resources';
import { OPERATORS, Requirement } from './selectors';

/** Kubernetes is built for 150,000 pods in a cluster. */
export const MAX_PODS = 1_000_000;
/** Offerings times their zones, over all pools. One region of Compute Engine has a few thousand. */
const MAX_LAUNCHES = 200_000;

const LABEL_OPERATORS = OPERATORS.slice(0, 4);
const NODE_OPERATORS = OPERATORS.slice(0, 6);
const POLICIES = ['Honor', 'Ignore'];

const sound = new WeakSet<Pool | Offering>();

/** Throws a `SchedulingError` that names the first fault and where it is. `samples` stand for all pods' specs. */
export function validateProblem(
  { pods, pools, daemonSets = [], nodes = [] }: Problem,
  samples: readonly PodGroup[] = pods,
): void {
  validateUnique('pod group', pods.map(nameOf));
  validateUnique('pool', pools.map(nameOf));
  validateUnique('node', nodes.map(nameOf));
  validateAtMost('pods to place', countPods(pods), MAX_PODS);
  const launches = sumOf(pools, ({ offerings }) => sumOf(offerings, ({ zones }) => zones.length));
  validateAtMost('combinations of pool, offering and zone', launches, MAX_LAUNCHES);
  for (const { name, template } of samples) reading(`pod "${name}"`, () => validateSpec(template.spec));
  for (const pool of pools.filter((each) => !sound.has(each))) {
    validatePool(pool);
    sound.add(pool);
  }
  for (const daemonSet of daemonSets) validateDaemonSet(daemonSet);
}

function countPods(pods: readonly PodGroup[]): number {
  let total = 0;
  for (let i = 0; i < pods.length; i++) {
    const { name, count } = pods[i];
    if (!Number.isInteger(count) || count < 0) validateWhole(`pod "${name}": count`, count, 0);
    total += count;
  }
  return total;
}

/** Throws a `SchedulingError` for a pool that `solve` would refuse, so that a caller can set that one aside. */
export function validatePool(pool: Pool): void {
  reading(`pool "${pool.name}"`, () => {
    for (const requirement of pool.requirements ?? []) validatePoolRequirement(requirement);
    validateTaints([...(pool.taints ?? []), ...(pool.startupTaints ?? [])]);
    reading('limits', () => parseResources(pool.limits));
    validateUnique(
      'offering',
      pool.offerings.map(({ gkePool }) => gkePool),
    );
    for (const offering of pool.offerings) if (!sound.has(offering)) validateOffering(offering);
  });
}

function validateOffering(offering: Offering): void {
  reading(`offering "${offering.gkePool}"`, () => {
    if (offering.taints) validateTaints(offering.taints);
    validatePrice('hourlyPrice', offering.hourlyPrice);
    validatePrice('nodeCost', offering.nodeCost);
    reading('capacity', () => resourcesOf(offering.capacity));
    reading('allocatable', () => validateExact(resourcesOf(offering.allocatable)));
  });
  sound.add(offering);
}

function validateDaemonSet({ name, template }: DaemonSet): void {
  reading(`DaemonSet "${name}"`, () => validateSpec(template.spec));
}

function validateSpec(spec: PodSpec): void {
  requestsOf(spec);
  for (const { operator, effect } of spec.tolerations ?? []) {
    if (operator) oneOf("a toleration's operator", operator, ['Equal', 'Exists']);
    if (effect) oneOf("a toleration's effect", effect, TAINT_EFFECTS);
  }
  for (const spread of spec.topologySpreadConstraints ?? []) {
    oneOf('whenUnsatisfiable', spread.whenUnsatisfiable, ['DoNotSchedule', 'ScheduleAnyway']);
    validateWhole('maxSkew', spread.maxSkew, 1);
    validateWhole('minDomains', spread.minDomains ?? 1, 1);
    oneOf('nodeAffinityPolicy', spread.nodeAffinityPolicy ?? 'Honor', POLICIES);
    oneOf('nodeTaintsPolicy', spread.nodeTaintsPolicy ?? 'Ignore', POLICIES);
    validateSelector(spread.labelSelector);
  }
  if (!spec.affinity) return;
  for (const { matchExpressions, matchFields } of nodeTermsOf(spec)) {
    validateOperators([...(matchExpressions ?? []), ...(matchFields ?? [])], NODE_OPERATORS);
  }
  for (const term of podTermsOf(spec)) {
    validateSelector(term.labelSelector);
    validateSelector(term.namespaceSelector);
  }
}

function validateSelector(selector: LabelSelector | undefined): void {
  validateOperators(selector?.matchExpressions ?? [], LABEL_OPERATORS);
}

function validateOperators(requirements: readonly Requirement[], allowed: readonly string[]): void {
  for (const { key, operator } of requirements) oneOf(`the operator of "${key}"`, operator, allowed);
}

function validatePoolRequirement(requirement: Requirement): void {
  const { key, operator, values = [], minValues = 1 } = requirement;
  validateOperators([requirement], OPERATORS);
  validateWhole(`minValues of "${key}"`, minValues, 1);
  if (!LABEL_OPERATORS.includes(operator) && !(values.length === 1 && /^\d+$/.test(values[0]))) {
    throw new SchedulingError(`${operator} on "${key}" takes one whole number, but has ${JSON.stringify(values)}`);
  }
}

function validateTaints(taints: readonly Taint[]): void {
  for (const { key, effect } of taints) oneOf(`the effect of taint "${key}"`, effect, TAINT_EFFECTS);
}

function validateExact(resources: Resources): void {
  const vast = Object.keys(resources).find((resource) => !Number.isSafeInteger(resources[resource]));
  if (vast) throw new SchedulingError(`${vast} must be below 8Pi, the most that is counted exactly`);
}

function validatePrice(field: string, price: number | undefined): void {
  if (price === undefined || (Number.isFinite(price) && price >= 0)) return;
  throw new SchedulingError(`${field} is ${price}, but must be a number of at least 0`);
}

function validateAtMost(what: string, count: number, most: number): void {
  if (count > most) throw new SchedulingError(`there are ${count} ${what}, but the limit is ${most}`);
}

function validateWhole(field: string, value: number, least: number): void {
  if (Number.isInteger(value) && value >= least) return;
  throw new SchedulingError(`${field} is ${JSON.stringify(value)}, but must be a whole number of at least ${least}`);
}

function oneOf(field: string, value: string, allowed: readonly string[]): void {
  if (allowed.includes(value)) return;
  throw new SchedulingError(`${field} is ${JSON.stringify(value)}, but must be one of ${allowed.join(', ')}`);
}

export function validateUnique(what: string, names: readonly string[]): void {
  if (new Set(names).size === names.length) return;
  const seen = new Set<string>();
  for (const name of names) {
    if (seen.has(name)) throw new SchedulingError(`more than one ${what} is named "${name}"`);
    seen.add(name);
  }
}

function nameOf({ name }: { readonly name: string }): string {
  return name;
}
