// A difference for people. Each format gives the answer first.
import { groupBy } from '../api/collections';
import { bySeverity } from '../checks/finding';
import { counted } from '../checks/wording';
import { escape, markdownTable, more, section } from '../formats/markdown';
import { drawPage, type Tone } from '../formats/page/page';
import { drawNotes, drawTable, noteOn } from '../formats/page/parts';
import { printable, type Table } from '../formats/table';
import { findingText, textTable } from '../formats/text';
import { changeTables, costChangeTable, describeCostChange } from '../plan/formats/change-tables';
import { findingBlocks } from '../plan/formats/markdown';
import { describeMonth, SCENARIO_TITLES, SCENARIOS } from '../plan/formats/tables';
import { Verdict } from '../plan/report';
import type { Change, Difference } from './change';
import { newlyImpossible } from './plans';

const TITLE = 'Stowage diff';
/** A comment on GitHub holds 65,536 characters. Each of the four groups may take this many. */
const MAX_GROUP_LENGTH = 7000;

/** The first that a change belongs to is its group. */
const GROUPS: { id: string; title: string; tone: Tone; has: (change: Change) => boolean }[] = [
  { id: 'fails', title: 'Will fail', tone: 'error', has: ({ fails }) => fails },
  { id: 'destructive', title: 'Destructive', tone: 'error', has: ({ destructive }) => destructive },
  { id: 'restarts', title: 'Restarts', tone: 'warning', has: ({ action }) => action === 'restart' },
  { id: 'others', title: 'Other changes', tone: 'info', has: () => true },
];
const OTHERS = GROUPS[GROUPS.length - 1];

function grouped({ changes }: Difference): [(typeof GROUPS)[number], Change[]][] {
  return [...groupBy(changes, (change) => GROUPS.find(({ has }) => has(change)) ?? OTHERS)].sort(
    ([a], [b]) => GROUPS.indexOf(a) - GROUPS.indexOf(b),
  );
}

function answer({ changes }: Difference): string {
  if (changes.length === 0) return 'This deploy changes nothing.';
  const [failing, destructive] = GROUPS.map(({ has }) => changes.filter(has).length);
  const restarts = changes.filter(({ action }) => action === 'restart').length;
  const all = counted(changes.length, 'change');
  if (failing > 0) return `This deploy will fail, at ${failing} of its ${all}.`;
  if (destructive > 0) return `This deploy is destructive, in ${destructive} of its ${all}.`;
  return `Nothing is lost by this deploy: ${all}${restarts > 0 ? `, with ${counted(restarts, 'restart')}` : ''}.`;
}

/** The lines under the answer. */
function summary(difference: Difference): string[] {
  const { changes, workloads, monthlyCost, notCompared } = difference;
  const caveats = notCompared.map((why) => `Not compared: ${why}.`);
  if (changes.length === 0) return caveats;
  const impossible = newlyImpossible(difference).length;
  const moved = workloads.filter(
    ({ before, after }) => after && after.verdict !== (before?.verdict ?? Verdict.PLACED),
  ).length;
  const verdicts = [
    ...(impossible > 0 ? [`${counted(impossible, 'workload')} will be unable to run.`] : []),
    ...(moved > impossible
      ? [`${counted(moved - impossible, impossible > 0 ? 'other workload' : 'workload')} will have a new verdict.`]
      : []),
  ];
  const costs = SCENARIOS.map((key) => `${SCENARIO_TITLES[key].toLowerCase()} ${describeCostChange(monthlyCost[key])}`);
  const cost = changesCost(difference)
    ? `The change in a month's cost: ${costs.join(', ')}.`
    : "The month's cost stays the same.";
  return [[...(moved > 0 ? verdicts : ['No verdict changes.']), cost].join(' '), ...caveats];
}

function changesCost({ monthlyCost }: Difference): boolean {
  return SCENARIOS.some((key) => describeCostChange(monthlyCost[key]) !== 'none');
}

function tablesOf(difference: Difference): Table[] {
  const cost = difference.changes.length > 0 && changesCost(difference) ? [costChangeTable(difference, 'month')] : [];
  return [...cost, ...changeTables(difference)].filter(({ rows }) => rows.length > 0);
}

const detailsOf = ({ notes, help }: Change): string[] => [...notes, ...(help ? [`help: ${help}`] : [])];

function linesOf(change: Change): string[] {
  const { action, subject, message } = change;
  return [`${action.padEnd(7)}  ${subject}: ${message}`, ...detailsOf(change).map((line) => `           ${line}`)].map(
    printable,
  );
}

export function differenceText(difference: Difference): string {
  const { added, resolved } = difference.findings;
  const indented = (change: Change): string[] => linesOf(change).map((line) => `  ${line}`);
  const blocks = [
    [answer(difference), ...summary(difference)].map(printable).join('\n'),
    ...grouped(difference).map(([{ title }, changes]) =>
      [title.toUpperCase(), ...changes.flatMap(indented)].join('\n'),
    ),
    ...tablesOf(difference).map(textTable),
    ...(added.length > 0 ? ['NEW FINDINGS', ...bySeverity(added).map(findingText)] : []),
    ...(resolved.length > 0 ? [`Resolved: ${counted(resolved.length, 'finding')}.`] : []),
  ];
  return `${blocks.join('\n\n')}\n`;
}

function listChanges(changes: readonly Change[]): string {
  const items: string[] = [];
  let length = 0;
  for (const change of changes) {
    const { action, subject, message } = change;
    const details = detailsOf(change).map((line) => `  - ${escape(line)}`);
    const item = [`- ${action} **${escape(subject)}**: ${escape(message)}`, ...details].join('\n');
    length += item.length;
    if (length > MAX_GROUP_LENGTH) break;
    items.push(item);
  }
  return [...items, ...more(changes.length - items.length, 'change')].join('\n');
}

export function differenceMarkdown(difference: Difference): string {
  const blocks = [
    `## ${TITLE}`,
    `**${answer(difference)}**`,
    ...summary(difference).map(escape),
    ...grouped(difference).flatMap(([group, changes]) =>
      group === OTHERS && changes.length > 10
        ? [`<details><summary>${counted(changes.length, 'other change')}</summary>`, listChanges(changes), '</details>']
        : section(group.title, listChanges(changes)),
    ),
    ...section(
      'Verdicts and cost',
      ...tablesOf(difference).map(markdownTable),
      ...(difference.changes.length > 0 ? findingBlocks(difference) : []),
    ),
  ];
  return `${blocks.join('\n\n')}\n`;
}

export function differenceHtml(difference: Difference): string {
  const { changes, monthlyCost, findings } = difference;
  const tables = changeTables(difference).filter(({ rows }) => rows.length > 0);
  const tiles = SCENARIOS.map((key) => ({
    label: `${SCENARIO_TITLES[key]}, a month's change`,
    figure: describeCostChange(monthlyCost[key]),
    detail: `${describeMonth(monthlyCost[key].before)} → ${describeMonth(monthlyCost[key].after)}`,
  }));
  const teamOf = ({ subject, address }: Change): string[] =>
    address ? [] : (/(?<= )[^ /]+(?=\/)/.exec(subject) ?? []);
  const groups = grouped(difference);
  const sections = groups.map(([group, own]) => {
    const notes = own.map((change) => ({
      ...change,
      tone: group.tone,
      tag: change.action,
      details: detailsOf(change),
      facets: { team: [...teamOf(change)], action: [change.action] },
    }));
    const folded = group === OTHERS && groups.length > 1;
    return { id: group.id, title: `${group.title} (${own.length})`, content: drawNotes(notes), folded };
  });
  const gravest = groups[0]?.[0].tone ?? 'info';
  return drawPage({
    title: TITLE,
    answer: answer(difference),
    tone: gravest === 'info' ? 'good' : gravest,
    summary: summary(difference),
    tiles: changes.length > 0 ? tiles : [],
    facets: { team: changes.flatMap(teamOf), action: changes.map(({ action }) => action) },
    sections: [
      ...sections,
      findings.added.length > 0 && {
        id: 'findings',
        title: 'New findings',
        content: drawNotes(bySeverity(findings.added).map(noteOn)),
      },
      tables.length > 0 && {
        id: 'plan',
        title: 'Workloads, pools and quotas',
        content: tables.map((table) => drawTable(nameFirst(table))),
      },
      findings.resolved.length > 0 && {
        id: 'resolved',
        title: 'Resolved findings',
        content: drawNotes(findings.resolved.map(noteOn)),
        folded: true,
      },
    ],
  });
}

/** On a narrow page, a row is headed by its first cell. */
function nameFirst({ head, rows, ...rest }: Table): Table {
  const swapped = ([change, name, ...others]: readonly string[]): string[] => [name, change, ...others];
  return { ...rest, head: swapped(head), rows: rows.map(swapped) };
}
