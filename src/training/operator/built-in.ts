import { Size } from 'cdk8s';
import { k8s } from 'cdk8s-plus-28';
import type { Construct } from 'constructs';
import { WEBHOOK_GROUP } from '../../api/built-in';
import { addSystemNamespace, Controller, type ControllerOptions } from '../../manifests/controller';
import { addCrd } from '../../manifests/crd/definition';
import { allow, EDIT, READ, STATUS } from '../../manifests/identity';
import { addObject, metadataIn } from '../../manifests/object';
import { Phase } from '../../manifests/phases';
import { kubebuilderWebhook } from '../../manifests/webhooks';
import { JOB_SET_NAME_LABEL } from '../../workloads/kinds/job-set';
import { JOB_SET_CRD } from '../crd';

const VERSION = 'v0.12.0';

// The controller runs with no configuration file, and expects these names and ports.
const SERVICE = 'jobset-webhook-service';
const SECRET = 'jobset-webhook-server-cert';
const MUTATING = 'jobset-mutating-webhook-configuration';
const VALIDATING = 'jobset-validating-webhook-configuration';
const PORTS = { health: 8081, metrics: 8443, webhook: 9443 };

const CLUSTER_RULES = [
  allow(EDIT, JOB_SET_CRD.group, ['jobsets']),
  allow(STATUS, JOB_SET_CRD.group, ['jobsets/status']),
  allow(['update'], JOB_SET_CRD.group, ['jobsets/finalizers']),
  allow(EDIT, 'batch', ['jobs']),
  allow(STATUS, 'batch', ['jobs/status']),
  allow(EDIT, '', ['services']),
  allow([...READ, 'create'], '', ['persistentvolumeclaims']),
  ...['', 'events.k8s.io'].map((group) => allow(['create', 'update', 'patch', 'watch'], group, ['events'])),

  // To keep each Job in a domain of its own. It marks a pod that has strayed before it deletes it.
  allow(READ, '', ['nodes']),
  allow([...READ, 'update', 'patch', 'delete'], '', ['pods']),
  allow(['update'], '', ['pods/status']),

  // To hand its CA to the API server.
  allow(['list', 'watch'], WEBHOOK_GROUP, ['mutatingwebhookconfigurations', 'validatingwebhookconfigurations']),
  allow(['get', 'update'], WEBHOOK_GROUP, ['mutatingwebhookconfigurations'], [MUTATING]),
  allow(['get', 'update'], WEBHOOK_GROUP, ['validatingwebhookconfigurations'], [VALIDATING]),

  // To check who reads its metrics.
  allow(['create'], 'authentication.k8s.io', ['tokenreviews']),
  allow(['create'], 'authorization.k8s.io', ['subjectaccessreviews']),
];

const NAMESPACE_RULES = [
  allow(['get', 'create', 'update'], 'coordination.k8s.io', ['leases']),
  allow(READ, '', ['secrets']),
  allow(['update'], '', ['secrets'], [SECRET]),
];

export function addBuiltIn(scope: Construct, namespace: string, options: ControllerOptions): void {
  const metadata = (name: string): ReturnType<typeof metadataIn> => metadataIn(Phase.CONTROLLERS, { name, namespace });
  addCrd(scope, JOB_SET_CRD);
  addSystemNamespace(scope, namespace);
  // Empty: the controller fills it, and then waits to see it mounted.
  new k8s.KubeSecret(scope, 'Certificate', { metadata: metadata(SECRET) });

  const { podLabels } = new Controller(scope, 'Resource', {
    // A release's Deployment has another selector, which cannot be edited. With two names, one replaces the other.
    name: 'jobset-controller',
    namespace,
    options,
    // It caches every pod and Job of the cluster.
    defaultResources: { cpu: 0.5, memory: Size.mebibytes(256), memoryLimit: Size.gibibytes(4) },
    clusterRules: CLUSTER_RULES,
    namespaceRules: NAMESPACE_RULES,
    volumes: [{ name: 'certificate', secret: { secretName: SECRET } }],
    container: {
      name: 'manager',
      image: `registry.k8s.io/jobset/jobset:${VERSION}`,
      command: ['/manager'],
      args: ['--zap-log-level=2'],
      ports: Object.entries(PORTS).map(([name, containerPort]) => ({ name, containerPort })),
      livenessProbe: { httpGet: { path: '/healthz', port: PORTS.health }, initialDelaySeconds: 15, periodSeconds: 20 },
      readinessProbe: { httpGet: { path: '/readyz', port: PORTS.health }, periodSeconds: 5 },
      volumeMounts: [{ name: 'certificate', mountPath: '/tmp/k8s-webhook-server/serving-certs', readOnly: true }],
    },
  });
  new k8s.KubeService(scope, 'WebhookService', {
    metadata: metadata(SERVICE),
    spec: { selector: podLabels, ports: [{ port: 443, targetPort: k8s.IntOrString.fromNumber(PORTS.webhook) }] },
  });
  addWebhooks(scope, 'mutate', ['CREATE'], namespace);
  addWebhooks(scope, 'validate', ['CREATE', 'UPDATE'], namespace);
}

function addWebhooks(scope: Construct, action: 'mutate' | 'validate', operations: string[], namespace: string): void {
  const [kind, name] =
    action === 'mutate' ? ['MutatingWebhookConfiguration', MUTATING] : ['ValidatingWebhookConfiguration', VALIDATING];
  const service = { name: SERVICE, namespace };
  const pods = { group: '', version: 'v1', kind: 'Pod', plural: 'pods' };
  // So that no other pod waits for this controller, its own least of all.
  const objectSelector = { matchExpressions: [{ key: JOB_SET_NAME_LABEL, operator: 'Exists' }] };
  const webhooks = [
    kubebuilderWebhook(service, action, JOB_SET_CRD, operations),
    { ...kubebuilderWebhook(service, action, pods, ['CREATE']), objectSelector },
  ];
  addObject(scope, kind, Phase.CONTROLLERS, { apiVersion: `${WEBHOOK_GROUP}/v1`, kind, metadata: { name }, webhooks });
}
