import { groupBy } from '../../api/collections';
import { bySeverity, Level } from '../../checks/finding';
import { counted } from '../../checks/wording';
import { COLOURS, drawBar, drawLegend } from '../../formats/page/charts';
import { type Content, markup, type Markup } from '../../formats/page/markup';
import { drawPage, type Tile, type Tone } from '../../formats/page/page';
import { drawNotes, drawTable, link, type Note, noteOn } from '../../formats/page/parts';
import { describeAmount } from '../../scheduling/resources';
import { describeCost, monthOf, total } from '../cost';
import { type PlannedQuota, type Report, Verdict } from '../report';
import { titleOf } from '../workload';
import { colourOf, drawPool, facetsOf } from './drawing';
import {
  computeQuotaTable,
  costNotes,
  describeMonth,
  headline,
  leftOutOf,
  poolTable,
  SCENARIO_TITLES,
  SCENARIOS,
  teamTable,
  totalsOf,
  workloadTable,
} from './tables';

const TONES: Record<Verdict, Tone> = { placed: 'good', undecided: 'warning', impossible: 'error' };
const ALONE = 'Each row is that workload alone, beside the always-on pods.';

export function toHtml(report: Report): string {
  const { workloads, findings, quotas, pools, computeQuotas } = report;
  const assuming = workloads.filter(({ assumes }) => assumes.length > 0);
  const nodesIn = (scenario: 'alwaysOn' | 'allAtOnce'): Content => [
    markup`<p><i class="key hatched"></i>DaemonSets and GKE's agents. A resource is full when not even the node's smallest request for it would fit again.</p>`,
    pools.map((pool) => drawPool(pool, scenario, report)),
  ];
  const assumptions = assuming.map((workload) => ({
    tone: 'info' as const,
    tag: workload.kind,
    subject: titleOf(workload),
    message: counted(workload.assumes.length, 'assumption'),
    details: workload.assumes,
    facets: facetsOf([workload]),
  }));
  return drawPage({
    title: 'Stowage plan',
    ...answerOf(report),
    summary: [headline(report), costNotes(report).join(' ')],
    tiles: pools.length > 0 ? tilesOf(report) : [],
    facets: { ...facetsOf(workloads), pool: pools.map(({ name }) => name) },
    sections: [
      findings.length > 0 && { id: 'findings', title: 'Findings', content: drawNotes(findingNotes(report)) },
      workloads.length > 0 && {
        id: 'workloads',
        title: 'Workloads',
        note: `${ALONE} In the drawing all run at once and share nodes, so its nodes and cost are not the sum of these.`,
        content: drawWorkloads(report),
      },
      pools.length > 0 && {
        id: 'nodes',
        title: 'Nodes, all at once',
        note: 'Every workload is submitted at the same time, and runs as far as quotas and pools allow. Equal nodes are drawn once.',
        content: nodesIn('allAtOnce'),
      },
      pools.length > 0 && { id: 'resting', title: 'Nodes, always on', content: nodesIn('alwaysOn'), folded: true },
      pools.length > 0 && {
        id: 'cost',
        title: 'Cost',
        note: 'An hour, unless a row says otherwise.',
        content: drawCosts(report),
      },
      quotas.length > 0 && {
        id: 'quota',
        title: 'Quota',
        note: 'With all at once.',
        content: drawQuotas(quotas),
        folded: true,
      },
      computeQuotas.length > 0 && {
        id: 'project',
        title: 'Compute Engine quota',
        content: drawTable(computeQuotaTable(report), (row) => ({ facets: { pool: computeQuotas[row].pools } })),
        folded: true,
      },
      assuming.length > 0 && { id: 'assumptions', title: 'Assumptions', content: drawNotes(assumptions), folded: true },
    ],
  });
}

function answerOf({ workloads, findings }: Report): { answer: string; tone: Tone } {
  const count = (wanted: Verdict): number => workloads.filter(({ verdict }) => verdict === wanted).length;
  const [impossible, undecided] = [count(Verdict.IMPOSSIBLE), count(Verdict.UNDECIDED)];
  const errors = findings.filter(({ level }) => level === Level.ERROR).length;
  const all = counted(workloads.length, 'workload');
  if (impossible > 0) return { answer: `${impossible} of ${all} cannot run.`, tone: 'error' };
  if (errors > 0) return { answer: `This plan fails, with ${counted(errors, 'error')}.`, tone: 'error' };
  if (undecided > 0) return { answer: `Whether ${undecided} of ${all} will run is undecided.`, tone: 'warning' };
  return { answer: workloads.length > 0 ? 'Every workload will run.' : 'There are no workloads.', tone: 'good' };
}

function tilesOf(report: Report): Tile[] {
  const tiles = SCENARIOS.map((scenario): Tile => {
    const { hour, month } = totalsOf(scenario, report);
    const isPartial = leftOutOf(scenario, report).length > 0;
    return {
      label: `${SCENARIO_TITLES[scenario]}, a month${isPartial ? ' (partial)' : ''}`,
      figure: month,
      detail: `${hour} an hour`,
      tone: isPartial ? 'warning' : undefined,
    };
  });
  if (report.cost.budget === undefined) return tiles;
  const budget = total([report.cost.budget]);
  return [
    ...tiles,
    { label: 'Budget, a month', figure: describeMonth(monthOf(budget)), detail: `${describeCost(budget)} an hour` },
  ];
}

function findingNotes({ findings, workloads }: Report): Note[] {
  const bySubject = groupBy(workloads, ({ subject }) => subject);
  return bySeverity(findings).map((finding) => {
    const own = bySubject.get(finding.subject);
    if (!own) return { ...noteOn(finding), facets: { workload: [] } };
    const workload = titleOf(own[0]);
    const toNodes = own.some(({ nodes }) => nodes > 0) ? [link('Its nodes', { workload, at: 'nodes' })] : [];
    const links = [link('Its workload', { workload, at: 'workloads' }), ...toNodes];
    return { ...noteOn(finding), facets: facetsOf(own), links };
  });
}

/** Those that are not placed come first, and the operators last. */
function drawWorkloads({ workloads, findings }: Report): Markup | false {
  const rank = (index: number): number => {
    const { verdict, system } = workloads[index];
    return 2 * [Verdict.IMPOSSIBLE, Verdict.UNDECIDED, Verdict.PLACED].indexOf(verdict) + Number(system);
  };
  const order = [...workloads.keys()].sort((a, b) => rank(a) - rank(b));
  const findingsOf = groupBy(findings, ({ subject }) => subject);
  return drawTable(workloadTable(order.map((index) => workloads[index])), (row) => {
    const planned = workloads[order[row]];
    const { verdict, reason, nodes, subject } = planned;
    const workload = titleOf(planned);
    const found = findingsOf.get(subject)?.length;
    const toFindings = found && link(counted(found, 'finding'), { workload, at: 'findings' });
    return {
      facets: facetsOf([planned]),
      cells: {
        0: markup`<i class="key" style="--c:${colourOf(order[row])}"></i>${workload} <small>${reason} ${toFindings}</small>`,
        2: markup`<span class="tag ${TONES[verdict]}">${verdict}</span>`,
        5: nodes > 0 ? link(nodes, { workload, at: 'nodes' }) : undefined,
      },
    };
  });
}

function drawCosts(report: Report): Content {
  const teams = teamTable(report);
  return [
    drawTable(poolTable(report), (row) => ({ facets: { pool: [report.pools[row].name] } })),
    drawTable(teams, (row) => ({ facets: { team: [teams.rows[row][0]] } })),
  ];
}

function drawQuotas(all: readonly PlannedQuota[]): Content {
  const quotas = all.filter(
    ({ withBorrowing, resource, used }) => withBorrowing > 0 && (used > 0 || resource !== 'ephemeral-storage'),
  );
  const legend = {
    'Own quota, in use': COLOURS.blue,
    'Own quota, unused': `${COLOURS.blue}33`,
    Borrowed: COLOURS.amber,
  };
  const rows = quotas.map(({ queue, flavor, resource, nominal, withBorrowing, used }) => [
    ...[queue, flavor, ''],
    ...[used, nominal, withBorrowing].map((amount) => describeAmount(resource, amount)),
  ]);
  const head = ['Queue', 'Flavor', 'Use', 'Used', 'Nominal', 'With borrowing'];
  const table = drawTable({ head, figuresFrom: 3, rows }, (row) => {
    const { nominal, withBorrowing, used } = quotas[row];
    const own = Math.min(used, nominal);
    const amounts = [own, nominal - own, used - own];
    const parts = Object.entries(legend).map(([title, colour], index) => ({ amount: amounts[index], colour, title }));
    return { cells: { 2: drawBar(parts, withBorrowing) } };
  });
  return [drawLegend(legend), table];
}
