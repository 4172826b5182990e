import { NAMESPACE_KIND, PRIORITY_CLASS_KIND, RUNTIME_CLASS_KIND, WEBHOOK_GROUP } from '../api/built-in';
import { groupBy } from '../api/collections';
import type { KubeObject, Labels, PodSpec, ResourceList } from '../api/kubernetes';
import { containerDefaults, type LimitRangeItem, type LimitRangeObject } from '../api/limit-ranges';
import type { LabelExpression, Toleration } from '../api/placement';
import { type Kind, namespaceOf, type ObjectSet, type Rendered } from '../checks/objects';
import { valuesAt } from './fields/values';

export type QuotaScope = { readonly scopeName: string } & Partial<Omit<LabelExpression, 'key'>>;
export type ResourceQuotaObject = KubeObject & {
  readonly spec?: {
    readonly hard?: ResourceList;
    readonly scopes?: string[];
    readonly scopeSelector?: { readonly matchExpressions?: QuotaScope[] };
  };
};
type RuntimeClassObject = KubeObject & {
  readonly overhead?: { readonly podFixed?: ResourceList };
  readonly scheduling?: { readonly nodeSelector?: Labels; readonly tolerations?: Toleration[] };
};
type PriorityClassObject = KubeObject & {
  readonly value?: number;
  readonly globalDefault?: boolean;
  readonly preemptionPolicy?: string;
};

const POLICY_KINDS = ['LimitRange', 'ResourceQuota', 'RuntimeClass'];

/** Kinds of policy, and the field that makes one change objects. */
const MUTATORS: readonly [Kind, string][] = [
  [{ group: WEBHOOK_GROUP, kind: 'MutatingAdmissionPolicy' }, 'spec.mutations'],
  [{ group: 'kyverno.io', kind: 'ClusterPolicy' }, 'spec.rules.mutate'],
  [{ group: 'kyverno.io', kind: 'Policy' }, 'spec.rules.mutate'],
  [{ group: 'mutations.gatekeeper.sh', kind: 'Assign' }, 'spec.location'],
];

/** Every cluster has these. */
export const SYSTEM_PRIORITIES = [
  { metadata: { name: 'system-cluster-critical' }, value: 2_000_000_000 },
  { metadata: { name: 'system-node-critical' }, value: 2_000_001_000 },
] as PriorityClassObject[];

export interface Priority {
  readonly className?: string;
  /** Unknown if its class is not among the objects. */
  readonly value?: number;
  readonly preempts: boolean;
}

/** The objects that decide whether, and as what, a pod is let in. */
export class Policies {
  /** Whether the input has a policy that may rewrite pods before the API server judges them. */
  public readonly mayMutatePods: boolean;
  private readonly limitRanges: Map<string, Rendered<LimitRangeObject>[]>;
  private readonly resourceQuotas: Map<string, Rendered<ResourceQuotaObject>[]>;
  private readonly malformed: Rendered[];
  private readonly priorityClasses: PriorityClassObject[];

  constructor(public readonly objects: ObjectSet) {
    const byNamespace = <T extends KubeObject>(kind: string): Map<string, Rendered<T>[]> =>
      groupBy(objects.ofKind<T>({ group: '', kind }), ({ object }) => namespaceOf(object));
    this.limitRanges = byNamespace('LimitRange');
    this.resourceQuotas = byNamespace('ResourceQuota');
    const classes = objects.ofKind<PriorityClassObject>(PRIORITY_CLASS_KIND);
    this.priorityClasses = [...SYSTEM_PRIORITIES, ...classes.map(({ object }) => object)];
    this.mayMutatePods = MUTATORS.some(([kind, rules]) =>
      objects.ofKind(kind).some(({ object }) => valuesAt(object, rules).length > 0),
    );
    this.malformed = [...objects.malformed].filter(({ object }) => POLICY_KINDS.includes(object.kind));
  }

  /** An object with an error that would have shaped or limited these pods. */
  public faultyFor(spec: PodSpec, namespace: string): Rendered | undefined {
    return this.malformed.find(({ object }) =>
      object.kind === 'RuntimeClass'
        ? object.metadata.name === spec.runtimeClassName
        : namespaceOf(object) === namespace,
    );
  }

  /** Undefined if the Namespace is not among the objects. */
  public labelsOfNamespace(name: string): Labels | undefined {
    const namespace = this.objects.find(NAMESPACE_KIND, name);
    return namespace && (namespace.object.metadata.labels ?? {});
  }

  public limitsIn(namespace: string): (LimitRangeItem & { readonly name: string })[] {
    return (this.limitRanges.get(namespace) ?? []).flatMap(({ object }) =>
      (object.spec?.limits ?? []).map((item) => ({ ...item, name: object.metadata.name })),
    );
  }

  public resourceQuotasIn(namespace: string): ResourceQuotaObject[] {
    return (this.resourceQuotas.get(namespace) ?? []).map(({ object }) => object);
  }

  public runtimeClassOf({ runtimeClassName = '' }: PodSpec): RuntimeClassObject | undefined {
    return this.objects.find<RuntimeClassObject>(RUNTIME_CLASS_KIND, runtimeClassName)?.object;
  }

  public priorityOf({ priorityClassName: name }: PodSpec): Priority {
    const found = this.priorityClasses.find(({ metadata, globalDefault }) =>
      name ? metadata.name === name : globalDefault,
    );
    if (!found) return name ? { className: name, preempts: true } : { value: 0, preempts: true };
    return { className: found.metadata.name, value: found.value ?? 0, preempts: found.preemptionPolicy !== 'Never' };
  }

  public containerDefaults(namespace: string): { limits: ResourceList; requests: ResourceList } {
    return containerDefaults(this.limitsIn(namespace));
  }
}
