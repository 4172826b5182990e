// Keeps text as it is in the YAML that cdk8s writes and that Go programs, such as kubectl, read.
import { randomUUID } from 'node:crypto';
import { Yaml } from 'cdk8s';

const PATCHED = Symbol.for('cdk-stowage.keepsText');
/** The reader takes these for line breaks, or refuses them. The writer leaves them as they are, even in quotes. */
const UNPRINTABLE = /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g;
/** YAML 1.1 gives each of these a type of its own. */
const YAML_KEYS = ['<<', '='];
const GO_NUMBER = /^[-+]?(0[box][\da-f]+|(\d+\.?\d*|\.\d+)(e[-+]?\d+)?)$/i;
const PLAIN_NUMBER = /^[\d.]+$/;

function isMisread(text: string): boolean {
  if (text.search(UNPRINTABLE) >= 0 || YAML_KEYS.includes(text)) return true;
  // The reader cannot find the indentation of such a block.
  if (text.includes('\n')) return /^\n*[\t ]/.test(text);
  return /^[-+.\d]/.test(text) && !PLAIN_NUMBER.test(text) && GO_NUMBER.test(text.replaceAll('_', ''));
}

/** JSON that a reader of YAML takes for the same value. */
export function jsonForYaml(value: unknown): string {
  return JSON.stringify(value).replace(UNPRINTABLE, (each) => `\\u${each.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** What `write` makes of a value, with each text that would be misread in quotes. */
export function keepingText<T>(value: T, write: (value: T) => string): string {
  const mark = `text-${randomUUID()}-`;
  const texts: string[] = [];
  const masked = (each: unknown): unknown => {
    if (typeof each === 'string') return isMisread(each) ? mark + (texts.push(each) - 1) : each;
    if (Array.isArray(each)) return each.map(masked);
    if (!each || typeof each !== 'object' || 'toJSON' in each) return each;
    return Object.fromEntries(Object.entries(each).map(([key, field]) => [masked(key), masked(field)]));
  };
  const copy = masked(value) as T;
  if (texts.length === 0) return write(value);
  return write(copy).replace(new RegExp(`${mark}(\\d+)`, 'g'), (_all, index) => jsonForYaml(texts[index]));
}

/** cdk8s has no hook between an object and its text, so its writer is wrapped. Other output stays byte for byte. */
export function keepTextInCdk8s(): void {
  if (PATCHED in Yaml) return;
  const stringify = Yaml.stringify.bind(Yaml);
  Object.assign(Yaml, {
    [PATCHED]: true,
    stringify: (...documents: unknown[]) => keepingText(documents, (masked) => stringify(...masked)),
  });
}
