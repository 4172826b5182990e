// The fields that are read from claims, volumes and classes. Every other field is left to the API server.
import type { KubeObject, ResourceList } from '../../api/kubernetes';
import type { LabelSelector, NodeSelectorTerm } from '../../api/placement';
import type { StorageClass } from '../../catalog/storage';
import { hasToken } from '../../checks/syntax';
import { show } from '../../checks/wording';
import * as s from '../../manifests/crd/schema';
import { faultsIn, fieldAt } from '../../manifests/crd/screen';
import { open } from '../../workloads/schema';

export const VOLUME = { group: '', kind: 'PersistentVolume' };
export const STORAGE_CLASS = { group: 'storage.k8s.io', kind: 'StorageClass' };

interface CommonSpec {
  readonly storageClassName?: string;
  readonly accessModes?: string[];
  readonly volumeMode?: string;
}

export interface ClaimSpec extends CommonSpec {
  readonly resources?: { readonly requests?: ResourceList };
  readonly selector?: LabelSelector;
  readonly volumeName?: string;
  readonly dataSource?: object;
  readonly dataSourceRef?: object;
}

/** As a pod or a PersistentVolume has it. */
export interface VolumeSource {
  readonly csi?: {
    readonly driver?: string;
    readonly volumeHandle?: string;
    readonly volumeAttributes?: Record<string, unknown>;
  };
  readonly gcePersistentDisk?: { readonly pdName?: string; readonly readOnly?: boolean };
}

export interface ClaimObject extends KubeObject {
  readonly spec?: ClaimSpec;
  readonly status?: { readonly phase?: string };
}

export interface VolumeObject extends KubeObject {
  readonly spec: CommonSpec &
    VolumeSource & {
      readonly capacity?: ResourceList;
      readonly claimRef?: { readonly namespace?: string; readonly name?: string };
      readonly nodeAffinity?: { readonly required?: { readonly nodeSelectorTerms?: NodeSelectorTerm[] } };
    };
}

export type ClassObject = KubeObject & StorageClass;

const common = {
  storageClassName: s.string(),
  accessModes: s.listOf(s.oneOf(['ReadWriteOnce', 'ReadOnlyMany', 'ReadWriteMany', 'ReadWriteOncePod'])),
  volumeMode: s.oneOf(['Filesystem', 'Block']),
};
const expressions = (...more: string[]): s.Schema =>
  s.listOf(
    open({
      'key!': s.string(),
      'operator!': s.oneOf(['In', 'NotIn', 'Exists', 'DoesNotExist', ...more]),
      values: s.listOf(s.string()),
    }),
  );
const nodeTerm = open({ matchExpressions: expressions('Gt', 'Lt'), matchFields: expressions() });
const topology = open({ 'key!': s.string(), 'values!': s.listOf(s.string()) });

export const CLAIM_SHAPE = open({
  spec: open({
    ...common,
    volumeName: s.string(),
    selector: open({ matchLabels: s.stringMap(), matchExpressions: expressions() }),
  }),
});
export const VOLUME_SHAPE = open({
  'spec!': open({ ...common, nodeAffinity: open({ required: open({ nodeSelectorTerms: s.listOf(nodeTerm) }) }) }),
});
export const CLASS_SHAPE = open({
  'provisioner!': s.string(),
  parameters: s.stringMap(),
  volumeBindingMode: s.oneOf(['Immediate', 'WaitForFirstConsumer']),
  allowedTopologies: s.listOf(open({ matchLabelExpressions: s.listOf(topology) })),
});

/** The first field of an object that the API server would refuse, in words. */
export function misshapen(shape: s.Schema, object: object): string | undefined {
  const fault = faultsIn(shape, object).find(({ data }) => typeof data !== 'string' || !hasToken(data));
  if (!fault) return undefined;
  const { keyword, instancePath, params, data, message } = fault;
  if (keyword === 'required') return `${fieldAt(instancePath, params.missingProperty)} is missing`;
  const allowed = keyword === 'enum' ? `must be one of ${params.allowedValues.join(', ')}` : message;
  return `${fieldAt(instancePath)} is ${show(data)}, but ${allowed}`;
}

export function isDefaultClass({ metadata }: Pick<KubeObject, 'metadata'>): boolean {
  const prefixes = ['storageclass.kubernetes.io', 'storageclass.beta.kubernetes.io'];
  return prefixes.some((prefix) => metadata?.annotations?.[`${prefix}/is-default-class`] === 'true');
}
