// Which fields of a resource Terraform finds changed, and which of those replace it.
import { fingerprint, isMapping } from '../../api/collections';
import { isIamMember, PROVIDER_FIELDS, type ReplacingChange, type ResourceFields } from '../../catalog/provider-fields';
import type { ChangedField } from '../../workloads/edits';
import { type Path, valueAt } from '../../workloads/path';
import { changedFields, type Equivalence } from '../fields';
import type { Block } from '../output';

/** Terraform's own, which change no resource. */
const META_ARGUMENTS = ['depends_on', 'lifecycle', 'provider', 'providers', 'provisioner', 'connection'];

/** Maps of the user's, in which an empty value is not an absent one. */
const MAPS = /^(\w*labels|metadata|resource_manager_tags)$/;

export interface FieldChanges {
  readonly all: readonly ChangedField[];
  readonly replacing: readonly ChangedField[];
  readonly recreatingNodes: readonly ChangedField[];
  /** Terraform plans them, and nothing comes of it. */
  readonly idle: readonly ChangedField[];
}

const rowOf = (path: Path): string => path.filter((step) => typeof step === 'string').join('.');

function isUnder(path: Path, rows: readonly string[] = []): boolean {
  const own = `${rowOf(path)}.`;
  return rows.some((row) => own.startsWith(`${row}.`));
}

export const isKnown = (type: string): boolean => Object.hasOwn(PROVIDER_FIELDS, type) || isIamMember(type);

function isBlank(value: unknown): boolean {
  return !value || (typeof value === 'object' && Object.values(value).every(isBlank));
}

function equivalenceIn({ defaults = {}, keptWhenUnset = [], unordered = [] }: ResourceFields): Equivalence {
  return ({ path, before, after }) => {
    const row = rowOf(path);
    if (after === undefined && keptWhenUnset.includes(row)) return true;
    if (unordered.includes(row)) return fingerprint(before ?? []) === fingerprint(after ?? []);
    if (before !== undefined && after !== undefined) return false;
    const stated = before ?? after;
    if (Object.hasOwn(defaults, row)) return fingerprint(stated) === fingerprint(defaults[row]);
    return (
      !MAPS.test(String(path.at(-2))) && (!isMapping(stated) || Object.keys(stated).length === 0) && isBlank(stated)
    );
  };
}

/** The first address and the one past the last. */
function boundsOf(range: unknown): [number, number] {
  const [address, bits] = String(range).split('/');
  const first = address.split('.').reduce((sum, part) => sum * 256 + Number(part), 0);
  return [first, first + 2 ** (32 - Number(bits))];
}

const REPLACES_WHEN: Record<ReplacingChange, (before: unknown, after: unknown, resource: Block) => boolean> = {
  turnedOff: (before, after) => before === true && !after,
  addedOrRemoved: (before, after) => (before === undefined) !== (after === undefined),
  itemRemoved: (before, after) => [before ?? []].flat().some((item) => ![after].flat().includes(item)),
  notWidened(before, after) {
    const [old, now] = [before, after].map(boundsOf);
    return !(now[0] <= old[0] && old[1] <= now[1]);
  },
  onAutopilot: (_before, _after, resource) => resource.enable_autopilot === true,
};

function withoutMeta(config: Block): Block {
  return Object.fromEntries(Object.entries(config).filter(([key]) => !META_ARGUMENTS.includes(key)));
}

/** @param before With its references resolved, as is `after`. */
export function fieldChanges(type: string, before: Block, after: Block): FieldChanges {
  const rules = (isKnown(type) && PROVIDER_FIELDS[type]) || { replaces: [] };
  const ignores = [valueAt(after, ['lifecycle', 'ignore_changes']) ?? []].flat();
  const ignored = ignores.map((row) =>
    String(row)
      .replace(/\[\d+\]/g, '')
      .replace(/\["(.*)"\]/, '.$1'),
  );
  const isSame = isKnown(type) ? equivalenceIn(rules) : () => false;
  const found = ignored.includes('all') ? [] : changedFields(withoutMeta(before), withoutMeta(after), isSame);
  const all = found.filter(({ path }) => !isUnder(path, ignored));

  const conditional = Object.entries(rules.replacesWhen ?? {}).flatMap(([row, when]) => {
    const [old, now] = [before, after].map((config) => valueAt(config, row.split('.')));
    return REPLACES_WHEN[when](old, now, after) ? row : [];
  });
  const replaces = [...rules.replaces, ...conditional];
  return {
    all,
    replacing: all.filter(({ path }) => isIamMember(type) || isUnder(path, replaces)),
    recreatingNodes: all.filter(({ path }) => isUnder(path, rules.recreatesNodes)),
    idle: all.filter(({ path }) => isUnder(path, rules.cannotChange)),
  };
}
