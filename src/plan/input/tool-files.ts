// What lies beside manifests in a folder without being for the cluster.
import { existsSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { isMapping } from '../../api/collections';
import { groupOf } from '../../api/kubernetes';
import { InputError, readStart } from '../../checks/input';
import { parseDocuments } from './documents';

/** Why something is left out. */
export interface Exclusion {
  readonly why: string;
  readonly help?: string;
}

const HELM_HELP = 'plan what the chart makes: "helm template CHART | stowage plan -"';
const KUSTOMIZE_HELP = 'plan what it makes: "kubectl kustomize FOLDER | stowage plan -"';
const KUSTOMIZATION: Exclusion = { why: "it is Kustomize's file", help: KUSTOMIZE_HELP };
const KUSTOMIZATION_NAMES = ['kustomization.yaml', 'kustomization.yml'];

/** The API groups of files that look like objects, but are read by a tool. */
const TOOL_GROUPS = new Map([
  ['backstage.io', 'Backstage'],
  ['deploy.cloud.google.com', 'Cloud Deploy'],
  ['eksctl.io', 'eksctl'],
  ['k3d.io', 'k3d'],
  ['kind.x-k8s.io', 'kind'],
  ['kpt.dev', 'kpt'],
  ['kuttl.dev', 'KUTTL'],
  ['skaffold', 'Skaffold'],
  ['audit.k8s.io', 'kube-apiserver'],
]);

/** Undefined if the document is meant as an object or a list of them, however broken. */
export function foreignDocument(value: unknown): Exclusion | undefined {
  if (Array.isArray(value) && value.some((item) => isMapping(item) && !foreignDocument(item))) return undefined;
  if (!isMapping(value) || !('kind' in value || 'apiVersion' in value)) return { why: 'it has no apiVersion or kind' };

  const [kind, group] = [String(value.kind), groupOf({ apiVersion: String(value.apiVersion) })];
  if (group === 'kustomize.config.k8s.io') return KUSTOMIZATION;
  if (TOOL_GROUPS.has(group)) return { why: `it is ${TOOL_GROUPS.get(group)}'s file` };
  if ('metadata' in value || 'spec' in value) return undefined;
  // A kubeconfig, or the settings of a kubelet or an operator.
  if (/Config(uration)?$/.test(kind)) return { why: `its kind, ${kind}, is a program's settings` };
  // Other formats have a kind too, such as "pipeline" or "compute#instance".
  const hasKind = typeof value.kind === 'string' && /^[A-Z][A-Za-z0-9]*$/.test(kind);
  const hasBoth = 'kind' in value && 'apiVersion' in value;
  return hasKind || hasBoth ? undefined : { why: 'it is not a Kubernetes object' };
}

/** Which files of a tree of folders are a tool's. Enter each folder before you ask about what is in it. */
export class ToolFiles {
  private readonly known = new Map<string, Exclusion>();
  private readonly charts: string[] = [];

  public enter(folder: string): void {
    const note = (path: string, exclusion: Exclusion): unknown => this.known.set(resolve(folder, path), exclusion);
    if (existsSync(join(folder, 'Chart.yaml'))) {
      this.charts.push(join(resolve(folder), '/'));
      note('Chart.yaml', { why: "it is Helm's file", help: HELM_HELP });
      note('templates', { why: "it holds a Helm chart's templates", help: HELM_HELP });
    }
    for (const name of KUSTOMIZATION_NAMES.filter((each) => existsSync(join(folder, each)))) {
      note(name, KUSTOMIZATION);
      // A patch is part of an object, and would be taken for the whole.
      const patch = { why: `it is a patch of ${join(folder, name)}`, help: KUSTOMIZE_HELP };
      patchesOf(join(folder, name)).forEach((path) => note(path, patch));
    }
  }

  /** For what can be told without opening it. */
  public byPath(path: string): Exclusion | undefined {
    return basename(path).startsWith('.') ? { why: 'it is hidden' } : this.known.get(resolve(path));
  }

  /** For a file that could not be read. Undefined if it may be a broken manifest, which must not pass. */
  public unreadable(path: string, fault: InputError): Exclusion | undefined {
    const text = readStart(path);
    if (text.includes('{{') && this.charts.some((chart) => resolve(path).startsWith(chart))) {
      return { why: 'it is a template in a Helm chart', help: HELM_HELP };
    }
    const keys = ['apiVersion', 'kind'];
    const atTop = keys.some((key) => new RegExp(`^${key}\\s*:`, 'm').test(text));
    const anywhere = keys.every((key) => new RegExp(`\\b${key}["']?\\s*:`).test(text));
    if (atTop || anywhere) return undefined;
    return { why: `it shows no Kubernetes object and cannot be read (${fault.message})` };
  }
}

/** The files that a kustomization names as patches. Its faults are Kustomize's to report. */
function patchesOf(path: string): string[] {
  try {
    return [...parseDocuments(readStart(path), path)]
      .map(({ value }) => value)
      .filter(isMapping)
      .flatMap(({ patches, patchesStrategicMerge }) => [patches, patchesStrategicMerge].flat())
      .map((patch) => (isMapping(patch) ? patch.path : patch))
      .filter((patch) => typeof patch === 'string');
  } catch (fault) {
    if (fault instanceof InputError) return [];
    throw fault;
  }
}
