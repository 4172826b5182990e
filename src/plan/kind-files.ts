// Third parties' kinds as text: in a user's file, and in the record that a program leaves in its output.
import { isMapping } from '../api/collections';
import type { KubeObject } from '../api/kubernetes';
import { FieldChecker } from '../checks/fields';
import { InputError, inputName, readText } from '../checks/input';
import type { Rendered } from '../checks/objects';
import { show } from '../checks/wording';
import { faultsIn, toFinding } from '../manifests/crd/screen';
import { contentHash, type ObjectProps } from '../manifests/object';
import { type DescribedKind, describedKind } from '../workloads/described-kind';
import { checkDescription, type CustomKindProps, DESCRIPTION_SCHEMA } from '../workloads/description';
import { KINDS } from '../workloads/registry';
import { parseDocuments, parseJson } from './input/documents';
import { ALL_RULE_SETS } from './rule-sets';

const MAX_MIB = 1;
const MAX_KINDS = 500;
const RECORD_PREFIX = 'stowage-kind.';
const RECORD_KEY = 'kind.json';
const BUILT_IN = [...KINDS, ...ALL_RULE_SETS.flatMap(({ kinds = [] }) => kinds)];

/** A description that is yet to be checked. */
export interface Found {
  readonly value: unknown;
  readonly where: string;
}

/** Checks a description, and makes its entry. Nothing if it is faulty, or is the same as an earlier one. */
export function newKind(
  check: FieldChecker,
  description: CustomKindProps,
  where: string,
  earlier: readonly DescribedKind[],
): DescribedKind | undefined {
  const isRepeat = (each: DescribedKind): boolean =>
    each.kind === description.kind && contentHash(each.description) === contentHash(description);
  if (earlier.some(isRepeat)) return undefined;
  checkDescription(check, description, [...BUILT_IN, ...earlier]);
  return check.hasFailed ? undefined : describedKind(description, where);
}

/** Each document of a file is a description, or a list of them. */
export function descriptionsIn(path: string): Found[] {
  const file = inputName(path);
  const at = (line?: number): string => (line ? `${file}:${line}` : file);
  const found = [...parseDocuments(readText(path, MAX_MIB), file)].flatMap((document): Found[] => {
    const { value, line, itemLines = [], repeatedKeys: [repeated] = [] } = document;
    if (repeated) throw new InputError(`${at(repeated.line)}: ${show(repeated.key)} is there twice; keep one`);
    if (!Array.isArray(value)) return [{ value, where: at(line) }];
    return value.map((each, index) => ({ value: each, where: line ? at(itemLines[index]) : `${file}[${index}]` }));
  });
  if (found.length === 0) throw new InputError(`${file}: describes no kind`);
  if (found.length > MAX_KINDS) throw new InputError(`${file}: describes more than the limit of ${MAX_KINDS} kinds`);
  return found;
}

/** The entries of those that are new. Throws one `InputError` with all their faults. */
export function kindsOf(all: readonly Found[], earlier: readonly DescribedKind[] = []): DescribedKind[] {
  const kinds = [...earlier];
  const faults: string[] = [];
  for (const { value, where } of all) {
    const check = new FieldChecker((message, help) => faults.push(`${where}: ${message}${help ? `; ${help}` : ''}`));
    checkShape(check, value);
    const kind = check.hasFailed ? undefined : newKind(check, value as CustomKindProps, where, kinds);
    if (kind) kinds.push(kind);
  }
  if (faults.length > 0) throw new InputError(faults.join('\n'));
  return kinds.slice(earlier.length);
}

function checkShape(check: FieldChecker, value: unknown): void {
  if (!isMapping(value) || 'apiVersion' in value) {
    const found = isMapping(value) ? 'a Kubernetes object' : show(value);
    return check.fail(`expected the description of a kind, but found ${found}`, 'give group, kind, versions and pods');
  }
  for (const fault of faultsIn(DESCRIPTION_SCHEMA, value)) {
    const { message, help } = toFinding({ subject: '', object: { kind: 'description' } }, fault);
    check.fail(message, help);
  }
}

export function recordOf(description: CustomKindProps, namespace: string): ObjectProps {
  const name = `${RECORD_PREFIX}${description.kind.toLowerCase()}.${description.group}`;
  // In the order of their names, so that the same description gives the same text from any language or file.
  const fields = [description, ...description.pods, ...description.pods.map(({ labels = {} }) => labels)];
  const text = JSON.stringify(description, fields.flatMap(Object.keys).sort());
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, namespace }, data: { [RECORD_KEY]: text } };
}

export function recordedDescriptions(everything: readonly Rendered[]): Found[] {
  return everything.flatMap(({ object, subject: where }) => {
    const { kind, metadata, data } = object as KubeObject & { readonly data?: Record<string, unknown> };
    if (kind !== 'ConfigMap' || !metadata.name.startsWith(RECORD_PREFIX)) return [];
    return { value: parseJson(String(data?.[RECORD_KEY]), where), where };
  });
}
