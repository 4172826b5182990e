// Kubernetes' container and pod types, as they appear when a CRD embeds them.
import { PREFERRED, REQUIRED } from '../../api/built-in';
import * as s from './schema';

export const ATOMIC: s.Schema = { 'x-kubernetes-map-type': 'atomic' };

/** Text fields with these names. A name that ends in `!` is required. */
export function strings(...names: string[]): Record<string, s.Schema> {
  return Object.fromEntries(names.map((name) => [name, s.string()]));
}

export const stringList = s.atomicListOf(s.string());

export const referenceName = s.string({ default: '' });
export const localReference = s.object({ name: referenceName }, ATOMIC);
export const fieldReference = s.object(strings('apiVersion', 'fieldPath!'), ATOMIC);
export const resourceReference = s.object({ ...strings('containerName', 'resource!'), divisor: s.quantity() }, ATOMIC);

const optionalReference = s.object({ name: referenceName, optional: s.boolean() }, ATOMIC);
const keyReference = s.object({ 'key!': s.string(), name: referenceName, optional: s.boolean() }, ATOMIC);
const nameAndValue = s.object(strings('name!', 'value!'));

export const envVar = s.object({
  ...strings('name!', 'value'),
  valueFrom: s.object({
    configMapKeyRef: keyReference,
    secretKeyRef: keyReference,
    fieldRef: fieldReference,
    resourceFieldRef: resourceReference,
    fileKeyRef: s.object(
      { ...strings('key!', 'path!', 'volumeName!'), optional: s.boolean({ default: false }) },
      ATOMIC,
    ),
  }),
});

export const envFrom = s.object({ prefix: s.string(), configMapRef: optionalReference, secretRef: optionalReference });

const expressions = s.atomicListOf(s.labelExpression);
const nodeTerm = s.object({ matchExpressions: expressions, matchFields: expressions }, ATOMIC);
const podTerm = s.object({
  'topologyKey!': s.string(),
  labelSelector: s.labelSelector,
  namespaceSelector: s.labelSelector,
  namespaces: stringList,
  matchLabelKeys: stringList,
  mismatchLabelKeys: stringList,
});
const podAffinity = s.object({
  [REQUIRED]: s.atomicListOf(podTerm),
  [PREFERRED]: s.atomicListOf(s.object({ 'weight!': s.int32(), 'podAffinityTerm!': podTerm })),
});

export const affinity = s.object({
  nodeAffinity: s.object({
    [REQUIRED]: s.object({ 'nodeSelectorTerms!': s.atomicListOf(nodeTerm) }, ATOMIC),
    [PREFERRED]: s.atomicListOf(s.object({ 'weight!': s.int32(), 'preference!': nodeTerm })),
  }),
  podAffinity,
  podAntiAffinity: podAffinity,
});

const handlers = {
  exec: s.object({ command: stringList }),
  tcpSocket: s.object({ host: s.string(), 'port!': s.intOrString() }),
  httpGet: s.object({
    ...strings('scheme', 'host', 'path'),
    'port!': s.intOrString(),
    httpHeaders: s.atomicListOf(nameAndValue),
  }),
};
const hook = s.object({ ...handlers, sleep: s.object({ 'seconds!': s.int64() }) });

export const probe = s.object({
  ...handlers,
  grpc: s.object({ 'port!': s.int32(), service: s.string({ default: '' }) }),
  initialDelaySeconds: s.int32(),
  periodSeconds: s.int32(),
  timeoutSeconds: s.int32(),
  successThreshold: s.int32(),
  failureThreshold: s.int32(),
  terminationGracePeriodSeconds: s.int64(),
});

const profile = s.object(strings('type!', 'localhostProfile'));

/** What both a pod and a container can set. */
const security = {
  runAsUser: s.int64(),
  runAsGroup: s.int64(),
  runAsNonRoot: s.boolean(),
  appArmorProfile: profile,
  seccompProfile: profile,
  seLinuxOptions: s.object(strings('user', 'role', 'type', 'level')),
  windowsOptions: s.object({
    ...strings('gmsaCredentialSpec', 'gmsaCredentialSpecName', 'runAsUserName'),
    hostProcess: s.boolean(),
  }),
};

export const podSecurityContext = s.object({
  ...security,
  ...strings('fsGroupChangePolicy', 'seLinuxChangePolicy', 'supplementalGroupsPolicy'),
  fsGroup: s.int64(),
  supplementalGroups: s.atomicListOf(s.int64()),
  sysctls: s.atomicListOf(nameAndValue),
});

export const hostAlias = s.object({ 'ip!': s.string(), hostnames: stringList });

export const resourceRequirements = s.object({
  requests: s.resourceList(),
  limits: s.resourceList(),
  claims: s.keyedListOf(['name'], s.object(strings('name!', 'request'))),
});

export const volumeMount = s.object({
  ...strings('name!', 'mountPath!', 'subPath', 'subPathExpr', 'mountPropagation', 'recursiveReadOnly'),
  readOnly: s.boolean(),
});

const containerPort = s.object({
  ...strings('name', 'hostIP'),
  'containerPort!': s.int32(),
  hostPort: s.int32(),
  protocol: s.string({ default: 'TCP' }),
});

const restartRule = s.object({
  'action!': s.string(),
  exitCodes: s.object({ 'operator!': s.string(), values: s.setOf(s.int32()) }),
});

export const container = s.object({
  ...strings('name!', 'image', 'imagePullPolicy', 'workingDir', 'restartPolicy'),
  ...strings('terminationMessagePath', 'terminationMessagePolicy'),
  command: stringList,
  args: stringList,
  env: s.keyedListOf(['name'], envVar),
  envFrom: s.atomicListOf(envFrom),
  ports: s.keyedListOf(['containerPort', 'protocol'], containerPort),
  resources: resourceRequirements,
  resizePolicy: s.atomicListOf(s.object(strings('resourceName!', 'restartPolicy!'))),
  restartPolicyRules: s.atomicListOf(restartRule),
  volumeMounts: s.keyedListOf(['mountPath'], volumeMount),
  volumeDevices: s.keyedListOf(['devicePath'], s.object(strings('name!', 'devicePath!'))),
  lifecycle: s.object({ postStart: hook, preStop: hook, stopSignal: s.string() }),
  livenessProbe: probe,
  readinessProbe: probe,
  startupProbe: probe,
  securityContext: s.object({
    ...security,
    privileged: s.boolean(),
    allowPrivilegeEscalation: s.boolean(),
    readOnlyRootFilesystem: s.boolean(),
    procMount: s.string(),
    capabilities: s.object({ add: stringList, drop: stringList }),
  }),
  stdin: s.boolean(),
  stdinOnce: s.boolean(),
  tty: s.boolean(),
});
