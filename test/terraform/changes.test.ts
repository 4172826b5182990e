// What keeps a second plan empty, and makes a change take effect. test/e2e/terraform holds these to the real provider.
import { App as Cdk8sApp, Duration } from 'cdk8s';
import { TerraformStack, TerraformVariable } from 'cdktf';
import {
  CapacityType,
  ClusterAccess,
  GkeCluster,
  GkeNetwork,
  GpuDriver,
  HelmBridge,
  NodeUpgrade,
  Platform,
  Scaling,
} from '../../src';
import { gkePoolsOf } from '../../src/catalog/placement';
import { PROVIDER_FIELDS, isIamMember } from '../../src/catalog/provider-fields';
import { parsePools } from '../../src/plan/pools/gcloud';
import { toGcloud } from '../../src/plan/pools/to-gcloud';
import { poolSpecOf } from '../../src/terraform/node-pool';
import { configOf, newStack, only, reportIn, resourcesOf } from './support';
import { ACCELERATOR_POOLS, chartOf, clusterIn, KEY, PROJECT, VARIANTS, ZONES } from './variants';

function lifecycleOf(props, edit = (_resource) => {}) {
  const stack = newStack();
  edit(clusterIn(stack, props).resource);
  return only(stack, 'google_container_cluster').lifecycle;
}

test('the table of fields knows every type of resource that is written', () => {
  const stack = newStack();
  ['accelerators', 'identities'].forEach((id) => VARIANTS[id](stack, id));
  const unknown = Object.keys(configOf(stack).resource).filter((type) => !PROVIDER_FIELDS[type] && !isIamMember(type));
  // The variant's own.
  expect(unknown).toEqual(['google_storage_bucket']);
});

describe('what GKE sets by itself', () => {
  test('is left to it, unless the program sets it', () => {
    expect(lifecycleOf({}).ignore_changes).toEqual(expect.arrayContaining(['enable_l4_ilb_subsetting', 'dns_config']));
    const { ignore_changes: ignored } = lifecycleOf({}, (resource) => {
      resource.enableL4IlbSubsetting = true;
      resource.addOverride('dns_config.cluster_dns', 'CLOUD_DNS');
    });
    expect(ignored.filter((field) => /l4|dns_config/.test(field))).toEqual([]);
  });

  test.each([
    [{ secretsKey: KEY }, true],
    [{ secretsKey: KEY, googleProviderVersion: '>= 7.0, < 8.0' }, true],
    [{ secretsKey: KEY, googleProviderVersion: '~> 7.30' }, false],
    [{}, false],
  ])("includes encryption's state, under guard, for %j: %s", (props, expected) => {
    const lifecycle = lifecycleOf(props);
    expect(lifecycle.ignore_changes.includes('database_encryption[0].state')).toBe(expected);
    expect('postcondition' in lifecycle).toBe(expected);
  });
});

describe('createBeforeDestroy', () => {
  const L4 = { machineTypes: ['g2-standard-8'], zones: [ZONES[0]], maxNodes: 2, createBeforeDestroy: true };
  const specOf = (options) => poolSpecOf('work', 'test', ZONES, { ...options, createBeforeDestroy: true });
  const namesOf = (spec) => gkePoolsOf(spec).map(({ name }) => name);

  function poolOf(options) {
    const stack = newStack();
    clusterIn(stack).addNodePool('work', { ...L4, ...options });
    return resourcesOf(stack, 'google_container_node_pool')['batch_Pool-work'];
  }

  test('a name stays the same in every version', () => {
    expect(poolOf({}).name).toBe('work-bd14bd');
  });

  const fixedFieldsOf = (pool) =>
    [...PROVIDER_FIELDS.google_container_node_pool.replaces, 'placement_policy']
      .filter(
        (path) => !['name', 'initial_node_count', 'network_config.additional_node_network_configs'].includes(path),
      )
      .map((path) => path.split('.').reduce((value, key) => value?.[key], pool));

  test.each([
    { capacityType: CapacityType.SPOT },
    { capacityType: CapacityType.FLEX_START },
    { gpu: { driver: GpuDriver.LATEST } },
    { gpu: { driver: GpuDriver.DEFAULT } },
    { gpu: { sharing: 'MPS', clientsPerGpu: 2 } },
    { machineTypes: ['g2-standard-12'] },
    { machineTypes: ['g2-standard-24'] },
    { machineTypes: ['n2-standard-8'] },
    { localSsds: 1 },
    { maxPodsPerNode: 32 },
    { maxPodsPerNode: 110 },
    { reservation: 'ours' },
    { compactPlacement: true },
    { placementPolicy: 'close' },
    { imageStreaming: true, maxNodes: 9, labels: { a: 'b' }, diskType: 'pd-ssd', zones: ZONES },
  ])('the name changes exactly if the provider would replace the pool: %j', (options) => {
    const [before, after] = [poolOf({}), poolOf(options)];
    expect(after.name !== before.name).toBe(
      JSON.stringify(fixedFieldsOf(after)) !== JSON.stringify(fixedFieldsOf(before)),
    );
  });

  test("a GPU pool taints itself, and does not pass the setting on to the system pool's resource", () => {
    const pool = poolOf({});
    expect(pool.node_config.taint).toEqual([{ key: 'nvidia.com/gpu', value: 'present', effect: 'NO_SCHEDULE' }]);
    expect(pool.depends_on ?? []).toEqual([]);
  });

  test.each(Object.keys(ACCELERATOR_POOLS))("the plan's record of the pool %s gives the same names", (name) => {
    const spec = specOf(ACCELERATOR_POOLS[name]);
    const [recorded] = parsePools(JSON.stringify([toGcloud(spec)]), 'record');
    expect(recorded.opaque).toBeUndefined();
    expect(namesOf(recorded)).toEqual(namesOf(spec));
  });

  test("a platform's selectors stay, and its node class follows the GKE pools", () => {
    const stack = newStack();
    const platform = new Platform(new Cdk8sApp(), 'ml', { project: PROJECT, zones: ZONES });
    const pool = platform.addNodePool('work', {
      machineTypes: ['n2-standard-8', 'n2d-standard-8'],
      maxNodes: 4,
      capacityType: CapacityType.SPOT,
      onDemandAfter: Duration.minutes(5),
      scaling: Scaling.provisioner(),
      createBeforeDestroy: true,
    });
    new GkeCluster(stack, 'cluster', { platform });
    expect(reportIn(stack)).toBe('');
    expect(pool.nodeSelector).toEqual({ 'stowage.dev/pool': 'work' });
    const { spec } = platform.configuration.toJson().find(({ kind }) => kind === 'GkeNodeClass');
    const made = Object.values(resourcesOf(stack, 'google_container_node_pool')).filter(
      ({ lifecycle }) => lifecycle.create_before_destroy,
    );
    expect(made).toHaveLength(4);
    expect(spec.offerings.map(({ gkePool }) => gkePool).sort()).toEqual(made.map(({ name }) => name).sort());
  });

  test('refuses a reservation that is known only to Terraform', () => {
    const stack = newStack();
    clusterIn(stack).addNodePool('work', { ...L4, reservation: new TerraformVariable(stack, 'name', {}).stringValue });
    expect(reportIn(stack)).toContain('reservation is a Terraform token, but createBeforeDestroy names the pool');
  });
});

describe('googleProviderVersion', () => {
  test("is the stack's", () => {
    const stack = newStack();
    clusterIn(stack, { googleProviderVersion: '~> 7.33' });
    expect(configOf(stack).terraform.required_providers.google).toEqual({ source: 'google', version: '~> 7.33' });
  });

  test.each([
    ['latest', 'googleProviderVersion is "latest", but must be a version or a constraint'],
    ['7.1.0', 'googleProviderVersion is "7.1.0", but must be "7.33.0", as that of stack/one is'],
  ])('refuses %s beside 7.33.0', (googleProviderVersion, message) => {
    const stack = newStack();
    clusterIn(stack, { googleProviderVersion: '7.33.0' }, 'one');
    clusterIn(stack, { googleProviderVersion }, 'two');
    expect(reportIn(stack)).toContain(message);
  });
});

test('a stack of CDK Terrain is refused when Stowage has loaded cdktf', () => {
  class Foreign extends TerraformStack {
    static [Symbol.for('jsii.rtti')] = { fqn: 'cdktn.TerraformStack' };
  }
  expect(() => clusterIn(new Foreign(newStack().node.root, 'foreign'))).toThrow(
    'its stack is from cdktn, but Stowage has loaded cdktf',
  );
});

test.each([
  [
    () => ({ nodeUpgrade: NodeUpgrade.blueGreen(3600) }),
    'the soak of nodeUpgrade is 3600, but must be of type Duration',
  ],
  [() => ({ nodeUpgrade: NodeUpgrade.blueGreen() }), 'the soak of nodeUpgrade is missing'],
  [() => ({ nodeUpgrade: NodeUpgrade.surge(1) }), 'maxUnavailable of nodeUpgrade is missing'],
  [() => ({ nodeUpgrade: NodeUpgrade.surge('1', null) }), 'maxSurge of nodeUpgrade is "1", but must be a whole number'],
  [() => ({ network: GkeNetwork.create(null) }), 'but must be an object'],
  [() => ({ network: GkeNetwork.existing() }), 'but must be an object'],
  [() => ({ network: GkeNetwork.imported('corp') }), 'but must be an object'],
  [() => ({ cluster: ClusterAccess.fromGke() }), 'but must be an object'],
  [() => ({ cluster: ClusterAccess.fromKubeconfig(7) }), 'the path of the kubeconfig is 7'],
  [() => ({ cluster: ClusterAccess.fromKubeconfig('a', {}) }), 'the context of the kubeconfig is'],
])("a factory's bad argument is a clear error: %#", (make, message) => {
  const stack = newStack();
  const props = make();
  expect(() => {
    if (props.cluster) new HelmBridge(stack, 'bridge', { source: chartOf(), ...props });
    else clusterIn(stack, props);
    throw new Error(reportIn(stack));
  }).toThrow(message);
});
