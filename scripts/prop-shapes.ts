// Turns the jsii assembly into the table by which src/checks/shapes.ts checks props at run time.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type { Assembly, InterfaceType, Property, TypeReference } from '@jsii/spec';
import type { Shape, Shapes } from '../src/checks/shapes';

const { types = {} }: Assembly = JSON.parse(readFileSync('.jsii', 'utf8'));
// The assembly names an enum's members, but only the compiled code has their values.
const library = createRequire(__filename)('../lib');

function shapeOf(reference: TypeReference): Shape {
  if ('collection' in reference) {
    return { kind: reference.collection.kind, of: shapeOf(reference.collection.elementtype) };
  }
  if ('primitive' in reference) {
    const checked = (['string', 'number', 'boolean'] as const).find((kind) => kind === reference.primitive);
    return { kind: checked ?? 'any' };
  }
  if (!('fqn' in reference)) return { kind: 'any' };

  const name = reference.fqn.slice(reference.fqn.lastIndexOf('.') + 1);
  const type = types[reference.fqn];
  if (/^constructs\.I?Construct$/.test(reference.fqn)) return { kind: 'construct' };
  if (reference.fqn.startsWith('constructs.')) return { kind: 'interface', name };
  if (!type) {
    return ['cdk8s.Size', 'cdk8s.Duration'].includes(reference.fqn) ? { kind: 'class', name } : { kind: 'any' };
  }
  if (type.kind === 'enum') return { kind: 'enum', name, members: library[name] };
  return { kind: type.kind === 'interface' && type.datatype ? 'struct' : type.kind, name };
}

function propertiesOf({ interfaces = [], properties = [] }: InterfaceType): Property[] {
  return [...interfaces.flatMap((parent) => propertiesOf(types[parent] as InterfaceType)), ...properties];
}

const shapes: Shapes = { constructs: {}, structs: {}, methods: {} };
for (const type of Object.values(types)) {
  if (type.kind === 'class') {
    const props = type.initializer?.parameters?.find(({ name }) => name === 'props');
    if (props) shapes.constructs[type.fqn] = shapeOf(props.type);
    for (const { name: method, parameters = [] } of type.methods ?? []) {
      shapes.methods[`${type.name}.${method}`] = parameters.map(({ name, optional, variadic, type: of }) => {
        return { name, shape: shapeOf(of), optional, variadic };
      });
    }
  } else if (type.kind === 'interface' && type.datatype) {
    const fields = propertiesOf(type).map(({ name, optional, type: of }) => [name, { shape: shapeOf(of), optional }]);
    shapes.structs[type.name] = Object.fromEntries(fields);
  }
}
mkdirSync('bundles', { recursive: true });
writeFileSync('bundles/prop-shapes.json', JSON.stringify(shapes));
