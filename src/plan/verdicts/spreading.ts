// Left alone, kube-scheduler sends each pod to the emptiest node, and so splits up the room that a packing keeps whole.
import { groupBy } from '../../api/collections';
import { addResources, type Resources, subtractResources, timesFitting } from '../../scheduling/resources';
import { roomOf } from './fits';
import { type PackedNode } from './batch';
import { type Batch } from './batch';
import { acceptsPod, shareOf } from './nodes';

/** The work grows with pods times nodes. A larger pool keeps its packing. */
const MAX_NODES = 200;

interface Bin {
  readonly node: PackedNode;
  readonly pods: Batch[];
  used: Resources;
  load: number;
}

/** Only pods that care for nothing but a node's labels and room can be moved without asking the core. */
export function isMovable({ template: { spec } }: Batch): boolean {
  const takesHostPort = spec.containers.some(({ ports = [] }) => ports.some(({ hostPort }) => hostPort));
  const { podAffinity, podAntiAffinity } = spec.affinity ?? {};
  return !(takesHostPort || spec.hostNetwork || podAffinity || podAntiAffinity || spec.topologySpreadConstraints);
}

/** The same nodes and pods, with each pool's pods spread over its nodes. */
export function spreadOut(nodes: readonly PackedNode[]): PackedNode[] {
  const pools = [...groupBy(nodes, ({ kind }) => kind.pool).values()];
  return pools.flatMap((ofPool) => (ofPool.length > MAX_NODES ? undefined : spreadPool(ofPool)) ?? ofPool);
}

/** Undefined if the pods fit only as they were packed. */
function spreadPool(nodes: readonly PackedNode[]): PackedNode[] | undefined {
  const bins = nodes.map((node): Bin => ({ node, pods: [], used: {}, load: 0 }));
  const put = (batch: Batch, bin: Bin): void => {
    bin.pods.push(batch);
    bin.used = addResources(bin.used, batch.pods.requests);
    bin.load += shareOf(batch, bin.node.kind);
  };
  const movable: Batch[] = [];
  for (const bin of bins) {
    for (const batch of bin.node.pods.flatMap(({ batch: each, count }) => Array<Batch>(count).fill(each))) {
      if (isMovable(batch)) movable.push(batch);
      else put(batch, bin);
    }
  }

  const { kind } = nodes[0];
  for (const batch of movable.sort((a, b) => shareOf(b, kind) - shareOf(a, kind))) {
    const takes = ({ node, used }: Bin): boolean =>
      acceptsPod(node.kind, batch.template) &&
      timesFitting(batch.pods.requests, subtractResources(roomOf(node.kind), used)) > 0;
    const emptiest = bins.sort((a, b) => a.load - b.load).find(takes);
    if (!emptiest) return undefined;
    put(batch, emptiest);
  }
  return bins.map(({ node, pods }) => ({ ...node, pods: pods.map((batch) => ({ batch, count: 1 })) }));
}
