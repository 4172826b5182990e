import {
  BOOKED_TAINT_KEY,
  DISRUPTED_TAINT_KEY,
  INITIALIZED_LABEL,
  REGISTERED_LABEL,
  TERMINATION_FINALIZER,
  UNREGISTERED_TAINT,
} from '../../api/karpenter';
import type { Labels, Node } from '../../api/kubernetes';
import { NODE_CLAIM_NAME_LABEL, UNREGISTERED_TAINT_KEY } from '../../api/labels';
import { withoutIdleDriver } from '../../api/node-labels';
import type { Taint } from '../../api/placement';
import { parseResources } from '../../scheduling/resources';
import { describeTaint, isShortLived } from '../../scheduling/taints';
import type { Context } from '../context';
import { causeOf, type Claim, isBooked, isDeleting, isLeaving } from '../state/claims';
import { awaited, type ConditionChanges, holds } from '../state/conditions';
import { bookedTaint } from '../state/passes';
import { Mutex } from '../work-queue';
import { agentsFor, CORDON_TAINT_KEY } from './agents';

export const DISRUPTED: Taint = { key: DISRUPTED_TAINT_KEY, effect: 'NoSchedule' };
const OUR_TAINT_KEYS = [UNREGISTERED_TAINT_KEY, BOOKED_TAINT_KEY, DISRUPTED_TAINT_KEY];
/** On a node that we have cordoned, and may therefore uncordon. */
const CORDONED_ANNOTATION = 'stowage.dev/cordoned';

const EXCLUDE_FROM_LOAD_BALANCERS = 'node.kubernetes.io/exclude-from-external-load-balancers';

const hasTaint = (taints: readonly Taint[] = [], { key, effect }: Taint): boolean =>
  taints.some((taint) => taint.key === key && taint.effect === effect);

const isOurCordon = (node: Node): boolean => node.metadata.annotations?.[CORDONED_ANNOTATION] === 'true';

export const isUnregistered = (node: Node): boolean => hasTaint(node.spec?.taints, UNREGISTERED_TAINT);

/** What a registered node still lacks, as its claim's `Initialized` condition. Nothing once it can take its pods. */
export function awaitedOf(claim: Claim, node: Node): ConditionChanges[string] {
  if (node.metadata.labels?.[INITIALIZED_LABEL]) return undefined;
  if (!holds(node, 'Ready')) return awaited('NodeNotReady', 'the node is not Ready');
  const taint = node.spec?.taints?.find((each) => isShortLived(each) || hasTaint(claim.spec.startupTaints, each));
  if (taint) return awaited('StartupTaintsExist', `the node still has the taint ${describeTaint(taint)}`);
  const allocatable = parseResources(node.status?.allocatable);
  // No pod asked for an adopted node, but those that it stands in for may need its GPUs.
  const wanted = causeOf(claim) === 'adopted' ? claim.status?.allocatable : claim.spec.resources?.requests;
  const requests = Object.entries(parseResources(wanted));
  const [missing] = requests.find(([resource, amount]) => amount > 0 && !allocatable[resource]) ?? [];
  return missing ? awaited('ResourceNotRegistered', `the node does not offer ${missing} yet`) : undefined;
}

/** Keeps each Node as its claim says: its labels, its finalizer, and the taints that close it to pods. */
export class NodeKeeper {
  private readonly openings = new Mutex();

  constructor(private readonly context: Context) {}

  /** @param initialized Whether the node can take pods. */
  async sync(claim: Claim, node: Node, initialized: boolean): Promise<void> {
    const { state, assignments } = this.context;
    const awaitsPods = assignments.podsFor(claim).some((pod) => !pod.spec.nodeName);
    const closers = [
      ...(initialized ? [] : [UNREGISTERED_TAINT]),
      ...(isBooked(claim) ? [bookedTaint(claim)] : []),
      ...(isLeaving(claim) ? [DISRUPTED] : []),
    ];
    const opens =
      closers.length === 0 && (isOurCordon(node) || node.spec?.taints?.some(({ key }) => OUR_TAINT_KEYS.includes(key)));
    if (!opens || !awaitsPods) return this.write(claim, node, closers, initialized);

    // kube-scheduler clears a nomination for a tainted node, and any other node's opening makes it look. So nodes open
    // one at a time, each straight after its nominations.
    await this.openings.runExclusive(async () => {
      await this.nominate(claim, node);
      await this.write(claim, state.nodeOf(claim) ?? node, closers, initialized);
    });
  }

  /** Left alone, kube-scheduler would spread the pods, and leave gaps that the planned ones no longer fit. */
  private async nominate(claim: Claim, node: Node): Promise<void> {
    const { kubeClient, assignments, log } = this.context;
    const status = { nominatedNodeName: node.metadata.name };
    const pods = assignments.podsFor(claim).filter((pod) => !pod.spec.nodeName);
    await Promise.all(
      pods.map((pod) =>
        kubeClient
          .patch('Pod', pod, { metadata: { uid: pod.metadata.uid }, status }, 'status')
          .catch((err) => log.debug({ err }, 'a pod was not nominated')),
      ),
    );
  }

  /**
   * Whether a starting node is better closed by a cordon, which every DaemonSet's pod passes. One that our taints kept
   * out would come only when other pods may take its room, or never, if the node waits for it, as for a GPU's driver.
   */
  private needsCordon(claim: Claim, node: Node, closers: Taint[]): boolean {
    if (isOurCordon(node) || node.spec?.unschedulable) return isOurCordon(node);
    const labels = { ...withoutIdleDriver(claim.metadata.labels), ...node.metadata.labels };
    const lasting = [...(this.context.state.offeringOf(claim)?.taints ?? []), ...(claim.spec.taints ?? [])];
    const count = (taints: Taint[]): number => agentsFor(this.context.state, node.metadata.name, labels, taints).length;
    return count([...lasting, ...closers]) < count(lasting);
  }

  private async write(claim: Claim, node: Node, taints: Taint[], initialized: boolean): Promise<void> {
    const { labels: present = {}, finalizers = [], deletionTimestamp } = node.metadata;
    const cordoned = !initialized && !isLeaving(claim) && this.needsCordon(claim, node, taints);
    const closers = cordoned ? [] : taints;
    const turns = cordoned !== isOurCordon(node);
    const isNew = !present[REGISTERED_LABEL];
    const labels: Labels = {
      // Later edits to the other labels are their author's business.
      ...(isNew && withoutIdleDriver(claim.metadata.labels)),
      [NODE_CLAIM_NAME_LABEL]: claim.metadata.name,
      [REGISTERED_LABEL]: 'true',
      ...(initialized && { [INITIALIZED_LABEL]: 'true' }),
      ...(isDeleting(claim) && { [EXCLUDE_FROM_LOAD_BALANCERS]: 'karpenter' }),
    };
    const old = node.spec?.taints ?? [];
    const wanted = [...(isNew ? [...(claim.spec.taints ?? []), ...(claim.spec.startupTaints ?? [])] : []), ...closers];
    // Kubernetes would lift the cordon's taint a moment later, and by then the nominations would be cleared.
    const lifted = turns && !cordoned ? [...OUR_TAINT_KEYS, CORDON_TAINT_KEY] : OUR_TAINT_KEYS;
    // An earlier version's booking has no value, so no pass fits it.
    const isOutdated = ({ key, value }: Taint): boolean => key === BOOKED_TAINT_KEY && value !== claim.metadata.name;
    const kept = old.filter((taint) => !lifted.includes(taint.key) || (hasTaint(closers, taint) && !isOutdated(taint)));
    const added = wanted.filter((taint) => !hasTaint(kept, taint));
    const needsFinalizer = !deletionTimestamp && !finalizers.includes(TERMINATION_FINALIZER);

    const sameLabels = Object.entries(labels).every(([key, value]) => present[key] === value);
    if (sameLabels && kept.length === old.length && added.length === 0 && !needsFinalizer && !turns) return;
    const annotations = {
      ...(isNew && this.context.state.poolOf(claim)?.spec.template.metadata?.annotations),
      ...(turns && { [CORDONED_ANNOTATION]: cordoned ? 'true' : null }),
    };
    await this.context.state.nodes.patch(node, {
      metadata: { labels, annotations, ...(needsFinalizer && { finalizers: [...finalizers, TERMINATION_FINALIZER] }) },
      spec: { taints: [...kept, ...added], ...(turns && { unschedulable: cordoned || null }) },
    });
  }
}
