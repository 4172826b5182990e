// Kueue exits on a Configuration that it does not like, and its webhooks then refuse every job.
import { MUTATING_WEBHOOKS_KIND, NAMESPACE_KIND } from '../../api/built-in';
import type { KubeObject } from '../../api/kubernetes';
import { NAMESPACE_NAME_LABEL, SYSTEM_NAMESPACE_LABEL } from '../../api/labels';
import type { LabelSelector } from '../../api/placement';
import { faultsOf } from '../../checks/faults';
import type { FieldChecker } from '../../checks/fields';
import { error, type Finding, warning } from '../../checks/finding';
import { namespaceOf, type ObjectSet } from '../../checks/objects';
import { checkLabelSelector } from '../../checks/placement';
import { listOf } from '../../checks/wording';
import { tryParseQuantity } from '../../scheduling/quantity';
import { matchesSelector } from '../../scheduling/selectors';
import { MUTATING_WEBHOOKS } from '../install/names';
import { KueueIntegration } from '../../workloads/integrations';
import type { ConfigurationFile } from '../../api/kueue';
import { settingsOf } from '../../workloads/kueue-configuration';
import { selectsNamespace } from '../../workloads/queueing';
import { checkFeatureGates } from './feature-gates';

export function* configurationFields(objects: ObjectSet): Iterable<Finding> {
  const settings = settingsOf(objects);
  yield* settings?.faults ?? [];
  if (!settings?.configuration) return;
  const { configMap, configuration, isKnownVersion } = settings;
  yield* faultsOf(
    (message, help) => error('invalid-kueue-configuration', configMap, message, { help }),
    (check) => {
      checkManagedNamespaces(check, configuration, configuration.namespace ?? namespaceOf(configMap.object));
      checkIntegrations(check, configuration);
      checkResourceRules(check, configuration);
      checkStrategies(check, configuration.fairSharing?.preemptionStrategies);
      if (isKnownVersion) checkFeatureGates(check, configuration.featureGates);
    },
  );
}

function checkManagedNamespaces(check: FieldChecker, configuration: ConfigurationFile, ownNamespace: string): void {
  const field = 'managedJobsNamespaceSelector';
  const selector = configuration[field];
  checkLabelSelector(check, field, selector);
  if (check.hasFailed) return;
  for (const name of ['kube-system', ownNamespace]) {
    if (!matchesSelector(selector, { [NAMESPACE_NAME_LABEL]: name })) continue;
    check.fail(`${field} matches namespace "${name}"`, `leave it out, by "${NAMESPACE_NAME_LABEL}" NotIn`);
  }
}

function checkIntegrations(check: FieldChecker, { integrations = {}, featureGates }: ConfigurationFile): void {
  check.unique('integrations.frameworks', integrations.frameworks);
  check.unique('integrations.externalFrameworks', integrations.externalFrameworks);
  integrations.externalFrameworks?.forEach((name, index) => {
    const field = `integrations.externalFrameworks[${index}]`;
    check.that(name.split('.').length >= 3, field, name, 'of the form "Kind.version.group"');
  });
  if (integrations.frameworks?.includes(KueueIntegration.SPARK_APPLICATION)) {
    const gate = featureGates?.SparkApplicationIntegration;
    check.that(gate === true, 'featureGates.SparkApplicationIntegration', gate, 'true, for that integration');
  }
}

function checkResourceRules(check: FieldChecker, { resources = {} }: ConfigurationFile): void {
  if (resources.quotaCheckStrategy === 'IgnoreUndeclared' && resources.excludeResourcePrefixes?.length) {
    check.fail('undeclared resources are ignored, and excludeResourcePrefixes is set too', 'keep one of the two');
  }
  const inputs = resources.transformations?.map(({ input }) => input);
  check.unique('the list of inputs in resources.transformations', inputs);
  resources.transformations?.forEach(({ outputs = {} }, index) => {
    for (const [name, factor] of Object.entries(outputs)) {
      const field = `resources.transformations[${index}].outputs["${name}"]`;
      check.that(tryParseQuantity(factor) !== undefined, field, factor, 'a quantity, such as 0.5 or 2Gi');
    }
  });
}

function checkStrategies(check: FieldChecker, strategies: string[] = []): void {
  const both = ['LessThanOrEqualToFinalShare', 'LessThanInitialShare'];
  const allowed = `one of ${listOf(both, 'and')}, or both in that order`;
  check.that(
    strategies.length < 2 || `${strategies}` === `${both}`,
    'fairSharing.preemptionStrategies',
    strategies,
    allowed,
  );
}

interface WebhookConfiguration extends KubeObject {
  readonly webhooks?: {
    readonly name?: string;
    readonly failurePolicy?: string;
    readonly namespaceSelector?: LabelSelector;
  }[];
}

/** A controller that adds nodes must be able to start while Kueue has no node to run on. */
export function* webhookDeadlock(objects: ObjectSet): Iterable<Finding> {
  const kind = MUTATING_WEBHOOKS_KIND;
  const configuration = objects.find<WebhookConfiguration>(kind, MUTATING_WEBHOOKS);
  const webhook = [configuration?.object.webhooks ?? []].flat().find((each) => each?.name === 'mpod.kb.io');
  if (!configuration || !webhook || webhook.failurePolicy === 'Ignore') return;

  const controllers = objects
    .ofKind(NAMESPACE_KIND)
    .filter(({ object }) => object.metadata.labels?.[SYSTEM_NAMESPACE_LABEL] !== undefined)
    .map(({ object }) => object.metadata.name);
  const exposed = ['kube-system', ...controllers].filter((name) =>
    selectsNamespace(webhook.namespaceSelector ?? {}, name, objects),
  );
  if (exposed.length === 0) return;
  const message = `while Kueue is down, no pod can be created in ${listOf(exposed)}`;
  yield warning('kueue-blocks-controllers', configuration, message, {
    notes: ['the controllers there may be what Kueue needs in order to come back'],
    help: `leave out kube-system, and namespaces labelled "${SYSTEM_NAMESPACE_LABEL}", in its namespaceSelector`,
  });
}
