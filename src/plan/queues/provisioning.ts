// GKE's queued provisioning, as Kueue asks for it: one request for one pod set, answered in one zone of a queued pool.
import { distinct, groupBy } from '../../api/collections';
import type { Container, PodSpec, PodTemplate } from '../../api/kubernetes';
import { type ProvisioningConfigObject, QUEUED_PROVISIONING_CLASS, QUEUED_PROVISIONING_KEY } from '../../api/kueue';
import { GKE_POOL_LABEL } from '../../api/labels';
import { error, warning } from '../../checks/finding';
import { counted, listOf, show } from '../../checks/wording';
import { contentHash } from '../../manifests/object';
import type { EmptyNode } from '../../scheduling/problem';
import { podRequests } from '../../scheduling/requests';
import type { Resources } from '../../scheduling/resources';
import { requiring } from '../../workloads/node-terms';
import type { Diagnosis } from '../diagnosis';
import type { Fleet } from '../pools/fleet';
import type { Pods } from '../pods';
import { mostInFleet } from '../pools/limits';
import { nounOf } from '../verdicts/batch';
import type { ClusterSnapshot } from '../verdicts/snapshot';
import type { Batch } from '../verdicts/batch';
import { mapContainers } from '../workload';
import type { Demand } from './assignment';

export type ProvisioningConfig = NonNullable<ProvisioningConfigObject['spec']>;

const CLASS_ANNOTATIONS = ['autoscaling.x-k8s.io', 'cluster-autoscaler.kubernetes.io'].map(
  (prefix) => `${prefix}/provisioning-class-name`,
);

export const WAITS_FOR_CAPACITY = 'Google finds the machines for its request to queued provisioning, in time';

/** Whether Kueue puts these pods into a ProvisioningRequest, whatever their own flavor. */
export function isRequested({ requests }: Pods, { managedResources = [] }: ProvisioningConfig): boolean {
  return managedResources.length === 0 || managedResources.some((resource) => requests[resource]);
}

/** Whether pods that no queue admits name a request to queued provisioning that was made for them by hand. */
export function consumesRequest({ template }: Pods): boolean {
  return CLASS_ANNOTATIONS.some((key) => template.metadata?.annotations?.[key] === QUEUED_PROVISIONING_CLASS);
}

const isQueued = (fleet: Fleet, kind: EmptyNode): boolean => Boolean(fleet.poolOf(kind).spec?.nodes.queuedProvisioning);

/**
 * A queued pool gets nodes for requests only, and a request gets nodes in no other. Where that leaves pods nowhere to
 * go, they stay as they are, for `queuedPoolDiagnosis` to tell.
 */
export function confined(template: PodTemplate, requested: boolean, cluster: ClusterSnapshot): PodTemplate {
  const queued = cluster.kinds.filter((kind) => isQueued(cluster.fleet, kind));
  if (queued.length === 0) return template;
  const { metadata, spec } = template;
  // GKE gives the pods of a request the toleration for their nodes.
  const passed = requested ? [{ key: QUEUED_PROVISIONING_KEY, operator: 'Exists' } as const] : [];
  const tolerant = { ...spec, tolerations: [...(spec.tolerations ?? []), ...passed] };
  const { fits } = cluster.fit({ metadata, spec: tolerant });
  if (distinct(fits.map(({ node }) => isQueued(cluster.fleet, node))).length < 2) return { metadata, spec: tolerant };
  const values = distinct(queued.map(({ offering }) => offering.gkePool));
  const nodeAffinity = requiring(spec.affinity?.nodeAffinity, [
    { key: GKE_POOL_LABEL, operator: requested ? 'In' : 'NotIn', values },
  ]);
  return { metadata, spec: { ...tolerant, affinity: { ...spec.affinity, nodeAffinity } } };
}

/** @param requested Whether its nodes are asked of queued provisioning. */
export function queuedPoolDiagnosis(batch: Batch, requested: boolean, fleet: Fleet): Diagnosis | undefined {
  const { workload, fit, template } = batch;
  const kinds = fit.fits.map(({ node }) => node);
  if (kinds.length === 0 || !(requested || isQueued(fleet, kinds[0]))) return undefined;
  const pools = `pool ${listOf(fleet.titlesOf(kinds))}`;
  const mismatch = (message: string, help: string): Diagnosis => ({
    finding: fleet.isKnown
      ? error('queued-pool-mismatch', workload, message, { help })
      : warning('admission-undecided', workload, message, { help }),
  });
  if (isQueued(fleet, kinds[0]) !== requested) {
    return requested
      ? mismatch(
          `Kueue asks queued provisioning for the nodes of its ${nounOf(batch)}s, but ${pools} does not have that on`,
          'turn it on in the pool, or keep the AdmissionCheck to other flavors with onFlavors',
        )
      : mismatch(
          `its ${nounOf(batch)} fits only ${pools}, which gets nodes through queued provisioning, and nothing asks for them`,
          "request the pool's GPUs or TPUs, through a queue that has the AdmissionCheck; or use another pool",
        );
  }
  if (!requested) return undefined;

  const { affinity, volumes = [] } = template.spec;
  if (affinity?.podAntiAffinity || volumes.some((volume) => 'ephemeral' in volume)) {
    const message = 'queued provisioning does not support pod anti-affinity or generic ephemeral volumes';
    return { finding: warning('admission-undecided', workload, message) };
  }
  const perNode = new Map(fit.fits.map(({ node, pods }) => [node, pods]));
  const holds = (some: readonly EmptyNode[]): number => mostInFleet(fleet, some, (node) => perNode.get(node) ?? 0);
  const most = Math.max(...[...groupBy(kinds, ({ pool, zone }) => `${pool} ${zone}`).values()].map(holds));
  // What all the nodes together cannot hold is told as a plain shortage.
  if (batch.together <= most || batch.together > holds(kinds)) return undefined;
  return mismatch(
    `queued provisioning puts its ${counted(batch.together, nounOf(batch))} in one zone of one pool, which holds at most ${most}`,
    'use fewer pods, or raise the maximum for each zone',
  );
}

/** GKE fails a request that has more than one pod set, once Kueue has merged those that its config lets it. */
export function podSetsDiagnosis(
  workload: Batch['workload'],
  piece: readonly Demand[],
  { name, config }: { readonly name: string; readonly config: ProvisioningConfig },
): Diagnosis | undefined {
  const requested = piece.filter(({ pods, count }) => count > 0 && isRequested(pods, config)).map(({ pods }) => pods);
  const setsUnder = (policy?: string): number => distinct(requested.map((pods) => identityOf(pods, policy))).length;
  if (setsUnder(config.podSetMergePolicy) <= 1) return undefined;
  const policy = MERGE_POLICIES.find((each) => setsUnder(each) === 1);
  const roles = listOf(distinct(requested.map(({ set }) => set.role)), 'and');
  const message = `GKE's queued provisioning takes one pod set, but its request would have ${setsUnder(config.podSetMergePolicy)}: ${roles}`;
  const apart = config.managedResources?.length
    ? `let only one of them request ${listOf(config.managedResources)}`
    : `name a resource that only one of them requests in the managedResources of ProvisioningRequestConfig ${show(name)}`;
  const help = policy
    ? `set podSetMergePolicy to ${policy} in ProvisioningRequestConfig ${show(name)}`
    : `${apart}, or give them the same requests and placement and a podSetMergePolicy`;
  return { finding: error('too-many-pod-sets', workload, message, { help }) };
}

const MERGE_POLICIES = ['IdenticalPodTemplates', 'IdenticalWorkloadSchedulingRequirements'];

/** Equal for pod sets that Kueue makes one of. */
function identityOf({ set, queuedSpec }: Pods, policy?: string): string {
  const amounts = (container: Container): Resources => podRequests({ containers: [container] });
  const { containers, initContainers = [], nodeSelector = {}, tolerations = [], affinity } = queuedSpec;
  if (policy === MERGE_POLICIES[1]) {
    return contentHash([containers.map(amounts), initContainers.map(amounts), nodeSelector, tolerations, affinity]);
  }
  // The plan may have parted one template's pods into several sets.
  if (policy !== MERGE_POLICIES[0]) return set.path?.join() ?? set.role;
  const { labels = {}, annotations = {} } = set.template.metadata ?? {};
  const spec: PodSpec = mapContainers(queuedSpec, (each) => ({ ...each, resources: { requests: amounts(each) } }));
  return contentHash([{ ...labels, [set.exclusive?.label ?? '']: '' }, annotations, spec]);
}
