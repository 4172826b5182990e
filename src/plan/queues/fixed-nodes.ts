import type { ResourceFlavorObject } from '../../api/kueue';
import { offeringsOf } from '../../catalog/offerings';
import type { Finding } from '../../checks/finding';
import type { ObjectSet } from '../../checks/objects';
import { topologyWithoutProvisioning } from '../../kueue/rules/flavors';
import { selectsNode } from '../../scheduling/selectors';
import type { KnownPool } from '../pools/known-pool';

const CODE = 'topology-does-not-scale';

/** Kueue's rules see no pools, and so warn that a topology needs its nodes to exist even where they always do. */
export function settledByPools(
  findings: readonly Finding[],
  objects: ObjectSet,
  pools: readonly KnownPool[],
): Finding[] {
  if (!findings.some(({ code }) => code === CODE)) return [...findings];
  const isFixed = ({ spec }: ResourceFlavorObject): boolean => {
    const own = pools.filter((pool) =>
      offeringsOf(pool).some(({ labels }) => selectsNode({ nodeSelector: spec?.nodeLabels }, labels)),
    );
    return own.length > 0 && own.every(({ minNodes, maxNodes }) => minNodes >= maxNodes);
  };
  const keyOf = ({ subject, message }: Finding): string => `${subject} ${message}`;
  const standing = new Set([...topologyWithoutProvisioning(objects, isFixed)].map(keyOf));
  return findings.filter((finding) => finding.code !== CODE || standing.has(keyOf(finding)));
}
