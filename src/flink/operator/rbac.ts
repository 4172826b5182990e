import { allow, READ } from '../../manifests/identity';
import { FLINK_CLUSTER_CRD } from '../crd';

const { group, plural } = FLINK_CLUSTER_CRD;

const REPLACE = [...READ, 'create', 'update', 'delete'];
const WRITE = [...REPLACE, 'patch'];

export const CLUSTER_RULES = [
  // It patches a cluster only to remove the annotation that asked for a savepoint or a cancellation.
  allow([...READ, 'patch'], group, [plural]),
  allow(['get', 'update', 'patch'], group, [`${plural}/status`]),
  allow(WRITE, 'apps', ['deployments', 'statefulsets', 'controllerrevisions']),
  allow(WRITE, 'batch', ['jobs']),
  allow(WRITE, '', ['services', 'configmaps']),
  allow(WRITE, 'networking.k8s.io', ['ingresses']),
  allow(REPLACE, 'policy', ['poddisruptionbudgets']),
  allow(REPLACE, 'autoscaling', ['horizontalpodautoscalers']),
  // It makes its StatefulSets the owners of their claims.
  allow([...READ, 'patch'], '', ['persistentvolumeclaims']),
  allow(READ, '', ['pods']),
  // It reads a job's id from the submitter's log.
  allow(['get'], '', ['pods/log']),
  allow(['create', 'patch'], '', ['events']),
  allow(['get', 'create', 'update', 'delete'], 'scheduling.volcano.sh', ['podgroups']),
];

export const LEADER_ELECTION_RULES = [allow(['get', 'create', 'update'], 'coordination.k8s.io', ['leases'])];
