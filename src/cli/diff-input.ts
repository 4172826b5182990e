// Reads a folder that holds what a program synthesized. What cannot be read is an `InputError`.
import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Manifest } from '../api/kubernetes';
import type { Chart, Output, Stack, TerraformConfig } from '../changes/output';
import { InputError, orInputError, readText } from '../checks/input';
import * as s from '../manifests/crd/schema';
import { toKueueV1beta2 } from '../kueue/v1beta1';
import { parseJson } from '../plan/input/documents';
import { ManifestReader } from '../plan/input/reader';
import { mismatchWith } from '../plan/input/schema';

const MAX_MIB = 64;
/** A bridge's charts are here, in its stack's folder. */
const OWN_CHART = /^\.\/charts\/[\w-]+\/\w+$/;

const block = s.object({});
const blocks = s.mapOf(block);
const SHAPES = {
  manifest: s.object({ 'stacks!': blocks }),
  stack: s.object({
    resource: s.mapOf(blocks),
    data: s.mapOf(blocks),
    module: blocks,
    provider: s.mapOf(s.listOf(block)),
    locals: block,
    variable: blocks,
    output: blocks,
    moved: s.listOf(s.object({ 'from!': s.string(), 'to!': s.string() })),
    import: s.listOf(s.object({ 'to!': s.string() })),
    removed: s.listOf(s.object({ 'from!': s.string() })),
  }),
  object: s.object({
    'apiVersion!': s.string(),
    'kind!': s.string(),
    'metadata!': s.object({ 'name!': s.string(), namespace: s.string(), labels: block, annotations: block }),
  }),
};

export function readOutput(folder: string): Output {
  const names = orInputError(folder, () => statSync(folder)).isDirectory() ? namesIn(folder) : [];
  // It may be one of the two itself.
  const dist =
    !names.includes('dist') && names.some((name) => name.endsWith('.k8s.yaml')) ? folder : join(folder, 'dist');
  const out = names.includes('stacks') && names.includes('manifest.json') ? folder : join(folder, 'cdktf.out');
  if (!existsSync(dist) && !existsSync(out)) {
    throw new InputError(
      `${folder}: holds neither dist/ nor cdktf.out/; pass the folder that the program was synthesized in`,
    );
  }
  const stacks = existsSync(out) ? readStacks(out) : undefined;
  if (!existsSync(dist)) return { name: folder, stacks };
  const reader = new ManifestReader([]);
  reader.read(dist);
  const skipped = reader.findings.map(({ subject, message }) => `${subject}: ${message}`);
  return { name: folder, stacks, manifests: reader.objects.map(({ object }) => object), skipped };
}

function readJson<Value>(path: string, shape: keyof typeof SHAPES): Value {
  const text = readText(path, MAX_MIB);
  let value: unknown;
  try {
    value = parseJson(text, path);
  } catch (fault) {
    // The parser quotes the text around a fault, which may be a Secret's.
    throw fault instanceof InputError
      ? new InputError(fault.message.replace(/(not JSON).*/, '$1; synthesize the program again'))
      : fault;
  }
  const mismatch = mismatchWith(SHAPES[shape], value);
  if (!mismatch) return value as Value;
  throw new InputError(`${path}: ${mismatch.field || 'it'} ${mismatch.rule}; synthesize the program again`);
}

const namesIn = (folder: string): string[] =>
  existsSync(folder)
    ? orInputError(folder, () => readdirSync(folder))
        .filter((name) => !name.startsWith('.'))
        .sort()
    : [];

function readStacks(out: string): Stack[] {
  // A stack that has left the program may have left its folder behind, so the manifest decides.
  const manifest = join(out, 'manifest.json');
  const names = existsSync(manifest)
    ? Object.keys(readJson<{ stacks: object }>(manifest, 'manifest').stacks)
    : namesIn(join(out, 'stacks'));
  // cdktf makes the folder before the program can fail, and a failed synthesis must not pass for an empty one.
  if (names.length === 0) {
    throw new InputError(`${out}: holds no stack; synthesize the program again, or remove the folder`);
  }

  return names.map((name) => {
    const folder = join(out, 'stacks', name);
    const path = join(folder, 'cdk.tf.json');
    if (!existsSync(path) && existsSync(join(folder, 'cdk.tf'))) {
      throw new InputError(`${folder}: holds HCL, which the diff does not read; synthesize without --hcl`);
    }
    const config = readJson<TerraformConfig>(path, 'stack');
    const own = Object.entries(config.resource?.helm_release ?? {}).filter(([, { chart }]) =>
      OWN_CHART.test(String(chart)),
    );
    const charts = new Map(
      own.map(([id, { chart }]) => [`helm_release.${id}`, readChart(join(folder, String(chart)))]),
    );
    return { name, config, charts };
  });
}

function readChart(folder: string): Chart {
  const inner = join(folder, 'charts/objects');
  const template = readText(join(inner, 'templates/objects.yaml'), MAX_MIB);
  const files = namesIn(join(inner, 'objects')).filter((name) => name.endsWith('.json'));
  return {
    objects: files.map((name) => toKueueV1beta2(readJson<Manifest>(join(inner, 'objects', name), 'object'))),
    marker: /__TOKEN_X*/.exec(template)?.[0] ?? '__TOKEN_',
    templates: namesIn(join(folder, 'templates')).map((name) => `templates/${name}`),
  };
}
