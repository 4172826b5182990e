import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';

const SOURCE = resolve(__dirname, '../../src');
const files = readdirSync(SOURCE, { recursive: true }).filter((file) => file.endsWith('.ts'));

/** `Platform`, `Pool` and `Team` name each other in the public API, so their types cannot go one way. */
const isExcused = (from, to, typeOnly) => typeOnly && [from, to].every((file) => dirname(file) === 'platform');

function importsOf(file) {
  const statements = readFileSync(join(SOURCE, file), 'utf8').matchAll(
    /^(?:im|ex)port (type )?[^;]*? from '(\.[^']*)';/gm,
  );
  return [...statements].flatMap(([, typeOnly, path]) => {
    const target = join(dirname(file), path);
    const found = [`${target}.ts`, `${target}/index.ts`].find((each) => files.includes(each));
    return found && !isExcused(file, found, typeOnly) ? found : [];
  });
}

test('no files of the source import each other in a circle', () => {
  const done = new Set();
  const circles = [];
  function visit(file, above) {
    if (above.includes(file)) circles.push([...above.slice(above.indexOf(file)), file].join(' > '));
    else if (!done.has(file)) importsOf(file).forEach((next) => visit(next, [...above, file]));
    done.add(file);
  }
  ['index.ts', 'cli/main.ts'].forEach((file) => visit(file, []));
  expect(done.size).toBeGreaterThan(0.9 * files.length);
  expect(circles).toEqual([]);
});
