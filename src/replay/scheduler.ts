// Puts the pods of admitted jobs on nodes, has nodes bought for those that find none, and starts them.
import { BATCH_MAX, BATCH_QUIET } from '../api/provisioning';
import { countFitting } from '../scheduling/model/vectors';
import type { Loss } from './accounts';
import { Bookings } from './bookings';
import type { Clock, Timer } from './clock';
import type { Cluster } from './cluster';
import { GangTurns } from './gang-turns';
import { Holds } from './holds';
import { Pending } from './pending';
import { type Group, type Hold, type Kind, type Node, type Pool, type Release, Run, type Task } from './state';
import type { ScaleDown } from './scale-down';
import type { Purchase, ScaleUp, Want } from './scale-up';

const isProvisioned = ({ spec }: Pool): boolean => !spec.scaledByGke;
const lacksRoom = ({ lacking }: Group): boolean => lacking > 0;

export class Scheduler {
  private readonly holds: Holds;
  private readonly pending: Pending;
  private readonly bookings: Bookings;
  private readonly turns = new GangTurns();
  /** Pods that the provisioner has seen, and will decide on when no more come. */
  private batch?: { readonly groups: Set<Group>; readonly opened: number; closes: number; timer?: Timer };
  /** Pods that have lost their node in this moment. */
  private readonly displaced: Group[] = [];
  /** Gangs whose turn has just come. */
  private readonly leading: Run[] = [];
  private hasNewRoom = false;
  private runs = 0;

  constructor(
    private readonly cluster: Cluster,
    private readonly clock: Clock,
    private readonly scaleUp: ScaleUp,
    private readonly scaleDown: ScaleDown,
    private readonly startupSeconds: number,
  ) {
    this.holds = new Holds(cluster, clock);
    this.pending = new Pending(cluster.resourceNames.length);
    this.bookings = new Bookings(cluster, this.holds, scaleUp, (purchase, wants) =>
      this.buy(purchase, wants, clock.now),
    );
  }

  /** Pods that are already pending get the room that has been freed before these do. */
  public add(task: Task, release: Release): Run {
    this.serve();
    const run = new Run(task, release, this.runs++);
    this.holds.touched.add(run);
    if (release.booking) this.bookings.add(run);
    else if (release.gang && release.pods > 1) this.addGang(run);
    else run.groups.forEach((group) => this.place(group));
    return run;
  }

  public stop(run: Run, loss?: Loss): void {
    if (run.release.booking && run.groups.some(lacksRoom)) this.bookings.remove(run);
    run.isOver = true;
    for (const hold of run.holds) this.holds.cancel(hold, loss);
    this.turns.leave(run);
    run.groups.forEach((group) => this.pending.update(group));
  }

  /** Some pods of a job that is no gang start again, and the others go on. */
  public evict(hold: Hold, loss: Loss): void {
    this.holds.cancel(hold, loss);
    this.displaced.push(hold.group);
  }

  public bindPodsOn(node: Node): void {
    for (const hold of node.holds) {
      this.holds.bind(hold);
      this.pending.update(hold.group);
    }
  }

  /** Does all that follows from the changes of this moment. */
  public settle(): void {
    const { cluster, holds } = this;
    for (const group of this.displaced.splice(0)) if (!group.run.isOver) this.place(group);
    this.serve();
    if (cluster.hasShrunk) this.growAgain();
    while (this.batch && this.batch.closes <= this.clock.now) this.closeBatch();
    this.moveIn();
    this.bookings.book(this.hasNewRoom || cluster.hasShrunk);
    this.moveIn();
    this.hasNewRoom = cluster.hasShrunk = false;
    for (const run of holds.touched) if (!run.isOver) this.advance(run);
    holds.touched.clear();
  }

  private moveIn(): void {
    for (const run of this.holds.touched) if (run.awaited && run.unbound === 0 && !run.isOver) this.holds.moveIn(run);
    this.serve();
  }

  private advance(run: Run): void {
    const { task, release, unbound, groups } = run;
    if (unbound === 0 || !release.gang) {
      this.holds.start(run, () => {
        if (run.unfinished > 0) return;
        run.isOver = true;
        task.finished();
      });
    }
    if (unbound === 0) task.started();
    else {
      task.waitFor(groups.some((each) => lacksRoom(each) && !this.batch?.groups.has(each)) ? 'noRoom' : 'nodeStartup');
    }
  }

  private addGang(run: Run): void {
    if (this.turns.isFreeFor(run)) {
      this.turns.lead(run);
      run.groups.forEach((group) => this.place(group));
    } else if (run.groups.length === 1 && this.hasRoomForAll(run.groups[0])) this.place(run.groups[0]);
    else this.turns.wait(run);
  }

  /** On the nodes that there are. */
  private hasRoomForAll({ form }: Group): boolean {
    const { holds, cluster } = this;
    const taken: [Node, number][] = [];
    let left = form.count;
    for (let node; left > 0 && (node = holds.oldestFor(form, 'ready') ?? holds.oldestFor(form, 'starting'));) {
      const count = countFitting(form.size, node.room);
      cluster.take(node, form.size, count);
      taken.push([node, count]);
      left -= count;
    }
    for (const [node, count] of taken) cluster.take(node, form.size, -count);
    return left <= 0;
  }

  private place(group: Group): void {
    const { holds } = this;
    const { form } = group;
    for (let node; group.lacking > 0 && (node = holds.emptiestFor(form));) holds.add(group, node, 1);
    for (let node; group.lacking > 0 && (node = holds.oldestFor(form, 'starting'));) holds.add(group, node);
    this.growWithGke(group);
    if (group.lacking > 0 && this.scaleUp.mostOnNewNodes(form, isProvisioned) > 0) this.addToBatch(group);
    this.update(group);
  }

  private update(group: Group): void {
    const { run } = group;
    this.pending.update(group);
    if (run.leads && !run.groups.some(lacksRoom)) this.turns.leave(run);
  }

  /** Gives the room that has been freed to the pods that have waited longest. */
  private serve(): void {
    const { cluster, leading } = this;
    do {
      this.callGangs();
      for (const node of cluster.freed) {
        cluster.freed.delete(node);
        this.hasNewRoom = true;
        if (node.state !== 'gone' && this.pending.size > 0) this.fill(node);
      }
      // A gang whose turn has come has had its share of that, and now looks further.
      for (const run of leading.splice(0)) run.groups.forEach((group) => this.place(group));
    } while (cluster.freed.size > 0 || this.turns.hasNews);
  }

  private fill(node: Node): void {
    const { holds, pending } = this;
    const among = node.state === 'ready' ? 'unbound' : 'lacking';
    for (let group; (group = pending.firstFor(node.kind, node.room, among));) {
      // A pod does not wait for the node that was bought for it, if another has room sooner.
      const movers = Math.min(countFitting(group.form.size, node.room) - group.lacking, group.promised);
      if (among === 'unbound' && movers > 0) holds.withdraw(group, movers);
      holds.add(group, node);
      this.update(group);
      this.callGangs();
    }
  }

  private callGangs(): void {
    for (let run; (run = this.turns.next());) {
      this.holds.touched.add(run);
      this.leading.push(run);
      for (const group of run.groups) this.pending.update(group);
    }
  }

  private growWithGke(group: Group): void {
    for (let kind; group.lacking > 0 && (kind = this.scaleUp.kindFor(group.form, group.lacking));) {
      for (const node of this.launch(kind, this.clock.now)) this.holds.add(group, node);
    }
  }

  /** A node that has gone may leave room within a limit for another, of a kind that pending pods fit. */
  private growAgain(): void {
    const { cluster, pending } = this;
    for (const kind of pending.size > 0 ? cluster.kinds : []) {
      for (let group; cluster.addable(kind) > 0 && (group = pending.firstFor(kind, kind.model.room, 'lacking'));) {
        const { lacking } = group;
        this.growWithGke(group);
        if (group.lacking > 0) this.provision([group], this.clock.now);
        this.update(group);
        this.serve();
        if (group.lacking === lacking) break;
      }
    }
  }

  /** The time that a node takes to start includes the batch's. */
  private addToBatch(group: Group): void {
    const { clock } = this;
    const batch = (this.batch ??= { groups: new Set(), opened: clock.now, closes: NaN });
    batch.groups.add(group);
    const latest = batch.opened + Math.min(BATCH_MAX / 1000, this.startupSeconds);
    const closes = Math.min(clock.now + BATCH_QUIET / 1000, latest);
    if (closes === batch.closes) return;
    clock.cancel(batch.timer);
    batch.closes = closes;
    batch.timer = clock.at(closes, () => {});
  }

  private closeBatch(): void {
    const { groups, opened, timer } = this.batch as NonNullable<Scheduler['batch']>;
    this.clock.cancel(timer);
    // Gangs that were behind these have been pending just as long, and join them as their turn comes.
    while (groups.size > 0) {
      const waiting = [...groups].filter((group) => lacksRoom(group) && !group.run.isOver);
      groups.clear();
      this.provision(waiting, opened);
      this.serve();
    }
    this.clock.cancel(this.batch?.timer);
    this.batch = undefined;
  }

  private provision(groups: readonly Group[], since: number): void {
    if (groups.length === 0) return;
    const wants = groups.map((group) => ({ group, count: group.lacking }));
    this.buy(this.scaleUp.purchaseFor(wants, false), wants, since);
    for (const group of groups) {
      this.holds.touched.add(group.run);
      this.update(group);
    }
  }

  private buy({ nodes }: Purchase, wants: readonly Want[], since: number): void {
    const spares = new Map<Kind, Node[]>();
    for (const { kind, pods } of nodes) {
      if (!spares.get(kind)?.length) spares.set(kind, this.launch(kind, since).reverse());
      const node = spares.get(kind)?.pop() as Node;
      for (const { want, count } of pods) this.holds.add(wants[want].group, node, count);
    }
  }

  private launch(kind: Kind, since: number): Node[] {
    this.scaleDown.noteScaleUp(kind.pool);
    return this.cluster.launch(kind, Math.max(this.clock.now, since + this.startupSeconds));
  }
}
