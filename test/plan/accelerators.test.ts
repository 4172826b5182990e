import { Duration } from 'cdk8s';
import { offeringsOf } from '../../src/catalog/offerings';
import { parsePools } from '../../src/plan/pools/gcloud';
import { toGcloud } from '../../src/plan/pools/to-gcloud';
import { deployment, job, object, planOf, pod, pool, SYSTEM } from './support';

const google = (labels) =>
  Object.fromEntries(Object.entries(labels).map(([key, value]) => [`cloud.google.com/${key}`, value]));
const asking = (limits, labels = {}) => ({
  containers: [{ name: 'main', image: 'busybox', resources: { limits } }],
  nodeSelector: google(labels),
});
const listed = (name, machineType, config = {}, more = {}) => ({
  name,
  locations: ['us-central1-a'],
  autoscaling: { enabled: true, maxNodeCount: 4 },
  config: { machineType, ...config },
  ...more,
});
const read = (...pools) => [SYSTEM, ...parsePools(JSON.stringify(pools), 'pools.json')];
const nodesOf = (nodes) => nodes.reduce((sum, { count }) => sum + count, 0);

describe('TPUs', () => {
  const V5E = 'tpu-v5-lite-podslice';
  const chips = (count, topology) =>
    asking({ 'google.com/tpu': count }, { 'gke-tpu-accelerator': V5E, 'gke-tpu-topology': topology });
  /** Slices of four nodes, at $4.80 a node and $0.0137 for its boot disk. */
  const slices = (count, more = {}) => [
    SYSTEM,
    pool('tpu', { machineTypes: ['ct5lp-hightpu-4t'], maxNodes: 4 * count, ...more }, { tpu: { topology: '4x4' } }),
  ];
  const jobSet = (replicas) =>
    object(
      'jobset.x-k8s.io/v1alpha2',
      'JobSet',
      'train',
      { spec: { replicatedJobs: [{ name: 'slice', replicas, template: { spec: job('', 4, chips(4, '4x4')).spec } }] } },
      { annotations: { 'alpha.jobset.sigs.k8s.io/exclusive-topology': 'cloud.google.com/gke-nodepool' } },
    );

  test('a pod needs a pool of its version and topology', () => {
    const workload = job('a', 1, chips(4, '2x2'));
    expect(planOf([workload]).codes).toEqual(['no-node-fits']);
    expect(planOf([workload], slices(1)).verdicts).toEqual(['impossible']);
    const plan = planOf([workload], read(listed('v5e', 'ct5lp-hightpu-4t')));
    expect(plan).toMatchObject({ codes: [], workloads: [{ verdict: 'placed', cost: { dollars: 4.8137 } }] });
  });

  test('a pod must select both the version and the topology', () => {
    const vague = job('a', 1, asking({ 'google.com/tpu': 4 }, { 'gke-tpu-accelerator': V5E }));
    const plan = planOf([vague], read(listed('v5e', 'ct5lp-hightpu-4t')));
    expect(plan).toMatchObject({ verdicts: ['undecided'], codes: ['tpu-not-selected'] });
    expect(plan.text).toContain('gke-tpu-topology');
  });

  test("a pod takes all of a node's chips", () => {
    const eight = listed('eight', 'ct5lp-hightpu-8t');
    const plan = planOf([job('a', 2, chips(4, '2x4'))], read(eight));
    expect([plan.verdicts, plan.text]).toEqual([['impossible'], expect.stringContaining('ct5lp-hightpu-8t has 8')]);
    const pair = listed('pair', 'ct5lp-hightpu-4t', {}, { placementPolicy: { tpuTopology: '2x4' } });
    expect(planOf([job('a', 2, chips(4, '2x4'))], read(eight, pair)).workloads[0].pools).toEqual(['pair']);
  });

  test('a job that fills one slice brings up no other', () => {
    const plan = planOf([job('a', 4, chips(4, '4x4'))], slices(2));
    expect(plan).toMatchObject({ codes: [], workloads: [{ nodes: 4, cost: { dollars: 19.2548 } }] });
    expect(plan.pools[1]).toMatchObject({
      maxNodes: 8,
      allAtOnce: { dollars: 19.2548 },
      maximum: { dollars: 38.5096 },
    });
  });

  test.each([job, deployment])('one pod brings up its whole slice, and pays for it', (make) => {
    const plan = planOf([make('a', 1, chips(4, '4x4'))], slices(2));
    expect(plan.codes).toEqual(['slice-partly-used']);
    expect(plan.workloads[0]).toMatchObject({ verdict: 'placed', cost: { dollars: 19.2548 } });
    expect(nodesOf(plan.pools[1].allAtOnceNodes)).toBe(4);
    expect(plan.pools[1].allAtOnce.dollars).toBe(19.2548);
  });

  test('pods that take turns on a slice leave the last turn short', () => {
    expect(planOf([job('a', 6, chips(4, '4x4'))], slices(1)).text).toContain('2 pods for a slice of 4 nodes');
    expect(planOf([job('a', 8, chips(4, '4x4'))], slices(1)).codes).toEqual(['pods-take-turns']);
  });

  test('a minimum keeps whole slices up', () => {
    expect(planOf([], slices(3, { minNodes: 4 })).pools[1].alwaysOn.dollars).toBe(19.2548);
  });

  test('each Job of an exclusive JobSet takes a slice', () => {
    expect(planOf([jobSet(2)], slices(2))).toMatchObject({ codes: [], workloads: [{ nodes: 8 }] });
    const plan = planOf([jobSet(3)], slices(2));
    expect(plan.codes).toEqual(['gang-does-not-fit']);
    expect(plan.text).not.toContain('raise maxNodes');
  });

  test('each subgroup of a LeaderWorkerSet takes a slice, and the leader joins the first', () => {
    const worker = chips(4, '4x4');
    const leader = { ...pod({ cpu: 1 }), nodeSelector: worker.nodeSelector, tolerations: [{ operator: 'Exists' }] };
    const leaderWorkerTemplate = {
      size: 9,
      subGroupPolicy: { subGroupSize: 4 },
      leaderTemplate: { spec: leader },
      workerTemplate: { spec: worker },
    };
    const annotations = { 'leaderworkerset.sigs.k8s.io/subgroup-exclusive-topology': 'cloud.google.com/gke-nodepool' };
    const serve = object(
      'leaderworkerset.x-k8s.io/v1',
      'LeaderWorkerSet',
      'serve',
      { spec: { leaderWorkerTemplate } },
      { annotations },
    );
    expect(planOf([serve], slices(2)).workloads).toMatchObject([{ verdict: 'placed', nodes: 8 }]);
    expect(planOf([serve], slices(1)).verdicts).toEqual(['impossible']);
  });

  test('slices that gcloud lists are pools of their own', () => {
    const slice = (name) => listed(name, 'ct5lp-hightpu-4t', {}, { placementPolicy: { tpuTopology: '4x4' } });
    expect(planOf([jobSet(2)], read(slice('a'), slice('b'))).workloads[0].pools).toEqual(['a', 'b']);
    expect(planOf([jobSet(2)], read(slice('a'))).verdicts).toEqual(['impossible']);
  });

  test('a topology that only a policy holds is unknown', () => {
    const pools = read(listed('v7', 'tpu7x-standard-4t', {}, { placementPolicy: { policyName: 'cube' } }));
    const plan = planOf([job('a', 1, asking({ 'google.com/tpu': 4 }))], pools);
    expect([plan.verdicts, plan.text]).toEqual([['undecided'], expect.stringContaining('the policy "cube"')]);
  });
});

test.each([{ 'gke-flex-start': 'true' }, { 'gke-provisioning': 'flex-start' }])('%j needs flex-start', (labels) => {
  const workload = job('a', 1, asking({ 'nvidia.com/gpu': 1 }, labels));
  const flex = planOf([workload], read(listed('flex', 'a3-highgpu-1g', { flexStart: true })));
  expect(flex.workloads).toMatchObject([{ verdict: 'placed', pools: ['flex'], cost: { dollars: 4.8037 } }]);
  const other = planOf(
    [workload],
    read(listed('l4', 'g2-standard-4'), listed('cheap', 'g2-standard-4', { spot: true })),
  );
  expect(other.verdicts).toEqual(['impossible']);
  expect(other.findings[0].help ?? '').not.toContain('spot');
});

test('each MIG partition holds a pod', () => {
  const accelerators = [{ acceleratorType: 'nvidia-tesla-a100', acceleratorCount: '1', gpuPartitionSize: '2g.10gb' }];
  const planFor = (replicas, size) =>
    planOf(
      [deployment('a', replicas, asking({ 'nvidia.com/gpu': 1 }, { 'gke-gpu-partition-size': size }))],
      read(listed('mig', 'a2-highgpu-1g', { accelerators })),
    ).verdicts[0];
  expect([planFor(12, '2g.10gb'), planFor(13, '2g.10gb'), planFor(1, '1g.5gb')]).toEqual([
    'placed',
    'impossible',
    'impossible',
  ]);
});

test.each([
  ['ct6e-standard-4t', { tpu: { topology: '4x4' }, reservation: 'projects/owner/reservations/big' }],
  ['tpu7x-standard-4t', { placementPolicy: 'cube' }],
  ['a3-highgpu-8g', { capacityType: 'flex-start', queuedProvisioning: true, maxRunDuration: Duration.seconds(7200) }],
  ['a3-ultragpu-8g', { acceleratorNetworks: true, compactPlacement: true, reservation: 'big' }],
  ['a2-highgpu-1g', { gpu: { partitionSize: '1g.5gb' } }],
])("a platform's record keeps a pool of %s with %j", (machineType, nodes) => {
  const spec = pool('work', { machineTypes: [machineType], maxNodes: 8 }, nodes);
  const [, back] = read(toGcloud(spec));
  expect(back.opaque).toBeUndefined();
  expect(back.nodes).toMatchObject(nodes);
  expect(offeringsOf(back)).toEqual(offeringsOf(spec));
});

describe('extra networks', () => {
  const inNetwork = (network, replicas = 1) => {
    const workload = deployment('a', replicas, pod({ cpu: 1 }));
    const interfaces = JSON.stringify([{ network: 'default' }, { interfaceName: 'eth1', network }]);
    workload.spec.template.metadata.annotations = { 'networking.gke.io/interfaces': interfaces };
    return workload;
  };
  const network = (name, spec) => [
    object('networking.gke.io/v1', 'Network', name, { spec: { parametersRef: { name: `${name}-set` } } }),
    object('networking.gke.io/v1', 'GKENetworkParamSet', `${name}-set`, { spec }),
  ];
  const withNetworks = (networkConfig) => read(listed('nics', 'n2-standard-8', {}, { networkConfig }));
  const DEVICE = withNetworks({
    additionalNodeNetworkConfigs: [{ network: 'vpc', subnetwork: 'regions/r/subnetworks/s' }],
  });

  test('a network that no pool has is impossible', () => {
    const plan = planOf([inNetwork('vpc1')]);
    expect([plan.verdicts, plan.text]).toEqual([
      ['impossible'],
      expect.stringContaining('no pool has the network "vpc1"'),
    ]);
    expect(planOf([inNetwork('vpc1'), network('vpc1', { vpcSubnet: 'other' })], DEVICE).verdicts).toEqual([
      'impossible',
    ]);
  });

  test("a pool's subnet may be any network, until a Network names it", () => {
    expect(planOf([inNetwork('vpc1')], DEVICE).verdicts).toEqual(['undecided']);
    const plan = planOf([inNetwork('vpc1'), network('vpc1', { vpcSubnet: 's', deviceMode: 'RDMA' })], DEVICE);
    expect(plan).toMatchObject({ codes: [], workloads: [{ pools: ['nics'] }] });
  });

  test('a device serves one pod on a node, and a pod range as many as the pool says', () => {
    const device = network('vpc1', { vpcSubnet: 's', deviceMode: 'NetDevice' });
    expect(planOf([inNetwork('vpc1', 5), device], DEVICE).verdicts).toEqual(['impossible']);
    const pools = withNetworks({
      additionalNodeNetworkConfigs: [{ subnetwork: 's' }],
      additionalPodNetworkConfigs: [
        { subnetwork: 's', secondaryPodRange: 'r', maxPodsPerNode: { maxPodsPerNode: '2' } },
      ],
    });
    const ranged = network('vpc1', { vpcSubnet: 's', podIPv4Ranges: { rangeNames: ['r'] } });
    const verdicts = [8, 9].flatMap((replicas) => planOf([inNetwork('vpc1', replicas), ranged], pools).verdicts);
    expect(verdicts).toEqual(['placed', 'impossible']);
  });

  test("a platform's pool has the networks that it makes", () => {
    const taints = [{ key: 'nvidia.com/gpu', value: 'present', effect: 'NoSchedule' }];
    const pools = [SYSTEM, pool('big', { machineTypes: ['a3-ultragpu-8g'] }, { acceleratorNetworks: true, taints })];
    const verdictIn = (name) => {
      const workload = inNetwork(name);
      workload.spec.template.spec = asking({ 'nvidia.com/gpu': 8 });
      return planOf([workload], pools).verdicts[0];
    };
    expect([verdictIn('big-rdma-7'), verdictIn('big-rdma-8')]).toEqual(['placed', 'impossible']);
  });
});

describe('a pod that selects a ComputeClass', () => {
  const KEY = 'cloud.google.com/compute-class';
  const selecting = (name, limits = { cpu: 3 }, more = {}) =>
    job('a', 1, asking(limits, { 'compute-class': name, ...more }));
  const computeClass = (spec) => object('cloud.google.com/v1', 'ComputeClass', 'mine', { spec });
  const creating = (...priorities) => computeClass({ nodePoolAutoCreation: { enabled: true }, priorities });
  const member = pool(
    'member',
    {},
    { labels: { [KEY]: 'mine' }, taints: [{ key: KEY, value: 'mine', effect: 'NoSchedule' }] },
  );
  const nodeOf = (plan) => plan.pools.flatMap(({ allAtOnceNodes }) => allAtOnceNodes).at(-1);

  test("runs in the class's pools, past their taint", () => {
    const fixed = computeClass({ priorities: [{ nodepools: ['member'] }] });
    expect(planOf([selecting('mine'), fixed], [SYSTEM, member])).toMatchObject({ codes: [], verdicts: ['placed'] });
    expect(planOf([selecting('mine', { cpu: 9 }), fixed], [SYSTEM, member]).verdicts).toEqual(['impossible']);
    expect(planOf([selecting('mine'), fixed]).verdicts).toEqual(['impossible']);
  });

  test("gets its namespace's class if it selects none", () => {
    const namespace = object('v1', 'Namespace', 'default', {}, { labels: google({ 'default-compute-class': 'mine' }) });
    expect(planOf([job('a'), namespace], [SYSTEM, pool('work'), member]).workloads[0].pools).toEqual(['member']);
  });

  test('gets a node of the first priority that holds it, though a later one is cheaper', () => {
    const objects = [
      creating(
        { machineType: 'c3-standard-4' },
        { machineFamily: 'n2', minCores: 16, spot: true },
        { machineFamily: 'e2', spot: true },
      ),
    ];
    expect(nodeOf(planOf([selecting('mine'), objects]))).toMatchObject({ machineType: 'c3-standard-4' });
    const large = nodeOf(planOf([selecting('mine', { cpu: 6 }), objects]));
    expect(large).toMatchObject({ machineType: 'n2-highcpu-16', capacityType: 'spot' });
    expect(planOf([selecting('mine', { cpu: 200 }), objects]).verdicts).toEqual(['impossible']);
  });

  test('gets the GPUs of its priority', () => {
    const plan = planOf([
      selecting('mine', { 'nvidia.com/gpu': 2 }),
      creating({ gpu: { type: 'nvidia-l4', count: 2 } }),
    ]);
    expect(nodeOf(plan).machineType).toBe('g2-standard-24');
  });

  test('other pods stay off the nodes that GKE creates for it', () => {
    expect(planOf([job('a', 1, pod({ cpu: 20 })), creating({ machineFamily: 'n2' })]).verdicts).toEqual(['impossible']);
  });

  test.each([
    ['is not in the input', [selecting('mine')]],
    ['Autopilot chooses', [selecting('autopilot-spot')]],
    ['ScaleUpAnyway', [selecting('mine'), computeClass({ whenUnsatisfiable: 'ScaleUpAnyway' })]],
    ['priorities.nodeSystemConfig', [selecting('mine'), creating({ machineFamily: 'n2', nodeSystemConfig: {} })]],
    ['spec.priorities[0].minCores must be', [selecting('mine'), creating({ minCores: 'many' })]],
    ['leaves the family', [selecting('mine'), creating({ spot: true })]],
    ['other selectors', [selecting('mine', { cpu: 1 }, { 'gke-spot': 'true' }), creating({ machineFamily: 'n2' })]],
  ])('is undecided: %s', (words, objects) => {
    const plan = planOf(objects);
    expect([plan.verdicts, plan.text]).toEqual([['undecided'], expect.stringContaining(words)]);
  });

  test("is impossible in a Standard cluster if the class is Autopilot's", () => {
    const plan = planOf([selecting('Balanced')]);
    expect([plan.verdicts, plan.text]).toEqual([['impossible'], expect.stringContaining('only Autopilot clusters')]);
  });
});

describe('a reservation', () => {
  const reserved = [SYSTEM, pool('h100', { machineTypes: ['a3-highgpu-8g'], maxNodes: 3 }, { reservation: 'big' })];

  test('is paid for in full, used or not', () => {
    const { pools, cost, workloads } = planOf([job('a', 1, asking({ 'nvidia.com/gpu': 8 }))], reserved);
    const node = workloads[0].cost.dollars;
    expect(node).toBeCloseTo(88.49, 1);
    // Only a machine that runs has a boot disk.
    const idle = node - 0.0137;
    for (const [scenario, running] of Object.entries({ alwaysOn: 0, allAtOnce: 1, maximum: 3 })) {
      const dollars = running * node + (3 - running) * idle;
      expect(pools[1][scenario].dollars).toBeCloseTo(dollars);
      expect(cost[scenario].dollars).toBeCloseTo(dollars + pools[0][scenario].dollars);
    }
    expect(cost.idleReservations.alwaysOn.dollars).toBeCloseTo(3 * idle);
    expect(cost.idleReservations.allAtOnce.dollars).toBeCloseTo(2 * idle);
  });

  test('counts against the budget while it is idle', () => {
    expect(planOf([], reserved, { maxHourlyCost: 200 }).codes).toEqual(['over-budget']);
  });

  test('of machines with no price is not free', () => {
    const { cost } = planOf([], [SYSTEM, pool('gb200', { machineTypes: ['a4x-highgpu-4g'] }, { reservation: 'big' })]);
    expect(cost.alwaysOn.dollars).toBeUndefined();
  });

  test('that is only open to a pool costs it nothing', () => {
    const open = listed('any', 'n2-standard-8', { reservationAffinity: { consumeReservationType: 'ANY_RESERVATION' } });
    expect(planOf([], read(open)).cost.idleReservations).toBeUndefined();
  });
});

test('a flex-start price that is not known is that on demand, and the plan says so', () => {
  const notPriced = (machineType) =>
    planOf([], read(listed('flex', machineType, { flexStart: true }))).cost.notPriced.join();
  expect(notPriced('g2-standard-4')).toContain('any flex-start discount on g2-standard-4');
  expect(notPriced('a3-highgpu-1g')).not.toContain('flex-start');
});

test.each([
  ['a4-highgpu-8g', {}, 'us-central1-a', 'such as "us-central1-b"'],
  ['tpu7x-standard-4t', {}, 'us-east1-b', '"us-central1-ai1a"'],
  ['n1-standard-8', { gpu: { type: 'nvidia-tesla-p4' } }, 'us-central1-b', 'nvidia-tesla-p4 is not known'],
])('%s in a zone that is not known to have it is a warning', (machineType, nodes, zone, words) => {
  const planIn = (zones) => planOf([], [SYSTEM, pool('work', { machineTypes: [machineType], zones }, nodes)]);
  expect([planIn([zone]).codes, planIn([zone]).text]).toEqual([
    ['accelerator-not-in-zone'],
    expect.stringContaining(words),
  ]);
  expect(planIn([machineType.startsWith('a4') ? 'us-central1-b' : 'us-central1-c']).codes).toEqual([]);
  // Google has accepted a pool that exists.
  expect(planOf([], read(listed('work', machineType, {}, { locations: [zone] }))).codes).toEqual([]);
});
