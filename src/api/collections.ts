/** The value for a key, made on first use. */
export function obtain<Key, Value>(
  map: { get(key: Key): Value | undefined; set(key: Key, value: Value): unknown },
  key: Key,
  make: () => Value,
): Value {
  let value = map.get(key);
  if (value === undefined) {
    value = make();
    map.set(key, value);
  }
  return value;
}

export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) obtain(groups, keyOf(item), () => []).push(item);
  return groups;
}

export function distinct<Item>(items: Iterable<Item>): Item[] {
  return [...new Set(items)];
}

export function sumOf<Item>(items: Iterable<Item>, amountOf: (item: Item) => number): number {
  let sum = 0;
  for (const item of items) sum += amountOf(item);
  return sum;
}

/** The first of the items that `compare` would sort to the front. */
export function least<Item>(items: readonly Item[], compare: (a: Item, b: Item) => number): Item | undefined {
  return items.length > 0 ? items.reduce((best, item) => (compare(item, best) < 0 ? item : best)) : undefined;
}

/** Compares by code unit, which unlike `localeCompare` is the same on every machine. */
export function compareText(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}

export function sortedByName<Item extends { readonly name: string }>(items: readonly Item[] | undefined): Item[] {
  return [...(items ?? [])].sort((a, b) => compareText(a.name, b.name));
}

/** Text that is equal for values that differ only in the order of their keys and of their lists' items. */
export function fingerprint(value: unknown): string {
  if (typeof value !== 'object' || value === null) return JSON.stringify(value ?? null);
  if (Array.isArray(value)) return `[${value.map(fingerprint).sort()}]`;
  const entries = Object.entries(value).filter(([, item]) => item !== undefined);
  return `{${entries.map(([key, item]) => `${JSON.stringify(key)}:${fingerprint(item)}`).sort()}}`;
}

/** `a, b, c and 4 more`. */
export function someOf(names: readonly string[], shown = 5): string {
  return names.slice(0, shown).join(', ') + (names.length > shown ? ` and ${names.length - shown} more` : '');
}

/** Whether a value is an object with keys, and so neither null nor a list. */
export function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
