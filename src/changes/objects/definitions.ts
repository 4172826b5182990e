// What a custom resource's CRD says of an edit.
import { isMapping } from '../../api/collections';
import { groupOf, type Manifest } from '../../api/kubernetes';
import type { ObjectSet } from '../../checks/objects';
import { KUEUE_CRDS } from '../../kueue/crds';
import { JOB_SET_CRD } from '../../training/crd';
import type { Edit } from '../../workloads/edits';
import { type Path, valueAt } from '../../workloads/path';

export const CRD = { group: 'apiextensions.k8s.io', kind: 'CustomResourceDefinition' };

/** For a cluster whose operators something else installs. */
const KNOWN = [...KUEUE_CRDS, JOB_SET_CRD];
const UNCHANGED = /^\s*(self\s*==\s*oldSelf|oldSelf\s*==\s*self)\s*$/;

export const kindKey = (object: Manifest): string => `${groupOf(object)}/${object.kind}`;
export const definedBy = (crd: Manifest): string =>
  `${valueAt(crd, ['spec', 'group'])}/${valueAt(crd, ['spec', 'names', 'kind'])}`;

/** By the kind that each defines. */
export function definitionsBy(objects: ObjectSet): Map<string, Manifest> {
  return new Map(objects.ofKind(CRD).map(({ object }) => [definedBy(object), object]));
}

export function schemaOf(object: Manifest, definitions: ReadonlyMap<string, Manifest>): unknown {
  const versions = [valueAt(definitions.get(kindKey(object)), ['spec', 'versions'])].flat();
  const version = versions.find((each) => valueAt(each, ['name']) === object.apiVersion.split('/').at(-1));
  const known = KNOWN.find(({ group, kind }) => `${group}/${kind}` === kindKey(object));
  return valueAt(version, ['schema', 'openAPIV3Schema']) ?? known?.schema;
}

/** Whether a rule on the way to the field says `self == oldSelf`. Such a rule holds only where both have a value. */
export function isFrozenBy(root: unknown, { before, after }: Edit, path: Path): boolean {
  let [schema, old, now]: unknown[] = [root, before, after];
  for (const step of path) {
    const below = (value: unknown): unknown =>
      Array.isArray(value) && typeof step === 'string'
        ? value.find((item) => isMapping(item) && item.name === step)
        : valueAt(value, [step]);
    const ways = [['items'], ['properties', step], ['additionalProperties']];
    schema = ways.map((way) => valueAt(schema, way)).find(isMapping);
    const fallback = valueAt(schema, ['default']);
    [old, now] = [below(old) ?? fallback, below(now) ?? fallback];
    if (schema === undefined || old === undefined || now === undefined) return false;
    const rules = [valueAt(schema, ['x-kubernetes-validations'])].flat();
    if (rules.some((each) => UNCHANGED.test(String(valueAt(each, ['rule']))))) {
      return JSON.stringify(old) !== JSON.stringify(now);
    }
  }
  return false;
}
