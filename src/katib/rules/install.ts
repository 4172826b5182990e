// Katib's install, whoever wrote it: its configuration, its fixed names, and what it leaves open.
import { CONFIG_MAP_KIND, DEPLOYMENT_KIND, MUTATING_WEBHOOKS_KIND, NETWORK_POLICY_KIND } from '../../api/built-in';
import type { KubeObject, Labels, PodTemplate } from '../../api/kubernetes';
import type { LabelSelector } from '../../api/placement';
import { faultsOf } from '../../checks/faults';
import type { FieldChecker } from '../../checks/fields';
import { error, type Finding, warning } from '../../checks/finding';
import { namespaceOf, type ObjectSet, type Rendered } from '../../checks/objects';
import { show } from '../../checks/wording';
import { tryParseQuantity } from '../../scheduling/quantity';
import {
  configIn,
  configMapIn,
  type ConfigMapObject,
  effectiveResources,
  type KatibConfig,
  parseConfig,
  type RuntimeEntry,
} from '../config';
import { mapsIn, selects } from '../data';
import {
  CERTIFICATE_SECRET,
  CONFIG_KEY,
  CONFIG_MAP,
  CONTROLLER,
  DB_MANAGER,
  UI,
  WEBHOOK_CONFIGURATION,
} from '../names';
import { VALIDATING, type WebhookConfiguration } from './namespaces';

const SECRET = { group: '', kind: 'Secret' };
const SUGGESTION_PORT = 6789;

type Deployment = KubeObject & { readonly spec?: { readonly replicas?: number; readonly template?: PodTemplate } };
type Secret = KubeObject & { readonly data?: Labels; readonly stringData?: Labels };
type NetworkPolicy = KubeObject & { readonly spec?: { readonly podSelector?: LabelSelector } };

export function* configuration(objects: ObjectSet): Iterable<Finding> {
  const configMap = configMapIn(objects);
  if (!configMap) return;
  const config = configIn(objects);
  if (!config) {
    const message = `Katib cannot read its configuration: ${parseConfig(configMap.object)}`;
    return yield error('invalid-katib-config', configMap, message);
  }
  yield* faultsOf(
    (message, help) => error('invalid-katib-config', configMap, message, { help }),
    (check) => checkConfig(check, config),
  );

  const controller = objects.find<Deployment>(DEPLOYMENT_KIND, CONTROLLER);
  const replicas = controller?.object.spec?.replicas ?? 1;
  if (controller && replicas > 1 && !config.init?.controller?.enableLeaderElection) {
    yield error('katib-replicas-without-leader', controller, `${replicas} controllers would all act at once`, {
      help: "set Katib's replicas prop, which turns on init.controller.enableLeaderElection and grants it leases",
    });
  }
}

function checkConfig(check: FieldChecker, { init, runtime }: KatibConfig): void {
  for (const kind of init?.controller?.trialResources ?? []) {
    check.that(/^\w+\.\w+\./.test(kind), 'an entry of trialResources', kind, 'written as Kind.version.group');
  }
  for (const list of ['suggestions', 'metricsCollectors', 'earlyStoppings'] as const) {
    runtime?.[list]?.forEach((entry) => checkEntry(check, `${list} ${show(entry.algorithmName ?? entry.kind)}`, entry));
  }
}

function checkEntry(check: FieldChecker, name: string, entry: RuntimeEntry): void {
  check.required(`the image of ${name}`, entry.image, 'set');
  for (const port of mapsIn(entry.ports)) {
    const isKatibs = port.containerPort === SUGGESTION_PORT || port.name === 'suggestion-api';
    check.that(
      !isKatibs,
      `a port of ${name}`,
      port,
      `other than "suggestion-api" and ${SUGGESTION_PORT}, which Katib adds`,
    );
  }
  const { requests, limits } = effectiveResources(entry);
  for (const [resource, request] of Object.entries(requests)) {
    const [wanted, limit] = [request, limits[resource] ?? request].map(tryParseQuantity);
    const holds = wanted === undefined || limit === undefined || wanted <= limit;
    const help = 'state the limit too: Katib fills in each missing figure alone';
    check.that(holds, `the ${resource} request of ${name}`, request, `at most its limit, ${limits[resource]}`, help);
  }
}

export function* fixedNames(objects: ObjectSet): Iterable<Finding> {
  const renamed = (rendered: Rendered<KubeObject>, fixed: string): Finding =>
    error(
      'katib-name-changed',
      rendered,
      `the name is ${show(rendered.object.metadata.name)}, but must be "${fixed}"`,
      {
        help: 'restore it: Katib looks this object up by name',
      },
    );
  for (const rendered of webhookConfigurations(objects)) {
    if (rendered.object.metadata.name !== WEBHOOK_CONFIGURATION) yield renamed(rendered, WEBHOOK_CONFIGURATION);
  }
  if (configMapIn(objects)) return;
  for (const rendered of objects.ofKind<ConfigMapObject>(CONFIG_MAP_KIND)) {
    if (rendered.object.data?.[CONFIG_KEY]) yield renamed(rendered, CONFIG_MAP);
  }
}

function webhookConfigurations(objects: ObjectSet): Rendered<WebhookConfiguration>[] {
  return [MUTATING_WEBHOOKS_KIND, VALIDATING]
    .flatMap((kind) => objects.ofKind<WebhookConfiguration>(kind))
    .filter(({ object }) =>
      mapsIn(object.webhooks).some(({ name }) => `${name}`.endsWith(`.${WEBHOOK_CONFIGURATION}`)),
    );
}

export function* certificate(objects: ObjectSet): Iterable<Finding> {
  const { enable, webhookSecretName, webhookServiceName } = configIn(objects)?.init?.certGenerator ?? {};
  const controller = objects.find(DEPLOYMENT_KIND, CONTROLLER);
  if (!controller || !(enable || webhookSecretName || webhookServiceName)) return;

  const name = webhookSecretName ?? CERTIFICATE_SECRET;
  const secret = objects.find<Secret>(SECRET, name, namespaceOf(controller.object));
  if (!secret) {
    yield error('katib-certificate-secret-missing', controller, `there is no Secret ${show(name)}`, {
      help: 'add it, empty: the controller fills it in, but may not create it',
    });
  }
  const holders = [
    ...(secret && Object.keys({ ...secret.object.data, ...secret.object.stringData }).length > 0 ? [secret] : []),
    ...webhookConfigurations(objects).filter(({ object }) =>
      mapsIn(object.webhooks).some(({ clientConfig }) => clientConfig?.caBundle),
    ),
  ];
  for (const holder of holders) {
    yield warning('katib-certificate-overwritten', holder, "each apply would undo the controller's own certificate", {
      help: "remove the Secret's data and each caBundle, or turn off init.certGenerator",
    });
  }
}

const PUBLISHED_PASSWORDS = [
  { secret: 'katib-mysql-secrets', key: 'MYSQL_ROOT_PASSWORD', password: 'test' },
  { secret: 'katib-postgres-secrets', key: 'POSTGRES_PASSWORD', password: 'katib' },
];

export function* exposure(objects: ObjectSet): Iterable<Finding> {
  for (const { secret, key, password } of PUBLISHED_PASSWORDS) {
    const found = objects.find<Secret>(SECRET, secret);
    const { data, stringData } = found?.object ?? {};
    if (found && (data?.[key] === btoa(password) || stringData?.[key] === password)) {
      yield warning('katib-published-password', found, `${key} is the one that Katib's own manifests publish`, {
        help: 'choose another, or install Katib with Stowage, which makes one in the cluster',
      });
    }
  }

  for (const name of [DB_MANAGER, UI]) {
    const deployment = objects.find<Deployment>(DEPLOYMENT_KIND, name);
    if (!deployment || isGuarded(deployment.object, objects)) continue;
    yield warning('katib-unguarded', deployment, `${name} checks nobody, and no NetworkPolicy stands in front of it`, {
      notes: [
        `any pod in the cluster can ${name === UI ? 'start Experiments in any namespace' : 'rewrite any results'}`,
      ],
      help: "add a NetworkPolicy, as Katib's networkPolicies prop does",
    });
  }
}

function isGuarded(deployment: Deployment, objects: ObjectSet): boolean {
  const { metadata, spec } = deployment.spec?.template ?? {};
  const checksCallers = mapsIn(mapsIn(spec?.containers)[0]?.env).some(
    ({ name, value }) => name === 'APP_DISABLE_AUTH' && value === 'false',
  );
  const covers = ({ object }: Rendered<NetworkPolicy>): boolean =>
    namespaceOf(object) === namespaceOf(deployment) && selects(object.spec?.podSelector, metadata?.labels ?? {});
  return checksCallers || objects.ofKind<NetworkPolicy>(NETWORK_POLICY_KIND).some(covers);
}
