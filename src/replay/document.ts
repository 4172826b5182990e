// A replay for people.
import { distinct, groupBy, someOf, sumOf } from '../api/collections';
import { GPU_RESOURCE, TPU_RESOURCE } from '../api/labels';
import { counted } from '../checks/wording';
import type { Document, Section } from '../formats/document';
import { describeCount, describeDollars, describeSeconds, percent } from '../formats/figures';
import { COLOURS, drawBars, drawLegend, drawTimeline } from '../formats/page/charts';
import { type Content, markup } from '../formats/page/markup';
import { describeAmount } from '../scheduling/resources';
import type { LostWork, ReplayCost, ReplayFigures, ReplayReport, WaitCauses } from './report';

const CAUSES: Record<keyof WaitCauses, [title: string, colour: string]> = {
  quota: ['Quota', COLOURS.blue],
  headOfLine: ['Head of line', COLOURS.violet],
  nodeStartup: ['Node start-up', COLOURS.green],
  noRoom: ['No room', COLOURS.red],
};
const CAUSE_KEYS = Object.keys(CAUSES) as (keyof WaitCauses)[];

/** A namespace with no job in the trace gets a row if it has this part of the bill. */
const NOTABLE = 0.02;

const month = ({ dollarsPerMonth }: ReplayCost): string => describeDollars(dollarsPerMonth);
export const describeJobs = (count: number): string => `${describeCount(count)} ${count === 1 ? 'job' : 'jobs'}`;

export function replayDocument(report: ReplayReport): Document {
  const { jobs, waitSeconds, cost, idleCost, seconds, namespaces, pools, neverRan, notModelled } = report;
  const [wait, isPartial] = [describeSeconds(waitSeconds.p95), jobs.neverRan > 0];
  const figures = `95% of ${isPartial ? 'the others' : 'jobs'} start within ${wait}, and a month costs ${month(cost)}.`;
  const failed = `${describeCount(jobs.neverRan)} of ${describeJobs(jobs.total)} never ran.`;
  const idleShare = `${Math.round(percent(idleCost.dollars, cost.dollars))}% of the bill`;
  return {
    title: 'Stowage replay',
    answer: [...(isPartial ? [failed] : []), ...(jobs.finished > 0 ? [figures] : [])].join(' '),
    tone: isPartial ? 'error' : 'good',
    summary: [
      `${describeJobs(jobs.total)} in ${describeSeconds(seconds)} cost ${describeDollars(cost.dollars)}, of which ` +
        `${describeDollars(idleCost.dollars)} paid for idle nodes and for what was reserved and not used.`,
      `In US dollars, at ${report.prices}. Not priced: ${report.notPriced.join('; ')}.`,
    ],
    tiles: [
      { label: '95% start within', figure: wait, detail: `half within ${describeSeconds(waitSeconds.p50)}` },
      {
        label: `A month${isPartial ? ' (partial)' : ''}`,
        figure: month(cost),
        detail: `${describeDollars(cost.dollars)} in all`,
      },
      { label: 'Idle, a month', figure: month(idleCost), detail: idleShare },
      {
        label: 'Never ran',
        figure: describeCount(jobs.neverRan),
        detail: `of ${describeJobs(jobs.total)}`,
        tone: isPartial ? 'error' : undefined,
      },
    ],
    facets: { team: namespaces.map(({ namespace }) => namespace), pool: pools.map(({ name }) => name) },
    sections: [
      {
        id: 'never',
        title: 'Never ran',
        lines: neverRan.map(({ namespace, count, reason, examples }) => {
          return `${describeJobs(count)} of ${namespace}, such as ${someOf(distinct(examples).slice(0, 3))}: ${reason}`;
        }),
      },
      waitsOf(report),
      causesOf(report),
      { id: 'quota', title: 'Use against quota', picture: drawQuotas(report) },
      moneyOf(report),
      { id: 'sizes', title: 'Nodes and waiting jobs', picture: drawSizes(report) },
      billOf(report),
      lossesOf(report),
      { id: 'limits', title: 'Not modelled', lines: notModelled },
    ],
  };
}

/** A row for each team that has one, and one for all. */
function byTeam(
  report: ReplayReport,
  head: string[],
  rowOf: (figures: ReplayFigures) => string[] | false,
): Partial<Section> {
  const teams = report.namespaces.filter(rowOf);
  const rows = teams.map((team) => [team.namespace, ...(rowOf(team) || [])]);
  const all = teams.length > 1 ? [['All', ...(rowOf(report) || [])]] : [];
  return {
    table: { head: ['Team', ...head], figuresFrom: 1, rows: [...rows, ...all], totals: all.length },
    extrasOf: (row) => ({ facets: { team: [teams[row].namespace] } }),
  };
}

function waitsOf(report: ReplayReport): Section {
  const head = ['Jobs', 'Never ran', 'Median wait', 'Mean', '95th percentile', 'Longest', 'A month'];
  const rowOf = ({ jobs, waitSeconds: { p50, mean, p95, max }, cost }: ReplayFigures): string[] | false =>
    (jobs.total > 0 || cost.dollars > NOTABLE * report.cost.dollars) && [
      ...[jobs.total, jobs.neverRan].map(describeCount),
      ...[p50, mean, p95, max].map((each) => (jobs.finished > 0 ? describeSeconds(each) : '-')),
      month(cost),
    ];
  const note = 'A team pays its part of the nodes that its pods are on. The row for all is the whole bill.';
  return { id: 'teams', title: 'Teams', note, ...byTeam(report, head, rowOf) };
}

function causesOf(report: ReplayReport): Section {
  const waiting = report.namespaces.filter(({ waitSeconds }) => waitSeconds.mean > 0);
  const bars = waiting.map(({ namespace, waitCauses }) => ({
    label: namespace,
    amounts: CAUSE_KEYS.map((key) => waitCauses[key]),
    facets: { team: [namespace] },
  }));
  const rowOf = ({ waitSeconds, waitCauses }: ReplayFigures): string[] | false =>
    waitSeconds.mean > 0 && CAUSE_KEYS.map((key) => describeSeconds(waitCauses[key]));
  return {
    id: 'waits',
    title: 'The mean wait, by cause',
    picture: bars.length > 0 && drawBars(Object.fromEntries(Object.values(CAUSES)), bars, describeSeconds),
    ...byTeam(
      report,
      Object.values(CAUSES).map(([title]) => title),
      rowOf,
    ),
  };
}

const describeStep = ({ stepSeconds }: ReplayReport['series']): string =>
  `Each step is the mean of ${describeSeconds(stepSeconds)}.`;

/** Of each queue's quotas in a flavor, its accelerators, or else the one that it uses most of. */
function drawQuotas({ series, seconds, namespaces }: ReplayReport): Content {
  const cards = [...groupBy(series.quotas, ({ queue, flavor }) => `${queue} in ${flavor}`)].map(([title, own]) => {
    const pressure = ({ resource, used, nominal }: (typeof own)[number]): number =>
      [GPU_RESOURCE, TPU_RESOURCE].includes(resource) ? Infinity : sumOf(used, (each) => each) / (nominal || 1);
    const [{ queue, resource, used, nominal }] = [...own].sort((a, b) => pressure(b) - pressure(a));
    const [, unit] = /^[\d.]+ (.*)$/.exec(describeAmount(resource, Math.max(nominal, ...used))) ?? [];
    return drawTimeline({
      title: `${title}: ${unit}`,
      values: used,
      limit: nominal,
      describe: (amount) => describeCount(parseFloat(describeAmount(resource, amount))),
      end: describeSeconds(seconds),
      facets: namespaces.some(({ namespace }) => namespace === queue) ? { team: [queue] } : undefined,
    });
  });
  const legend = drawLegend({ 'Within its own quota, the dashed line': COLOURS.blue, Borrowed: COLOURS.amber });
  const note = markup`<p>${describeStep(series)} A short burst can reach the quota, and wait, with no step that high.</p>`;
  return cards.length > 0 && [note, legend, markup`<div class="cards" data-list>${cards}</div>`];
}

function drawSizes({ series, seconds }: ReplayReport): Content {
  const common = {
    describe: (count: number): string => String(Number(count.toFixed(1))),
    end: describeSeconds(seconds),
  };
  const cards = [
    drawTimeline({ ...common, title: 'Jobs that wait', values: series.waitingJobs }),
    series.pools
      .filter(({ nodes }) => nodes.some(Boolean))
      .map(({ pool, nodes }) =>
        drawTimeline({ ...common, title: `Nodes of ${pool}`, values: nodes, facets: { pool: [pool] } }),
      ),
  ];
  return markup`<p>${describeStep(series)}</p><div class="cards" data-list>${cards}</div>`;
}

function moneyOf({ pools }: ReplayReport): Section {
  const bars = pools.map(({ name, cost, idleCost }) => ({
    label: name,
    amounts: [cost.dollarsPerMonth - idleCost.dollarsPerMonth, idleCost.dollarsPerMonth],
    facets: { pool: [name] },
  }));
  const rows = pools.map(({ name, peakNodes, maxNodes = 'no limit', nodeHours, cost, idleCost }) => [
    ...[name, String(peakNodes), String(maxNodes), describeCount(nodeHours)],
    ...[idleCost, cost].map(month),
  ]);
  return {
    id: 'money',
    title: 'Where the money goes',
    picture: drawBars({ 'Nodes with pods': COLOURS.blue, Idle: COLOURS.amber }, bars, describeDollars),
    table: { head: ['Pool', 'Most nodes', 'Limit', 'Node-hours', 'Idle, a month', 'A month'], figuresFrom: 1, rows },
    extrasOf: (row) => ({ facets: { pool: [pools[row].name] } }),
  };
}

function billOf({ bill, cost }: ReplayReport): Section {
  const figures = (each: ReplayCost): string[] => [describeDollars(each.dollars), month(each)];
  const rows = [
    ...bill.map((line) => [line.item, line.pool ?? '-', ...figures(line)]),
    ['Total', '', ...figures(cost)],
  ];
  return {
    id: 'bill',
    title: 'The bill',
    table: { head: ['Item', 'Pool', 'In all', 'A month'], figuresFrom: 2, rows, totals: 1 },
    extrasOf: (row) => ({ facets: { pool: [bill[row].pool ?? ''] } }),
    folded: true,
  };
}

function lossesOf(report: ReplayReport): Section {
  const describe = ({ count, podHours, dollars }: LostWork): string =>
    count > 0 ? `${describeDollars(dollars)}: ${counted(count, 'run')}, ${describeCount(podHours)} pod-hours` : '-';
  const rowOf = ({ preempted, interrupted }: ReplayFigures): string[] | false =>
    preempted.count + interrupted.count > 0 && [preempted, interrupted].map(describe);
  const note = 'A run that is cut short starts again from the beginning.';
  return {
    id: 'lost',
    title: 'Lost work',
    note,
    ...byTeam(report, ['To preemption', 'With Spot nodes'], rowOf),
    folded: true,
  };
}
