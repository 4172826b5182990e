// The pods that wait for a node, indexed so that a node with room finds the first that it can take.
import { obtain } from '../api/collections';
import type { Vector } from '../scheduling/model/vectors';
import { FitIndex } from './fit-index';
import type { Group, Kind, Reach } from './state';

/** Pods of one reach and one priority. Sizes are negated, so that "at least" means "fits". */
interface Line {
  readonly priority: number;
  readonly unbound: FitIndex<Group>;
  /** Those of them that have no room on a starting node either. */
  readonly lacking: FitIndex<Group>;
}

export class Pending {
  /** How many groups are listed. */
  public size = 0;
  private readonly lines = new Map<Reach, Map<number, Line>>();
  private readonly linesOfKind = new Map<Kind, Line[]>();
  private readonly negated: Vector;

  constructor(private readonly places: number) {
    this.negated = new Float64Array(places);
  }

  /** To be called when a group's counts have changed. */
  public update(group: Group): void {
    const { run, form, lacking, promised } = group;
    const waits = lacking + promised > 0 && !run.isOver && !run.isBehind && !run.release.booking;
    if (!waits && !group.isListed) return;
    this.size += Number(waits) - Number(group.isListed);
    group.isListed = waits;
    const line = this.lineOf(form.reach, run.release.priority);
    if (waits) line.unbound.set(group, this.negate(form.size), run.order);
    else line.unbound.delete(group);
    if (waits && lacking > 0) line.lacking.set(group, this.negated, run.order);
    else line.lacking.delete(group);
  }

  /** By priority, and then by age. */
  public firstFor(kind: Kind, room: Vector, among: 'unbound' | 'lacking'): Group | undefined {
    let first: Group | undefined;
    for (const line of this.linesOfKind.get(kind) ?? []) {
      if (first && line.priority < first.run.release.priority) break;
      const group = line[among].size > 0 ? line[among].best(this.negate(room)) : undefined;
      if (group && (!first || group.run.order < first.run.order)) first = group;
    }
    return first;
  }

  private negate(vector: Vector): Vector {
    for (let place = 0; place < vector.length; place++) this.negated[place] = -vector[place];
    return this.negated;
  }

  private lineOf(reach: Reach, priority: number): Line {
    const byPriority = obtain(this.lines, reach, () => new Map<number, Line>());
    return obtain(byPriority, priority, () => {
      const line = { priority, unbound: new FitIndex<Group>(this.places), lacking: new FitIndex<Group>(this.places) };
      for (const kind of reach.kinds) {
        const lines = obtain(this.linesOfKind, kind, () => []);
        lines.push(line);
        lines.sort((a, b) => b.priority - a.priority);
      }
      return line;
    });
  }
}
