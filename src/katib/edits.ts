import { NAMESPACE_KIND } from '../api/built-in';
import { KATIB_INJECTION_LABEL } from '../api/labels';
import { namespaceOf } from '../checks/objects';
import { type EditRules, touches } from '../workloads/edits';
import type { ExperimentSpec } from './spec';

/** What Katib's validating webhook allows. */
export const EXPERIMENT_EDITS: EditRules<ExperimentSpec> = {
  frozen: ['spec'],
  editable: () => ['spec.maxTrialCount', 'spec.parallelTrialCount', 'spec.maxFailedTrialCount'],
  effect: (edit) =>
    touches(edit, 'spec')
      ? { message: 'keeps its trials, with new limits; Katib refuses them once it has ended, unless it can resume' }
      : undefined,
  takesAlong: 'with its trials and their results',
  hasFinalizer: true,
  stuck(experiment, remaining) {
    const home = remaining.find(NAMESPACE_KIND, namespaceOf(experiment))?.object;
    if (!home || home.metadata.labels?.[KATIB_INJECTION_LABEL] === 'enabled') return undefined;
    return {
      message: "its namespace loses Katib's label first, and Katib then refuses to lift its finalizer",
      help: 'this takes two deploys: keep experiments: true on the team in the first',
    };
  },
};
