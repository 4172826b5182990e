import type { k8s } from 'cdk8s-plus-28';
import type { Construct } from 'constructs';
import { WEBHOOK_GROUP } from '../../api/built-in';
import { addClusterRole, allow, EDIT, READ, STATUS } from '../../manifests/identity';
import type { Late } from '../../manifests/object';
import { CONVERTED_CRDS, KUEUE_CRDS } from '../crds';
import { type Framework, FRAMEWORKS, KueueIntegration } from '../../workloads/integrations';
import { KUEUE_GROUP } from '../../api/kueue';
import { MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS, WEBHOOK_SECRET } from './names';

const CRD_GROUP = 'apiextensions.k8s.io';

const under = (subresource: string, resources: string[]): string[] => resources.map((each) => `${each}/${subresource}`);

const FINALIZED = ['admissionchecks', 'clusterqueues', 'resourceflavors', 'topologies'];
const WITH_STATUS = KUEUE_CRDS.filter(({ subresources }) => subresources?.status).map(({ plural }) => plural);
const ALL_KINDS = KUEUE_CRDS.map(({ plural }) => plural);
const CONVERTED = CONVERTED_CRDS.map(({ plural, group }) => `${plural}.${group}`);

const CORE_RIGHTS = [
  allow(READ, KUEUE_GROUP, ALL_KINDS),
  allow(['update'], KUEUE_GROUP, [...FINALIZED, ...under('finalizers', [...FINALIZED, 'workloads'])]),
  allow(STATUS, KUEUE_GROUP, under('status', WITH_STATUS)),
  allow(EDIT, KUEUE_GROUP, ['workloads']),
  allow(['create', 'update', 'patch', 'watch'], 'events.k8s.io', ['events']),

  // To size and order work.
  allow(READ, '', ['limitranges', 'namespaces', 'nodes']),
  allow(READ, 'apps', ['deployments', 'replicasets', 'statefulsets']),
  allow(READ, 'node.k8s.io', ['runtimeclasses']),
  allow(READ, 'scheduling.k8s.io', ['priorityclasses']),
  allow(READ, 'resource.k8s.io', ['deviceclasses', 'resourceclaims', 'resourceclaimtemplates', 'resourceslices']),

  // Topology-aware scheduling pins, and replaces, the pods of any kind of work.
  allow([...READ, 'update', 'patch', 'delete'], '', ['pods']),
  allow(['get', 'update'], '', ['pods/finalizers']),
  allow(['get', 'patch'], '', ['pods/status']),

  // To ask for nodes. The last one matters where OwnerReferencesPermissionEnforcement is on.
  allow([...READ, 'create', 'update', 'delete'], '', ['podtemplates']),
  allow(EDIT, 'autoscaling.x-k8s.io', ['provisioningrequests']),
  allow(['get'], 'autoscaling.x-k8s.io', ['provisioningrequests/status']),
  allow(['update'], 'autoscaling.x-k8s.io', ['provisioningrequests/finalizers']),

  // To hand its CA to the API server.
  allow(['list', 'watch'], WEBHOOK_GROUP, ['mutatingwebhookconfigurations', 'validatingwebhookconfigurations']),
  allow(['get', 'update'], WEBHOOK_GROUP, ['mutatingwebhookconfigurations'], [MUTATING_WEBHOOKS]),
  allow(['get', 'update'], WEBHOOK_GROUP, ['validatingwebhookconfigurations'], [VALIDATING_WEBHOOKS]),
  allow(['list', 'watch'], CRD_GROUP, ['customresourcedefinitions']),
  allow(['get', 'update'], CRD_GROUP, ['customresourcedefinitions'], CONVERTED),

  // To check who reads its metrics.
  allow(['create'], 'authentication.k8s.io', ['tokenreviews']),
  allow(['create'], 'authorization.k8s.io', ['subjectaccessreviews']),
];

export const NAMESPACE_RIGHTS = [
  allow(['get', 'create', 'update'], 'coordination.k8s.io', ['leases']),
  allow(['create', 'patch'], '', ['events']),
  allow(READ, '', ['secrets']),
  allow(['update'], '', ['secrets'], [WEBHOOK_SECRET]),
];

/** Kueue handles a job of the first kind through one of the second. */
export const CHILDREN: Partial<Record<KueueIntegration, KueueIntegration>> = {
  [KueueIntegration.TRAIN_JOB]: KueueIntegration.JOB_SET,
  [KueueIntegration.RAY_JOB]: KueueIntegration.RAY_CLUSTER,
  [KueueIntegration.RAY_SERVICE]: KueueIntegration.RAY_CLUSTER,
};

function frameworkRights({ name, group, plural }: Framework): k8s.PolicyRule[] {
  const change = allow([...READ, 'update', 'patch'], group, [plural]);
  const remove = allow(['delete'], group, [plural]);
  const status = allow(STATUS, group, [`${plural}/status`]);
  const finalizers = allow(['get', 'update'], group, [`${plural}/finalizers`]);
  switch (name) {
    case KueueIntegration.POD:
    case KueueIntegration.DEPLOYMENT:
    case KueueIntegration.STATEFUL_SET:
      return [];
    case KueueIntegration.LEADER_WORKER_SET:
      return [allow(READ, group, [plural]), status];
    case KueueIntegration.SPARK_APPLICATION:
      return [change, remove];
    case KueueIntegration.JAX_JOB:
      return [change, status, finalizers];
    case KueueIntegration.TRAIN_JOB:
      return [change, status, finalizers, allow(READ, group, ['clustertrainingruntimes', 'trainingruntimes'])];
    default:
      return [change, remove, status, finalizers];
  }
}

/** The controller gets no right over a kind of work that it does not queue. */
export function clusterRights(frameworks: readonly Framework[]): k8s.PolicyRule[] {
  const names = frameworks.flatMap(({ name }) => [name, CHILDREN[name]]);
  return [...CORE_RIGHTS, ...FRAMEWORKS.filter(({ name }) => names.includes(name)).flatMap(frameworkRights)];
}

/** Roles for people. Those with `aggregateTo` come with Kubernetes' own role of that name, and the wider ones. */
export function addUserRoles(scope: Construct, frameworks: () => readonly Framework[]): void {
  const role = (name: string, rules: Late<object[]>, aggregateTo?: 'view' | 'edit'): void =>
    addClusterRole(scope, name, name, rules, aggregateTo);
  // Kubernetes' own roles already cover its pods, Deployments and StatefulSets.
  const onJobs = (verbs: string[]): k8s.PolicyRule[] =>
    frameworks()
      .filter(({ group }) => group !== '' && group !== 'apps')
      .map(({ group, plural }) => allow(verbs, group, [plural]));
  const seeOwnQueues = allow(READ, KUEUE_GROUP, ['localqueues', 'workloads']);

  role('kueue-batch-viewer-role', () => [seeOwnQueues, ...onJobs(READ)], 'view');
  role('kueue-batch-user-role', () => [seeOwnQueues, ...onJobs(EDIT)], 'edit');
  role('kueue-batch-admin-role', () => [allow(EDIT, KUEUE_GROUP, ALL_KINDS), ...onJobs(EDIT)]);
  role('kueue-clusterqueue-viewer-role', [allow(READ, KUEUE_GROUP, ['clusterqueues'])]);
  role('kueue-metrics-reader', [{ nonResourceURLs: ['/metrics'], verbs: ['get'] }]);
}
