// What a namespace's LimitRanges allow of a pod and its containers.
import type { ResourceList } from '../../../api/kubernetes';
import { error, type Finding, warning } from '../../../checks/finding';
import { show } from '../../../checks/wording';
import { tryParseQuantity } from '../../../scheduling/quantity';
import { podRequests } from '../../../scheduling/requests';
import { formatAmount, parseResources, type Resources } from '../../../scheduling/resources';
import { containersOf } from '../../../workloads/pod-checks';
import type { Pods } from '../../pods';
import type { Policies } from '../../policies';
import { mapContainers, type Workload } from '../../workload';

export function podLimits({ template }: Pods): Resources {
  return podRequests(
    mapContainers(template.spec, (each) => ({ ...each, resources: { limits: each.resources?.limits } })),
  );
}

/** A mesh's install may give its proxy other resources than the usual ones, so a refusal of those has no proof. */
export function unlessGuessed(refusal: Finding, isGuessed = false): Finding {
  if (!isGuessed) return refusal;
  return warning('placement-undecided', refusal, `${refusal.message}, unless the mesh's install sizes it to suit`, {
    help: "size the proxy with the mesh's annotations on the pods, or acknowledge this",
  });
}

export function* limitRangeFaults(workload: Workload, pods: Pods, policies: Policies): Iterable<Finding> {
  for (const { name, type, min, max, maxLimitRequestRatio = {} } of policies.limitsIn(workload.namespace)) {
    const subjects =
      type === 'Pod'
        ? [
            {
              what: 'the pod',
              requests: pods.requests,
              limits: podLimits(pods),
              isGuessed: Boolean(pods.guessed?.length),
            },
          ]
        : containersOf(pods.template.spec).map((container) => ({
            what: `container ${show(container.name)}`,
            requests: parseResources(container.resources?.requests),
            limits: parseResources(container.resources?.limits),
            isGuessed: pods.guessed?.includes(container.name),
          }));
    for (const { what, requests, limits, isGuessed } of type === 'Pod' || type === 'Container' ? subjects : []) {
      for (const [resource, ratio] of Object.entries(maxLimitRequestRatio)) {
        if (limits[resource] * 1000 <= requests[resource] * Number(tryParseQuantity(ratio))) continue;
        const [limit, request] = [limits, requests].map((each) =>
          each[resource] ? formatAmount(resource, each[resource]) : 'missing',
        );
        const has = `the ${resource} limit of ${what} is ${limit} and its request is ${request}`;
        const message = `${has}, but LimitRange ${show(name)} wants a ratio of at most ${ratio}`;
        yield unlessGuessed(error('limit-range-refuses', workload, message), isGuessed);
      }
      const [low] = bounds(min).filter(([resource, bound]) => !(requests[resource] >= bound));
      const [high] = bounds(max).filter(([resource, bound]) => !(limits[resource] <= bound));
      if (!low && !high) continue;
      const [resource, bound] = low ?? high;
      const amount = (low ? requests : limits)[resource];
      const has = `the ${resource} ${low ? 'request' : 'limit'} of ${what} is ${amount ? formatAmount(resource, amount) : 'missing'}`;
      const wants = `${low ? 'at least' : 'at most'} ${formatAmount(resource, bound)}`;
      const message = `${has}, but LimitRange ${show(name)} wants ${wants}`;
      yield unlessGuessed(error('limit-range-refuses', workload, message), isGuessed);
    }
  }
}

function bounds(list: ResourceList | undefined): [string, number][] {
  return Object.entries(parseResources(list));
}
