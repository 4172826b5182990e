// The CPU that Kueue's machine takes alone, for jobs that come faster than 15 teams' quota lets them run.
import { Sorted } from '../../src/plan/queues/state';
import { configuration, machineOf } from '../plan/machine-support';
import { flavor, queue } from '../plan/support';
import { randomStream } from '../scheduling/support/random';

const [TEAMS, QUOTA] = [15, 40];
/** Jobs come in waves of this many: for half of each too fast, which leaves thousands waiting, and then slowly. */
const WAVE = 20_500;

const RECLAIM = { preemption: { withinClusterQueue: 'LowerPriority', reclaimWithinCohort: 'Any' } };
const FAIR = { preemptionStrategies: ['LessThanOrEqualToFinalShare', 'LessThanInitialShare'] };
const CASES = [
  { title: 'StrictFIFO, borrowing', jobs: 20_500, spec: { queueingStrategy: 'StrictFIFO' } },
  { title: 'BestEffortFIFO, borrowing', jobs: 20_500, spec: {} },
  { title: 'and preemption', jobs: 20_500, spec: RECLAIM },
  // These jobs preempt each other in circles, and a whole wave of them takes too long.
  { title: 'and fair sharing', jobs: 1000, spec: RECLAIM, fairSharing: FAIR },
];

function measure({ spec, jobs: count, fairSharing = undefined }) {
  const teams = Array.from({ length: TEAMS }, (_, index) => `team-${index}`);
  const queues = teams.flatMap((name) => queue(name, { a: QUOTA }, { cohortName: 'all', ...spec }));
  const { machine, shapeOf } = machineOf(flavor('a'), queues, configuration({ fairSharing }));
  const random = randomStream('admission');
  let time = 0;
  const jobs = Array.from({ length: count }, (_, index) => {
    const team = teams[Math.min(random.int(0, TEAMS - 1), random.int(0, TEAMS - 1))];
    const shape = shapeOf(team, random.chance(0.9) ? 1 : random.int(2, 16), { priority: random.int(0, 2) });
    time += index % WAVE < WAVE / 2 ? 2 : 12;
    return { index, shape, submit: time, duration: random.int(60, 3600), end: 0 };
  });

  const running = new Sorted<(typeof jobs)[number]>((a, b) => a.end - b.end || a.index - b.index);
  let [next, waiting, mostWaiting, preemptions] = [0, 0, 0, 0];
  const before = process.cpuUsage();
  while (next < count || running.size > 0) {
    const now = Math.min(jobs[next]?.submit ?? Infinity, running.at(0)?.end ?? Infinity);
    for (let job; (job = running.at(0))?.end === now; running.remove(job)) machine.finish(job);
    for (; jobs[next]?.submit === now; next++, waiting++) machine.submit(jobs[next], jobs[next].shape);
    for (const { kind, job } of machine.settle()) {
      if (kind === 'admitted') {
        job.end = now + job.duration;
        running.add(job);
        waiting--;
      } else if (kind === 'preempted') {
        running.remove(job);
        preemptions++;
        waiting++;
      }
    }
    mostWaiting = Math.max(mostWaiting, waiting);
  }
  const { user, system } = process.cpuUsage(before);
  return { seconds: (user + system) / 1e6, mostWaiting, preemptions };
}

export function run(): void {
  console.log('| Queues | Jobs | Most waiting | Preemptions | CPU |');
  console.log('|---|---:|---:|---:|---:|');
  for (const each of CASES) {
    const { seconds, mostWaiting, preemptions } = measure(each);
    console.log(`| ${each.title} | ${each.jobs} | ${mostWaiting} | ${preemptions} | ${seconds.toFixed(1)} s |`);
  }
}
