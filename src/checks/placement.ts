// What the API server asks of taints, tolerations, selectors and affinity. In a custom resource it asks too late.
import { PREFERRED, REQUIRED, TAINT_EFFECTS } from '../api/built-in';
import type {
  Affinity,
  LabelExpression,
  LabelSelector,
  NodeSelectorTerm,
  Placement,
  PodAffinityTerm,
  Taint,
  Toleration,
} from '../api/placement';
import type { FieldChecker } from './fields';
import { LABEL_KEY, LABEL_VALUE } from './syntax';

const SET_OPERATORS = ['In', 'NotIn', 'Exists', 'DoesNotExist'];
const NODE_OPERATORS = [...SET_OPERATORS, 'Gt', 'Lt'];
const WEIGHT = { min: 1, max: 100 };

/** @param prefix Where the fields are, such as `taskManager.`; empty at the top of the props. */
export function checkPlacement(check: FieldChecker, prefix: string, placement: Placement = {}): void {
  check.labels(`${prefix}nodeSelector`, placement.nodeSelector);
  checkTolerations(check, `${prefix}tolerations`, placement.tolerations);
  checkAffinity(check, `${prefix}affinity`, placement.affinity);
  // Any other object would place the pods nowhere in particular.
  const { pool } = placement;
  check.that(!pool || pool.nodeSelector !== undefined, `${prefix}pool`, pool, 'a pool, as addNodePool returns it');
  for (const [key, value] of Object.entries(pool?.nodeSelector ?? {})) {
    const given = placement.nodeSelector?.[key] ?? value;
    check.that(
      given === value,
      `${prefix}nodeSelector["${key}"]`,
      given,
      `"${value}", as the pool has it, or left out`,
    );
  }
}

export function checkTaints(check: FieldChecker, field: string, taints: readonly Taint[] = []): void {
  taints.forEach(({ key, value, effect }, index) => {
    check.text(`${field}[${index}].key`, key ?? '', LABEL_KEY);
    check.text(`${field}[${index}].value`, value, LABEL_VALUE);
    check.oneOf(`${field}[${index}].effect`, effect ?? '', TAINT_EFFECTS);
  });
  const pairs = taints.map(({ key, effect }) => `${key}:${effect}`);
  check.unique(field, pairs);
}

export function checkTolerations(check: FieldChecker, field: string, tolerations: readonly Toleration[] = []): void {
  tolerations.forEach(({ key, operator, value, effect, tolerationSeconds }, index) => {
    const at = `${field}[${index}]`;
    // Kubernetes reads empty text as an absent field.
    check.text(`${at}.key`, key || undefined, LABEL_KEY);
    check.text(`${at}.value`, value, LABEL_VALUE);
    check.oneOf(`${at}.operator`, operator || undefined, ['Equal', 'Exists']);
    check.oneOf(`${at}.effect`, effect || undefined, TAINT_EFFECTS);
    if (!key) check.that(operator === 'Exists', `${at}.operator`, operator, '"Exists" when there is no key');
    if (operator === 'Exists') check.that(!value, `${at}.value`, value, 'left out when the operator is "Exists"');
    if (tolerationSeconds !== undefined) {
      check.that(effect === 'NoExecute', `${at}.effect`, effect, '"NoExecute" when tolerationSeconds is set');
    }
  });
}

export function checkLabelSelector(check: FieldChecker, field: string, selector: LabelSelector = {}): void {
  check.labels(`${field}.matchLabels`, selector.matchLabels);
  checkExpressions(check, `${field}.matchExpressions`, selector.matchExpressions, SET_OPERATORS);
}

function checkExpressions(
  check: FieldChecker,
  field: string,
  expressions: readonly LabelExpression[] = [],
  operators: string[],
): void {
  expressions.forEach(({ key, operator, values = [] }, index) => {
    const at = `${field}[${index}]`;
    check.text(`${at}.key`, key ?? '', LABEL_KEY);
    if (!check.oneOf(`${at}.operator`, operator ?? '', operators)) return;
    if (operator === 'In' || operator === 'NotIn') {
      check.required(`${at}.values`, values, `at least one value for "${operator}"`);
      values.forEach((value, position) => check.text(`${at}.values[${position}]`, value, LABEL_VALUE));
    } else if (operator === 'Gt' || operator === 'Lt') {
      const holds = values.length === 1 && /^-?\d+$/.test(values[0]);
      check.that(holds, `${at}.values`, values, `one whole number for "${operator}"`);
    } else {
      check.that(values.length === 0, `${at}.values`, values, `left out for "${operator}"`);
    }
  });
}

function checkAffinity(check: FieldChecker, field: string, affinity: Affinity = {}): void {
  const nodeTerm = (at: string, term?: NodeSelectorTerm): void =>
    checkExpressions(check, `${at}.matchExpressions`, term?.matchExpressions, NODE_OPERATORS);
  const podTerm = (at: string, term?: PodAffinityTerm): void => {
    check.text(`${at}.topologyKey`, term?.topologyKey ?? '', LABEL_KEY);
    checkLabelSelector(check, `${at}.labelSelector`, term?.labelSelector);
    checkLabelSelector(check, `${at}.namespaceSelector`, term?.namespaceSelector);
  };

  const required = affinity.nodeAffinity?.[REQUIRED];
  const terms = `${field}.nodeAffinity.${REQUIRED}.nodeSelectorTerms`;
  if (required && check.required(terms, required.nodeSelectorTerms, 'at least one term')) {
    required.nodeSelectorTerms.forEach((term, index) => nodeTerm(`${terms}[${index}]`, term));
  }
  affinity.nodeAffinity?.[PREFERRED]?.forEach(({ weight, preference }, index) => {
    check.integer(`${field}.nodeAffinity.${PREFERRED}[${index}].weight`, weight, WEIGHT);
    nodeTerm(`${field}.nodeAffinity.${PREFERRED}[${index}].preference`, preference);
  });
  for (const side of ['podAffinity', 'podAntiAffinity'] as const) {
    affinity[side]?.[REQUIRED]?.forEach((term, index) => podTerm(`${field}.${side}.${REQUIRED}[${index}]`, term));
    affinity[side]?.[PREFERRED]?.forEach(({ weight, podAffinityTerm }, index) => {
      check.integer(`${field}.${side}.${PREFERRED}[${index}].weight`, weight, WEIGHT);
      podTerm(`${field}.${side}.${PREFERRED}[${index}].podAffinityTerm`, podAffinityTerm);
    });
  }
}
