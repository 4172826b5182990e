import { readFileSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { App } from 'cdk8s';
import { definePlatform } from '../../../examples/platform/platform';
import { program, runProcess, START_TIMEOUT_MS } from '../support';
import { startCluster } from './cluster';

jest.setTimeout(600_000);

let cluster;
beforeAll(async () => (cluster = await startCluster()), START_TIMEOUT_MS);
afterAll(() => cluster?.stop());

test("the docs' kubectl commands install the example past slow webhooks, and can be run again", async () => {
  const { plane, gateLogs } = cluster;
  const app = new App({ outdir: join(plane.dir, 'dist') });
  definePlatform(app);
  app.synth();

  const page = readFileSync(join(__dirname, '../../../docs/deploying.md'), 'utf8');
  const [, commands] = page.match(/^## kubectl\n[^]*?```sh\n([^]*?)```/m);
  const env = {
    PATH: `${dirname(program('kubectl'))}${delimiter}${process.env.PATH}`,
    KUBECONFIG: plane.kubeconfig,
    HOME: plane.dir,
  };
  const workloads = () =>
    plane.kubectl([
      'get',
      'jobs,experiments,flinkclusters',
      '-A',
      '-l',
      '!stowage.dev/webhook-gate',
      '-o',
      'jsonpath={.items[*].metadata.uid}',
    ]);

  await runProcess('sh', ['-ec', commands], { cwd: plane.dir, env });
  expect(gateLogs).toEqual(Array(2).fill(expect.stringContaining('failed calling webhook')));
  const first = await workloads();
  expect(first.split(' ')).toHaveLength(3);

  await runProcess('sh', ['-ec', commands], { cwd: plane.dir, env });
  expect(gateLogs).toHaveLength(4);
  expect(await workloads()).toBe(first);

  // The commands that ask why a pod waits, with the platform's own record in place of gcloud's answer.
  const troubleshooting = readFileSync(join(__dirname, '../../../docs/troubleshooting.md'), 'utf8');
  const [, asking] = troubleshooting.match(/^```sh\ngcloud .*\n([^]*?)```/m);
  const record = await plane.api.get('/api/v1/namespaces/kube-system/configmaps/stowage-pools');
  writeFileSync(join(plane.dir, 'pools.json'), record.data['pools.json']);
  const stowage = `stowage() { node "${join(__dirname, '../../../bundles/stowage.js')}" "$@"; }`;
  const plan = await runProcess('sh', ['-ec', `${stowage}\n${asking}`], { cwd: plane.dir, env });
  expect(plan).toContain('0 errors, 0 warnings');
  for (const kind of ['Job', 'Experiment', 'FlinkCluster']) expect(plan).toMatch(new RegExp(` ${kind} +placed `));
});
