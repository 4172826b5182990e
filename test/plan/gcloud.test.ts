import { Size } from 'cdk8s';
import { CapacityType, GpuDriver, GpuSharing } from '../../src/api';
import { offeringsOf } from '../../src/catalog/offerings';
import { parsePools } from '../../src/plan/pools/gcloud';
import { toGcloud } from '../../src/plan/pools/to-gcloud';
import { deployment, planOf, pod, pool, SYSTEM } from './support';

const listed = (more = {}, config = {}) => ({
  name: 'work',
  locations: ['us-central1-a', 'us-central1-b'],
  config: { machineType: 'n1-standard-8', ...config },
  ...more,
});
const read = (json) => parsePools(JSON.stringify(json), 'pools.json');

test.each([
  [{ initialNodeCount: 3 }, { minNodes: 6, maxNodes: 6, limitedByZone: true }],
  [
    { initialNodeCount: 3, autoscaling: { enabled: true, maxNodeCount: 5 } },
    { minNodes: 0, maxNodes: 10, limitedByZone: true },
  ],
  [
    { autoscaling: { enabled: true, totalMinNodeCount: 1, totalMaxNodeCount: 5 } },
    { minNodes: 1, maxNodes: 5, limitedByZone: false },
  ],
  [{ autoscaling: {} }, { opaque: expect.stringContaining('its size is not in the list') }],
])('sizes are for each zone unless they say total: %j', (fields, expected) => {
  expect(read([listed(fields)])).toMatchObject([expected]);
});

test("the API's spellings become an offering", () => {
  const config = {
    preemptible: true,
    taints: [{ key: 'team', value: 'ml', effect: 'NO_EXECUTE' }],
    accelerators: [{ acceleratorType: 'nvidia-tesla-t4', acceleratorCount: '2' }],
  };
  expect(
    offeringsOf(read({ nodePools: [listed({ maxPodsConstraint: { maxPodsPerNode: '32' } }, config)] })[0]),
  ).toMatchObject([
    {
      capacityType: 'spot',
      allocatable: { pods: '32', 'nvidia.com/gpu': '2' },
      taints: [{ key: 'team', effect: 'NoExecute' }, { key: 'nvidia.com/gpu' }],
    },
  ]);
});

test('a recorded pool reads back as the same nodes', () => {
  const nodes = {
    capacityType: CapacityType.SPOT,
    gpu: { driver: GpuDriver.LATEST, sharing: GpuSharing.MPS, clientsPerGpu: 2 },
    taints: [{ key: 'a', value: 'b', effect: 'PreferNoSchedule' }],
    diskSize: Size.gibibytes(200),
    diskType: 'pd-ssd',
    localSsds: 2,
    maxPodsPerNode: 128,
    imageStreaming: true,
  };
  const original = pool('l4', { machineTypes: ['g2-standard-24'], minNodes: 1 }, nodes);
  const [copy] = read([toGcloud(original)]);
  expect(copy).toMatchObject({ minNodes: 1, maxNodes: 2 });
  expect(offeringsOf(copy)).toEqual(offeringsOf(original));
});

test.each([
  ["(pool a): it must have required property 'config'", [{ name: 'a', locations: ['z'] }]],
  ['(pool work): initialNodeCount is -1', [listed({ initialNodeCount: -1 })]],
  ['config.spot is "false", but must be boolean', [listed({}, { spot: 'false' })]],
  ['must NOT have duplicate items', [listed({ locations: ['z', 'z'] })]],
  [
    'minimum of 10 nodes is above its maximum of 4',
    [listed({ autoscaling: { enabled: true, minNodeCount: 5, maxNodeCount: 2 } })],
  ],
  ['localSsdCount is 65536', [listed({}, { ephemeralStorageLocalSsdConfig: { localSsdCount: 65_536 } })]],
  ['(pool 1): it is 7, but must be object', [7]],
  ['lists 2001 pools, but the limit is 2000', Array(2001).fill({})],
  ['pool "work" is listed twice', [listed(), listed()]],
  ['the limit is 65000', [listed({ initialNodeCount: 60_000 })]],
])('refused: %s', (message, json) => {
  expect(() => read(json)).toThrow(message);
});

test("gcloud's default table is named as not JSON", () => {
  expect(() => parsePools('NAME  MACHINE_TYPE\nwork  n2', 'pools.txt')).toThrow(/^pools.txt.*not JSON/);
});

describe('nodes that are not as the catalog has them', () => {
  const SCALED = { autoscaling: { enabled: true, maxNodeCount: 1 } };
  const planIn = (json, spec = pod()) => planOf([deployment('a', 1, spec)], [SYSTEM, ...read(json)]);

  test.each([
    ['Windows', {}, { imageType: 'WINDOWS_LTSC_CONTAINERD' }],
    ['sandbox', {}, { sandboxConfig: { type: 'GVISOR' } }],
    ['one thread', {}, { advancedMachineFeatures: { threadsPerCore: '1' } }],
    ['partition size "9g.9gb"', {}, { accelerators: [{ gpuPartitionSize: '9g.9gb' }] }],
  ])('%s leaves the pod undecided and the cost open, in a record too', (why, more, config) => {
    const json = [listed({ ...SCALED, ...more }, config)];
    for (const plan of [planIn(json), planIn(read(json).map(toGcloud))]) {
      expect(plan.workloads).toMatchObject([{ verdict: 'undecided', reason: expect.stringContaining(why) }]);
      expect(plan.cost.alwaysOn).toEqual({ atLeast: 0.0807 });
    }
  });

  test.each([
    [{ imageType: 'UBUNTU_CONTAINERD' }, 'gke-os-distribution', 'ubuntu', 'placed'],
    [{ imageType: 'UBUNTU_CONTAINERD' }, 'gke-os-distribution', 'cos', 'impossible'],
    [{ preemptible: true }, 'gke-preemptible', 'true', 'placed'],
    [{ preemptible: true }, 'gke-spot', 'true', 'impossible'],
  ])('%j, for a pod that selects %s=%s', (config, key, value, verdict) => {
    const spec = pod(undefined, { nodeSelector: { [`cloud.google.com/${key}`]: value } });
    expect(planIn([listed(SCALED, config)], spec).verdicts).toEqual([verdict]);
  });

  test('auto-provisioning may make a pool for a pod that fits none', () => {
    const json = [listed({ autoscaling: { ...SCALED.autoscaling, autoprovisioned: true } })];
    expect(planIn(json, pod({ cpu: 20 })).verdicts).toEqual(['undecided']);
    expect(planIn(json).verdicts).toEqual(['placed']);
  });

  test("a machine that is smaller than GKE's agents holds no pod that asks for memory", () => {
    const micro = pool('system', { machineTypes: ['e2-micro'], minNodes: 1 });
    const { workloads } = planOf([deployment('a', 1, pod({ memory: '1Mi' }))], [micro, pool('work')]);
    expect(workloads).toMatchObject([{ verdict: 'placed', pools: ['work'] }]);
  });

  test('the record leaves out what the plan does not read', () => {
    const [recorded] = read([listed({ selfLink: 'x' }, { serviceAccount: 'y', labels: { a: 'b' } })]).map(toGcloud);
    expect(recorded).toEqual(listed({}, { labels: { a: 'b' } }));
  });
});
