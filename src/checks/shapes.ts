// Holds props to their declared types at run time, since JavaScript and tsx check none. The build derives the shapes
// from the jsii assembly (scripts/prop-shapes.ts), so no construct has to list its props a second time.
import { isMapping } from '../api/collections';
import type { FieldChecker } from './fields';
import { tokenTypeOf } from './tokens';
import { didYouMean, listOf } from './wording';

export type Shape =
  | { readonly kind: 'any' | 'string' | 'number' | 'boolean' | 'construct' }
  | { readonly kind: 'enum'; readonly name: string; readonly members: Record<string, unknown> }
  | { readonly kind: 'class' | 'interface' | 'struct'; readonly name: string }
  | { readonly kind: 'array' | 'map'; readonly of: Shape };

export interface Shapes {
  /** The shape of each construct's props, by the construct's jsii name. */
  readonly constructs: Record<string, Shape | undefined>;
  readonly structs: Record<string, Record<string, { readonly shape: Shape; readonly optional?: boolean }>>;
  /** The parameters of each public method, by a title such as `Volume.emptyDir`. */
  readonly methods: Record<string, MethodParameter[] | undefined>;
}

interface MethodParameter {
  readonly name: string;
  readonly shape: Shape;
  readonly optional?: boolean;
  readonly variadic?: boolean;
}

/** jsii gives each class that it compiles its full name under this key. Subclasses inherit it. */
export const JSII_TYPE = Symbol.for('jsii.rtti');

const EXAMPLES: Record<string, string | undefined> = { Size: 'Size.gibibytes(16)', Duration: 'Duration.minutes(5)' };

function describe(shape: Shape): string {
  switch (shape.kind) {
    case 'any':
      return 'given';
    case 'string':
      return 'text';
    case 'number':
      return 'a number';
    case 'boolean':
      return 'true or false';
    case 'construct':
      return 'a construct, such as an App or a Chart';
    case 'enum':
      return `one of ${Object.keys(shape.members)
        .map((member) => `${shape.name}.${member}`)
        .join(', ')}`;
    case 'array':
      return 'a list';
    case 'map':
    case 'struct':
      return 'an object';
    default:
      return `of type ${shape.name}${EXAMPLES[shape.name] ? `, such as ${EXAMPLES[shape.name]}` : ''}`;
  }
}

/** By jsii's name for the class, which unlike `instanceof` holds across copies of a package. */
export function isInstanceOf(value: unknown, className: string): boolean {
  if (typeof value !== 'object' || value === null) return false;
  const fqn: string | undefined = value.constructor && Reflect.get(value.constructor, JSII_TYPE)?.fqn;
  // cdk8s-plus has classes of our names, such as Volume.
  const isIt = fqn === `cdk-stowage.${className}` || fqn === `cdk8s.${className}`;
  return isIt || isInstanceOf(Object.getPrototypeOf(value), className);
}

function fits(value: unknown, shape: Shape): boolean {
  switch (shape.kind) {
    case 'any':
      return value !== undefined;
    case 'enum':
      return Object.values(shape.members).includes(value);
    case 'array':
      return Array.isArray(value);
    case 'class':
      return isInstanceOf(value, shape.name);
    case 'construct':
      return isMapping(value) && 'node' in value;
    case 'interface':
    case 'map':
    case 'struct':
      return isMapping(value);
    default:
      return typeof value === shape.kind;
  }
}

/** cdktf encodes a number as a huge negative one, and a list as one marked item. */
function wholeToken(value: unknown): 'list' | 'number' | undefined {
  const [item] = [value].flat();
  const type = typeof item === 'object' ? undefined : tokenTypeOf(String(item));
  return type === (Array.isArray(value) ? 'list' : 'number') ? type : undefined;
}

export class ShapeChecker {
  constructor(
    private readonly shapes: Shapes,
    private readonly check: FieldChecker,
    private readonly onUnknown: (field: string, help: string) => void,
  ) {}

  /** @param field Empty for the props themselves. */
  public visit(field: string, value: unknown, shape: Shape): void {
    if (!this.check.that(fits(value, shape), field || 'props', value, describe(shape))) return;
    const token = shape.kind === 'array' || shape.kind === 'number' ? wholeToken(value) : undefined;
    if (token) {
      const help = 'give a plain value: only text can come from Terraform';
      this.check.fail(`${field} is a Terraform ${token} token, but must be known at synthesis`, help);
    } else if (shape.kind === 'array') {
      (value as unknown[]).forEach((item, index) => this.visit(`${field}[${index}]`, item, shape.of));
    } else if (shape.kind === 'map' && shape.of.kind !== 'any') {
      Object.entries(value as object).forEach(([key, item]) => this.visit(`${field}["${key}"]`, item, shape.of));
    } else if (shape.kind === 'struct') {
      this.visitStruct(field && `${field}.`, value as Record<string, unknown>, shape.name);
    }
  }

  private visitStruct(prefix: string, value: Record<string, unknown>, name: string): void {
    const fields = this.shapes.structs[name];
    const known = Object.keys(fields);
    for (const [key, { shape, optional }] of Object.entries(fields)) {
      if (!optional || value[key] !== undefined) this.visit(prefix + key, value[key], shape);
    }
    for (const key of Object.keys(value).filter((given) => !known.includes(given) && value[given] !== undefined)) {
      this.onUnknown(prefix + key, didYouMean(key, known) ?? `remove it, or use ${listOf(known)}`);
    }
  }
}
