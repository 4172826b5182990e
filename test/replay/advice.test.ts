import { advise } from '../../src/replay/advice/advise';
import { Choices } from '../../src/replay/advice/choices';
import { Trials } from '../../src/replay/advice/trials';
import { GANG, job, pod } from '../plan/support';
import { dice } from '../support/dice';
import { replay, row, setupOf, traceOf, work } from './support';

const HOUR = 3600;
const SEEDS = Array.from({ length: Number(process.env.ADVICE_SEEDS ?? 1) }, (_, index) => index + 1);
const MACHINES = ['n2-standard-8', 'n2d-standard-8', 'e2-standard-8', 'n2d-highcpu-8', 'n2d-standard-16'];
const upTo = (most) => Array.from({ length: most + 1 }, (_, index) => index);

function draw(seed) {
  const { whole, oneOf } = dice(seed, 1000);
  const cpus = oneOf([[6], [3, 6], [1, 3]]);
  const jobs = Array.from({ length: 60 }, () =>
    row(whole(0, 24 * HOUR), whole(600, 2 * HOUR), { cpu: oneOf(cpus), pool: 'work' }),
  );
  const goal = { maxWaitP95Seconds: oneOf([30, 600, HOUR]), nodeStartupSeconds: 100, term: 'one-year' };
  return { setup: setupOf([], [work(oneOf([0, 6]), 6)]), trace: traceOf(jobs), goal };
}

test.each(SEEDS)('seed %d: the advice is within 2% of the best of all choices', (seed) => {
  const { setup, trace, goal } = draw(seed);
  const choices = new Choices(setup, goal.term);
  const trials = new Trials(choices, trace, goal);
  const costs = MACHINES.flatMap((machineType) =>
    upTo(7)
      .slice(1)
      .flatMap((maxNodes) =>
        upTo(maxNodes).flatMap((minNodes) =>
          upTo(Math.min(maxNodes, 4)).flatMap((committed) => {
            const { result } = trials.of({
              work: { machineTypes: [machineType], minNodes, maxNodes, committed, shares: {} },
            });
            return result.meetsBound ? result.cost.dollars : [];
          }),
        ),
      ),
  );
  const report = advise(setup, trace, goal);
  const { after } = report.refitted ?? report;
  expect(costs).not.toEqual([]);
  expect(after.meetsBound).toBe(true);
  expect(after.cost.dollars / Math.min(...costs)).toBeLessThan(1.02);
});

test('the props that it names give the result that it promises', () => {
  const { trace, goal } = draw(1);
  const { pieces, before, after } = advise(setupOf([], [work(12)]), trace, { ...goal, term: undefined });
  const props = pieces.flatMap((piece) => piece.props);
  const edits = props.map(({ prop, to }) => [prop, prop === 'machineTypes' ? to.split(', ') : Number(to)]);
  const edited = replay(setupOf([], [work(12, 12, Object.fromEntries(edits))]), trace.jobs);
  expect(after.cost.dollars).toBeLessThan(0.7 * before.cost.dollars);
  expect([edited.cost.dollars, edited.waitSeconds]).toEqual([after.cost.dollars, after.waitSeconds]);
});

test('it says when its advice fails on the jobs that it did not see', () => {
  const quiet = Array.from({ length: 70 }, (_, index) => row(index * HOUR, HOUR / 2));
  const burst = Array.from({ length: 30 }, () => row(71 * HOUR, HOUR));
  const goal = { maxWaitP95Seconds: 30, nodeStartupSeconds: 100 };
  const { check, after, refitted } = advise(setupOf([], [work(30)]), traceOf([...quiet, ...burst]), goal);
  expect(check).toMatchObject({ holds: false, why: expect.stringContaining('95% start within') });
  expect([after.meetsBound, refitted.after.meetsBound]).toEqual([false, true]);
});

test('its progress tells of no platform on which the plan would fail', () => {
  const told = [];
  const goal = { maxWaitP95Seconds: HOUR, nodeStartupSeconds: 100, onReplay: (best) => told.push(best.choice.work) };
  const setup = setupOf([job('large', 4, pod({ cpu: 6 }), GANG)], [work(4)]);
  const choices = new Choices(setup);
  const trials = new Trials(choices, traceOf([row(0, HOUR)]), goal);
  const small = trials.of({ work: { ...choices.given.work, minNodes: 1, maxNodes: 1 } });
  trials.of({ work: { ...choices.given.work, minNodes: 2 } });
  expect(small.result.cost.dollars).toBeLessThan(trials.given.result.cost.dollars);
  expect(told.map(({ minNodes }) => minNodes)).toEqual([4, 4, 2]);
});
