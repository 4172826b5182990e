// Which pods a ResourceQuota counts, and the quota that GKE demands of critical pods.
import { isGkeNamespace } from '../../../api/built-in';
import { error } from '../../../checks/finding';
import { show } from '../../../checks/wording';
import { matchesRequirement } from '../../../scheduling/selectors';
import { containersOf } from '../../../workloads/pod-checks';
import { parseResources } from '../../../scheduling/resources';
import { valuesAt } from '../../fields/values';
import type { Outcome } from '../../outcome';
import { type Policies, type QuotaScope, type ResourceQuotaObject, SYSTEM_PRIORITIES } from '../../policies';
import { whyWhole } from '../../whole-input';
import type { Workload } from '../../workload';
import type { Pods } from '../../pods';

const PRIORITY_SCOPE = 'PriorityClass';
const AFFINITY_TERMS = ['podAffinity', 'podAntiAffinity'].flatMap((kind) => [
  `affinity.${kind}.requiredDuringSchedulingIgnoredDuringExecution`,
  `affinity.${kind}.preferredDuringSchedulingIgnoredDuringExecution.podAffinityTerm`,
]);

const hasDeadline = ({ template }: Pods): boolean => valuesAt(template.spec, 'activeDeadlineSeconds').length > 0;

const isBestEffort = ({ template: { spec } }: Pods): boolean =>
  [spec, ...containersOf(spec)]
    .flatMap(({ resources }) => [resources?.requests, resources?.limits].map((each) => parseResources(each)))
    .every(({ cpu, memory }) => !cpu && !memory);

/** A scope that is not here, such as one for claims, takes in no pod. */
const SCOPES: Record<string, (pods: Pods, scope: QuotaScope) => boolean> = {
  Terminating: hasDeadline,
  NotTerminating: (pods) => !hasDeadline(pods),
  BestEffort: isBestEffort,
  NotBestEffort: (pods) => !isBestEffort(pods),
  [PRIORITY_SCOPE]: ({ priority: { className } }, { operator = 'Exists', values }) =>
    matchesRequirement({ key: 'class', operator, values }, className ? { class: className } : {}),
  CrossNamespacePodAffinity: ({ template }) =>
    AFFINITY_TERMS.flatMap((term) => [`${term}.namespaces`, `${term}.namespaceSelector`]).some(
      (field) => valuesAt(template.spec, field).length > 0,
    ),
};

export function scopesOf({ spec }: ResourceQuotaObject): QuotaScope[] {
  return [
    ...(spec?.scopes ?? []).map((scopeName) => ({ scopeName })),
    ...(spec?.scopeSelector?.matchExpressions ?? []),
  ];
}

function isIn(scope: QuotaScope, pods: Pods): boolean {
  return Object.hasOwn(SCOPES, scope.scopeName) && SCOPES[scope.scopeName](pods, scope);
}

export function countedBy(quota: ResourceQuotaObject, all: readonly Pods[]): Pods[] {
  return all.filter((pods) => scopesOf(quota).every((scope) => isIn(scope, pods)));
}

/** GKE lets a pod have one of the system's priorities only where a ResourceQuota covers it, as in its own namespaces. */
export function criticalPriority(workload: Workload, all: readonly Pods[], policies: Policies): Outcome {
  const { namespace } = workload;
  if (workload.critical || workload.created || isGkeNamespace(namespace)) return {};
  const scopes = policies.resourceQuotasIn(namespace).flatMap(scopesOf);
  const className = all
    .filter((pods) => !scopes.some((scope) => scope.scopeName === PRIORITY_SCOPE && isIn(scope, pods)))
    .map(({ priority }) => priority.className)
    .find((name) => SYSTEM_PRIORITIES.some(({ metadata }) => metadata.name === name));
  if (!className) return {};

  const quota = `ResourceQuota for the PriorityClass ${show(className)}`;
  const whole = whyWhole(policies.objects, { group: '', kind: 'ResourceQuota' }, namespace);
  if (!whole) return { assumes: [`namespace ${show(namespace)} has a ${quota}, which GKE demands`] };
  const message = `GKE refuses its pods, since namespace ${show(namespace)} has no ${quota}`;
  const help = 'use a PriorityClass of your own, or add a ResourceQuota whose scopeSelector has that class';
  const finding = error('critical-priority-refused', workload, message, { notes: [whole], help });
  return { diagnosis: { finding, reportedAt: [workload.subject] } };
}
