// Volumes that only one node, or one pod, may use at a time.
import { distinct, groupBy, obtain, sumOf } from '../../api/collections';
import { DISK_DRIVER } from '../../api/disks';
import { HOSTNAME_LABEL, OS_LABEL } from '../../api/labels';
import { error, Level, warning } from '../../checks/finding';
import { counted } from '../../checks/wording';
import { requiredAntiAffinityOf } from '../../scheduling/model/pods';
import type { EmptyNode } from '../../scheduling/problem';
import { describeAmount } from '../../scheduling/resources';
import { matchesSelector } from '../../scheduling/selectors';
import { byStage, togetherOf } from '../../workloads/pod-set';
import { type Outcome, type Outcomes, record } from '../outcome';
import type { Fleet } from '../pools/fleet';
import type { Pods } from '../pods';
import { mostInFleet } from '../pools/limits';
import { sharedPort } from '../verdicts/exclusions';
import { roomOf } from '../verdicts/fits';
import { titleOf, type Workload } from '../workload';
import type { Mount } from './mount';
import { nodesOpenTo } from './reach';

/** The plan's own, by which the pods of one volume find each other. */
const VOLUME_LABEL = 'stowage.dev/volume';
const HELP = 'use a ReadWriteMany class such as "standard-rwx", or give each pod a volume of its own';
/** No node holds more pods, so no more need be remembered. */
const MOST_RESIDENTS = 512;

const openNodes = new WeakMap<Pods, Set<EmptyNode>>();

/** Pods that mount a shared volume. */
export interface User {
  readonly workload: Workload;
  readonly pods: Pods;
  readonly mount: Mount;
}

/** Only a driver that attaches its volumes holds them to one node, and of GKE's that is the disk driver. */
function limitOf({ driver, accessModes = [] }: Mount): 'node' | 'pod' | undefined {
  if (accessModes.includes('ReadWriteOncePod')) return 'pod';
  const isOnce = accessModes.length > 0 && accessModes.every((mode) => mode === 'ReadWriteOnce');
  return isOnce && driver === DISK_DRIVER ? 'node' : undefined;
}

const describeLimit = (mount: Mount): string => `${mount.title} can be used by one ${limitOf(mount)} at a time`;

/** A user, with how many of its pods run at once. */
interface Share extends User {
  readonly count: number;
}

const podsIn = (shares: readonly Share[]): number => sumOf(shares, ({ count }) => count);
const surely = (user: User): Share => ({ ...user, count: togetherOf(user.pods.set) });

/** Judges the users of one volume. Always-on pods hold it for good, and each job is tried beside them. */
export function shareVolume(users: readonly User[], fleet: Fleet): Outcomes {
  const outcomes: Outcomes = new Map();
  const residents: Share[] = [];
  const byWorkload = groupBy(
    users.filter(({ mount }) => limitOf(mount)),
    ({ workload }) => workload,
  );
  for (const [workload, own] of byWorkload) {
    const alwaysOn = own.filter(({ pods }) => pods.set.alwaysOn).map(surely);
    if (alwaysOn.length === 0) continue;
    const outcome = judge(alwaysOn, residents, fleet);
    record(outcomes, workload, outcome);
    if (!outcome.diagnosis && residents.length < MOST_RESIDENTS) residents.push(...alwaysOn);
  }
  for (const [workload, own] of byWorkload) {
    const finite = own.filter(({ pods }) => !pods.set.alwaysOn);
    const found = byStage(finite, ({ pods }) => pods.set).flatMap((stage) => judgeStage(stage, residents, fleet));
    const [stopped] = found.filter(({ diagnosis }) => diagnosis?.finding.level === Level.ERROR);
    const outcome = stopped ?? found.find(({ diagnosis }) => diagnosis) ?? found.find(({ advice }) => advice);
    record(outcomes, workload, outcome ?? {});
  }
  return outcomes;
}

function judgeStage(users: readonly User[], residents: readonly Share[], fleet: Fleet): Outcome[] {
  const groups = groupBy(users.map(surely), (share) => (share.pods.set.gang ? 'gang' : share));
  const likely = users.flatMap((user) => {
    const { mayNeed, lastsAsLongAsJob, count } = user.pods.set;
    const most = lastsAsLongAsJob ? count : mayNeed;
    return most ? { ...user, count: most } : [];
  });
  return [
    ...[...groups.values()].map((group) => judge(group, residents, fleet)),
    ...(likely.length > 0 ? [judge(likely, residents, fleet, false)] : []),
  ];
}

/** @param isSure Whether the pods are known to be of no use unless they all run. */
function judge(own: readonly Share[], residents: readonly Share[], fleet: Fleet, isSure = true): Outcome {
  const [{ workload, mount, pods }] = own;
  const limit = describeLimit(mount);
  const holder = residents.find((each) => each.workload !== workload)?.workload;

  const alone = obstacleTo(own, [], fleet);
  const obstacle = alone ?? obstacleTo(own, residents, fleet);
  if (!obstacle) return chanceOfParting(own, residents, fleet);

  const notes = [obstacle];
  if (holder && !alone) {
    const message = `${limit}, but it shares that with ${titleOf(holder)}`;
    // A job that fills a volume is often run before the server that reads it.
    const finding = pods.set.alwaysOn
      ? error('volume-not-shareable', workload, message, { notes, help: HELP })
      : warning('volume-not-shareable', workload, message, { notes, help: 'let it finish before the other starts' });
    return { diagnosis: { finding } };
  }
  const count = podsIn(alone ? own : [...own, ...residents]);
  const message = `${limit}, but ${count} of its pods ${isSure ? 'need' : 'probably need'} it at once`;
  const finding = isSure
    ? error('volume-not-shareable', workload, message, { notes, help: HELP })
    : warning('volume-not-shareable', workload, message, { notes, help: HELP });
  return { diagnosis: { finding } };
}

/** The pods could all have the volume, but kube-scheduler does not know that they must be on one node. */
function chanceOfParting(own: readonly Share[], residents: readonly Share[], fleet: Fleet): Outcome {
  const [{ workload, mount, pods }] = own;
  const { surge, scales, alwaysOn } = pods.set;
  const all = [...residents, ...own];
  const limit = describeLimit(mount);
  const update = `${limit}, but an update starts the new pod before it stops the old`;
  const recreate = 'let an update stop the old pod first, as the strategy Recreate does';
  const surges = alwaysOn && surge;
  if (limitOf(mount) === 'pod') {
    return surges ? { advice: [warning('rollout-cannot-start', workload, update, { help: recreate })] } : {};
  }

  const areMany = podsIn(all) > 1 || workload.daemon || (alwaysOn && scales && scales.most > 1);
  if (!areMany && !surges) return {};
  const isHeld = all.some(({ pods: { template } }) =>
    template.spec.affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.some(
      ({ topologyKey }) => topologyKey === HOSTNAME_LABEL,
    ),
  );
  if (isHeld || (fleet.pools.length > 0 && mostInFleet(fleet, nodesOpenTo(pods, fleet), () => 1) <= 1)) return {};
  if (workload.daemon) {
    const message = `${limit}, but it has a pod on each node`;
    return { diagnosis: { finding: warning('volume-not-shareable', workload, message, { help: HELP }) } };
  }
  const holder = residents.find((each) => each.workload !== workload)?.workload;
  const apart = `${limit}, but nothing keeps ${holder ? `its pods with those of ${titleOf(holder)}` : 'its pods together'}`;
  const notes = ['kube-scheduler may choose different nodes, and a pod on the second then waits for the volume'];
  const help = areMany ? `add a required podAffinity over ${HOSTNAME_LABEL}, or ${HELP}` : recreate;
  return { advice: [warning('volume-needs-one-node', workload, areMany ? apart : update, { notes, help })] };
}

/** Proves, if it can, that these pods cannot all have the volume at once. The residents can among themselves. */
function obstacleTo(own: readonly Share[], residents: readonly Share[], fleet: Fleet): string | undefined {
  const all = [...residents, ...own];
  if (podsIn(all) < 2) return undefined;
  if (all.some(({ mount }) => limitOf(mount) === 'pod')) return 'the second pod stays Pending, even on the same node';
  const areApart = (a: Share, b: Share): boolean =>
    (a !== b || a.count > 1) && (repels(a.pods, b.pods) || repels(b.pods, a.pods));
  if (own.some((a) => all.some((b) => areApart(a, b)))) {
    return 'anti-affinity or a host port keeps the pods on different nodes';
  }

  const open = all.map(({ pods }) => obtain(openNodes, pods, () => new Set(nodesOpenTo(pods, fleet))));
  // A pod that fits no node has a fault of its own.
  if (!fleet.isKnown || open.some(({ size }) => size === 0)) return undefined;
  const common = fleet.nodes.filter((node) => open.every((nodes) => nodes.has(node)));
  if (common.length === 0) return 'no node suits all of the pods';
  const needed = (resource: string): number => sumOf(all, ({ count, pods }) => count * (pods.requests[resource] ?? 0));
  const totals = distinct(all.flatMap(({ pods }) => Object.keys(pods.requests))).map((name) => ({
    name,
    amount: needed(name),
  }));
  const lackOn = (node: EmptyNode): string | undefined =>
    totals.find(({ name, amount }) => amount > (roomOf(node)[name] ?? 0))?.name;
  if (!common.every(lackOn)) return undefined;
  const resource = lackOn(common[0]) as string;
  const most = Math.max(
    ...common.filter((node) => lackOn(node) === resource).map((node) => roomOf(node)[resource] ?? 0),
  );
  return `the ${counted(podsIn(all), 'pod')} need ${describeAmount(resource, needed(resource))}, but a node has ${describeAmount(resource, most)}`;
}

function repels({ template: a }: Pods, { template: b }: Pods): boolean {
  const byLabel = requiredAntiAffinityOf(a.spec).some(
    ({ topologyKey, labelSelector, namespaces, namespaceSelector, matchLabelKeys, mismatchLabelKeys }) =>
      (topologyKey === HOSTNAME_LABEL || topologyKey.startsWith('topology.')) &&
      !(namespaces || namespaceSelector || mismatchLabelKeys || (matchLabelKeys && a !== b)) &&
      matchesSelector(labelSelector, b.metadata?.labels),
  );
  return byLabel || sharedPort(a, b) !== undefined;
}

/**
 * Tells the packer what a shared volume allows. A pod must meet all its affinity terms in one other pod, so only a pod
 * that has none gets one, and for one volume.
 */
export function keptTogether(pods: Pods, isShared: (sharedAs: string) => boolean): Pods {
  const isContended = ({ sharedAs }: Mount): boolean =>
    sharedAs !== undefined && (pods.set.count > 1 || isShared(sharedAs));
  const mount = pods.mounts?.find((each) => limitOf(each) && isContended(each));
  const { metadata, spec } = pods.template;
  if (!mount?.sharedAs || spec.affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.length) {
    return pods;
  }

  const matchLabels = { [VOLUME_LABEL]: mount.sharedAs };
  // Every node has the same system, so anti-affinity over it allows one pod in the cluster.
  const [side, topologyKey] =
    limitOf(mount) === 'node' ? (['podAffinity', HOSTNAME_LABEL] as const) : (['podAntiAffinity', OS_LABEL] as const);
  const before = spec.affinity?.[side];
  const terms = [
    ...(before?.requiredDuringSchedulingIgnoredDuringExecution ?? []),
    { topologyKey, labelSelector: { matchLabels } },
  ];
  const affinity = { ...spec.affinity, [side]: { ...before, requiredDuringSchedulingIgnoredDuringExecution: terms } };
  return {
    ...pods,
    template: {
      metadata: { ...metadata, labels: { ...metadata?.labels, ...matchLabels } },
      spec: { ...spec, affinity },
    },
    notes: [...(pods.notes ?? []), describeLimit(mount)],
  };
}
