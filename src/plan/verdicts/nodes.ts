// Small questions about one node.
import { obtain, sumOf } from '../../api/collections';
import type { PodTemplate } from '../../api/kubernetes';
import type { EmptyNode } from '../../scheduling/problem';
import { selectsNode } from '../../scheduling/selectors';
import { untoleratedTaint } from '../../scheduling/taints';
import type { Batch, PackedNode } from './batch';

export function acceptsPod({ labels, taints }: EmptyNode, { spec }: PodTemplate): boolean {
  return selectsNode(spec, labels) && !untoleratedTaint(spec.tolerations, taints);
}

const kindKeys = new WeakMap<EmptyNode, string>();

/** Equal for the same kind of node, whatever DaemonSets it was worked out with. */
export function kindKey(node: EmptyNode): string {
  return obtain(kindKeys, node, () => `${node.pool} ${node.offering.gkePool} ${node.zone}`);
}

/** The largest share that a pod takes of any of a node's resources. */
export function shareOf({ pods: { requests } }: Batch, { allocatable }: EmptyNode): number {
  return Math.max(...Object.entries(requests).map(([resource, amount]) => amount / allocatable[resource] || 0));
}

export function loadOf({ kind, pods }: PackedNode): number {
  return sumOf(pods, ({ batch, count }) => count * shareOf(batch, kind));
}
