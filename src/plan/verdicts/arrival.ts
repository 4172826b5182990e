// A packing is made with every pod in view. In a cluster they arrive in turn: each takes the emptiest node that will
// have it, and a node is added only for those that are left.
import { groupBy, sumOf } from '../../api/collections';
import { addResources, subtractResources, timesFitting } from '../../scheduling/resources';
import { poolsOf, roomOf } from './fits';
import { acceptsPod, loadOf, shareOf } from './nodes';
import type { ClusterSnapshot } from './snapshot';
import { type PackedNode } from './batch';
import { type Batch } from './batch';
import { isMovable } from './spreading';

/** The work grows with pods times nodes. Beyond these, the packing stands. */
const MAX_PODS = 200;
const MAX_NODES = 50;

export interface Arrival {
  readonly snapshot: ClusterSnapshot;
  /** The batches that did not all find room. They take none. */
  readonly left: readonly Batch[];
}

/** Undefined if there are too many pods or nodes to follow. */
export function arriveInTurn(batches: readonly Batch[], start: ClusterSnapshot): Arrival | undefined {
  if (sumOf(batches, ({ count }) => count) > MAX_PODS) return undefined;
  let snapshot = start;
  const left: Batch[] = [];
  // Sets that share their domains, such as a leader and its workers, are told apart from others only within one packing.
  for (const turn of groupBy(batches, (batch) => (batch.pods.set.exclusive ? batch.workload : batch)).values()) {
    if (snapshot.nodes.length > MAX_NODES) return undefined;
    const after = turn[0].pods.set.exclusive ? withPacked(turn, snapshot) : arrive(turn[0], snapshot);
    if (after) snapshot = after;
    else left.push(...turn);
  }
  // Pods whose affinity or spread counts later ones wait for them.
  const mayHaveWaited = left.length < batches.length && !left.every(isMovable);
  return mayHaveWaited ? arriveInTurn(left, snapshot) : { snapshot, left };
}

/** The first of a job's batches that does not find room as it arrives, given that a packing of them is in hand. */
export function leftOnArrival(batches: readonly Batch[], snapshot: ClusterSnapshot): Batch | undefined {
  const [first, second] = batches;
  if (!first || second || !needsOnlyRoom(first, snapshot)) return arriveInTurn(batches, snapshot)?.left[0];
  // Equal pods that need only room find as much of it in any order, and all of it in pools that they have to themselves.
  const pools = poolsOf(first.fit.kinds);
  const isShared = snapshot.nodes.some(({ kind, pods }) => pods.length > 0 && pools.has(kind.pool));
  return isShared && snapshot.packQuickly(batches).unplaced.size > 0 ? first : undefined;
}

function needsOnlyRoom(batch: Batch, { nodes }: ClusterSnapshot): boolean {
  const repels = ({ template }: Batch): boolean => Boolean(template.spec.affinity?.podAntiAffinity);
  return isMovable(batch) && !nodes.some(({ pods }) => pods.some((each) => repels(each.batch)));
}

function arrive(batch: Batch, before: ClusterSnapshot): ClusterSnapshot | undefined {
  const isPlain = needsOnlyRoom(batch, before);
  const loadWith = (node: PackedNode): number => loadOf(node) + shareOf(batch, node.kind);
  const nodes = before.nodes.filter(({ kind }) => acceptsPod(kind, batch.template));
  let { count } = batch;
  while (count > 0) {
    const now = isPlain ? undefined : before.with({ nodes });
    const emptiest = nodes
      .filter((node) => hasRoom(node, batch))
      .sort((a, b) => loadWith(a) - loadWith(b))
      .find((node) => now?.takesOne(batch, node) ?? true);
    if (!emptiest) break;
    nodes[nodes.indexOf(emptiest)] = { ...emptiest, pods: [...emptiest.pods, { batch, count: 1 }] };
    count--;
  }
  const snapshot = before.with({ nodes });
  if (count === 0) return snapshot;
  return withPacked([{ ...batch, count, together: Math.min(count, batch.together) }], snapshot);
}

function withPacked(batches: readonly Batch[], snapshot: ClusterSnapshot): ClusterSnapshot | undefined {
  const packing = snapshot.packQuickly(batches);
  return packing.unplaced.size === 0 ? snapshot.with(packing) : undefined;
}

function hasRoom({ kind, pods }: PackedNode, { pods: { requests } }: Batch): boolean {
  const used = addResources(...pods.flatMap(({ batch, count }) => Array(count).fill(batch.pods.requests)));
  return timesFitting(requests, subtractResources(roomOf(kind), used)) > 0;
}
