// The nodes that there are at a moment, and what they have cost. Their kinds, room and limits are the solver's.
import { distinct, fingerprint, groupBy, obtain, sumOf } from '../api/collections';
import type { PodTemplate } from '../api/kubernetes';
import { kindKey } from '../plan/verdicts/nodes';
import type { Bill } from './bill';
import type { Pods } from '../plan/pods';
import type { ClusterSnapshot } from '../plan/verdicts/snapshot';
import { Headroom } from '../scheduling/model/headroom';
import { compileSupply } from '../scheduling/model/kinds';
import { emptyNodeOf } from '../scheduling/model/launches';
import { Looks } from '../scheduling/model/looks';
import { addTimes, toVector, type Vector } from '../scheduling/model/vectors';
import type { Resources } from '../scheduling/resources';
import type { Clock } from './clock';
import { FitIndex } from './fit-index';
import { Gauge } from './gauge';
import type { Kind, Node, Pool, PoolRecord } from './state';

export const HOUR = 3600;
/** kube-scheduler counts 100m of CPU for a pod that asks for none, so each pod weighs a little. */
const SPREAD_WEIGHTS: Resources = { cpu: 1, memory: 1, pods: 0.01 };

export class Cluster {
  public readonly resourceNames: readonly string[];
  public readonly kinds: readonly Kind[];
  public readonly pools: readonly Pool[];
  public readonly nodes = new Set<Node>();
  /** The pools that have an empty node, and more nodes than their minimum. */
  public readonly shrinkable = new Set<Pool>();
  /** Nodes whose room has grown since the scheduler last looked. */
  public readonly freed = new Set<Node>();
  /** Whether a node has gone since the scheduler last looked. */
  public hasShrunk = false;
  public onReady: (node: Node) => void = () => {};
  private readonly headroom: Headroom;
  private readonly spreadWeights: Vector;
  private billedUpTo: number;

  /** @param pods All that may come. */
  constructor(
    public readonly snapshot: ClusterSnapshot,
    pods: readonly Pods[],
    private readonly clock: Clock,
    private readonly bill: Bill,
  ) {
    const { fleet, daemonSets } = snapshot;
    const asked = pods.flatMap(({ requests }) => Object.keys(requests));
    this.resourceNames = distinct([...Object.keys(SPREAD_WEIGHTS), ...asked]);
    this.spreadWeights = this.vectorOf(SPREAD_WEIGHTS);
    this.billedUpTo = clock.now;
    // A NodePool may let pods choose the values of its nodes' labels.
    const samples = [...groupBy(pods, ({ template }) => placementKey(template))].map(([name, [{ template }]]) => ({
      name,
      count: 1,
      template,
    }));
    const supply = compileSupply({ pools: fleet.pools, daemonSets, pods: samples }, this.resourceNames, new Looks([]));
    this.headroom = Headroom.of(supply.limits);

    const records = new Map<string, PoolRecord>();
    const recordOf = (title: string): PoolRecord =>
      obtain(records, title, () => ({ title, nodes: new Gauge(clock), hoursByMachineType: {}, idleDollars: 0 }));
    this.pools = fleet.pools.map((spec) => ({
      spec,
      record: recordOf(spec.title),
      kinds: [],
      count: 0,
      empty: new Set(),
    }));
    const byName = new Map(this.pools.map((pool) => [pool.spec.name, pool]));
    this.kinds = [...supply.kinds]
      .sort((a, b) => a.index - b.index)
      .map((model) => ({
        model,
        node: emptyNodeOf(model.launch),
        pool: byName.get(model.pool.name) as Pool,
        allocatable: this.vectorOf(emptyNodeOf(model.launch).allocatable),
        ready: new FitIndex<Node>(this.resourceNames.length),
        starting: new FitIndex<Node>(this.resourceNames.length),
        count: 0,
      }));
    for (const kind of this.kinds) kind.pool.kinds.push(kind);
  }

  /** Brings up the nodes that the plan has for the always-on pods and the pools' minimums. */
  public open(): void {
    const byKey = groupBy(this.kinds, ({ node }) => kindKey(node));
    for (const { kind: wanted, pods } of this.snapshot.nodes) {
      const alike = byKey.get(kindKey(wanted)) ?? [];
      const isSame = ({ node }: Kind): boolean => fingerprint(node.labels) === fingerprint(wanted.labels);
      const node = this.add((alike.length > 1 && alike.find(isSame)) || alike[0]);
      for (const { batch, count } of pods) {
        const size = this.vectorOf(batch.pods.requests);
        addTimes(node.room, size, -count);
        node.residents.push({ namespace: batch.workload.namespace, share: count * shareOf(size, node) });
      }
      node.room.forEach((amount, place) => (node.room[place] = Math.max(0, amount)));
      node.load = sumOf(node.residents, ({ share }) => share);
      this.makeReady(node);
    }
  }

  public vectorOf(resources: Resources): Vector {
    return toVector(this.resourceNames, resources);
  }

  /** How many more nodes of a kind the limits allow. */
  public addable({ model, pool }: Kind): number {
    const count = this.headroom.nodesOf(model);
    return count < (pool.spec.sliceNodes ?? 0) ? 0 : count;
  }

  /** One node, or the whole of its TPU slice. */
  public launch(kind: Kind, readyAt: number): Node[] {
    return Array.from({ length: kind.pool.spec.sliceNodes ?? 1 }, () => {
      const node = this.add(kind);
      this.start(node, readyAt);
      return node;
    });
  }

  /** Also for a node without pods that starts again. */
  public start(node: Node, readyAt: number): void {
    node.kind.ready.delete(node);
    node.state = 'starting';
    this.noteUse(node);
    this.index(node);
    this.freed.add(node);
    node.timer = this.clock.at(readyAt, () => this.makeReady(node));
  }

  /** It must have no pods. */
  public remove(node: Node): void {
    const { kind } = node;
    this.retire(node);
    this.clock.cancel(node.timer);
    kind.ready.delete(node);
    node.state = 'gone';
    this.nodes.delete(node);
    this.count(kind, -1);
    this.noteUse(node);
    this.hasShrunk = true;
  }

  /** A negative count gives room back. It may be only a trial, so nothing else changes. */
  public take(node: Node, size: Vector, count: number): void {
    addTimes(node.room, size, -count);
    this.index(node);
  }

  /** How much fuller a pod makes such a node. */
  public weightOn({ allocatable }: Kind, size: Vector): number {
    let weight = 0;
    for (let place = 0; place < size.length; place++) {
      weight += (this.spreadWeights[place] * size[place]) / (allocatable[place] || 1);
    }
    return weight;
  }

  /** To be called when a node's holds or its state have changed. */
  public noteUse(node: Node): void {
    const { pool } = node.kind;
    if (pool.spec.minNodes === pool.spec.limits?.nodes) return;
    if (node.state !== 'ready' || node.holds.size > 0 || node.residents.length > 0) pool.empty.delete(node);
    else if (!pool.empty.has(node)) {
      node.emptySince = this.clock.now;
      pool.empty.add(node);
    }
    if (pool.empty.size > 0 && pool.count > pool.spec.minNodes) this.shrinkable.add(pool);
    else this.shrinkable.delete(pool);
  }

  /** A node's whole price is split among the pods that run on it. Returns what a share of 1 has paid so far. */
  public changeLoad(node: Node, change: number): number {
    const { kind, load, paidUpTo } = node;
    const dollars = ((kind.node.hourlyCost ?? 0) * (this.clock.now - paidUpTo)) / HOUR;
    if (load > 0) node.paid += dollars / load;
    else kind.pool.record.idleDollars += dollars;
    node.paidUpTo = this.clock.now;
    // No pod's share is as small as what rounding leaves.
    node.load = load + change > 1e-6 ? load + change : 0;
    return node.paid;
  }

  /** Brings the books up to now, for the last time. */
  public close(): void {
    this.nodes.forEach((node) => this.retire(node));
    this.billUpToNow();
  }

  private add(kind: Kind): Node {
    const { now } = this.clock;
    const node: Node = {
      kind,
      room: kind.model.room.slice(),
      holds: new Set(),
      residents: [],
      launchedAt: now,
      state: 'starting',
      fullness: 0,
      emptySince: now,
      timer: undefined,
      load: 0,
      paid: 0,
      paidUpTo: now,
    };
    this.nodes.add(node);
    this.count(kind, 1);
    return node;
  }

  private makeReady(node: Node): void {
    node.kind.starting.delete(node);
    node.state = 'ready';
    this.index(node);
    this.noteUse(node);
    this.freed.add(node);
    this.onReady(node);
  }

  private index(node: Node): void {
    const { kind, room } = node;
    let fullness = 0;
    for (let place = 0; place < room.length; place++) {
      const weight = this.spreadWeights[place];
      if (weight > 0) fullness += weight * (1 - room[place] / (kind.allocatable[place] || 1));
    }
    node.fullness = fullness;
    (node.state === 'ready' ? kind.ready : kind.starting).set(node, room, fullness);
  }

  private count(kind: Kind, change: number): void {
    const { pool, model } = kind;
    this.billUpToNow();
    this.bill.add(kind.node, change);
    this.headroom.charge(model, change);
    kind.count += change;
    pool.count += change;
    pool.record.nodes.set(pool.record.nodes.value + change);
  }

  private retire(node: Node): void {
    const { machineType } = node.kind.node.offering;
    const hours = node.kind.pool.record.hoursByMachineType;
    hours[machineType] = (hours[machineType] ?? 0) + (this.clock.now - node.launchedAt) / HOUR;
    this.changeLoad(node, 0);
  }

  private billUpToNow(): void {
    this.bill.pass((this.clock.now - this.billedUpTo) / HOUR);
    this.billedUpTo = this.clock.now;
  }
}

/** The largest share that a pod takes of any of a node's resources. */
export function shareOf(size: Vector, { kind: { allocatable } }: Node): number {
  let share = 0;
  for (let place = 0; place < size.length; place++) {
    if (allocatable[place] > 0) share = Math.max(share, size[place] / allocatable[place]);
  }
  return share;
}

/** Equal for pods that the same nodes accept. */
export function placementKey({ spec }: PodTemplate): string {
  return JSON.stringify([spec.nodeSelector, spec.tolerations, spec.affinity?.nodeAffinity]);
}
