// Objects that were read from a cluster come with their children, with finished work, and with GKE's own pods.
import { DEPLOYMENT_KIND } from '../api/built-in';
import { type Condition, groupOf, type Manifest } from '../api/kubernetes';
import { type Kind, namespaceOf, type ObjectSet } from '../checks/objects';
import type { Specified, WorkloadKind } from './kind';
import { entryOf, kindsIn } from './registry';

const GKE_COMPONENT_LABEL = 'addonmanager.kubernetes.io/mode';
const GKE_COMPONENT_ANNOTATION = 'components.gke.io/component-name';
/** No operator nests its objects deeper, and a ring of owners ends here. */
const MAX_OWNERS = 6;

export function isFinished(object: Manifest): boolean {
  if (!object.status) return false;
  const byEntry = object.spec ? entryOf(object)?.isFinished?.(object as Manifest & Specified<unknown>) : undefined;
  if (byEntry !== undefined) return byEntry;
  const { conditions } = object.status as { conditions?: Condition[] };
  const ends = ['Complete', 'Completed', 'Succeeded', 'Failed'];
  return Array.isArray(conditions) && conditions.some((each) => ends.includes(each?.type) && each.status === 'True');
}

/** Whether its pods are told of an owner that is at hand, or are GKE's own, which the plan adds itself. */
export function isCountedElsewhere(object: Manifest, objects: ObjectSet, depth = 0): boolean {
  const { labels = {}, annotations = {}, ownerReferences } = object.metadata;
  // People copy these from GKE's manifests into their own, which have no status.
  if (object.status && (labels[GKE_COMPONENT_LABEL] || annotations[GKE_COMPONENT_ANNOTATION])) return true;
  const owner = Array.isArray(ownerReferences) ? ownerReferences.find((each) => each?.controller) : undefined;
  if (depth > MAX_OWNERS) return false;
  if (object.kind === 'Pod' && (owner?.kind === 'Node' || owner?.kind === 'DaemonSet')) return true;

  // An owner whose pods cannot be told does not stand for its children.
  const standsFor = (kind: Kind, name?: string): boolean => {
    const found = name === undefined ? undefined : objects.find(kind, name, namespaceOf(object))?.object;
    if (!found || found === object) return false;
    return entryOf(found, objects) !== undefined || isCountedElsewhere(found, objects, depth + 1);
  };
  const isLabelledBy = (kind: WorkloadKind): boolean => standsFor(kind, kind.ownerLabel && labels[kind.ownerLabel]);
  if (!owner) {
    // An operator's own kinds carry the label too, to refer to each other.
    const mayOwn = ({ ownsLoosely, group }: WorkloadKind): boolean => ownsLoosely === true && group !== groupOf(object);
    return object.status !== undefined && kindsIn(objects).filter(mayOwn).some(isLabelledBy);
  }
  const name = String(owner.name);
  return (
    standsFor({ group: groupOf({ apiVersion: String(owner.apiVersion) }), kind: owner.kind }, name) ||
    (owner.kind === 'ReplicaSet' && standsFor(DEPLOYMENT_KIND, name.replace(/-[^-]+$/, ''))) ||
    kindsIn(objects).some(isLabelledBy)
  );
}
