// The label that ties a namespace to Katib, and the pod webhook that selects on it.
import { MUTATING_WEBHOOKS_KIND, NAMESPACE_KIND } from '../../api/built-in';
import type { KubeObject, Labels } from '../../api/kubernetes';
import { KATIB_INJECTION_LABEL, NAMESPACE_NAME_LABEL, SYSTEM_NAMESPACE_LABEL } from '../../api/labels';
import type { LabelSelector } from '../../api/placement';
import { error, type Finding, warning } from '../../checks/finding';
import { namespaceOf, type ObjectSet, type Rendered } from '../../checks/objects';
import { show } from '../../checks/wording';
import { describeRequirement, matchesRequirement } from '../../scheduling/selectors';
import { conditionsOf, mapsIn } from '../data';
import { WEBHOOK_CONFIGURATION } from '../names';
import type { Subject } from './subject';

export const VALIDATING = { ...MUTATING_WEBHOOKS_KIND, kind: 'ValidatingWebhookConfiguration' };
const LABEL = `${KATIB_INJECTION_LABEL}=enabled`;

export interface Webhook {
  readonly name?: string;
  readonly clientConfig?: {
    readonly caBundle?: string;
    readonly service?: { readonly namespace?: string; readonly path?: string };
  };
  readonly namespaceSelector?: LabelSelector;
  readonly failurePolicy?: string;
  readonly timeoutSeconds?: number;
}

export type WebhookConfiguration = KubeObject & { readonly webhooks?: Webhook[] };

export function isPodWebhook({ name, clientConfig }: Webhook): boolean {
  return name === `mutator.pod.${WEBHOOK_CONFIGURATION}` || clientConfig?.service?.path === '/mutate-pod';
}

const configurations = (objects: ObjectSet): Rendered<WebhookConfiguration>[] =>
  objects
    .ofKind<WebhookConfiguration>(MUTATING_WEBHOOKS_KIND)
    .filter(({ object }) => object.metadata.name === WEBHOOK_CONFIGURATION);

const podWebhookOf = (configuration?: Rendered<WebhookConfiguration>): Webhook | undefined =>
  mapsIn(configuration?.object.webhooks).find(isPodWebhook);

const podWebhookIn = (objects: ObjectSet): Webhook | undefined => podWebhookOf(configurations(objects).at(-1));

export function* podWebhook(objects: ObjectSet): Iterable<Finding> {
  const [first, ...others] = configurations(objects);
  for (const other of others) {
    yield error('katib-installed-twice', other, `Katib's webhooks are also defined by ${first.subject}`, {
      notes: [`Katib hard-codes their name, "${WEBHOOK_CONFIGURATION}", so a cluster holds one install`],
      help: 'remove one of them',
    });
  }
  for (const configuration of configurations(objects)) {
    const webhook = podWebhookOf(configuration);
    const selectsOnLabel = conditionsOf(webhook?.namespaceSelector).some(
      ({ key, operator, values }) => key === KATIB_INJECTION_LABEL && operator === 'In' && `${values}` === 'enabled',
    );
    if (!selectsOnLabel) {
      const selector = show(webhook?.namespaceSelector);
      const message = webhook
        ? `the pod webhook's namespaceSelector is ${selector}, but must require ${LABEL}`
        : 'there is no pod webhook, so no trial would get its metrics collector';
      yield error('katib-webhook-selector', configuration, message, {
        notes: webhook && ['pods of other namespaces would wait for Katib, and be refused whenever it is down'],
        help: `keep the pod webhook, with ${LABEL} in its matchLabels; further conditions may narrow it`,
      });
    }
    if (webhook?.failurePolicy === 'Ignore') {
      yield warning('katib-webhook-fails-open', configuration, 'the pod webhook\'s failurePolicy is "Ignore"', {
        notes: ['a trial that starts while Katib is down gets no collector, and never reports'],
        help: 'use "Fail"',
      });
    }
  }
}

const isLabelled = (labels?: Labels): boolean => labels?.[KATIB_INJECTION_LABEL] === 'enabled';

const isSystem = (name: string, labels?: Labels): boolean =>
  name === 'kube-system' || labels?.[SYSTEM_NAMESPACE_LABEL] === 'true';

export function* labelledNamespaces(objects: ObjectSet): Iterable<Finding> {
  const own = podWebhookIn(objects)?.clientConfig?.service?.namespace;
  const help = 'remove the label, and run Experiments in another namespace';
  for (const namespace of objects.ofKind(NAMESPACE_KIND)) {
    const { name, labels } = namespace.object.metadata;
    if (!isLabelled(labels)) continue;
    if (isSystem(name, labels)) {
      yield error('katib-system-namespace-labelled', namespace, `system namespace "${name}" is labelled ${LABEL}`, {
        notes: ['no pod can start in a labelled namespace while Katib is down'],
        help,
      });
    } else if (name === own) {
      // Upstream's own manifest does this, and works until the controller's pod is lost.
      yield warning('katib-can-lock-itself-out', namespace, `Katib's own namespace "${name}" is labelled ${LABEL}`, {
        notes: ["once the controller's pod is gone, its own webhook refuses the next one"],
        help,
      });
    }
  }
}

export function* experimentNamespace(experiment: Subject): Iterable<Finding> {
  const { objects } = experiment;
  const name = namespaceOf(experiment.object);
  const namespace = objects.find(NAMESPACE_KIND, name);
  const labels = namespace?.object.metadata.labels;
  const webhook = podWebhookIn(objects);
  const isKatibs = name === webhook?.clientConfig?.service?.namespace;

  if (isSystem(name, labels) || (isKatibs && !isLabelled(labels))) {
    yield error(
      'experiment-in-system-namespace',
      experiment,
      `namespace "${name}" is for controllers, not Experiments`,
      {
        notes: [
          `an Experiment's namespace needs ${LABEL}, which here would block those controllers while Katib is down`,
        ],
        help: 'run the Experiment in another namespace',
      },
    );
  } else if (namespace && !isLabelled(labels)) {
    yield error('experiment-namespace-unlabelled', experiment, `namespace "${name}" is not labelled ${LABEL}`, {
      notes: ["Katib's webhook refuses an Experiment there, whatever its collector"],
      help: `add the label to ${namespace.subject}`,
    });
  } else if (namespace) {
    const all = { ...labels, [NAMESPACE_NAME_LABEL]: name };
    const unmet = conditionsOf(webhook?.namespaceSelector).find((requirement) => !matchesRequirement(requirement, all));
    if (!unmet) return;
    yield error('experiment-namespace-not-selected', experiment, `Katib's pod webhook leaves out namespace "${name}"`, {
      notes: [`it requires ${describeRequirement(unmet)}`, 'the trials would get no collector, and never report'],
      help: "label the namespace to match, or drop that condition from the webhook's namespaceSelector",
    });
  }
}
