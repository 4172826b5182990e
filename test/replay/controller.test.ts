// The replay's node-hours, against those that the real controller buys on the fake cloud for the same jobs.
import { App, Testing } from 'cdk8s';
import { sumOf } from '../../src/api/collections';
import { Platform, Quota, Scaling } from '../../src/k8s';
import { Planner } from '../../src/plan/planner';
import { holds } from '../../src/controller/state/conditions';
import { AGENTS } from '../../src/plan/pools/declared-fleet';
import { runReplay } from '../../src/replay/run';
import { consuming, gangRequest, pod } from '../controller/support/objects';
import { SECOND, Simulation } from '../controller/support/simulation';
import { dice } from '../support/dice';
import { poolIn, row, traceOf } from './support';

const SEEDS = Array.from({ length: Number(process.env.REPLAY_SEEDS ?? 2) }, (_, index) => index + 1);
const STARTUP_SECONDS = 120;
const OWNER = [{ apiVersion: 'batch/v1', kind: 'Job', name: 'job', uid: 'job', controller: true }];

/** With odd seeds the jobs are queued gangs, and with even ones plain pods. */
function draw(seed) {
  const { oneOf, whole } = dice(seed, 1000);
  const platform = new Platform(new App(), 'ml', { project: 'example', zones: ['us-central1-a'] });
  const machineTypes = oneOf([
    ['n2-standard-16'],
    ['n2-standard-16', 'n2-standard-8'],
    ['n2-standard-32', 'n2-standard-8'],
  ]);
  const pool = platform.addNodePool('work', { machineTypes, maxNodes: 200, scaling: Scaling.provisioner() });
  const isQueued = seed % 2 === 1;
  platform.addTeam('lab', { quotas: isQueued ? [Quota.percent(pool, 100)] : [] });
  const jobs = Array.from({ length: 150 }, () =>
    row(whole(0, 6 * 3600), whole(300, 2400), {
      pods: whole(1, 4),
      cpu: oneOf([1, 3, 5, 7]),
      namespace: 'lab',
      pool: 'work',
      gang: isQueued,
    }),
  );
  return { platform, pool, machineTypes, jobs, isQueued };
}

async function nodeHoursOfController({ platform, pool, machineTypes, jobs, isQueued }) {
  const sim = new Simulation();
  const { api, clock, cloud } = sim;
  cloud.bootMs = () => STARTUP_SECONDS * SECOND;
  // As kube-scheduler has it, on nodes that also run GKE's agents.
  sim.kubernetes.scoreOf = (room, allocatable, requests) =>
    sumOf(['cpu', 'memory'], (name) => (room[name] - AGENTS[name] - (requests[name] ?? 0)) / allocatable[name]);
  const objects = Testing.synth(platform.configuration).filter(({ kind }) =>
    ['GkeNodeClass', 'NodePool'].includes(kind),
  );
  sim.add(objects).start();
  const hours = Object.fromEntries(machineTypes.map((type) => [type, 0]));
  const count = (sign) => (instance) => {
    hours[machineTypes.find((type) => instance.name.includes(type))] += (sign * clock.now()) / 3600 / SECOND;
  };
  [cloud.onCreate, cloud.onDelete] = [count(-1), count(1)];

  const placement = { nodeSelector: pool.nodeSelector, tolerations: pool.tolerations };
  const durations = new Map();
  const starts = new Map();
  jobs.forEach(({ submit, duration, podSets: [{ count, requests }] }, index) => {
    const [name, cpu] = [`job-${index}`, requests.cpu / 1000];
    const start = () => {
      for (let n = 0; n < count; n++) {
        durations.set(`${name}-${n}`, duration);
        const annotations = isQueued ? consuming(name) : undefined;
        sim.add(pod(`${name}-${n}`, cpu, { ...placement, annotations, ownerReferences: OWNER }));
      }
    };
    starts.set(name, start);
    const [template, request] = gangRequest(name, count, cpu);
    Object.assign(template.template.spec, placement);
    clock.after(submit * SECOND, () => (isQueued ? sim.add(template, request) : start()));
  });
  api.listen((kind, before, after) => {
    if (kind === 'ProvisioningRequest' && after && holds(after, 'Provisioned') && !holds(before, 'Provisioned')) {
      clock.after(0, starts.get(after.metadata.name));
    }
    if (kind === 'Pod' && after?.spec.nodeName && !before?.spec.nodeName) {
      clock.after(durations.get(after.metadata.name) * SECOND, () => api.delete('Pod', after, 0));
    }
  });
  await sim.pass(7.5 * 3600 * SECOND);
  expect([sim.surprises, api.list('Pod'), sim.fleet]).toEqual([[], [], []]);
  return hours;
}

const nodeHours = (byType) => sumOf(Object.values(byType), Number);
const cpuHours = (byType) => sumOf(Object.entries(byType), ([type, hours]) => hours * Number(type.split('-')[2]));

// The two break ties between equally empty nodes differently, and drift apart from then on. With several sizes, that
// decides whether a gang gets one large node or four small ones, which changes the count of nodes and not the bill.
test.each(SEEDS)('seed %d', async (seed) => {
  const drawn = draw(seed);
  const options = { nodeStartupSeconds: STARTUP_SECONDS };
  const replayed = poolIn(runReplay(Planner.of(drawn.platform).input(), traceOf(drawn.jobs), options));
  const bought = await nodeHoursOfController(drawn);
  const errorIn = (measure) => Math.abs(measure(replayed.nodeHoursByMachineType) / measure(bought) - 1);
  if (drawn.machineTypes.length === 1) expect(errorIn(nodeHours)).toBeLessThan(0.05);
  expect(errorIn(cpuHours)).toBeLessThan(0.1);
});
