import { cdk, javascript, JsonFile, typescript } from 'projen';

const project = new cdk.JsiiProject({
  name: 'cdk-stowage',
  description: 'Constructs for a batch, tuning and streaming platform on GKE. If it synthesizes, it schedules.',
  keywords: ['cdk8s', 'cdktf', 'gke', 'kueue', 'katib', 'flink', 'karpenter'],
  author: 'The Stowage authors',
  authorAddress: 'https://stowage.example',
  authorOrganization: true,
  repositoryUrl: 'https://stowage.example/cdk-stowage.git',
  license: 'Apache-2.0',
  defaultReleaseBranch: 'main',
  packageManager: javascript.NodePackageManager.NPM,
  minNodeVersion: '20.19.0',

  // Later releases of projen, jsii-rosetta, client-node and google-auth-library need Node 22.
  projenVersion: '0.104.9',
  jsiiVersion: '~5.9.63',
  typescriptVersion: '~5.9.3',
  projenrcTs: true,
  projenrcTsOptions: { runner: typescript.TypeScriptRunner.tsx() },

  peerDeps: [
    'constructs@^10.4.2',
    'cdk8s@^2.70.0',
    'cdk8s-plus-28@^2.5.6',
    'cdktf@^0.21.0',
    '@cdktf/provider-google@^16.11.2',
    '@cdktf/provider-helm@^12.1.2',
  ],
  bundledDeps: [
    'ajv@^8',
    'croner@^9',
    'papaparse@^5',
    'yaml@^2',
    'js-yaml@^4.3.3',
    'fastest-levenshtein@^1',
    'ipaddr.js@^2',
  ],
  devDeps: [
    // Bundled into the command and the controller, so users never install them.
    '@kubernetes/client-node@1.4.0',
    'commander@^14',
    'google-auth-library@10.9.1',
    'pino@^10',
    'prom-client@^15',
    // Build, lint and test.
    '@googleapis/compute@^42',
    '@googleapis/container@^26',
    '@jsii/spec@^1',
    '@swc/core@^1',
    '@swc/jest@^0.2',
    '@types/jest@^30',
    '@types/js-yaml@^4',
    '@types/node@^20',
    '@types/pako@^2',
    '@types/papaparse@^5',
    'cdk8s-cli@^2',
    'cdktf-cli@^0.21.0',
    'esbuild@^0.28',
    'eslint@^9',
    'fast-check@^4',
    'jest@^30',
    'pako@^2',
    'prettier@^3',
    'puppeteer-core@^24',
    'tsx@^4',
    'typescript-eslint@^8',
  ],

  publishToPypi: { distName: 'cdk-stowage', module: 'cdk_stowage' },
  bin: { stowage: 'bundles/stowage.js' },

  // client-node is an ES module, which jsii cannot import. These two folders are bundled instead.
  excludeTypescript: ['src/cli/**', 'src/controller/**'],
  tsconfig: { compilerOptions: { inlineSourceMap: false, inlineSources: false, types: ['node'] } },

  docgen: false,
  eslint: false,
  jest: false,
  github: false,
  release: false,
  depsUpgrade: false,
  sampleCode: false,
  npmignoreEnabled: false,
  gitignore: ['/bundles/', 'dist/', 'cdktf.out/', '*.tfstate', '*.tfstate.*', 'node_modules'],
});

project.addDevDeps('jsii-rosetta@5.9.72');

project.addFields({
  files: ['.jsii', 'bundles', 'lib', 'NOTICE'],
  // `cdk-stowage/k8s` loads no cdktf, so its users need not install it.
  exports: {
    '.': { types: './lib/index.d.ts', default: './lib/index.js' },
    './k8s': { types: './lib/k8s.d.ts', default: './lib/k8s.js' },
    './package.json': './package.json',
    './.jsii': './.jsii',
  },
  typesVersions: { '*': { k8s: ['lib/k8s.d.ts'] } },
  peerDependenciesMeta: {
    cdktf: { optional: true },
    '@cdktf/provider-google': { optional: true },
    '@cdktf/provider-helm': { optional: true },
  },
});

// Type-checks what jsii does not compile. Tests are linted but not type-checked.
new JsonFile(project, 'tsconfig.check.json', {
  obj: {
    extends: './tsconfig.json',
    compilerOptions: {
      noEmit: true,
      rootDir: '.',
      module: 'preserve',
      paths: { 'cdk-stowage': ['./src'], 'cdk-stowage/k8s': ['./src/k8s'] },
    },
    // The fake of Google's APIs is held to Google's own types.
    include: ['src', 'examples', 'scripts', '.projenrc.ts', 'test/support/fake-gke/methods.ts'],
    exclude: [],
  },
});
project.tryRemoveFile('projenrc/tsconfig.json');
project.tryRemoveFile('test/tsconfig.json');
project.tryRemoveFile('.gitattributes');

for (const unused of ['clobber', 'eject', 'compat', 'watch']) {
  project.removeTask(unused);
}

const bundle = project.addTask('bundle', {
  description: 'Bundle the command and the controller',
  exec: 'tsx scripts/bundle.ts',
});
project.compileTask.prependExec('rm -rf lib');
project.compileTask.exec('tsx scripts/prop-shapes.ts');
project.compileTask.spawn(bundle);

const COMPILE = 'tsx scripts/compile-if-stale.ts';
project.setScript('prepare', COMPILE);

const lint = project.addTask('lint', { description: 'Check style, import arrows and types' });
lint.exec('eslint --max-warnings 0 .');
lint.exec('prettier --check --log-level warn "**/*.{ts,js,mjs}"');
lint.exec('tsc --project tsconfig.check.json');

project.addTask('format', {
  description: 'Format all code',
  exec: 'prettier --write --log-level warn "**/*.{ts,js,mjs}"',
});

const docs = project.addTask('docs', { description: 'Generate the API reference' });
docs.exec(COMPILE);
docs.exec('tsx scripts/api-docs.ts');

const baseline = project.addTask('baseline', { description: 'Record the API and output that must not change' });
baseline.exec(COMPILE);
baseline.exec('tsx test/stability/update.ts');

// Not a task, since projen takes a second to start.
project.setScript('start', `${COMPILE} && cd examples/platform && tsx main.ts`);

project.testTask.exec(COMPILE);
project.testTask.spawn(lint);
project.testTask.exec('jest --maxWorkers=100% --selectProjects unit');

for (const suite of ['e2e', 'operators', 'package']) {
  const task = project.addTask(`test:${suite}`, { description: `Run the tests in test/${suite}` });
  task.exec(COMPILE);
  const wrapper = suite === 'package' ? 'bash scripts/install-packages.sh ' : '';
  const workers = suite === 'e2e' ? 2 : 1;
  task.exec(`${wrapper}jest --maxWorkers=${workers} --selectProjects ${suite} --`, { receiveArgs: true });
}

const bench = project.addTask('bench', { description: 'Measure speed, cost and memory' });
bench.exec(COMPILE);
bench.exec('tsx test/bench/main.ts', { receiveArgs: true });

const demo = project.addTask('demo', { description: 'Show the controller at work on a local control plane' });
demo.exec(COMPILE);
demo.exec('tsx test/demo/main.ts');

project.synth();
