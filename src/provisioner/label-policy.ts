import type { Construct } from 'constructs';
import { PREFERRED, REQUIRED } from '../api/built-in';
import { NODE_CLAIM_NAME_LABEL } from '../api/labels';
import { addPodPolicy } from './pod-policy';

const NAME = 'nodeclaim-name.stowage.dev';
const KEY = `'${NODE_CLAIM_NAME_LABEL}'`;

const inNodeTerm = (term: string): string => `${term}.?matchExpressions.orValue([]).exists(e, e.key == ${KEY})`;

/** Each list in a pod's spec that can name a node label, and the test of one of its items, `t`. */
const USES: Record<string, string> = {
  [`affinity.nodeAffinity.${REQUIRED}.nodeSelectorTerms`]: inNodeTerm('t'),
  [`affinity.nodeAffinity.${PREFERRED}`]: inNodeTerm('t.preference'),
  [`affinity.podAffinity.${REQUIRED}`]: `t.topologyKey == ${KEY}`,
  [`affinity.podAffinity.${PREFERRED}`]: `t.podAffinityTerm.topologyKey == ${KEY}`,
  [`affinity.podAntiAffinity.${REQUIRED}`]: `t.topologyKey == ${KEY}`,
  [`affinity.podAntiAffinity.${PREFERRED}`]: `t.podAffinityTerm.topologyKey == ${KEY}`,
  topologySpreadConstraints: `t.topologyKey == ${KEY}`,
};

function refusal(field: string, uses: string): object {
  return {
    expression: `!(${uses})`,
    message: `spec.${field} uses ${NODE_CLAIM_NAME_LABEL}, which is never a scheduling constraint: select the pool instead`,
  };
}

/** Refuses pods that depend on the claim's label. The controller ignores such pods, but kube-scheduler would not. */
export function addLabelPolicy(scope: Construct): void {
  addPodPolicy(scope, 'LabelPolicy', NAME, ['CREATE', 'UPDATE'], {
    // Only a gated pod's selectors can change, and a pod from before the policy must stay editable.
    matchConditions: [
      { name: 'can-change', expression: "request.operation == 'CREATE' || has(oldObject.spec.schedulingGates)" },
    ],
    validations: [
      refusal('nodeSelector', `${KEY} in object.spec.?nodeSelector.orValue({})`),
      ...Object.entries(USES).map(([field, test]) =>
        refusal(field, `object.spec.?${field.replaceAll('.', '.?')}.orValue([]).exists(t, ${test})`),
      ),
    ],
  });
}
