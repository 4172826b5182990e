// A platform records its pools in gcloud's form, so that one reader serves both.
import { CapacityType } from '../../api/nodes';
import { hardwareOf } from '../../catalog/hardware';
import { hasToken } from '../../checks/syntax';
import { EFFECTS, type GcloudPool, SPECIFIC_RESERVATION } from './gcloud-schema';
import type { KnownPool } from './known-pool';

/** Terraform may be given a name as a variable, which the YAML could not hold. */
function withoutToken<T extends string | undefined>(name: T): T | string {
  return name && hasToken(name) ? '(known at apply)' : name;
}

/** A pool that GKE's autoscaler scales, as gcloud would list it, except that all its slices are in the one entry. */
export function toGcloud({ name, machineTypes, zones, minNodes, maxNodes, nodes, listed }: KnownPool): GcloudPool {
  if (listed) return listed;
  const hardware = hardwareOf(machineTypes[0], nodes);
  const effects = Object.keys(EFFECTS) as (keyof typeof EFFECTS)[];
  const gpu = hardware?.gpu && {
    acceleratorType: hardware.gpu.type,
    acceleratorCount: hardware.gpu.count,
    gpuPartitionSize: nodes.gpu?.partitionSize,
    gpuDriverInstallationConfig: { gpuDriverVersion: nodes.gpu?.driver },
    gpuSharingConfig: { gpuSharingStrategy: nodes.gpu?.sharing, maxSharedClientsPerGpu: nodes.gpu?.clientsPerGpu },
  };
  const placement = {
    type: nodes.compactPlacement ? 'COMPACT' : undefined,
    policyName: withoutToken(nodes.placementPolicy),
    tpuTopology: nodes.tpu?.topology ?? hardware?.machine.tpu?.hostTopology,
  };
  const { reservation, maxRunDuration } = nodes;
  return {
    name,
    locations: zones,
    placementPolicy: Object.values(placement).some(Boolean) ? placement : undefined,
    queuedProvisioning: nodes.queuedProvisioning ? { enabled: true } : undefined,
    acceleratorNetworks: nodes.acceleratorNetworks,
    createBeforeDestroy: nodes.createBeforeDestroy,
    autoscaling: { enabled: true, totalMinNodeCount: minNodes, totalMaxNodeCount: maxNodes },
    maxPodsConstraint: { maxPodsPerNode: hardware?.maxPods },
    config: {
      machineType: machineTypes[0],
      spot: nodes.capacityType === CapacityType.SPOT,
      flexStart: nodes.capacityType === CapacityType.FLEX_START || undefined,
      maxRunDuration: maxRunDuration && `${maxRunDuration.toSeconds({ integral: false })}s`,
      reservationAffinity: reservation
        ? { consumeReservationType: SPECIFIC_RESERVATION, values: [withoutToken(reservation)] }
        : undefined,
      diskSizeGb: hardware?.diskGib,
      diskType: hardware?.diskType,
      labels: nodes.labels,
      taints: nodes.taints?.map((taint) => ({
        ...taint,
        effect: effects.find((key) => EFFECTS[key] === taint.effect) ?? 'NO_SCHEDULE',
      })),
      gcfsConfig: { enabled: nodes.imageStreaming },
      ephemeralStorageLocalSsdConfig: { localSsdCount: hardware?.localSsds },
      accelerators: gpu && [gpu],
    },
  };
}
/** A pool that exists already may be limited in each zone, rather than in all. */
