// Small traces whose waits and bills are worked out by hand.
import { CLUSTER_FEE } from '../../src/catalog/discounts';
import { Prices } from '../../src/catalog/prices';
import { deployment, flavor, kueue, object, pod, queue } from '../plan/support';
import { configuration } from '../plan/machine-support';
import { dice } from '../support/dice';
import { poolIn, replay, row, setupOf, teamIn, work } from './support';

const HOUR = 3600;
const MONTH = 730 * HOUR;
const lineOf = ({ bill }, item, pool = 'work') =>
  bill.find((each) => each.item === item && each.pool === pool)?.dollars;
const queued = (cpu, more = {}, pools = [work(4)]) =>
  setupOf([flavor('work'), queue('team', { work: cpu }, more)], pools);

/** Two teams of one cohort, each in its namespace. */
function cohort(cpu, more = {}, quota = {}) {
  const teams = ['a', 'b'].flatMap((name) => {
    const [clusterQueue] = queue(name, { work: { nominalQuota: cpu, ...quota } }, { cohortName: 'all', ...more });
    return [clusterQueue, kueue('LocalQueue', name, { clusterQueue: name }, { namespace: name })];
  });
  return setupOf([flavor('work'), teams], [work(4)]);
}

describe('a wait has a cause', () => {
  test('quota', () => {
    const { waitSeconds, waitCauses } = replay(queued(6), [row(0, 100), row(10, 100)]);
    expect(waitSeconds.max).toBe(90);
    expect(waitCauses).toEqual({ quota: 45, headOfLine: 0, nodeStartup: 0, noRoom: 0 });
  });

  test.each([
    ['StrictFIFO', { quota: 30, headOfLine: 60 }],
    ['BestEffortFIFO', { quota: 30, headOfLine: 0 }],
  ])('the head of the line, under %s', (queueingStrategy, causes) => {
    const jobs = [row(0, 100), row(10, 100, { pods: 2 }), row(20, 50)];
    const { waitCauses } = replay(queued(12, { queueingStrategy }), jobs);
    // Once the large job runs, the last one lacks quota itself.
    expect(waitCauses.quota + waitCauses.headOfLine).toBeCloseTo(causes.quota + causes.headOfLine);
    expect(waitCauses.headOfLine > 0).toBe(causes.headOfLine > 0);
  });

  test('a node that starts', () => {
    expect(replay(setupOf([], [work(0, 2)]), [row(0, 100)]).waitCauses).toMatchObject({ nodeStartup: 100, noRoom: 0 });
  });

  test('no room', () => {
    const { waitCauses } = replay(setupOf([], [work(1)]), [row(0, 100), row(0, 100)]);
    expect(waitCauses).toMatchObject({ nodeStartup: 0, noRoom: 50 });
  });
});

describe('queues', () => {
  test('a higher priority goes first', () => {
    const report = replay(cohort(3), [
      row(0, 100, { namespace: 'a' }),
      row(1, 100, { namespace: 'a' }),
      row(2, 100, { namespace: 'b', priority: 10 }),
    ]);
    expect(['a', 'b'].map((name) => teamIn(report, name).waitSeconds.max)).toEqual([199, 98]);
  });

  test.each([
    ['borrows what another leaves', {}, 0],
    ['keeps to its borrowing limit', { borrowingLimit: 0 }, 100],
    ['gets no more than the other lends', { lendingLimit: 1 }, 100],
  ])('a team %s', (_, quota, wait) => {
    const jobs = [0, 0].map((submit) => row(submit, 100, { namespace: 'a' }));
    expect(replay(cohort(6, {}, quota), jobs).waitSeconds.max).toBe(wait);
  });

  test('what is reclaimed starts again, and its work is counted as lost', () => {
    const setup = cohort(6, { preemption: { reclaimWithinCohort: 'Any' } });
    const report = replay(setup, [row(0, 2 * HOUR, { namespace: 'a', pods: 2 }), row(HOUR, HOUR, { namespace: 'b' })]);
    expect(teamIn(report, 'a').preempted).toMatchObject({ count: 1, podHours: 2 });
    expect(teamIn(report, 'a').preempted.dollars).toBeGreaterThan(0);
    expect(teamIn(report, 'b').waitSeconds.max).toBe(0);
    expect(report.seconds).toBe(4 * HOUR);
  });
});

describe('nodes', () => {
  test('pods share a node, which goes ten minutes after the last', () => {
    const report = replay(setupOf([], [work(0, 5)]), [row(0, 2900, { cpu: 3 }), row(0, 1000, { cpu: 3 })]);
    expect(poolIn(report)).toMatchObject({ peakNodes: 1, nodeHours: 1 });
    expect(poolIn(report).idleCost.dollars / poolIn(report).cost.dollars).toBeCloseTo(700 / HOUR, 2);
  });

  test('a TPU slice comes and goes whole', () => {
    const slice = { machineTypes: ['ct6e-standard-4t'], zones: ['us-central1-b'] };
    const setup = setupOf([], [work(0, 8, slice, { tpu: { topology: '4x4' } })]);
    const report = replay(setup, [row(0, 2900, { pods: 4, requests: { 'google.com/tpu': 4 }, pool: 'work' })]);
    expect([report.jobs.finished, poolIn(report).peakNodes, poolIn(report).nodeHours]).toEqual([1, 4, 4]);
  });

  test('an always-on workload takes its room', () => {
    const setup = setupOf([deployment('web', 1, pod({ cpu: 6 }))], [work(2)]);
    expect(replay(setup, [row(0, 100), row(0, 100)]).waitSeconds.max).toBe(100);
  });

  test('a CronJob runs on its schedule', () => {
    const template = { spec: { restartPolicy: 'Never', ...pod({ cpu: 6 }) } };
    const spec = { schedule: '0 * * * *', jobTemplate: { spec: { activeDeadlineSeconds: 600, template } } };
    const setup = setupOf([object('batch/v1', 'CronJob', 'hourly', { spec })], [work(0, 2)]);
    const trace = [row(1800, 60, { namespace: 'other' }), row(5 * HOUR + 1800, 60, { namespace: 'other' })];
    const hoursOn = (each) => poolIn(replay(each, trace)).nodeHours;
    // Each of five runs has a node that starts, runs it, and waits to be removed.
    expect(hoursOn(setup) - hoursOn(setupOf([], [work(0, 2)]))).toBeCloseTo((5 * (100 + 600 + 600)) / HOUR, 2);
  });

  test('Spot nodes are taken back as the seed has it', () => {
    const setup = setupOf([], [work(0, 20, {}, { capacityType: 'spot' })]);
    const jobs = Array.from({ length: 200 }, (_, index) => row(index * 600, HOUR, { pool: 'work' }));
    const lost = (options) => replay(setup, jobs, { spotInterruptionPercent: 10, ...options }).interrupted;
    expect(lost({ spotInterruptionPercent: 0 }).count).toBe(0);
    expect(lost({}).count).toBeGreaterThan(10);
    expect(lost({}).count).toBeLessThan(40);
    expect(lost({})).toEqual(lost({}));
    expect(lost({ seed: 2 })).not.toEqual(lost({}));
  });
});

describe('the bill', () => {
  const month = (more = {}, pools = [work(1)]) => replay(setupOf([], pools, more), [row(0, MONTH)]);

  test('has machines, disks, the fee, and 20% off an N2 for a whole month', () => {
    const report = month();
    expect(lineOf(report, 'machines') / 730).toBeCloseTo(0.3885, 3);
    expect(lineOf(report, 'disks')).toBeCloseTo(10, 1);
    expect(report.bill.find(({ item }) => item === 'cluster fee').dollars).toBeCloseTo(730 * CLUSTER_FEE);
    expect(lineOf(report, 'sustained use') / lineOf(report, 'machines')).toBeCloseTo(-0.2, 2);
  });

  test('a commitment takes the place of sustained use, and is paid for when it is not used', () => {
    const committed = (nodes) => month({ commitments: [{ term: 'one-year', pool: 'work', nodes }] });
    const price = lineOf(month(), 'machines');
    expect(lineOf(committed(1), 'sustained use')).toBeUndefined();
    expect(lineOf(committed(1), 'commitments') / price).toBeCloseTo(-0.37);
    expect((committed(2).cost.dollars - committed(1).cost.dollars) / price).toBeCloseTo(0.63);
  });

  test('a reservation is paid for in full', () => {
    const reserved = month({}, [work(0, 3, {}, { reservation: 'mine' })]);
    expect(lineOf(reserved, 'unused reservations') / lineOf(reserved, 'machines')).toBeCloseTo(2, 1);
  });
});

test.each([
  ['is larger than any node', { cpu: 9 }, /CPU/],
  ['is past its quota', { pods: 3 }, /quota/],
  ['names no queue that there is', { queue: 'nobody' }, /nobody/],
])('a job that %s never runs, and holds up no other', (_, more, reason) => {
  const { jobs, neverRan } = replay(queued(12), [row(0, 100, { name: 'odd', ...more }), row(1, 100)]);
  expect(jobs).toEqual({ total: 2, finished: 1, neverRan: 1 });
  expect(neverRan).toEqual([
    expect.objectContaining({ count: 1, examples: ['odd'], reason: expect.stringMatching(reason) }),
  ]);
});

test('a setting that is not modelled is named', () => {
  const setup = setupOf([], [work(0, 2, {}, { capacityType: 'flex-start' })]);
  expect(replay(setup, [row(0, 100)]).notModelled.join()).toContain('pool "work", flex-start');
});

test('preemption in a circle is named', () => {
  const { whole, oneOf } = dice(1, 2000);
  const jobs = Array.from({ length: 200 }, () =>
    row(whole(0, HOUR), whole(60, HOUR), {
      queue: oneOf(['a', 'b']),
      pods: oneOf([1, 1, 4]),
      cpu: 1,
      priority: whole(0, 2),
    }),
  );
  const named = (settings) => {
    const preemption = { reclaimWithinCohort: 'Any', withinClusterQueue: 'LowerPriority' };
    const queues = ['a', 'b', 'idle'].map((name) => queue(name, { work: 6 }, { cohortName: 'all', preemption }));
    const { notModelled } = replay(setupOf([flavor('work'), ...queues, configuration(settings)], [work(6)]), jobs);
    return notModelled.some((line) => line.startsWith('preemption in a circle'));
  };
  const fairSharing = { preemptionStrategies: ['LessThanOrEqualToFinalShare', 'LessThanInitialShare'] };
  expect([named({ fairSharing }), named({})]).toEqual([true, false]);
});

test('a price that matches nothing, and an error of the plan, are named too', () => {
  const prices = Prices.of([{ name: 'n2-standrad-8', region: 'us-central1', onDemand: 1 }]);
  const setup = setupOf([flavor('work'), queue('team', { work: -4 })], [work(1)], { prices });
  const named = replay(setup, [row(0, 100)]).notModelled.join('\n');
  expect(named).toMatch(/prices whose name or region the catalog lacks: .*n2-standard-8/);
  expect(named).toContain('the errors that "stowage plan" finds in ClusterQueue/team');
});

test.each([1, 2, 3, 4, 5])('seed %d: every job is accounted for, and the parts add up', (seed) => {
  const { whole, oneOf } = dice(seed, 2000);
  const jobs = Array.from({ length: 300 }, () =>
    row(whole(0, 20 * HOUR), whole(60, HOUR), {
      namespace: oneOf(['a', 'b']),
      pods: whole(1, 3),
      cpu: oneOf([1, 3, 6]),
      priority: oneOf([0, 10]),
    }),
  );
  const setup = cohort(12, { preemption: { reclaimWithinCohort: 'Any', withinClusterQueue: 'LowerPriority' } });
  const report = replay(setup, jobs);
  const sum = (all) => all.reduce((a, b) => a + b, 0);
  expect(report.jobs).toEqual({ total: 300, finished: 300, neverRan: 0 });
  expect(sum(Object.values(report.waitCauses))).toBeCloseTo(report.waitSeconds.mean, 1);
  expect(sum(report.bill.map(({ dollars }) => dollars))).toBeCloseTo(report.cost.dollars, 1);
  expect(replay(setup, jobs)).toEqual(report);
});
