// The resources of an output, and what their references stand for.
import { isMapping, obtain } from '../../api/collections';
import { contentHash } from '../../manifests/object';
import { valueAt } from '../../workloads/path';
import type { Block, Stack } from '../output';

export interface Resource {
  readonly stack: Stack;
  /** `module` for a module's call. */
  readonly type: string;
  readonly address: string;
  /** The same for a resource before and after a `moved` block. */
  readonly key: string;
  readonly config: Block;
}

const EXPRESSION = /(?<!\$)\$\{((?:[^{}]|\{[^{}]*\})*)\}/g;
const REFERENCE = /(?<![\w.-])((?:data\.)?[a-z][\w-]*\.[\w-]+)((?:\.[\w-]+|\[\d+\])*)/g;
const WHOLE_REFERENCE = new RegExp(`^\\$\\{${REFERENCE.source}\\}$`);

export class Resources {
  public readonly byKey = new Map<string, Resource>();
  private readonly byAddress = new Map<string, Resource>();
  private readonly outputs = new Map<string, Stack>();
  private readonly values = new Map<string, unknown>();
  private readonly resolving = new Set<string>();

  /**
   * @param later The stacks that follow these, whose `moved` blocks give resources their keys.
   * @param isRenewed Whether the deploy makes a resource anew, so that what its provider computes is not known yet.
   */
  constructor(
    stacks: readonly Stack[],
    later: readonly Stack[] = [],
    private readonly isRenewed: (resource: Resource) => boolean = () => false,
  ) {
    const moves = new Map(
      later.flatMap(({ name, config }) => (config.moved ?? []).map(({ from, to }) => [`${name} ${from}`, to])),
    );
    for (const stack of stacks) {
      const { resource = {}, module = {}, output = {} } = stack.config;
      Object.keys(output).forEach((name) => this.outputs.set(name, stack));
      for (const [type, blocks] of Object.entries({ ...resource, module })) {
        for (const [id, { '//': _comment, ...config }] of Object.entries(blocks)) {
          const address = `${type}.${id}`;
          const one = { stack, type, address, key: keyAfter(moves, stack.name, address), config };
          this.byKey.set(one.key, one);
          this.byAddress.set(`${stack.name} ${address}`, one);
        }
      }
    }
  }

  public at(stack: Stack, address: string): Resource | undefined {
    return this.byAddress.get(`${stack.name} ${address}`);
  }

  /** The value with each reference replaced by what it leads to, so that two are equal if Terraform finds them so. */
  public resolve(stack: Stack, value: unknown): unknown {
    if (Array.isArray(value)) return value.map((item) => this.resolve(stack, item));
    if (isMapping(value)) {
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, this.resolve(stack, item)]));
    }
    if (typeof value !== 'string' || !value.includes('${')) return value;
    const whole = WHOLE_REFERENCE.exec(value);
    if (whole) return this.follow(stack, whole[1], whole[2]);
    const inline = (_: string, target: string, rest: string): string => contentHash([this.follow(stack, target, rest)]);
    return value.replace(EXPRESSION, (expression, inner: string) => {
      const known = WHOLE_REFERENCE.test(expression) ? this.resolve(stack, expression) : undefined;
      return typeof known === 'string' ? known : `\${${inner.replace(REFERENCE, inline)}}`;
    });
  }

  private follow(stack: Stack, target: string, rest: string): unknown {
    const key = `${stack.name} ${target}${rest}`;
    // Terraform refuses a cycle, which is its own to report.
    if (this.resolving.has(key)) return `\${${target}${rest}}`;
    this.resolving.add(key);
    const value = obtain(this.values, key, () => this.valueOf(stack, target, rest));
    this.resolving.delete(key);
    return value;
  }

  private valueOf(stack: Stack, target: string, rest: string): unknown {
    const [root, ...names] = target.split('.');
    const steps = rest.split(/[.[\]]/).filter(Boolean);
    const standIn = (source: unknown): string => `\${${target}${rest} ${contentHash([this.resolve(stack, source)])}}`;

    if (root === 'local') {
      return (
        valueAt(this.resolve(stack, stack.config.locals?.[names[0]]), steps) ?? standIn(stack.config.locals?.[names[0]])
      );
    }
    // A variable may be given another value, and may be a password.
    if (root === 'var') return standIn(stack.config.variable?.[names[0]]?.default);
    if (root === 'data') {
      const source = names[0] === 'terraform_remote_state' && this.outputs.get(steps[1]);
      if (source) return this.resolve(source, source.config.output?.[steps[1]].value);
      const { '//': _comment, depends_on: _order, ...query } = valueAt<Block>(stack.config.data, names) ?? {};
      // The path of a local state differs from one checkout to the next.
      return standIn(names[0] === 'terraform_remote_state' ? undefined : query);
    }

    const resource = this.at(stack, target);
    if (!resource) return `\${${target}${rest}}`;
    const stated = steps.length > 0 ? valueAt(resource.config, steps) : undefined;
    if (stated !== undefined) return this.resolve(stack, stated);
    return `\${${resource.key}${rest}${this.isRenewed(resource) ? ', anew' : ''}}`;
  }
}

function keyAfter(moves: ReadonlyMap<string, string>, stack: string, address: string): string {
  const seen = new Set<string>();
  let key = `${stack} ${address}`;
  while (moves.has(key) && !seen.has(key)) {
    seen.add(key);
    key = `${stack} ${moves.get(key)}`;
  }
  return key;
}
