// Text to plain data, as kubectl reads it, within limits.
import { InputError } from '../../checks/input';
import { MAX_DEPTH, type ParsedDocument, TOO_DEEP, yamlDocuments } from './yaml';

/** Throws an `InputError` that names the file and the line. */
export function parseExactJson(text: string, file: string): unknown {
  try {
    return JSON.parse(text);
  } catch (fault) {
    if (!(fault instanceof SyntaxError)) throw fault;
    const line = text.slice(0, positionOf(fault, text)).split('\n').length;
    throw new InputError(`${file}:${line}: not JSON: ${fault.message.replace(/\s+/g, ' ')}`);
  }
}

/** V8 does not say where an unexpected token is. It ends the shortest start of the text that has one. */
function positionOf({ message }: SyntaxError, text: string): number {
  const isOddToken = (said: string): boolean => said.startsWith('Unexpected token');
  if (!isOddToken(message)) return Number(/position (\d+)/.exec(message)?.[1] ?? text.trimEnd().length);
  let [sound, faulty] = [0, text.length];
  while (faulty - sound > 1) {
    const middle = (sound + faulty) >> 1;
    try {
      JSON.parse(text.slice(0, middle));
    } catch (fault) {
      if (isOddToken((fault as SyntaxError).message)) faulty = middle;
    }
    if (faulty !== middle) sound = middle;
  }
  return sound;
}

/** The same, without null fields and within the limit on nesting. */
export function parseJson(text: string, file: string): unknown {
  return withoutNulls(parseExactJson(text, file), file);
}

/** The documents of a YAML or JSON file that are not empty. Throws an `InputError` that names the file and the line. */
export function* parseDocuments(text: string, file: string): Iterable<ParsedDocument> {
  // JSON is YAML too, but its own parser is many times faster and smaller.
  if (isJson(text, file)) {
    yield { value: parseJson(text, file) };
    return;
  }

  for (const document of yamlDocuments(text, file)) {
    if (document.value !== null) yield { ...document, value: withoutNulls(document.value, `${file}:${document.line}`) };
  }
}

function isJson(text: string, file: string): boolean {
  if (/\.json$/i.test(file)) return text.trim() !== '';
  // A pipe has no name to tell it by.
  return !/\.ya?ml$/i.test(file) && /^[\s[]*\{\s*"/.test(text) && !/^---/m.test(text);
}

/** To Kubernetes a null field is an absent one. In the copy, no two places share a value, as aliases do. */
function withoutNulls(value: unknown, where: string, depth = 0): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (depth >= MAX_DEPTH) throw new InputError(`${where}: ${TOO_DEEP}`);
  if (Array.isArray(value)) {
    return value.filter((each) => each !== null).map((each) => withoutNulls(each, where, depth + 1));
  }
  const copy: Record<string, unknown> = { ...value };
  for (const key in copy) {
    if (copy[key] === null) delete copy[key];
    else if (typeof copy[key] === 'object') copy[key] = withoutNulls(copy[key], where, depth + 1);
  }
  return copy;
}
