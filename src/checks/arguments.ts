// JavaScript and tsx check no argument, and one of the wrong type would end in a TypeError from deep in the library.
import { propShapes } from './built';
import { FieldChecker } from './fields';
import { ShapeChecker } from './shapes';

type Method = (...values: unknown[]) => unknown;

/**
 * Has the methods of these classes say which argument is wrong, and what it must be. Arguments are looked at only after
 * a TypeError, so a call that works with a loose type, such as a number as text, goes on working.
 */
export function explainArguments(library: object): void {
  for (const [className, type] of Object.entries(library).filter(([, each]) => typeof each === 'function')) {
    for (const holder of [type, type.prototype]) {
      for (const [name, { value }] of Object.entries(Object.getOwnPropertyDescriptors(holder))) {
        if (typeof value === 'function' && name !== 'constructor') {
          holder[name] = explaining(`${className}.${name}`, value);
        }
      }
    }
  }
}

function explaining(title: string, method: Method): Method {
  return function (this: unknown, ...values) {
    try {
      return method.apply(this, values);
    } catch (fault) {
      if ((fault as Error | undefined)?.name === 'TypeError') refuseArguments(title, values, fault);
      throw fault;
    }
  };
}

/** Throws at the first argument that is not of its declared type. */
function refuseArguments(title: string, values: readonly unknown[], cause: unknown): void {
  const shapes = propShapes();
  const check = new FieldChecker((message) => {
    throw new TypeError(`${title}: ${message}`, { cause });
  });
  const checker = new ShapeChecker(shapes, check, () => undefined);
  shapes.methods[title]?.forEach(({ name, shape, optional, variadic }, index) => {
    const value = variadic ? values.slice(index) : values[index];
    if (!optional || value !== undefined) checker.visit(name, value, variadic ? { kind: 'array', of: shape } : shape);
  });
}
