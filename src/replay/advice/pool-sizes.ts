// How large a setup's pools are, and what part of each its queues have.
import { RESOURCE_FLAVOR, type ResourceFlavorObject } from '../../api/kueue';
import { GPU_RESOURCE, TPU_RESOURCE } from '../../api/labels';
import { ObjectSet } from '../../checks/objects';
import type { Fleet } from '../../plan/pools/fleet';
import { mostInFleet } from '../../plan/pools/limits';
import { slotOf } from '../../plan/queues/quotas';
import { roomOf } from '../../plan/verdicts/fits';
import type { EmptyNode } from '../../scheduling/problem';
import { type Resources } from '../../scheduling/resources';
import { emptyNodes } from '../../scheduling/solve';
import { assessmentOf } from '../run';
import type { Setup } from '../setup';

/** A ClusterQueue's nominal quota in a pool's flavor, as a part of the whole pool. */
export interface QuotaShare {
  readonly queue: string;
  readonly pool: string;
  /** From 0 to 1. */
  readonly share: number;
}

/** A pool as quotas count it: in nodes of its first machine type. */
export interface PoolSize {
  readonly node: EmptyNode;
  /** Infinite if it has no limit. */
  readonly maxNodes: number;
  /** What one node has for jobs. */
  readonly room: Resources;
}

/** By the pool's name. */
export function poolSizesOf(setup: Setup, fleet = assessmentOf(setup).scene.fleet): Map<string, PoolSize> {
  const { snapshot } = assessmentOf(setup).baseline;
  const daemonSets = snapshot.daemonSets.filter((each) => !snapshot.fleet.agents.includes(each));
  const nodes = emptyNodes({ pools: fleet.pools, daemonSets });
  return new Map(
    fleet.titlesOf(nodes).map((title) => {
      const own = nodes.filter((node) => fleet.poolOf(node).title === title);
      const [{ machineType }] = fleet.poolOf(own[0]).offerings;
      const node = own.find(({ offering }) => offering.machineType === machineType) ?? own[0];
      return [title, { node, maxNodes: mostInFleet(fleet, own, () => 1), room: roomOf(node) }];
    }),
  );
}

/** Each queue's part of each pool that has a limit and a flavor of its own: of its accelerators, or else of its CPU. */
export function quotaSharesOf(setup: Setup): (QuotaShare & { readonly flavor: string; readonly resource: string })[] {
  const { scene, baseline } = assessmentOf(setup);
  const sizes = poolSizesOf(setup);
  return [...poolsOfFlavors(scene.objects, scene.fleet)].flatMap(([flavor, pool]) => {
    const { room, maxNodes } = sizes.get(pool) as PoolSize;
    return [...baseline.queueing.accounts.queues].flatMap(([queue, { quotas }]) => {
      const resource = [GPU_RESOURCE, TPU_RESOURCE, 'cpu'].find(
        (name) => room[name] && quotas.has(slotOf(flavor, name)),
      );
      if (!resource || !(maxNodes > 0 && maxNodes < Infinity)) return [];
      return {
        queue,
        pool,
        flavor,
        resource,
        share: Number(quotas.get(slotOf(flavor, resource))?.nominal) / (room[resource] * maxNodes),
      };
    });
  });
}

/** The flavors whose labels select the nodes of one pool and no other. */
export function poolsOfFlavors(objects: ObjectSet, fleet: Fleet): Map<string, string> {
  return new Map(
    objects.ofKind<ResourceFlavorObject>(RESOURCE_FLAVOR).flatMap(({ object: { metadata, spec } }) => {
      const wanted = Object.entries(spec?.nodeLabels ?? {});
      const titles = fleet.titlesOf(
        fleet.nodes.filter(({ labels }) => wanted.every(([key, value]) => labels[key] === value)),
      );
      return titles.length === 1 ? [[metadata.name, titles[0]] as const] : [];
    }),
  );
}
