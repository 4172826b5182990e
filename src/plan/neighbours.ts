// An undecided workload takes no room in the plan, so the verdicts of those that may share its pools rest on that.
import { distinct, groupBy, obtain, someOf } from '../api/collections';
import type { PodSpec } from '../api/kubernetes';
import { type Finding, info } from '../checks/finding';
import { named } from '../checks/wording';
import type { Fleet } from './pools/fleet';
import { type PlannedWorkload, Verdict } from './report';
import { acceptsPod } from './verdicts/nodes';
import { titleOf, type Workload } from './workload';

/** Where its pods may land, as far as anything in it says. */
function poolsOpenTo({ podSets, podSpecsSeen = [] }: Workload, fleet: Fleet): string[] {
  const specs = [...podSets.map(({ template }) => template.spec), ...podSpecsSeen];
  // An operator, a flavor or GKE may yet add tolerations.
  const tolerant = ({ nodeSelector, affinity }: PodSpec): PodSpec => ({
    containers: [],
    nodeSelector,
    affinity,
    tolerations: [{ operator: 'Exists' }],
  });
  const open = fleet.nodes.filter(
    (node) => specs.length === 0 || specs.some((spec) => acceptsPod(node, { spec: tolerant(spec) })),
  );
  return fleet.titlesOf(open);
}

/**
 * Gives each placed workload an assumption about its unseen neighbours. One note tells of all that have the same ones.
 * @param unseen The undecided workloads that may keep room for good, and have none in the plan.
 */
export function withNeighbours(
  planned: readonly PlannedWorkload[],
  unseen: readonly Workload[],
  fleet: Fleet,
): { workloads: PlannedWorkload[]; findings: Finding[] } {
  const byPool = new Map<string, string[]>();
  for (const workload of unseen) {
    for (const pool of poolsOpenTo(workload, fleet)) {
      obtain(byPool, pool, () => []).push(`${workload.kind} ${titleOf(workload)}`);
    }
  }
  const sharedBy = ({ verdict, pools }: PlannedWorkload): string[] =>
    verdict === Verdict.PLACED ? pools.filter((pool) => byPool.has(pool)) : [];
  const assumptions = new Map<PlannedWorkload, string>();
  const findings = [...groupBy(planned, (workload) => sharedBy(workload).join()).values()].flatMap((alike) => {
    const pools = sharedBy(alike[0]);
    if (pools.length === 0) return [];
    const others = someOf(distinct(pools.flatMap((pool) => byPool.get(pool) ?? [])));
    const where = named('pool', pools);
    alike.forEach((workload) =>
      assumptions.set(workload, `the pods of ${others}, which are not planned, leave it room in ${where}`),
    );

    const [first, ...rest] = alike.filter(({ system }) => !system);
    if (!first) return [];
    const message = `it is placed as if ${others} took no room, though that may share ${where}`;
    return info(
      'shares-pool-with-undecided',
      first,
      message,
      rest.length > 0 ? { notes: [`so is ${someOf(rest.map(titleOf))}`] } : {},
    );
  });
  const workloads = planned.map((workload) => {
    const assumption = assumptions.get(workload);
    return assumption ? { ...workload, assumes: [...workload.assumes, assumption] } : workload;
  });
  return { workloads, findings };
}
