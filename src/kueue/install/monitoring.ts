import { ApiObject } from 'cdk8s';
import { k8s } from 'cdk8s-plus-28';
import { Construct } from 'constructs';
import { RBAC_GROUP } from '../../api/built-in';
import { allow, Identity } from '../../manifests/identity';
import { addMonitoring, type Alert, risen } from '../../manifests/monitoring';
import { metadataIn } from '../../manifests/object';
import { Phase } from '../../manifests/phases';
import { CONTROLLER } from './names';

const SCRAPER = 'kueue-metrics-scraper';
/** Where GKE runs its collectors, on a Standard cluster and on Autopilot. */
const COLLECTOR_NAMESPACES = ['gmp-system', 'gke-gmp-system'];

const byQueue = (query: string): string => `sum by (cluster_queue) (${query})`;

const ALERTS: Alert[] = [
  {
    alert: 'KueueDown',
    expr: 'absent(up{job="kueue"} == 1)',
    for: '10m',
    severity: 'critical',
    summary: 'Kueue does not answer',
    description: 'No job is admitted, and its webhooks refuse new ones. Look at the pods of kueue-controller-manager.',
  },
  {
    alert: 'KueueQueueInactive',
    expr: `${byQueue('kueue_cluster_queue_status{status="pending"}')} > 0`,
    for: '15m',
    severity: 'warning',
    summary: 'ClusterQueue {{ $labels.cluster_queue }} admits nothing',
    description: 'It is on hold, or lacks a flavor or an admission check. Its condition Active says which.',
  },
  {
    alert: 'KueueQueueStalled',
    expr: `${byQueue('kueue_pending_workloads')} > 0 unless ${byQueue('kueue_admitted_active_workloads')} > 0`,
    for: '1h',
    severity: 'warning',
    summary: 'Work waits in ClusterQueue {{ $labels.cluster_queue }}, and none of it runs',
    description: 'It may need more than the quota, or wait for quota that is lent. The Workloads have the reason.',
  },
  {
    alert: 'KueuePodsNotReady',
    expr: byQueue(risen('kueue_evicted_workloads_total{reason="PodsReadyTimeout"}', '1h')),
    severity: 'warning',
    summary: 'Work in ClusterQueue {{ $labels.cluster_queue }} was admitted, but its pods did not all start',
    description: 'It has gone back to its queue. Look for a stock-out, or an image or a volume that is not there.',
  },
];

export function addKueueMonitoring(install: Construct, namespace: string): void {
  const deployment = install.node
    .findAll()
    .filter(ApiObject.isApiObject)
    .find(({ kind, name }) => kind === 'Deployment' && name === CONTROLLER);
  // A release that could not be used has been reported.
  if (!deployment) return;

  // Kueue serves its metrics only to an account that may read them, and a collector can send only a token from a Secret.
  const scope = new Construct(install, 'Monitoring');
  const clusterRules = [{ nonResourceURLs: ['/metrics'], verbs: ['get'] }];
  new Identity(scope, 'Scraper', { name: SCRAPER, namespace, clusterRules });
  // A phase after its account, since Kubernetes deletes a token whose account is not there.
  const metadata = metadataIn(Phase.CONFIGURATION, { name: SCRAPER, namespace });
  new k8s.KubeSecret(scope, 'Token', {
    metadata: { ...metadata, annotations: { ...metadata.annotations, 'kubernetes.io/service-account.name': SCRAPER } },
    type: 'kubernetes.io/service-account-token',
  });
  new k8s.KubeRole(scope, 'TokenReader', {
    metadata,
    rules: [allow(['get', 'list', 'watch'], '', ['secrets'], [SCRAPER])],
  });
  new k8s.KubeRoleBinding(scope, 'Collectors', {
    metadata,
    roleRef: { apiGroup: RBAC_GROUP, kind: 'Role', name: SCRAPER },
    subjects: COLLECTOR_NAMESPACES.map((each) => ({ kind: 'ServiceAccount', name: 'collector', namespace: each })),
  });

  const endpoint = {
    port: 'metrics',
    scheme: 'https',
    // Kueue signs the certificate for this port itself.
    tls: { insecureSkipVerify: true },
    authorization: { credentials: { secret: { name: SCRAPER, key: 'token' } } },
  };
  addMonitoring(scope, { name: 'kueue', namespace, deployment, endpoint, alerts: ALERTS });
}
