// Schemas that several of Kueue's kinds share.
import type { PrinterColumn } from '../../manifests/crd/definition';
import * as s from '../../manifests/crd/schema';
import { KUEUE_GROUP } from '../../api/kueue';

export const KUEUE_CRD = { group: KUEUE_GROUP, version: 'v1beta2' };
export const WITH_STATUS = { subresources: { status: {} } };

const LABEL = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';
const SUBDOMAIN = `${LABEL}(\\.${LABEL})*`;

export const dnsLabel = (more: s.Schema = {}): s.Schema => s.string({ maxLength: 63, pattern: `^${LABEL}$`, ...more });

/** The name of another object. */
export function reference(more: s.Schema = {}): s.Schema {
  return s.string({ maxLength: 253, pattern: `^${SUBDOMAIN}$`, ...more });
}

export function labelKey(maxLength: number): s.Schema {
  return s.string({ minLength: 1, maxLength, pattern: `^(${SUBDOMAIN}/)?([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]$` });
}

export const text = (minLength: number, maxLength: number): s.Schema => s.string({ minLength, maxLength });

/** A list whose items are merged by `name`. */
export function namedList(fields: Record<string, s.Schema>, more: s.Schema): s.Schema {
  return s.keyedListOf(['name'], s.object(fields), more);
}

/** Adds CEL rules, given by their messages. */
export function withRules(schema: s.Schema, rules: Record<string, string>): s.Schema {
  return Object.entries(rules).reduce((result, [message, rule]) => s.withRule(result, rule, message), schema);
}

/** CEL: a field is the same in the old object and the new one, or absent from both. */
export function unchanged(field: string): string {
  return `(has(self.${field}) ? has(oldSelf.${field}) && self.${field} == oldSelf.${field} : !has(oldSelf.${field}))`;
}

export const conditions = s.keyedListOf(['type'], s.condition, { maxItems: 16 });

export const EFFECTS = "['NoSchedule', 'PreferNoSchedule', 'NoExecute']";

export const tolerations = withRules(s.atomicListOf(s.toleration, { maxItems: 8 }), {
  'a toleration with no key needs the operator Exists': "self.all(t, has(t.key) || t.operator == 'Exists')",
  'tolerationSeconds needs the effect NoExecute': "self.all(t, !has(t.tolerationSeconds) || t.effect == 'NoExecute')",
  'the operator must be Equal, or Exists with no value':
    "self.all(t, !has(t.operator) || t.operator == 'Equal' || t.operator == 'Exists' && !has(t.value))",
  [`the effect must be one of ${EFFECTS}`]: `self.all(t, !has(t.effect) || t.effect in ${EFFECTS})`,
});

export function column(name: string, jsonPath: string, type: PrinterColumn['type'] = 'string'): PrinterColumn {
  return { name, jsonPath, type };
}

export function conditionColumn(type: string, name = type): PrinterColumn {
  return column(name, `.status.conditions[?(@.type=='${type}')].status`);
}

export const AGE_COLUMN = column('Age', '.metadata.creationTimestamp', 'date');
