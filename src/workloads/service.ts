// What the entries share whose operators build always-on pods from fields of their own.
import type { ClaimTemplate, Container, Labels, ObjectMeta, PodSpec } from '../api/kubernetes';
import type { Affinity } from '../api/placement';
import { describePath, type Path, setAt, valueAt } from './path';
import type { PodSet } from './pod-set';
import type { Slot } from './slot';

export type Resources = Container['resources'];

/** What a container must set itself to meet the restricted Pod Security level. */
export const UNPRIVILEGED = { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } };
export const DEFAULT_SECCOMP = { type: 'RuntimeDefault' };

export function servicePods(role: string, count: number, metadata: ObjectMeta | undefined, spec: PodSpec): PodSet {
  return { role, count, template: { metadata, spec }, alwaysOn: true };
}

export function labelled(metadata: ObjectMeta | undefined, labels: Labels): ObjectMeta {
  return { annotations: metadata?.annotations, labels: { ...metadata?.labels, ...labels } };
}

/** Those of the fields that are set, which the operator copies into its pods. */
export function copied(from: object | undefined, fields: readonly string[]): Partial<PodSpec> {
  return Object.fromEntries(Object.entries(from ?? {}).filter(([field]) => fields.includes(field)));
}

/** @param more Fields of a claim's spec. The size and the class are laid over them. */
export function claim(name: string, storage?: string, storageClassName?: string, more?: object): ClaimTemplate {
  const own = {
    ...(storage && { resources: { requests: { storage } } }),
    ...(storageClassName !== undefined && { storageClassName }),
  };
  return { metadata: { name }, spec: { accessModes: ['ReadWriteOnce'], ...more, ...own } };
}

/** Adds a term that keeps the pods apart from those with these labels. */
export function apart(
  affinity: Affinity | undefined,
  matchLabels: Labels,
  topologyKey: string,
  required = false,
): Affinity {
  const podAffinityTerm = { topologyKey, labelSelector: { matchLabels } };
  const field = `${required ? 'required' : 'preferred'}DuringSchedulingIgnoredDuringExecution` as const;
  const terms = [
    required ? podAffinityTerm : { weight: 100, podAffinityTerm },
    ...(affinity?.podAntiAffinity?.[field] ?? []),
  ];
  return { ...affinity, podAntiAffinity: { ...affinity?.podAntiAffinity, [field]: terms } };
}

/** The slot of a template that may be absent. A new one gets the operator's container, for a CRD may demand one. */
export function templateSlot(draft: object, template: Path, container: string): Slot {
  const at = [...template, 'spec'];
  if (!valueAt(draft, [...at, 'containers'])) setAt(draft, [...at, 'containers'], [{ name: container }]);
  return { at, template };
}

/** Names the first of these settings that the object makes, as a reason to leave it undecided. */
export function unmodelled(object: object, paths: readonly Path[]): string | undefined {
  const isSet = (value: unknown): boolean => (Array.isArray(value) ? value.length > 0 : Boolean(value));
  const found = paths.find((path) => isSet(valueAt(object, path)));
  return found && `the plan cannot tell what ${describePath(found)} does to its pods`;
}
