// Gangs whose room is found before their pods exist, all of it or none: those of a ProvisioningRequest or a topology.
import { groupBy, obtain } from '../api/collections';
import { GANGS_IN_A_SOLVE } from '../api/provisioning';
import { Sorted } from '../plan/queues/state';
import { countFitting } from '../scheduling/model/vectors';
import type { Cluster } from './cluster';
import type { Holds } from './holds';
import type { Group, Node, Release, Run } from './state';
import type { Purchase, ScaleUp, Want } from './scale-up';

/** Room on the nodes that there are, which is taken but not yet held, and the pods that are left. */
interface Trial {
  readonly run: Run;
  readonly taken: { readonly group: Group; readonly node: Node; readonly count: number }[];
  readonly wants: Want[];
}

const byAge = (a: Run, b: Run): number => a.order - b.order;

export class Bookings {
  /** What one gang is refused, the next of its release would be too. */
  private readonly waiting = new Map<Release, Sorted<Run>>();
  private readonly untried = new Set<Release>();

  /** @param buy Launches nodes, and gives their room to the wants. */
  constructor(
    private readonly cluster: Cluster,
    private readonly holds: Holds,
    private readonly scaleUp: ScaleUp,
    private readonly buy: (purchase: Purchase, wants: readonly Want[]) => void,
  ) {}

  public add(run: Run): void {
    if (!this.waiting.has(run.release)) this.untried.add(run.release);
    obtain(this.waiting, run.release, () => new Sorted(byAge)).add(run);
  }

  /** It must be waiting. */
  public remove(run: Run): void {
    const runs = this.waiting.get(run.release);
    runs?.remove(run);
    if (runs?.size === 0) this.waiting.delete(run.release);
  }

  /** The oldest go first, but one that finds no room holds up no other. */
  public book(hasNewRoom: boolean): void {
    if (this.waiting.size === 0 || (!hasNewRoom && this.untried.size === 0)) return;
    let open = [...(hasNewRoom ? this.waiting.keys() : this.untried)];
    this.untried.clear();
    for (const refused = new Set<Release>(); ;) {
      open = open.filter((release) => this.waiting.has(release) && !refused.has(release) && this.mayFit(release));
      if (open.length === 0) return;
      const oldest = open.flatMap((release) => {
        const runs = this.waiting.get(release) as Sorted<Run>;
        return Array.from({ length: Math.min(runs.size, GANGS_IN_A_SOLVE) }, (_, index) => runs.at(index) as Run);
      });
      this.bookSome(oldest.sort(byAge).slice(0, GANGS_IN_A_SOLVE), refused);
    }
  }

  private mayFit({ forms: [form] }: Release): boolean {
    const { holds, scaleUp } = this;
    return Boolean(holds.oldestFor(form, 'ready') ?? holds.oldestFor(form, 'starting') ?? scaleUp.mostOnNewNodes(form));
  }

  private bookSome(runs: readonly Run[], refused: Set<Release>): void {
    const needy: Trial[] = [];
    const decide = (trial: Trial, isPlaced: boolean): void => {
      for (const { group, node, count } of trial.taken) {
        this.cluster.take(node, group.form.size, -count);
        if (isPlaced) this.holds.add(group, node, count);
      }
      if (isPlaced) this.remove(trial.run);
      else refused.add(trial.run.release);
    };
    for (const run of runs) {
      if (refused.has(run.release)) continue;
      const trial = this.tryExisting(run);
      if (trial.wants.length === 0) decide(trial, true);
      else if (trial.wants.some(({ group, count }) => this.scaleUp.mostOnNewNodes(group.form) < count)) {
        decide(trial, false);
      } else needy.push(trial);
    }
    if (needy.length === 0) return;

    const wants = needy.flatMap((trial) => trial.wants);
    const purchase = this.scaleUp.purchaseFor(wants, true);
    const unplaced = groupBy(purchase.unplaced, (want) => wants[want].group.run);
    for (const trial of needy) decide(trial, !unplaced.has(trial.run));
    this.buy(purchase, wants);
  }

  private tryExisting(run: Run): Trial {
    const { holds, cluster } = this;
    const trial: Trial = { run, taken: [], wants: [] };
    for (const group of run.groups) {
      const { form } = group;
      const mayShare = !run.release.booking?.onNewNodes || !form.reach.pools[0].spec.spec?.nodes.queuedProvisioning;
      let left = form.count;
      while (left > 0 && mayShare) {
        const node = holds.oldestFor(form, 'ready') ?? holds.oldestFor(form, 'starting');
        if (!node) break;
        const count = Math.min(left, countFitting(form.size, node.room));
        cluster.take(node, form.size, count);
        trial.taken.push({ group, node, count });
        left -= count;
      }
      if (left > 0) trial.wants.push({ group, count: left });
    }
    return trial;
  }
}
