// Proofs that pods cannot all fit. A packing that fails proves nothing, so each bound here holds for every packing.
import { distinct, groupBy, someOf, sumOf } from '../../api/collections';
import { HOSTNAME_LABEL } from '../../api/labels';
import { counted, show } from '../../checks/wording';
import type { EmptyNode } from '../../scheduling/problem';
import { describeAmount, timesFitting } from '../../scheduling/resources';
import { matchesSelector } from '../../scheduling/selectors';
import type { Fleet } from '../pools/fleet';
import { mostInFleet } from '../pools/limits';
import { titleOf } from '../workload';
import { exclusionsOf } from './exclusions';
import { roomOf } from './fits';
import { kindKey } from './nodes';
import { kindsOf, type RivalGroup, type Rivals } from './rivals';
import { type Batch } from './batch';
import { byAffinity, bySpreads } from './topology';

export interface Shortage {
  readonly batch: Batch;
  /** No packing has room for more of the batch's pods. */
  readonly most: number;
  readonly pools: string[];
  /** Set if the proof counts other pods. It lists those that have not been removed since. */
  readonly rivals?: () => Iterable<Batch>;
  /** Equal for shortages of the same thing in the same pools, which have the same rivals. */
  readonly cause: string;
  readonly notes: string[];
}

type Bound = Pick<Shortage, 'most' | 'notes' | 'rivals'> & { readonly of?: string };

const MAX_NAMES = 5;

/** Rounding must never turn a whole number into the next. */
const EPSILON = 1e-9;

/** The kinds of node in any of these lists. */
function unionOf(all: readonly (readonly EmptyNode[])[]): readonly EmptyNode[] {
  const lists = distinct(all);
  return lists.length === 1 ? lists[0] : [...new Map(lists.flat().map((node) => [kindKey(node), node])).values()];
}

/** Shows, if it can, that a batch's `together` pods have no room while those of `others` do. It may be among them. */
export function shortageOf(batch: Batch, others: readonly Rivals[], fleet: Fleet): Shortage | undefined {
  const groups = others.flatMap((rivals) => rivals.confinedTo(kindsOf(batch)));
  const holdersOf = (key: string): Batch[] =>
    groups.flatMap(({ holders }) => [...(holders.get(key) ?? [])]).filter((rival) => rival !== batch);
  const alone: Bound = { most: mostInFleet(fleet, kindsOf(batch), batch.fit.podsOn), notes: [] };
  const [bound]: Bound[] = [
    alone,
    ...byDomains(batch),
    ...bySpreads(batch, fleet),
    ...byAffinity(batch, fleet),
    ...byOwnDomains(batch, holdersOf, fleet),
    ...byExclusions(batch, holdersOf, fleet),
    ...Object.keys(batch.pods.requests).flatMap((resource) => byResource(batch, groups, resource, fleet)),
  ].sort((a, b) => a.most - b.most);
  if (bound.most >= batch.together) return undefined;

  const ofNodes = bound === alone || bound.rivals ? notesOnNodes(batch, fleet) : [];
  const notes = bound.rivals ? [`${bound.notes[0]}: ${namesOf(bound.rivals(), batch)}`] : bound.notes;
  const titles = fleet.titlesOf(kindsOf(batch));
  return { ...bound, notes: [...ofNodes, ...notes], batch, pools: titles, cause: `${bound.of} ${titles}` };
}

function namesOf(rivals: Iterable<Batch>, { workload }: Batch): string {
  const names = new Set<string>();
  for (const rival of rivals) {
    names.add(rival.workload === workload ? `its ${rival.pods.set.role}` : titleOf(rival.workload));
    if (names.size > MAX_NAMES) return `${[...names].slice(0, MAX_NAMES).join(', ')} and others`;
  }
  return [...names].join(', ');
}

/** So many pods on each node, on so many nodes. */
function notesOnNodes(batch: Batch, fleet: Fleet): string[] {
  const { requests } = batch.pods;
  const byTitle = groupBy(batch.fit.fits, ({ node }) => fleet.poolOf(node).title);
  const partsOf = groupBy(fleet.pools, ({ title }) => title);
  const notes = [...byTitle].map(([title, fits]) => {
    const [{ node, pods }] = [...fits].sort((a, b) => b.pods - a.pods);
    const room = roomOf(node);
    const holds = (name: string, on: EmptyNode): number => timesFitting({ [name]: requests[name] }, roomOf(on));
    // A resource that no machine of the pool has more room for says the most.
    const tight = Object.keys(requests).filter((name) => holds(name, node) === pods);
    const resource = tight.find((name) => fits.every((other) => holds(name, other.node) <= pods)) ?? tight[0];
    const fit = pods === 1 ? 'fits' : 'fit';
    let each = `anti-affinity or a host port allows ${counted(pods, 'pod')} on a node`;
    if (resource === 'pods') each = `a node has slots for ${counted(pods, 'pod')}`;
    else if (resource) {
      each = `${counted(pods, 'pod')} of ${describeAmount(resource, requests[resource])} ${fit} in a node's ${describeAmount(resource, room[resource])}`;
    }
    const { limits = {} } = fleet.poolOf(node);
    const parts = partsOf.get(title) ?? [];
    const where = parts.every((part) => part.limits?.nodes === limits.nodes) ? 'each zone' : node.zone;
    const caps = Object.entries(limits).map(
      ([key, limit]) => `${key === 'nodes' ? 'maxNodes' : `limits.${key}`} is ${limit}`,
    );
    const prefix = byTitle.size > 1 ? `pool ${show(title)}: ` : '';
    if (parts[0].sliceNodes) {
      return `${prefix}${each}, and it has ${counted(parts.length, 'slice')} of ${counted(parts[0].sliceNodes, 'node')}`;
    }
    return `${prefix}${each}, and ${caps.join(', ') || 'there is no limit'}${parts.length > 1 ? ` in ${where}` : ''}`;
  });
  return [...notes, ...fullPodRanges(kindsOf(batch), fleet)];
}

/** Tells of each pod range that ends before the limits of these pools do. */
function fullPodRanges(kinds: readonly EmptyNode[], fleet: Fleet): string[] {
  return [...groupBy(kinds, (node) => fleet.poolOf(node).podRange?.name)].flatMap(([range, sharing]) => {
    if (!range) return [];
    const allowed = sumOf(distinct(sharing.map((node) => fleet.poolOf(node))), ({ limits }) => Number(limits?.nodes));
    const most = mostInFleet(fleet, sharing, () => 1);
    return most < allowed ? `but the pod range ${range} has addresses for only ${counted(most, 'such node')}` : [];
  });
}

/** Pods that repel each other over zones, or any other label, need a value of it each. */
function byDomains({ template, fit }: Batch): Bound[] {
  const terms = template.spec.affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
  return terms.flatMap(({ topologyKey, labelSelector, namespaces, namespaceSelector, mismatchLabelKeys }) => {
    const repelsItself =
      !namespaces &&
      !namespaceSelector &&
      !mismatchLabelKeys &&
      matchesSelector(labelSelector, template.metadata?.labels);
    const domains = distinct(fit.fits.map(({ node }) => node.labels[topologyKey]));
    if (!repelsItself || topologyKey === HOSTNAME_LABEL || domains.some((domain) => domain === undefined)) return [];
    const note = `anti-affinity allows one pod for each ${topologyKey}, and the nodes have ${someOf(domains)}`;
    return { most: domains.length, notes: [note] };
  });
}

/** Pods of different workloads that hold one host port, or that all repel each other, need a node each. */
function byExclusions(batch: Batch, holdersOf: (key: string) => Batch[], fleet: Fleet): Bound[] {
  return [...exclusionsOf(batch.template)].flatMap(([key, what]) => {
    const rivals = holdersOf(key);
    if (rivals.length === 0) return [];
    const kinds = unionOf([batch, ...rivals].map(kindsOf));
    const taken = sumOf(rivals, ({ together }) => together);
    const note = `${what} gives ${counted(taken, 'node')} to pods that run at the same time`;
    return {
      most: Math.max(0, mostInFleet(fleet, kinds, () => 1) - taken),
      rivals: () => rivals,
      of: key,
      notes: [note],
    };
  });
}

/** Each group needs a domain that holds all of it, and that no other group of its kind is in. */
function byOwnDomains(batch: Batch, holdersOf: (key: string) => Batch[], fleet: Fleet): Bound[] {
  const { exclusive } = batch.pods.set;
  if (!exclusive) return [];
  const { topologyKey, label, podsPerDomain } = exclusive;
  const { podsOn } = batch.fit;
  const domainsOf = (each: Batch): Map<string, EmptyNode[]> =>
    groupBy(kindsOf(each), ({ labels }) => labels[topologyKey]);
  const holds = (kinds: readonly EmptyNode[]): boolean => mostInFleet(fleet, kinds, podsOn) >= podsPerDomain;
  const isNode = topologyKey === HOSTNAME_LABEL;
  const large = isNode ? [] : [...domainsOf(batch)].filter(([, kinds]) => holds(kinds)).map(([domain]) => domain);
  const domains = isNode
    ? mostInFleet(fleet, kindsOf(batch), (node) => Number(podsOn(node) >= podsPerDomain))
    : large.length;

  const familyOf = ({ workload, template }: Batch): string =>
    `${workload.subject} ${template.metadata?.labels?.[label]}`;
  const isConfined = (rival: Batch): boolean =>
    isNode
      ? kindsOf(rival).every((node) => podsOn(node) >= podsPerDomain)
      : [...domainsOf(rival).keys()].every((domain) => large.includes(domain));
  const others = holdersOf(label).filter((rival) => {
    const theirs = rival.pods.set.exclusive;
    const isAlike = theirs?.label === label && theirs.topologyKey === topologyKey;
    return isAlike && rival.workload.namespace === batch.workload.namespace && isConfined(rival);
  });
  const families = groupBy(others, familyOf);
  families.delete(familyOf(batch));
  const taken = sumOf(families.values(), ([{ together, pods }]) =>
    Math.ceil(together / (pods.set.exclusive?.podsPerDomain ?? 1)),
  );
  const have = `${domains} ${domains === 1 ? 'holds' : 'hold'} that many${taken > 0 ? `, of which other groups take ${taken}` : ''}`;
  const note = `each group of ${counted(podsPerDomain, 'pod')} takes a ${topologyKey} for itself, and ${have}`;
  return [{ most: Math.max(0, domains - taken) * podsPerDomain, notes: [note] }];
}

/**
 * Counts rivals in two ways. By volume, they take their requests from the sum of all nodes. By displacement, each takes
 * the place of as many pods as its size holds, and a part of one more where the rest is too large for a full node's gap.
 */
function byResource(batch: Batch, all: readonly RivalGroup[], resource: string, fleet: Fleet): Bound[] {
  const size = batch.pods.requests[resource];
  if (!(size > 0)) return [];
  const sumOver = ({ sizes, batches }: RivalGroup, weightOf: (theirs: number) => number): number =>
    sumOf(sizes.get(resource) ?? [], ([theirs, pods]) => {
      const own = theirs === size && batches.has(batch) ? batch.together : 0;
      return (pods - own) * weightOf(theirs);
    });
  const groups = all.filter((group) => sumOver(group, () => 1) > 0);
  if (groups.length === 0) return [];
  const kinds = unionOf([kindsOf(batch), ...groups.map((group) => group.kinds)]);
  const room = (node: EmptyNode): number => Math.max(0, roomOf(node)[resource] ?? 0);
  const gap = Math.max(...kinds.map((node) => room(node) % size));

  const taken = sumOf(groups, (group) => sumOver(group, (theirs) => theirs));
  const displaced = sumOf(groups, (group) =>
    sumOver(group, (theirs) => Math.floor(theirs / size) + Math.max(0, (theirs % size) - gap) / size),
  );
  const byVolume = Math.floor((mostInFleet(fleet, kinds, room) - taken) / size);
  const byDisplacement =
    mostInFleet(fleet, kinds, (node) => Math.floor(room(node) / size)) - Math.ceil(displaced - EPSILON);

  function* rivals(): Iterable<Batch> {
    for (const { batches } of groups) {
      for (const rival of batches) if (rival !== batch && rival.pods.requests[resource] > 0) yield rival;
    }
  }
  const note = `${describeAmount(resource, taken)} there must go to pods that run at the same time`;
  return [{ most: Math.max(0, Math.min(byVolume, byDisplacement)), rivals, of: resource, notes: [note] }];
}
