import Ajv from 'ajv';
import { show } from '../../checks/wording';
import type { Schema } from '../../manifests/crd/schema';
import { fieldAt } from '../../manifests/crd/screen';

let ajv: Ajv | undefined;

export interface Mismatch {
  /** Such as `config.taints[0].key`. Empty for the whole. */
  readonly field: string;
  /** Such as ` is 7, but`, for a message that may quote the input. Empty if what is wrong is that a field is missing. */
  readonly found: string;
  /** Such as `must be string`. */
  readonly rule: string;
  readonly keyword: string;
}

/**
 * The first way in which a tool's output departs from the fields that are read of it. Other fields may be anything,
 * and are deleted where the schema has `additionalProperties: false`.
 */
export function mismatchWith(schema: Schema, value: unknown): Mismatch | undefined {
  ajv ??= new Ajv({ strict: false, meta: false, validateSchema: false, verbose: true, removeAdditional: true });
  const [fault] = ajv.validate(schema, value) ? [] : (ajv.errors ?? []);
  if (!fault) return undefined;
  const { instancePath, data, message = '', keyword } = fault;
  const found = keyword === 'required' ? '' : ` is ${show(data)}, but`;
  return { field: fieldAt(instancePath), found, rule: message, keyword };
}
