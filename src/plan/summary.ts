// From verdicts and packings to the plain data of a report.
import { NAMESPACE_KIND } from '../api/built-in';
import { compareText, distinct, groupBy, sumOf } from '../api/collections';
import { SYSTEM_NAMESPACE_LABEL } from '../api/labels';
import type { ObjectSet } from '../checks/objects';
import { counted } from '../checks/wording';
import { byStage, type PodSet } from '../workloads/pod-set';
import { idleReservations, maximumOf, sharesOf, total } from './cost';
import type { Fleet } from './pools/fleet';
import { mostInFleet } from './pools/limits';
import { Ledger } from './queues/quotas';
import type { HourlyCost, PlannedNodes, PlannedPool, PlannedQuota, PlannedWorkload, TeamCost } from './report';
import { verdictOf } from './diagnosis';
import type { Assessment } from './assessment';
import { sliceFactors } from './verdicts/slices';
import type { ClusterSnapshot } from './verdicts/snapshot';
import type { PackedNode } from './verdicts/batch';
import { mayBeAlwaysOn, type Workload } from './workload';

export function isSystem(namespace: string, objects: ObjectSet): boolean {
  const labels = objects.find(NAMESPACE_KIND, namespace)?.object.metadata.labels;
  return namespace === 'kube-system' || labels?.[SYSTEM_NAMESPACE_LABEL] !== undefined;
}

function sharesIn(nodes: readonly PackedNode[]): (ReturnType<typeof sharesOf>[number] & { node: PackedNode })[] {
  return nodes.flatMap((node) => sharesOf(node).map((share) => ({ ...share, node })));
}

function podsIn(podSets: readonly PodSet[]): number {
  return sumOf(podSets, ({ count }) => (Number.isSafeInteger(count) && count > 0 ? count : 0));
}

/** A workload's pods also pay for the nodes of their slices that they leave empty. */
function sharesWithSlices(nodes: readonly PackedNode[], fleet: Fleet): ReturnType<typeof sharesIn> {
  const factorOf = sliceFactors(nodes, fleet);
  return sharesIn(nodes).map((share) => ({ ...share, price: share.price && share.price * factorOf(share.node) }));
}

export function summarizeWorkloads(workloads: readonly Workload[], assessment: Assessment): PlannedWorkload[] {
  const { fleet } = assessment.scene;
  const resident = groupBy(sharesWithSlices(assessment.baseline.snapshot.nodes, fleet), ({ batch }) => batch.workload);
  return workloads.map((workload) => {
    const { name, namespace, kind, subject, podSets, daemon } = workload;
    const { diagnosis, nodes = [], pools, assumes = [] } = assessment.outcomes.get(workload) ?? {};
    const finite = sharesWithSlices(nodes, fleet).filter(
      ({ batch }) => batch.workload === workload && !batch.pods.set.alwaysOn,
    );
    const shares = [...(resident.get(workload) ?? []), ...finite];
    return {
      name,
      namespace,
      kind,
      subject,
      system: isSystem(namespace, assessment.scene.objects),
      verdict: verdictOf(diagnosis),
      reason: diagnosis?.finding.message,
      assumes: distinct(assumes),
      pods: daemon ? 0 : Math.max(...byStage(podSets, (set) => set).map(podsIn)),
      alwaysOn: podSets.length > 0 && podSets.every(({ alwaysOn }) => alwaysOn),
      pools: pools ?? fleet.titlesOf(shares.map(({ node }) => node.kind)).sort(),
      nodes: distinct(shares.map(({ node }) => node.name)).length,
      cost: shares.length > 0 ? total(shares.map(({ price }) => price)) : undefined,
    };
  });
}

export function summarizePools(
  fleet: Fleet,
  workloads: readonly Workload[],
  alwaysOn: ClusterSnapshot,
  allAtOnce: ClusterSnapshot,
): PlannedPool[] {
  const positions = new Map(workloads.map((workload, index) => [workload, index]));
  const [resting, busy] = [alwaysOn, allAtOnce].map(({ nodes }) =>
    groupBy(nodes, ({ kind }) => fleet.poolOf(kind).title),
  );
  return [...groupBy(fleet.pools, ({ title }) => title)].map(([name, parts]) => {
    const kinds = fleet.nodes.filter((node) => fleet.poolOf(node).title === name);
    const costWith = (nodes: readonly PackedNode[] = []): HourlyCost =>
      total([...nodes.map(({ kind }) => kind.hourlyCost), ...idleReservations(parts, nodes, fleet)]);
    const maxNodes = mostInFleet(fleet, kinds, () => 1);
    return {
      name,
      machineTypes: distinct(kinds.map(({ offering }) => offering.machineType)),
      maxNodes: maxNodes === Infinity ? undefined : maxNodes,
      alwaysOn: costWith(resting.get(name)),
      allAtOnce: costWith(busy.get(name)),
      maximum: total(maximumOf(parts, fleet)),
      alwaysOnNodes: summarizeNodes(resting.get(name) ?? [], positions),
      allAtOnceNodes: summarizeNodes(busy.get(name) ?? [], positions),
    };
  });
}

/** Equal nodes are told once, the most frequent first. */
function summarizeNodes(nodes: readonly PackedNode[], positions: ReadonlyMap<Workload, number>): PlannedNodes[] {
  const described = nodes.map(({ kind: { offering, hourlyCost, allocatable, overhead }, pods }) => ({
    machineType: offering.machineType,
    capacityType: offering.capacityType,
    cost: total([hourlyCost]),
    allocatable,
    overhead,
    pods: pods
      .map(({ batch, count }) => ({
        workload: positions.get(batch.workload) ?? -1,
        role: batch.pods.set.role,
        count,
        requests: batch.pods.requests,
      }))
      .sort((a, b) => a.workload - b.workload || compareText(a.role, b.role)),
  }));
  const equals = [...groupBy(described, (node) => JSON.stringify(node)).values()];
  return equals.map((same) => ({ count: same.length, ...same[0] })).sort((a, b) => b.count - a.count);
}

/** @param unseen The undecided workloads that have no packing. */
export function summarizeTeams(
  objects: ObjectSet,
  alwaysOn: ClusterSnapshot,
  allAtOnce: ClusterSnapshot,
  unseen: readonly Workload[],
): TeamCost[] {
  const [resting, busy] = [alwaysOn, allAtOnce].map(({ nodes }) =>
    groupBy(sharesIn(nodes), ({ batch }) => batch.workload.namespace),
  );
  const unseenIn = groupBy(unseen, ({ namespace }) => namespace);
  return distinct([...busy.keys(), ...unseenIn.keys()])
    .sort()
    .map((namespace) => {
      const costIn = (shares: typeof busy, left: readonly Workload[]): TeamCost['alwaysOn'] =>
        total([...(shares.get(namespace) ?? []).map(({ price }) => price), ...left.map(() => undefined)]);
      const left = unseenIn.get(namespace) ?? [];
      const costs = { alwaysOn: costIn(resting, left.filter(mayBeAlwaysOn)), allAtOnce: costIn(busy, left) };
      return { namespace, system: isSystem(namespace, objects), ...costs };
    });
}

export function summarizeQuotas({ baseline: { queueing } }: Assessment, ledger: Ledger): PlannedQuota[] {
  return [...queueing.accounts.queues].flatMap(([queue, account]) =>
    [...account.quotas].map(([slot, { nominal }]) => {
      const [flavor, resource] = slot.split(' ');
      const withBorrowing = new Ledger().available(account.cell(slot));
      return { queue, flavor, resource, nominal, withBorrowing, used: ledger.used(account.cell(slot)) };
    }),
  );
}

/** For the list of what is not priced. */
export function withoutPacking(workloads: readonly PlannedWorkload[]): string[] {
  const left = workloads.filter(({ reason, cost }) => reason && !cost);
  return left.length > 0 ? [`${counted(left.length, 'workload')} without a packing`] : [];
}
