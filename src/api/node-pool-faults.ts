// What is wrong with a NodePool that its schema lets through. Synthesis and the controller both refuse by this.
import type { Cron } from 'croner';
import { cronOf } from './cron';
import {
  type BudgetSpec,
  CONSOLIDATE_JOBS_ANNOTATION,
  LIFECYCLE_TTLS,
  NODE_CLASS_KIND,
  type NodePoolObject,
  type NodeRequirementSpec,
  ON_DEMAND_AFTER_ANNOTATION,
  parseDuration,
  ttlAnnotation,
} from './karpenter';
import { CAPACITY_TYPE_LABEL, HOSTNAME_LABEL } from './labels';

export interface Fault {
  readonly message: string;
  readonly help: string;
}

/** A budget's schedule, read in UTC. Throws if it is neither five fields nor a name such as `@daily`. */
export function parseSchedule(schedule: string): Cron {
  if (!/^(@\w+|(\S+\s+){4}\S+)$/.test(schedule.trim())) throw new Error('it does not have five fields');
  return cronOf(schedule);
}

/** What Karpenter allows and our controller does not do. */
export function* unsupportedFields({ spec }: NodePoolObject): Iterable<Fault> {
  if (spec.replicas !== undefined) {
    yield {
      message: `spec.replicas is ${spec.replicas}, but pools of a fixed size are not supported`,
      help: 'remove it, or use a GKE pool with minNodes equal to maxNodes',
    };
  }
  if (spec.disruption?.consolidationPolicy === 'Balanced') {
    yield {
      message: 'spec.disruption.consolidationPolicy is "Balanced", which is not supported',
      help: 'use "WhenEmptyOrUnderutilized" or "WhenEmpty"',
    };
  }
}

/** Whether the pool is for our controller, rather than for one of Karpenter's own providers. */
export function usesGkeNodeClass({ spec }: NodePoolObject): boolean {
  const { group, kind } = spec.template.spec.nodeClassRef;
  return group === NODE_CLASS_KIND.group && kind === NODE_CLASS_KIND.kind;
}

/** What could not work under any controller. */
export function* invalidFields({ metadata, spec }: NodePoolObject): Iterable<Fault> {
  const { requirements, taints = [], startupTaints = [] } = spec.template.spec;
  if (metadata.name.length > 63) {
    yield { message: 'the name is over 63 characters, but becomes a label of each node', help: 'shorten it' };
  }
  for (const key of Object.keys(spec.template.metadata?.labels ?? {})) {
    yield* restrictedKey('spec.template.metadata.labels', key);
  }
  for (const [index, requirement] of requirements.entries()) {
    yield* requirementFaults(`spec.template.spec.requirements[${index}]`, requirement);
  }
  const pairs = [...taints, ...startupTaints].map(({ key, effect }) => `${key}:${effect}`);
  for (const pair of new Set(pairs.filter((each, index) => pairs.indexOf(each) !== index))) {
    yield { message: `taints and startupTaints have "${pair}" more than once`, help: 'keep one' };
  }
  for (const [index, budget] of (spec.disruption?.budgets ?? []).entries()) {
    yield* budgetFaults(`spec.disruption.budgets[${index}]`, budget);
  }
  for (const [resource, limit] of Object.entries(spec.limits ?? {})) {
    if (String(limit).startsWith('-')) {
      yield { message: `spec.limits.${resource} is ${limit}, but must not be negative`, help: 'use 0 for no nodes' };
    }
  }
  yield* annotationFaults(metadata.annotations);
}

function* restrictedKey(field: string, key: string): Iterable<Fault> {
  if (key === HOSTNAME_LABEL || (/^([^/]+\.)?karpenter\.sh\//.test(key) && key !== CAPACITY_TYPE_LABEL)) {
    yield { message: `${field} has the key "${key}", which only the controller may set`, help: 'remove it' };
  }
}

function* requirementFaults(field: string, requirement: NodeRequirementSpec): Iterable<Fault> {
  const { key, operator, values = [], minValues = 1 } = requirement;
  const given = `${field}.values is ${JSON.stringify(values)}`;
  yield* restrictedKey(field, key);
  if (operator === 'In' && values.length < minValues) {
    yield { message: `${given}, but must hold at least ${minValues}`, help: 'add values, or lower minValues' };
  }
  if (['Gt', 'Lt', 'Gte', 'Lte'].includes(operator) && !(values.length === 1 && /^\d+$/.test(values[0]))) {
    yield { message: `${given}, but must be one whole number for "${operator}"`, help: 'write it as ["8"]' };
  }
}

function* budgetFaults(field: string, { schedule, duration }: BudgetSpec): Iterable<Fault> {
  if ((schedule === undefined) !== (duration === undefined)) {
    yield { message: `${field} has only one of schedule and duration`, help: 'set both, or neither' };
  }
  try {
    if (schedule !== undefined) parseSchedule(schedule);
  } catch (error) {
    yield {
      message: `${field}.schedule is "${schedule}", which is not a cron schedule: ${(error as Error).message}`,
      help: 'write it in UTC, such as "0 9 * * mon-fri"',
    };
  }
}

function* annotationFaults(annotations: Record<string, string> = {}): Iterable<Fault> {
  for (const key of [...LIFECYCLE_TTLS.map(({ step }) => ttlAnnotation(step)), ON_DEMAND_AFTER_ANNOTATION]) {
    if (key in annotations && !(parseDuration(String(annotations[key])) > 0)) {
      yield {
        message: `the annotation ${key} is "${annotations[key]}", but must be a duration above zero`,
        help: 'write it with s, m and h, such as "90s" or "1h30m"',
      };
    }
  }
  const consolidateJobs = annotations[CONSOLIDATE_JOBS_ANNOTATION] ?? 'false';
  if (!['true', 'false'].includes(consolidateJobs)) {
    yield {
      message: `the annotation ${CONSOLIDATE_JOBS_ANNOTATION} is "${consolidateJobs}"`,
      help: 'use "true" or "false"',
    };
  }
}
