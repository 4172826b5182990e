// Katib's webhook turns a Job template into Kubernetes' Go type and back, and refuses it if anything was lost on the
// way. This is the part of that type (k8s.io/api v0.34) that templates commonly use; what lies deeper is not checked.
import { isMapping } from '../../api/collections';
import type { Finding } from '../../checks/finding';
import { didYouMean, show } from '../../checks/wording';
import { tryParseQuantity } from '../../scheduling/quantity';

type Fault = Pick<Finding, 'message' | 'help'>;

/** Field names, separated by spaces, under their type. A type that ends in `?` is lost when it is zero or empty. */
type Struct = Record<string, string>;

const STRUCTS: Record<string, Struct | undefined> = {
  Job: { 'string?': 'apiVersion kind', Metadata: 'metadata', JobSpec: 'spec', object: 'status' },
  Metadata: {
    'string?': 'name generateName namespace uid resourceVersion selfLink',
    'string{}?': 'labels annotations',
    'string[]?': 'finalizers',
    'object[]?': 'ownerReferences managedFields',
    'number?': 'generation',
    string: 'creationTimestamp deletionTimestamp',
    number: 'deletionGracePeriodSeconds',
  },
  JobSpec: {
    number:
      'parallelism completions activeDeadlineSeconds backoffLimit backoffLimitPerIndex maxFailedIndexes ' +
      'ttlSecondsAfterFinished',
    boolean: 'manualSelector suspend',
    string: 'completionMode podReplacementPolicy managedBy',
    object: 'podFailurePolicy successPolicy selector',
    PodTemplate: 'template',
  },
  PodTemplate: { Metadata: 'metadata', PodSpec: 'spec' },
  PodSpec: {
    'Container[]': 'containers',
    'Container[]?': 'initContainers',
    'Volume[]?': 'volumes',
    'Toleration[]?': 'tolerations',
    'string{}?': 'nodeSelector',
    'canonical{}?': 'overhead',
    'string?':
      'restartPolicy dnsPolicy serviceAccountName serviceAccount nodeName hostname subdomain schedulerName ' +
      'priorityClassName',
    'boolean?': 'hostNetwork hostPID hostIPC',
    'object[]?':
      'ephemeralContainers imagePullSecrets hostAliases readinessGates topologySpreadConstraints schedulingGates ' +
      'resourceClaims',
    string: 'runtimeClassName preemptionPolicy hostnameOverride',
    number: 'terminationGracePeriodSeconds activeDeadlineSeconds priority',
    boolean: 'automountServiceAccountToken shareProcessNamespace enableServiceLinks setHostnameAsFQDN hostUsers',
    object: 'securityContext affinity dnsConfig os',
    Resources: 'resources',
  },
  Container: {
    string: 'name restartPolicy',
    'string?': 'image imagePullPolicy workingDir terminationMessagePath terminationMessagePolicy',
    'string[]?': 'command args',
    'boolean?': 'stdin stdinOnce tty',
    'EnvVar[]?': 'env',
    'Mount[]?': 'volumeMounts',
    'Port[]?': 'ports',
    'object[]?': 'envFrom resizePolicy restartPolicyRules volumeDevices',
    Probe: 'livenessProbe readinessProbe startupProbe',
    Resources: 'resources',
    object: 'lifecycle securityContext',
  },
  EnvVar: { string: 'name', 'string?': 'value', object: 'valueFrom' },
  Mount: {
    string: 'name mountPath mountPropagation recursiveReadOnly',
    'string?': 'subPath subPathExpr',
    'boolean?': 'readOnly',
  },
  Port: { number: 'containerPort', 'number?': 'hostPort', 'string?': 'name protocol hostIP' },
  Probe: {
    'number?': 'initialDelaySeconds timeoutSeconds periodSeconds successThreshold failureThreshold',
    number: 'terminationGracePeriodSeconds',
    object: 'exec httpGet tcpSocket grpc',
  },
  Resources: { 'quantity{}?': 'requests limits', 'object[]?': 'claims' },
  Toleration: { 'string?': 'key operator value effect', number: 'tolerationSeconds' },
  Volume: {
    string: 'name',
    EmptyDir: 'emptyDir',
    Claim: 'persistentVolumeClaim',
    Nfs: 'nfs',
    object:
      'secret configMap projected downwardAPI csi ephemeral image hostPath gcePersistentDisk awsElasticBlockStore ' +
      'azureDisk azureFile cephfs cinder fc flexVolume flocker gitRepo glusterfs iscsi photonPersistentDisk ' +
      'portworxVolume quobyte rbd scaleIO storageos vsphereVolume',
  },
  EmptyDir: { 'string?': 'medium', canonical: 'sizeLimit' },
  Claim: { string: 'claimName', 'boolean?': 'readOnly' },
  Nfs: { string: 'server path', 'boolean?': 'readOnly' },
};

/** For each struct, the type of each field. */
const FIELDS = new Map(
  Object.entries(STRUCTS).map(([name, struct = {}]) => [
    name,
    new Map(Object.entries(struct).flatMap(([type, fields]) => fields.split(' ').map((field) => [field, type]))),
  ]),
);

/** Whole, and with the largest suffix that leaves it so: what Go writes back. */
function isCanonical(quantity: unknown): boolean {
  const match = typeof quantity === 'string' && /^(0|[1-9]\d*)([mkMGTPE]|[KMGTPE]i|e\d+)?$/.exec(quantity);
  return !!match && (quantity === '0' || Number(match[1]) % (quantity.endsWith('i') ? 1024 : 1000) !== 0);
}

const isZero = (value: unknown): boolean => !value || (typeof value === 'object' && Object.keys(value).length === 0);

/** What the round trip would lose from a value of this type, or could not read. */
export function* jobFaults(value: unknown, type = 'Job', path = ''): Iterable<Fault> {
  if (value === undefined || value === null) return;
  const mustBe = (allowed: string): Fault => ({
    message: `the trial's ${path} is ${show(value)}, but must be ${allowed}`,
    help: String(value).includes('${') ? 'a placeholder can stand only in text' : undefined,
  });

  if (type.endsWith('?')) {
    if (isZero(value)) yield mustBe('left out, as Katib refuses a field that Kubernetes would drop');
    else yield* jobFaults(value, type.slice(0, -1), path);
  } else if (type.endsWith('[]')) {
    if (!Array.isArray(value)) return yield mustBe('a list');
    for (const [index, item] of value.entries()) yield* jobFaults(item, type.slice(0, -2), `${path}[${index}]`);
  } else if (type.endsWith('{}')) {
    if (!isMapping(value)) return yield mustBe('a map');
    for (const [key, item] of Object.entries(value)) yield* jobFaults(item, type.slice(0, -2), `${path}.${key}`);
  } else if (FIELDS.has(type)) {
    yield* isMapping(value) ? structFaults(value, type, path) : [mustBe('a map')];
  } else if (type === 'quantity') {
    if (tryParseQuantity(value) === undefined) yield mustBe('a quantity, such as 500m or 16Gi');
  } else if (type === 'canonical') {
    if (!isCanonical(value)) yield mustBe('a quantity in its shortest whole form, such as "1536Mi" for 1.5Gi');
  } else if (typeof value !== type) {
    yield mustBe({ string: 'text', object: 'a map' }[type] ?? `a ${type}`);
  }
}

function* structFaults(struct: Record<string, unknown>, type: string, path: string): Iterable<Fault> {
  const fields = FIELDS.get(type) ?? new Map<string, string>();
  for (const [name, value] of Object.entries(struct)) {
    const field = path ? `${path}.${name}` : name;
    const fieldType = fields.get(name);
    if (fieldType) yield* jobFaults(value, fieldType, field);
    else yield { message: `a Job has no field ${field}`, help: didYouMean(name, [...fields.keys()]) ?? 'remove it' };
  }
}
