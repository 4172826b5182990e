// A template is not yet its pods: the API server adds to each of them.
import { least, obtain } from '../../api/collections';
import type { Container, PodTemplate } from '../../api/kubernetes';
import { containerDefaults } from '../../api/limit-ranges';
import type { DaemonSet } from '../../scheduling/problem';
import { addResources, formatResources, parseResources } from '../../scheduling/resources';
import { deviceTolerations } from '../../scheduling/taints';
import { timeOf } from '../clock';
import { keyOf } from '../kube/client';
import type { DaemonSetObject } from '../kube/objects';
import { requestsOf, unreadable } from '../state/pods';
import type { State } from '../state/state';

/** With the defaults of its namespace's LimitRanges, and what its RuntimeClass adds. */
export function asAdmitted(state: State, { metadata, spec }: PodTemplate, namespace?: string): PodTemplate {
  const defaults = containerDefaults(state.limitRangesIn(namespace).flatMap((range) => range.spec?.limits ?? []));
  const fill = ({ resources, ...container }: Container): Container => ({
    ...container,
    // A container's own limit becomes its request before any default applies.
    resources: { requests: { ...defaults.requests, ...resources?.limits, ...resources?.requests } },
  });
  const runtime = state.runtimeClasses.get(spec.runtimeClassName);
  const filled = {
    ...spec,
    containers: spec.containers.map(fill),
    initContainers: spec.initContainers?.map(fill),
    overhead: runtime?.overhead?.podFixed ?? spec.overhead,
    nodeSelector: { ...runtime?.scheduling?.nodeSelector, ...spec.nodeSelector },
  };
  const tolerations = [
    ...(spec.tolerations ?? []),
    ...(runtime?.scheduling?.tolerations ?? []),
    ...deviceTolerations(requestsOf({ spec: filled })),
  ];
  return { metadata: { ...metadata, namespace }, spec: { ...filled, tolerations } };
}

const readable = new WeakMap<DaemonSetObject, boolean>();

export function readableDaemonSets(state: State): DaemonSetObject[] {
  return state.daemonSets.all().filter((each) => obtain(readable, each, () => !unreadable(each.spec.template)));
}

/** The pod that each DaemonSet would put on a new node. */
export function comingDaemons(state: State): DaemonSet[] {
  return readableDaemonSets(state).map((daemonSet) => {
    const { name, namespace } = daemonSet.metadata;
    const template = asAdmitted(state, daemonSet.spec.template, namespace);
    // What a webhook adds, such as a sidecar, shows only in a real pod.
    const newest = least(
      state.podsOfDaemonSet(keyOf(daemonSet)),
      (a, b) => timeOf(b.metadata.creationTimestamp) - timeOf(a.metadata.creationTimestamp),
    );
    const expected = requestsOf(template);
    const excess = Object.entries(newest ? requestsOf(newest) : {})
      .map(([resource, amount]) => [resource, amount - (expected[resource] ?? 0)] as const)
      .filter(([, amount]) => amount > 0);
    if (excess.length === 0) return { name, template };
    const overhead = formatResources(addResources(parseResources(template.spec.overhead), Object.fromEntries(excess)));
    return { name, template: { ...template, spec: { ...template.spec, overhead } } };
  });
}
