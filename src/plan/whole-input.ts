// Whether an object that is not in the input is missing, or may have been made some other way.
import { isGkeNamespace, NAMESPACE_KIND } from '../api/built-in';
import { obtain } from '../api/collections';
import { type Kind, namespaceOf, type ObjectSet } from '../checks/objects';
import { show } from '../checks/wording';
import { recordedCreations } from './pools/record';

/** What our installs bring says nothing of where the user's own objects of that kind are. */
const OUR_NAME = /^stowage-/;

const answers = new WeakMap<ObjectSet, Map<string, { readonly why?: string }>>();

/**
 * Why the input is known to hold every object of a kind, as a clause for a note. A reference to an absent one is then a
 * finding. Otherwise the input may be partial, and the reference is an assumption.
 * @param namespace Left out for a cluster-scoped kind.
 */
export function whyWhole(objects: ObjectSet, kind: Kind, namespace?: string): string | undefined {
  const known = obtain(answers, objects, () => new Map());
  return obtain(known, [kind.group, kind.kind, namespace].join(), () => ({ why: reason(objects, kind, namespace) }))
    .why;
}

function reason(objects: ObjectSet, kind: Kind, namespace?: string): string | undefined {
  const created = recordedCreations(objects);
  if (namespace === undefined) {
    if (created) return created.cluster ? 'this program creates the cluster' : undefined;
    const others = objects.ofKind(kind).some(({ object }) => !OUR_NAME.test(object.metadata.name));
    return others ? `the input has other objects of the kind ${kind.kind}` : undefined;
  }
  const isAdopted = objects.find(NAMESPACE_KIND, namespace)?.existing;
  if (isGkeNamespace(namespace) || isAdopted) return undefined;
  if (created?.namespaces.includes(namespace)) return `this program creates the namespace ${show(namespace)}`;
  if (created?.cluster) return 'this program creates the cluster';
  const others = objects
    .ofKind(kind)
    .some(({ object }) => namespaceOf(object) === namespace && !OUR_NAME.test(object.metadata.name));
  return others ? `the input has other objects of the kind ${kind.kind} in ${show(namespace)}` : undefined;
}
