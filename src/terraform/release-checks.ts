// What cannot pass through Terraform and Helm.
import { groupOf, type Manifest } from '../api/kubernetes';
import { error, type Finding, warning } from '../checks/finding';
import { namespaceOf, ObjectSet, type Rendered } from '../checks/objects';
import { tokensIn } from '../checks/tokens';
import { show } from '../checks/wording';
import { PHASES, phaseOf } from '../manifests/phases';
import { bindsAtOnce } from '../plan/volumes/binding';
import { Storage } from '../plan/volumes/storage';
import { type HelmChart, MAX_RELEASE_BYTES } from './helm-chart';
import { expandUnscreened } from '../workloads/expand';

const TOKEN_HELP = {
  number: 'where text will do, use Token.asString(); a field that must be a number needs a plain one',
  list: 'pick an item with Fn.element(), or make it text with Fn.join() or Fn.jsonencode()',
  map: 'pick an item with Fn.lookup(), or make it text with Fn.jsonencode()',
};

export function* unsupportedTokens(objects: readonly Rendered[]): Iterable<Finding> {
  for (const rendered of objects) {
    for (const { field, type } of tokensIn(rendered.object)) {
      if (type === 'string') continue;
      const message = `${field} holds a Terraform ${type} token, but only string tokens can be filled in`;
      yield error('unsupported-token', rendered, message, { help: TOKEN_HELP[type] });
    }
  }
}

export function* oversizedRelease(
  release: { readonly subject: string },
  { storedBytes }: HelmChart,
  objects: readonly Rendered[],
): Iterable<Finding> {
  if (storedBytes <= MAX_RELEASE_BYTES) return;
  const largest = objects
    .map(({ object, subject }) => ({ subject, bytes: JSON.stringify(object).length }))
    .sort((a, b) => b.bytes - a.bytes)
    .slice(0, 3);
  const message = `the release takes ${storedBytes} bytes compressed, but Helm can store ${MAX_RELEASE_BYTES}`;
  yield error('release-too-large', release, message, {
    notes: largest.map(({ subject, bytes }) => `${subject} is ${bytes} bytes before compression`),
    help: 'move large data to an image or a bucket, or deploy some objects with a second HelmBridge',
  });
}

/** Helm looks up the kinds of all of a release's objects before it creates any. */
export function* resourcesBeforeDefinitions(objects: readonly Rendered[]): Iterable<Finding> {
  const order = (object: Manifest): number => PHASES.indexOf(phaseOf(object));
  const definitions = new Map<string, Manifest>();
  for (const { object } of objects.filter((each) => each.object.kind === 'CustomResourceDefinition')) {
    const spec = object.spec as { readonly group?: string; readonly names?: { readonly kind?: string } } | undefined;
    definitions.set(`${spec?.group}/${spec?.names?.kind}`, object);
  }
  for (const rendered of objects) {
    const { object } = rendered;
    const definition = definitions.get(`${groupOf(object)}/${object.kind}`);
    if (!definition || order(definition) < order(object)) continue;
    const phases = `is in phase ${show(phaseOf(object))}, but its CRD is in ${show(phaseOf(definition))}`;
    yield error('resource-before-crd', rendered, `this ${object.kind} ${phases}`, {
      help: 'put the CRD in an earlier phase than its objects, with Phases.assign()',
    });
  }
}

/** Helm waits until each claim is bound, and most storage classes bind one only when a pod that mounts it starts. */
export function* claimsThatStall(objects: readonly Rendered[]): Iterable<Finding> {
  const storage = Storage.of(new ObjectSet(objects));
  const mounted = new Set(
    objects.flatMap(({ object }) =>
      (expandUnscreened(object)?.podSets ?? [])
        .flatMap(({ alwaysOn, template }) => (alwaysOn ? (template.spec.volumes ?? []) : []))
        .map((volume) => `${phaseOf(object)}/${namespaceOf(object)}/${volume.persistentVolumeClaim?.claimName}`),
    ),
  );
  for (const rendered of objects.filter(({ object }) => object.kind === 'PersistentVolumeClaim')) {
    const { object } = rendered;
    const { claim } = storage.claimed(object.metadata.name, namespaceOf(object)) ?? {};
    if (
      (claim && bindsAtOnce(claim)) ||
      mounted.has(`${phaseOf(object)}/${namespaceOf(object)}/${object.metadata.name}`)
    ) {
      continue;
    }
    const message = 'the deploy waits until this claim is bound, but no always-on pod of its phase mounts it';
    yield warning('claim-may-stall-deploy', rendered, message, {
      help: "use a class with volumeBindingMode Immediate whose allowedTopologies are the zones of the pods' pool, or bind the claim to a volume by volumeName",
    });
  }
}
