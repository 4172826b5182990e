import { k8s } from 'cdk8s-plus-28';
import { Construct } from 'constructs';
import { RBAC_GROUP } from '../api/built-in';
import type { Labels } from '../api/kubernetes';
import type { Crd } from './crd/definition';
import { addObject, type Late, lazily, metadataIn } from './object';
import { Phase } from './phases';

// The verbs of a role's rules.
export const READ = ['get', 'list', 'watch'];
export const EDIT = [...READ, 'create', 'update', 'patch', 'delete'];
export const STATUS = ['get', 'update', 'patch'];

/** The label by which a ClusterRole's rules come with Kubernetes' own role. That folds `view` into `edit` and `admin`. */
export const aggregationLabel = (role: 'view' | 'edit'): string => `${RBAC_GROUP}/aggregate-to-${role}`;

export function addClusterRole(
  scope: Construct,
  id: string,
  name: string,
  rules: Late<object[]>,
  aggregateTo?: 'view' | 'edit',
): void {
  const metadata = { name, labels: aggregateTo && { [aggregationLabel(aggregateTo)]: 'true' } };
  const role = { apiVersion: `${RBAC_GROUP}/v1`, kind: 'ClusterRole', metadata, rules: lazily(rules) };
  addObject(scope, id, Phase.CONTROLLERS, role);
}

/** Lets those who may view or edit a namespace do the same with its objects of a kind, but not their subresources. */
export function addUserRoles(scope: Construct, name: string, { group, plural }: Pick<Crd, 'group' | 'plural'>): void {
  const view = ['get', 'list', 'watch'];
  const verbs = { view, edit: [...view, 'create', 'update', 'delete', 'patch', 'deletecollection'] };
  for (const role of ['view', 'edit'] as const) {
    addClusterRole(scope, `UserRole-${role}`, `${name}-${role}`, [allow(verbs[role], group, [plural])], role);
  }
}

/** An RBAC rule. The core group is the empty string. */
export function allow(verbs: string[], group: string, resources: string[], resourceNames?: string[]): k8s.PolicyRule {
  return { apiGroups: [group], resources, verbs, resourceNames };
}

export interface IdentityProps {
  readonly name: string;
  readonly namespace: string;
  readonly annotations?: Labels;
  /** Rights in the whole cluster. */
  readonly clusterRules?: Late<k8s.PolicyRule[]>;
  /** Rights in its own namespace. */
  readonly namespaceRules?: k8s.PolicyRule[];
}

/** A ServiceAccount with its roles and their bindings, all of one name. */
export class Identity extends Construct {
  constructor(scope: Construct, id: string, props: IdentityProps) {
    super(scope, id);
    const { name, namespace, annotations, clusterRules, namespaceRules } = props;
    const subjects = [{ kind: 'ServiceAccount', name, namespace }];
    const apiGroup = RBAC_GROUP;

    new k8s.KubeServiceAccount(this, 'ServiceAccount', {
      metadata: metadataIn(Phase.CONTROLLERS, { name, namespace, annotations }),
    });
    if (clusterRules) {
      const metadata = metadataIn(Phase.CONTROLLERS, { name });
      const roleRef = { apiGroup, kind: 'ClusterRole', name };
      addClusterRole(this, 'ClusterRole', name, clusterRules);
      new k8s.KubeClusterRoleBinding(this, 'ClusterRoleBinding', { metadata, roleRef, subjects });
    }
    if (namespaceRules) {
      const metadata = metadataIn(Phase.CONTROLLERS, { name, namespace });
      new k8s.KubeRole(this, 'Role', { metadata, rules: namespaceRules });
      new k8s.KubeRoleBinding(this, 'RoleBinding', { metadata, roleRef: { apiGroup, kind: 'Role', name }, subjects });
    }
  }
}
