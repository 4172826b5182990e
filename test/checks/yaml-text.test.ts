import { ApiObject, App, Chart, Yaml } from 'cdk8s';
import { stringify } from 'yaml';
import { ResourceFlavor } from '../../src/k8s';
import { parseDocuments, parseJson } from '../../src/plan/input/documents';
import { ODD_TEXTS } from '../support/odd-texts';

function appWith(...charts) {
  const app = new App();
  for (const id of charts) {
    const chart = new Chart(app, id);
    ['spot', 'gpu'].forEach((name) => new ResourceFlavor(chart, name, { name }));
  }
  return app;
}

test('text comes back from the YAML as it went in', () => {
  const app = appWith('queues');
  new ApiObject(app.charts[0], 'texts', { apiVersion: 'example.com/v1', kind: 'Texts', spec: ODD_TEXTS });
  const [{ value }] = [...parseDocuments(app.synthYaml(), 'all.yaml')].slice(-1);
  expect(value.spec).toEqual(ODD_TEXTS);
});

test("YAML 1.1's merge key and value key are quoted", () => {
  appWith('queues');
  expect(Yaml.stringify(['<<', '='])).toBe('- "<<"\n- "="\n');
});

test('all other text is written as cdk8s writes it', () => {
  appWith('queues');
  const value = { a: ['1', '1.5', '500m', 'yes', 'two\n  lines\n', 3], b: undefined };
  expect(Yaml.stringify(value)).toBe(stringify(value, { keepUndefined: true, lineWidth: 0, version: '1.1' }));
});

test('objects that two plain charts both have get one warning', () => {
  const warn = jest.spyOn(console, 'warn').mockImplementation();
  appWith('one', 'two').synthYaml();
  expect(warn.mock.calls).toEqual([
    [expect.stringMatching(/^warning\[duplicate-object\] two\/spot: .* one\/spot\n.*1 more/)],
  ]);
});

test.each([
  ['{\n"a": 1,\n"b": oops\n}', 3],
  ['[\n1,\n]\n', 3],
  ['{\n"a": 1\n"b": 2}', 3],
  ['{\n"a": [\n\n', 2],
  ['<html>\n', 1],
])('the fault in the JSON %j is on line %d', (text, line) => {
  expect(() => parseJson(text, 'in.json')).toThrow(`in.json:${line}: not JSON`);
});
