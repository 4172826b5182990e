// What a topology spread or pod affinity allows at most, in whatever order pods and nodes arrive.
import { distinct, groupBy, least, obtain, someOf, sumOf } from '../../api/collections';
import type { TopologySpreadConstraint } from '../../api/kubernetes';
import { HOSTNAME_LABEL } from '../../api/labels';
import type { PodAffinityTerm } from '../../api/placement';
import { counted, show } from '../../checks/wording';
import type { EmptyNode } from '../../scheduling/problem';
import { subtractResources, timesFitting } from '../../scheduling/resources';
import { selectorRequirements, selectsNode } from '../../scheduling/selectors';
import { untoleratedTaint } from '../../scheduling/taints';
import type { Selected } from '../pod-index';
import type { Fleet } from '../pools/fleet';
import { type FleetPool } from '../pools/fleet-pool';
import { mostInFleet } from '../pools/limits';
import { titleOf } from '../workload';
import { type Batch } from './batch';
import { type Fit, roomOf } from './fits';
import { kindKey } from './nodes';
import { kindsOf } from './rivals';

/** No more than `most` of a batch's pods can run. */
export interface Ceiling {
  readonly most: number;
  readonly notes: string[];
}

/** Labels that all the pods of one revision share, though their template lacks them. */
const REVISION_LABELS = ['pod-template-hash', 'controller-revision-hash'];
/** Affinity to more sets of pods than this leaves so much choice that no bound is tried. */
const MAX_MATES = 20;

type PerNode = (node: EmptyNode) => number;

const counters = new WeakMap<Fit, PerNode>();
const domainLists = new WeakMap<readonly EmptyNode[], Map<string, [string, EmptyNode[]][]>>();

/** It serves the fleet's nodes too, which lack the DaemonSets. */
function perNodeOf({ fit }: Batch): PerNode {
  return obtain(counters, fit, () => {
    const counts = new Map(fit.fits.map(({ node, pods }) => [kindKey(node), pods]));
    return (node) => counts.get(kindKey(node)) ?? 0;
  });
}

/** How many of the pods each value of a label has room for. */
function roomByDomain({ fit: { kinds } }: Batch, key: string, fleet: Fleet, perNode: PerNode): Map<string, number> {
  const byKey = obtain(domainLists, kinds, () => new Map<string, [string, EmptyNode[]][]>());
  const domains = obtain(byKey, key, () => [...groupBy(kinds, ({ labels }) => labels[key])]);
  return new Map(domains.map(([domain, within]) => [domain, mostInFleet(fleet, within, perNode)]));
}

function sumOfLargest(amounts: Iterable<number>, count: number): number {
  return sumOf([...amounts].sort((a, b) => b - a).slice(0, count), (amount) => amount);
}

function isOwn({ workload, pods }: Batch, selected: Selected): boolean {
  return selected.workload === workload && selected.set.role === pods.set.role;
}

/** Whether Kueue has given some of the set's pods another flavor, and so other nodes. */
function isPart({ assignment, count, pods: { set } }: Batch): boolean {
  return Boolean(assignment?.flavors.length) && count < set.count;
}

export function hardSpreadsOf({ template }: Pick<Batch, 'template'>): TopologySpreadConstraint[] {
  return template.spec.topologySpreadConstraints?.filter((each) => each.whenUnsatisfiable !== 'ScheduleAnyway') ?? [];
}

/** Other pods that a spread counts could fill the domains that these cannot. */
function countsOnlyItself(batch: Batch, { labelSelector, matchLabelKeys = [] }: TopologySpreadConstraint): boolean {
  if (!labelSelector || selectorRequirements(labelSelector).length === 0 || isPart(batch)) return false;
  const labels = batch.template.metadata?.labels ?? {};
  const selected = batch.podIndex.select(batch.workload.namespace, labelSelector);
  if (selected.length !== 1 || !isOwn(batch, selected[0])) return false;
  // More pods than the set has may be those of an update, which such a label counts apart.
  const shared = batch.together > selected[0].set.count ? [] : REVISION_LABELS;
  return matchLabelKeys.every((key) => key in labels || shared.includes(key));
}

/**
 * No domain gets more than `maxSkew` pods above the emptiest. That one is held down by `minDomains`, or by a node that
 * the spread counts and the pods cannot use.
 * @param hasNode Whether a pool is sure to have a node.
 */
export function bySpreads(
  batch: Batch,
  fleet: Fleet,
  hasNode = (pool: FleetPool): boolean => pool.minNodes >= 1,
): Ceiling[] {
  const hard = hardSpreadsOf(batch);
  if (hard.length === 0) return [];
  const standing = [...fleet.nodesByPool].filter(([pool]) => hasNode(pool));
  const spreads = hard.filter(
    (spread) => (standing.length > 0 || (spread.minDomains ?? 1) > 1) && countsOnlyItself(batch, spread),
  );
  if (spreads.length === 0) return [];
  const kinds = kindsOf(batch);
  const perNode = perNodeOf(batch);
  const nodes = mostInFleet(fleet, kinds, () => 1);

  return spreads.flatMap((spread) => {
    const { topologyKey: key, maxSkew, minDomains = 1 } = spread;
    const rooms = key === HOSTNAME_LABEL ? undefined : roomByDomain(batch, key, fleet, perNode);
    const roomAt: PerNode = rooms ? ({ labels }) => rooms.get(labels[key]) ?? 0 : perNode;
    const domains = Math.min(nodes, rooms?.size ?? Infinity);
    const floors = standing
      .filter(([, ofPool]) => ofPool.every((node) => isCounted(batch, hard, spread, node)))
      .map(([pool, ofPool]) => ({ pool, ofPool, most: Math.max(...ofPool.map(roomAt)) }));
    const describe = ({ pool: { title }, ofPool, most }: (typeof floors)[number]): { most: number; why: string } => {
      const has = most === 0 ? 'none of the pods can run' : `${counted(most, 'pod')} at most can run`;
      const taint = untoleratedTaint(batch.template.spec.tolerations, ofPool[0].taints);
      const where = rooms
        ? `the ${key} of pool ${show(title)}`
        : `a node of ${taint ? 'the tainted ' : ''}pool ${show(title)}`;
      return { most, why: `it counts ${where}, where ${has}` };
    };
    const lowest = least(floors, (a, b) => a.most - b.most);
    const floor =
      domains < minDomains
        ? { most: 0, why: `minDomains is ${minDomains}, but the pods can have only ${domains}` }
        : lowest && describe(lowest);
    if (!floor || floor.most === Infinity) return [];

    const each = floor.most + maxSkew;
    const most = rooms
      ? sumOfLargest(
          [...rooms.values()].map((room) => Math.min(room, each)),
          domains,
        )
      : mostInFleet(fleet, kinds, (node) => Math.min(perNode(node), each));
    return { most, notes: [`its spread allows ${counted(each, 'pod')} for each ${key}: ${floor.why}`] };
  });
}

/** Whether kube-scheduler takes the node's domain into account. By default it does, whatever the node's taints. */
function isCounted(
  { template: { spec } }: Batch,
  all: readonly TopologySpreadConstraint[],
  spread: TopologySpreadConstraint,
  { labels, taints }: EmptyNode,
): boolean {
  return (
    all.every(({ topologyKey }) => topologyKey === HOSTNAME_LABEL || topologyKey in labels) &&
    (spread.nodeAffinityPolicy === 'Ignore' || selectsNode(spec, labels)) &&
    (spread.nodeTaintsPolicy !== 'Honor' || !untoleratedTaint(spec.tolerations, taints))
  );
}

/** Pods can go only where those are that their affinity asks for. If those are their own, the first one decides. */
export function byAffinity(batch: Batch, fleet: Fleet): Ceiling[] {
  const terms = batch.template.spec.affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
  return terms.flatMap((term) => byTerm(batch, term, fleet) ?? []);
}

function byTerm(batch: Batch, term: PodAffinityTerm, fleet: Fleet): Ceiling | undefined {
  const { labelSelector, topologyKey: key, namespaceSelector } = term;
  // Where the selector depends on a pod's own labels, each pod may have a group of its own.
  if (!labelSelector || namespaceSelector || term.matchLabelKeys || term.mismatchLabelKeys) return undefined;
  const namespaces = term.namespaces?.length ? distinct(term.namespaces) : [batch.workload.namespace];
  const lists = namespaces.map((namespace) => batch.podIndex.select(namespace, labelSelector));
  const sets = sumOf(lists, ({ length }) => length);
  // With none, the pods that it asks for may be outside the input.
  if (sets === 0 || sets > MAX_MATES) return undefined;
  const mates = lists.flat().filter((selected) => !isOwn(batch, selected));
  const joinsItself = mates.length < sets;
  // Pods that finish come back elsewhere, and so reach any number of nodes in time.
  if (mates.some(({ workload, set, pods }) => workload.daemon || !set.alwaysOn || !pods)) return undefined;

  const others = sumOf(mates, ({ set }) => set.scales?.most ?? set.count);
  const domains = others + Number(joinsItself);
  const perNode = perNodeOf(batch);
  const besideMate = (node: EmptyNode): number => {
    const there = mates
      .flatMap(({ pods }) => pods ?? [])
      .filter(
        ({ template, requests }) => selectsNode(template.spec, node.labels) && timesFitting(requests, roomOf(node)) > 0,
      );
    const counts = there.map(({ requests }) =>
      timesFitting(batch.pods.requests, subtractResources(roomOf(node), requests)),
    );
    return Math.min(perNode(node), Math.max(0, ...counts));
  };
  const onNode = joinsItself ? perNode : besideMate;
  const rooms =
    key === HOSTNAME_LABEL
      ? batch.fit.fits.map(({ node }) => onNode(node))
      : [...roomByDomain(batch, key, fleet, perNode).values()];
  const largest = Math.max(0, ...rooms);
  const most = key === HOSTNAME_LABEL ? largest && largest * domains : sumOfLargest(rooms, domains);

  const names = someOf(distinct(mates.map(({ workload }) => titleOf(workload))));
  const where = mates.length === 0 ? `all in one ${key}` : `in the ${key} of ${counted(others, 'pod')} of ${names}`;
  return { most, notes: [`affinity keeps them ${where}, and one has room for ${largest}`] };
}
