// What a namespace's ResourceQuotas and LimitRanges allow of claims. A pod whose claim is refused never starts.
import { CLAIM_KIND } from '../../../api/built-in';
import { groupBy, obtain, sumOf } from '../../../api/collections';
import { error, type Finding, warning } from '../../../checks/finding';
import { namespaceOf } from '../../../checks/objects';
import { counted, show } from '../../../checks/wording';
import { tryParseQuantity } from '../../../scheduling/quantity';
import { formatAmount } from '../../../scheduling/resources';
import { togetherOf } from '../../../workloads/pod-set';
import { valuesAt } from '../../fields/values';
import type { Candidate, Outcomes } from '../../outcome';
import type { Policies } from '../../policies';
import { scopesOf } from './quota-scopes';

/** A line of a quota that counts claims or their size, of one class or of all. */
const STORAGE_KEY = /^(?:(.+)\.storageclass\.storage\.k8s\.io\/|count\/)?(requests\.storage|persistentvolumeclaims)$/;

interface Claims {
  readonly className?: unknown;
  readonly bytes: number;
  readonly count: number;
}

const amountOf = (quantity: unknown): number => Number(tryParseQuantity(quantity) ?? NaN) / 1000;
const sizeOf = (bytes: number): string => formatAmount('memory', bytes);

function claimsOf(claim: unknown, count = 1): Claims {
  const [className] = valuesAt(claim, 'spec.storageClassName');
  return { className, bytes: amountOf(valuesAt(claim, 'spec.resources.requests.storage')[0]) || 0, count };
}

/** Those that its pods name, and those that are made for them. */
function claimsUsedBy([workload, all]: Candidate, { objects }: Policies): { named: Claims[]; made: Claims[] } {
  const names = all.flatMap(({ template }) => valuesAt(template.spec, 'volumes.persistentVolumeClaim.claimName'));
  return {
    named: [...new Set(names)]
      .flatMap((name) => objects.find(CLAIM_KIND, String(name), workload.namespace) ?? [])
      .map(({ object }) => claimsOf(object)),
    made: all.flatMap(({ set, template }) =>
      [...(set.claimTemplates ?? []), ...valuesAt(template.spec, 'volumes.ephemeral.volumeClaimTemplate')].map((each) =>
        claimsOf(each, togetherOf(set)),
      ),
    ),
  };
}

/** The input's claims hold their part of a quota from the start, and those of always-on pods, which must come first, keep theirs. */
export function claimStorageQuotas(candidates: readonly Candidate[], policies: Policies): Outcomes {
  const held = new Map<string, number>();
  const outcomes: Outcomes = new Map();
  const inInput = groupBy(policies.objects.ofKind(CLAIM_KIND), ({ object }) => namespaceOf(object));
  for (const candidate of candidates) {
    const [workload, all] = candidate;
    const { namespace } = workload;
    const { named, made } = claimsUsedBy(candidate, policies);
    const faults = [...outsideLimits(candidate, [...named, ...made], policies)];
    const taken = new Map<string, number>();

    for (const quota of policies.resourceQuotasIn(namespace).filter((each) => scopesOf(each).length === 0)) {
      for (const [key, hard] of Object.entries(quota.spec?.hard ?? {})) {
        const [, ofClass, what] = STORAGE_KEY.exec(key) ?? [];
        if (!what) continue;
        const bySize = what === 'requests.storage';
        const use = (claims: readonly Claims[]): number =>
          sumOf(claims, ({ className, bytes, count }) =>
            ofClass && className !== ofClass ? 0 : count * (bySize ? bytes : 1),
          );
        const own = use(named) + use(made);
        if (own === 0) continue;

        const id = [namespace, quota.metadata.name, key].join();
        const standing = (): number => use((inInput.get(namespace) ?? []).map(({ object }) => claimsOf(object)));
        const total = obtain(held, id, standing) + use(made);
        taken.set(id, total);
        if (total <= amountOf(hard)) continue;

        const describe = (amount: number): string => (bySize ? sizeOf(amount) : counted(amount, 'claim'));
        const beside = total > own ? ` beside the ${describe(total - own)} of others` : '';
        const message = `its volumes take ${describe(own)}${beside}, but ResourceQuota ${show(quota.metadata.name)} has ${key}: ${hard}`;
        // Of claims that are applied together, the API server refuses whichever comes last.
        const isCertain = use(made) > 0 || own > amountOf(hard);
        faults.push(
          isCertain
            ? error('resource-quota-refuses', workload, message)
            : warning('start-undecided', workload, message),
        );
      }
    }
    const finding = faults.find(({ code }) => code !== 'start-undecided') ?? faults[0];
    if (finding) outcomes.set(workload, { diagnosis: { finding } });
    else if (all.every(({ set }) => set.alwaysOn)) taken.forEach((total, id) => held.set(id, total));
  }
  return outcomes;
}

function* outsideLimits([workload]: Candidate, claims: readonly Claims[], policies: Policies): Iterable<Finding> {
  for (const { name, min, max } of policies
    .limitsIn(workload.namespace)
    .filter(({ type }) => type === CLAIM_KIND.kind)) {
    for (const { bytes } of claims.filter((each) => each.bytes > 0)) {
      const [isLow, isHigh] = [bytes < amountOf(min?.storage), bytes > amountOf(max?.storage)];
      if (!isLow && !isHigh) continue;
      const wants = isLow ? `at least ${min?.storage}` : `at most ${max?.storage}`;
      yield error(
        'limit-range-refuses',
        workload,
        `it has a claim of ${sizeOf(bytes)}, but LimitRange ${show(name)} wants ${wants}`,
      );
    }
  }
}
