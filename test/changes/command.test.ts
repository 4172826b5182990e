import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command } from 'commander';
import { stringify } from 'yaml';
import { CapacityType, Checks, Delivery } from '../../src';
import { diffCommand, diffFolders } from '../../src/cli/diff';
import { run } from '../../src/cli/run';
import { object } from '../plan/support';
import { baseProps, synthesize } from './platform';
import { briefs } from './support';

const root = mkdtempSync(join(tmpdir(), 'diff-'));
afterAll(() => rmSync(root, { recursive: true }));
beforeEach(() => jest.spyOn(console, 'warn').mockImplementation());
afterEach(() => jest.restoreAllMocks());

let count = 0;
const fresh = () => join(root, `${count++}`);

function output(edit = (_props) => {}) {
  const props = baseProps();
  edit(props);
  return synthesize(fresh(), props);
}

function folderOf(files) {
  const folder = fresh();
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(join(folder, path, '..'), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

const distOf = (...objects) => folderOf({ 'dist/all.yaml': objects.map((each) => stringify(each)).join('---\n') });

function only(part, folder) {
  const copy = fresh();
  cpSync(join(folder, part), join(copy, part), { recursive: true });
  return copy;
}

async function stowage(...args) {
  const out = jest
    .spyOn(process.stdout, 'write')
    .mockImplementation(() => true)
    .mockClear();
  const errors = jest.spyOn(console, 'error').mockImplementation().mockClear();
  jest.spyOn(process.stdout, 'on').mockReturnThis();
  jest.replaceProperty(process, 'argv', ['node', 'stowage', 'diff', ...args]);
  await run(new Command().addCommand(diffCommand()));
  const status = process.exitCode ?? 0;
  process.exitCode = undefined;
  return { status, out: out.mock.calls.map(([text]) => text).join(''), error: errors.mock.calls.join('\n') };
}

let base;
let drastic;
beforeAll(() => {
  jest.spyOn(console, 'warn').mockImplementation();
  base = output();
  drastic = output((props) => {
    Object.assign(props.pools.general, { minNodes: 4 });
    Object.assign(props.pools.spare, { capacityType: CapacityType.SPOT });
    props.flink.image = 'example.com/clicks:2';
    props.objects.login.stringData.user = 'hunter3';
  });
});

test('two syntheses of one program have no changes, whichever folders they hold', async () => {
  const again = output();
  const { status, out } = await stowage(base, again, '--format', 'json');
  expect([status, JSON.parse(out).changes]).toEqual([0, []]);
  expect(diffFolders(only('dist', base), only('cdktf.out', again)).changes.filter(({ address }) => !address)).toEqual(
    [],
  );
  expect(diffFolders(base, only('dist', again))).toMatchObject({
    changes: [],
    notCompared: [expect.stringContaining('cdktf.out/')],
  });
  expect((await stowage(base, again)).out).toBe('This deploy changes nothing.\n');
});

test('each change is told once, the gravest first, with the cost of a month', async () => {
  const { status, out } = await stowage(base, drastic, '--format', 'json');
  const { changes, monthlyCost, hourlyCost } = JSON.parse(out);
  expect(status).toBe(1);
  expect(changes.slice(0, 2)).toMatchObject([
    { subject: 'Node pool spare', action: 'replace', destructive: true },
    { subject: 'FlinkCluster streaming/clicks', action: 'restart', destructive: false },
  ]);
  expect(Object.keys(briefs(changes))).toHaveLength(changes.length);
  expect(monthlyCost.alwaysOn.change).toBeGreaterThan(500);
  expect(monthlyCost.alwaysOn.change).toBeCloseTo(hourlyCost.alwaysOn.change * 730, 1);
});

test.each(['text', 'json', 'markdown', 'html'])(
  "%s gives the answer first, and none of a Secret's values",
  async (format) => {
    const { out } = await stowage(base, drastic, '--format', format);
    expect(out).toContain('Secret streaming/login');
    expect(out).not.toContain('hunter');
    const answer = out.search(format === 'json' ? '"changes"' : /This deploy is destructive, in 1 of its \d+ changes/);
    expect(answer).toBeGreaterThanOrEqual(0);
    expect(answer).toBeLessThan(out.indexOf('Node pool spare'));
  },
);

test("on the page, a pool's row begins with its name, which heads it on a phone", async () => {
  const { out } = await stowage(base, drastic, '--format', 'html');
  expect(out).toMatch(/<tr ?><td [^>]*data-label="Pool">spare</);
});

test('the charts alone, and the YAML alone, show the same changes to objects', () => {
  const [charts, files] = ['cdktf.out', 'dist'].map((part) =>
    briefs(diffFolders(only(part, base), only(part, drastic)).changes.filter(({ address }) => !address)),
  );
  expect(charts).toEqual(files);
  expect(files['FlinkCluster streaming/clicks']).toBe('restart');
});

test('a quota that shrinks is harmless, until a workload no longer fits in it', async () => {
  const shrunk = (percent) =>
    output((props) => {
      props.teams.etl.percent.spot = percent;
      props.teams.etl.borrow = false;
      props.jobs.rollup.pods = 12;
      props.cluster = undefined;
      if (percent < 20) props.finish.push((platform) => Checks.of(platform).acknowledge('exceeds-quota', 'meant'));
    });
  const before = shrunk(50);
  const { status, out } = await stowage(before, shrunk(40));
  expect([status, out]).toEqual([
    0,
    expect.stringMatching(/ClusterQueue etl: its quota shrinks;.*\n +spot: [\d.]+ CPU → [\d.]+ CPU/),
  ]);

  const { changes, workloads } = diffFolders(before, shrunk(15));
  expect(changes[0]).toMatchObject({
    destructive: true,
    message: expect.stringMatching(/below what Job etl\/rollup-\w+ needs/),
  });
  expect(workloads).toContainEqual({
    before: expect.objectContaining({ verdict: 'placed' }),
    after: expect.objectContaining({ verdict: 'impossible' }),
  });
});

test("a provisioner's nodes drift when its template changes or its class stops offering them, and not for a limit", () => {
  const drift = (edit) =>
    diffFolders(
      base,
      output((props) => Object.assign(props.pools.spot, edit)),
    ).changes.find(({ subject }) => subject === 'NodePool spot');
  expect(drift({ maxNodes: 9 }).action).toBe('update');
  expect(drift({ machineTypes: ['n2d-standard-16'] })).toMatchObject({
    action: 'restart',
    message: expect.stringContaining('its nodes of spot-c3-highcpu-22 in us-central1-a'),
  });
});

test('handing a platform to GitOps in one step uninstalls it', () => {
  const { changes } = diffFolders(
    base,
    output((props) => (props.cluster.delivery = Delivery.GITOPS)),
  );
  expect(briefs(changes)).toMatchObject({
    'Helm release stowage-workloads': 'delete!!',
    'FlinkCluster streaming/clicks': 'delete!',
  });
});

test('an edit of the YAML alone is seen beside unchanged charts, however the file is saved', () => {
  const copy = fresh();
  cpSync(base, copy, { recursive: true });
  const path = join(
    copy,
    'dist',
    readdirSync(join(copy, 'dist')).find((name) => name.includes('workloads')),
  );
  writeFileSync(
    path,
    `\uFEFF# edited\n---\n${readFileSync(path, 'utf8').replace('clicks:1', 'clicks:2')}`.replaceAll('\n', '\r\n'),
  );
  expect(briefs(diffFolders(base, copy).changes)).toEqual({ 'FlinkCluster streaming/clicks': 'restart' });
});

test("users' text stays text, and a comment stays within GitHub's limit", async () => {
  const name = '<b>x</b>|[y](z)@all\n# w';
  const hostile = (index) => object('example.com/v1', 'Thing', `${name}${index}`, { spec: { index } });
  const [old, now] = [distOf(...Array.from({ length: 2000 }, (_, index) => hostile(index))), distOf()];
  const { out } = await stowage(old, now, '--format', 'markdown');
  expect(out).not.toMatch(/<b>|\[y\]|@all|^# w/m);
  expect(out).toMatch(/And \d+ more changes/);
  expect(out.length).toBeLessThan(65_536);
  expect((await stowage(distOf(hostile(0)), now, '--format', 'html')).out).not.toContain('<b>x');
});

const STACK = 'cdktf.out/stacks/a/cdk.tf.json';

test.each([
  [() => join(root, 'absent'), 'no such file or directory'],
  [() => folderOf({ 'cdk8s.yaml': 'language: typescript' }), 'holds neither dist/ nor cdktf.out/'],
  [() => folderOf({ 'cdktf.out/.keep': '' }), 'holds no stack'],
  [() => folderOf({ 'cdktf.out/stacks/a/cdk.tf': '' }), 'without --hcl'],
  [() => folderOf({ [STACK]: '{"password": hunter2}' }), /cdk.tf.json:1: not JSON; synthesize the program again$/],
  [() => folderOf({ [STACK]: '{"resource": []}' }), 'resource must be object'],
  [
    () => folderOf({ [STACK]: '{"resource": {"helm_release": {"a": {"chart": "./charts/a/0a1b2c3d"}}}}' }),
    'no such file',
  ],
  [() => folderOf({ 'dist/a.yaml': 'apiVersion: v1\nkind: [' }), 'a.yaml'],
])('bad input %# ends with status 2', async (make, message) => {
  expect(await stowage(base, make())).toEqual({ status: 2, out: '', error: expect.stringMatching(message) });
});

test.each(['dist', 'cdktf.out'])('%s itself may be given', (part) => {
  const direct = diffFolders(join(base, part), join(drastic, part)).changes;
  expect(direct).not.toEqual([]);
  expect(direct).toEqual(diffFolders(only(part, base), only(part, drastic)).changes);
});
