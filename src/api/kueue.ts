// Kueue's objects as they are rendered or read from a file, in their v1beta2 form. Not public.
import type { KubeObject, Labels, Quantity, ResourceList } from './kubernetes';
import { HOSTNAME_LABEL } from './labels';
import type { LabelSelector, Taint, Toleration } from './placement';

/** The version that the built-in install runs, and whose API and behaviour Stowage follows. */
export const KUEUE_VERSION = 'v0.19.2';
export const KUEUE_GROUP = 'kueue.x-k8s.io';
export const KUEUE_API_VERSION = `${KUEUE_GROUP}/v1beta2`;

export const RESOURCE_FLAVOR = { group: KUEUE_GROUP, kind: 'ResourceFlavor' };
export const CLUSTER_QUEUE = { group: KUEUE_GROUP, kind: 'ClusterQueue' };
export const LOCAL_QUEUE = { group: KUEUE_GROUP, kind: 'LocalQueue' };
export const COHORT = { group: KUEUE_GROUP, kind: 'Cohort' };
export const TOPOLOGY = { group: KUEUE_GROUP, kind: 'Topology' };
export const ADMISSION_CHECK = { group: KUEUE_GROUP, kind: 'AdmissionCheck' };
export const PROVISIONING_CONFIG = { group: KUEUE_GROUP, kind: 'ProvisioningRequestConfig' };
export const WORKLOAD_PRIORITY_CLASS = { group: KUEUE_GROUP, kind: 'WorkloadPriorityClass' };

/** Kueue's own controller for the checks that create ProvisioningRequests. */
export const PROVISIONING_CONTROLLER = `${KUEUE_GROUP}/provisioning-request`;
/** On a job, followed by a key: a parameter of its ProvisioningRequest. */
export const PROVISIONING_PARAMETER_PREFIX = 'provreq.kueue.x-k8s.io/';
export const ELASTIC_JOB_ANNOTATION = `${KUEUE_GROUP}/elastic-job`;
/** On a Job: the fewest pods that Kueue may admit it with. */
export const MIN_PARALLELISM_ANNOTATION = `${KUEUE_GROUP}/job-min-parallelism`;
export const MAX_EXECUTION_TIME_LABEL = `${KUEUE_GROUP}/max-exec-time-seconds`;
/** On a pod template. */
export const REQUIRED_TOPOLOGY_ANNOTATION = `${KUEUE_GROUP}/podset-required-topology`;
export const PREFERRED_TOPOLOGY_ANNOTATION = `${KUEUE_GROUP}/podset-preferred-topology`;
export const UNCONSTRAINED_TOPOLOGY_ANNOTATION = `${KUEUE_GROUP}/podset-unconstrained-topology`;
export const SLICE_TOPOLOGY_ANNOTATION = `${KUEUE_GROUP}/podset-slice-required-topology`;
export const SLICE_SIZE_ANNOTATION = `${KUEUE_GROUP}/podset-slice-size`;
export const SLICE_LAYERS_ANNOTATION = `${KUEUE_GROUP}/podset-slice-required-topology-constraints`;
/** Matches each of those that ask for a topology. */
export const TOPOLOGY_ANNOTATION_PATTERN = /^kueue\.x-k8s\.io\/podset-[-a-z]+-topology/;

/** The labels by which GKE says where a node is, from the widest. */
export const GKE_TOPOLOGY_LEVELS = [
  ...['block', 'subblock', 'host'].map((level) => `cloud.google.com/gce-topology-${level}`),
  HOSTNAME_LABEL,
];
/** The class of the ProvisioningRequests that GKE answers, and the key of the taint on the nodes that it makes for them. */
export const QUEUED_PROVISIONING_CLASS = 'queued-provisioning.gke.io';
export const QUEUED_PROVISIONING_KEY = 'cloud.google.com/gke-queued';

export interface ResourceFlavorObject extends KubeObject {
  readonly spec?: {
    readonly nodeLabels?: Labels;
    readonly nodeTaints?: Taint[];
    readonly tolerations?: Toleration[];
    readonly topologyName?: string;
  };
}

export interface ResourceQuotaSpec {
  readonly name: string;
  readonly nominalQuota: Quantity;
  /** Absent means unlimited, as does an absent `lendingLimit`. */
  readonly borrowingLimit?: Quantity;
  readonly lendingLimit?: Quantity;
}

export interface FlavorQuotasSpec {
  readonly name: string;
  readonly resources: ResourceQuotaSpec[];
}

/** Resources that a pod takes from one flavor together. Flavors are tried in order. */
export interface ResourceGroupSpec {
  readonly coveredResources: string[];
  readonly flavors: FlavorQuotasSpec[];
}

export interface ClusterQueueSpec {
  readonly resourceGroups?: ResourceGroupSpec[];
  readonly cohortName?: string;
  /** Absent selects no namespace, and `{}` selects all. */
  readonly namespaceSelector?: LabelSelector;
  readonly queueingStrategy?: string;
  readonly preemption?: {
    readonly withinClusterQueue?: string;
    readonly reclaimWithinCohort?: string;
    readonly borrowWithinCohort?: { readonly policy?: string; readonly maxPriorityThreshold?: number };
  };
  readonly flavorFungibility?: {
    readonly whenCanBorrow?: string;
    readonly whenCanPreempt?: string;
    readonly preference?: string;
  };
  readonly admissionChecksStrategy?: {
    readonly admissionChecks: { readonly name: string; readonly onFlavors?: string[] }[];
  };
  readonly admissionScope?: { readonly admissionMode: string };
  readonly concurrentAdmissionPolicy?: object;
  readonly stopPolicy?: string;
  readonly fairSharing?: { readonly weight?: Quantity };
}

export interface ClusterQueueObject extends KubeObject {
  readonly spec?: ClusterQueueSpec;
}

export interface CohortObject extends KubeObject {
  readonly spec?: Pick<ClusterQueueSpec, 'resourceGroups' | 'fairSharing'> & { readonly parentName?: string };
}

export interface LocalQueueObject extends KubeObject {
  readonly spec?: Pick<ClusterQueueSpec, 'stopPolicy' | 'fairSharing'> & { readonly clusterQueue?: string };
}

export interface TopologyObject extends KubeObject {
  readonly spec?: { readonly levels: { readonly nodeLabel: string }[] };
}

export interface AdmissionCheckObject extends KubeObject {
  readonly spec?: {
    readonly controllerName: string;
    readonly parameters?: { readonly apiGroup: string; readonly kind: string; readonly name: string };
  };
}

export interface ProvisioningConfigObject extends KubeObject {
  readonly spec?: {
    readonly provisioningClassName: string;
    readonly parameters?: Labels;
    readonly managedResources?: string[];
    readonly podSetMergePolicy?: string;
    readonly podSetUpdates?: { readonly nodeSelector?: { readonly key: string }[] };
  };
}

export interface ResourceTransformationSpec {
  readonly input: string;
  /** `Retain` unless it says `Replace`. */
  readonly strategy?: string;
  readonly multiplyBy?: string;
  readonly outputs?: ResourceList;
}

/** The key of the Configuration in its ConfigMap. */
export const CONFIG_FILE = 'controller_manager_config.yaml';

/** The controller's Configuration file: the fields that decide what is queued, and what counts against quota. */
export interface ConfigurationFile {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace?: string;
  readonly integrations?: { readonly frameworks?: string[]; readonly externalFrameworks?: string[] };
  readonly manageJobsWithoutQueueName?: boolean;
  readonly managedJobsNamespaceSelector?: LabelSelector;
  readonly waitForPodsReady?: {
    readonly timeout?: string;
    readonly blockAdmission?: boolean;
    readonly requeuingStrategy?: { readonly timestamp?: string };
  };
  readonly resources?: {
    readonly quotaCheckStrategy?: string;
    readonly excludeResourcePrefixes?: string[];
    readonly transformations?: ResourceTransformationSpec[];
  };
  readonly fairSharing?: { readonly preemptionStrategies?: string[] };
  readonly admissionFairSharing?: { readonly usageSamplingInterval?: string };
  readonly featureGates?: Record<string, boolean>;
}

/** The names of the flavors that a queue or a cohort has quota in, in the order that they are tried. */
export function flavorNamesOf({ spec }: ClusterQueueObject | CohortObject): string[] {
  return (spec?.resourceGroups ?? []).flatMap(({ flavors }) => flavors.map(({ name }) => name));
}

export function coveredResourcesOf({ spec }: ClusterQueueObject): string[] {
  return (spec?.resourceGroups ?? []).flatMap(({ coveredResources }) => coveredResources);
}
