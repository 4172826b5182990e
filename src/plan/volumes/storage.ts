// From the volumes of a pod to what stands behind them: claims, classes and PersistentVolumes.
import { CLAIM_KIND } from '../../api/built-in';
import { fingerprint, groupBy, obtain } from '../../api/collections';
import { DISK_DRIVER, IN_TREE_DISK_DRIVER } from '../../api/disks';
import type { ClaimTemplate, PodVolume } from '../../api/kubernetes';
import { DEFAULT_CLASS, findGkeClass, FUSE_DRIVER } from '../../catalog/storage';
import { namespaceOf, type ObjectSet, type Rendered } from '../../checks/objects';
import { show } from '../../checks/wording';
import { tryParseQuantity } from '../../scheduling/quantity';
import { matchesSelector } from '../../scheduling/selectors';
import type { PodSet } from '../../workloads/pod-set';
import { recordedCreations } from '../pools/record';
import { isLate } from '../fields/values';
import { mismatchOf, type Mount } from './mount';
import {
  CLAIM_SHAPE,
  CLASS_SHAPE,
  type ClaimObject,
  type ClaimSpec,
  type ClassObject,
  isDefaultClass,
  misshapen,
  STORAGE_CLASS,
  VOLUME,
  VOLUME_SHAPE,
  type VolumeObject,
  type VolumeSource,
} from './objects';

/** The classes of these make no volumes. */
const STATIC_PROVISIONERS = ['kubernetes.io/no-provisioner', FUSE_DRIVER];

const instances = new WeakMap<ObjectSet, Storage>();

/** The claims, classes and volumes of a cluster. */
export class Storage {
  public static of(objects: ObjectSet): Storage {
    return obtain(instances, objects, () => new Storage(objects));
  }

  private readonly defaultClass?: string;
  /** The claims that name each volume, as `NAMESPACE/NAME`. */
  private readonly namers = new Map<string | undefined, string[]>();
  /** Those that are meant for no claim, by class. */
  private readonly free: Map<string, Rendered<VolumeObject>[]>;
  /** By the claim that they are kept for. Those for a StatefulSet's claims are also under `NAMESPACE/TEMPLATE-SET-*`. */
  private readonly reserved = new Map<string, Rendered<VolumeObject>[]>();
  private readonly choices = new Map<string, Choice>();
  private readonly byClaim = new Map<Rendered<ClaimObject>, Mount>();
  private readonly made = new Map<string, Mount>();

  private constructor(public readonly objects: ObjectSet) {
    // Of several defaults the newest holds, and GKE's is as old as the cluster.
    const classes = objects.ofKind(STORAGE_CLASS).map(({ object }) => object);
    const defaults = classes.filter(isDefaultClass).map(({ metadata }) => metadata.name);
    const isGkes = defaults.length > 0 || recordedCreations(objects)?.cluster;
    this.defaultClass = defaults.find((name) => name !== DEFAULT_CLASS) ?? (isGkes ? DEFAULT_CLASS : undefined);

    const volumes = objects.ofKind<VolumeObject>(VOLUME).filter(({ object }) => object.spec);
    for (const { object } of objects.ofKind<ClaimObject>(CLAIM_KIND)) {
      obtain(this.namers, object.spec?.volumeName, () => []).push(`${namespaceOf(object)}/${object.metadata.name}`);
    }
    const free = volumes.filter(({ object }) => !object.spec.claimRef && !this.namers.has(object.metadata.name));
    this.free = groupBy(free, ({ object }) => object.spec.storageClassName ?? '');
    for (const volume of volumes.filter(({ object }) => object.spec.claimRef)) {
      const key = ownerOf(volume.object) as string;
      for (const each of new Set([key, key.replace(/-\d+$/, '-*')])) obtain(this.reserved, each, () => []).push(volume);
    }
  }

  /** By the name of the pod's volume. A claim that is not among the objects is left out. */
  public mountsOf(
    { name, namespace }: { name: string; namespace: string },
    set: Pick<PodSet, 'template' | 'claimTemplates' | 'claimStem' | 'sharedClaims'>,
  ): Map<string | undefined, Mount> {
    const mounts = new Map<string | undefined, Mount>();
    for (const volume of set.template.spec.volumes ?? []) {
      const mount = this.mountOf(volume, namespace);
      if (mount) mounts.set(volume.name, mount);
    }
    for (const template of set.claimTemplates ?? []) {
      mounts.set(template.metadata?.name, this.fromTemplate(template, set.claimStem ?? name, namespace));
    }
    for (const template of set.sharedClaims ?? []) {
      const claim = `${template.metadata?.name}-${name}`;
      const sharedAs = `${namespace}/${claim}`;
      const made = (): Mount => ({ ...this.resolve(`claim ${show(claim)}`, template, sharedAs), sharedAs });
      mounts.set(template.metadata?.name, this.claimed(claim, namespace) ?? obtain(this.made, sharedAs, made));
    }
    return mounts;
  }

  /** Whether the objects hold volumes of a class that are not kept for a claim. */
  public hasFreeVolumes(className: string): boolean {
    return this.free.has(className);
  }

  public claimed(name: string, namespace: string): Mount | undefined {
    const found = this.objects.find<ClaimObject>(CLAIM_KIND, name, namespace);
    if (!found) return undefined;
    return obtain(this.byClaim, found, () => {
      const sharedAs = `${namespace}/${name}`;
      const mount = this.resolve(`claim ${show(name)}`, found.object, sharedAs);
      return { ...mount, sharedAs, subjects: [found.subject, ...mount.subjects] };
    });
  }

  private fromTemplate(template: ClaimTemplate, stem: string, namespace: string): Mount {
    const prefix = `${template.metadata?.name}-${stem}`;
    // A StatefulSet takes the claims that it finds, whatever its template says.
    const first = this.claimed(`${prefix}-0`, namespace);
    if (first) return { title: first.title, subjects: [], driver: first.driver, attributes: first.attributes };
    return this.resolve(`the claim of volume ${show(template.metadata?.name)}`, template, `${namespace}/${prefix}-*`);
  }

  private mountOf(volume: PodVolume, namespace: string): Mount | undefined {
    const { csi, gcePersistentDisk: disk } = volume as VolumeSource;
    const { volumeClaimTemplate } = (volume.ephemeral ?? {}) as { volumeClaimTemplate?: ClaimTemplate };
    const title = `volume ${show(volume.name)}`;
    if (volume.persistentVolumeClaim) return this.claimed(volume.persistentVolumeClaim.claimName, namespace);
    if (volumeClaimTemplate) return this.resolve(`the claim of ${title}`, volumeClaimTemplate);
    if (csi) return { title, subjects: [], driver: csi.driver, attributes: csi.volumeAttributes };
    if (!disk) return undefined;
    // kube-scheduler keeps two writers of such a disk off one node, and Compute Engine keeps them off two.
    const accessModes = [disk.readOnly ? 'ReadOnlyMany' : 'ReadWriteOncePod'];
    return { title, subjects: [], sharedAs: `disk ${disk.pdName}`, driver: DISK_DRIVER, accessModes };
  }

  /** @param key What `reserved` would have its volumes under. */
  private resolve(title: string, object: ClaimTemplate & Pick<ClaimObject, 'spec' | 'status'>, key = ''): Mount {
    const faulty = (what: string, fault: string): Mount => ({ title, subjects: [], malformed: `in ${what}, ${fault}` });
    const ownFault = misshapen(CLAIM_SHAPE, object);
    if (ownFault) return faulty(title, ownFault);

    const { spec = {}, metadata, status } = object;
    const size = spec.resources?.requests?.storage ?? undefined;
    if (size !== undefined && !isLate(String(size)) && !(Number(tryParseQuantity(size)) > 0)) {
      return faulty(title, `spec.resources.requests.storage is ${show(size)}, but must be a quantity such as 10Gi`);
    }
    const given = metadata?.annotations?.['volume.beta.kubernetes.io/storage-class'] ?? spec.storageClassName;
    const className = given ?? this.defaultClass ?? DEFAULT_CLASS;
    const ownClass = this.objects.find<ClassObject>(STORAGE_CLASS, className);
    const classFault = ownClass && misshapen(CLASS_SHAPE, ownClass.object);
    if (classFault) return faulty(`StorageClass ${show(className)}`, classFault);
    const storageClass = ownClass?.object ?? findGkeClass(className);

    const named = spec.volumeName ? [this.objects.find<VolumeObject>(VOLUME, spec.volumeName) ?? []].flat() : undefined;
    const meant = named ?? this.reserved.get(key);
    const { volumes, subjects, malformed } = meant ? choiceOf(meant) : this.freeFor(spec, className);
    if (malformed) return { title, subjects: [], malformed };

    // No provisioner serves a claim that has a selector.
    const provisions =
      storageClass !== undefined && !spec.selector && !STATIC_PROVISIONERS.includes(storageClass.provisioner);
    const isNew = provisions && !named && volumes.length === 0;
    const isOpen = provisions && volumes.length > 0 && (!meant || (!named && key.endsWith('*')));
    const source = volumes[0]?.spec;
    return {
      title,
      subjects: [...(ownClass ? [ownClass.subject] : []), ...subjects],
      driver: source ? driverOf(source) : storageClass && driverOf({ csi: { driver: storageClass.provisioner } }),
      attributes: source?.csi?.volumeAttributes,
      // One pod at a time is the claim's own rule. How many nodes may attach it is the volume's.
      accessModes: spec.accessModes?.includes('ReadWriteOncePod') ? spec.accessModes : (source ?? spec).accessModes,
      claim: {
        spec,
        className,
        storageClass,
        classIsGuessed: given === undefined && this.defaultClass === undefined,
        volumes: isOpen ? [] : volumes,
        rival: named?.length ? this.rivalFor(named[0].object, key) : undefined,
        provisionedBy: isNew ? storageClass : undefined,
        isServed: isOpen || status?.phase === 'Bound',
      },
    };
  }

  private freeFor(spec: ClaimSpec, className: string): Choice {
    return obtain(this.choices, fingerprint({ spec, className }), () => {
      const selected = (this.free.get(className) ?? []).filter(({ object }) =>
        matchesSelector(spec.selector ?? {}, object.metadata.labels),
      );
      const all = choiceOf(selected);
      return all.malformed ? all : choiceOf(selected.filter(({ object }) => !mismatchOf({ spec, className }, object)));
    });
  }

  private rivalFor(volume: VolumeObject, key: string): string | undefined {
    const owner = ownerOf(volume);
    return (owner ? [owner] : this.namers.get(volume.metadata.name))?.find((each) => each !== key);
  }
}

/** The volumes that a claim may bind. */
interface Choice extends Pick<Mount, 'subjects' | 'malformed'> {
  readonly volumes: readonly VolumeObject[];
}

const volumeFaults = new WeakMap<VolumeObject, string[]>();

function choiceOf(found: readonly Rendered<VolumeObject>[]): Choice {
  const volumes = found.map(({ object }) => object);
  const faultsOf = (volume: VolumeObject): string[] =>
    [misshapen(VOLUME_SHAPE, volume) ?? []]
      .flat()
      .map((fault) => `in PersistentVolume ${show(volume.metadata.name)}, ${fault}`);
  const [malformed] = volumes.flatMap((volume) => obtain(volumeFaults, volume, () => faultsOf(volume)));
  return { volumes, subjects: found.slice(0, 1).map(({ subject }) => subject), malformed };
}

/** The claim that a volume is kept for, as `NAMESPACE/NAME`. */
function ownerOf({ spec: { claimRef } }: VolumeObject): string | undefined {
  return claimRef && `${claimRef.namespace ?? 'default'}/${claimRef.name}`;
}

function driverOf({ csi, gcePersistentDisk }: VolumeSource): string | undefined {
  return gcePersistentDisk || csi?.driver === IN_TREE_DISK_DRIVER ? DISK_DRIVER : csi?.driver;
}
