// Whether a volume comes to exist at all, wherever its pod may run.
import { distinct, groupBy, sumOf } from '../../api/collections';
import { DISK_DRIVER } from '../../api/disks';
import type { PodSpec } from '../../api/kubernetes';
import { ADDONS, DEFAULT_CLASS, MIN_DISK_GIB, WAITS_FOR_POD } from '../../catalog/storage';
import { error, type Finding, warning } from '../../checks/finding';
import type { ObjectSet } from '../../checks/objects';
import { hasToken } from '../../checks/syntax';
import { counted, didYouMean, show } from '../../checks/wording';
import { tryParseQuantity } from '../../scheduling/quantity';
import { containersOf } from '../../workloads/pod-checks';
import { togetherOf } from '../../workloads/pod-set';
import { valuesAt } from '../fields/values';
import { type Outcome, type Outcomes, record } from '../outcome';
import { recordedAddons } from '../pools/record';
import { whyWhole } from '../whole-input';
import type { Workload } from '../workload';
import { type Claim, diskTypeOf, mismatchOf, type Mount } from './mount';
import { Storage } from './storage';
import { STORAGE_CLASS, VOLUME } from './objects';
import type { User } from './sharing';

export const GUESSED_CLASS_NOTE = `it names no class, and the default is ${show(DEFAULT_CLASS)} unless somebody has changed it`;

export function missingAddon(about: { readonly subject: string }, driver: string, notes?: string[]): Finding {
  return error('addon-missing', about, `the storage driver ${show(driver)} does not run in the cluster`, {
    ...(notes && { notes }),
    help: `add GkeAddon.${ADDONS.get(driver)} to the cluster's addons`,
  });
}

/** @param count How many pods mount it at once. */
export function bindVolume(workload: Workload, mount: Mount, count: number, objects: ObjectSet): Outcome {
  const { title, malformed, claim, driver = '' } = mount;
  const stop = (finding: Finding): Outcome => ({
    diagnosis: { finding, reportedAt: [workload.subject, ...mount.subjects] },
  });
  if (malformed) return stop(error('invalid-field', workload, malformed));
  if ([claim?.className, claim?.spec.volumeName].some((name) => name && hasToken(name))) {
    return { assumes: [`${title}, which holds a token, gets a volume that its pods can use`] };
  }

  const addons = recordedAddons(objects);
  if (ADDONS.has(driver) && addons && !addons.includes(driver)) {
    return stop(missingAddon(workload, driver, [`${title} needs it`]));
  }
  const isKnown = !driver || driver === DISK_DRIVER || driver.startsWith('kubernetes.io/') || addons?.includes(driver);
  const assumes = isKnown ? [] : [`the storage driver ${show(driver)} runs in the cluster`];
  if (!claim || claim.isServed) return { assumes };

  const refusal = diskRefusal(mount, claim);
  if (refusal) {
    const [message, help] = [`${title} ${refusal.message}`, refusal.help];
    return stop(
      claim.classIsGuessed && claim.provisionedBy
        ? warning('volume-refused', workload, message, { notes: [GUESSED_CLASS_NOTE], help })
        : error('volume-refused', workload, message, { help }),
    );
  }
  if (claim.provisionedBy) {
    const usual = `the cluster's default StorageClass is ${show(DEFAULT_CLASS)}`;
    return { assumes: claim.classIsGuessed ? [...assumes, usual] : assumes };
  }
  const found =
    claim.volumes.length > 0
      ? bindExisting(workload, mount, claim, count)
      : bindAbsent(workload, mount, claim, objects);
  return { ...found, assumes: [...assumes, ...(found.assumes ?? [])] };
}

/** What the disk driver will not make, or will not mount. */
function diskRefusal(mount: Mount, { spec, className, volumes }: Claim): { message: string; help: string } | undefined {
  const type = diskTypeOf(mount);
  const modes = spec.accessModes ?? [];
  // A node mounts an existing volume in the first of its modes.
  const isShared = ({ spec: { csi, accessModes } }: Claim['volumes'][number]): boolean =>
    csi?.driver === DISK_DRIVER && accessModes?.[0] === 'ReadWriteMany';
  const manyWriters = type ? modes.includes('ReadWriteMany') : volumes.length > 0 && volumes.every(isShared);
  const disk = type ? `a disk of class ${show(className)}` : 'its disk';
  if (manyWriters && spec.volumeMode !== 'Block') {
    return {
      message: `is ReadWriteMany, which ${disk} cannot be`,
      help: 'use a Filestore class such as "standard-rwx", or ReadWriteOnce if one node is enough',
    };
  }
  if (!type) return undefined;
  if (modes.includes('ReadOnlyMany') && !spec.dataSource && !spec.dataSourceRef && type !== 'hyperdisk-ml') {
    return {
      message: `is ReadOnlyMany, but ${disk} is made read-only only from a snapshot or another claim`,
      help: 'give it a dataSource, or use ReadWriteOnce',
    };
  }
  const [size, least = 0] = [spec.resources?.requests?.storage, MIN_DISK_GIB.get(type)];
  // The driver rounds up to whole GiB.
  if (Math.ceil(Number(tryParseQuantity(size)) / 1000 / 2 ** 30) < least) {
    return { message: `asks for ${size}, but a ${type} disk has at least ${least}Gi`, help: `ask for ${least}Gi` };
  }
  return undefined;
}

/** A kubelet starts no container that mounts a raw device, or that takes a file system for one. */
export function usedInItsMode(workload: Workload, pod: PodSpec, name: string | undefined, mount: Mount): Outcome {
  if (!mount.claim) return {};
  const { volumeMode = 'Filesystem' } = mount.claim.spec;
  const [wrong, right] = volumeMode === 'Block' ? ['volumeMounts', 'volumeDevices'] : ['volumeDevices', 'volumeMounts'];
  const user = containersOf(pod).find((container) => valuesAt(container, `${wrong}.name`).includes(name));
  if (!user || hasToken(volumeMode)) return {};
  const message = `${mount.title} has volumeMode ${volumeMode}, but container ${show(user.name)} has it among its ${wrong}`;
  const help = `move it to ${right}, or change the volumeMode`;
  return { diagnosis: { finding: error('volume-refused', workload, message, { help }) } };
}

function bindExisting(workload: Workload, { title, sharedAs }: Mount, claim: Claim, count: number): Outcome {
  const [volume] = claim.volumes;
  const { name } = volume.metadata;
  if (claim.rival) {
    const [names, help] = [`${title} names the PersistentVolume ${show(name)}`, 'give each claim a volume of its own'];
    const finding = volume.spec.claimRef
      ? error('claim-does-not-bind', workload, `${names}, which is kept for the claim ${claim.rival}`, { help })
      : warning('claim-does-not-bind', workload, `${names}, and so does ${claim.rival}: only one gets it`, { help });
    return { diagnosis: { finding } };
  }
  const mismatch = claim.spec.volumeName && !volume.spec.claimRef && mismatchOf(claim, volume);
  if (mismatch) {
    const message = `${title} names the PersistentVolume ${show(name)}, but cannot bind it: ${mismatch}`;
    const help = "make the claim's storageClassName, accessModes, volumeMode and size agree with the volume";
    const mayBeDefault = claim.classIsGuessed && volume.spec.storageClassName && mismatch.startsWith('its class');
    const finding = mayBeDefault
      ? warning('claim-does-not-bind', workload, message, { notes: [GUESSED_CLASS_NOTE], help })
      : error('claim-does-not-bind', workload, message, { help });
    return { diagnosis: { finding } };
  }
  if (sharedAs || claim.volumes.length >= count) return {};
  const message = `each of its ${counted(count, 'pod')} needs a PersistentVolume for ${title}, but the input has ${claim.volumes.length} to suit`;
  return { diagnosis: { finding: warning('claim-does-not-bind', workload, message, { help: 'add more volumes' }) } };
}

/** Claims that choose among the volumes of a class each take one, and keep it. */
export function outnumberedVolumes(users: readonly User[]): Outcomes {
  const choosers = users.filter(
    ({ mount: { claim } }) => claim?.volumes.length && !claim.spec.volumeName && !claim.volumes[0].spec.claimRef,
  );
  const outcomes: Outcomes = new Map();
  for (const [className, all] of groupBy(choosers, ({ mount }) => mount.claim?.className)) {
    const offered = distinct(distinct(all.map(({ mount }) => mount.claim?.volumes ?? [])).flat()).length;
    const counts = new Map(all.map(({ mount, pods }) => [mount, mount.sharedAs ? 1 : togetherOf(pods.set)]));
    const wanted = sumOf(counts.values(), (count) => count);
    if (wanted <= offered) continue;
    for (const { workload, mount } of all) {
      const message = `${mount.title} is one of ${wanted} that need a PersistentVolume of class ${show(className)}, but the input has ${offered} to suit`;
      const finding = warning('claim-does-not-bind', workload, message, { help: 'add more volumes' });
      record(outcomes, workload, { diagnosis: { finding } });
    }
  }
  return outcomes;
}

function bindAbsent(workload: Workload, mount: Mount, claim: Claim, objects: ObjectSet): Outcome {
  const { title } = mount;
  const { spec, className, storageClass } = claim;
  if (className && !storageClass && !spec.volumeName) {
    const why = whyWhole(objects, STORAGE_CLASS);
    if (!why) return { assumes: [`the cluster has the StorageClass ${show(className)}, and it can serve ${title}`] };
    const known = [...objects.ofKind(STORAGE_CLASS).map(({ object }) => object.metadata.name), DEFAULT_CLASS];
    const message = `${title} names the StorageClass ${show(className)}, which is neither GKE's nor among the objects`;
    const help = didYouMean(className, known) ?? 'add the class';
    return { diagnosis: { finding: warning('storage-class-missing', workload, message, { notes: [why], help }) } };
  }
  const suited = spec.selector ? 'that its selector matches (no class makes one for it)' : 'that suits it';
  const wanted = spec.volumeName ? `the PersistentVolume ${show(spec.volumeName)}` : `a PersistentVolume ${suited}`;
  // A DaemonSet usually makes local volumes, as it finds the disks, unless the class's are written out.
  const isFound = awaitsLocalVolume(mount) && !Storage.of(objects).hasFreeVolumes(className);
  const why = !isFound && whyWhole(objects, VOLUME);
  if (!why) return { assumes: [`for ${title}, the cluster has ${wanted}, within its pods' reach`] };
  const message = `${title} needs ${wanted}, which is not among the objects`;
  const help = 'add the volume, or give the claim a class that makes one';
  return { diagnosis: { finding: warning('claim-does-not-bind', workload, message, { notes: [why], help }) } };
}

/** Whether its class makes no volumes, and leaves the claim to find one on its pod's node. */
export function awaitsLocalVolume({ claim }: Mount): boolean {
  if (!claim || claim.isServed || claim.spec.volumeName || claim.volumes.length > 0) return false;
  return claim.storageClass?.provisioner === 'kubernetes.io/no-provisioner';
}

/** Whether it is known to be bound before any pod mounts it. */
export function bindsAtOnce({ spec, storageClass, volumes }: Claim): boolean {
  if (spec.volumeName || volumes.some((volume) => volume.spec.claimRef)) return true;
  return storageClass ? storageClass.volumeBindingMode !== WAITS_FOR_POD : volumes.length > 0;
}
