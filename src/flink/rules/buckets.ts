// Whether a cluster may write to the buckets that are to hold its state.
import { SERVICE_ACCOUNT_KIND } from '../../api/built-in';
import { groupBy } from '../../api/collections';
import { mayWrite, WRITABLE_BUCKETS_ANNOTATION } from '../../catalog/grants';
import { type Finding, warning } from '../../checks/finding';
import { namespaceOf, type ObjectSet } from '../../checks/objects';
import { show } from '../../checks/wording';
import type { RenderedFlinkCluster } from './cluster-rule';

/** Under their names in Flink 1 and in Flink 2. */
const STATE_PROPERTIES = [
  'state.savepoints.dir',
  'state.checkpoints.dir',
  'execution.checkpointing.savepoint-dir',
  'execution.checkpointing.dir',
  'high-availability.storageDir',
];

export function* buckets(cluster: RenderedFlinkCluster, objects: ObjectSet): Iterable<Finding> {
  const { serviceAccountName = 'default', gcpConfig, envVars = [], job, flinkProperties = {} } = cluster.object.spec;
  const account = objects.find(SERVICE_ACCOUNT_KIND, serviceAccountName, namespaceOf(cluster.object));
  const writable = account?.object.metadata.annotations?.[WRITABLE_BUCKETS_ANNOTATION];
  const hasOwnKey = gcpConfig?.serviceAccount || envVars.some(({ name }) => name === 'GOOGLE_APPLICATION_CREDENTIALS');
  if (typeof writable !== 'string' || hasOwnKey) return;

  const paths = [
    ['spec.job.savepointsDir', job?.savepointsDir],
    ...STATE_PROPERTIES.map((key) => [`the property ${key}`, flinkProperties[key]]),
  ];
  const refused = paths.flatMap(([field, path = '']) => {
    const [, bucket] = /^gs:\/\/([^/]+)/.exec(path) ?? [];
    return bucket && !mayWrite(writable, bucket) ? { field, bucket } : [];
  });
  for (const [bucket, [{ field }]] of groupBy(refused, (each) => each.bucket)) {
    const message = `${field} is in bucket ${show(bucket)}, but the team is not granted writes to it`;
    yield warning('flink-bucket-not-granted', cluster, message, {
      notes: ['the job could keep no state there, and an update cannot go ahead without a savepoint'],
      help: `add { bucket: ${show(bucket)} } to the team's buckets, or acknowledge this if it is granted elsewhere`,
    });
  }
}
