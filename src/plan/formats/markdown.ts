import { counted } from '../../checks/wording';
import { escape, listFindings, markdownTable, section } from '../../formats/markdown';
import { type Report, Verdict } from '../report';
import { changeTables, costChangeTable } from './change-tables';
import type { PlanChanges } from './changes';
import {
  assumptionsLine,
  computeQuotaTable,
  costNotes,
  headline,
  poolTable,
  teamTable,
  briefWorkloadTable,
} from './tables';

export function toMarkdown(report: Report, changes?: PlanChanges): string {
  const placed = (wanted: boolean): Report['workloads'] =>
    report.workloads.filter(({ verdict }) => (verdict === Verdict.PLACED) === wanted);
  const blocks = [
    '## Stowage plan',
    headline(report),
    ...(changes ? changeBlocks(changes) : section('Findings', listFindings(report.findings))),
    ...section(
      'Workloads',
      markdownTable(briefWorkloadTable([...placed(false), ...placed(true)])),
      assumptionsLine(report),
    ),
    ...section(
      'Cost',
      markdownTable(poolTable(report)),
      markdownTable(teamTable(report)),
      escape(costNotes(report).join(' ')),
    ),
    ...section('Compute Engine quota', markdownTable(computeQuotaTable(report))),
  ];
  return `${blocks.join('\n\n')}\n`;
}

function changeBlocks(changes: PlanChanges): string[] {
  const tables = changeTables(changes).map(markdownTable).filter(Boolean);
  const blocks = tables.length > 0 ? tables : ['No workload has changed, nor any pool or quota.'];
  return section('Changes', markdownTable(costChangeTable(changes, 'hour')), ...blocks, ...findingBlocks(changes));
}

/** Findings that were there before are only counted. */
export function findingBlocks({ findings: { added, resolved, unchanged } }: PlanChanges): string[] {
  const brief = resolved.map(({ notes, help, ...finding }) => finding);
  return [
    added.length > 0 ? `New findings:\n\n${listFindings(added)}` : '',
    resolved.length > 0 ? `Resolved findings:\n\n${listFindings(brief)}` : '',
    unchanged > 0 ? `Still there from before: ${counted(unchanged, 'finding')}.` : '',
  ];
}
