// The trial's template, and the parameters that are pasted into it.
import { CONFIG_MAP_KIND, RBAC_GROUP } from '../../api/built-in';
import { groupOf, type KubeObject } from '../../api/kubernetes';
import { faultsOf } from '../../checks/faults';
import type { FieldChecker } from '../../checks/fields';
import { error, type Finding, warning } from '../../checks/finding';
import { didYouMean, listOf, show } from '../../checks/wording';
import { trialResourceOf, watchedKinds } from '../config';
import { mapsIn } from '../data';
import { CONTROLLER } from '../names';
import { PLACEHOLDER, placeholderOf } from '../spec';
import { hasDefaultConditions, metadataReference, templateText } from '../trial';
import type { Subject } from './subject';

const TEMPLATE = 'spec.trialTemplate';
const METADATA_FIELDS = ['Name', 'Namespace', 'Kind', 'APIVersion'];

/** What the architecture searches hand to each trial. */
const ARCHITECTURE_OUTPUTS = new Map([
  ['darts', ['algorithm-settings', 'search-space', 'num-layers']],
  ['enas', ['architecture', 'nn_config']],
]);

export function* trialTemplate(experiment: Subject): Iterable<Finding> {
  yield* faultsOf(
    (message, help) => error('invalid-trial-template', experiment, message, { help }),
    (check) => checkTemplate(check, experiment),
  );
}

type ClusterRole = KubeObject & { readonly rules?: { readonly apiGroups?: unknown; readonly verbs?: unknown }[] };

export function* trialKind(experiment: Subject): Iterable<Finding> {
  const { config, objects, trial: { apiVersion, kind } = {} } = experiment;
  if (!config || typeof apiVersion !== 'string' || typeof kind !== 'string') return;
  const help = `give Katib trialKinds: [{ apiVersion: "${apiVersion}", kind: "${kind}" }]`;
  const watched = watchedKinds(config);
  if (!watched.includes(trialResourceOf({ apiVersion, kind }))) {
    return yield error('trial-kind-not-watched', experiment, `Katib does not watch ${kind} of ${apiVersion}`, {
      notes: [`it watches ${listOf(watched, 'and')}`, 'a trial of any other kind never finishes'],
      help,
    });
  }

  const role = objects.find<ClusterRole>({ group: RBAC_GROUP, kind: 'ClusterRole' }, CONTROLLER);
  const covers = (list: unknown, wanted: string): boolean =>
    [list].flat().some((each) => each === wanted || each === '*');
  const mayCreate = mapsIn(role?.object.rules).some(
    ({ apiGroups, verbs }) => covers(apiGroups, groupOf({ apiVersion })) && covers(verbs, 'create'),
  );
  // Only a warning, since another role may grant it.
  if (role && !mayCreate) {
    yield warning('trial-kind-not-granted', experiment, `ClusterRole "${CONTROLLER}" may not create ${kind}`, { help });
  }
}

function checkTemplate(check: FieldChecker, { template, trial, objects }: Subject): void {
  const { trialSpec, configMap } = template;
  if (!trialSpec === !configMap) {
    const found = trialSpec ? 'both trialSpec and' : 'neither trialSpec nor';
    return check.fail(`${TEMPLATE} has ${found} configMap`, 'give it exactly one of the two');
  }
  if (!hasDefaultConditions(template)) {
    const allowed = `a GJSON expression, since Katib has none for ${configMap ? 'a template in a ConfigMap' : 'this kind'}`;
    check.required(`${TEMPLATE}.successCondition`, template.successCondition, allowed);
    check.required(`${TEMPLATE}.failureCondition`, template.failureCondition, allowed);
  }
  if (configMap && !trial) {
    const { configMapName = '', configMapNamespace, templatePath } = configMap;
    const found = objects.find(CONFIG_MAP_KIND, configMapName, configMapNamespace);
    if (found) {
      check.fail(`${found.subject} has no YAML object under ${show(templatePath)}`, 'correct the key or its text');
    }
  }
  if (!trial) return;
  check.required("the trial's apiVersion", trial.apiVersion, 'set');
  check.required("the trial's kind", trial.kind, 'set');
  for (const field of ['name', 'namespace'] as const) {
    const value = trial.metadata?.[field];
    check.that(!value, `the trial's metadata.${field}`, value, 'left out, since Katib sets it');
  }
}

export function* trialParameters(experiment: Subject): Iterable<Finding> {
  const faults = faultsOf(
    (message, help) => error('invalid-trial-parameter', experiment, message, { help }),
    (check) => checkTrialParameters(check, experiment),
  );
  yield* faults;
  if (faults.length > 0) return;

  const { template, objects } = experiment;
  const declared = template.trialParameters ?? [];
  const unreferenced = suggestedNames(experiment)?.filter((name) => !declared.some((each) => each.reference === name));
  for (const name of unreferenced ?? []) {
    yield error('parameter-unused', experiment, `no trial parameter refers to ${show(name)}`, {
      notes: ['Katib accepts this, and then cannot create any trial'],
      help: 'pass it to the trial, or remove it',
    });
  }

  const text = templateText(template, objects);
  if (text === undefined) return;
  const names = declared.map(({ name = '' }) => name);
  const used = new Set([...text.matchAll(PLACEHOLDER)].map(([, name]) => name));
  const absent = names.filter((name) => !used.has(name));
  const undeclared = [...used].filter((name) => !names.includes(name));
  for (const name of undeclared) {
    yield error('placeholder-undeclared', experiment, `the trial uses ${placeholderOf(name)}, which is not declared`, {
      help: didYouMean(name, absent) ?? 'add it to the parameters',
    });
  }
  // A misspelt placeholder is one cause, and was reported above.
  for (const name of absent.filter((each) => !undeclared.some((other) => didYouMean(other, [each])))) {
    yield error('parameter-unused', experiment, `the trial does not use parameter ${show(name)}`, {
      help: `write its placeholder, ${placeholderOf(name)}, into the trial, or remove it`,
    });
  }
  if (/\$\{trialSpec\./.test(text)) {
    yield warning(
      'placeholder-not-replaced',
      experiment,
      'the trial holds ${trialSpec...}, which Katib leaves as it is',
      {
        help: "declare a parameter that refers to it, such as Parameter.fromTrial, and use that one's placeholder",
      },
    );
  }
}

/** The names that the algorithm gives values for. Undefined if they are not known. */
function suggestedNames({ spec }: Subject): string[] | undefined {
  if (spec.parameters?.length) return [...new Set(spec.parameters.map(({ name = '' }) => name))];
  return spec.nasConfig && ARCHITECTURE_OUTPUTS.get(spec.algorithm?.algorithmName ?? '');
}

function checkTrialParameters(check: FieldChecker, experiment: Subject): void {
  const { template, trial } = experiment;
  const declared = template.trialParameters ?? [];
  const suggested = suggestedNames(experiment);
  check.unique(
    `${TEMPLATE}.trialParameters[].name`,
    declared.map(({ name = '' }) => name),
  );
  check.unique(
    `${TEMPLATE}.trialParameters[].reference`,
    declared.map(({ reference = '' }) => reference),
  );

  for (const { name = '', reference = '' } of declared) {
    // Katib looks for the placeholder in JSON, where Go has escaped these.
    check.that(!/[{}"\\<>&\n]/.test(name), "a trial parameter's name", name, 'free of braces, quotes and <>&\\');
    const field = `the reference of trial parameter ${show(name)}`;
    const meta = metadataReference(reference);
    if (!meta) {
      if (suggested) check.oneOf(field, reference, suggested);
    } else if (meta.key === undefined || !['Labels', 'Annotations'].includes(meta.field)) {
      const allowed = `one to ${METADATA_FIELDS.join(', ')}, Labels[key] or Annotations[key]`;
      check.that(METADATA_FIELDS.includes(meta.field), field, reference, allowed);
    } else if (trial) {
      const where = meta.field === 'Labels' ? 'labels' : 'annotations';
      const holds = trial.metadata?.[where]?.[meta.key] !== undefined;
      check.that(holds, field, reference, `to one of the ${where} in the template's own metadata`);
    }
  }
}
