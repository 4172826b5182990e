import { createHash } from 'node:crypto';
import { ApiObject, type ApiObjectMetadata, Lazy } from 'cdk8s';
import type { Construct } from 'constructs';
import { isMapping } from '../api/collections';
import type { Labels } from '../api/kubernetes';
import { type Phase, phaseAnnotations } from './phases';
import { holdsData } from './removal';
import { protectData } from './removal-policy';

export interface Metadata {
  /** Always given: cdk8s would otherwise derive one from the construct's path. */
  readonly name: string;
  readonly namespace?: string;
  readonly labels?: Labels;
  readonly annotations?: Labels;
}

export interface ObjectProps {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: Metadata;
  readonly [field: string]: unknown;
}

/** The metadata of an object of ours, for one of cdk8s-plus's typed `k8s.Kube*` classes. */
export function metadataIn(phase: Phase, metadata: Metadata): ApiObjectMetadata & Metadata {
  return { ...metadata, annotations: { ...phaseAnnotations(phase), ...metadata.annotations } };
}

/** Adds an object to a phase. With the id `Resource`, users reach it by `ApiObject.of(scope)`. */
export function addObject(scope: Construct, id: string, phase: Phase, props: ObjectProps): ApiObject {
  if (holdsData(props)) protectData(scope);
  return new ApiObject(scope, id, { ...props, metadata: metadataIn(phase, props.metadata) });
}

/** A value, or a function that gives it each time its object is rendered, so that later constructs count. */
export type Late<T extends object | string> = T | (() => T);

/** For a field of an object. Only rendering can read the result, and users' patches apply on top of it. */
export function lazily<T extends object | string>(value: Late<T>): T {
  return typeof value === 'function' ? Lazy.any({ produce: value as () => T }) : value;
}

/** Eight hex digits that depend on plain data, but not on the order of its keys. They end up in objects' names. */
export function contentHash(content: unknown): string {
  const sorted = (_key: string, value: unknown): unknown =>
    isMapping(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
  return createHash('sha256').update(JSON.stringify(content, sorted)).digest('hex').slice(0, 8);
}

/** For a workload's name. cdktf numbers its tokens as they are made, so an unrelated edit would otherwise rerun it. */
export function stableHash(content: object): string {
  return contentHash(JSON.parse(JSON.stringify(content).replace(/TfToken\[[^\]]*\]/g, 'TfToken')));
}

/** The list or map, or nothing if it is empty, so that no empty field is written. */
export function nonEmpty<T extends object>(value: T | undefined): T | undefined {
  return value && Object.keys(value).length > 0 ? value : undefined;
}
