// What has to hold for any pods that wait in a queue, whichever kind of object they come from.
import { RUNTIME_CLASS_KIND } from '../../api/built-in';
import type { KubeObject, PodSpec, ResourceList } from '../../api/kubernetes';
import { error, type Finding, warning } from '../../checks/finding';
import { namespaceOf, type ObjectSet, type Rendered } from '../../checks/objects';
import { listOf, show } from '../../checks/wording';
import { podRequests } from '../../scheduling/requests';
import { parseResources, type Resources } from '../../scheduling/resources';
import {
  CLUSTER_QUEUE,
  type ClusterQueueObject,
  coveredResourcesOf,
  LOCAL_QUEUE,
  type LocalQueueObject,
} from '../../api/kueue';
import { configurationOf } from '../../workloads/kueue-configuration';
import { countedRequests } from '../../workloads/queueing';
import { danglingHelp } from './dangling';

const LIMIT_RANGE = { group: '', kind: 'LimitRange' };
const ASSUMED = "Kueue's Configuration is not at hand, so it is taken to exclude nothing";

interface QueuedPods {
  readonly namespace: string;
  readonly queueName: string;
  /** Left out where the pods are not known. */
  readonly podSpec?: PodSpec;
}

type Limit = { readonly type?: string } & Record<'default' | 'defaultRequest' | 'min' | 'max', ResourceList>;

interface LimitRange extends KubeObject {
  readonly spec?: { readonly limits?: Limit[] };
}

interface RuntimeClass extends KubeObject {
  readonly overhead?: { readonly podFixed?: ResourceList };
}

export function clusterQueueOf(
  { namespace, queueName }: QueuedPods,
  objects: ObjectSet,
): ClusterQueueObject | undefined {
  const name = objects.find<LocalQueueObject>(LOCAL_QUEUE, queueName, namespace)?.object.spec?.clusterQueue;
  return name === undefined ? undefined : objects.find<ClusterQueueObject>(CLUSTER_QUEUE, name)?.object;
}

/** That the queue exists, is running, and covers every resource that the pods request. */
export function* checkQueued(rendered: Rendered, pods: QueuedPods, objects: ObjectSet): Iterable<Finding> {
  const { namespace, queueName } = pods;
  const help = danglingHelp(objects, LOCAL_QUEUE, queueName, namespace);
  if (help) {
    const message = `there is no LocalQueue ${show(queueName)} in namespace ${show(namespace)}`;
    yield error('missing-local-queue', rendered, message, { notes: ['the work would wait for ever'], help });
  }

  const clusterQueue = clusterQueueOf(pods, objects);
  const localQueue = objects.find<LocalQueueObject>(LOCAL_QUEUE, queueName, namespace)?.object;
  const stopped = [localQueue, clusterQueue].find((queue) => (queue?.spec?.stopPolicy ?? 'None') !== 'None');
  if (stopped) {
    const message = `${stopped.kind} ${show(stopped.metadata.name)} is stopped, so the work waits until it is resumed`;
    yield warning('queue-stopped', rendered, message, { help: "remove the queue's stopPolicy" });
  }
  if (clusterQueue) yield* uncovered(rendered, pods, clusterQueue, objects);
}

function uncovered(rendered: Rendered, pods: QueuedPods, queue: ClusterQueueObject, objects: ObjectSet): Finding[] {
  const covered = coveredResourcesOf(queue);
  const sources = requestSources(pods, objects).map(({ from, requests }) => ({
    from,
    names: Object.keys(countedRequests(requests, queue, objects)).filter((name) => !covered.includes(name)),
  }));
  const names = [...new Set(sources.flatMap((source) => source.names))];
  if (names.length === 0) return [];

  const queueName = show(queue.metadata.name);
  const message = `the pods request ${listOf(names, 'and')}, which ClusterQueue ${queueName} does not cover`;
  const origins = sources.filter((source) => source.from && source.names.length > 0);
  return [
    error('resource-not-covered', rendered, message, {
      notes: [
        ...origins.map((source) => `${source.from} adds ${listOf(source.names, 'and')}`),
        `it covers ${listOf(covered, 'and') || 'nothing'}, and work that requests anything else waits for ever`,
        ...(configurationOf(objects) ? [] : [ASSUMED]),
      ],
      help: "give the queue quota of it, or name it in Kueue's excludeResourcePrefixes",
    }),
  ];
}

/** What the pods ask for themselves, and what Kueue adds as the API server would. */
function requestSources(pods: QueuedPods, objects: ObjectSet): { from?: string; requests: Resources }[] {
  const { namespace, podSpec } = pods;
  if (!podSpec) return [];
  const runtime = objects.find<RuntimeClass>(RUNTIME_CLASS_KIND, podSpec.runtimeClassName ?? '');
  const limitRanges = objects.ofKind<LimitRange>(LIMIT_RANGE).filter(({ object }) => namespaceOf(object) === namespace);
  try {
    const own = podRequests(podSpec);
    return [
      { requests: own },
      {
        from: `RuntimeClass ${show(podSpec.runtimeClassName)}`,
        requests: parseResources(runtime?.object.overhead?.podFixed),
      },
      ...limitRanges.map(({ object }) => ({
        from: `LimitRange ${show(object.metadata.name)}`,
        requests: defaultRequests(object, own),
      })),
    ];
  } catch {
    // These kinds have no schema here to screen them. The plan reports what cannot be read in them.
    return [];
  }
}

function defaultRequests({ spec }: LimitRange, own: Resources): Resources {
  const defaults = (spec?.limits ?? [])
    .filter(({ type }) => type === 'Container')
    .flatMap((limit) => Object.entries({ ...limit.min, ...limit.max, ...limit.default, ...limit.defaultRequest }));
  return parseResources(Object.fromEntries(defaults.filter(([name]) => !(name in own))));
}
