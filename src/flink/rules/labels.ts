// Labels that get in the way of the operator's own.
import { CLAIM_KIND } from '../../api/built-in';
import { type Finding, error, warning } from '../../checks/finding';
import { namespaceOf, type ObjectSet } from '../../checks/objects';
import { show } from '../../checks/wording';
import { type ClusterObject, FLINK_CLUSTER, MANAGERS, operatorLabels, partsOf, SELECTOR_LABELS } from '../spec';
import { type RenderedFlinkCluster, fieldList } from './cluster-rule';

const CONTROLLER_LABELS = [
  'job-name',
  'controller-uid',
  'controller-revision-hash',
  'pod-template-hash',
  'statefulset.kubernetes.io/pod-name',
  'apps.kubernetes.io/pod-index',
];

/** Why users may not set a label, if they may not. */
function reservation(key: string): string | undefined {
  if (SELECTOR_LABELS.includes(key)) {
    return "the operator's Services and disruption budget select pods by its own value";
  }
  if (key.startsWith('flinkoperator.k8s.io/')) return 'the operator keeps track of revisions and jobs with it';
  if (CONTROLLER_LABELS.includes(key) || key.startsWith('batch.kubernetes.io/')) {
    return 'Kubernetes sets it on the pods';
  }
  return undefined;
}

export function* reservedLabels(cluster: RenderedFlinkCluster): Iterable<Finding> {
  const { metadata, spec } = cluster.object;
  // A cluster-wide label is in every part, but is one mistake.
  const fieldsByKey = new Map<string, string[]>();
  for (const part of partsOf(spec)) {
    const own = operatorLabels(metadata.name, part);
    for (const [key, value] of Object.entries(spec[part]?.podLabels ?? {})) {
      if (!reservation(key) || own[key] === value) continue;
      fieldsByKey.set(key, [...(fieldsByKey.get(key) ?? []), `spec.${part}.podLabels`]);
    }
  }
  for (const [key, fields] of fieldsByKey) {
    yield error('flink-reserved-label', cluster, `the label ${show(key)} is reserved: ${reservation(key)}`, {
      notes: [`it is in ${fieldList(fields)}`],
      help: 'use another key, such as "app.kubernetes.io/name"',
    });
  }
}

export function* frozenLabels(cluster: RenderedFlinkCluster): Iterable<Finding> {
  const { spec } = cluster.object;
  const labelled = MANAGERS.some((manager) => Object.keys(spec[manager]?.podLabels ?? {}).length > 0);
  if (spec.recreateOnUpdate !== false || !labelled) return;
  yield warning(
    'flink-labels-frozen',
    cluster,
    "spec.recreateOnUpdate is false, so the pods' labels can never change",
    {
      notes: ['they are part of a selector, which cannot be edited; an update that changes one would never finish'],
      help: 'leave recreateOnUpdate out, or keep values that change in annotations',
    },
  );
}

export function* adoptedClaims(objects: ObjectSet): Iterable<Finding> {
  for (const claim of objects.ofKind(CLAIM_KIND)) {
    const { labels: { cluster, component } = {}, ownerReferences } = claim.object.metadata;
    const owner = objects.find<ClusterObject>(FLINK_CLUSTER, cluster, namespaceOf(claim.object));
    if (!owner || ownerReferences || !MANAGERS.some((manager) => manager.toLowerCase() === component)) continue;
    const message = `its labels "cluster" and "component" make it part of FlinkCluster ${show(cluster)}`;
    yield warning('flink-claim-adopted', claim, message, {
      notes: ['the operator gives it to a StatefulSet, with which it is deleted, as happens in an update'],
      help: 'remove one of the two labels',
    });
  }
}
