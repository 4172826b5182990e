// The nodes that GKE may create for the pods that select a ComputeClass. Pools that exist join a class by its label.
import { NAMESPACE_KIND, TAINT_EFFECTS } from '../../api/built-in';
import { distinct, groupBy } from '../../api/collections';
import type { KubeObject, Labels, PodSpec } from '../../api/kubernetes';
import { COMPUTE_CLASS_LABEL } from '../../api/labels';
import { CapacityType, GpuDriver, type NodeOptions } from '../../api/nodes';
import type { Taint } from '../../api/placement';
import { Size } from 'cdk8s';
import { findAttachableGpu, findMachineType, MACHINE_TYPE_NAMES, type MachineType } from '../../catalog/machines';
import { offeringsOf } from '../../catalog/offerings';
import type { Prices } from '../../catalog/prices';
import { hostsOfSlice } from '../../catalog/tpus';
import type { ObjectSet } from '../../checks/objects';
import { show } from '../../checks/wording';
import * as s from '../../manifests/crd/schema';
import { selectsNode } from '../../scheduling/selectors';
import { type Fields, readFields } from '../fields/classes';
import { valuesAt } from '../fields/values';
import { mismatchWith } from '../input/schema';
import type { Workload } from '../workload';
import { AGENTS, asLaunched } from './declared-fleet';
import { Fleet, type OpaquePool } from './fleet';
import { type FleetPool } from './fleet-pool';
import { regionOf } from '../../api/cloud';

const COMPUTE_CLASS = { group: 'cloud.google.com', kind: 'ComputeClass' };
/** On a namespace: the class of its pods that select none. The second label leaves out DaemonSets. */
const NAMESPACE_LABELS = ['default-compute-class', 'default-compute-class-non-daemonset'].map(
  (name) => `cloud.google.com/${name}`,
);
/** The class that takes the pods that select none, if the cluster has that on. */
const DEFAULT_CLASS = 'default';
/** Built in, but not in a Standard cluster. */
export const AUTOPILOT_CLASSES = ['Accelerator', 'Balanced', 'Performance', 'Scale-Out'];
/** Built in, such as `autopilot-spot`. No class of a user's may be named so. */
const BUILT_IN = /^(autopilot|gke)/;

interface NodeSettings {
  readonly nodeLabels?: Labels;
  readonly taints?: Taint[];
}

interface Priority extends NodeSettings {
  readonly nodepools?: string[];
  readonly machineType?: string;
  readonly machineFamily?: string;
  readonly minCores?: number;
  readonly minMemoryGb?: number;
  readonly maxPodsPerNode?: number;
  readonly spot?: boolean;
  readonly flexStart?: { readonly enabled?: boolean };
  readonly gpu?: { readonly type?: string; readonly count?: number; readonly driverVersion?: string };
  readonly tpu?: { readonly type?: string; readonly count?: number; readonly topology?: string };
  readonly location?: { readonly zones?: string[] };
  readonly storage?: {
    readonly bootDiskSize?: number;
    readonly bootDiskType?: string;
    readonly localSSDCount?: number;
  };
}

interface ComputeClassSpec {
  readonly priorities?: Priority[];
  readonly priorityDefaults?: Pick<Priority, 'location'>;
  readonly nodePoolAutoCreation?: { readonly enabled?: boolean };
  readonly nodePoolConfig?: NodeSettings & { readonly imageStreaming?: { readonly enabled?: boolean } };
  readonly whenUnsatisfiable?: string;
}

const amount = s.integer({ minimum: 0, maximum: 65_536 });
const feature = s.object({ enabled: s.boolean() });
const location = s.object({ zones: s.listOf(s.string()) });
const settings = {
  nodeLabels: s.stringMap(),
  taints: s.listOf(
    s.object({
      'key!': s.string(),
      value: s.string(),
      'effect!': s.oneOf(TAINT_EFFECTS),
    }),
  ),
};
const SPEC = s.object({
  priorities: s.listOf(
    s.object({
      ...settings,
      machineType: s.string(),
      machineFamily: s.string(),
      minCores: amount,
      minMemoryGb: amount,
      maxPodsPerNode: amount,
      spot: s.boolean(),
      flexStart: feature,
      gpu: s.object({ type: s.string(), count: amount, driverVersion: s.string() }),
      tpu: s.object({ type: s.string(), count: amount, topology: s.string() }),
      location,
      storage: s.object({ bootDiskSize: amount, bootDiskType: s.string(), localSSDCount: amount }),
    }),
  ),
  priorityDefaults: s.object({ location }),
  nodePoolAutoCreation: feature,
  nodePoolConfig: s.object({ ...settings, imageStreaming: feature }),
});

const LOCATION: Fields = { modelled: 'zones', harmless: 'locationPolicy' };
/** Any other field leaves the class's nodes unknown. */
const SPEC_FIELDS: Fields = {
  modelled: 'whenUnsatisfiable',
  harmless: 'activeMigration allocationStrategyDefaults autoscalingPolicy description nodePoolGroup',
  doubts: { autopilot: (value) => (valuesAt(value, 'enabled')[0] ? 'Autopilot chooses its nodes' : undefined) },
  within: {
    nodePoolAutoCreation: { modelled: 'enabled', harmless: 'shieldedInstanceConfig' },
    nodePoolConfig: {
      modelled: 'imageStreaming nodeLabels taints',
      harmless:
        'autoRepair autoUpgrade gvnic instanceMetadata ipType maintenanceExclusion nodeDrainConfig nodeVersion ' +
        'resourceManagerTags serviceAccount workloadType',
    },
    priorityDefaults: { within: { location: LOCATION } },
    priorities: {
      modelled:
        'flexStart machineFamily machineType maxPodsPerNode minCores minMemoryGb nodeLabels nodepools spot taints tpu',
      harmless:
        'allocationStrategy capacityCheckWaitTimeSeconds enableNestedVirtualization instanceMetadata ' +
        'maxRunDurationSeconds minCpuPlatform placement priorityScore reservations',
      within: {
        gpu: { modelled: 'count driverVersion type' },
        location: LOCATION,
        storage: {
          modelled: 'bootDiskSize bootDiskType localSSDCount',
          harmless:
            'bootDiskKMSKey bootDiskProvisionedIops bootDiskProvisionedThroughput bootDiskStoragePools secondaryBootDisks',
        },
      },
    },
  },
};

/** The class that pods select, or else that of their namespace. */
export function computeClassOf(spec: PodSpec, { namespace, daemon }: Workload, objects: ObjectSet): string | undefined {
  const terms = valuesAt(
    spec,
    'affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms',
  );
  const named = terms.map((term) =>
    valuesAt(term, 'matchExpressions')
      .filter((each) => valuesAt(each, 'key')[0] === COMPUTE_CLASS_LABEL && valuesAt(each, 'operator')[0] === 'In')
      .flatMap((each) => valuesAt(each, 'values')),
  );
  const byAffinity = distinct(named.flat());
  const own = spec.nodeSelector?.[COMPUTE_CLASS_LABEL];
  if (own !== undefined) return String(own);
  if (byAffinity.length > 0) {
    return byAffinity.length === 1 && named.every(({ length }) => length > 0) ? String(byAffinity[0]) : undefined;
  }
  const labels = objects.find(NAMESPACE_KIND, namespace)?.object.metadata.labels;
  return labels?.[NAMESPACE_LABELS[0]] ?? (daemon ? undefined : labels?.[NAMESPACE_LABELS[1]]);
}

/** One class, with what is needed to work out its nodes. */
interface Context {
  readonly name: string;
  readonly subject: string;
  readonly zones: string[];
  readonly prices: Prices;
  /** The pods that select it. */
  readonly pods: readonly PodSpec[];
}

export function withComputeClasses(
  fleet: Fleet,
  workloads: readonly Workload[],
  objects: ObjectSet,
  prices: Prices,
): Fleet {
  const selections = workloads.flatMap((workload) =>
    workload.podSets.map(({ template: { spec } }) => ({
      name: computeClassOf(spec, workload, objects),
      subject: workload.subject,
      spec,
    })),
  );
  const byName = groupBy(selections, ({ name }) => name);
  const declared = objects.ofKind(COMPUTE_CLASS);
  const names = distinct([...declared.map(({ object }) => object.metadata.name), ...byName.keys()]);
  const zones = distinct(fleet.nodes.map(({ zone }) => zone));
  const added = names.flatMap((name) => {
    if (name === undefined || AUTOPILOT_CLASSES.includes(name) || zones.length === 0) return [];
    const found = objects.find<KubeObject & { spec?: ComputeClassSpec }>(COMPUTE_CLASS, name);
    const users = byName.get(name) ?? [];
    const subject = found?.subject ?? users[0].subject;
    const context = { name, subject, zones, prices, pods: users.map(({ spec }) => spec) };
    if (found) return poolsOf(found.object.spec ?? {}, context);
    const absent = 'the class is not in the input, and may have GKE create pools';
    return unknownNodes(context, BUILT_IN.test(name) ? 'Autopilot chooses them, and bills by the pod' : absent);
  });
  if (added.length === 0) return fleet;
  return new Fleet(
    [...fleet.pools, ...added.filter((pool): pool is FleetPool => !('why' in pool))],
    [...fleet.opaque, ...added.filter((pool): pool is OpaquePool => 'why' in pool)],
    fleet.complete,
    fleet.agents,
  );
}

const titleOf = (name: string): string => `(ComputeClass ${name})`;
const taintOf = (name: string): Taint => ({ key: COMPUTE_CLASS_LABEL, value: name, effect: 'NoSchedule' });

function unknownNodes({ name, subject }: Context, why: string): OpaquePool {
  const taints = name === DEFAULT_CLASS ? [] : [taintOf(name)];
  return { title: titleOf(name), subject, why, labels: { [COMPUTE_CLASS_LABEL]: name }, taints };
}

function poolsOf(spec: ComputeClassSpec, context: Context): (FleetPool | OpaquePool)[] {
  const mismatch = mismatchWith(SPEC, spec);
  if (mismatch) {
    return [unknownNodes(context, `the class's spec${mismatch.field && `.${mismatch.field}`} ${mismatch.rule}`)];
  }
  const [doubt] = readFields(SPEC_FIELDS, spec, 'the class').doubts;
  const creates = spec.nodePoolAutoCreation?.enabled || valuesAt(spec, 'autopilot.enabled')[0];
  const fallsBack = spec.whenUnsatisfiable === 'ScaleUpAnyway' && 'ScaleUpAnyway lets GKE choose other machines';
  if (!creates) return fallsBack ? [unknownNodes(context, fallsBack)] : [];
  if (context.name === DEFAULT_CLASS) return [unknownNodes(context, 'GKE creates pools as pods need them')];
  if (doubt) return [unknownNodes(context, doubt)];

  const priorities = (spec.priorities ?? []).filter(({ nodepools }) => !nodepools);
  const made = priorities.map((priority, index) => poolOf(priority, index, spec, context));
  const pools = made.filter((pool) => typeof pool !== 'string');
  const labels = pools.flatMap(({ offerings }) => offerings.map((offering) => offering.labels));
  const asksForMore = context.pods.some((pod) => !labels.some((each) => selectsNode(pod, each)));
  const why =
    made.find((pool) => typeof pool === 'string') ??
    (fallsBack || (asksForMore && "GKE may shape new pools to the pods' other selectors"));
  return why ? [...pools, unknownNodes(context, why)] : pools;
}

/** The nodes of one priority, or why they are unknown. */
function poolOf(priority: Priority, index: number, spec: ComputeClassSpec, context: Context): FleetPool | string {
  const { name, subject, prices } = context;
  const { gpu, tpu, storage } = priority;
  const zones = distinct((priority.location ?? spec.priorityDefaults?.location)?.zones ?? context.zones);
  if (!priority.machineType && !priority.machineFamily && !gpu?.type && !tpu?.type) {
    return 'a priority leaves the family of machines to GKE';
  }
  const machines = machinesOf(priority).filter(({ regions }) => regions.includes(regionOf(zones[0] ?? '')));
  if (machines.length === 0) return `the catalog has no machine in this region for the priority ${show(priority)}`;
  if (machines.some((machine) => machine.tpu && hostsOfSlice(machine, tpu?.topology) !== 1)) {
    return 'GKE creates a pool for each slice that pods need';
  }
  const bought = priority.flexStart?.enabled ? CapacityType.FLEX_START : CapacityType.ON_DEMAND;
  const nodes: NodeOptions = {
    capacityType: priority.spot ? CapacityType.SPOT : bought,
    gpu: gpu && { ...gpu, driver: gpu.driverVersion === 'latest' ? GpuDriver.LATEST : GpuDriver.DEFAULT },
    labels: { ...spec.nodePoolConfig?.nodeLabels, ...priority.nodeLabels, [COMPUTE_CLASS_LABEL]: name },
    taints: [taintOf(name), ...(spec.nodePoolConfig?.taints ?? []), ...(priority.taints ?? [])],
    diskSize: storage?.bootDiskSize ? Size.gibibytes(storage.bootDiskSize) : undefined,
    diskType: storage?.bootDiskType,
    localSsds: storage?.localSSDCount,
    maxPodsPerNode: priority.maxPodsPerNode,
    imageStreaming: spec.nodePoolConfig?.imageStreaming?.enabled,
  };
  // GKE makes a pool for each machine type, as the provisioner does.
  const machineTypes = machines.map((machine) => machine.name);
  const pool = { name: `nap-${name}-${index}`, subject, machineTypes, zones, minNodes: 0, maxNodes: Infinity, nodes };
  const offerings = offeringsOf({ ...pool, scaler: 'provisioner' }, prices);
  const title = titleOf(name);
  // Pools that exist come first, and then the priorities in their order.
  const weight = -1 - index;
  return {
    name: `${title} ${index}`,
    title,
    subject,
    offerings: offerings.map(asLaunched),
    weight,
    minNodes: 0,
    overhead: AGENTS,
    scaledByGke: true,
  };
}

function machinesOf({ machineType, machineFamily, minCores = 0, minMemoryGb = 0, gpu, tpu }: Priority): MachineType[] {
  if (machineType) return [findMachineType(machineType) ?? []].flat();
  const hasGpus = ({ family, vcpus, gpu: own }: MachineType): boolean => {
    if (!gpu?.type) return true;
    if (own) return own.type === gpu.type && own.count === (gpu.count ?? own.count);
    return family === 'n1' && vcpus <= (findAttachableGpu(gpu.type)?.maxVcpus[gpu.count ?? 1] ?? 0);
  };
  return MACHINE_TYPE_NAMES.flatMap((name) => findMachineType(name) ?? []).filter(
    (machine) =>
      machine.family === (machineFamily ?? machine.family) &&
      machine.vcpus >= minCores &&
      machine.memoryGib >= minMemoryGb &&
      !machine.sharedCore &&
      !machine.name.endsWith('-metal') &&
      hasGpus(machine) &&
      machine.tpu?.type === (tpu?.type ?? machine.tpu?.type) &&
      machine.tpu?.chips === (tpu?.count ?? machine.tpu?.chips),
  );
}
