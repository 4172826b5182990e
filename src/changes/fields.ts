// Which fields differ between two values, and how to say so without giving a secret away.
import { isDeepStrictEqual } from 'node:util';
import { distinct, isMapping } from '../api/collections';
import { show } from '../checks/wording';
import type { ChangedField } from '../workloads/edits';
import type { Path } from '../workloads/path';

const MAX_NOTES = 6;
const MAX_VALUE_LENGTH = 80;
/** Fields that hold a Secret's values, or that people put passwords in. */
const CONFIDENTIAL = /^(data|stringData|binaryData|env|envVars)$|last-applied|passw|secret|token|credential|[-_.]key$/i;

/** Whether two values that are written differently mean the same. */
export type Equivalence = (field: ChangedField) => boolean;

export function changedFields(before: unknown, after: unknown, isSame: Equivalence, path: Path = []): ChangedField[] {
  const field = { path, before, after };
  if (isDeepStrictEqual(before, after) || isSame(field)) return [];
  const within = (old: ReadonlyMap<string | number, unknown>, now: typeof old): ChangedField[] =>
    distinct([...old.keys(), ...now.keys()]).flatMap((key) =>
      changedFields(old.get(key), now.get(key), isSame, [...path, key]),
    );

  if (isMapping(before ?? {}) && isMapping(after ?? {})) {
    const [old, now] = [before, after].map((value) => new Map(Object.entries(value ?? {})));
    // An empty mapping may mean something, as in `emptyDir: {}`.
    return old.size + now.size === 0 ? [field] : within(old, now);
  }
  if (!Array.isArray(before) || !Array.isArray(after)) return [field];

  const [old, now] = [before, after].map(byName);
  if (!old || !now) {
    return before.length === after.length ? within(new Map(before.entries()), new Map(after.entries())) : [field];
  }
  const orderIn = (list: typeof old): string[] => [...list.keys()].filter((name) => old.has(name) && now.has(name));
  const ofItems = distinct([...old.keys(), ...now.keys()]).flatMap((name) =>
    old.has(name) && now.has(name)
      ? changedFields(old.get(name), now.get(name), isSame, [...path, name])
      : [{ path: [...path, name], before: old.get(name), after: now.get(name) }],
  );
  return isDeepStrictEqual(orderIn(old), orderIn(now)) ? ofItems : [field, ...ofItems];
}

/** Undefined unless every item has a name of its own. */
function byName(list: readonly unknown[]): Map<string, unknown> | undefined {
  const named = list.filter(isMapping).filter(({ name }) => typeof name === 'string');
  const items = new Map(named.map((item) => [String(item.name), item]));
  return items.size === list.length ? items : undefined;
}

export function fieldName(path: Path): string {
  const steps = path.map((step) => (typeof step === 'string' && /^[\w-]+$/.test(step) ? `.${step}` : `[${step}]`));
  return steps.join('').replace(/^\./, '');
}

function isShowable(value: unknown): boolean {
  if (value === undefined) return true;
  if ([value].flat().some((item) => typeof item === 'object')) return false;
  const text = JSON.stringify(value);
  // A value from Terraform is not known yet, and may be a password.
  return text.length <= MAX_VALUE_LENGTH && !text.includes('${');
}

/** One line for each of the first few. */
export function describeFields(fields: readonly ChangedField[], withValues: boolean): string[] {
  const lines = fields.slice(0, MAX_NOTES).map(({ path, before, after }) => {
    const isOpen = withValues && !path.some((step) => CONFIDENTIAL.test(String(step)));
    const name = fieldName(path);
    if (isOpen && isShowable(before) && isShowable(after)) {
      return `${name}: ${[before, after].map((value) => (value === undefined ? 'unset' : show(value))).join(' → ')}`;
    }
    if (before === undefined) return `${name} is added`;
    return `${name} ${after === undefined ? 'is removed' : 'changes'}`;
  });
  return fields.length > MAX_NOTES ? [...lines, `and ${fields.length - MAX_NOTES} more`] : lines;
}
