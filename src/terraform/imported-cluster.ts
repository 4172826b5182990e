// A cluster that Terraform imports, as `gcloud container clusters describe --format=json` prints it.
import Ajv, { type ErrorObject } from 'ajv';
import type { TerraformResource } from 'cdktf';
import type { PoolSpec } from '../api/cloud';
import { InputError, inputName, readText } from '../checks/input';
import { show } from '../checks/wording';
import * as s from '../manifests/crd/schema';
import { fieldAt } from '../manifests/crd/screen';
import { parseJson } from '../plan/input/documents';
import { parsePools } from '../plan/pools/gcloud';
import type { KnownPool } from '../plan/pools/known-pool';
import { GkeEndpoint } from './cluster-access';
import { GkeAddon, type GkeClusterProps } from './cluster-props';
import { GkeNetwork } from './network';

const MAX_FILE_MIB = 16;
const EXPECTED = 'expected the output of "gcloud container clusters describe --format=json"';

type Switch = { readonly enabled?: boolean } | undefined;
type AuthorizedNetworks = Switch & { readonly cidrBlocks?: { readonly cidrBlock: string }[] };

interface DescribedCluster {
  readonly name: string;
  readonly location: string;
  readonly autopilot?: Switch;
  readonly networkConfig: {
    readonly network: string;
    readonly subnetwork: string;
    readonly datapathProvider?: string;
    readonly defaultEnablePrivateNodes?: boolean;
  };
  readonly ipAllocationPolicy?: {
    readonly clusterSecondaryRangeName?: string;
    readonly servicesSecondaryRangeName?: string;
  };
  readonly privateClusterConfig?: { readonly masterIpv4CidrBlock?: string; readonly enablePrivateNodes?: boolean };
  readonly controlPlaneEndpointsConfig?: {
    readonly dnsEndpointConfig?: { readonly allowExternalTraffic?: boolean };
    readonly ipEndpointsConfig?: {
      readonly enablePublicEndpoint?: boolean;
      readonly authorizedNetworksConfig?: AuthorizedNetworks;
    };
  };
  readonly authenticatorGroupsConfig?: { readonly securityGroup?: string };
  readonly addonsConfig?: Record<string, Switch>;
  readonly secretManagerConfig?: Switch;
  readonly nodePools?: {
    readonly config: { readonly tags?: string[]; readonly serviceAccount?: string; readonly bootDiskKmsKey?: string };
  }[];
}

const feature = s.object({ enabled: s.boolean() });
const SCHEMA = s.object({
  'name!': s.string(),
  'location!': s.string(),
  autopilot: feature,
  'networkConfig!': s.object({
    'network!': s.string({ pattern: '^projects/[^/]+/global/networks/[^/]+$' }),
    'subnetwork!': s.string(),
  }),
  ipAllocationPolicy: s.object({ clusterSecondaryRangeName: s.string(), servicesSecondaryRangeName: s.string() }),
  privateClusterConfig: s.object({ masterIpv4CidrBlock: s.string() }),
  controlPlaneEndpointsConfig: s.object({
    ipEndpointsConfig: s.object({
      authorizedNetworksConfig: s.object({ cidrBlocks: s.listOf(s.object({ 'cidrBlock!': s.string() })) }),
    }),
  }),
  authenticatorGroupsConfig: s.object({ securityGroup: s.string() }),
  nodePools: s.listOf(
    s.object({
      'config!': s.object({ tags: s.listOf(s.string()), serviceAccount: s.string(), bootDiskKmsKey: s.string() }),
    }),
  ),
});

/** A GKE pool that is in the file. */
export interface LivePool {
  readonly spec: KnownPool;
  readonly tags: string[];
  readonly serviceAccount?: string;
  readonly bootDiskKey?: string;
}

export interface ImportedPool extends LivePool {
  readonly cluster: TerraformResource;
}

export interface LiveCluster {
  readonly file: string;
  readonly name: string;
  readonly location: string;
  readonly privateNodes: boolean;
  readonly hasDataplaneV2: boolean;
  /** The props that describe it as it is, as far as anything else depends on them. */
  readonly props: GkeClusterProps;
  readonly pools: LivePool[];
}

/** Throws an `InputError` that names the file and the fault. */
export function readCluster(path: string): LiveCluster {
  const file = inputName(path);
  const cluster = parseJson(readText(path, MAX_FILE_MIB), file);
  const ajv = new Ajv({ strict: false, meta: false, validateSchema: false, verbose: true });
  const isCluster = ajv.compile<DescribedCluster>({ ...SCHEMA });
  if (!isCluster(cluster)) {
    const [{ instancePath, message }] = isCluster.errors as ErrorObject[];
    throw new InputError(`${file}: ${fieldAt(instancePath) || 'it'} ${message}; ${EXPECTED}`);
  }
  const { name, location, networkConfig, privateClusterConfig } = cluster;
  const podRangeName = cluster.ipAllocationPolicy?.clusterSecondaryRangeName;
  if (!podRangeName) {
    throw new InputError(
      `${file}: cluster ${show(name)} is not VPC-native, and cannot be made so; create a new cluster`,
    );
  }
  const listed = cluster.autopilot?.enabled ? [] : (cluster.nodePools ?? []);
  const pools = parsePools(JSON.stringify(listed), file).map((spec, index) => {
    const { tags = [], serviceAccount, bootDiskKmsKey } = listed[index].config;
    return { spec, tags, serviceAccount, bootDiskKey: bootDiskKmsKey };
  });
  return {
    file,
    name,
    location,
    privateNodes: Boolean(networkConfig.defaultEnablePrivateNodes ?? privateClusterConfig?.enablePrivateNodes),
    hasDataplaneV2: networkConfig.datapathProvider === 'ADVANCED_DATAPATH',
    props: propsOf(cluster, podRangeName),
    pools,
  };
}

function propsOf(cluster: DescribedCluster, podRangeName: string): GkeClusterProps {
  const [, hostProject, , , network] = cluster.networkConfig.network.split('/');
  const subnetwork = cluster.networkConfig.subnetwork.replace(/.*\//, '');
  const serviceRangeName = cluster.ipAllocationPolicy?.servicesSecondaryRangeName;
  const { dnsEndpointConfig: dns, ipEndpointsConfig: ip } = cluster.controlPlaneEndpointsConfig ?? {};
  const byAddress = ip?.enablePublicEndpoint ? GkeEndpoint.PUBLIC : GkeEndpoint.PRIVATE;
  const { enabled: isGuarded, cidrBlocks = [] } = ip?.authorizedNetworksConfig ?? {};
  const addons = {
    [GkeAddon.CLOUD_STORAGE_FUSE]: cluster.addonsConfig?.gcsFuseCsiDriverConfig,
    [GkeAddon.FILESTORE]: cluster.addonsConfig?.gcpFilestoreCsiDriverConfig,
    [GkeAddon.LUSTRE]: cluster.addonsConfig?.lustreCsiDriverConfig,
    [GkeAddon.PARALLELSTORE]: cluster.addonsConfig?.parallelstoreCsiDriverConfig,
    [GkeAddon.SECRET_MANAGER]: cluster.secretManagerConfig,
  };
  return {
    autopilot: cluster.autopilot?.enabled ?? false,
    network: GkeNetwork.existing({ hostProject, network, subnetwork, podRangeName, serviceRangeName }),
    controlPlaneRange: cluster.privateClusterConfig?.masterIpv4CidrBlock,
    endpoint: dns?.allowExternalTraffic ? GkeEndpoint.DNS : byAddress,
    authorizedNetworks: isGuarded ? cidrBlocks.map(({ cidrBlock }) => cidrBlock) : undefined,
    securityGroup: cluster.authenticatorGroupsConfig?.securityGroup,
    addons: Object.values(GkeAddon).filter((addon) => addons[addon]?.enabled),
  };
}

/** The given props, with the cluster's own settings in place of our defaults. */
export function withLiveDefaults(given: GkeClusterProps, live: LiveCluster): GkeClusterProps {
  return { ...live.props, ...Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined)) };
}

/** The arguments of `google_container_cluster` that each prop sets in place. */
const SET_BY: Partial<Record<keyof GkeClusterProps, string[]>> = {
  endpoint: ['control_plane_endpoints_config', 'private_cluster_config', 'master_authorized_networks_config'],
  authorizedNetworks: ['master_authorized_networks_config'],
  securityGroup: ['authenticator_groups_config'],
  releaseChannel: ['release_channel'],
  minVersion: ['min_master_version'],
  maintenanceWindow: ['maintenance_policy'],
  maintenanceExclusions: ['maintenance_policy'],
  secretsKey: ['database_encryption'],
  binaryAuthorization: ['binary_authorization'],
  logs: ['logging_config'],
  managedPrometheus: ['monitoring_config'],
  costAllocation: ['cost_management_config'],
  addons: ['addons_config', 'secret_manager_config'],
  resourceLabels: ['resource_labels'],
};

/** The arguments that Terraform looks after in an imported cluster. Teams and the provisioner need Workload Identity. */
export function managedArguments(given: GkeClusterProps): string[] {
  const asked = Object.entries(SET_BY).filter(([prop]) => given[prop as keyof GkeClusterProps] !== undefined);
  const always = ['project', 'location', 'name', 'deletion_protection', 'timeouts', 'workload_identity_config'];
  return [...always, ...asked.flatMap(([, fields]) => fields)];
}

/** What stays as it is within those arguments. */
export const KEPT_WITHIN = [
  ...['enable_private_nodes', 'master_ipv4_cidr_block', 'private_endpoint_subnetwork'].map(
    (field) => `private_cluster_config.${field}`,
  ),
  'monitoring_config.enable_components',
];

/** A pool that the program has made since the import is in a newer file too, and is known by its nodes' account. */
export function poolsToImport({ pools }: LiveCluster, nodeAccountId: string): Map<PoolSpec['name'], LivePool> {
  const theirs = pools.filter(({ serviceAccount }) => !serviceAccount?.startsWith(`${nodeAccountId}@`));
  return new Map(theirs.map((pool) => [pool.spec.name, pool]));
}
