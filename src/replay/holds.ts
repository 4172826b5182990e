// The room that runs have on nodes: promised while a node starts, then bound, then at work, and at last given back.
import { countFitting } from '../scheduling/model/vectors';
import type { Loss } from './accounts';
import type { Clock } from './clock';
import { type Cluster, HOUR, shareOf } from './cluster';
import type { Form, Group, Hold, Node, Run } from './state';

export class Holds {
  /** The runs that have changed in this moment. */
  public readonly touched = new Set<Run>();

  constructor(
    private readonly cluster: Cluster,
    private readonly clock: Clock,
  ) {}

  /** Gives room on the node to as many of the group's pods that lack it as fit, or to no more than `most`. */
  public add(group: Group, node: Node, most = Infinity): void {
    const { run, form } = group;
    const count = Math.min(most, group.lacking, countFitting(form.size, node.room));
    if (count <= 0) return;
    const hold: Hold = { group, node, count, state: 'promised', startedAt: 0, paidBefore: 0, turn: undefined };
    this.cluster.take(node, form.size, count);
    node.holds.add(hold);
    this.cluster.noteUse(node);
    run.holds.add(hold);
    group.lacking -= count;
    group.promised += count;
    this.touched.add(run);
    if (node.state === 'ready') this.bind(hold);
    else run.awaited?.add(node);
  }

  public bind(hold: Hold): void {
    const { group, count } = hold;
    hold.state = 'bound';
    group.promised -= count;
    group.run.unbound -= count;
    group.run.bound.push(hold);
    this.touched.add(group.run);
  }

  /** Takes back the room that some of a group's pods were promised, the latest first. */
  public withdraw(group: Group, pods: number): void {
    const promises = [...group.run.holds].filter((hold) => hold.group === group && hold.state === 'promised');
    for (let left = pods; left > 0;) {
      const hold = promises.pop() as Hold;
      const count = Math.min(left, hold.count);
      this.free(hold, count);
      group.promised -= count;
      group.lacking += count;
      left -= count;
    }
  }

  /** Sets the run's bound pods to work. */
  public start(run: Run, onEnd: () => void): void {
    const { clock, cluster } = this;
    const holds = run.bound.filter(({ state }) => state === 'bound');
    run.bound = [];
    if (holds.length === 0) return;
    const timer = clock.at(clock.now + run.task.duration, () => {
      for (const hold of holds) {
        if (hold.state !== 'running') continue;
        run.unfinished -= hold.count;
        this.end(hold);
      }
      onEnd();
    });
    const turn = { timer, left: holds.length };
    for (const hold of holds) {
      hold.state = 'running';
      hold.startedAt = clock.now;
      hold.paidBefore = cluster.changeLoad(hold.node, hold.count * shareOf(hold.group.form.size, hold.node));
      hold.turn = turn;
    }
  }

  /** The pods lack room again. */
  public cancel(hold: Hold, loss?: Loss): void {
    const { group, count, state } = hold;
    this.end(hold, loss);
    if (state === 'promised') group.promised -= count;
    else group.run.unbound += count;
    group.lacking += count;
    this.touched.add(group.run);
  }

  /** The node that is the least full, as kube-scheduler has it. Slices fill in turn, so that a job stays in one. */
  public emptiestFor({ size, reach }: Form): Node | undefined {
    let [best, least]: [Node | undefined, number] = [undefined, Infinity];
    for (const kind of reach.kinds) {
      const node = kind.pool.spec.sliceNodes ? kind.ready.first(size) : kind.ready.best(size);
      if (node && kind.pool.spec.sliceNodes) return node;
      const fullness = node ? node.fullness + this.cluster.weightOn(kind, size) : Infinity;
      if (fullness < least) [best, least] = [node, fullness];
    }
    return best;
  }

  /**
   * A gang's pods come once all its room is there. kube-scheduler gives them any open node first, so a node that was
   * bought for the gang, and is closed to all until then, takes only the rest.
   */
  public moveIn(run: Run): void {
    const [group] = run.groups;
    const closed = [...(run.awaited ?? [])].filter(({ state }) => state === 'ready');
    run.awaited = undefined;
    for (const hold of run.holds) this.cancel(hold);
    for (const node of closed) node.kind.ready.delete(node);
    for (let node; group.lacking > 0 && (node = this.emptiestFor(group.form));) this.add(group, node, 1);
    for (const node of closed) {
      this.cluster.take(node, group.form.size, 0);
      this.add(group, node);
    }
  }

  /** The oldest node with room, as a packer has it. */
  public oldestFor({ size, reach }: Form, state: 'ready' | 'starting'): Node | undefined {
    let oldest: Node | undefined;
    for (const kind of reach.kinds) {
      const node = kind[state].first(size);
      if (node && (!oldest || node.launchedAt < oldest.launchedAt)) oldest = node;
    }
    return oldest;
  }

  private end(hold: Hold, loss?: Loss): void {
    const { group, node, count, turn } = hold;
    if (turn) {
      const share = count * shareOf(group.form.size, node);
      const dollars = share * (this.cluster.changeLoad(node, -share) - hold.paidBefore);
      group.run.task.account.charge(node.kind.pool.record.title, dollars);
      if (--turn.left === 0) this.clock.cancel(turn.timer);
      if (loss) {
        loss.podHours += (count * (this.clock.now - hold.startedAt)) / HOUR;
        loss.dollars += dollars;
      }
    }
    this.free(hold, count);
  }

  private free(hold: Hold, count: number): void {
    const { group, node } = hold;
    this.cluster.take(node, group.form.size, -count);
    this.cluster.freed.add(node);
    hold.count -= count;
    if (hold.count > 0) return;
    hold.state = 'gone';
    node.holds.delete(hold);
    group.run.holds.delete(hold);
    this.cluster.noteUse(node);
  }
}
