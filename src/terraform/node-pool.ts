import { ComputeResourcePolicy } from '@cdktf/provider-google/lib/compute-resource-policy';
import {
  ContainerNodePool,
  type ContainerNodePoolConfig,
  type ContainerNodePoolNodeConfig,
  containerNodePoolNodeConfigToTerraform,
} from '@cdktf/provider-google/lib/container-node-pool';
import { DataResource } from 'cdktf';
import { Construct } from 'constructs';
import { computeName, type PoolSpec, regionOf } from '../api/cloud';
import { UNREGISTERED_TAINT } from '../api/karpenter';
import { POOL_LABEL, UNREGISTERED_TAINT_KEY } from '../api/labels';
import { CapacityType, GpuDriver, type NodeOptions } from '../api/nodes';
import type { IPool, PoolAccelerator, Toleration } from '../api/placement';
import { type Hardware, hardwareOf } from '../catalog/hardware';
import { fabricOf, FABRICS } from '../catalog/networks';
import { GPU_TAINT, offeringsOf } from '../catalog/offerings';
import { type GkePool, gkePoolsOf, isCompact, multiHostSlicesOf, workloadTopologyOf } from '../catalog/placement';
import { acceleratorOf } from '../catalog/pool-accelerator';
import { NO_ACCELERATORS } from '../catalog/provider-fields';
import { listOf } from '../checks/wording';
import { nonEmpty } from '../manifests/object';
import { tolerationsFor } from '../manifests/placement';
import type { GkeNodeClassProps } from '../provisioner';
import type { NodeDefaults } from './cluster-config';
import { Import } from './import';
import type { ImportedPool } from './imported-cluster';
import { argumentsBut, IgnoredFields } from './lifecycle';
import type { NodeUpgrade } from './maintenance';
import { PoolNetworks, type PoolSite } from './pool-networks';
import { scaling, upkeep } from './pool-scaling';
import { addressOf } from './resources';

/** A pool of a cluster that has no platform. */
export interface GkeNodePoolOptions extends NodeOptions {
  /** The machine types. More than one needs `provisioned`. */
  readonly machineTypes: string[];
  /** The most nodes that it may have, over all its zones and machine types. */
  readonly maxNodes: number;
  /**
   * The fewest nodes that GKE scales it down to, over all its zones.
   * @default 0
   */
  readonly minNodes?: number;
  /**
   * The zones that its nodes run in. A pool with GPUs or TPUs must name them, since few zones have any one kind.
   * @default - the cluster's
   */
  readonly zones?: string[];
  /**
   * Whether a `NodeProvisioner` scales it, rather than GKE. It is then one empty GKE pool for each machine type.
   * @default false
   */
  readonly provisioned?: boolean;
}

/** A pool of a `GkeCluster`. Workloads take it as their `pool`. */
export interface IGkeNodePool extends IPool {
  /** For a provisioned pool, the props of the `GkeNodeClass` that describes it to a `NodeProvisioner`. */
  readonly nodeClassProps: GkeNodeClassProps;
  /** The `google_container_node_pool` of each TPU slice, in a pool whose slices take several nodes. */
  readonly slices?: ContainerNodePool[];
  /**
   * The pool's `google_container_node_pool`, or its first slice's.
   * @param machineType Which one, in a provisioner's pool of several machine types.
   */
  resource(machineType?: string): ContainerNodePool;
}

export function poolSpecOf(
  name: string,
  subject: string,
  clusterZones: string[],
  options: GkeNodePoolOptions,
): PoolSpec {
  const { machineTypes, maxNodes, minNodes = 0, zones = clusterZones, provisioned, ...nodes } = options;
  return {
    name,
    subject,
    machineTypes,
    zones,
    minNodes,
    maxNodes,
    scaler: provisioned ? 'provisioner' : 'gke',
    nodes: { ...nodes, labels: { ...nodes.labels, [POOL_LABEL]: name } },
  };
}

export interface GkeNodePoolProps {
  readonly spec: PoolSpec;
  readonly common: Pick<ContainerNodePoolConfig, 'project' | 'location' | 'cluster' | 'dependsOn'>;
  readonly site: PoolSite;
  readonly acceleratorRange: string;
  readonly nodeUpgrade?: NodeUpgrade;
  readonly nodes: NodeDefaults & Pick<ContainerNodePoolNodeConfig, 'resourceLabels'>;
  /** The GKE pool of this name, if it is to be imported. */
  readonly imported?: (name: string) => ImportedPool | undefined;
}

export class GkeNodePool extends Construct implements IGkeNodePool {
  public readonly spec: PoolSpec;
  public readonly poolName: string;
  public readonly nodeSelector: Record<string, string>;
  public readonly tolerations: Toleration[];
  public readonly accelerator?: PoolAccelerator;
  public readonly nodeClassProps: GkeNodeClassProps;
  public readonly slices?: ContainerNodePool[];
  public readonly resources: ContainerNodePool[] = [];
  private readonly ignored: IgnoredFields[] = [];
  private readonly byMachineType = new Map<string, ContainerNodePool>();

  constructor(scope: Construct, id: string, props: GkeNodePoolProps) {
    super(scope, id);
    const { spec, site, common, nodes } = props;
    this.spec = spec;
    this.poolName = spec.name;
    this.nodeSelector = { [POOL_LABEL]: spec.name };
    this.tolerations = tolerationsFor(offeringsOf(spec).flatMap(({ taints = [] }) => taints));
    this.accelerator = acceleratorOf(spec);
    this.nodeClassProps = { ...spec.nodes, name: spec.name, machineTypes: spec.machineTypes, zones: spec.zones };

    const networks = fabricOf(spec) && new PoolNetworks(this, 'Networks', spec, site, props.acceleratorRange);
    const placementPolicy = this.place(site);
    for (const gkePool of gkePoolsOf(spec)) {
      const hardware = hardwareOf(gkePool.machineType, spec.nodes);
      if (!hardware || this.node.tryFindChild(idOf(spec, gkePool))) continue;
      const { lifecycle, ...size } = scaling(spec, gkePool.slice);
      const imported = props.imported?.(gkePool.name);
      // Without the block, a pool would keep the extra networks that it had.
      const noNetworks = FABRICS.has(gkePool.machineType) ? { enablePrivateNodes: site.privateNodes } : undefined;
      const resource = new ContainerNodePool(this, idOf(spec, gkePool), {
        ...common,
        ...size,
        ...upkeep(spec, props.nodeUpgrade),
        name: gkePool.name,
        nodeLocations: spec.zones,
        maxPodsPerNode: hardware.maxPods,
        placementPolicy,
        queuedProvisioning: spec.nodes.queuedProvisioning ? { enabled: true } : undefined,
        networkConfig: networks?.config ?? noNetworks,
        nodeConfig: { ...nodes, ...nodeConfig(spec, hardware) },
        lifecycle: {
          ...lifecycle,
          createBeforeDestroy: spec.nodes.createBeforeDestroy || undefined,
          replaceTriggeredBy: imported ? undefined : this.topologyTrigger(placementPolicy?.tpuTopology),
        },
      });
      const leftToGke = [
        // GKE answers with no type if the policy has a name, and the provider would then update the pool for ever.
        ...(placementPolicy?.policyName ? ['placement_policy.type'] : []),
        // A change would recreate the nodes.
        ...(noNetworks && !networks ? ['network_config.enable_private_nodes'] : []),
      ];
      this.ignored.push(new IgnoredFields(resource, imported ? importPool(resource, imported, props) : leftToGke));
      this.resources.push(resource);
      if (!gkePool.slice) this.byMachineType.set(gkePool.machineType, resource);
    }
    this.slices = multiHostSlicesOf(spec) ? [...this.resources] : undefined;
  }

  /** Call it once the program has had its say. */
  public finish(): void {
    this.ignored.forEach((fields) => fields.apply());
  }

  public growTo(maxNodes: number): void {
    if (maxNodes <= this.spec.maxNodes) return;
    this.resources.forEach(({ autoscaling }) => (autoscaling.totalMaxNodeCount = maxNodes));
  }

  public resource(machineType?: string): ContainerNodePool {
    const known = [...this.byMachineType.keys()];
    const found = this.byMachineType.get(machineType ?? (known.length === 1 ? known[0] : ''));
    if (found) return found;
    throw new Error(`${this.node.path}: name one of the pool's valid machine types: ${listOf(known) || 'it has none'}`);
  }

  /** The provider plans an update of a slice's topology, and then sends nothing. */
  private topologyTrigger(topology?: string): string[] | undefined {
    if (!topology) return undefined;
    const trigger =
      (this.node.tryFindChild('Topology') as DataResource | undefined) ??
      new DataResource(this, 'Topology', { triggersReplace: { topology } });
    return [addressOf(trigger)];
  }

  private place({ project, clusterName, dependsOn }: PoolSite): ContainerNodePoolConfig['placementPolicy'] {
    const { spec } = this;
    if (!isCompact(spec)) return undefined;
    if (spec.nodes.placementPolicy) return { type: 'COMPACT', policyName: spec.nodes.placementPolicy };
    const acceleratorTopology = workloadTopologyOf(spec);
    if (!acceleratorTopology) return { type: 'COMPACT', tpuTopology: multiHostSlicesOf(spec)?.topology };
    const policy = new ComputeResourcePolicy(this, 'WorkloadPolicy', {
      project,
      region: regionOf(spec.zones[0] ?? ''),
      // A policy in use cannot change, so a new topology is a new policy and new GKE pools.
      name: computeName(clusterName, `${spec.name}-${acceleratorTopology}`),
      workloadPolicy: { type: 'HIGH_THROUGHPUT', acceleratorTopology },
      dependsOn,
    });
    return { type: 'COMPACT', policyName: policy.name };
  }
}

/** Imports a pool, and returns the fields that stay as they are: all but those that the plan relies on, or that are asked for. */
function importPool(resource: ContainerNodePool, pool: ImportedPool, props: GkeNodePoolProps): string[] {
  const { spec, site, nodes, nodeUpgrade } = props;
  new Import(resource, `${site.project}/${props.common.location}/${site.clusterName}/${pool.spec.name}`, site);
  // The provider records an imported pool's cluster by name, so only `dependsOn` is left to order them.
  resource.cluster = site.clusterName;
  resource.dependsOn = [...(resource.dependsOn ?? []), addressOf(pool.cluster)];
  resource.nodeConfig.tags = [...new Set([...pool.tags, ...nodes.tags])];

  const managed = [
    'project',
    'location',
    'name',
    'node_locations',
    'node_count',
    'autoscaling',
    'node_config',
    'timeouts',
  ];
  const managedOfNodes = [
    ...[
      'machine_type',
      'disk_type',
      'disk_size_gb',
      'image_type',
      'labels',
      'taint',
      'tags',
      'workload_metadata_config',
    ],
    ...(spec.nodes.imageStreaming !== undefined || pool.spec.nodes.imageStreaming ? ['gcfs_config'] : []),
    ...(nodes.resourceLabels ? ['resource_labels'] : []),
  ];
  const ofNodes = Object.keys(containerNodePoolNodeConfigToTerraform({})).filter(
    (key) => !managedOfNodes.includes(key),
  );
  return [
    ...argumentsBut(resource, nodeUpgrade ? [...managed, 'upgrade_settings'] : managed),
    ...ofNodes.map((key) => `node_config.${key}`),
  ];
}

function idOf({ scaler }: PoolSpec, { machineType, slice }: GkePool): string {
  // Ids depend on no position, so that adding or reordering pools and machine types replaces nothing.
  if (slice) return `Slice${slice}`;
  return scaler === 'gke' ? 'Resource' : machineType;
}

function reservationAffinity({
  capacityType,
  reservation,
}: NodeOptions): ContainerNodePoolNodeConfig['reservationAffinity'] {
  if (capacityType === CapacityType.FLEX_START) return { consumeReservationType: 'NO_RESERVATION' };
  if (!reservation) return undefined;
  const key = 'compute.googleapis.com/reservation-name';
  return { consumeReservationType: 'SPECIFIC_RESERVATION', key, values: [reservation] };
}

const EFFECTS = { NoSchedule: 'NO_SCHEDULE', PreferNoSchedule: 'PREFER_NO_SCHEDULE', NoExecute: 'NO_EXECUTE' };

function nodeConfig({ nodes, scaler }: PoolSpec, hardware: Hardware): ContainerNodePoolNodeConfig {
  const { gpu, localSsds } = hardware;
  const { driver = GpuDriver.DEFAULT, sharing, clientsPerGpu = 1 } = nodes.gpu ?? {};
  const own = (nodes.taints ?? []).filter(({ key }) => key !== UNREGISTERED_TAINT_KEY);
  // Such a pool does not wait for the system pool, without which GKE would leave this taint out.
  const needsGpuTaint = gpu && nodes.createBeforeDestroy && !own.some(({ key }) => key === GPU_TAINT.key);
  const taints = [
    ...own,
    ...(needsGpuTaint ? [GPU_TAINT] : []),
    ...(scaler === 'provisioner' ? [UNREGISTERED_TAINT] : []),
  ];
  return {
    machineType: hardware.machine.name,
    spot: nodes.capacityType === CapacityType.SPOT,
    flexStart: nodes.capacityType === CapacityType.FLEX_START || undefined,
    maxRunDuration: nodes.maxRunDuration && `${nodes.maxRunDuration.toSeconds({ integral: false })}s`,
    imageType: 'COS_CONTAINERD',
    diskType: hardware.diskType,
    diskSizeGb: hardware.diskGib,
    ephemeralStorageLocalSsdConfig: localSsds > 0 ? { localSsdCount: localSsds } : undefined,
    gcfsConfig: { enabled: nodes.imageStreaming ?? false },
    // Newer families have no other network interface, and all of them support this one.
    gvnic: { enabled: true },
    labels: nonEmpty(nodes.labels),
    taint: nonEmpty(taints.map(({ key, value = '', effect }) => ({ key, value, effect: EFFECTS[effect] }))),
    metadata: { 'disable-legacy-endpoints': 'true' },
    workloadMetadataConfig: { mode: 'GKE_METADATA' },
    // Secure Boot would refuse a GPU driver that Google has not signed.
    shieldedInstanceConfig: { enableSecureBoot: driver !== GpuDriver.NONE, enableIntegrityMonitoring: true },
    guestAccelerator: !gpu
      ? NO_ACCELERATORS
      : [
          {
            type: gpu.type,
            count: gpu.count,
            gpuDriverInstallationConfig: { gpuDriverVersion: driver },
            gpuPartitionSize: nodes.gpu?.partitionSize,
            gpuSharingConfig: sharing && { gpuSharingStrategy: sharing, maxSharedClientsPerGpu: clientsPerGpu },
          },
        ],
    reservationAffinity: reservationAffinity(nodes),
  };
}
