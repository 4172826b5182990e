// What differs between two plans, as tables.
import { distinct } from '../../api/collections';
import { describeChange, describeDollars } from '../../formats/figures';
import type { Table } from '../../formats/table';
import { describeCost } from '../cost';
import { type CostChange, type Pair, type PlanChanges, poolRow, quotaRow } from './changes';
import { describeMonth, SCENARIO_TITLES, SCENARIOS, workloadRow } from './tables';

export function describeCostChange({ change }: CostChange): string {
  return change === undefined ? 'unknown' : describeChange(change, describeDollars);
}

export function costChangeTable({ hourlyCost, monthlyCost }: PlanChanges, period: 'hour' | 'month'): Table {
  const isHourly = period === 'hour';
  const rows = SCENARIOS.map((key) => {
    const own = (isHourly ? hourlyCost : monthlyCost)[key];
    const changes = distinct([own, monthlyCost[key]]).map(describeCostChange);
    return [SCENARIO_TITLES[key], ...[own.before, own.after].map(isHourly ? describeCost : describeMonth), ...changes];
  });
  const head = isHourly ? ['An hour', 'Before', 'Now', 'Change', 'A month'] : ['A month', 'Before', 'After', 'Change'];
  return { head, figuresFrom: 1, rows };
}

/** Workloads, pools and quotas. */
export function changeTables({ workloads, pools, quotas }: PlanChanges): Table[] {
  return [
    pairTable(['Workload', 'Kind', 'Verdict', 'Pools', 'Pods', 'Nodes', 'An hour'], 4, workloads, workloadRow),
    pairTable(['Pool', 'Machines', 'Most nodes', 'Always on, an hour', 'Maximum'], 2, pools, poolRow),
    pairTable(['Queue', 'Flavor', 'Quota', 'With borrowing'], 2, quotas, quotaRow),
  ];
}

function pairTable<Item>(
  head: readonly string[],
  figuresFrom: number,
  pairs: readonly Pair<Item>[],
  rowOf: (item: Item) => string[],
): Table {
  const rows = pairs.map(({ before, after }) => {
    const [old, current] = [before, after].map((item) => item && rowOf(item));
    if (!old || !current) return [old ? 'removed' : 'added', ...(old ?? current ?? [])];
    return ['changed', ...current.map((cell, column) => (cell === old[column] ? cell : `${old[column]} → ${cell}`))];
  });
  return { head: ['Change', ...head], figuresFrom: figuresFrom + 1, rows };
}
