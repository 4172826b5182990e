// The sidecar through which a pod mounts a Cloud Storage bucket. GKE adds it to pods that ask by annotation.
import type { PodTemplate, ResourceList } from '../../api/kubernetes';
import { FUSE_ANNOTATION, FUSE_DRIVER } from '../../catalog/storage';
import { type Finding, warning } from '../../checks/finding';
import { namespaceOf, ObjectSet, type Rendered } from '../../checks/objects';
import { show } from '../../checks/wording';
import { tryParseQuantity } from '../../scheduling/quantity';
import { expandUnscreened } from '../../workloads/expand';
import { containersOf } from '../../workloads/pod-checks';
import type { Diagnosis } from '../diagnosis';
import type { Pods } from '../pods';
import type { Mount } from '../volumes/mount';
import { Storage } from '../volumes/storage';
import type { Workload } from '../workload';
import { type Sidecar, SIDECAR_SECURITY } from './sidecar';

const NAME = 'gke-gcsfuse-sidecar';
/** In a Standard cluster it has no limits. */
const DEFAULT_REQUESTS = { cpu: '250m', memory: '256Mi', 'ephemeral-storage': '5Gi' };
const [YES, NO] = [
  ['true', 'True'],
  ['false', 'False'],
];

const asks = ({ metadata }: PodTemplate): boolean => YES.includes(String(metadata?.annotations?.[FUSE_ANNOTATION]));

/** Why GKE's webhook would refuse the pod. */
export function fuseRefusal({ metadata }: PodTemplate): string | undefined {
  const value = metadata?.annotations?.[FUSE_ANNOTATION];
  if (value === undefined || [...YES, ...NO].includes(String(value))) return undefined;
  return `the annotation ${FUSE_ANNOTATION} is ${show(value)}, but must be "true" or "false"`;
}

export function fuseSidecar(template: PodTemplate): Sidecar | undefined {
  // A pod that was read from a cluster has it already. A container of that name with no resources only picks its image.
  const isThere = containersOf(template.spec).some(({ name, resources }) => name === NAME && resources?.requests);
  if (!asks(template) || isThere) return undefined;
  const setting = (name: string): string | undefined => template.metadata?.annotations?.[`gke-gcsfuse/${name}`];
  const isSet = (quantity?: string): quantity is string => quantity !== undefined && tryParseQuantity(quantity) !== 0n;
  const [requests, limits]: ResourceList[] = [{}, {}];
  for (const [resource, byDefault] of Object.entries(DEFAULT_REQUESTS)) {
    // Either of the two stands for the other, and 0 means none.
    const limit = setting(`${resource}-limit`) ?? setting(`${resource}-request`);
    const request = setting(`${resource}-request`) ?? (isSet(limit) ? limit : byDefault);
    if (isSet(limit)) limits[resource] = limit;
    if (isSet(request)) requests[resource] = request;
  }
  return {
    title: 'the Cloud Storage FUSE sidecar',
    container: { name: NAME, image: NAME, resources: { requests, limits }, securityContext: SIDECAR_SECURITY },
    isNative: !NO.includes(String(setting('enable-native-sidecar'))),
  };
}

/** A shared mount is served by a pod of GKE's on the node. */
function needsSidecar(mount: Mount | undefined): boolean {
  return mount?.driver === FUSE_DRIVER && mount.attributes?.sharedMount !== 'true';
}

function missingSidecar(about: { readonly subject: string }): Finding {
  return warning('fuse-sidecar-missing', about, 'its pods mount a bucket, but do not ask for the FUSE sidecar', {
    notes: ['GKE adds the sidecar only to annotated pods, and the mount fails without it'],
    help: `add the annotation ${show(FUSE_ANNOTATION)}: "true" to the pods`,
  });
}

export function fuseDiagnosis(workload: Workload, all: readonly Pods[]): Diagnosis | undefined {
  const lacks = all.some(({ template, mounts = [] }) => mounts.some(needsSidecar) && !asks(template));
  return lacks ? { finding: missingSidecar(workload) } : undefined;
}

/** The same for objects that may never be planned. */
export function* bucketsWithoutSidecar(all: readonly Rendered[]): Iterable<Finding> {
  const storage = Storage.of(new ObjectSet(all));
  for (const rendered of all.filter(({ object }) => object.kind !== 'PersistentVolume')) {
    const { object } = rendered;
    const owner = { name: object.metadata.name, namespace: namespaceOf(object) };
    const podSets = expandUnscreened(object)?.podSets;
    const lacks = podSets
      ? podSets.some((set) => [...storage.mountsOf(owner, set).values()].some(needsSidecar) && !asks(set.template))
      : lacksAnywhere(JSON.stringify(object), (name) => storage.claimed(name, owner.namespace));
    if (lacks) yield missingSidecar(rendered);
  }
}

/** Pods stand at any depth in a custom resource, so its text is searched. */
function lacksAnywhere(text: string, claimed: (name: string) => Mount | undefined): boolean {
  const claims = [...text.matchAll(/"claimName":"([^"]+)"/g)].map(([, name]) => claimed(name));
  const mounts = text.includes(`"driver":"${FUSE_DRIVER}"`) || claims.some(needsSidecar);
  return mounts && !YES.some((value) => text.includes(`"${FUSE_ANNOTATION}":"${value}"`));
}
