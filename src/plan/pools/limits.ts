// The most that pools can hold, within their limits and their pod ranges.
import { type Offering } from '../../api/cloud';
import { groupBy, obtain, sumOf } from '../../api/collections';
import { resourcesOf } from '../../scheduling/model/amounts';
import type { EmptyNode, Pool } from '../../scheduling/problem';
import { parseResources, type Resources } from '../../scheduling/resources';
import { Fleet } from './fleet';

const charges = new WeakMap<Offering, Resources>();

/** What a node counts against its pool's limits. */
export function chargeOf({ offering }: EmptyNode): Resources {
  return obtain(charges, offering, () => ({ ...parseResources(offering.capacity), nodes: 1 }));
}

/** How many nodes of this one kind a pool's limits allow. */
function mostNodes(pool: Pool, node: EmptyNode): number {
  const charge = chargeOf(node);
  const limits = Object.entries(resourcesOf(pool.limits ?? {})).filter(([resource]) => charge[resource] > 0);
  const inRange = pool.podRange ? Math.floor(pool.podRange.size / pool.podRange.perNode) : Infinity;
  return Math.min(inRange, ...limits.map(([resource, limit]) => Math.floor(limit / charge[resource])));
}

/** The kinds of node that one pool's limits allow any of, with what does not depend on the value that is summed. */
interface PoolRoom {
  readonly kinds: readonly { readonly node: EmptyNode; readonly most: number; readonly charge: Resources }[];
  readonly limits: readonly [resource: string, limit: number][];
}

/** Pools that share a pod range, or that have none. */
interface RangeRoom {
  readonly pools: readonly PoolRoom[];
  readonly addresses?: {
    /** How many of the smallest blocks are left, and what share of its own block that is to each kind of node. */
    readonly blocks: number;
    readonly shares: readonly { readonly node: EmptyNode; readonly share: number }[];
  };
}

type Value = (node: EmptyNode) => number;

function poolRoomOf(pool: Pool, kinds: readonly EmptyNode[]): PoolRoom {
  return {
    kinds: kinds
      .filter((node) => node.pool === pool.name)
      .map((node) => ({ node, most: mostNodes(pool, node), charge: chargeOf(node) }))
      .filter(({ most }) => most > 0),
    limits: Object.entries(resourcesOf(pool.limits ?? {})),
  };
}

function rangeRoomsOf(fleet: Fleet, kinds: readonly EmptyNode[]): RangeRoom[] {
  return [...groupBy(kinds, (node) => fleet.poolOf(node).podRange?.name).values()].map((sharing) => {
    const byPool = groupBy(sharing, (node) => fleet.poolOf(node));
    const pools = [...byPool].map(([pool, nodes]) => poolRoomOf(pool, nodes));
    const { podRange } = fleet.poolOf(sharing[0]);
    if (!podRange) return { pools };
    const blockOf = (node: EmptyNode): number => fleet.poolOf(node).podRange?.perNode ?? 1;
    // Blocks are powers of two, so what is too little for the smallest is of no use.
    const smallest = Math.min(...sharing.map(blockOf));
    const blocks = Math.floor(fleet.addressesFor(new Set(byPool.keys()), podRange) / smallest);
    return { pools, addresses: { blocks, shares: sharing.map((node) => ({ node, share: smallest / blockOf(node) })) } };
  });
}

function mostIn({ kinds, limits }: PoolRoom, value: Value): number {
  let [nodes, best] = [0, 0];
  const byLimit = limits.map(() => 0);
  for (const { node, most, charge } of kinds) {
    const amount = value(node);
    if (!(amount > 0)) continue;
    nodes = Math.max(nodes, most);
    best = Math.max(best, amount);
    limits.forEach(([resource, limit], index) => {
      byLimit[index] = Math.max(byLimit[index], charge[resource] ? (limit * amount) / charge[resource] : Infinity);
    });
  }
  return Math.min(nodes * best, ...byLimit);
}

/** A bound on the sum of `value` over a pool's nodes, in any mix of these kinds that its limits allow. */
export function mostInPool(pool: Pool, kinds: readonly EmptyNode[], value: Value): number {
  return mostIn(poolRoomOf(pool, kinds), value);
}

const rangeRooms = new WeakMap<Fleet, WeakMap<readonly EmptyNode[], RangeRoom[]>>();

/** The same for whole amounts, over all the pools that these kinds belong to. It is quicker for a list that it has seen. */
export function mostInFleet(fleet: Fleet, kinds: readonly EmptyNode[], value: Value): number {
  const known = obtain(rangeRooms, fleet, () => new WeakMap<readonly EmptyNode[], RangeRoom[]>());
  return sumOf(
    obtain(known, kinds, () => rangeRoomsOf(fleet, kinds)),
    ({ pools, addresses }) => {
      const byLimits = sumOf(pools, (pool) => Math.floor(mostIn(pool, value)));
      if (!addresses) return byLimits;
      const best = addresses.shares.reduce((most, { node, share }) => Math.max(most, value(node) * share), 0);
      return Math.min(byLimits, Math.floor(addresses.blocks * best));
    },
  );
}
