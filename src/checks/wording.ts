import { closest, distance } from 'fastest-levenshtein';

const MAX_SHOWN_LENGTH = 120;

/** An instance of a class, such as a construct, may be vast or circular, so only its class is named. */
function withoutInstances(_key: string, value: unknown): unknown {
  const name = typeof value === 'object' ? value?.constructor?.name : undefined;
  return name === undefined || name === 'Object' || name === 'Array' ? value : `<${name}>`;
}

/** A user's value as it appears in a message. */
export function show(value: unknown): string {
  if (value === undefined) return 'missing';
  const text =
    typeof value === 'number'
      ? String(value)
      : (JSON.stringify(value, typeof value === 'object' ? withoutInstances : undefined) ?? typeof value);
  return text.length > MAX_SHOWN_LENGTH ? `${text.slice(0, MAX_SHOWN_LENGTH)}...` : text;
}

/** `"a", "b" or "c"`. */
export function listOf(values: readonly unknown[], conjunction: 'or' | 'and' = 'or'): string {
  const shown = values.map(show);
  return shown.length < 2 ? shown.join('') : `${shown.slice(0, -1).join(', ')} ${conjunction} ${shown.at(-1)}`;
}

/** `1 pod`, `2 pods`. */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** `pool "a"`, `pools "a" and "b"`. */
export function named(noun: string, names: readonly string[]): string {
  return `${noun}${names.length > 1 ? 's' : ''} ${listOf(names, 'and')}`;
}

/** The known name, if any, that is near enough to be what was meant. */
export function nearest(name: string, known: readonly string[]): string | undefined {
  if (known.length === 0) return undefined;
  // A dropped plural is likelier than a wrong letter: `gpu` means `gpus`, not `cpu`.
  const best = known.includes(`${name}s`) ? `${name}s` : closest(name, known);
  return distance(name, best) <= Math.max(2, name.length / 3) ? best : undefined;
}

/** `did you mean "spot"?`, if there is a nearest name. */
export function didYouMean(name: string, known: readonly string[]): string | undefined {
  const best = nearest(name, known);
  return best === undefined ? undefined : `did you mean ${show(best)}?`;
}
