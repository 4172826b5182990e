// Pods that run at the same time, counted so that a proof takes no longer for thousands of workloads than for a few.
import { obtain } from '../../api/collections';
import type { EmptyNode } from '../../scheduling/problem';
import { exclusionsOf } from './exclusions';
import { poolsOf } from './fits';
import { type Batch } from './batch';
import { kindKey } from './nodes';

/** Batches that fit the same kinds of node. */
export interface RivalGroup {
  readonly kinds: readonly EmptyNode[];
  readonly batches: Set<Batch>;
  /** By resource, how many pods ask for each amount of it. */
  readonly sizes: Map<string, Map<number, number>>;
  /** Those that have each host port or anti-affinity, or that take domains by each label. */
  readonly holders: Map<string, Set<Batch>>;
}

export const kindsOf = ({ fit }: Batch): readonly EmptyNode[] => fit.kinds;

const reaches = new WeakMap<readonly EmptyNode[], string>();
const counted = new WeakMap<readonly Batch[], Rivals>();

export class Rivals {
  /** For a list that stays as it is. */
  public static of(batches: readonly Batch[]): Rivals {
    return obtain(counted, batches, () => new Rivals(batches));
  }

  private readonly groups = new Map<string, RivalGroup>();

  constructor(batches: readonly Batch[]) {
    for (const batch of batches) this.count(batch, 1);
  }

  public remove(batch: Batch): void {
    this.count(batch, -1);
  }

  /** Those that have nowhere to go but the pools of these kinds of node. */
  public confinedTo(own: readonly EmptyNode[]): RivalGroup[] {
    const pools = poolsOf(own);
    return [...this.groups.values()].filter(({ kinds }) => kinds === own || kinds.every(({ pool }) => pools.has(pool)));
  }

  private count(batch: Batch, sign: 1 | -1): void {
    const { fit, pods, template, together } = batch;
    const reach = obtain(reaches, fit.kinds, () => kindsOf(batch).map(kindKey).join());
    const { batches, sizes, holders } = obtain(this.groups, reach, () => ({
      kinds: kindsOf(batch),
      batches: new Set<Batch>(),
      sizes: new Map(),
      holders: new Map(),
    }));
    const keys = [...exclusionsOf(template).keys(), ...(pods.set.exclusive ? [pods.set.exclusive.label] : [])];
    for (const members of [batches, ...keys.map((key) => obtain(holders, key, () => new Set<Batch>()))]) {
      if (sign > 0) members.add(batch);
      else members.delete(batch);
    }
    for (const [resource, size] of Object.entries(pods.requests).filter(([, amount]) => amount > 0)) {
      const counts = obtain(sizes, resource, () => new Map<number, number>());
      counts.set(size, (counts.get(size) ?? 0) + sign * together);
    }
  }
}
