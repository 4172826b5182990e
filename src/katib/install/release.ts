// Katib from a manifest that the user names. Its controller, db-manager, UI, CRDs, rights and webhooks are kept. Its
// database is not, since it comes with a published password.
import { k8s } from 'cdk8s-plus-28';
import type { Construct } from 'constructs';
import { RBAC_GROUP } from '../../api/built-in';
import type { Labels, Manifest, PodTemplate } from '../../api/kubernetes';
import { KATIB_INJECTION_LABEL } from '../../api/labels';
import type { FieldChecker } from '../../checks/fields';
import { error } from '../../checks/finding';
import { about, report } from '../../checks/props';
import { metadataIn } from '../../manifests/object';
import { Phase } from '../../manifests/phases';
import { adoptRelease, type Release } from '../../manifests/release';
import { type KatibConfig, parseConfig } from '../config';
import type { KatibProps } from '../props';
import {
  CERTIFICATE_SECRET,
  CONFIG_KEY,
  CONFIG_MAP,
  CONTROLLER,
  DB_MANAGER,
  UI,
  WEBHOOK_CONFIGURATION,
} from '../names';
import { isPodWebhook, type Webhook } from '../rules/namespaces';
import { podNamespaceSelector, timeoutSeconds } from '../webhook';
import { configText, configured } from './config';
import { restartAnnotations } from './controller';
import { connectionEnv } from './database';
import { addNetworkPolicies } from './network';
import { leaderElectionRules, trialKindRules } from './rights';

const DATABASE_OBJECT = /^katib-(mysql|postgres)(-secrets)?$/;
const DATABASE_VARIABLE = /^(DB_|KATIB_MYSQL_|KATIB_POSTGRESQL_|SKIP_DB_)/;
const UI_OBJECTS = [UI, 'trial-templates'];

type Deployment = Manifest & {
  readonly spec: { readonly selector: { readonly matchLabels: Labels }; readonly template: PodTemplate };
};

export function addRelease(install: Construct, check: FieldChecker, release: Release, props: KatibProps): void {
  const { namespace } = release;
  const find = (kind: string, name: string): Manifest | undefined =>
    release.objects.find((object) => object.kind === kind && object.metadata.name === name);
  const podsOf = (name: string): Labels | undefined =>
    (find('Deployment', name) as Deployment | undefined)?.spec.selector.matchLabels;
  const refuse = (fault: string): void => {
    const help = 'render manifests/v1beta1/installs/katib-standalone of Katib, unedited';
    report(install, error('katib-release-incomplete', about(install), `the release manifest ${fault}`, { help }));
  };

  const configMap = find('ConfigMap', CONFIG_MAP);
  const base = configMap ? parseConfig(configMap) : 'it is missing';
  const [controller, dbManager, ui] = [CONTROLLER, DB_MANAGER, UI].map(podsOf);
  if (typeof base === 'string') return refuse(`has no usable ConfigMap "${CONFIG_MAP}": ${base}`);
  if (!controller || !dbManager) return refuse(`has no Deployment "${controller ? DB_MANAGER : CONTROLLER}"`);
  const mutating = find('MutatingWebhookConfiguration', WEBHOOK_CONFIGURATION)?.webhooks as Webhook[] | undefined;
  if (!mutating?.some(isPodWebhook)) return refuse('has no pod webhook');
  if (props.ui && !ui) return refuse(`has no Deployment "${UI}", but ui is true`);

  const config = configured(base, props);
  const objects = release.objects
    .filter(({ metadata }) => !DATABASE_OBJECT.test(metadata.name) && (props.ui || !UI_OBJECTS.includes(metadata.name)))
    .map((object) => adapted(object, namespace, config, props));
  adoptRelease(install, check, { ...release, objects }, props);
  addLeaderElectionRole(install, namespace, props);
  addNetworkPolicies(install, namespace, props, { controller, dbManager, ui: props.ui ? ui : undefined });
}

function adapted(object: Manifest, namespace: string, config: KatibConfig, props: KatibProps): Manifest {
  if (object.kind === 'Namespace') {
    const { [KATIB_INJECTION_LABEL]: _label, ...labels } = object.metadata.labels ?? {};
    return { ...object, metadata: { ...object.metadata, labels } };
  }
  if (object.kind.endsWith('WebhookConfiguration')) {
    const webhooks = (object.webhooks as Webhook[]).map((webhook) => adaptedWebhook(webhook, namespace, props));
    return { ...object, webhooks };
  }
  switch (`${object.kind}/${object.metadata.name}`) {
    case `ConfigMap/${CONFIG_MAP}`:
      return { ...object, data: { ...(object.data as Labels), [CONFIG_KEY]: configText(config) } };
    case `Secret/${CERTIFICATE_SECRET}`:
      return { ...object, data: undefined };
    case `ClusterRole/${CONTROLLER}`:
      return { ...object, rules: [...(object.rules as object[]), ...trialKindRules(props.trialKinds)] };
    case `Deployment/${CONTROLLER}`:
      return withTemplate(object as Deployment, ({ metadata, spec }) => ({
        metadata: { ...metadata, annotations: { ...metadata?.annotations, ...restartAnnotations(config) } },
        spec,
      }));
    case `Deployment/${DB_MANAGER}`:
      return withTemplate(object as Deployment, (template) => connected(template, props));
    default:
      return object;
  }
}

function adaptedWebhook(webhook: Webhook, namespace: string, { webhook: options = {} }: KatibProps): object {
  const selector = podNamespaceSelector(namespace, webhook.namespaceSelector, options.namespaceSelector);
  return {
    ...webhook,
    timeoutSeconds: timeoutSeconds(options) ?? webhook.timeoutSeconds,
    // Older releases hold a placeholder here, which each apply would put back over the controller's certificate.
    clientConfig: { ...webhook.clientConfig, caBundle: undefined },
    ...(isPodWebhook(webhook) && { namespaceSelector: selector }),
  };
}

function withTemplate(deployment: Deployment, change: (template: PodTemplate) => PodTemplate): Manifest {
  return { ...deployment, spec: { ...deployment.spec, template: change(deployment.spec.template) } };
}

function connected(template: PodTemplate, { database }: KatibProps): PodTemplate {
  const [main, ...sidecars] = template.spec.containers;
  const env = [...(main.env ?? []).filter(({ name }) => !DATABASE_VARIABLE.test(name)), ...connectionEnv(database)];
  return { ...template, spec: { ...template.spec, containers: [{ ...main, env }, ...sidecars] } };
}

function addLeaderElectionRole(install: Construct, namespace: string, props: KatibProps): void {
  const rules = leaderElectionRules(props);
  if (rules.length === 0) return;
  const metadata = metadataIn(Phase.CONTROLLERS, { name: `${CONTROLLER}-leases`, namespace });
  new k8s.KubeRole(install, 'LeaseRole', { metadata, rules });
  new k8s.KubeRoleBinding(install, 'LeaseRoleBinding', {
    metadata,
    roleRef: { apiGroup: RBAC_GROUP, kind: 'Role', name: metadata.name },
    subjects: [{ kind: 'ServiceAccount', name: CONTROLLER, namespace }],
  });
}
