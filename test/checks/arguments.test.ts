import { Testing } from 'cdk8s';
import { MetricsCollector, Parameter, Phases, Plan, Prices, Replay, SearchAlgorithm, Volume } from '../../src/k8s';

test.each([
  [
    () => Volume.emptyDir('scratch', { sizeLimit: '1Gi' }),
    'Volume.emptyDir: options.sizeLimit is "1Gi", but must be of type Size, such as Size.gibibytes(16)',
  ],
  [() => Parameter.discrete('layers', 3), 'Parameter.discrete: values is 3, but must be a list'],
  [() => SearchAlgorithm.hyperband(), 'SearchAlgorithm.hyperband: options is missing, but must be an object'],
  [() => MetricsCollector.custom({ image: 'a', envFromSecrets: 'keys' }), 'options.envFromSecrets is "keys", but'],
  [() => Prices.fromFile(undefined), 'Prices.fromFile: path is missing, but must be text'],
  [() => Phases.assign('chart', 'crds'), 'Phases.assign: scope is "chart", but must be a construct'],
  [() => Plan.of({ app: Testing.app() }), /^Plan.of: scope is .*, but must be a construct, such as an App or a Chart/],
  [() => Replay.of({}), /^Replay.of: scope is .*, but must be a construct/],
])('an argument of the wrong type is named: %s', (call, message) => {
  expect(call).toThrow(message);
});

test('a loose type that works is left alone', () => {
  expect(Parameter.discrete('layers', ['2', '4'])._spec.feasibleSpace.list).toEqual(['2', '4']);
});

test("a TypeError of the user's own is passed on", () => {
  const chart = Testing.chart();
  chart.node.findAll = () => undefined.length;
  expect(() => Phases.assign(chart, 'crds')).toThrow('Cannot read properties of undefined');
});
