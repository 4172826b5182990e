// What the plan cannot see through, and what it takes for granted. The table of fields says which is which.
import { CLAIM_KIND } from '../../api/built-in';
import type { KubeObject } from '../../api/kubernetes';
import { GPU_RESOURCE, TPU_RESOURCE } from '../../api/labels';
import { networkOfResource } from '../../catalog/networks';
import { type Finding, warning } from '../../checks/finding';
import type { ObjectSet } from '../../checks/objects';
import { didYouMean, listOf, show } from '../../checks/wording';
import { selectsNode } from '../../scheduling/selectors';
import { containersOf, nonRootContainers } from '../../workloads/pod-checks';
import type { PodSet } from '../../workloads/pod-set';
import { type Diagnosis, undecided } from '../diagnosis';
import { classesOf, readFields, type Readings } from '../fields/classes';
import { doubtAboutLabels } from '../fields/node-labels';
import { POD_METADATA } from '../fields/pod';
import { FIELDS } from '../fields/table';
import { isLate, valuesAt } from '../fields/values';
import type { Outcome } from '../outcome';
import type { Policies } from '../policies';
import type { Fleet } from '../pools/fleet';
import type { Pods } from '../pods';
import { doubtAboutNetworks } from '../stages/injection-gke';
import type { Workload } from '../workload';

const STANDARD_RESOURCES = ['cpu', 'memory', 'ephemeral-storage', 'pods', GPU_RESOURCE, TPU_RESOURCE];
/** Labels that NVIDIA's feature discovery and Node Feature Discovery give a node once it runs. */
const ADDED_BY_DAEMONS = /^(nvidia\.com|feature\.node\.kubernetes\.io)\//;
/** GKE makes this RuntimeClass, which sends a pod to a pool with a sandbox. */
const SANDBOX = 'gvisor';

/** cdktf encodes a number token as a vast negative number. */
const isNumberToken = (value: unknown): boolean => typeof value === 'number' && value < -1e100;

/** The field, if any, whose value is known only later. */
export function lateValueIn({ count, queue, template: { metadata, spec } }: PodSet): string | undefined {
  const fields = {
    'the number of pods': count,
    'the queue': queue?.name,
    'the namespace': metadata?.namespace,
    'a request or limit': containersOf(spec).map(({ resources }) => resources),
    nodeSelector: spec.nodeSelector,
    tolerations: spec.tolerations,
    affinity: spec.affinity,
    topologySpreadConstraints: spec.topologySpreadConstraints,
  };
  const holdsToken = (value: unknown): boolean => {
    if (typeof value === 'object' && value !== null) {
      return Object.keys(value).some(isLate) || Object.values(value).some(holdsToken);
    }
    return typeof value === 'string' ? isLate(value) : isNumberToken(value);
  };
  const late = Object.entries(fields).find(([, value]) => holdsToken(value));
  return late && `${late[0]} holds a token, whose value is known only later`;
}

function readPod(set: PodSet): Readings[] {
  const { metadata, spec } = set.template;
  const schedulerName = spec.schedulerName === set.gangScheduler ? undefined : spec.schedulerName;
  const known = Object.entries({ ...metadata?.labels, ...metadata?.annotations }).filter(([key]) =>
    classesOf(POD_METADATA).has(key),
  );
  return [
    readFields(FIELDS.Pod, { ...spec, schedulerName }, 'the pod'),
    readFields(POD_METADATA, Object.fromEntries(known), 'the pod'),
  ];
}

/** What, if anything, takes the placing of a workload's pods out of the plan's sight. */
export function doubtAboutPods(
  workload: Workload,
  all: readonly Pods[],
  policies: Policies,
  fleet: Fleet,
): Diagnosis | undefined {
  for (const pods of all) {
    const doubt = doubtAbout(pods, policies, fleet);
    if (!doubt) continue;
    const { help, notes } = fromZero(pods, fleet);
    return undecided(workload, doubt, help, notes);
  }
  return undefined;
}

function deviceOf({ requests }: Pods, fleet: Fleet): string | undefined {
  const device = Object.keys(requests).find(
    (name) =>
      requests[name] > 0 &&
      !STANDARD_RESOURCES.includes(name) &&
      !fleet.resources.has(name) &&
      !networkOfResource(name),
  );
  return device && !didYouMean(device, STANDARD_RESOURCES) ? device : undefined;
}

/** An autoscaler judges an empty pool by its settings, which show nothing that a DaemonSet adds to a running node. */
function fromZero(pods: Pods, fleet: Fleet): Pick<Finding, 'notes' | 'help'> {
  const { nodeSelector = {}, affinity } = pods.template.spec;
  const isAddedLater = (key: string): boolean => ADDED_BY_DAEMONS.test(key) && !fleet.labelKeys.has(key);
  const lacking = deviceOf(pods, fleet) ?? Object.keys(nodeSelector).find(isAddedLater);
  if (!lacking) return {};
  const selector = Object.fromEntries(Object.entries(nodeSelector).filter(([key]) => !isAddedLater(key)));
  const selected = fleet.nodes.filter(({ labels }) => selectsNode({ nodeSelector: selector, affinity }, labels));
  if (selected.length === 0 || selected.some((node) => fleet.poolOf(node).minNodes > 0)) return {};
  const pools = listOf(fleet.titlesOf(selected));
  return {
    notes: [
      `pool ${pools} scales from zero, and the autoscaler sees no ${lacking} on an empty pool, so it adds no node for the pod`,
    ],
    help: "give the pool a minimum of one node, under GKE's autoscaler",
  };
}

function doubtAbout(pods: Pods, policies: Policies, fleet: Fleet): string | undefined {
  const {
    set,
    template: { spec },
  } = pods;
  const [doubt] = readPod(set).flatMap(({ doubts }) => doubts);
  if (doubt) return doubt;
  if (spec.runtimeClassName === SANDBOX && !policies.runtimeClassOf(spec)) {
    return `RuntimeClass ${show(SANDBOX)} is not among the objects, and may move or enlarge the pod`;
  }
  const network = doubtAboutNetworks(pods, fleet, policies.objects);
  if (network) return network;
  const device = deviceOf(pods, fleet);
  if (device) return `the pod needs ${device}, which nodes offer only once something on them provides it`;
  return doubtAboutLabels(spec, fleet.labelKeys);
}

/** What may yet keep pods that have nodes from starting, and what they are taken to find there. */
export function doubtAboutStart(workload: Workload, all: readonly Pods[], objects: ObjectSet): Outcome {
  const readings = all.flatMap(({ set }) => [...readPod(set), ...readClaims(set, workload.namespace, objects)]);
  const [doubt] = readings.flatMap(({ doubts, obstacles }) => [...doubts, ...obstacles]);
  return {
    assumes: [...readings.flatMap(({ assumed }) => assumed), ...all.flatMap(({ set }) => usersAssumed(set))],
    diagnosis: doubt
      ? { finding: warning('start-undecided', workload, doubt), reportedAt: [workload.subject] }
      : undefined,
  };
}

function usersAssumed({ template }: PodSet): string[] {
  return nonRootContainers(template.spec)
    .filter(({ image, user }) => image && user === undefined)
    .map(({ image }) => `the image ${show(image)} names its user by a number other than 0, as runAsNonRoot demands`);
}

function readClaims(set: PodSet, namespace: string, objects: ObjectSet): Readings[] {
  const named = valuesAt(set.template.spec, 'volumes.persistentVolumeClaim.claimName').flatMap(
    (name) => objects.find(CLAIM_KIND, String(name), namespace)?.object ?? [],
  );
  return [...named, ...(set.claimTemplates ?? [])].map((claim) => {
    const [name] = valuesAt(claim, 'metadata.name');
    return readFields(FIELDS.PersistentVolumeClaim, valuesAt(claim, 'spec'), `the claim ${show(name)}`);
  });
}

/** What stands between a queue with these flavors and a verdict. Kueue's rules refuse a field that is in no row. */
export function doubtAboutQueue(queue: KubeObject, flavors: readonly KubeObject[]): string | undefined {
  const doubtsIn = (kind: 'ClusterQueue' | 'ResourceFlavor', noun: string, object: KubeObject): string[] => {
    const title = `${noun} ${show(object.metadata.name)}`;
    const { doubts, obstacles } = readFields(FIELDS[kind], valuesAt(object, 'spec'), title);
    return [...doubts, ...obstacles].map((doubt) => `${title} ${doubt}`);
  };
  return [
    ...doubtsIn('ClusterQueue', 'ClusterQueue', queue),
    ...flavors.flatMap((flavor) => doubtsIn('ResourceFlavor', 'flavor', flavor)),
  ][0];
}
