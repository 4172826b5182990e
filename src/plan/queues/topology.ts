// Kueue's topology-aware scheduling: in a flavor with a Topology, it admits pods only once it has found them nodes.
import { distinct, groupBy, sumOf } from '../../api/collections';
import { GKE_TOPOLOGY_LEVELS, type ResourceFlavorObject } from '../../api/kueue';
import { HOSTNAME_LABEL } from '../../api/labels';
import { error, warning } from '../../checks/finding';
import { counted, listOf, named, show } from '../../checks/wording';
import type { EmptyNode } from '../../scheduling/problem';
import { podRequests } from '../../scheduling/requests';
import { addResources, type Resources, subtractResources, timesFitting } from '../../scheduling/resources';
import { describeTaint, untoleratedTaint } from '../../scheduling/taints';
import { largest } from '../bisect';
import type { Diagnosis } from '../diagnosis';
import { type FleetPool } from '../pools/fleet-pool';
import { mostInPool } from '../pools/limits';
import { nounOf } from '../verdicts/batch';
import { roomOf } from '../verdicts/fits';
import { kindKey } from '../verdicts/nodes';
import { type ClusterSnapshot, dependsOnOtherNodes } from '../verdicts/snapshot';
import { type PackedNode } from '../verdicts/batch';
import { type Batch } from '../verdicts/batch';
import { Domains, type Site } from './domains';
import { type Layer, topologyRequestOf } from './topology-request';

const NAME_A_BLOCK = "name a block or a sub-block in the pool's reservation, or only prefer that level";

/** The pod sets of one of Kueue's workloads in one flavor that has a Topology. */
export class TopologyFit {
  private readonly domains: Domains;
  private readonly title: string;

  /** @param provisioned Whether Kueue first asks for new nodes, with a ProvisioningRequest. */
  constructor(
    private readonly batches: readonly Batch[],
    private readonly flavor: ResourceFlavorObject,
    levels: readonly string[],
    private readonly cluster: ClusterSnapshot,
    private readonly provisioned: boolean,
  ) {
    this.domains = new Domains(levels, cluster.fleet);
    this.title = `flavor ${show(flavor.metadata.name)}`;
  }

  /** An error if Kueue can never find the nodes, and a warning if the plan cannot tell. */
  public diagnosis(): Diagnosis | undefined {
    const { batches } = this;
    const [{ workload }] = batches;
    // A pod that fits no node is told so, which says more.
    if (batches.some(({ fit }) => fit.fits.length === 0)) return undefined;
    const refusal = batches.map((batch) => this.refusal(batch)).find(Boolean);
    if (refusal && this.seesAllNodes()) return refusal;
    const [message, help] =
      (refusal && [`${this.title} has a topology, and may have nodes that the plan does not know`]) ??
      batches.map((batch) => this.blindSpot(batch)).find(Boolean) ??
      this.missingNodes() ??
      batches.map((batch) => this.missingDomain(batch)).find(Boolean) ??
      [];
    return message ? { finding: warning('admission-undecided', workload, message, help ? { help } : {}) } : undefined;
  }

  /** What it relies on that only a cluster shows. */
  public assumptions(): string[] {
    const { fleet } = this.cluster;
    const levels = this.domains.levels.filter((level) => level !== HOSTNAME_LABEL);
    const kinds = this.batches.flatMap((batch) => this.kindsFor(batch));
    const unlisted = kinds.filter(({ labels }) => levels.some((level) => !(level in labels)));
    return fleet.titlesOf(unlisted).map((pool) => `GKE labels the nodes of pool ${show(pool)} with their topology`);
  }

  private seesAllNodes(): boolean {
    const { complete, opaque } = this.cluster.fleet;
    const selected = Object.entries(this.flavor.spec?.nodeLabels ?? {});
    return complete && !opaque.some(({ labels }) => selected.every(([key, value]) => (labels[key] ?? value) === value));
  }

  /** Kueue reads taints where it picks single nodes. It knows nothing of the tolerations that GKE gives to pods later. */
  private taintOn({ taints }: EmptyNode, { pods }: Batch): string | undefined {
    if (!this.domains.levels.includes(HOSTNAME_LABEL)) return undefined;
    const tolerations = [...(pods.queuedSpec.tolerations ?? []), ...(this.flavor.spec?.tolerations ?? [])];
    const taint = untoleratedTaint(tolerations, taints);
    return taint && describeTaint(taint);
  }

  /** The kinds of node that Kueue may pick for a batch. */
  private kindsFor(batch: Batch): EmptyNode[] {
    return batch.fit.fits
      .map(({ node }) => node)
      .filter((kind) => this.domains.lackedBy(kind).length === 0 && !this.taintOn(kind, batch));
  }

  /** The pools at their largest, with nothing on their nodes. */
  private sitesAtMost(batch: Batch): Site[] {
    const requests = podRequests(batch.pods.queuedSpec);
    return this.kindsFor(batch).map((kind) => ({
      kind,
      nodes: Math.floor(mostInPool(this.cluster.fleet.poolOf(kind), [kind], () => 1)),
      pods: timesFitting(requests, roomOf(kind)),
    }));
  }

  private refusal(batch: Batch): Diagnosis | undefined {
    const { workload, pods, fit } = batch;
    const { fleet } = this.cluster;
    const kinds = this.kindsFor(batch);
    if (kinds.length === 0) {
      const [{ node }] = fit.fits;
      const [lacked, pool] = [this.domains.lackedBy(node), `pool ${show(fleet.poolOf(node).title)}`];
      const [note, help] =
        lacked.length > 0
          ? [
              `the nodes of ${pool} lack ${listOf(lacked, 'and')}, and Kueue sees only those that have a label for every level`,
              'label the nodes, or make the Topology of labels that they have',
            ]
          : [
              `the nodes of ${pool} have the taint ${this.taintOn(node, batch)}, which neither the template nor the flavor tolerates`,
              'add that toleration to one of them',
            ];
      const message = `Kueue will never admit it, since the topology of ${this.title} has no node for its ${nounOf(batch)}`;
      return { finding: error('topology-has-no-nodes', workload, message, { notes: [note], help }) };
    }

    const count = Math.min(batch.together, workload.minPods ?? Infinity, pods.set.queue?.podsPerWorkload ?? 1);
    const layers = layersOf(batch, count);
    const sites = this.sitesAtMost(batch);
    const holds = (some: number): number => this.domains.capacity(sites, layersOf(batch, some), 'together');
    if (layers.length === 0 || holds(count) >= wholeSlices(count, layers)) return undefined;
    const { required } = topologyRequestOf(pods.set) ?? {};
    const most = required ? largest(count, (fewer) => holds(fewer) >= fewer) : holds(count);
    const pools = fleet.titlesOf(kinds);
    const where = named('pool', pools);
    const message = `Kueue will never admit it: ${describeLayers(layers, batch)}, and ${where} can hold ${most} that way`;
    const help = 'use fewer or smaller pods, ask for a wider level, or only prefer this one';
    return { finding: error('topology-does-not-fit', workload, message, { help }) };
  }

  /** What the plan does not know of the nodes, or Kueue of the pods. */
  private blindSpot(batch: Batch): string[] | undefined {
    const { pods, template, fit } = batch;
    const { levels } = this.domains;
    const kinds = this.kindsFor(batch);
    const unknown = distinct(kinds.flatMap((kind) => this.domains.unknownOn(kind)));
    if (unknown.length > 0) {
      return [`${this.title} has a topology, and the plan does not know that its nodes have ${listOf(unknown, 'and')}`];
    }
    if (!(topologyRequestOf(pods.set) ?? { slices: [] }).slices) {
      return ['the annotations that cut its pods into slices cannot be read', 'give each a level and a whole size'];
    }
    const lowest = levels[levels.length - 1];
    if (lowest !== HOSTNAME_LABEL && !this.domains.areInOne(kinds, lowest)) {
      return [
        `the topology of ${this.title} ends at ${lowest}, so Kueue may pick a domain where no node takes the pods`,
        `end it with ${HOSTNAME_LABEL}`,
      ];
    }
    const requests = podRequests(pods.queuedSpec);
    const crowds = fit.fits.some(
      ({ node, pods: most }) => most < Math.min(batch.count, timesFitting(requests, roomOf(node))),
    );
    if (!crowds && !dependsOnOtherNodes(template)) return undefined;
    return [
      `${this.title} has a topology, so Kueue picks the nodes, blind to pod affinity, ports and injected sidecars`,
    ];
  }

  /** Work that waits for admission has no pods, and so makes no pool grow. */
  private missingNodes(): string[] | undefined {
    const { batches, cluster } = this;
    if (this.provisioned) return undefined;
    const kinds = batches.flatMap((batch) => this.kindsFor(batch));
    const isSeen = (kind: EmptyNode): boolean => kinds.some((each) => kindKey(each) === kindKey(kind));
    const { nodes, unplaced } = cluster.pack(batches);
    // Other always-on pods may take the room first.
    const mayLoseRoom = batches[0].pods.set.alwaysOn && kinds.some((kind) => !isFixed(cluster.fleet.poolOf(kind)));
    if (!mayLoseRoom && unplaced.size === 0 && nodes.every((node) => cluster.has(node) && isSeen(node.kind))) {
      return undefined;
    }
    return [
      `${this.title} has a topology, so Kueue admits it only onto nodes that exist, and too few always do`,
      "raise the pool's minimum, or add a provisioning AdmissionCheck on that flavor",
    ];
  }

  /** Kueue places one pod set after another. They surely fit if so many of the largest of them would. */
  private missingDomain(batch: Batch): string[] | undefined {
    const { batches, cluster, domains } = this;
    const kinds = this.kindsFor(batch);
    const total = sumOf(batches, ({ count }) => count);
    const layers = layersOf(batch, batch.pods.set.alwaysOn ? (batch.pods.set.queue?.podsPerWorkload ?? 1) : total);
    const open = layers.filter(({ level, size }) => size > 1 && !domains.areInOne(kinds, level));
    if (open.length === 0) return undefined;

    const roomFor = (room: Resources): number =>
      Math.min(...batches.map(({ pods }) => timesFitting(pods.requests, room)));
    const names = new Set(kinds.map(kindKey));
    const existing = cluster.nodes.filter(({ kind }) => names.has(kindKey(kind)));
    const sites = existing.map((node) => ({ kind: node.kind, nodes: 1, pods: roomFor(leftOn(node)) }));
    const isAlone = !this.provisioned && !batch.pods.set.alwaysOn;
    if (isAlone && domains.capacity(sites, layers, 'apart') >= total) return undefined;
    // New nodes may come anywhere, but a group that one node holds is in one domain of every level.
    const onOneNode = Math.min(...kinds.map((kind) => roomFor(roomOf(kind))));
    if (this.provisioned && total <= onOneNode) return undefined;
    const isPhysical = open.some(({ level }) => level !== HOSTNAME_LABEL && GKE_TOPOLOGY_LEVELS.includes(level));
    const wanted = describeLayers(layersOf(batch, batch.pods.set.queue?.podsPerWorkload ?? 1), batch);
    return isPhysical
      ? [`${wanted}, which depends on where Google puts the nodes`, NAME_A_BLOCK]
      : [`${wanted}, and the plan found no such room, though it cannot show that there is none`];
  }
}

/** Sorts batches by the flavor with a Topology that they have, and leaves out those that have none. */
export function byTopologyFlavor(batches: readonly Batch[]): [ResourceFlavorObject, Batch[]][] {
  const grouped = groupBy(batches, ({ assignment }) => assignment?.flavors.find(({ spec }) => spec?.topologyName));
  return [...grouped].filter((entry): entry is [ResourceFlavorObject, Batch[]] => entry[0] !== undefined);
}

const isFixed = ({ minNodes, limits }: FleetPool): boolean => minNodes >= Number(limits?.nodes);

function leftOn({ kind, pods }: PackedNode): Resources {
  const taken = pods.map(({ batch, count }) =>
    Object.fromEntries(Object.entries(batch.pods.requests).map(([name, amount]) => [name, amount * count])),
  );
  return subtractResources(roomOf(kind), addResources(...taken));
}

function layersOf({ pods }: Batch, count: number): Layer[] {
  const { required, slices = [] } = topologyRequestOf(pods.set) ?? {};
  return [...(required ? [{ level: required, size: wholeSlices(count, slices) || count }] : []), ...slices];
}

/** Kueue looks for room for whole slices only. */
function wholeSlices(count: number, [widest]: readonly Layer[]): number {
  return widest ? count - (count % widest.size) : count;
}

function describeLayers(layers: readonly Layer[], batch: Batch): string {
  return layers
    .map(({ level, size }) => `${counted(size, nounOf(batch))} must share a ${level}`)
    .join(', of which each ');
}
