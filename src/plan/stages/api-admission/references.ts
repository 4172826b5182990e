// The objects that a pod names. Without one, the API server refuses the pod, or its containers never start.
import { distance } from 'fastest-levenshtein';
import { isGkeNamespace, NAMESPACE_KIND } from '../../../api/built-in';
import { groupBy, obtain } from '../../../api/collections';
import type { PodSpec } from '../../../api/kubernetes';
import { WORKLOAD_PRIORITY_CLASS } from '../../../api/kueue';
import { QUEUE_PRIORITY_LABEL } from '../../../api/labels';
import { type Finding, warning } from '../../../checks/finding';
import { type Kind, namespaceOf, type ObjectSet, type Rendered } from '../../../checks/objects';
import { didYouMean, listOf, show } from '../../../checks/wording';
import type { PodSet } from '../../../workloads/pod-set';
import { isLate, valuesAt } from '../../fields/values';
import type { Outcome } from '../../outcome';
import { SYSTEM_PRIORITIES } from '../../policies';
import { recordedCreations } from '../../pools/record';
import { whyWhole } from '../../whole-input';
import type { Workload } from '../../workload';

const MAX_TYPOS = 2;
/** Looking for what was meant takes time, and among so many names it would mislead. */
const MAX_CANDIDATES = 200;
const STATEFUL_SET = { group: 'apps', kind: 'StatefulSet' };

interface Referent extends Kind {
  /** Where a pod names one: the path of the reference, and the field in it that holds the name. */
  readonly at: readonly (readonly [path: string, field: string])[];
  readonly clusterScoped?: boolean;
  /** Those that every cluster or namespace has. */
  readonly builtIn?: readonly string[];
  /** Those that GKE may have made. */
  readonly gkes?: RegExp;
  /** Set if they are kept out of files as a rule, so that no input is whole. */
  readonly madeByHand?: boolean;
  readonly without: string;
}

const ofContainers = (path: string): string[] => [`containers.${path}`, `initContainers.${path}`];
const byName = (paths: readonly string[]): [string, string][] => paths.map((path) => [path, 'name']);
const REFUSED = 'the API server refuses its pods';
const STUCK = 'its containers cannot be created';

const REFERENTS: readonly Referent[] = [
  {
    group: '',
    kind: 'ServiceAccount',
    at: [['', 'serviceAccountName']],
    builtIn: ['default'],
    without: REFUSED,
  },
  {
    group: 'scheduling.k8s.io',
    kind: 'PriorityClass',
    at: [['', 'priorityClassName']],
    clusterScoped: true,
    builtIn: SYSTEM_PRIORITIES.map(({ metadata }) => metadata.name),
    gkes: /^(gke|gmp)-/,
    without: REFUSED,
  },
  {
    group: 'node.k8s.io',
    kind: 'RuntimeClass',
    at: [['', 'runtimeClassName']],
    clusterScoped: true,
    gkes: /^gvisor$/,
    without: REFUSED,
  },
  {
    group: '',
    kind: 'PersistentVolumeClaim',
    at: [['volumes.persistentVolumeClaim', 'claimName']],
    without: 'its pods stay Pending',
  },
  {
    group: '',
    kind: 'ConfigMap',
    at: byName([
      ...['volumes.configMap', 'volumes.projected.sources.configMap'],
      ...['envFrom.configMapRef', 'env.valueFrom.configMapKeyRef'].flatMap(ofContainers),
    ]),
    builtIn: ['kube-root-ca.crt'],
    without: STUCK,
  },
  {
    group: '',
    kind: 'Secret',
    at: [
      ['volumes.secret', 'secretName'],
      ...byName(['volumes.projected.sources.secret', 'volumes.csi.nodePublishSecretRef']),
      ...byName(['envFrom.secretRef', 'env.valueFrom.secretKeyRef'].flatMap(ofContainers)),
    ],
    madeByHand: true,
    without: STUCK,
  },
];

interface Reference {
  readonly referent: Referent;
  readonly name: string;
  /** The keys that the object must have. */
  readonly keys: readonly unknown[];
}

/** What is absent is a doubt where the input is whole, and an assumption where it may be partial. */
export function followReferences(workload: Workload, objects: ObjectSet): Outcome {
  const running = workload.podSets.filter(({ count }) => count > 0);
  const all = running.flatMap((set) => referencesOf(asCreated(set)));
  const once = new Map(all.map((each) => [[each.referent.kind, each.name, each.keys].join(), each]));
  const found = [
    namespaceOfPods(workload, objects),
    ...[...once.values()].map((each) => follow(workload, each, objects)),
  ];
  const findings = new Map(found.flatMap((each) => (typeof each === 'object' ? [[each.message, each]] : [])));
  const [finding, ...advice] = findings.values();
  const assumes = found.filter((each) => typeof each === 'string');
  return { assumes, advice, diagnosis: finding && { finding, reportedAt: [workload.subject] } };
}

/** The API server reads the old spelling of the account too, and a StatefulSet's claims replace volumes of their name. */
function asCreated({ template: { spec }, claimTemplates = [] }: PodSet): PodSpec {
  const replaced = claimTemplates.map(({ metadata }) => metadata?.name);
  return {
    ...spec,
    serviceAccountName: spec.serviceAccountName || Reflect.get(spec, 'serviceAccount'),
    volumes: spec.volumes?.filter((volume) => !replaced.includes(volume.name)),
  };
}

function referencesOf(spec: PodSpec): Reference[] {
  return REFERENTS.flatMap((referent) =>
    referent.at.flatMap(([path, field]) =>
      valuesAt(spec, path).flatMap((reference) => {
        const [name] = valuesAt(reference, field);
        if (typeof name !== 'string' || name === '' || referent.builtIn?.includes(name)) return [];
        if (valuesAt(reference, 'optional').includes(true)) return [];
        return { referent, name, keys: [...valuesAt(reference, 'key'), ...valuesAt(reference, 'items.key')] };
      }),
    ),
  );
}

/** A finding, an assumption, or nothing if the object is there. */
function follow(workload: Workload, reference: Reference, objects: ObjectSet): Finding | string | undefined {
  const { referent, name } = reference;
  const namespace = referent.clusterScoped ? undefined : workload.namespace;
  const title = `${referent.kind} ${show(namespace ? `${namespace}/${name}` : name)}`;
  const present = objects.find(referent, name, namespace);
  if (present) return missingKey(workload, reference, present, title);
  if (objects.has(referent, name, namespace) || isStatefulSetClaim(reference, workload.namespace, objects)) {
    return undefined;
  }

  const known = [...namesOf(objects, referent, namespace), ...(referent.builtIn ?? [])];
  const candidates = known.length > MAX_CANDIDATES ? [] : known;
  const misspells = (names: readonly string[] = []): boolean => names.some((each) => distance(each, name) <= MAX_TYPOS);
  const whole = whyWhole(objects, referent, namespace);
  const isMissing = referent.madeByHand ? misspells(candidates) : whole || misspells(referent.builtIn);
  if (!isMissing || isLate(name) || referent.gkes?.test(name)) {
    return `${title} exists${referent.kind === 'RuntimeClass' ? ', and neither moves nor enlarges a pod' : ''}`;
  }
  const isKueues = referent.kind === 'PriorityClass' && objects.has(WORKLOAD_PRIORITY_CLASS, name);
  const help = isKueues
    ? `that is a WorkloadPriorityClass: name it in the label ${QUEUE_PRIORITY_LABEL} instead`
    : (didYouMean(name, candidates) ??
      misplaced(objects, reference, namespace) ??
      'add it, or acknowledge this if something else makes it');
  const message = `${title} is not among the objects, and without it ${referent.without}`;
  return warning('reference-missing', workload, message, { notes: whole ? [whole] : [], help });
}

/** An object that was given no namespace is in `default`, even under a team. */
function misplaced(objects: ObjectSet, { referent, name }: Reference, namespace?: string): string | undefined {
  if (!namespace || !objects.has(referent, name, 'default')) return undefined;
  return `the one of that name is in "default": set its metadata.namespace to ${show(namespace)}`;
}

/** An object with no data at all is one that a controller fills. */
function missingKey(workload: Workload, { keys }: Reference, { object }: Rendered, title: string): Finding | undefined {
  if (keys.length === 0) return undefined;
  const held = ['data', 'stringData', 'binaryData'].flatMap((field) => Object.keys(object[field] ?? {}));
  const key = keys.map(String).find((each) => !held.includes(each) && !isLate(each));
  if (key === undefined || held.length === 0) return undefined;
  return warning('reference-missing', workload, `${title} has no key ${show(key)}, and without it ${STUCK}`, {
    help: didYouMean(key, held) ?? `add it, or use ${listOf(held.slice(0, 5))}`,
  });
}

function isStatefulSetClaim({ referent, name }: Reference, namespace: string, objects: ObjectSet): boolean {
  if (referent.kind !== 'PersistentVolumeClaim' || !/-\d+$/.test(name)) return false;
  // Such a claim is named TEMPLATE-SET-ORDINAL, and either of the first two may have dashes.
  const words = name.split('-').slice(0, -1);
  return words.some((_, split) => {
    const set = objects.find(STATEFUL_SET, words.slice(split).join('-'), namespace);
    return valuesAt(set?.object, 'spec.volumeClaimTemplates.metadata.name').includes(words.slice(0, split).join('-'));
  });
}

const namesByKind = new WeakMap<ObjectSet, Map<Referent, Map<string | undefined, Rendered[]>>>();

function namesOf(objects: ObjectSet, referent: Referent, namespace?: string): string[] {
  const byNamespace = obtain(
    obtain(namesByKind, objects, () => new Map()),
    referent,
    () => groupBy(objects.ofKind(referent), ({ object }) => (referent.clusterScoped ? undefined : namespaceOf(object))),
  );
  const some: Rendered[] = (byNamespace.get(namespace) ?? []).slice(0, MAX_CANDIDATES + 1);
  return some.map(({ object }) => object.metadata.name);
}

function namespaceOfPods(workload: Workload, objects: ObjectSet): Finding | string | undefined {
  const { namespace } = workload;
  if (objects.has(NAMESPACE_KIND, namespace) || isGkeNamespace(namespace)) return undefined;
  const title = `Namespace ${show(namespace)}`;
  if (!recordedCreations(objects)?.cluster || isLate(namespace)) {
    return `${title} exists, and has no limits or policies but those in the input`;
  }
  if (namespace === 'default') return undefined;
  return warning('reference-missing', workload, `${title} is not among the objects, and without it the deploy fails`, {
    notes: ['this program creates the cluster'],
    help: 'add it, or define the workload under a team',
  });
}
