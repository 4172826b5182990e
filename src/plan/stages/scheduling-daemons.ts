import { NAMESPACE_KIND } from '../../api/built-in';
import { OS_LABEL } from '../../api/labels';
import { READINESS_LABELS } from '../../api/node-labels';
import type { LabelExpression } from '../../api/placement';
import { error, info } from '../../checks/finding';
import type { ObjectSet } from '../../checks/objects';
import { show } from '../../checks/wording';
import { hostPortsOf } from '../../scheduling/model/pods';
import type { DaemonSet } from '../../scheduling/problem';
import { describeAmount } from '../../scheduling/resources';
import { matchesRequirements } from '../../scheduling/selectors';
import type { Candidate, Outcome, Outcomes } from '../outcome';
import type { Fleet } from '../pools/fleet';
import type { Pods } from '../pods';
import { roomOf } from '../verdicts/fits';
import { acceptsPod } from '../verdicts/nodes';
import { titleOf, type Workload } from '../workload';
import { describePort, sharedPort } from '../verdicts/exclusions';
import { ClusterSnapshot } from '../verdicts/snapshot';

const ANY_NODE: LabelExpression = { key: OS_LABEL, operator: 'Exists' };

/** `empty` is the cluster with the DaemonSets that fit. One that does not takes no room, and is no other pod's fault. */
export function scheduleDaemons(
  daemons: readonly Candidate[],
  fleet: Fleet,
  objects: ObjectSet,
): { empty: ClusterSnapshot; outcomes: Outcomes } {
  const namespaces = objects
    .ofKind(NAMESPACE_KIND)
    .map(({ object }) => [object.metadata.name, object.metadata.labels ?? {}]);
  const clusterWith = (running: readonly Candidate[]): ClusterSnapshot => {
    const daemonSets = running.map(([workload, [{ template }]]) => ({ name: titleOf(workload), template }));
    return ClusterSnapshot.atMinimum(fleet, daemonSets, Object.fromEntries(namespaces));
  };
  const outcomes: Outcomes = new Map();
  let running: Candidate[] = [];
  let empty = clusterWith(running);
  // They mostly all fit, so they are tried together, and halved only to find the ones that do not.
  const add = (group: readonly Candidate[]): void => {
    const tried = clusterWith([...running, ...group]);
    const holders = [...running, ...group].filter(([, [pods]]) => hostPortsOf(pods.template.spec).length > 0);
    const judged = group.map(
      ([workload, [pods]]) =>
        [workload, portClash(workload, pods, holders, fleet) ?? judgeDaemon(workload, pods, tried)] as const,
    );
    const fits = judged.every(([, { diagnosis }]) => !diagnosis);
    if (!fits && group.length > 1) {
      const half = Math.ceil(group.length / 2);
      [group.slice(0, half), group.slice(half)].forEach(add);
      return;
    }
    judged.forEach(([workload, outcome]) => outcomes.set(workload, outcome));
    if (fits) [running, empty] = [[...running, ...group], tried];
  };
  if (daemons.length > 0) add(daemons);
  return { empty, outcomes };
}

/**
 * The DaemonSets that run only if the cluster has some feature, as they would with it. Like the provisioner before it
 * has seen a node, a packing leaves them room.
 */
export function optionalAgents(all: Iterable<readonly [Workload, readonly Pods[]]>): DaemonSet[] {
  return [...all].flatMap(([workload, [pods]]) => {
    if (!workload.daemon || !pods) return [];
    const { metadata, spec } = pods.template;
    const { nodeSelector = {}, affinity } = spec;
    const terms = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
    const isMet = (need: LabelExpression): boolean =>
      need.key in READINESS_LABELS && matchesRequirements([need], READINESS_LABELS);
    const selector = Object.entries(nodeSelector).filter(([key, value]) => READINESS_LABELS[key] !== value);
    const isOptional =
      selector.length < Object.keys(nodeSelector).length || terms?.some((term) => term.matchExpressions?.some(isMet));
    if (!isOptional) return [];
    // A term with no condition would match no node.
    const nodeSelectorTerms = terms?.map((term) => ({
      ...term,
      matchExpressions: term.matchExpressions?.map((need) => (isMet(need) ? ANY_NODE : need)),
    }));
    const nodeAffinity = nodeSelectorTerms && { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } };
    const ready = { ...spec, nodeSelector: Object.fromEntries(selector), affinity: { ...affinity, nodeAffinity } };
    return { name: titleOf(workload), template: { metadata, spec: ready } };
  });
}

/** A DaemonSet needs room on every kind of node that it selects, beside the other DaemonSets. */
function judgeDaemon(workload: Workload, { template, requests }: Pods, snapshot: ClusterSnapshot): Outcome {
  const selected = snapshot.kinds.filter((node) => acceptsPod(node, template));
  const pools = snapshot.fleet.titlesOf(selected);
  for (const node of selected) {
    const resource = Object.keys(requests).find((name) => requests[name] > 0 && roomOf(node)[name] < 0);
    if (!resource) continue;
    const [own, all, has] = [requests, node.overhead, node.allocatable].map((each) =>
      describeAmount(resource, each[resource] ?? 0),
    );
    const message = `its pod does not fit on the ${node.offering.machineType} nodes of pool ${show(snapshot.fleet.poolOf(node).title)}`;
    const notes = [
      `it needs ${own}, which with the other DaemonSets and GKE's agents makes ${all}, but a node has ${has}`,
    ];
    return {
      diagnosis: { finding: error('daemon-set-does-not-fit', workload, message, { notes }) },
      pools,
    };
  }
  const idle = selected.length === 0 && snapshot.fleet.complete;
  return {
    pools,
    advice: idle ? [info('daemon-set-selects-no-node', workload, 'no pool has a node that it selects')] : [],
  };
}

/** The pods of two DaemonSets that hold one host port cannot both run on a node. */
function portClash(workload: Workload, pods: Pods, holders: readonly Candidate[], fleet: Fleet): Outcome | undefined {
  for (const [other, [{ template }]] of holders) {
    const port = other === workload ? undefined : sharedPort(pods.template, template);
    const node = port && fleet.nodes.find((each) => acceptsPod(each, pods.template) && acceptsPod(each, template));
    if (!node) continue;
    const message = `its pod and that of DaemonSet ${titleOf(other)} both need ${describePort(port)} on the nodes of pool ${show(fleet.poolOf(node).title)}`;
    const help = 'change one of the ports, or keep the two on different nodes';
    return { diagnosis: { finding: error('daemon-set-does-not-fit', workload, message, { help }) } };
  }
  return undefined;
}
