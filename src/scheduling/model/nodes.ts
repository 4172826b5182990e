// Existing and in-flight nodes.
import { sortedByName } from '../../api/collections';
import { HOSTNAME_LABEL, UNREGISTERED_TAINT_KEY } from '../../api/labels';
import type { Taint } from '../../api/placement';
import { reading } from '../errors';
import type { DaemonSet, ExistingNode, Pool, Problem } from '../problem';
import { isShortLived } from '../taints';
import { requestsOf, resourcesOf } from './amounts';
import { daemonSetsOn, isSameTaint, settingText } from './launches';
import type { Looks } from './looks';
import { namespaceOf } from './pods';
import type { Site } from './looks';
import { toVector, Vector } from './vectors';

/** A node boots with one of these, and its provisioner lifts it. */
const UNREGISTERED_KEYS = ['karpenter.sh/unregistered', UNREGISTERED_TAINT_KEY];

export interface NodeSite extends Site {
  readonly name: string;
  readonly node: ExistingNode;
  readonly room: Vector;
}

/** Initialized nodes first, then by name. */
export function compileNodes(
  problem: Problem,
  resourceNames: readonly string[],
  looks: Looks,
  firstIndex: number,
): NodeSite[] {
  const nodes = sortedByName(problem.nodes).sort((a, b) => Number(!!a.inFlight) - Number(!!b.inFlight));
  const allDaemonSets = sortedByName(problem.daemonSets);
  return nodes.map((node, i) => {
    const { name, inFlight } = node;
    const pool = inFlight ? problem.pools.find((each) => each.name === node.pool) : undefined;
    const labels = HOSTNAME_LABEL in node.labels ? node.labels : { ...node.labels, [HOSTNAME_LABEL]: name };
    const taints = (node.taints ?? []).filter((taint) => !inFlight || !isPassing(taint, pool));
    const daemonSets = inFlight
      ? daemonSetsOn(allDaemonSets, labels, taints, name).filter((daemonSet) => !runsOn(daemonSet, node))
      : [];
    const room = reading(`node "${name}"`, () => roomOn(node, daemonSets, pool, resourceNames));
    const look = looks.of(labels, settingText(taints, daemonSets, allDaemonSets), name);
    return { index: firstIndex + i, look, name, labels, taints, daemonSets, node, room };
  });
}

function isPassing(taint: Taint, pool: Pool | undefined): boolean {
  return (
    isShortLived(taint) ||
    UNREGISTERED_KEYS.includes(taint.key) ||
    (pool?.startupTaints ?? []).some((startup) => isSameTaint(startup, taint))
  );
}

function runsOn({ name, template }: DaemonSet, node: ExistingNode): boolean {
  return node.pods.some(
    (pod) =>
      pod.metadata?.ownerReferences?.some((owner) => owner.kind === 'DaemonSet' && owner.name === name) &&
      namespaceOf(pod) === namespaceOf(template),
  );
}

function roomOn(
  node: ExistingNode,
  coming: readonly DaemonSet[],
  pool: Pool | undefined,
  resourceNames: readonly string[],
): Vector {
  const room = toVector(resourceNames, resourcesOf(node.allocatable));
  const pods = [...node.pods, ...coming.map(({ template }) => template)];
  for (const requests of [pool?.overhead ?? {}, ...pods.map((pod) => requestsOf(pod.spec))]) {
    for (let i = 0; i < room.length; i++) room[i] = Math.max(0, room[i] - (requests[resourceNames[i]] ?? 0));
  }
  return room;
}
