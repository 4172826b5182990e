// A trial's template and the operators' configurations pass through no schema, so they are read with care.
import { parse } from 'yaml';
import { isMapping } from '../api/collections';
import type { Labels } from '../api/kubernetes';
import type { LabelExpression, LabelSelector } from '../api/placement';
import type { ObjectSet } from '../checks/objects';
import { matchesRequirements, OPERATORS, selectorRequirements } from '../scheduling/selectors';

/** The maps in what should be a list of maps. */
export function mapsIn<T extends object>(list: readonly T[] | undefined): T[] {
  return Array.isArray(list) ? (list.filter(isMapping) as T[]) : [];
}

/** The map that a YAML text holds, or else why it holds none. */
export function readYaml(text: unknown): Record<string, unknown> | string {
  if (typeof text !== 'string') return 'it is missing';
  try {
    const value: unknown = parse(text, { logLevel: 'error', uniqueKeys: false, merge: true });
    return isMapping(value) ? value : 'it is not a map';
  } catch (fault) {
    return (fault as Error).message.split('\n')[0];
  }
}

/** Works something out once for each set of objects, however many Experiments ask for it. */
export function oncePerSet<T>(compute: (objects: ObjectSet) => T): (objects: ObjectSet) => T {
  const results = new WeakMap<ObjectSet, T>();
  return (objects) => {
    if (!results.has(objects)) results.set(objects, compute(objects));
    return results.get(objects) as T;
  };
}

/** The well-formed conditions of a selector. */
export function conditionsOf(selector?: LabelSelector): LabelExpression[] {
  const matchExpressions = mapsIn(selector?.matchExpressions).filter(
    ({ operator, values = [] }) => OPERATORS.includes(operator) && Array.isArray(values),
  );
  return selectorRequirements({ matchLabels: selector?.matchLabels, matchExpressions });
}

/** An absent selector selects everything, as it does for a webhook and for Kueue. */
export function selects(selector: LabelSelector | undefined, labels: Labels): boolean {
  return matchesRequirements(conditionsOf(selector), labels);
}
