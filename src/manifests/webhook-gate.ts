import { k8s } from 'cdk8s-plus-28';
import { Construct } from 'constructs';
import { POD_CREDENTIALS, RBAC_GROUP } from '../api/built-in';
import { groupOf, type Labels, type Manifest } from '../api/kubernetes';
import { type ControllerOptions, mirrored, NODE_IMAGE, RESTRICTED_CONTAINER, RESTRICTED_POD } from './controller';
import { allow, Identity } from './identity';
import { addObject, contentHash, metadataIn, nonEmpty } from './object';
import { Phase, syncWave, SYNC_WAVE_ANNOTATION } from './phases';
import { renderPlacement } from './placement';
import { gateScript } from './webhook-gate-script';

/** `true` on every gate's Job, for `kubectl wait`. */
const GATE_LABEL = 'stowage.dev/webhook-gate';

const PATIENCE_SECONDS = 300;

const DENIED = /admission webhook "[^"]*" denied the request/;
/** A made-up object may also crash the webhook, or get past a mutating one and then break a rule of its schema. */
const DENIED_OR_UNFIT = /denied the request|an error on the server|Internal Server Error| is invalid: /;

/** For a Job that runs once the other objects of its phase are ready. Gates have the last `step`. */
export function hookAnnotations(phase: Phase, step = 5): Labels {
  return {
    'helm.sh/hook': 'post-install,post-upgrade',
    'helm.sh/hook-delete-policy': 'before-hook-creation,hook-succeeded',
    // Argo CD would read Helm's annotation as "after the last wave", which is too late.
    'argocd.argoproj.io/hook': 'Sync',
    'argocd.argoproj.io/hook-delete-policy': 'BeforeHookCreation,HookSucceeded',
    [SYNC_WAVE_ANNOTATION]: String(syncWave(phase) + step),
  };
}

/** An object that a webhook is called for. It must fit its schema, but the webhook may refuse it. */
export interface WebhookSample {
  readonly apiVersion: string;
  readonly kind: string;
  /** The kind's plural, as in a URL. */
  readonly resource: string;
  /** For a namespaced kind: a namespace that exists by now and that the webhook selects, such as `default`. */
  readonly namespace?: string;
  readonly labels?: Labels;
  readonly spec?: object;
}

export interface WebhookGateProps {
  /** The operator's name, such as `kueue`. */
  readonly name: string;
  /** The install's namespace, which no fail-closed webhook on Jobs or pods may select. */
  readonly namespace: string;
  /** The user's choices, of which the placement, the registry and its Secrets are read. */
  readonly options: ControllerOptions;
  readonly samples: WebhookSample[];
  /** Whether the samples were made from their schemas alone, with no knowledge of what the webhooks expect. */
  readonly madeUp?: boolean;
  /** The phase that ends with the gate, if not that of the controllers. */
  readonly phase?: Phase;
}

/**
 * Holds back the next phase until an operator's webhooks answer, which is some time after its pod is Ready. It is a Job
 * that retries a server-side dry run of each sample: a hook to Helm and Argo CD, and an ordinary Job to kubectl.
 */
export class WebhookGate extends Construct {
  constructor(scope: Construct, id: string, props: WebhookGateProps) {
    super(scope, id);
    const { namespace, samples, phase = Phase.CONTROLLERS } = props;
    const name = `${props.name}-webhook-gate`;
    const requests = samples.map((sample) => requestFor(sample, name));
    // A Job's pod cannot be edited, so for kubectl a changed gate has to be a new Job.
    const jobName = `${name}-${contentHash(podSpec(name, props, requests))}`;
    const jobPath = `/apis/batch/v1/namespaces/${namespace}/jobs/${jobName}`;

    // RBAC cannot limit a write to dry runs, but it can limit a server-side apply to one name.
    const rulesIn = (where?: string): k8s.PolicyRule[] =>
      samples
        .filter((sample) => sample.namespace === where)
        .map((sample) => allow(['create', 'patch'], groupOf(sample), [sample.resource], [name]));
    new Identity(this, 'Identity', {
      name,
      namespace,
      clusterRules: nonEmpty(rulesIn(undefined)),
      namespaceRules: [allow(['patch'], 'batch', ['jobs/status'], [jobName]), ...rulesIn(namespace)],
    });
    for (const other of new Set(samples.map((sample) => sample.namespace))) {
      if (other === undefined || other === namespace) continue;
      const metadata = metadataIn(phase, { name, namespace: other });
      new k8s.KubeRole(this, `Role-${other}`, { metadata, rules: rulesIn(other) });
      new k8s.KubeRoleBinding(this, `RoleBinding-${other}`, {
        metadata,
        roleRef: { apiGroup: RBAC_GROUP, kind: 'Role', name },
        subjects: [{ kind: 'ServiceAccount', name, namespace }],
      });
    }

    addObject(this, 'Resource', phase, {
      apiVersion: 'batch/v1',
      kind: 'Job',
      metadata: { name: jobName, namespace, labels: { [GATE_LABEL]: 'true' }, annotations: hookAnnotations(phase) },
      spec: {
        backoffLimit: 2,
        ttlSecondsAfterFinished: 3600,
        template: { spec: podSpec(name, props, requests, jobPath) },
      },
    });
  }
}

interface DryRun {
  readonly path: string;
  readonly object: Manifest;
}

function requestFor({ apiVersion, kind, resource, namespace, labels, spec }: WebhookSample, name: string): DryRun {
  const api = `/${groupOf({ apiVersion }) === '' ? 'api' : 'apis'}/${apiVersion}`;
  const within = namespace === undefined ? '' : `/namespaces/${namespace}`;
  return {
    path: `${api}${within}/${resource}/${name}`,
    object: { apiVersion, kind, metadata: { name, namespace, labels }, spec },
  };
}

function podSpec(serviceAccountName: string, props: WebhookGateProps, requests: DryRun[], jobPath = ''): object {
  const { options, madeUp } = props;
  const env = {
    NODE_EXTRA_CA_CERTS: `${POD_CREDENTIALS}/ca.crt`,
    TOKEN_FILE: `${POD_CREDENTIALS}/token`,
    PATIENCE_SECONDS: String(PATIENCE_SECONDS),
    JOB_PATH: jobPath,
    SAMPLES: JSON.stringify(requests),
  };
  return {
    ...renderPlacement(options),
    serviceAccountName,
    restartPolicy: 'Never',
    imagePullSecrets: nonEmpty(options.imagePullSecrets?.map((name) => ({ name }))),
    securityContext: { ...RESTRICTED_POD, runAsUser: 1000 },
    containers: [
      {
        name: 'gate',
        image: mirrored(NODE_IMAGE, options.registry),
        command: ['node', '-e', gateScript(madeUp ? DENIED_OR_UNFIT : DENIED)],
        env: Object.entries(env).map(([name, value]) => ({ name, value })),
        resources: { requests: { cpu: '50m', memory: '128Mi' }, limits: { memory: '128Mi' } },
        securityContext: RESTRICTED_CONTAINER,
      },
    ],
  };
}
