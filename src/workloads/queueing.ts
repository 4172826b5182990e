// How an object comes to be queued, and what of it counts against quota. The rules and the plan both go by this.
import { NAMESPACE_KIND } from '../api/built-in';
import type { Labels, Manifest, ObjectMeta, PodTemplate, ResourceList } from '../api/kubernetes';
import { NAMESPACE_NAME_LABEL, QUEUE_NAME_LABEL } from '../api/labels';
import type { LabelSelector } from '../api/placement';
import { kindOf, namespaceOf, type ObjectSet } from '../checks/objects';
import { tryParseQuantity } from '../scheduling/quantity';
import { addResources, type Resources, toAmount } from '../scheduling/resources';
import { matchesRequirement, OPERATORS, selectorRequirements } from '../scheduling/selectors';
import { externalFramework, type Framework, FRAMEWORKS, KueueIntegration } from './integrations';
import {
  type ClusterQueueObject,
  coveredResourcesOf,
  LOCAL_QUEUE,
  type ResourceTransformationSpec,
} from '../api/kueue';
import { configurationOf } from './kueue-configuration';
import { valueAt } from './path';
import { entryOf } from './registry';

/** The LocalQueue that takes the work in its namespace that names none. */
export const DEFAULT_QUEUE = 'default';
const POD = FRAMEWORKS.filter(({ name }) => name === KueueIntegration.POD)[0];

/** An object of a kind that Kueue can queue. For a CronJob it is the Job of each run. */
export interface Work {
  readonly framework: Framework;
  readonly namespace: string;
  readonly metadata: ObjectMeta;
  readonly spec: { readonly parallelism?: number; readonly completions?: number };
  /** Only for Kubernetes' own kinds. */
  readonly template?: Partial<PodTemplate>;
}

export function workOf(object: Manifest, objects?: ObjectSet): Work | undefined {
  const { integration, isExternal, path = [], podTemplate, skippedWithout } = entryOf(object, objects)?.queueing ?? {};
  if (skippedWithout && !valueAt(object, skippedWithout)) return undefined;
  const { group, kind } = kindOf(object);
  const framework =
    integration && isExternal
      ? externalFramework(integration, { group, kind })
      : FRAMEWORKS.find((each) => each.name === integration || (each.group === group && each.kind === kind));
  // What Kueue makes of a controller's pod depends on that controller's object.
  if (!framework || (framework === POD && object.metadata.ownerReferences?.length)) return undefined;

  const { metadata, spec } = valueAt<Partial<Work>>(object, path) ?? {};
  const template = podTemplate && valueAt<Work['template']>(object, podTemplate);
  return { framework, namespace: namespaceOf(object), metadata: metadata ?? {}, spec: spec ?? {}, template };
}

/** The queue that work asks for, whether or not Kueue is set up to hear it. */
export interface QueueRequest {
  readonly name: string;
  /** The integration that has to be on: the work's own, or that for pods where only they are labelled. */
  readonly framework: Framework;
  /** Whether it names no queue, and gets its namespace's LocalQueue `default`. */
  readonly byDefault: boolean;
}

export function requestedQueue(work: Work, objects: ObjectSet): QueueRequest | undefined {
  const { framework, metadata, namespace } = work;
  const own = metadata.labels?.[QUEUE_NAME_LABEL];
  const onPods = work.template?.metadata?.labels?.[QUEUE_NAME_LABEL];
  if (own) return { name: String(own), framework, byDefault: false };
  // Kubernetes gives a Job with no labels those of its pods.
  if (onPods && framework.name === KueueIntegration.JOB && Object.keys(metadata.labels ?? {}).length === 0) {
    return { name: String(onPods), framework, byDefault: false };
  }
  const hasDefault = objects.find(LOCAL_QUEUE, DEFAULT_QUEUE, namespace) !== undefined;
  const isOn = configurationOf(objects) ? isIntegrated(framework, objects) : framework.isOnByDefault;
  if (hasDefault && isOn) return { name: DEFAULT_QUEUE, framework, byDefault: true };
  if (onPods) return { name: String(onPods), framework: POD, byDefault: false };
  return hasDefault && isIntegrated(POD, objects)
    ? { name: DEFAULT_QUEUE, framework: POD, byDefault: true }
    : undefined;
}

interface Queued {
  /** That of its LocalQueue. */
  readonly name: string;
  /** Whether each pod waits alone. */
  readonly podByPod: boolean;
  readonly assumes: readonly string[];
}

/** Where an object waits. Nothing if Kueue leaves it alone. */
export function queueOf(object: Manifest, objects: ObjectSet): Queued | undefined {
  const work = workOf(object, objects);
  const request = work && requestedQueue(work, objects);
  if (!request || !isIntegrated(request.framework, objects) || !isManaged(work.namespace, objects)) return undefined;
  // The label as it is written, so that one that is not text is seen to be so.
  const name = work.metadata.labels?.[QUEUE_NAME_LABEL] || request.name;
  const { framework } = request;
  return {
    name,
    podByPod: framework === POD || Boolean(entryOf(object, objects)?.queueing?.podByPod),
    assumes: assumptionsAbout(framework, objects),
  };
}

function assumptionsAbout({ name, kind, isExternal, isOnByDefault }: Framework, objects: ObjectSet): string[] {
  if (isExternal) return [`the controller that hands each ${kind} to Kueue is running`];
  const isSurelyOn = isOnByDefault || configurationOf(objects);
  return isSurelyOn ? [] : [`Kueue's integration "${name}", which is off by default, has been turned on`];
}

/** What makes Kueue take on work that names no queue in this namespace, if anything does. */
export function captorIn(namespace: string, objects: ObjectSet): string | undefined {
  const { managedJobsNamespaceSelector: selector, manageJobsWithoutQueueName } = configurationOf(objects) ?? {};
  if (!(selector ? selectsNamespace(selector, namespace, objects) : isManaged(namespace, objects))) return undefined;
  if (objects.find(LOCAL_QUEUE, DEFAULT_QUEUE, namespace)) return `a LocalQueue named "${DEFAULT_QUEUE}"`;
  return manageJobsWithoutQueueName ? "Kueue's manageJobsWithoutQueueName" : undefined;
}

/** With no Configuration at hand, any integration may be on. */
export function isIntegrated(
  { name, isExternal }: Pick<Framework, 'name' | 'isExternal'>,
  objects: ObjectSet,
): boolean {
  const configuration = configurationOf(objects);
  if (!configuration || isExternal) return true;
  const listed = configuration.integrations?.frameworks ?? [];
  return listed.length === 0 ? name === KueueIntegration.JOB : listed.includes(name);
}

/** False only if Kueue certainly leaves the namespace alone. */
export function isManaged(namespace: string, objects: ObjectSet): boolean {
  const configuration = configurationOf(objects);
  const selector = configuration?.managedJobsNamespaceSelector;
  if (selector) return selectsNamespace(selector, namespace, objects) !== false;
  return namespace !== 'kube-system' && namespace !== (configuration?.namespace ?? 'kueue-system');
}

/** Undefined if that depends on the labels of a namespace that is not among the objects. */
export function selectsNamespace(selector: LabelSelector, name: string, objects: ObjectSet): boolean | undefined {
  const namespace = objects.find(NAMESPACE_KIND, name)?.object;
  const labels: Labels = { ...namespace?.metadata.labels, [NAMESPACE_NAME_LABEL]: name };
  const all = selectorRequirements(selector);
  const decidable = all.filter(
    ({ key, operator }) => OPERATORS.includes(operator) && (namespace || key === NAMESPACE_NAME_LABEL),
  );
  if (!decidable.every((requirement) => matchesRequirement(requirement, labels))) return false;
  return decidable.length === all.length ? true : undefined;
}

/** What one pod with these requests takes from a queue's quota, after exclusions and transformations. */
export function countedRequests(requests: Resources, queue: ClusterQueueObject, objects: ObjectSet): Resources {
  const rules = configurationOf(objects)?.resources ?? {};
  const { excludeResourcePrefixes = [], transformations = [], quotaCheckStrategy } = rules;
  const { pods: _slot, ...asked } = requests;
  const kept = filtered(asked, (name) => !excludeResourcePrefixes.some((prefix) => name.startsWith(prefix)));

  const applying = transformations.filter(({ input }) => input in kept);
  const replaced = applying.filter(({ strategy }) => strategy === 'Replace').map(({ input }) => input);
  const retained = filtered(kept, (name) => !replaced.includes(name));
  const outputs = addResources(...applying.map((each) => outputsOf(each, kept)));
  // A negative output is an allowance against the other outputs, never against a request.
  const generated = filtered(outputs, (_name, amount) => amount > 0);

  const covered = coveredResourcesOf(queue);
  // Pods are counted only by a queue that asks to.
  const total = addResources(retained, generated, covered.includes('pods') ? { pods: 1 } : {});
  const ignoresOthers = quotaCheckStrategy === 'IgnoreUndeclared';
  return filtered(total, (name, amount) => covered.includes(name) || (amount > 0 && !ignoresOthers));
}

function outputsOf({ input, multiplyBy, outputs = {} }: ResourceTransformationSpec, requests: Resources): Resources {
  const unitsOf = (name: string): number => requests[name] / (name === 'cpu' ? 1000 : 1);
  const units = unitsOf(input) * (multiplyBy && multiplyBy in requests ? unitsOf(multiplyBy) : 1);
  const amountOf = (name: string, factor: ResourceList[string]): number =>
    toAmount(name, BigInt(Math.ceil(units * Number(tryParseQuantity(factor) ?? 0))));
  return Object.fromEntries(Object.entries(outputs).map(([name, factor]) => [name, amountOf(name, factor)]));
}

function filtered(resources: Resources, keep: (name: string, amount: number) => boolean): Resources {
  return Object.fromEntries(Object.entries(resources).filter(([name, amount]) => keep(name, amount)));
}
