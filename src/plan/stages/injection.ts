// What the API server's admission plugins and webhooks add to a pod on its way in.
import { NAMESPACE_KIND } from '../../api/built-in';
import type { Container, PodSpec, ResourceList } from '../../api/kubernetes';
import { podRequests } from '../../scheduling/requests';
import { describeAmount } from '../../scheduling/resources';
import { deviceTolerations } from '../../scheduling/taints';
import { mistypedIn } from '../../workloads/pod-checks';
import type { PodSet } from '../../workloads/pod-set';
import { type Diagnosis, invalidPod, undecided, unlessMalformed } from '../diagnosis';
import type { Outcome } from '../outcome';
import type { Pods } from '../pods';
import { type Policies, SYSTEM_PRIORITIES } from '../policies';
import { fuseRefusal, fuseSidecar } from '../sidecars/fuse';
import { meshProxies, neverFinishes, type Proxy } from '../sidecars/mesh';
import type { Sidecar } from '../sidecars/sidecar';
import { lateValueIn } from '../verdicts/doubts';
import { mapContainers, type Workload } from '../workload';

/** Whether kube-scheduler may evict the other pods to make room for these. */
export function mayPreempt({ priority: own }: Pods, { priority: other }: Pods): boolean {
  if (!own.preempts || own.className === other.className) return false;
  // A class that a user makes is never above the system's.
  return (own.value ?? SYSTEM_PRIORITIES[0].value ?? 0) > (other.value ?? -Infinity);
}

/** A workload's pods with their defaults, or why they cannot be worked out. */
export function inject(workload: Workload, policies: Policies): Pods[] | Diagnosis {
  const { podSets, namespace } = workload;
  const unseen = workload.undecided ?? podSets.map(lateValueIn).find(Boolean);
  if (unseen) return undecided(workload, unseen, workload.undecidedHelp);
  const mistyped = podSets.map(mistypedIn).find(Boolean);
  if (mistyped) return invalidPod(workload, mistyped);
  const faulty = podSets.map(({ template }) => policies.faultyFor(template.spec, namespace)).find(Boolean);
  if (faulty) return { ...undecided(workload, `its ${faulty.object.kind} has an error`), reportedAt: [faulty.subject] };
  const odd = podSets.find(({ count }) => !Number.isInteger(count) || count < 0);
  if (odd) return invalidPod(workload, `it asks for ${odd.count} pods, but must ask for a whole number of at least 0`);
  const running = podSets.filter(({ count }) => count > 0);
  for (const set of running) {
    const containers = sidecarsOf(set, namespace, policies).map(({ container }) => container);
    const late = containers.length > 0 && lateValueIn({ ...set, template: { spec: { containers } } });
    if (late) return undecided(workload, late);
    const refusal = fuseRefusal(set.template);
    if (refusal) return invalidPod(workload, refusal);
  }
  return unlessMalformed(workload, () => running.map((set) => withDefaults(set, namespace, policies)));
}

function proxiesOf(set: PodSet, namespace: string, { objects }: Policies): Proxy[] {
  return meshProxies(set, objects.find(NAMESPACE_KIND, namespace)?.object.metadata ?? { name: namespace });
}

function sidecarsOf(set: PodSet, namespace: string, policies: Policies): Sidecar[] {
  return [...proxiesOf(set, namespace, policies), fuseSidecar(set.template) ?? []].flat();
}

/** What follows from a workload's being in a service mesh. */
export function inMesh(workload: Workload, all: readonly Pods[], policies: Policies): Outcome {
  const proxies = all.flatMap(({ set }) =>
    proxiesOf(set, workload.namespace, policies).map((proxy) => ({ set, proxy })),
  );
  return {
    advice: proxies.flatMap(({ set, proxy }) => neverFinishes(workload, set, proxy)).slice(0, 1),
    assumes: proxies.map(({ proxy }) => `${proxy.mesh.name} is installed, and gives its proxy the usual resources`),
  };
}

/** A sidecar takes the place of a container of its name, and a native one starts before the init containers. */
function withSidecars(spec: PodSpec, sidecars: readonly Sidecar[]): PodSpec {
  if (sidecars.length === 0) return spec;
  const added = (native: boolean): Container[] =>
    sidecars.filter(({ isNative }) => isNative === native).map(({ container }) => container);
  const kept = (containers: Container[] = []): Container[] =>
    containers.filter(({ name }) => !sidecars.some(({ container }) => container.name === name));
  return {
    ...spec,
    initContainers: [
      ...added(true).map((each) => ({ ...each, restartPolicy: 'Always' })),
      ...kept(spec.initContainers),
    ],
    containers: [...kept(spec.containers), ...added(false)],
  };
}

function describeSidecar({ title, container }: Sidecar): string[] {
  const { pods: _slot, ...requests } = podRequests({ containers: [container] });
  const amounts = Object.entries(requests).map(([resource, amount]) => describeAmount(resource, amount));
  return amounts.length > 0 ? [`the pod's requests include those of ${title}: ${amounts.join(', ')}`] : [];
}

/** Throws a `SchedulingError` if a quantity is malformed. */
export function withDefaults(set: PodSet, namespace: string, policies: Policies): Pods {
  const runtime = policies.runtimeClassOf(set.template.spec);
  const given = { ...set.template.spec, overhead: runtime?.overhead?.podFixed ?? set.template.spec.overhead };
  const { limits, requests: defaultRequests } = policies.containerDefaults(namespace);
  const fill = (container: Container, implied?: ResourceList): Container => ({
    ...container,
    resources: {
      limits: { ...limits, ...container.resources?.limits },
      requests: { ...defaultRequests, ...implied, ...container.resources?.requests },
    },
  });

  // In a pod, a container's own limit becomes its request before any default applies. Kueue has it the other way.
  const queuedSpec = mapContainers({ ...(set.booked?.spec ?? given), overhead: given.overhead }, (container) =>
    fill(container),
  );
  const sidecars = sidecarsOf(set, namespace, policies);
  const whole = withSidecars(
    { ...given, containers: [...(given.containers ?? []), ...(set.injected ?? [])] },
    sidecars,
  );
  const filled = mapContainers(whole, (container) => fill(container, container.resources?.limits));
  const requests = podRequests(filled);
  const spec = {
    ...filled,
    nodeSelector: { ...runtime?.scheduling?.nodeSelector, ...given.nodeSelector },
    tolerations: [
      ...(given.tolerations ?? []),
      ...(runtime?.scheduling?.tolerations ?? []),
      ...deviceTolerations(requests),
    ],
  };
  return {
    set,
    template: { metadata: set.template.metadata, spec },
    requests,
    queuedSpec: set.queue?.podByPod ? filled : queuedSpec,
    priority: policies.priorityOf(given),
    notes: sidecars.flatMap(describeSidecar),
    guessed: sidecars.filter(({ isGuessed }) => isGuessed).map(({ container }) => container.name),
  };
}
