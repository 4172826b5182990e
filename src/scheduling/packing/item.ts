import { distinct } from '../../api/collections';
import type { Cap, Rules, Tally } from '../model/types';
import type { Kind } from '../model/kind';
import type { Vector } from '../model/vectors';

/** Equal pods to pack. */
export interface Lot {
  readonly size: Vector;
  readonly rules: Rules;
  /** Where they may go, if they fit. */
  readonly kinds: readonly Kind[];
  count: number;
}

/** A pod that shuns its like starts a node, since it would otherwise be left for a node of its own. */
const URGENCY_OF_LONER = 100;
/** So would, less surely, one that is particular about its company. */
const URGENCY_OF_CAPPED = 1.2;

/** Of a pod's rules, those about single nodes. They are flat numbers for the packer's inner loops, with tallies by id. */
export interface NodeRules {
  /** The tallies that it counts in, of those on which any pod has a cap. */
  readonly marks: Int32Array;
  /** The tallies on which it has a cap. The next two lists run alongside. */
  readonly capped: Int32Array;
  readonly maxes: Int32Array;
  /** 1 where it counts itself. */
  readonly selves: Int32Array;
  /** How much it is favoured when a node is filled. */
  readonly urgency: number;
}

/** A lot while it is being packed. */
export class Item {
  readonly size: Vector;
  /** Those that it is in, and that must hear when some of its pods get a node. */
  readonly feasibleSets: { take(item: Item, pods: number): void }[] = [];
  /** What one pod should cost. */
  value = Infinity;
  /** What all its pods did cost in the last pass, in times that value. */
  paid = NaN;
  /** Pods that have no node yet. */
  left: number;
  /** Of those, how many are on the node that is being filled. */
  packed = 0;

  constructor(
    readonly lot: Lot,
    readonly rules: NodeRules,
  ) {
    this.size = lot.size;
    this.left = lot.count;
  }
}

export function itemsOf(lots: readonly Lot[]): Item[] {
  const all = distinct(lots.map(({ rules }) => rules));
  const capped = new Set(all.flatMap(nodeCapsOf).map(({ tally }) => tally));
  const nodeRules = new Map(all.map((rules) => [rules, nodeRulesOf(rules, capped)]));
  return lots.map((lot) => new Item(lot, nodeRules.get(lot.rules)!));
}

function nodeCapsOf({ caps }: Rules): Cap[] {
  return caps.filter(({ tally }) => !tally.scope);
}

const NONE = new Int32Array(0);

function nodeRulesOf(rules: Rules, capped: ReadonlySet<Tally>): NodeRules {
  const numbers = (list: number[]): Int32Array => (list.length > 0 ? new Int32Array(list) : NONE);
  const caps = nodeCapsOf(rules);
  const isLoner = caps.some((cap) => cap.self && !cap.spread);
  return {
    marks: numbers(rules.marks.filter((tally) => capped.has(tally)).map(({ id }) => id)),
    capped: numbers(caps.map(({ tally }) => tally.id)),
    maxes: numbers(caps.map(({ max }) => max)),
    selves: numbers(caps.map(({ self }) => Number(self))),
    urgency: isLoner ? URGENCY_OF_LONER : URGENCY_OF_CAPPED ** Math.sign(caps.length),
  };
}

/** What one node holds. */
export interface Pattern {
  readonly contents: readonly { readonly item: Item; readonly count: number }[];
  readonly value: number;
}
