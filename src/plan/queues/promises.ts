// Holds the quota that queues promise against what the pools can deliver.
import { distinct, someOf, sumOf } from '../../api/collections';
import { GPU_RESOURCE, TPU_RESOURCE } from '../../api/labels';
import { type Finding, warning } from '../../checks/finding';
import { named } from '../../checks/wording';
import { RESOURCE_FLAVOR, type ResourceFlavorObject } from '../../api/kueue';
import type { EmptyNode } from '../../scheduling/problem';
import { describeAmount } from '../../scheduling/resources';
import { selectsNode } from '../../scheduling/selectors';
import type { Assessment } from '../assessment';
import { mostInFleet } from '../pools/limits';
import { roomOf } from '../verdicts/fits';
import { titleOf } from '../workload';
import { slotOf } from './quotas';

const RESOURCES = ['cpu', 'memory', GPU_RESOURCE, TPU_RESOURCE];

export function* brokenPromises({
  scene: { objects, fleet },
  baseline: { snapshot: baseline, queueing },
}: Assessment): Iterable<Finding> {
  if (!fleet.isKnown) return;
  const accounts = [...queueing.accounts.queues.values(), ...queueing.accounts.cohorts];
  const flavors = objects.ofKind<ResourceFlavorObject>(RESOURCE_FLAVOR).map(({ object, subject }) => {
    const selects = (node: EmptyNode): boolean => selectsNode({ nodeSelector: object.spec?.nodeLabels }, node.labels);
    return { name: object.metadata.name, subject, selects, kinds: baseline.kinds.filter(selects) };
  });

  for (const flavor of flavors) {
    // A flavor with no labels holds the quota of all the others that its nodes serve.
    const within = flavors.filter(({ kinds }) => kinds.length > 0 && kinds.every(flavor.selects));
    const promised = (resource: string, among: typeof flavors): number =>
      sumOf(among, ({ name }) => sumOf(accounts, (account) => account.quota(slotOf(name, resource)).nominal));
    const offered = RESOURCES.filter((resource) => promised(resource, [flavor]) > 0);
    if (flavor.kinds.length === 0) {
      if (offered.length > 0) {
        yield warning('flavor-has-no-pool', flavor, 'queues have quota in it, but no pool has its nodeLabels');
      }
      continue;
    }
    // Flavors over the very same nodes share one finding.
    if (within.find(({ kinds }) => kinds.length === flavor.kinds.length) !== flavor) continue;

    const nodes = baseline.nodes.filter(({ kind }) => flavor.selects(kind));
    const unqueued = nodes.flatMap(({ pods }) => pods).filter(({ batch }) => !batch.assignment);
    const notes = RESOURCES.flatMap((resource) => {
      const holds = mostInFleet(fleet, flavor.kinds, (node) => roomOf(node)[resource] ?? 0);
      const taken = sumOf(unqueued, ({ batch, count }) => count * (batch.pods.requests[resource] ?? 0));
      const quota = promised(resource, within);
      if (quota <= holds - taken) return [];
      const [total, left, all] = [quota, holds - taken, holds].map((amount) => describeAmount(resource, amount));
      return `the nominal quotas add up to ${total}, but there is ${taken > 0 ? `${left} left of ${all}` : all}`;
    });
    if (notes.length === 0) continue;
    const holders = distinct(unqueued.map(({ batch }) => titleOf(batch.workload)));
    if (holders.length > 0) notes.push(`always-on pods outside the queues take room there: ${someOf(holders)}`);
    const pools = fleet.titlesOf(flavor.kinds);
    const message = `queues promise more than ${named('pool', pools)} can hold, so admitted jobs may stay Pending`;
    yield warning('quota-exceeds-pools', flavor, message, { notes });
  }
}
