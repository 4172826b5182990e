// Each node takes a block of its pool's pod range, and several pools may draw on one.
import { IPv4 } from 'ipaddr.js';
import { groupBy, sumOf } from '../../api/collections';
import { podAddressesOf } from '../../catalog/hardware';
import type { PodRange } from '../../scheduling/problem';
import type { FleetPool } from './fleet-pool';
import type { KnownPool } from './known-pool';

/** Known only of a pool that gcloud has listed. */
export function podRangeOf({ listed, nodes }: KnownPool): PodRange | undefined {
  const name = listed?.networkConfig?.podIpv4CidrBlock;
  if (!name || !IPv4.isValidCIDRFourPartDecimal(name)) return undefined;
  const bits = Number(listed.podIpv4CidrSize);
  const perNode = bits ? 2 ** (32 - bits) : podAddressesOf(nodes);
  return { name, size: 2 ** (32 - IPv4.parseCIDR(name)[1]), used: 0, perNode };
}

/**
 * Gives each range what the nodes that are always there take of it.
 * @param unplanned The listed pools that the plan has no nodes of.
 */
export function inPodRanges(pools: readonly FleetPool[], unplanned: readonly KnownPool[]): FleetPool[] {
  const others = groupBy(unplanned, (spec) => podRangeOf(spec)?.name);
  const left = new Map<string, number>();
  return pools.map((pool) => {
    if (!pool.podRange) return pool;
    const { name, size, perNode } = pool.podRange;
    const used = sumOf(others.get(name) ?? [], (spec) => spec.minNodes * (podRangeOf(spec)?.perNode ?? 0));
    const free = left.get(name) ?? Math.max(0, size - used);
    // A minimum does not make addresses.
    const minNodes = Math.min(pool.minNodes, Math.floor(free / perNode));
    left.set(name, free - minNodes * perNode);
    return { ...pool, minNodes, podRange: { name, size, perNode, used } };
  });
}
