// What a namespace's ResourceQuotas allow of pods.
import { sumOf } from '../../../api/collections';
import type { Quantity } from '../../../api/kubernetes';
import { error, type Finding } from '../../../checks/finding';
import { counted, show } from '../../../checks/wording';
import { tryParseQuantity } from '../../../scheduling/quantity';
import { describeAmount, parseResources } from '../../../scheduling/resources';
import { containersOf } from '../../../workloads/pod-checks';
import { byStage, togetherOf } from '../../../workloads/pod-set';
import { type Candidate, type Outcomes, record } from '../../outcome';
import type { Pods } from '../../pods';
import type { Policies } from '../../policies';
import { type Workload } from '../../workload';
import { podLimits, unlessGuessed } from './limit-ranges';
import { countedBy } from './quota-scopes';

interface Meter {
  readonly side: 'limits' | 'requests';
  readonly resource: string;
  readonly allowed: number;
  readonly neededBy: (group: readonly Pods[]) => number;
}

/** How one line of a ResourceQuota counts pods. */
function meterOf(key: string, hard: Quantity): Meter {
  const side = key.startsWith('limits.') ? 'limits' : 'requests';
  const resource = key.replace(/^(requests\.|limits\.|count\/(?=pods$))/, '');
  const each = (pods: Pods): number => (side === 'limits' ? podLimits(pods) : pods.requests)[resource] ?? 0;
  const neededBy = (group: readonly Pods[]): number => sumOf(group, (pods) => togetherOf(pods.set) * each(pods));
  return { side, resource, allowed: parseResources({ [resource]: hard })[resource], neededBy };
}

/** Sets that need not run together are each judged alone. */
function groupsOf(all: readonly Pods[]): Pods[][] {
  const together = all.filter(({ set }) => set.alwaysOn || set.gang);
  return [
    ...byStage(together, ({ set }) => set),
    ...all.filter((pods) => !together.includes(pods)).map((pods) => [pods]),
  ];
}

/** Always-on pods, which must come first, hold their part of a ResourceQuota and never give it back. */
export function claimResourceQuotas(candidates: readonly Candidate[], policies: Policies): Outcomes {
  const held = new Map<string, number>();
  const outcomes: Outcomes = new Map();
  for (const [workload, all] of candidates) {
    const claims = policies.resourceQuotasIn(workload.namespace).flatMap((quota) =>
      Object.entries(quota.spec?.hard ?? {}).map(([key, hard]) => {
        const { name } = quota.metadata;
        const { resource, allowed, neededBy } = meterOf(key, hard);
        const id = [workload.namespace, name, key].join();
        const [before, needed] = [held.get(id) ?? 0, Math.max(...groupsOf(countedBy(quota, all)).map(neededBy))];
        const message = `it takes ${describeAmount(resource, needed)} beside the ${describeAmount(resource, before)} of always-on pods, but ResourceQuota ${show(name)} has ${key}: ${hard}`;
        return { id, total: before + needed, allowed, message };
      }),
    );
    const refused = claims.find(({ total, allowed }) => total > allowed);
    if (refused && !workload.created) {
      record(outcomes, workload, {
        diagnosis: { finding: error('resource-quota-refuses', workload, refused.message) },
      });
    } else if (all.every(({ set }) => set.alwaysOn)) claims.forEach(({ id, total }) => held.set(id, total));
  }
  return outcomes;
}

/** The objects that stand between a workload and its pods. */
const MADE_BY: Record<string, string | undefined> = { CronJob: 'Job', JobSet: 'Job', Deployment: 'ReplicaSet' };

/** The lines of a quota that count the workload or what it makes, without their API group. */
function countKeysOf({ kind }: Workload): string[] {
  return [kind, MADE_BY[kind] ?? []].flat().map((each) => `count/${each.toLowerCase()}s`);
}

export function* resourceQuotaFaults(workload: Workload, all: readonly Pods[], policies: Policies): Iterable<Finding> {
  for (const object of policies.resourceQuotasIn(workload.namespace)) {
    const { metadata, spec } = object;
    const within = countedBy(object, all);
    const groups = groupsOf(within);
    const containers = within.flatMap(({ template }) => (template.spec.resources ? [] : containersOf(template.spec)));
    const quota = `ResourceQuota ${show(metadata.name)}`;
    for (const [key, hard] of Object.entries(spec?.hard ?? {})) {
      if (
        tryParseQuantity(hard) === 0n &&
        within.length > 0 &&
        countKeysOf(workload).includes(key.replace(/\.(apps|batch|jobset.x-k8s.io)$/, ''))
      ) {
        yield error('resource-quota-refuses', workload, `${quota} has ${key}: 0, so it allows no such object`);
      }
      const { side, resource, allowed, neededBy } = meterOf(key, hard);
      const silent = containers.filter(({ resources }) => resources?.[side]?.[resource] === undefined);
      for (const { name } of resource === 'cpu' || resource === 'memory' ? silent : []) {
        const message = `container ${show(name)} has no ${side}.${resource}, which ${quota} demands of every container`;
        const help = 'set it, or give the namespace a LimitRange with a default';
        const isGuessed = within.some(({ guessed }) => guessed?.includes(name));
        yield unlessGuessed(error('resource-quota-refuses', workload, message, { help }), isGuessed);
      }
      for (const group of groups) {
        const needed = neededBy(group);
        if (needed <= allowed) continue;
        const pods = counted(
          sumOf(group, ({ set }) => togetherOf(set)),
          'pod',
        );
        const need =
          resource === 'pods'
            ? `it runs ${pods} at once`
            : `it takes ${describeAmount(resource, needed)} to run ${pods}`;
        const message = `${need}, but ${quota} has ${key}: ${hard}`;
        yield error('resource-quota-refuses', workload, message);
      }
    }
  }
}
