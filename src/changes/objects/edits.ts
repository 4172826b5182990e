// What becomes of an object that is in both outputs.
import { distinct, isMapping, someOf } from '../../api/collections';
import type { Manifest } from '../../api/kubernetes';
import { ELASTIC_JOB_ANNOTATION, MAX_EXECUTION_TIME_LABEL } from '../../api/kueue';
import { QUEUE_NAME_LABEL, QUEUE_PRIORITY_LABEL } from '../../api/labels';
import { isBuiltIn } from '../../manifests/definitions';
import { tryParseQuantity } from '../../scheduling/quantity';
import { type ChangedField, type Edit, type Effect, isWithin, touches } from '../../workloads/edits';
import { queueOf } from '../../workloads/queueing';
import { entryOf } from '../../workloads/registry';
import type { Outcome } from '../change';
import { changedFields, describeFields, type Equivalence, fieldName } from '../fields';
import { isFrozenBy, schemaOf } from './definitions';
import { isFamiliar, rulesOf } from './kinds';
import type { Side } from './side';

/** What the API server fills in for Kubernetes' own kinds, by the name of the field. Saying so changes nothing. */
const DEFAULTS = new Map<unknown, unknown>(
  Object.entries({
    completionMode: 'NonIndexed',
    dnsPolicy: 'ClusterFirst',
    podManagementPolicy: 'OrderedReady',
    preemptionPolicy: 'PreemptLowerPriority',
    protocol: 'TCP',
    reclaimPolicy: 'Delete',
    schedulerName: 'default-scheduler',
    terminationGracePeriodSeconds: 30,
    terminationMessagePath: '/dev/termination-log',
    terminationMessagePolicy: 'File',
    type: 'Opaque',
    volumeBindingMode: 'Immediate',
    volumeMode: 'Filesystem',
  }),
);
/** Mappings for which empty is the same as absent. */
const PLAIN_MAPS = /^(metadata|labels|annotations|nodeSelector|resources|requests|limits|data|stringData)$/;
const AMOUNTS = /^(requests|limits|hard|capacity|overhead)$/;

function equivalenceFor(object: Manifest): Equivalence {
  const isTyped = isBuiltIn(object);
  return ({ path, before, after }) => {
    const [parent, name] = [String(path.at(-2)), String(path.at(-1))];
    // The version is a view of the object, and the server alone writes its status.
    if (path.length === 1 && ['apiVersion', 'status'].includes(name)) return true;
    if (String(path) === 'metadata,namespace') return true;
    if (before === undefined || after === undefined) {
      const value = before ?? after;
      if (isMapping(value)) return Object.keys(value).length === 0 && PLAIN_MAPS.test(name);
      if (Array.isArray(value)) return value.length === 0;
      return isTyped && !PLAIN_MAPS.test(parent) && DEFAULTS.get(name) === value;
    }
    const amount = isTyped && AMOUNTS.test(parent) ? tryParseQuantity(before) : undefined;
    return amount !== undefined && amount === tryParseQuantity(after);
  };
}

export function fieldsBetween(before: Manifest, after: Manifest): ChangedField[] {
  return changedFields(before, after, equivalenceFor(after));
}

export function notesOn(object: Manifest, fields: readonly ChangedField[]): string[] {
  return describeFields(fields, !/Secret/.test(object.kind));
}

/** Kueue's webhook refuses these. All but a lost priority may still change while the object waits in its queue. */
function isHeldByKueue({ path: [root, , key], before, after }: ChangedField): boolean {
  if (root !== 'metadata') return false;
  if (key === QUEUE_PRIORITY_LABEL) return before === undefined || after === undefined;
  return [QUEUE_NAME_LABEL, MAX_EXECUTION_TIME_LABEL, ELASTIC_JOB_ANNOTATION].includes(String(key));
}

function refusal(fields: readonly ChangedField[], when = ''): Effect {
  const names = someOf(distinct(fields.map(({ path }) => fieldName(path))), 2);
  const help = 'give it a new name; or remove it in one deploy and add it in the next, so that this takes two deploys';
  return { message: `${names} ${fields.length > 1 ? 'are' : 'is'} immutable${when}`, fails: true, help };
}

function effectOf(edit: Edit, old: Side, now: Side): Effect {
  const { before, after, fields } = edit;
  const entry = entryOf(after, now.objects);
  const rules = rulesOf(after, now.objects) ?? {};
  // Rules may rely on a shape that the screens vouch for.
  const isSound = old.isSound(before) && now.isSound(after);
  const editable = (isSound && rules.editable?.(edit)) || [];
  const schema = schemaOf(after, now.definitions);
  const frozen = fields.filter(
    ({ path }) => (isWithin(path, rules.frozen ?? []) && !isWithin(path, editable)) || isFrozenBy(schema, edit, path),
  );
  if (frozen.length > 0) return refusal(frozen);
  const held = edit.isQueued && !entry?.queueing?.path ? fields.filter(isHeldByKueue) : [];
  if (held.length > 0) return refusal(held, ' once Kueue has admitted it');

  const own = isSound ? rules.effect?.(edit) : undefined;
  if (own) return own;
  if (touches(edit, ...(rules.rolls ?? []))) return { message: 'its pods roll', restarts: true };
  const isUnderstood = entry ? entry.edits !== undefined : isFamiliar(after);
  if (isUnderstood || fields.every(({ path }) => path[0] === 'metadata')) return { message: 'is updated in place' };
  return { message: `is updated; the diff does not know what the operator of a ${after.kind} does then, or allows` };
}

export function outcomeOf({ restarts, ...effect }: Effect, notes: readonly string[]): Outcome {
  return { action: restarts ? 'restart' : 'update', ...effect, notes };
}

/** Undefined if the two mean the same. */
export function editOf(before: Manifest, after: Manifest, old: Side, now: Side): Outcome | undefined {
  const fields = fieldsBetween(before, after);
  if (fields.length === 0) return undefined;
  const isQueued = old.isSound(before) && queueOf(before, old.objects) !== undefined;
  return outcomeOf(effectOf({ before, after, fields, isQueued } as unknown as Edit, old, now), notesOn(after, fields));
}
