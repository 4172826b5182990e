// What a trial's template holds, as far as it can be known for its kind.
import { CONFIG_MAP_KIND } from '../api/built-in';
import { groupBy, isMapping } from '../api/collections';
import type { KubeObject, Labels, Manifest } from '../api/kubernetes';
import type { ObjectSet } from '../checks/objects';
import { expandUnscreened } from '../workloads/expand';
import type { WorkloadKind } from '../workloads/kind';
import type { PodSet } from '../workloads/pod-set';
import { KINDS } from '../workloads/registry';
import { type ConfigMapObject } from './config';
import { readYaml } from './data';
import {
  type ExperimentSpec,
  isRange,
  PLACEHOLDER,
  placeholderOf,
  type TrialSpec,
  type TrialTemplateSpec,
} from './spec';

export const isJob = ({ apiVersion, kind }: TrialSpec): boolean => apiVersion === 'batch/v1' && kind === 'Job';

/** Katib's defaults for the trial's kind, which it applies only to an inline template. */
function defaultsFor({ trialSpec }: TrialTemplateSpec): WorkloadKind['trial'] {
  return KINDS.find(({ kind }) => kind === trialSpec?.kind)?.trial;
}

/** Whether Katib supplies the success and failure conditions. */
export function hasDefaultConditions(template: TrialTemplateSpec): boolean {
  return defaultsFor(template) !== undefined;
}

/** The labels that mark a primary pod. */
export function primaryPodLabels(template: TrialTemplateSpec): Labels {
  const { primaryPodLabels: given = {} } = template;
  return Object.keys(given).length > 0 ? given : (defaultsFor(template)?.primaryPodLabels ?? {});
}

/** Whether pods get the collector. A label that their controller may yet add is taken to match. */
export function mayBePrimary(pods: PodSet, required: Labels, ofExperiment?: Labels): boolean {
  const { template, addedLabels, mayHaveAnyLabel } = pods;
  const labels = { ...template.metadata?.labels, ...addedLabels, ...ofExperiment };
  const fromController = /^(job-name|controller-uid|(batch\.kubernetes\.io|(training|katib)\.kubeflow\.org)\/.*)$/;
  return Object.entries(required).every(([key, value]) =>
    key in labels ? labels[key] === value : mayHaveAnyLabel || fromController.test(key),
  );
}

/** A trial as Katib creates it: beside its Experiment, and named after it with eight random characters. */
export function trialObject(trial: TrialSpec, experiment?: KubeObject): Manifest {
  const { name = 'experiment', namespace } = experiment?.metadata ?? {};
  const metadata = { ...(isMapping(trial.metadata) && trial.metadata), name: `${name}-xxxxxxxx`, namespace };
  return { ...trial, apiVersion: String(trial.apiVersion), kind: String(trial.kind), metadata };
}

/** One pod set for each template of a trial. Undefined for an unknown kind, and for a malformed trial. */
export function trialPods(trial: TrialSpec, experiment?: KubeObject, objects?: ObjectSet): PodSet[] | undefined {
  const { podSets = [] } = expandUnscreened(trialObject(trial, experiment), objects) ?? {};
  const byTemplate = groupBy(podSets, ({ path, role }) => String(path ?? role));
  return podSets.length > 0 ? [...byTemplate.values()].map(([first]) => first) : undefined;
}

/** The template as Katib sees it when it fills in the parameters. Undefined if its ConfigMap is not at hand. */
export function templateText({ trialSpec, configMap }: TrialTemplateSpec, objects: ObjectSet): string | undefined {
  if (trialSpec) return JSON.stringify(trialSpec);
  const { configMapName = '', configMapNamespace, templatePath = '' } = configMap ?? {};
  const text = objects.find<ConfigMapObject>(CONFIG_MAP_KIND, configMapName, configMapNamespace)?.object.data?.[
    templatePath
  ];
  return typeof text === 'string' ? text : undefined;
}

/** The trial's object, with its placeholders still in it. Undefined if it is not at hand, or is not YAML. */
export function trialOf(template: TrialTemplateSpec, objects: ObjectSet): TrialSpec | undefined {
  if (template.trialSpec) return template.trialSpec;
  const text = templateText(template, objects);
  if (text === undefined) return undefined;
  // A placeholder's braces are not valid in YAML's flow style, and Katib parses only after replacing them.
  const names: string[] = [];
  const masked = text.replace(PLACEHOLDER, (_all, name) => `__placeholder_${names.push(name) - 1}__`);
  const trial = readYaml(masked);
  if (typeof trial === 'string') return undefined;
  const inJson = (name: string): string => JSON.stringify(placeholderOf(name)).slice(1, -1);
  return JSON.parse(JSON.stringify(trial).replace(/__placeholder_(\d+)__/g, (_all, index) => inJson(names[index])));
}

/** A reference to the trial's own metadata: the field and, for a label or an annotation, its key. */
export function metadataReference(reference: string): { field: string; key?: string } | undefined {
  const match = /\$\{trialSpec\.([^[}]+)(?:\[(.+)\])?\}/.exec(reference);
  return match ? { field: match[1], key: match[2] } : undefined;
}

/** The values that a reference stands for, with the bounds standing for a range. Undefined if they are not known. */
export function valuesOfReference(
  reference: string,
  { parameters = [] }: ExperimentSpec,
  { metadata }: TrialSpec,
): string[] | undefined {
  const meta = metadataReference(reference);
  if (meta) {
    const value = (meta.field === 'Labels' ? metadata?.labels : metadata?.annotations)?.[meta.key ?? ''];
    return [typeof value === 'string' ? value : meta.field];
  }
  const parameter = parameters.find(({ name }) => name === reference);
  if (!parameter) return undefined;
  const { min = '0', max = '0', list = [] } = parameter.feasibleSpace ?? {};
  return isRange(parameter) ? [min, max] : list;
}
