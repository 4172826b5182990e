// The cluster's name and version, and the operator that is to run it.
import { DEPLOYMENT_KIND } from '../../api/built-in';
import type { PodTemplate } from '../../api/kubernetes';
import { error, type Finding, warning } from '../../checks/finding';
import { namespaceOf, type ObjectSet } from '../../checks/objects';
import { hasToken, letterFirstLabel } from '../../checks/syntax';
import { listOf, show } from '../../checks/wording';
import {
  type ClusterObject,
  type ClusterSpec,
  FLINK_CLUSTER,
  isApplication,
  isOperator,
  MAX_NAME_LENGTH,
} from '../spec';
import { isVersion } from '../version';
import type { RenderedFlinkCluster } from './cluster-rule';

/** A StatefulSet's name, a dash and a hash of up to 10 characters must fit in a label's 63. */
const MAX_STATEFUL_SET_NAME = 52;

function longestName({ job, taskManager }: ClusterSpec): number {
  if (taskManager?.deploymentType !== 'Deployment') return MAX_STATEFUL_SET_NAME - '-taskmanager'.length;
  return isApplication(job) ? MAX_NAME_LENGTH : MAX_STATEFUL_SET_NAME - '-jobmanager'.length;
}

export function* name(cluster: RenderedFlinkCluster): Iterable<Finding> {
  const { metadata, spec } = cluster.object;
  const syntax = letterFirstLabel(longestName(spec));
  if (hasToken(metadata.name) || syntax.matches(metadata.name)) return;
  const admitted = letterFirstLabel(MAX_NAME_LENGTH).matches(metadata.name);
  yield error('flink-invalid-name', cluster, `the name is ${show(metadata.name)}, but must be ${syntax.allowed}`, {
    notes: admitted ? ['the operator would accept it, and its StatefulSets would then fail to create pods'] : undefined,
    help: 'give the cluster another name',
  });
}

export function* version(cluster: RenderedFlinkCluster): Iterable<Finding> {
  const { flinkVersion, image } = cluster.object.spec;
  if (hasToken(flinkVersion)) return;
  if (!isVersion(flinkVersion)) {
    const message = `spec.flinkVersion is ${show(flinkVersion)}, but must be a version such as "1.20"`;
    yield error('flink-invalid-version', cluster, message, { help: 'give the version of Flink that the image has' });
    return;
  }
  // Only an image that is called `flink` can be expected to have Flink's version as its tag.
  const [, tagged] = /(?:^|\/)flink:([12]\.\d+)/.exec(image.name) ?? [];
  if (tagged && !new RegExp(`^v?${tagged}(\\D|$)`).test(flinkVersion)) {
    const message = `spec.flinkVersion is ${show(flinkVersion)}, but the image's tag says ${tagged}`;
    yield warning('flink-version-mismatch', cluster, message, {
      notes: ['the operator chooses the memory settings and the name of the configuration file by flinkVersion'],
      help: `set flinkVersion to ${show(tagged)}`,
    });
  }
}

/** The namespace that each operator among the objects watches. Empty text stands for all. */
function watchedNamespaces(objects: ObjectSet): string[] {
  return objects.ofKind(DEPLOYMENT_KIND).flatMap(({ object }) => {
    const { containers } = (object.spec as { template?: Partial<PodTemplate> } | undefined)?.template?.spec ?? {};
    return (Array.isArray(containers) ? containers : []).filter(isOperator).map(({ args = [] }) => {
      const flags = [...String(args).matchAll(/-watch-namespace[=,]([^,]*)/g)];
      return flags.at(-1)?.[1] ?? '';
    });
  });
}

export function* watchedByOperator(objects: ObjectSet): Iterable<Finding> {
  const watched = watchedNamespaces(objects);
  // `$(NAME)` is filled in from the container's environment.
  if (watched.length === 0 || watched.some((namespace) => namespace === '' || namespace.includes('$'))) return;
  for (const cluster of objects.ofKind<ClusterObject>(FLINK_CLUSTER)) {
    const namespace = namespaceOf(cluster.object);
    if (watched.includes(namespace) || hasToken(namespace)) continue;
    const message = `the namespace is ${show(namespace)}, but the operator watches only ${listOf(watched, 'and')}`;
    yield error('flink-namespace-not-watched', cluster, message, {
      notes: ['the cluster would be accepted, and never started'],
      help: "move the cluster, or remove the operator's watchNamespace",
    });
  }
}
