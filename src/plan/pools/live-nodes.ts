// gcloud lists the size that a pool was made with. The Nodes in a dump of the cluster show the size that it has.
import { groupBy, sumOf } from '../../api/collections';
import type { Node } from '../../api/kubernetes';
import { GKE_POOL_LABEL, ZONE_LABEL } from '../../api/labels';
import { type Finding, info } from '../../checks/finding';
import type { ObjectSet, Rendered } from '../../checks/objects';
import { counted } from '../../checks/wording';
import type { KnownPool } from './known-pool';

/** Gives each pool that does not autoscale the size that its Nodes show, if the input has the cluster's Nodes. */
export function sizedByNodes(
  listed: readonly KnownPool[],
  objects: ObjectSet,
): { pools: readonly KnownPool[]; findings: Finding[] } {
  const all = objects.ofKind<Node>({ group: '', kind: 'Node' });
  const byPool = groupBy(all, ({ object }) => object.metadata.labels?.[GKE_POOL_LABEL]);
  if (!listed.some(({ name }) => byPool.has(name))) return { pools: listed, findings: [] };

  const findings: Finding[] = [];
  const pools = listed.flatMap((pool) => {
    if (!pool.listed || pool.listed.autoscaling?.enabled) return pool;
    const nodes = (byPool.get(pool.name) ?? []).filter(takesPods);
    if (nodes.length !== pool.maxNodes) {
      const message = `it is planned with the ${counted(nodes.length, 'schedulable Node')} that the input has of it, not the ${pool.maxNodes} that it was made with`;
      findings.push(info('pool-sized-by-nodes', pool, message));
    }
    return nodes.length === 0 ? [] : { ...pool, ...sizeOf(nodes, pool), opaque: pool.listed.unmodelled };
  });
  return { pools, findings };
}

/** An upgrade or a resize leaves cordoned Nodes about for a while. */
function takesPods({ object }: Rendered<Node>): boolean {
  return !object.spec?.unschedulable && !object.metadata.deletionTimestamp;
}

function sizeOf(nodes: readonly Rendered<Node>[], { zones }: KnownPool): Partial<KnownPool> {
  const size = { minNodes: nodes.length, maxNodes: nodes.length };
  const byZone = groupBy(nodes, ({ object }) => object.metadata.labels?.[ZONE_LABEL]);
  const counts = zones
    .map((zone): [string, number] => [zone, byZone.get(zone)?.length ?? 0])
    .filter(([, count]) => count > 0)
    // The largest first, since advice to grow a pool starts from its first zone.
    .sort(([, a], [, b]) => b - a);
  if (sumOf(counts, ([, count]) => count) < nodes.length) return { ...size, limitedByZone: false };
  return { ...size, zones: counts.map(([zone]) => zone), nodesByZone: Object.fromEntries(counts) };
}
