// Kubernetes' own kinds and names, where more than one part relies on them.

export const RBAC_GROUP = 'rbac.authorization.k8s.io';
export const WEBHOOK_GROUP = 'admissionregistration.k8s.io';

export const CLAIM_KIND = { group: '', kind: 'PersistentVolumeClaim' };
export const CONFIG_MAP_KIND = { group: '', kind: 'ConfigMap' };
export const DEPLOYMENT_KIND = { group: 'apps', kind: 'Deployment' };
export const MUTATING_WEBHOOKS_KIND = { group: WEBHOOK_GROUP, kind: 'MutatingWebhookConfiguration' };
export const NAMESPACE_KIND = { group: '', kind: 'Namespace' };
export const NETWORK_POLICY_KIND = { group: 'networking.k8s.io', kind: 'NetworkPolicy' };
export const PRIORITY_CLASS_KIND = { group: 'scheduling.k8s.io', kind: 'PriorityClass' };
export const RUNTIME_CLASS_KIND = { group: 'node.k8s.io', kind: 'RuntimeClass' };
export const SERVICE_ACCOUNT_KIND = { group: '', kind: 'ServiceAccount' };

export const TAINT_EFFECTS = ['NoSchedule', 'PreferNoSchedule', 'NoExecute'];
/** The two fields of each sort of affinity. */
export const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';
export const PREFERRED = 'preferredDuringSchedulingIgnoredDuringExecution';

/** The folder in which a pod finds its account's token, and the API server's certificate. */
export const POD_CREDENTIALS = '/var/run/secrets/kubernetes.io/serviceaccount';

/** GKE makes these, and puts objects of its own in them. */
export const isGkeNamespace = (name: string): boolean => /^(kube|gke|gmp)-/.test(name);
