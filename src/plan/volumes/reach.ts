// The nodes on which a volume can be used, as node affinity.
import { distinct, fingerprint, obtain } from '../../api/collections';
import { DISK_DRIVER } from '../../api/disks';
import type { PodSpec } from '../../api/kubernetes';
import { INSTANCE_TYPE_LABEL, REGION_LABEL, ZONE_LABEL } from '../../api/labels';
import type { LabelExpression, NodeSelectorTerm } from '../../api/placement';
import { findMachineType } from '../../catalog/machines';
import { canAttach, DYNAMIC_DISK_TYPE } from '../../catalog/storage';
import { hasToken } from '../../checks/syntax';
import { listOf, show } from '../../checks/wording';
import type { EmptyNode } from '../../scheduling/problem';
import { timesFitting } from '../../scheduling/resources';
import { describeRequirement, matchesNodeTerm, selectsNode } from '../../scheduling/selectors';
import { untoleratedTaint } from '../../scheduling/taints';
import type { Fleet } from '../pools/fleet';
import type { Pods } from '../pods';
import { roomOf } from '../verdicts/fits';
import { diskTypeOf, type Mount } from './mount';
import type { VolumeObject } from './objects';

const OLD_KEYS = new Map([
  ['failure-domain.beta.kubernetes.io/zone', ZONE_LABEL],
  ['failure-domain.beta.kubernetes.io/region', REGION_LABEL],
]);
const ZONE_IN_HANDLE = /\/zones\/([a-z]+-[a-z]+\d+-(?:ai\d+)?[a-z])\/disks\//;
/** The start of the labels by which GKE says what disks a node takes. A disk's type says the same. */
const DISK_TYPE_LABELS = 'disk-type.gke.io/';

/** One limit on where a volume can be used. */
export interface Reach {
  readonly mount: Mount;
  /** A node must match one. */
  readonly terms: readonly NodeSelectorTerm[];
  /** The limit, as a clause that names the volume. */
  readonly why: string;
  readonly help: string;
  /** Whether kube-scheduler knows of it. If not, it may choose a node where the pod then waits for ever. */
  readonly isEnforced: boolean;
  /** It rests on the cluster's default class being GKE's. */
  readonly isGuessed?: boolean;
}

const termOf = (key: string, values: string[], operator: 'In' | 'NotIn' = 'In'): NodeSelectorTerm => ({
  matchExpressions: [{ key, operator, values }],
});

export function reaches({ terms }: Pick<Reach, 'terms'>, { labels }: EmptyNode): boolean {
  return terms.some((term) => matchesNodeTerm(term, labels));
}

export function reachesOf(mount: Mount, fleet: Fleet): Reach[] {
  return [byTopology(mount), byVolumes(mount), byDiskType(mount, fleet)].flatMap((reach) => reach ?? []);
}

function describeTerms(terms: readonly NodeSelectorTerm[]): string {
  const each = terms
    .slice(0, 5)
    .map(({ matchExpressions = [], matchFields = [] }) =>
      [...matchExpressions, ...matchFields].map(describeRequirement).join(' and '),
    );
  return distinct(each).join(', or ');
}

function withKnownKeys(expressions: readonly LabelExpression[] = []): LabelExpression[] {
  return expressions
    .filter(({ key }) => !key.startsWith(DISK_TYPE_LABELS))
    .map((each) => ({ ...each, key: OLD_KEYS.get(each.key) ?? each.key }));
}

const isEmpty = (term: NodeSelectorTerm): boolean => !term.matchExpressions?.length && !term.matchFields?.length;

const isLimit = (terms: readonly NodeSelectorTerm[]): boolean =>
  terms.length > 0 && terms.every((term) => !isEmpty(term) && !hasToken(JSON.stringify(term)));

export function byTopology(mount: Mount): Reach | undefined {
  const { title, claim } = mount;
  const terms = (claim?.provisionedBy?.allowedTopologies ?? []).map(({ matchLabelExpressions = [] }) => ({
    matchExpressions: withKnownKeys(matchLabelExpressions.map((each) => ({ ...each, operator: 'In' }))),
  }));
  if (!isLimit(terms)) return undefined;
  const why = `class ${show(claim?.className)} makes the volume of ${title} only where ${describeTerms(terms)}`;
  return { mount, terms, why, help: "widen the class's allowedTopologies, or run the pods there", isEnforced: true };
}

/** What kube-scheduler reads of a volume's place. */
function declaredTerms({ metadata, spec }: VolumeObject): NodeSelectorTerm[] {
  const affinity = spec.nodeAffinity?.required?.nodeSelectorTerms;
  if (affinity) return affinity.map((term) => ({ ...term, matchExpressions: withKnownKeys(term.matchExpressions) }));
  const [, zones] =
    Object.entries(metadata.labels ?? {}).find(([key]) => (OLD_KEYS.get(key) ?? key) === ZONE_LABEL) ?? [];
  return zones ? [termOf(ZONE_LABEL, String(zones).split('__'))] : [];
}

function handleTerms({ spec: { csi } }: VolumeObject): NodeSelectorTerm[] {
  const [, zone] = (csi?.driver === DISK_DRIVER && ZONE_IN_HANDLE.exec(String(csi.volumeHandle))) || [];
  return zone ? [termOf(ZONE_LABEL, [zone])] : [];
}

/** Claims that are alike share one list of volumes, which may be long. */
const places = new WeakMap<readonly VolumeObject[], Pick<Reach, 'terms' | 'isEnforced'>>();

/** With no terms if one of them can be used anywhere. */
function placesOf(volumes: readonly VolumeObject[]): Pick<Reach, 'terms' | 'isEnforced'> {
  const declared = volumes.map(declaredTerms);
  const each = declared.map((terms, index) => (terms.length > 0 ? terms : handleTerms(volumes[index])));
  return { terms: each.every(isLimit) ? withoutRepeats(each.flat()) : [], isEnforced: declared.every(isLimit) };
}

function byVolumes(mount: Mount): Reach | undefined {
  const volumes = mount.claim?.volumes ?? [];
  const { terms, isEnforced } = obtain(places, volumes, () => placesOf(volumes));
  if (terms.length === 0) return undefined;
  const help = isEnforced
    ? 'run the pods in a pool that has such nodes, or move the volume'
    : "give the PersistentVolume a nodeAffinity for its disk's zone, and run the pods in a pool that has that zone";
  return {
    mount,
    terms,
    why: `the volume of ${mount.title} can be used only where ${describeTerms(terms)}`,
    help,
    isEnforced,
  };
}

function byDiskType(mount: Mount, fleet: Fleet): Reach | undefined {
  const { title, claim } = mount;
  const type = diskTypeOf(mount);
  if (!type) return undefined;
  const unable = distinct(fleet.nodes.map(({ offering }) => offering.machineType))
    .flatMap((name) => findMachineType(name) ?? [])
    .filter((machine) => !canAttach(machine, type));
  if (unable.length === 0) return undefined;
  const families = listOf(distinct(unable.map(({ family }) => family)), 'and');
  const other = unable.every((machine) => canAttach(machine, 'pd-balanced')) ? 'pd-balanced' : 'hyperdisk-balanced';
  return {
    mount,
    terms: [
      termOf(
        INSTANCE_TYPE_LABEL,
        unable.map(({ name }) => name),
        'NotIn',
      ),
    ],
    why: `${title} is a ${type} disk, of class ${show(claim?.className)}, which ${families} machines cannot attach`,
    help: `select other machines; or use a StorageClass with the parameter type: ${other} for those, or type: ${DYNAMIC_DISK_TYPE} for any`,
    isEnforced: claim?.provisionedBy?.parameters?.['use-allowed-disk-topology'] === 'true',
    isGuessed: claim?.classIsGuessed,
  };
}

/** Whether the limit names nodes, or has a label whose value on the nodes the plan does not know. */
export function isUnseen({ terms }: Reach, fleet: Fleet): boolean {
  return terms.some(
    ({ matchFields = [], matchExpressions = [] }) =>
      matchFields.length > 0 || matchExpressions.some(({ key }) => !fleet.labelKeys.has(key)),
  );
}

/** Every kind of node that the pods could get, whatever flavor Kueue gives them and whatever else runs there. */
export function nodesOpenTo({ set, template: { spec }, requests }: Pods, fleet: Fleet): EmptyNode[] {
  return fleet.nodes.filter(
    (node) =>
      selectsNode(spec, node.labels) &&
      (set.queue !== undefined || !untoleratedTaint(spec.tolerations, node.taints)) &&
      timesFitting(requests, roomOf(node)) > 0,
  );
}

function withoutRepeats(terms: readonly NodeSelectorTerm[]): NodeSelectorTerm[] {
  return [...new Map(terms.map((term) => [fingerprint(term), term])).values()];
}

/** The pod, held to these limits too. */
export function confined(spec: PodSpec, limits: readonly Reach[], fleet: Fleet): PodSpec {
  if (limits.length === 0) return spec;
  const { affinity } = spec;
  const own = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  // An empty term matches no node, and must not come to.
  let all: readonly NodeSelectorTerm[] = own?.filter((term) => !isEmpty(term)) ?? [{}];
  for (const { terms } of limits) {
    const pairs = all.flatMap((a) =>
      terms.map((b) => ({ ...a, matchExpressions: [...(a.matchExpressions ?? []), ...(b.matchExpressions ?? [])] })),
    );
    // One term for each kind of node is enough, and keeps the product small.
    const useful = distinct(
      fleet.nodes.flatMap(({ labels }) => pairs.find((term) => matchesNodeTerm(term, labels)) ?? []),
    );
    all = useful.length > 0 ? useful : pairs.slice(0, 1);
  }
  const required = { nodeSelectorTerms: [...all] };
  const nodeAffinity = { ...affinity?.nodeAffinity, requiredDuringSchedulingIgnoredDuringExecution: required };
  return { ...spec, affinity: { ...affinity, nodeAffinity } };
}
