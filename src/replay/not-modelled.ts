// The settings of pools and workloads that bear on a replay, and that it does not act on.
import { distinct, someOf } from '../api/collections';
import {
  CONSOLIDATE_JOBS_ANNOTATION,
  NEVER,
  NODE_POOL_KIND,
  type NodePoolObject,
  parseDuration,
} from '../api/karpenter';
import { CapacityType } from '../api/nodes';
import { Level } from '../checks/finding';
import { show } from '../checks/wording';
import type { Assessment } from '../plan/assessment';
import { isSystem } from '../plan/summary';
import { mayBeAlwaysOn, titleOf, type Workload } from '../plan/workload';
import { configurationOf } from '../workloads/kueue-configuration';
import type { Setup } from './setup';
import type { Simulation } from './simulation';

const DEFAULT_PODS_READY_TIMEOUT = '30m';
const CIRCLE =
  'preemption in a circle: jobs preempted each other over and over in one moment, which the replay cuts short; ' +
  'Kueue may lose more work';

export function notModelled(assessment: Assessment, simulation: Simulation): string[] {
  return distinct([
    ...simulation.shapes.notModelled,
    ...simulation.admissions.machine.unmodelled,
    ...(simulation.admissions.machine.hasCutCircle ? [CIRCLE] : []),
    ...ofTimeout(assessment, simulation),
    ...ofPools(assessment),
    ...ofWorkloads(assessment, simulation),
  ]);
}

/** What the plan would report of the input. A replay has no findings, and must not pass over these in silence. */
export function passedOver({ known, prices }: Setup): string[] {
  const faulty = distinct(known.filter(({ level }) => level === Level.ERROR).map(({ subject }) => subject));
  const { places = [], help } = prices?._unused() ?? {};
  return [
    faulty.length > 0 && `the errors that "stowage plan" finds in ${someOf(faulty, 3)}`,
    places.length > 0 && `prices whose name or region the catalog lacks: ${someOf(places)}${help ? `; ${help}` : ''}`,
  ].filter((text) => text !== false);
}

function ofTimeout({ scene, baseline }: Assessment, { longestWithoutNodes }: Simulation): string[] {
  const timeout = configurationOf(scene.objects)?.waitForPodsReady?.timeout ?? DEFAULT_PODS_READY_TIMEOUT;
  if (!baseline.queueing.waitsForPods || !(longestWithoutNodes > parseDuration(timeout) / 1000)) return [];
  return [`Kueue's waitForPodsReady: jobs waited more than ${timeout} for nodes, and kept their quota meanwhile`];
}

function ofPools({ scene: { fleet, objects } }: Assessment): string[] {
  return [
    ...fleet.opaque.map(({ title, why }) => `pool ${show(title)}: it gets no jobs, since ${why}`),
    ...(fleet.complete ? [] : ['the pools that GKE scales: list them with --pools']),
    ...fleet.pools.flatMap(({ name, title, offerings, scaledByGke }) => {
      const pool = scaledByGke ? undefined : objects.find<NodePoolObject>(NODE_POOL_KIND, name)?.object;
      const { disruption, template } = pool?.spec ?? {};
      return [
        offerings.some(({ capacityType }) => capacityType === CapacityType.FLEX_START) &&
          'flex-start: Google has the machines at once, and they last as long as they are needed',
        (template?.spec.expireAfter ?? NEVER) !== NEVER && 'expireAfter: no node is replaced for its age',
        pool?.metadata.annotations?.[CONSOLIDATE_JOBS_ANNOTATION] === 'true' && 'consolidateJobs: only empty nodes go',
        disruption?.budgets?.some(({ schedule }) => schedule) && 'budgets with a schedule: they are never in force',
      ].flatMap((text) => (text ? `pool ${show(title)}, ${text}` : []));
    }),
  ];
}

function ofWorkloads({ scene, baseline, policies }: Assessment, { accounts }: Simulation): string[] {
  const resident = new Set(baseline.residents.map(({ workload }) => workload));
  const isOwn = (namespace: string): boolean => !isSystem(namespace, scene.objects);
  const named = (text: string, isOne: (workload: Workload) => boolean): string[] => {
    const titles = scene.workloads
      .filter((workload) => !workload.daemon && isOwn(workload.namespace) && isOne(workload))
      .map(titleOf);
    return titles.length > 0 ? [`${text}: ${someOf(titles)}`] : [];
  };
  const yielding = new Set(
    baseline.residents.filter(({ pods }) => Number(pods.priority.value) < 0).map((each) => each.workload),
  );
  return [
    ...named(
      'always-on workloads that the plan cannot place take no room',
      (workload) =>
        mayBeAlwaysOn(workload) && !resident.has(workload) && !workload.podSets.some(({ count }) => count === 0),
    ),
    ...named('workloads that scale stay at their fewest pods', ({ podSets }) => podSets.some(({ scales }) => scales)),
    ...named('always-on pods of a low priority do not make way for jobs', (workload) => yielding.has(workload)),
    ...named(
      'jobs without a schedule run only if the trace has them',
      ({ podSets, schedule, kind }) =>
        !schedule && kind !== 'ExpectedWorkload' && podSets.length > 0 && podSets.every(({ alwaysOn }) => !alwaysOn),
    ),
    ...[...accounts.keys()]
      .filter((namespace) => isOwn(namespace) && policies.resourceQuotasIn(namespace).length > 0)
      .map((namespace) => `the ResourceQuota of namespace ${show(namespace)}: each job is held to it alone`),
  ];
}
