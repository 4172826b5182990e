// Wraps objects in a Helm chart that leaves them as they are. They are files that a template reads, not templates, so
// neither Helm nor Terraform interprets them. They sit in a subchart, since Helm then stores them once, not twice.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import type { Manifest } from '../api/kubernetes';
import { jsonForYaml } from '../checks/yaml-text';
import { contentHash } from '../manifests/object';
import { KEEPER_TEMPLATE } from '../manifests/removal';

export const CHART_VERSION = '0.0.0';

/** The value that takes the tokens' texts, as a JSON list in base64. */
export const TOKENS_VALUE = 'global.tokens';

/** Helm keeps each revision of a release in one Secret, which holds 1 MiB. The rest is room for tokens' values. */
export const MAX_RELEASE_BYTES = 1_030_000;

const STRING_TOKEN = /\$\{TfToken\[[\w:.-]+\]\}/g;

/** Helm cuts this text from its output, unless its first character is escaped. */
const NO_VALUE = /<(?=no value>)/g;

export interface HelmChart {
  /** Contents by path. */
  readonly files: Record<string, string>;
  /** The tokens that the chart has markers for, in the order that `TOKENS_VALUE` must list them. */
  readonly tokens: string[];
  readonly hash: string;
  /** About how large Helm's record of the release will be. */
  readonly storedBytes: number;
}

/**
 * @param templates Helm templates to render besides the objects, by path. The keeper among them is left out of the hash:
 * it has work only when the objects change, and a needless upgrade would run a job again that has been cleaned up.
 */
export function helmChart(
  name: string,
  objects: readonly Manifest[],
  templates: Record<string, string> = {},
): HelmChart {
  const documents = objects.map((object) => jsonForYaml(object).replace(NO_VALUE, '\\u003c'));
  const marker = unusedMarker(documents);
  const tokens = [...new Set(documents.flatMap((document) => document.match(STRING_TOKEN) ?? []))];
  const indexes = new Map(tokens.map((token, index) => [token, index]));
  const marked = documents.map((document) =>
    document.replace(STRING_TOKEN, (token) => `${marker}${indexes.get(token)}__`),
  );

  const files: Record<string, string> = {
    'Chart.yaml': chartFile(name),
    ...templates,
    'charts/objects/Chart.yaml': chartFile('objects'),
    'charts/objects/templates/objects.yaml': objectsTemplate(marker),
  };
  marked.forEach((document, index) => {
    files[`charts/objects/objects/${String(index).padStart(5, '0')}.json`] = document;
  });
  const { [KEEPER_TEMPLATE]: _keeper, ...hashed } = files;
  return { files, tokens, hash: contentHash(hashed), storedBytes: storedBytes(name, marked, Object.values(templates)) };
}

export function writeChart({ files }: HelmChart, folder: string): void {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
}

function unusedMarker(documents: readonly string[], marker = '__TOKEN_'): string {
  return documents.some((document) => document.includes(marker)) ? unusedMarker(documents, `${marker}X`) : marker;
}

function chartFile(name: string): string {
  return `apiVersion: v2\nname: ${JSON.stringify(name)}\nversion: ${CHART_VERSION}\n`;
}

function objectsTemplate(marker: string): string {
  return String.raw`{{- $tokens := .Values.${TOKENS_VALUE} | default (b64enc "[]") | b64dec | mustFromJson }}
{{- range $path, $_ := .Files.Glob "objects/*.json" }}
{{- $document := $.Files.Get $path }}
{{- if contains "${marker}" $document }}
{{- range $index, $text := $tokens }}
{{- $escaped := toJson $text | trimPrefix "\"" | trimSuffix "\"" }}
{{- $document = replace (printf "${marker}%d__" $index) $escaped $document }}
{{- end }}
{{- end }}
---
{{ $document }}
{{- end }}
`;
}

/** Helm stores its output and the top chart's templates as JSON, gzipped, in base64. */
function storedBytes(name: string, documents: readonly string[], templates: readonly string[]): number {
  const header = `---\n# Source: ${name}/charts/objects/templates/objects.yaml\n`;
  const manifest = documents.map((document) => `${header}${document}\n`).join('');
  const record = JSON.stringify([...templates.map((template) => Buffer.from(template).toString('base64')), manifest]);
  return Math.ceil((gzipSync(record, { level: 9 }).length * 4) / 3);
}
