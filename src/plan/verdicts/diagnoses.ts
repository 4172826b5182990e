// How the plan words what keeps pods off nodes.
import { distinct } from '../../api/collections';
import type { PodTemplate } from '../../api/kubernetes';
import { GKE_POOL_LABEL, NODE_POOL_LABEL, POOL_LABEL } from '../../api/labels';
import { agentRequestsOn } from '../../catalog/system-pods';
import { error, warning } from '../../checks/finding';
import { counted, didYouMean, listOf, named, nearest, show } from '../../checks/wording';
import type { DaemonSet, EmptyFit, Unplaced } from '../../scheduling/problem';
import { describeReason, type Reason } from '../../scheduling/reasons';
import { type Resources, subtractResources, timesFitting } from '../../scheduling/resources';
import { untoleratedTaint } from '../../scheduling/taints';
import { doubtAboutLabels } from '../fields/node-labels';
import type { Fleet } from '../pools/fleet';
import type { Diagnosis } from '../diagnosis';
import { mostInFleet } from '../pools/limits';
import { nounOf, type Batch } from './batch';
import type { Release } from '../queues/release';
import { roomOf } from './fits';
import { kindsOf, Rivals } from './rivals';
import { type Shortage, shortageOf } from './shortage';

const MAX_REASONS = 8;

/** How many of the labels that a pod selects, and of the resources that it asks for, each pool's best node lacks. */
function missesOf({ template, pods }: Batch, fleet: Fleet): Map<string, number> {
  const selected = Object.entries(template.spec.nodeSelector ?? {});
  const misses = new Map<string, number>();
  for (const { pool, labels, allocatable } of fleet.nodes) {
    const lacking = Object.entries(pods.requests).filter(([name, amount]) => amount > 0 && !allocatable[name]);
    const count = selected.filter(([key, value]) => labels[key] !== value).length + lacking.length;
    misses.set(pool, Math.min(count, misses.get(pool) ?? count));
  }
  return misses;
}

/** The nearest misses first. A pool that the pod was meant for says more than one that it never selected. */
function byRelevance(reasons: readonly Reason[], misses?: ReadonlyMap<string, number>): Reason[] {
  const rank = (reason: Reason): number => {
    if (reason.kind === 'resource') return reason.available > 0 ? 1 - reason.available / reason.requested : 2.5;
    if (reason.kind !== 'label') return reason.kind === 'taint' ? 2 : 0;
    const isNear = reason.requirement.values?.some((value) => nearest(value, reason.offered));
    return isNear ? 3 : 4 + Number(reason.offered.length === 0);
  };
  const missed = ({ pool }: Reason): number => misses?.get(pool) ?? 0;
  return [...reasons].sort((a, b) => missed(a) - missed(b) || rank(a) - rank(b));
}

export function reasonNotes(reasons: readonly Reason[], fleet: Fleet, misses?: ReadonlyMap<string, number>): string[] {
  const notes = distinct(
    byRelevance(reasons, misses).map((reason) => describeReason({ ...reason, pool: fleet.poolOf(reason).title })),
  );
  return notes.length > MAX_REASONS
    ? [...notes.slice(0, MAX_REASONS), `and ${notes.length - MAX_REASONS} more pools`]
    : notes;
}

/** The reasons of the pools that the pod's selector names, if it names any. */
function pertinent({ template, fit }: Batch, fleet: Fleet): readonly Reason[] {
  const named = namedPools(template, fleet);
  return named.length > 0 ? fit.reasons.filter(({ pool }) => named.includes(pool)) : fit.reasons;
}

function namedPools({ spec }: PodTemplate, fleet: Fleet): string[] {
  const keys = [POOL_LABEL, GKE_POOL_LABEL, NODE_POOL_LABEL].filter((key) => spec.nodeSelector?.[key]);
  const named = fleet.nodes.filter(({ labels }) => keys.some((key) => labels[key] === spec.nodeSelector?.[key]));
  return distinct(named.map(({ pool }) => pool));
}

export function noNode(batch: Batch, fleet: Fleet): Diagnosis {
  // A flavor may have added a label that the pod itself did not have.
  const doubt = doubtAboutLabels(batch.template.spec, fleet.labelKeys);
  if (doubt) return { finding: warning('placement-undecided', batch.workload, doubt) };
  const misses = missesOf(batch, fleet);
  const reasons = byRelevance(pertinent(batch, fleet), misses);
  const flavors = batch.assignment?.flavors.map(({ metadata }) => metadata.name) ?? [];
  const notes = [...reasonNotes(reasons, fleet, misses), ...(batch.pods.notes ?? [])];
  if (flavors.length > 0) {
    notes.push(
      `Kueue would admit it with flavor ${listOf(flavors, 'and')}, whose labels it adds, and the pods would stay Pending`,
    );
  }
  const misspelt = Object.keys(batch.pods.requests).filter((name) => !fleet.resources.has(name));
  const guess = misspelt.map((name) => didYouMean(name, [...fleet.resources])).find(Boolean);
  if (guess) notes.push(`no node has ${listOf(misspelt)}; ${guess}`);

  const finding = error('no-node-fits', batch.workload, `no pool has a node for its ${nounOf(batch)}`, { notes });
  const cause = { kind: 'no-node', role: batch.pods.set.role, requests: batch.pods.requests, reasons } as const;
  const meantForThese = namedPools(batch.template, fleet).length > 0 || reasons.some(({ kind }) => kind === 'resource');
  if (!fleet.complete && !meantForThese) {
    const message = `no NodePool takes its ${nounOf(batch)}, and the pools that GKE scales are not known`;
    return {
      finding: warning('placement-undecided', batch.workload, message, { notes, help: 'list them with --pools' }),
    };
  }
  return unlessElsewhere(batch, fleet, { finding, cause });
}

/** The first proof, if there is one, that what was released has no room beside the `residents`. */
export function provenShortage(
  { batches, admission }: Release,
  residents: readonly Batch[],
  fleet: Fleet,
): Diagnosis | undefined {
  if (fleet.pools.length === 0) return undefined;
  const fellows = batches.filter(({ pods, together }) => pods.set.alwaysOn || pods.set.gang || together > 1);
  // The shortage is best told of the set with the most pods.
  for (const batch of [...batches].sort((a, b) => b.together - a.together)) {
    const shortage = shortageOf(
      batch,
      (fellows.includes(batch) ? [fellows, residents] : [residents]).map(Rivals.of),
      fleet,
    );
    if (!shortage) continue;
    const admitted = batch.assignment && admission?.describe({ ...batch.assignment, count: batch.together });
    return tooLittleRoom(shortage, fleet, admitted);
  }
  return undefined;
}

export function tooLittleRoom({ batch, most, pools, notes }: Shortage, fleet: Fleet, admitted?: string): Diagnosis {
  const { workload, together, pods } = batch;
  const hold = `${named('pool', pools)} ${pools.length > 1 ? 'hold' : 'holds'} at most ${most}`;
  const wanted = counted(together, nounOf(batch));
  const pending = `${counted(together - most, 'pod')} would stay Pending`;
  const admission = admitted ? [`Kueue would admit it (${admitted}) and ${pending}`] : [];
  const details = { notes: [...notes, ...(pods.notes ?? []), ...admission] };

  let finding = error('no-room-left', workload, `it needs room for ${wanted}, but ${hold}`, details);
  if (pods.set.alwaysOn) {
    finding = error('always-on-does-not-fit', workload, `${wanted} must always run, but ${hold}`, details);
  } else if (together > 1) {
    finding = error('gang-does-not-fit', workload, `${wanted} must run together, but ${hold}`, details);
  }
  return unlessElsewhere(batch, fleet, { finding, cause: { kind: 'room', role: pods.set.role, most, pools } });
}

function podsBeside(
  agents: readonly DaemonSet[],
  { node, pods }: EmptyFit['fits'][number],
  requests: Resources,
): number {
  return Math.min(pods, timesFitting(requests, subtractResources(roomOf(node), agentRequestsOn(node.labels, agents))));
}

/** How many of the pods the pools hold beside more of GKE's agents. Nothing if those cost no node a pod. */
function roomBeside(agents: readonly DaemonSet[], { fit, pods }: Batch, fleet: Fleet): number | undefined {
  const counts = new Map(fit.fits.map((each) => [each.node, podsBeside(agents, each, pods.requests)]));
  if (fit.fits.every(({ node, pods: most }) => counts.get(node) === most)) return undefined;
  return mostInFleet(fleet, [...counts.keys()], (node) => counts.get(node) ?? 0);
}

export function isCrowdedOut(batch: Batch, fleet: Fleet, agents: readonly DaemonSet[]): boolean {
  const isEnough = (fit: EmptyFit['fits'][number]): boolean =>
    mostInFleet(fleet, [fit.node], () => podsBeside(agents, fit, batch.pods.requests)) >= batch.together;
  return !batch.fit.fits.some(isEnough) && (roomBeside(agents, batch, fleet) ?? Infinity) < batch.together;
}

export function noPacking(batch: Batch, { count, reasons }: Unplaced, fleet: Fleet): Diagnosis {
  const message = `the plan found no room for ${counted(count, nounOf(batch))}, though it cannot show that there is none`;
  const fitting = new Set(batch.fit.fits.map(({ node }) => node.pool));
  const usable = reasons.filter(({ pool }) => fitting.has(pool));
  const pools = fleet.titlesOf(kindsOf(batch));
  const { role } = batch.pods.set;
  const most = roomBeside(fleet.agents, batch, fleet) ?? Infinity;
  if (most < batch.together) {
    const crowded = `it fits only if GKE's agents request less than they usually do: beside them there is room for ${counted(most, nounOf(batch))}`;
    return {
      finding: warning('needs-room-of-agents', batch.workload, crowded, { notes: reasonNotes(usable, fleet) }),
      cause:
        most > 0
          ? { kind: 'room', role, most, pools }
          : { kind: 'no-node', role, requests: batch.pods.requests, reasons: usable },
    };
  }
  return {
    finding: warning('no-packing-found', batch.workload, message, {
      notes: [...reasonNotes(usable, fleet), ...(batch.pods.notes ?? [])],
    }),
    cause: { kind: 'room', role, most: batch.together - 1, pools },
  };
}

/** A packing is in hand, but kube-scheduler would not come to it. */
export function tooTight(batch: Batch, fleet: Fleet): Diagnosis {
  const message =
    'it has room only if pods are packed with care, but kube-scheduler gives each the emptiest node as it arrives';
  const pools = fleet.titlesOf(kindsOf(batch));
  return {
    finding: warning('needs-tight-packing', batch.workload, message),
    cause: { kind: 'room', role: batch.pods.set.role, most: batch.together - 1, pools },
  };
}

/** A pool whose nodes are unknown may have the room that the others lack. */
export function unlessElsewhere({ workload, template }: Batch, fleet: Fleet, diagnosis: Diagnosis): Diagnosis {
  if (namedPools(template, fleet).length > 0) return diagnosis;
  const { nodeSelector = {}, tolerations } = template.spec;
  const pool = fleet.opaque.find(
    ({ labels, taints }) =>
      !untoleratedTaint(tolerations, taints) &&
      Object.entries(nodeSelector).every(([key, value]) => (labels[key] ?? value) === value),
  );
  if (!pool) return diagnosis;
  const message = `it could run only in pool ${show(pool.title)}, whose nodes are unknown: ${pool.why}`;
  return { finding: warning('placement-undecided', workload, message), reportedAt: [pool.subject] };
}
