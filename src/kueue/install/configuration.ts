import type { Duration } from 'cdk8s';
import { stringify } from 'yaml';
import { isMapping } from '../../api/collections';
import { keepingText } from '../../checks/yaml-text';
import type { Labels } from '../../api/kubernetes';
import { NAMESPACE_NAME_LABEL, SYSTEM_NAMESPACE_LABEL } from '../../api/labels';
import type { LabelSelector } from '../../api/placement';
import type { FieldChecker } from '../../checks/fields';
import { contentHash, nonEmpty } from '../../manifests/object';
import { renderBackoff } from '../admission-check';
import { CONFIGURATION_API_VERSION } from '../../workloads/kueue-configuration-schema';
import { enabledFrameworks, type Framework, KueueIntegration } from '../../workloads/integrations';
import type { ConfigurationFile } from '../../api/kueue';
import { block, wholeSeconds } from '../queue-object';
import { decimalQuantity } from '../quota';
import { FairSharingPreemption, type KueueConfigurationOptions, type PodsReadyOptions } from './options';

/** The install that a Configuration is for. */
export interface ConfigurationTarget {
  readonly namespace: string;
  /** Its ports, leader election and the like, which the user's options are laid over. */
  readonly base: object;
  /** From v0.19 the wait for pods is on unless a feature gate turns it off. Before, that gate would be fatal. */
  readonly waitsByDefault: boolean;
}

const PREEMPTION_STRATEGIES = {
  [FairSharingPreemption.FINAL_SHARE]: ['LessThanOrEqualToFinalShare'],
  [FairSharingPreemption.INITIAL_SHARE]: ['LessThanInitialShare'],
  [FairSharingPreemption.FINAL_THEN_INITIAL_SHARE]: ['LessThanOrEqualToFinalShare', 'LessThanInitialShare'],
};

export function renderConfiguration(
  check: FieldChecker,
  options: KueueConfigurationOptions,
  { namespace, base, waitsByDefault }: ConfigurationTarget,
): ConfigurationFile {
  const { integrations = [KueueIntegration.JOB], waitForPodsReady = {} } = options;
  const { fairSharing, admissionFairSharing, retention } = options;
  const waits = waitForPodsReady.enabled ?? true;
  if (!waits && block({ ...waitForPodsReady, enabled: undefined })) {
    check.fail('waitForPodsReady is not enabled, but has other options', 'remove them, or enable it');
  }
  check.unique('integrations', integrations);
  check.required('integrations', integrations, 'at least one integration');
  const typed = {
    apiVersion: CONFIGURATION_API_VERSION,
    kind: 'Configuration',
    namespace,
    // Where `pod` is only implied, Kueue's webhook holds a labelled pod, and its controller never lets it go.
    integrations: { frameworks: enabledFrameworks(integrations).map(({ name }) => name) },
    managedJobsNamespaceSelector: managedNamespaces(namespace, options.managedNamespaces),
    manageJobsWithoutQueueName: options.manageJobsWithoutQueueName,
    waitForPodsReady: waits ? renderPodsReady(check, waitForPodsReady) : undefined,
    fairSharing: fairSharing && {
      preemptionStrategies:
        PREEMPTION_STRATEGIES[fairSharing.preemption ?? FairSharingPreemption.FINAL_THEN_INITIAL_SHARE],
    },
    admissionFairSharing: admissionFairSharing && {
      usageHalfLifeTime: goDuration(check, 'admissionFairSharing.halfLife', admissionFairSharing.halfLife),
      usageSamplingInterval:
        goDuration(check, 'admissionFairSharing.samplingInterval', admissionFairSharing.samplingInterval) ?? '300s',
      resourceWeights: nonEmpty(admissionFairSharing.resourceWeights),
    },
    objectRetentionPolicies: block({
      workloads: block({
        afterFinished: goDuration(check, 'retention.afterFinished', retention?.afterFinished, 0),
        afterDeactivatedByKueue: goDuration(check, 'retention.afterDeactivated', retention?.afterDeactivated, 0),
      }),
    }),
    resources: renderResourceRules(options),
    featureGates: {
      // Its aggregated API, whenever Kueue is down, keeps any namespace in the cluster from being deleted.
      VisibilityOnDemand: false,
      ...(!waits && waitsByDefault && { DisableWaitForPodsReady: true }),
      ...options.featureGates,
    },
  };
  return merged(merged(base, typed), options.configurationOverrides) as ConfigurationFile;
}

/** Kueue reads YAML 1.1, in which a bare `on` or `no` is not text. */
export function configurationText(configuration: ConfigurationFile): string {
  return keepingText(configuration, (value) =>
    stringify(value, { version: '1.1', sortMapEntries: true, aliasDuplicateObjects: false }),
  );
}

/** For the pod template. Kueue reads its Configuration once, so a change must replace the pod. */
export function configurationHash(configuration: ConfigurationFile): Labels {
  return { 'stowage.dev/configuration-hash': contentHash(configuration) };
}

/** Overrides can put anything in place of the list. The rules report that. */
export function frameworksOf({ integrations }: ConfigurationFile): Framework[] {
  return enabledFrameworks([integrations?.frameworks ?? []].flat());
}

/** Kueue tests its selector on the bare names of these two namespaces, so they are left out by name as well. */
function managedNamespaces(namespace: string, narrower: LabelSelector = {}): LabelSelector {
  return {
    ...narrower,
    matchExpressions: [
      { key: NAMESPACE_NAME_LABEL, operator: 'NotIn', values: ['kube-system', namespace] },
      { key: SYSTEM_NAMESPACE_LABEL, operator: 'DoesNotExist' },
      ...(narrower.matchExpressions ?? []),
    ],
  };
}

function renderPodsReady(check: FieldChecker, options: PodsReadyOptions): object {
  return {
    timeout: goDuration(check, 'waitForPodsReady.timeout', options.timeout) ?? '1800s',
    recoveryTimeout: goDuration(check, 'waitForPodsReady.recoveryTimeout', options.recoveryTimeout, 0),
    blockAdmission: options.blockAdmission ?? false,
    requeuingStrategy: block({
      timestamp: options.keepPlaceInQueue ? 'Creation' : undefined,
      ...renderBackoff(check, 'waitForPodsReady.backoff', options.backoff),
    }),
  };
}

function renderResourceRules(options: KueueConfigurationOptions): ConfigurationFile['resources'] {
  const transformations = options.resourceTransformations?.map(({ input, outputs, replace }) => ({
    input,
    strategy: replace ? 'Replace' : 'Retain',
    outputs: Object.fromEntries(Object.entries(outputs).map(([name, amount]) => [name, decimalQuantity(amount)])),
  }));
  return block({
    quotaCheckStrategy: options.ignoreUndeclaredResources ? 'IgnoreUndeclared' : undefined,
    excludeResourcePrefixes: nonEmpty(options.excludeResourcePrefixes),
    transformations: nonEmpty(transformations),
  });
}

function goDuration(check: FieldChecker, field: string, duration?: Duration, min = 1): string | undefined {
  return duration && `${wholeSeconds(check, field, duration, min)}s`;
}

function merged(base: unknown, over: unknown): unknown {
  if (!isMapping(base) || !isMapping(over)) return over ?? base;
  const keys = Object.keys({ ...base, ...over });
  return Object.fromEntries(keys.map((key) => [key, merged(base[key], over[key])]));
}
