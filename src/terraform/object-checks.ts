// What a particular GKE cluster would refuse, or leave waiting, of the objects that are bound for it.
import { RBAC_GROUP } from '../api/built-in';
import type { PoolSpec } from '../api/cloud';
import { groupOf, type Manifest } from '../api/kubernetes';
import { GPU_RESOURCE, GPU_TYPE_LABEL } from '../api/labels';
import { ADDONS, findGkeClass } from '../catalog/storage';
import { error, type Finding, warning } from '../checks/finding';
import type { Rendered } from '../checks/objects';
import { listOf, show } from '../checks/wording';
import { definitionsIn } from '../manifests/definitions';
import { MONITORING_GROUP } from '../manifests/monitoring';
import { bucketsWithoutSidecar } from '../plan/sidecars/fuse';
import { missingAddon } from '../plan/volumes/binding';
import { expandUnscreened } from '../workloads/expand';
import type { PodSet } from '../workloads/pod-set';
import { addonsOf, type GkeClusterProps } from './cluster-props';
import { isKueueCrd } from './preflight';
import type { ObjectsRule } from './source';

const GUARDED_RESOURCES = ['*', 'nodes', 'persistentvolumes', 'certificatesigningrequests', 'tokenreviews'];

/** The checks whose findings are about one object. */
export function objectRules(props: GkeClusterProps): ObjectsRule[] {
  return [
    (objects) => missingAddons(addonsOf(props), objects),
    bucketsWithoutSidecar,
    ...(props.autopilot ? [refusedByAutopilot] : []),
    ...(props.managedPrometheus === false ? [nothingCollects] : []),
  ];
}

/** What the objects as a whole show to be amiss with the cluster. */
export function* unservedObjects(
  cluster: { readonly subject: string },
  props: GkeClusterProps,
  pools: readonly PoolSpec[],
  objects: readonly Rendered[],
): Iterable<Finding> {
  if (!props.securityGroup) yield* unknownGroups(cluster, objects);
  if (objects.some(({ object }) => isKueueCrd(object))) {
    // A platform's system pool is not for queued work, so it does not count.
    yield* nothingScales(cluster, props.platform && pools.length > 1 ? pools.slice(1) : pools);
  }
}

function* nothingScales(cluster: { readonly subject: string }, pools: readonly PoolSpec[]): Iterable<Finding> {
  if (pools.length === 0 || pools.some(({ minNodes, maxNodes }) => maxNodes > minNodes)) return;
  yield warning('nothing-scales', cluster, 'Kueue is installed, but no pool for its jobs can add or remove a node', {
    notes: ['Kueue admits jobs against quota and adds no nodes, so the pools are paid for while the queues are empty'],
    help: 'set minNodes below maxNodes, or acknowledge this if the capacity is meant to be fixed',
  });
}

function* nothingCollects(objects: readonly Rendered[]): Iterable<Finding> {
  if (definitionsIn(objects.map(({ object }) => object)).some(({ group }) => group === MONITORING_GROUP)) return;
  for (const each of objects.filter(({ object }) => groupOf(object) === MONITORING_GROUP)) {
    const message = `a ${each.object.kind} is for Google's managed Prometheus, but the cluster has that turned off`;
    yield warning('managed-prometheus-off', each, message, { help: 'turn managedPrometheus on, or monitoring off' });
  }
}

function* unknownGroups(cluster: { readonly subject: string }, objects: readonly Rendered[]): Iterable<Finding> {
  const groups = objects
    .filter(({ object }) => groupOf(object) === RBAC_GROUP)
    .flatMap(({ object }) => (object.subjects ?? []) as { readonly kind?: string; readonly name?: string }[])
    .flatMap(({ kind, name }) => (kind === 'Group' && name?.includes('@') ? [name] : []));
  if (groups.length === 0) return;
  const message = `roles are bound to ${listOf([...new Set(groups)], 'and')}, but the cluster knows no Google groups`;
  yield warning('groups-not-enabled', cluster, message, {
    help: 'set securityGroup to "gke-security-groups@DOMAIN", and make these groups members of it',
  });
}

function* missingAddons(enabled: readonly string[], objects: readonly Rendered[]): Iterable<Finding> {
  const disabled = [...ADDONS.keys()].filter((driver) => !enabled.includes(driver));
  const classesIn = (text: string): string[] =>
    [...text.matchAll(/"storageClassName":"([^"]+)"/g)].map(([, name]) => name);
  // A class or a volume among the objects names its own driver.
  const ownClasses = objects.flatMap(({ object }) => {
    if (object.kind === 'StorageClass') return object.metadata.name;
    return object.kind === 'PersistentVolume' ? classesIn(JSON.stringify(object)) : [];
  });
  for (const rendered of objects) {
    // Volumes stand at any depth in custom resources, so the text is searched.
    const text = JSON.stringify(rendered.object);
    const classes = classesIn(text).filter((name) => !ownClasses.includes(name));
    for (const driver of disabled) {
      const gkeClass = classes.find((name) => findGkeClass(name)?.provisioner === driver);
      if (gkeClass) yield missingAddon(rendered, driver, [`GKE adds the class ${show(gkeClass)} with that driver`]);
      else if (['driver', 'provisioner'].some((field) => text.includes(`"${field}":"${driver}"`))) {
        yield missingAddon(rendered, driver);
      }
    }
  }
}

function* refusedByAutopilot(objects: readonly Rendered[]): Iterable<Finding> {
  for (const rendered of objects) {
    const { podSets = [] } = expandUnscreened(rendered.object) ?? {};
    const faults = [...podSets.flatMap((set) => [...podFaults(set)]), ...otherFaults(rendered.object)];
    for (const fault of new Set(faults)) {
      yield error('autopilot-refuses', rendered, `Autopilot does not allow ${fault}`, {
        help: 'change that, or use a Standard cluster',
      });
    }
  }
}

function* otherFaults(object: Manifest): Iterable<string> {
  if (groupOf(object) === 'karpenter.sh') yield 'a provisioner, since it has no pools to add nodes to';
  const webhooks = (object.webhooks ?? []) as { readonly rules?: { readonly resources?: string[] }[] }[];
  for (const resource of webhooks.flatMap(({ rules = [] }) => rules.flatMap(({ resources = [] }) => resources))) {
    if (GUARDED_RESOURCES.includes(resource)) yield `a webhook on ${show(resource)}`;
  }
}

function* podFaults({ template: { metadata, spec: pod }, queue }: PodSet): Iterable<string> {
  if (metadata?.namespace === 'kube-system') yield 'workloads in kube-system';
  yield* ['hostNetwork', 'hostPID', 'hostIPC'].filter((field) => Reflect.get(pod, field));

  const containers = [...(pod.initContainers ?? []), ...pod.containers];
  if (containers.some(({ securityContext = {} }) => Reflect.get(securityContext, 'privileged'))) {
    yield 'privileged containers';
  }
  const mounts = containers.flatMap(({ volumeMounts = [] }) => volumeMounts);
  for (const { name, hostPath } of (pod.volumes ?? []).filter((volume) => volume.hostPath)) {
    const { path = '' } = hostPath as { readonly path?: string };
    const readOnly = mounts.every((mount) => mount.name !== name || mount.readOnly);
    if (!readOnly || !`${path}/`.startsWith('/var/log/')) yield 'a hostPath other than /var/log, read-only';
  }

  const wantsGpu = containers.some(({ resources }) => Number(resources?.limits?.[GPU_RESOURCE] ?? 0) > 0);
  const chosen = JSON.stringify([pod.nodeSelector, pod.affinity]);
  // Kueue may add the selector from a flavor, and a compute class may stand for it.
  if (wantsGpu && !queue && !chosen.includes(GPU_TYPE_LABEL) && !chosen.includes('compute-class')) {
    yield `a GPU pod that does not select ${GPU_TYPE_LABEL}`;
  }
}
