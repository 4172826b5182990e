// What the plan and the replay read, and the scene that they make of it.
import { groupBy, sumOf } from '../api/collections';
import type { Commitment } from '../api/commitment';
import { GKE_POOL_LABEL } from '../api/labels';
import { Prices } from '../catalog/prices';
import { type Finding, Level, error } from '../checks/finding';
import type { ObjectSet, Rendered } from '../checks/objects';
import { counted } from '../checks/wording';
import { withComputeClasses } from './pools/compute-classes';
import { fleetOf } from './pools/declared-fleet';
import type { Fleet } from './pools/fleet';
import type { KnownPool } from './pools/known-pool';
import type { ProjectQuotas } from './project-quotas';
import { type Scene } from './scene';
import { collectWorkloads, gkeWorkload } from './stages/expansion';
import { isSystem } from './summary';
import { type Workload } from './workload';

/** GKE runs at most 200,000 pods in a cluster. */
const MAX_PODS = 500_000;

export interface PlanInput {
  /** What findings about the whole are said of. */
  readonly subject: string;
  readonly objects: ObjectSet;
  /** What has been found already, so that no cause is told twice. */
  readonly known: readonly Finding[];
  readonly pools: readonly KnownPool[];
  /** Workloads that are planned but not deployed. */
  readonly expected?: readonly Rendered[];
  readonly prices?: Prices;
  readonly commitments?: readonly Commitment[];
  readonly maxHourlyCost?: number;
  readonly projectQuotas?: ProjectQuotas;
  /** The pool that GKE's own pods run in. Any untainted one if absent. */
  readonly systemPool?: string;
}

/** What is to be assessed. `listed` has the workloads in the order of the report, without GKE's own. */
export function sceneOf(input: PlanInput): { scene: Required<Scene>; listed: Workload[]; refusals: Finding[] } {
  const { objects, known, expected = [], prices = Prices.list() } = input;
  const subjectsOf = (wanted: (finding: Finding) => boolean): Set<string> =>
    new Set(known.filter(wanted).map((each) => each.subject));
  const declared = fleetOf(
    input.pools,
    objects,
    prices,
    subjectsOf(({ code }) => code === 'invalid-prop'),
  );
  const { workloads: collected, refusals } = withinLimit([
    ...collectWorkloads([...objects.all, ...objects.malformed], objects),
    // No API server sees the object that stands for one.
    ...collectWorkloads(expected, objects).map((workload) => ({ ...workload, kind: 'ExpectedWorkload', faults: [] })),
  ]);
  const fleet = withComputeClasses(declared, collected, objects, prices);
  // Operators claim their room first, but are listed last.
  const bySystem = groupBy(collected, ({ namespace }) => isSystem(namespace, objects));
  const [operators = [], own = []] = [bySystem.get(true), bySystem.get(false)];
  const faulty = subjectsOf(({ level }) => level === Level.ERROR);
  const workloads = [...gkePods(input, fleet), ...operators, ...own];
  return { scene: { objects, fleet, faulty, workloads }, listed: [...own, ...operators], refusals };
}

function withinLimit(all: readonly Workload[]): { workloads: Workload[]; refusals: Finding[] } {
  const refusals: Finding[] = [];
  let pods = 0;
  const workloads = all.map((workload) => {
    const own = sumOf(workload.podSets, ({ count }) => Math.max(0, count) || 0);
    if (pods + own <= MAX_PODS) {
      pods += own;
      return workload;
    }
    const message = `its ${counted(own, 'pod')} take the plan past its limit of ${MAX_PODS}`;
    refusals.push(error('too-many-pods', workload, message));
    return { ...workload, undecided: message };
  });
  return { workloads, refusals };
}

/** Left out where no known pool could take them, since they then run in one that is not known. */
function gkePods({ subject, systemPool }: PlanInput, fleet: Fleet): Workload[] {
  const homes = fleet.nodes.filter((node) => node.taints.length === 0 && fleet.poolOf(node).scaledByGke);
  if (homes.length === 0) return [];
  const system = homes.find((node) => fleet.poolOf(node).title === (systemPool ?? 'system'));
  const selector = system && { [GKE_POOL_LABEL]: system.offering.gkePool };
  return [gkeWorkload(system ? fleet.poolOf(system).subject : subject, selector)];
}
