import { groupBy, someOf, sumOf } from '../api/collections';
import { RESERVATION_LABEL } from '../api/labels';
import { HOURS_IN_A_MONTH } from '../catalog/disk-prices';
import type { Prices } from '../catalog/prices';
import { error, type Finding, warning } from '../checks/finding';
import type { EmptyNode } from '../scheduling/problem';
import type { Fleet } from './pools/fleet';
import { type FleetPool } from './pools/fleet-pool';
import { mostInPool } from './pools/limits';
import type { HourlyCost, MonthlyCost, PlanCost } from './report';
import { type PackedNode } from './verdicts/batch';
import { type Batch } from './verdicts/batch';
import { loadOf, shareOf } from './verdicts/nodes';

/** An unknown price is a term of its own, so that no sum can pass it off as zero. */
export function total(prices: Iterable<number | undefined>): HourlyCost {
  const all = [...prices];
  const atLeast = Number(sumOf(all, (price) => price ?? 0).toFixed(4));
  return all.includes(undefined) ? { atLeast } : { dollars: atLeast, atLeast };
}

export function monthOf({ dollars, atLeast }: HourlyCost): MonthlyCost {
  const month = Number((atLeast * HOURS_IN_A_MONTH).toFixed(2));
  return dollars === undefined ? { atLeast: month } : { dollars: month, atLeast: month };
}

export function costOfNodes(nodes: readonly PackedNode[]): HourlyCost {
  return total(nodes.map(({ kind }) => kind.hourlyCost));
}

/** Splits a node's whole price among its pods, each by the largest share that it takes of any resource. */
export function sharesOf(node: PackedNode): { batch: Batch; price?: number }[] {
  const { kind, pods } = node;
  const rate = kind.hourlyCost && kind.hourlyCost / loadOf(node);
  return pods.map(({ batch, count }) => ({ batch, price: rate && rate * count * shareOf(batch, kind) }));
}

/** What pools cost when they are full, as terms for `total`. */
export function maximumOf(pools: readonly FleetPool[], { nodes }: Pick<Fleet, 'nodes'>): (number | undefined)[] {
  return pools.flatMap((pool) => {
    const most = (value: (node: EmptyNode) => number): number => mostInPool(pool, nodes, value);
    const known = most(({ hourlyCost }) => hourlyCost ?? 0);
    if (known === Infinity) return [undefined];
    return most(({ hourlyCost }) => (hourlyCost === undefined ? 1 : 0)) > 0 ? [known, undefined] : [known];
  });
}

/** A reservation is billed whether it is used or not. Its size is taken to be the pool's maximum. */
export function isReserved({ offerings }: FleetPool): boolean {
  return offerings.some(({ labels }) => labels[RESERVATION_LABEL]);
}

/** What a reserved pool's machines cost an hour, all of them. An idle machine has no boot disk. */
export function reservedPriceOf(pool: FleetPool, { nodes }: Fleet): number | undefined {
  const bare = (node: EmptyNode): EmptyNode => ({ ...node, hourlyCost: node.offering.hourlyPrice });
  return total(maximumOf([pool], { nodes: nodes.map(bare) })).dollars;
}

/** What the reserved machines of these pools cost that are not among the nodes, as terms for `total`. */
export function idleReservations(
  pools: readonly FleetPool[],
  nodes: readonly PackedNode[],
  fleet: Fleet,
): (number | undefined)[] {
  const byPool = groupBy(nodes, ({ kind }) => kind.pool);
  return pools.filter(isReserved).map((pool) => {
    const dollars = reservedPriceOf(pool, fleet);
    const used = total((byPool.get(pool.name) ?? []).map(({ kind }) => kind.offering.hourlyPrice));
    return dollars === undefined ? undefined : Math.max(0, dollars - used.atLeast);
  });
}

/** `$12.30`, `at least $12.30` or `unknown`. */
export function describeCost({ dollars, atLeast }: HourlyCost): string {
  const amount = `$${atLeast.toFixed(atLeast > 0 && atLeast < 0.095 ? 3 : 2)}`;
  if (dollars !== undefined) return amount;
  return atLeast > 0 ? `at least ${amount}` : 'unknown';
}

export function budgetFindings(
  subject: string,
  { budget, alwaysOn, allAtOnce, maximum }: PlanCost,
  notes: string[],
): Finding[] {
  if (budget === undefined) return [];
  const about = { subject };
  const limit = `the budget is ${describeCost(total([budget]))}`;
  if (alwaysOn.atLeast > budget) {
    return [
      error('over-budget', about, `the always-on nodes cost ${describeCost(alwaysOn)} an hour, but ${limit}`, {
        notes,
      }),
    ];
  }
  if (allAtOnce.atLeast > budget) {
    return [
      error('over-budget', about, `everything at once costs ${describeCost(allAtOnce)} an hour, but ${limit}`, {
        notes,
      }),
    ];
  }
  if (maximum.atLeast > budget) {
    return [
      warning(
        'pools-can-exceed-budget',
        about,
        `at their maximum the pools cost ${describeCost(maximum)} an hour, but ${limit}`,
        { notes },
      ),
    ];
  }
  if (maximum.dollars !== undefined) return [];
  return [
    warning('budget-undecided', about, `${limit}, but what the pools cost at their maximum is not known`, { notes }),
  ];
}

/** A misspelt price would otherwise leave the list price in force, under the heading "your prices". */
export function unusedPrices(subject: string, prices: Prices): Finding[] {
  const { places, help } = prices._unused();
  if (places.length === 0) return [];
  const message = `these prices are not used, since the catalog lacks their name or region: ${someOf(places)}`;
  return [warning('price-not-used', { subject }, message, { help })];
}
