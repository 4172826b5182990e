// The fields of a pod that its PriorityClass and RuntimeClass fill in. The API server refuses a pod that says otherwise.
import { PRIORITY_CLASS_KIND } from '../../../api/built-in';
import { error, type Finding, warning } from '../../../checks/finding';
import { show } from '../../../checks/wording';
import { parseResources } from '../../../scheduling/resources';
import { valuesAt } from '../../fields/values';
import type { Policies } from '../../policies';
import { whyWhole } from '../../whole-input';
import type { Workload } from '../../workload';
import type { Pods } from '../../pods';

export function* priorityConflicts(
  workload: Workload,
  { set, priority }: Pods,
  { objects }: Policies,
): Iterable<Finding> {
  if (priority.value === undefined) return;
  const filled = { priority: priority.value, preemptionPolicy: priority.preempts ? 'PreemptLowerPriority' : 'Never' };
  for (const [field, value] of Object.entries(filled)) {
    const [given = value] = valuesAt(set.template.spec, field);
    if (given === value) continue;
    const source = priority.className ? `PriorityClass ${show(priority.className)}` : 'a pod with no PriorityClass';
    const message = `its pod's ${field} is ${show(given)}, but must be that of ${source}, ${show(value)}`;
    const help = 'remove it, and name a PriorityClass that has that value';
    yield priority.className || whyWhole(objects, PRIORITY_CLASS_KIND)
      ? error('invalid-pod', workload, message, { help })
      : warning('placement-undecided', workload, `${message}, unless the cluster has a default class`, { help });
  }
}

export function* runtimeConflicts(workload: Workload, { set }: Pods, policies: Policies): Iterable<Finding> {
  const { spec } = set.template;
  const runtime = policies.runtimeClassOf(spec);
  if (spec.runtimeClassName && !runtime) return;
  const source = runtime ? `RuntimeClass ${show(spec.runtimeClassName)}` : 'a RuntimeClass, and it names none';

  const [given, fixed] = [spec.overhead, runtime?.overhead?.podFixed].map((each) => parseResources(each));
  const differs = Object.keys({ ...given, ...fixed }).some((resource) => given[resource] !== fixed[resource]);
  if (differs && Object.keys(given).length > 0) {
    yield error('invalid-pod', workload, `its pod's overhead must be that of ${source}`, { help: 'remove it' });
  }
  for (const [key, value] of Object.entries(runtime?.scheduling?.nodeSelector ?? {})) {
    const own = spec.nodeSelector?.[key] ?? value;
    if (own === value) continue;
    const message = `nodeSelector[${show(key)}] is ${show(own)}, but must be that of ${source}, ${show(value)}`;
    yield error('invalid-pod', workload, message, { help: 'remove it' });
  }
}
