// The fields that the plan reads of the GKE API's NodePool resource.
import * as s from '../../manifests/crd/schema';

export const EFFECTS = {
  NO_SCHEDULE: 'NoSchedule',
  PREFER_NO_SCHEDULE: 'PreferNoSchedule',
  NO_EXECUTE: 'NoExecute',
} as const;

/** The API writes 64-bit numbers as text. */
export type Count = number | string;

export interface GcloudPool {
  readonly name: string;
  readonly locations: string[];
  readonly initialNodeCount?: Count;
  readonly podIpv4CidrSize?: Count;
  readonly networkConfig?: {
    readonly podIpv4CidrBlock?: string;
    readonly acceleratorNetworkProfile?: string;
    readonly additionalNodeNetworkConfigs?: { readonly subnetwork?: string }[];
    readonly additionalPodNetworkConfigs?: {
      readonly subnetwork?: string;
      readonly networkAttachment?: string;
      readonly secondaryPodRange?: string;
      readonly maxPodsPerNode?: { readonly maxPodsPerNode?: Count };
    }[];
  };
  readonly placementPolicy?: { readonly type?: string; readonly policyName?: string; readonly tpuTopology?: string };
  readonly queuedProvisioning?: { readonly enabled?: boolean };
  /** Not GKE's. It stands in a platform's record for the networks that the platform makes. */
  readonly acceleratorNetworks?: boolean;
  /** Not GKE's. In a platform's record it says that GKE's name for the pool ends in a hash. */
  readonly createBeforeDestroy?: boolean;
  readonly maxPodsConstraint?: { readonly maxPodsPerNode?: Count };
  /** Not GKE's. It stands in a platform's record for the fields that are dropped, if one of them is a doubt. */
  readonly unmodelled?: string;
  readonly autoscaling?: {
    readonly enabled?: boolean;
    readonly autoprovisioned?: boolean;
    readonly minNodeCount?: Count;
    readonly maxNodeCount?: Count;
    readonly totalMinNodeCount?: Count;
    readonly totalMaxNodeCount?: Count;
  };
  readonly config: {
    readonly machineType: string;
    readonly imageType?: string;
    readonly diskSizeGb?: Count;
    readonly diskType?: string;
    readonly spot?: boolean;
    readonly preemptible?: boolean;
    readonly labels?: Record<string, string>;
    readonly taints?: { readonly key: string; readonly value?: string; readonly effect: keyof typeof EFFECTS }[];
    readonly gcfsConfig?: { readonly enabled?: boolean };
    readonly flexStart?: boolean;
    readonly maxRunDuration?: string;
    readonly reservationAffinity?: { readonly consumeReservationType?: string; readonly values?: string[] };
    readonly bootDisk?: { readonly diskType?: string; readonly sizeGb?: Count };
    readonly workloadMetadataConfig?: { readonly mode?: string };
    readonly ephemeralStorageLocalSsdConfig?: { readonly localSsdCount?: Count };
    readonly accelerators?: {
      readonly acceleratorType?: string;
      readonly acceleratorCount?: Count;
      readonly gpuPartitionSize?: string;
      readonly gpuDriverInstallationConfig?: { readonly gpuDriverVersion?: string };
      readonly gpuSharingConfig?: { readonly gpuSharingStrategy?: string; readonly maxSharedClientsPerGpu?: Count };
    }[];
  };
}

function countOf(digits: number): s.Schema {
  const bounds = { minimum: 0, maximum: 10 ** digits - 1, pattern: `^\\d{1,${digits}}$` };
  return { type: ['integer', 'string'], ...bounds } as unknown as s.Schema;
}

/** Other fields are dropped. */
function only(fields: Record<string, s.Schema>): s.Schema {
  return s.object(fields, { additionalProperties: false } as unknown as s.Schema);
}

const count = countOf(5);
const name = s.string({ minLength: 1 });
const feature = only({ enabled: s.boolean() });

const accelerator = only({
  acceleratorType: s.string(),
  acceleratorCount: countOf(2),
  gpuPartitionSize: s.string(),
  gpuDriverInstallationConfig: only({ gpuDriverVersion: s.string() }),
  gpuSharingConfig: only({ gpuSharingStrategy: s.string(), maxSharedClientsPerGpu: count }),
});

export const GCLOUD_POOL = only({
  'name!': name,
  'locations!': { ...s.listOf(name, { minItems: 1, maxItems: 26 }), uniqueItems: true } as s.Schema,
  initialNodeCount: count,
  podIpv4CidrSize: countOf(2),
  networkConfig: only({
    podIpv4CidrBlock: s.string(),
    acceleratorNetworkProfile: s.string(),
    additionalNodeNetworkConfigs: s.listOf(only({ subnetwork: s.string() })),
    additionalPodNetworkConfigs: s.listOf(
      only({
        subnetwork: s.string(),
        networkAttachment: s.string(),
        secondaryPodRange: s.string(),
        maxPodsPerNode: only({ maxPodsPerNode: count }),
      }),
    ),
  }),
  placementPolicy: only({ type: s.string(), policyName: s.string(), tpuTopology: s.string() }),
  queuedProvisioning: feature,
  acceleratorNetworks: s.boolean(),
  createBeforeDestroy: s.boolean(),
  maxPodsConstraint: only({ maxPodsPerNode: count }),
  autoscaling: only({
    enabled: s.boolean(),
    autoprovisioned: s.boolean(),
    minNodeCount: count,
    maxNodeCount: count,
    totalMinNodeCount: count,
    totalMaxNodeCount: count,
  }),
  'config!': only({
    'machineType!': name,
    imageType: s.string(),
    diskSizeGb: count,
    diskType: s.string(),
    spot: s.boolean(),
    preemptible: s.boolean(),
    labels: s.stringMap(),
    taints: s.listOf(only({ 'key!': name, value: s.string(), 'effect!': s.oneOf(Object.keys(EFFECTS)) })),
    gcfsConfig: feature,
    flexStart: s.boolean(),
    maxRunDuration: s.string({ pattern: '^\\d{1,9}(\\.\\d+)?s$' }),
    reservationAffinity: only({ consumeReservationType: s.string(), values: s.listOf(s.string()) }),
    bootDisk: only({ diskType: s.string(), sizeGb: count }),
    workloadMetadataConfig: only({ mode: s.string() }),
    ephemeralStorageLocalSsdConfig: only({ localSsdCount: countOf(2) }),
    accelerators: s.listOf(accelerator),
  }),
});

export const SPECIFIC_RESERVATION = 'SPECIFIC_RESERVATION';
