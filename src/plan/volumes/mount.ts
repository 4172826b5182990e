// What stands behind one volume of a pod.
import { DISK_DRIVER, PLAIN_DISK_TYPE } from '../../api/disks';
import { type StorageClass } from '../../catalog/storage';
import { show } from '../../checks/wording';
import { tryParseQuantity } from '../../scheduling/quantity';
import { type ClaimSpec, type VolumeObject } from './objects';

/** A volume of a pod that a storage driver serves, as far as the objects tell. */
export interface Mount {
  /** Such as `claim "data"`. */
  readonly title: string;
  /** The objects that it rests on. */
  readonly subjects: readonly string[];
  /** Equal wherever the same storage is mounted. Absent if each pod has its own. */
  readonly sharedAs?: string;
  /** Set if one of its objects has a field that the API server would refuse: which. */
  readonly malformed?: string;
  readonly driver?: string;
  readonly accessModes?: readonly string[];
  readonly attributes?: Record<string, unknown>;
  readonly claim?: Claim;
}

/** At most one of `volumes` and `provisionedBy` says what it gets. With neither, it needs a volume that is not at hand. */
export interface Claim {
  readonly spec: ClaimSpec;
  readonly className: string;
  readonly storageClass?: StorageClass;
  /** Its class is GKE's default, in a cluster where somebody may have chosen another. */
  readonly classIsGuessed: boolean;
  /** The PersistentVolumes that it may bind. */
  readonly volumes: readonly VolumeObject[];
  /** Another claim that has, or names, the volume that this one names. */
  readonly rival?: string;
  /** Set if its class makes it a new volume. */
  readonly provisionedBy?: StorageClass;
  /** It has a volume already, or takes a new one wherever `volumes` do not suit. */
  readonly isServed: boolean;
}

/** The type of the disk that is made for a mount, if one is. */
export function diskTypeOf({ driver, claim }: Mount): string | undefined {
  if (driver !== DISK_DRIVER || !claim?.provisionedBy) return undefined;
  return parameterOf(claim.provisionedBy, 'type') ?? PLAIN_DISK_TYPE;
}

/** The disk driver ignores letter case. */
export function parameterOf({ parameters = {} }: StorageClass, name: string): string | undefined {
  return Object.entries(parameters)
    .find(([key]) => key.toLowerCase() === name)?.[1]
    .toLowerCase();
}

/** Why Kubernetes would not bind this claim to this volume, unless the volume's `claimRef` names it. */
export function mismatchOf(
  { spec: claim, className }: Pick<Claim, 'spec' | 'className'>,
  { spec }: VolumeObject,
): string | undefined {
  const { storageClassName = '', accessModes = [], volumeMode = 'Filesystem', capacity } = spec;
  const { volumeMode: wantedMode = 'Filesystem', resources } = claim;
  if (storageClassName !== className) return `its class is ${show(storageClassName)}, not ${show(className)}`;
  if (volumeMode !== wantedMode) return `its volumeMode is ${volumeMode}, not ${wantedMode}`;
  const lacking = claim.accessModes?.find((mode) => !accessModes.includes(mode));
  if (lacking) return `it lacks the access mode ${lacking}`;
  const [has, wanted] = [capacity?.storage, resources?.requests?.storage];
  const isSmaller = Number(tryParseQuantity(has)) < Number(tryParseQuantity(wanted));
  return isSmaller ? `it holds ${has}, not ${wanted}` : undefined;
}
