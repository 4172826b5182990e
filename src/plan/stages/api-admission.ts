// Why the API server would refuse a workload's pods. Their controller then retries for ever, and nothing is Pending.
import { faultsOf } from '../../checks/faults';
import { error, type Finding, Level, warning } from '../../checks/finding';
import { counted, show } from '../../checks/wording';
import { parseResources } from '../../scheduling/resources';
import { validateProblem } from '../../scheduling/validate';
import { isDiagnosis, unlessMalformed } from '../diagnosis';
import { type Outcome } from '../outcome';
import type { Policies } from '../policies';
import { priorityConflicts, runtimeConflicts } from './api-admission/class-fields';
import { limitRangeFaults } from './api-admission/limit-ranges';
import { podSecurityFaults } from './api-admission/pod-security';
import { criticalPriority } from './api-admission/quota-scopes';
import type { Pods } from '../pods';
import { type Workload } from '../workload';
import { checkPod, checkPodResources, containersOf, nonRootContainers } from '../../workloads/pod-checks';
import { resourceQuotaFaults } from './api-admission/resource-quotas';

/** The least memory that a container runtime starts a container with. */
const MIN_MEMORY_BYTES = 6 * 2 ** 20;

export function admitPods(workload: Workload, all: readonly Pods[], policies: Policies): Outcome {
  const found = unlessMalformed(workload, (): Finding[] => {
    const [refusal] = all.flatMap((pods) => invalidFields(workload, pods));
    if (refusal) return [refusal];
    validateProblem({ pools: [], pods: all.map(({ set, template }) => ({ name: set.role, count: 1, template })) });
    const atStart = [...tinyMemory(workload, all), ...all.flatMap((pods) => rootUsers(workload, pods))];
    // A policy that came after a pod does nothing to it.
    if (workload.created) return atStart;
    return [
      ...all.flatMap((pods) => [...limitRangeFaults(workload, pods, policies)]),
      ...all.flatMap((pods) => [...priorityConflicts(workload, pods, policies)]),
      ...all.flatMap((pods) => [...runtimeConflicts(workload, pods, policies)]),
      ...all.flatMap(({ set }) => podSecurityFaults(workload, set, policies)),
      ...resourceQuotaFaults(workload, all, policies),
      ...atStart,
    ];
  });
  if (isDiagnosis(found)) return { diagnosis: found };
  const finding = found.find(({ level }) => level === Level.ERROR);
  if (finding) return { diagnosis: { finding, reportedAt: [workload.subject] } };
  const doubt = found.find(({ code }) => code === 'placement-undecided');
  const advice = found.filter(({ code }) => code !== 'placement-undecided');
  return { advice, diagnosis: doubt && { finding: doubt }, ...criticalPriority(workload, all, policies) };
}

function invalidFields(workload: Workload, { template: { spec } }: Pods): Finding[] {
  return faultsOf(
    (message, help) => error('invalid-pod', workload, message, { help }),
    (check) => [checkPod, checkPodResources].forEach((each) => each(check, spec)),
  );
}

function rootUsers(workload: Workload, { set }: Pods): Finding[] {
  return nonRootContainers(set.template.spec)
    .filter(({ user }) => user === 0)
    .map(({ name }) =>
      error('invalid-pod', workload, `container ${show(name)} has both runAsNonRoot and user 0, so it cannot start`, {
        help: 'set runAsUser to another number',
      }),
    );
}

/** `500m` is half a byte, and `512` is 512 bytes. Kubernetes accepts both. */
function tinyMemory(workload: Workload, all: readonly Pods[]): Finding[] {
  return all.flatMap(({ template }) =>
    containersOf(template.spec).flatMap(({ name, resources }) => {
      const side = (['limits', 'requests'] as const).find((each) => {
        const { memory } = parseResources(resources?.[each]);
        return /^[\d.]+m?$/.test(String(resources?.[each]?.memory)) && memory > 0 && memory < MIN_MEMORY_BYTES;
      });
      if (!side) return [];
      const given = String(resources?.[side]?.memory);
      const number = parseFloat(given);
      const bytes = counted(given.endsWith('m') ? number / 1000 : number, 'byte');
      const message = `${side}.memory of container ${show(name)} is ${given}, which is ${bytes}`;
      const help = `did you mean ${number}${number < 64 && !given.endsWith('m') ? 'Gi' : 'Mi'}?`;
      return side === 'limits'
        ? error('tiny-memory-limit', workload, message, { notes: ['the container cannot start within it'], help })
        : warning('tiny-memory-request', workload, message, { notes: ['no memory is set aside for it'], help });
    }),
  );
}
