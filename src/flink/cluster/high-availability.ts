import { k8s } from 'cdk8s-plus-28';
import type { Construct } from 'constructs';
import { RBAC_GROUP } from '../../api/built-in';
import type { Labels } from '../../api/kubernetes';
import type { FieldChecker } from '../../checks/fields';
import { allow } from '../../manifests/identity';
import { metadataIn } from '../../manifests/object';
import { Phase } from '../../manifests/phases';
import { isBefore } from '../version';

/** Lets a new JobManager resume the jobs of one that was lost. On a job cluster it cannot be turned on or off later. */
export interface FlinkHighAvailability {
  /** Shared storage for what a new JobManager needs, such as `gs://bucket/path`. */
  readonly storageDir: string;
  /**
   * ZooKeeper servers, as `host:port`, to elect the leader with.
   * @default - Kubernetes elects it, with ConfigMaps that the pods are given the right to write
   */
  readonly zooKeeperQuorum?: string[];
}

/** Unlike the short name `kubernetes`, this works in every version of Flink that has the service. */
const KUBERNETES_SERVICE = 'org.apache.flink.kubernetes.highavailability.KubernetesHaServicesFactory';

export function checkHighAvailability(check: FieldChecker, flinkVersion: string, ha: FlinkHighAvailability): void {
  check.required('highAvailability.storageDir', ha.storageDir, 'shared storage such as "gs://bucket/path"');
  if (ha.zooKeeperQuorum) {
    check.required('highAvailability.zooKeeperQuorum', ha.zooKeeperQuorum, 'at least one server, or left out');
  } else {
    const allowed = '1.12 or later for high availability without zooKeeperQuorum';
    check.that(!isBefore(flinkVersion, 1, 12), 'flinkVersion', flinkVersion, allowed);
  }
}

export function highAvailabilityProperties(name: string, namespace: string, ha: FlinkHighAvailability): Labels {
  const service: Labels = ha.zooKeeperQuorum
    ? {
        'high-availability.zookeeper.quorum': ha.zooKeeperQuorum.join(','),
        'high-availability.cluster-id': `${namespace}.${name}`,
      }
    : { 'kubernetes.namespace': namespace };
  return {
    // Flink now prefers `high-availability.type`, but still reads this key, and the operator knows no other.
    'high-availability': ha.zooKeeperQuorum ? 'zookeeper' : KUBERNETES_SERVICE,
    'high-availability.storageDir': ha.storageDir,
    'kubernetes.cluster-id': name,
    ...service,
  };
}

/**
 * Lets a cluster's pods elect their leader, and returns the ServiceAccount that they must run as.
 * @param account Theirs, if they have one. Otherwise one is made, so that the namespace's default gains no right.
 */
export function allowLeaderElection(scope: Construct, cluster: string, namespace: string, account?: string): string {
  const name = `flink-${cluster}`;
  const metadata = metadataIn(Phase.WORKLOADS, { name, namespace });
  if (account === undefined) new k8s.KubeServiceAccount(scope, 'ServiceAccount', { metadata });
  // Flink names a ConfigMap after each job's id, so the right cannot be narrowed by name.
  const verbs = ['get', 'list', 'watch', 'create', 'update', 'patch', 'delete', 'deletecollection'];
  new k8s.KubeRole(scope, 'Role', { metadata, rules: [allow(verbs, '', ['configmaps'])] });
  new k8s.KubeRoleBinding(scope, 'RoleBinding', {
    metadata,
    roleRef: { apiGroup: RBAC_GROUP, kind: 'Role', name },
    subjects: [{ kind: 'ServiceAccount', name: account ?? name, namespace }],
  });
  return account ?? name;
}
