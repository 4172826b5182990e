// The objects that the node controller works with: Karpenter's NodePool and NodeClaim, and our GkeNodeClass.
import type { Offering } from './cloud';
import type { Condition, KubeObject, Labels, ResourceList } from './kubernetes';
import { UNREGISTERED_TAINT_KEY } from './labels';
import type { Taint } from './placement';

export const KARPENTER_API_VERSION = 'karpenter.sh/v1';
export const NODE_POOL_KIND = { group: 'karpenter.sh', kind: 'NodePool' };
export const NODE_CLAIM_KIND = { group: 'karpenter.sh', kind: 'NodeClaim' };
export const NODE_CLASS_API_VERSION = 'stowage.dev/v1alpha1';
export const NODE_CLASS_KIND = { group: 'stowage.dev', kind: 'GkeNodeClass' };

/** Where the controller runs and keeps its Lease, unless told otherwise. */
export const PROVISIONER_NAMESPACE = 'stowage-system';
/** Of the controller's Deployment, ServiceAccount, roles and Lease. */
export const PROVISIONER_NAME = 'stowage-provisioner';

export const NODE_CLASS_LABEL = 'stowage.dev/gkenodeclass';
export const REGISTERED_LABEL = 'karpenter.sh/registered';
export const INITIALIZED_LABEL = 'karpenter.sh/initialized';

export const UNREGISTERED_TAINT: Taint = { key: UNREGISTERED_TAINT_KEY, value: 'true', effect: 'NoSchedule' };
/** On a node that is being given back. */
export const DISRUPTED_TAINT_KEY = 'karpenter.sh/disrupted';
/** On a node that is held for a gang whose pods are not bound yet. Its value is the name of the node's claim. */
export const BOOKED_TAINT_KEY = 'stowage.dev/booked';

/** On pools, claims and nodes. It is lifted only when the machines are gone. */
export const TERMINATION_FINALIZER = 'karpenter.sh/termination';

export const DO_NOT_DISRUPT_ANNOTATION = 'karpenter.sh/do-not-disrupt';
/** On a claim: the name of its instance, saved before the instance is asked for. */
export const INSTANCE_NAME_ANNOTATION = 'stowage.dev/instance-name';
/** On a claim: the id of its machine. Another id under the same name is another machine. */
export const INSTANCE_ID_ANNOTATION = 'stowage.dev/instance-id';
/** On a claim: its offering's price in US dollars. Absent if unknown. */
export const HOURLY_PRICE_ANNOTATION = 'stowage.dev/hourly-price';
/** On a pool: `true` lets consolidation and drift evict pods that are not known to be safe to move. */
export const CONSOLIDATE_JOBS_ANNOTATION = 'stowage.dev/consolidate-jobs';
/** On a pool: the machine type in whose nodes its quota is counted. Without it, the largest is assumed. */
export const QUOTA_UNIT_ANNOTATION = 'stowage.dev/quota-machine-type';
/** On a pool that has Spot and on-demand machines: how long work waits for the first before it gets the second. */
export const ON_DEMAND_AFTER_ANNOTATION = 'stowage.dev/on-demand-after';

/**
 * How long a claim may take over each step, counted from the end of the step before. A pool overrides a TTL with the
 * annotation, and the controller's flag of the same name overrides the default.
 */
export const LIFECYCLE_TTLS = [
  { condition: 'Launched', step: 'launch', defaultTtl: '5m', reason: 'launch_timeout' },
  { condition: 'Registered', step: 'registration', defaultTtl: '15m', reason: 'registration_timeout' },
  { condition: 'Initialized', step: 'initialization', defaultTtl: '15m', reason: 'initialization_timeout' },
] as const;

export type LifecycleStep = (typeof LIFECYCLE_TTLS)[number]['step'];

export const ttlAnnotation = (step: LifecycleStep): string => `stowage.dev/${step}-ttl`;

export const NEVER = 'Never';

/** A duration as Karpenter writes it, such as `1h30m`, in milliseconds. `Never` is infinite; anything else is NaN. */
export function parseDuration(text: string): number {
  if (text === NEVER) return Infinity;
  if (!/^(\d+[smh])+$/.test(text)) return NaN;
  const units: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000 };
  return [...text.matchAll(/(\d+)([smh])/g)].reduce((sum, [, count, unit]) => sum + Number(count) * units[unit], 0);
}

export interface NodeRequirementSpec {
  readonly key: string;
  readonly operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist' | 'Gt' | 'Lt' | 'Gte' | 'Lte';
  readonly values?: string[];
  readonly minValues?: number;
}

export interface NodeClaimSpec {
  readonly nodeClassRef: { readonly group: string; readonly kind: string; readonly name: string };
  readonly requirements: NodeRequirementSpec[];
  readonly taints?: Taint[];
  readonly startupTaints?: Taint[];
  readonly expireAfter?: string;
  readonly terminationGracePeriod?: string;
}

export interface BudgetSpec {
  /** A count, or a percentage such as `10%`. */
  readonly nodes?: string;
  readonly reasons?: ('Empty' | 'Underutilized' | 'Drifted')[];
  readonly schedule?: string;
  readonly duration?: string;
}

export interface NodePoolObject extends KubeObject {
  readonly spec: {
    readonly template: {
      readonly metadata?: { readonly labels?: Labels; readonly annotations?: Labels };
      readonly spec: NodeClaimSpec;
    };
    readonly disruption?: {
      readonly consolidationPolicy?: 'WhenEmpty' | 'WhenEmptyOrUnderutilized' | 'Balanced';
      readonly consolidateAfter?: string;
      readonly budgets?: BudgetSpec[];
    };
    /** Of machines' capacity, and `nodes`. */
    readonly limits?: ResourceList;
    readonly weight?: number;
    readonly replicas?: number;
  };
  readonly status?: {
    readonly nodes?: number;
    readonly resources?: ResourceList;
    readonly nodeClassObservedGeneration?: number;
    readonly conditions?: Condition[];
  };
}

/** Its labels are those of its node, and so name its pool, GKE pool, machine type, zone and capacity type. */
export interface NodeClaimObject extends KubeObject {
  readonly spec: NodeClaimSpec & {
    /** What caused the claim: the requests of its pods and of the DaemonSets beside them. */
    readonly resources?: { readonly requests?: ResourceList };
  };
  readonly status?: {
    readonly providerID?: string;
    readonly nodeName?: string;
    readonly capacity?: ResourceList;
    readonly allocatable?: ResourceList;
    readonly lastPodEventTime?: string;
    readonly conditions?: Condition[];
  };
}

export interface GkeNodeClassObject extends KubeObject {
  readonly spec: { readonly offerings: Offering[] };
}
