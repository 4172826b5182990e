// From the books of a finished simulation to its report.
import { compareText, distinct, groupBy, sumOf } from '../api/collections';
import { HOURS_IN_A_MONTH } from '../catalog/disk-prices';
import { mostInFleet } from '../plan/pools/limits';
import type { BillLine } from './bill';
import type { Account, Loss } from './accounts';
import { HOUR } from './cluster';
import { stepFor } from './gauge';
import type { LostWork, ReplayCost, ReplayFigures, ReplayPool, ReplayReport, ReplayWaits } from './report';
import type { Simulation } from './simulation';

type Notes = Pick<ReplayReport, 'notModelled' | 'prices' | 'notPriced'>;

const rounded = (value: number, digits = 4): number => Number(value.toFixed(digits)) + 0;
const dollarsIn = (lines: readonly BillLine[], ...items: BillLine['item'][]): number =>
  sumOf(lines, ({ item, dollars }) => (items.length === 0 || items.includes(item) ? dollars : 0));
const unusedIn = (lines: readonly BillLine[]): number => sumOf(lines, ({ unused = 0 }) => unused);

export function summarize(simulation: Simulation, bill: readonly BillLine[], notes: Notes): ReplayReport {
  const { clock, cluster, admissions } = simulation;
  const seconds = clock.now - clock.start;
  const costOf = (dollars: number): ReplayCost => ({
    dollars: rounded(dollars),
    dollarsPerMonth: seconds > 0 ? rounded((dollars * HOURS_IN_A_MONTH * HOUR) / seconds) : 0,
  });
  const linesOf = groupBy(bill, ({ pool }) => pool);
  /** What is left of a pool's list price after its discounts. */
  const partPaid = (pool: string): number => {
    const lines = linesOf.get(pool) ?? [];
    return (dollarsIn(lines) - unusedIn(lines)) / dollarsIn(lines, 'machines', 'disks', 'unused reservations') || 0;
  };

  const { fleet } = cluster.snapshot;
  const records = distinct(cluster.pools.map(({ record }) => record));
  const kinds = groupBy(fleet.nodes, (node) => fleet.poolOf(node).title);
  const pools = records.map(({ title, nodes, hoursByMachineType, idleDollars }): ReplayPool => {
    const lines = linesOf.get(title) ?? [];
    const most = mostInFleet(fleet, kinds.get(title) ?? [], () => 1);
    const hours = Object.entries(hoursByMachineType).map(([type, each]) => [type, rounded(each)]);
    return {
      name: title,
      nodeHours: rounded(nodes.area() / HOUR),
      nodeHoursByMachineType: Object.fromEntries(hours),
      peakNodes: nodes.peak,
      maxNodes: most < Infinity ? most : undefined,
      cost: costOf(dollarsIn(lines)),
      idleCost: costOf((idleDollars + dollarsIn(lines, 'unused reservations')) * partPaid(title) + unusedIn(lines)),
    };
  });

  const accounts = [...simulation.accounts.values()].sort((a, b) => compareText(a.namespace, b.namespace));
  const { jobs, waitSeconds, waitCauses, preempted, interrupted } = figuresOf(accounts);
  return {
    jobs,
    waitSeconds,
    waitCauses,
    cost: costOf(dollarsIn(bill)),
    idleCost: costOf(sumOf(pools, ({ idleCost }) => idleCost.dollars) + unusedIn(linesOf.get(undefined) ?? [])),
    preempted,
    interrupted,
    seconds,
    namespaces: accounts.map((account) => ({
      namespace: account.namespace,
      ...figuresOf([account]),
      cost: costOf(sumOf(account.dollars, ([pool, dollars]) => dollars * partPaid(pool))),
    })),
    pools,
    bill: bill.map(({ item, pool, dollars }) => ({ item, pool, ...costOf(dollars) })),
    neverRan: accounts
      .flatMap(({ namespace, neverRan }) => [...neverRan].map(([reason, jobs]) => ({ namespace, reason, ...jobs })))
      .sort((a, b) => b.count - a.count),
    ...notes,
    series: {
      stepSeconds: stepFor(seconds),
      quotas: [...admissions.quotas.values()]
        .flat()
        .filter(({ used }) => used.peak > 0)
        .sort((a, b) => compareText(a.queue, b.queue) || compareText(a.flavor, b.flavor))
        .map(({ used, ...quota }) => ({ ...quota, used: used.means() })),
      pools: records.map(({ title, nodes }) => ({ pool: title, nodes: nodes.means() })),
      waitingJobs: simulation.waiting.means(),
    },
  };
}

function figuresOf(accounts: readonly Account[]): Omit<ReplayFigures, 'cost'> {
  const finished = sumOf(accounts, ({ waits }) => waits.length);
  const neverRan = sumOf(accounts, (account) => sumOf(account.neverRan.values(), ({ count }) => count));
  const mean = (cause: keyof Account['causes']): number =>
    rounded(sumOf(accounts, ({ causes }) => causes[cause]) / finished || 0, 3);
  return {
    jobs: { total: finished + neverRan, finished, neverRan },
    waitSeconds: waitsOf(accounts, finished),
    waitCauses: {
      quota: mean('quota'),
      headOfLine: mean('headOfLine'),
      nodeStartup: mean('nodeStartup'),
      noRoom: mean('noRoom'),
    },
    preempted: lossOf(accounts.map(({ preempted }) => preempted)),
    interrupted: lossOf(accounts.map(({ interrupted }) => interrupted)),
  };
}

/** A percentile is the shortest wait that so many of the jobs do not exceed. */
function waitsOf(accounts: readonly Account[], count: number): ReplayWaits {
  const all = new Float64Array(count);
  let filled = 0;
  for (const { waits } of accounts) {
    all.set(waits, filled);
    filled += waits.length;
  }
  all.sort();
  const percentile = (percent: number): number => rounded(all[Math.ceil((count * percent) / 100) - 1] ?? 0, 3);
  const mean = rounded(sumOf(all, (wait) => wait) / count || 0, 3);
  return { mean, p50: percentile(50), p95: percentile(95), max: percentile(100) };
}

function lossOf(losses: readonly Loss[]): LostWork {
  const sum = (field: keyof Loss): number => rounded(sumOf(losses, (loss) => loss[field]));
  return { count: sum('count'), podHours: sum('podHours'), dollars: sum('dollars') };
}
