// A budget that allows no eviction holds up every upgrade, repair and scale-down of its pods' nodes.
import { isGkeNamespace } from '../api/built-in';
import { distinct, obtain, someOf, sumOf } from '../api/collections';
import type { DisruptionBudgetSpec, KubeObject } from '../api/kubernetes';
import { FieldChecker } from '../checks/fields';
import { type Finding, warning } from '../checks/finding';
import { namespaceOf, type ObjectSet } from '../checks/objects';
import { checkLabelSelector } from '../checks/placement';
import { counted, show } from '../checks/wording';
import { PodIndex, type Selected } from './pod-index';
import { titleOf, type Workload } from './workload';

const BUDGET = { group: 'policy', kind: 'PodDisruptionBudget' };
const HARM =
  'the autoscaler cannot remove their nodes, and an upgrade waits an hour at each before it evicts them anyway';

interface Budget {
  readonly subject: string;
  readonly spec: DisruptionBudgetSpec;
  readonly selected: readonly Selected[];
}

export function blockedDrains(workloads: readonly Workload[], objects: ObjectSet): Finding[] {
  const findings: Finding[] = [];
  const firstOver = new Map<Selected['set'], Budget>();
  for (const budget of budgetsOf(workloads, objects)) {
    // A budget over pods that finish is meant to let them, and a drain passes over a DaemonSet's.
    const lasting = budget.selected.filter(({ workload, set }) => set.alwaysOn && !workload.daemon && set.count > 0);
    if (lasting.length === 0) continue;
    const shared = lasting.find(({ set }) => obtain(firstOver, set, () => budget) !== budget);
    const finding = shared ? overlap(budget, shared, firstOver) : tooStrict(budget, lasting);
    if (finding) findings.push(finding);
  }
  return findings;
}

function* budgetsOf(workloads: readonly Workload[], objects: ObjectSet): Iterable<Budget> {
  const index = new PodIndex(workloads);
  for (const { object, subject } of objects.ofKind<KubeObject & { spec?: DisruptionBudgetSpec }>(BUDGET)) {
    const { spec = {}, metadata } = object;
    const namespace = namespaceOf(object);
    // One that an operator has made is told of at the object that asks for it.
    if (!spec.selector || !isValid(spec) || isGkeNamespace(namespace) || metadata.ownerReferences?.length) continue;
    yield { subject, spec, selected: index.select(namespace, spec.selector) };
  }
  for (const workload of workloads) {
    const { subject, namespace, disruptionBudget: spec } = workload;
    if (!spec || !isValid(spec)) continue;
    yield { subject, spec, selected: new PodIndex([workload]).select(namespace, spec.selector ?? {}) };
  }
}

function isValid({ selector }: DisruptionBudgetSpec): boolean {
  const check = new FieldChecker(() => undefined);
  checkLabelSelector(check, 'selector', selector);
  return !check.hasFailed;
}

function overlap(
  budget: Budget,
  { workload, set }: Selected,
  firstOver: ReadonlyMap<Selected['set'], Budget>,
): Finding {
  const message = `it and ${firstOver.get(set)?.subject} both cover the pods of ${titleOf(workload)}, and a pod with two budgets cannot be evicted`;
  return warning('budget-blocks-drains', budget, message, { notes: [HARM], help: 'narrow one of the selectors' });
}

function tooStrict(budget: Budget, lasting: readonly Selected[]): Finding | undefined {
  const { minAvailable, maxUnavailable } = budget.spec;
  // A DaemonSet's pods count as healthy, and there is no telling how many there are.
  const withDaemons = budget.selected.some(({ workload }) => workload.daemon);
  const pods = sumOf(lasting, ({ set }) => set.count);
  // Kubernetes rounds a percentage up, in both fields.
  const amount = (value: number | string): number =>
    typeof value === 'number' ? value : Math.ceil((pods * parseInt(value)) / 100);
  const [field, value] =
    maxUnavailable === undefined ? ['minAvailable', minAvailable] : ['maxUnavailable', maxUnavailable];
  if (value === undefined || (withDaemons && field === 'minAvailable')) return undefined;
  const mayGo = field === 'minAvailable' ? pods - amount(value) : amount(value);
  if (!(mayGo <= 0)) return undefined;

  const owners = someOf(distinct(lasting.map(({ workload }) => titleOf(workload))));
  const scales = lasting.some(({ set }) => set.scales) ? ' at its fewest' : '';
  const message = `${field} is ${show(value)} and ${owners} has ${counted(pods, 'pod')} under it${scales}, so none can ever be evicted`;
  const help =
    field === 'maxUnavailable' ? 'set maxUnavailable to 1' : 'run more pods, or set maxUnavailable to 1 in its place';
  return warning('budget-blocks-drains', budget, message, { notes: [HARM], help });
}
