// Who may do what: Katib's controller, and the people who run Experiments.
import type { k8s } from 'cdk8s-plus-28';
import type { Construct } from 'constructs';
import { RBAC_GROUP, WEBHOOK_GROUP } from '../../api/built-in';
import { groupOf } from '../../api/kubernetes';
import { addClusterRole, allow, READ } from '../../manifests/identity';
import { BUILT_IN_TRIAL_KINDS } from '../config';
import type { KatibProps } from '../props';
import { CERTIFICATE_SECRET, GROUP, WEBHOOK_CONFIGURATION } from '../names';
import type { TrialKind } from './config';

export const KATIB_RESOURCES = ['experiments', 'trials', 'suggestions'];
const WEBHOOK_RESOURCES = ['mutatingwebhookconfigurations', 'validatingwebhookconfigurations'];

export function trialKindRules(kinds: readonly TrialKind[] = []): k8s.PolicyRule[] {
  return kinds.map((trial) =>
    allow([...READ, 'create', 'delete'], groupOf(trial), [trial.plural ?? `${trial.kind.toLowerCase()}s`]),
  );
}

export function controllerClusterRules({ trialKinds = [] }: KatibProps): k8s.PolicyRule[] {
  const withSubresources = KATIB_RESOURCES.flatMap((name) => [name, `${name}/status`, `${name}/finalizers`]);
  return [
    // It gives each early-stopping pod `*` on Trials, and Kubernetes lets it grant only what it holds.
    allow(['*'], GROUP, withSubresources),
    allow(READ, '', ['namespaces', 'configmaps']),
    allow(['get'], '', ['pods', 'pods/status']),
    allow(['create', 'patch', 'update'], '', ['events']),

    // What a suggestion pod consists of.
    allow([...READ, 'create', 'delete'], 'apps', ['deployments']),
    allow([...READ, 'create', 'delete'], '', ['services']),
    allow([...READ, 'create'], '', ['serviceaccounts', 'persistentvolumes', 'persistentvolumeclaims']),
    allow([...READ, 'create'], RBAC_GROUP, ['roles', 'rolebindings']),

    ...trialKindRules([...BUILT_IN_TRIAL_KINDS, ...trialKinds]),
    // A JobSet stands between a TrainJob and its pods.
    allow(READ, 'jobset.x-k8s.io', ['jobsets']),

    allow(READ, WEBHOOK_GROUP, WEBHOOK_RESOURCES),
    allow(['patch', 'update'], WEBHOOK_GROUP, WEBHOOK_RESOURCES, [WEBHOOK_CONFIGURATION]),
  ];
}

export function leaderElectionRules({ replicas = 1 }: KatibProps): k8s.PolicyRule[] {
  return replicas > 1 ? [allow(['get', 'create', 'update'], 'coordination.k8s.io', ['leases'])] : [];
}

export function controllerNamespaceRules(props: KatibProps): k8s.PolicyRule[] {
  return [
    allow(READ, '', ['secrets']),
    allow(['patch', 'update'], '', ['secrets'], [CERTIFICATE_SECRET]),
    ...leaderElectionRules(props),
  ];
}

/** Whoever has Kubernetes' `view`, `edit` or `admin` role in a namespace gets the same rights on its Experiments. */
export function addUserRoles(install: Construct): void {
  const write = ['create', 'update', 'patch', 'delete', 'deletecollection'];
  addClusterRole(install, 'ViewRole', 'katib-view', [allow(READ, GROUP, KATIB_RESOURCES)], 'view');
  addClusterRole(install, 'EditRole', 'katib-edit', [allow(write, GROUP, ['experiments'])], 'edit');
}
