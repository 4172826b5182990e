// Katib's configuration file as plain data: what the built-in install starts from, and how Katib reads one.
import { CONFIG_MAP_KIND } from '../api/built-in';
import { isMapping } from '../api/collections';
import type { Container, KubeObject, ResourceList, ResourceRequirements } from '../api/kubernetes';
import type { ObjectSet, Rendered } from '../checks/objects';
import { tryParseQuantity } from '../scheduling/quantity';
import { oncePerSet, readYaml } from './data';
import { CONFIG_KEY, CONFIG_MAP, katibImage, WEBHOOK_PORT } from './names';

/** An algorithm, a collector or an early-stopping algorithm. Only the first kind has more than an image and resources. */
export interface RuntimeEntry extends Partial<Container> {
  readonly algorithmName?: string;
  readonly kind?: string;
  readonly serviceAccountName?: string;
  readonly persistentVolumeSpec?: object;
  readonly persistentVolumeClaimSpec?: {
    readonly accessModes?: string[];
    readonly storageClassName?: string;
    readonly resources?: ResourceRequirements;
  };
}

export interface KatibRuntime {
  readonly suggestions?: RuntimeEntry[];
  readonly metricsCollectors?: RuntimeEntry[];
  readonly earlyStoppings?: RuntimeEntry[];
}

export interface KatibConfig {
  readonly apiVersion?: string;
  readonly kind?: string;
  readonly init?: {
    readonly certGenerator?: {
      readonly enable?: boolean;
      readonly webhookServiceName?: string;
      readonly webhookSecretName?: string;
    };
    readonly controller?: {
      readonly webhookPort?: number;
      readonly trialResources?: string[];
      readonly enableLeaderElection?: boolean;
      readonly injectSecurityContext?: boolean;
    };
  };
  readonly runtime?: KatibRuntime;
}

export interface ConfigMapObject extends KubeObject {
  readonly data?: Record<string, string>;
}

export const BUILT_IN_TRIAL_KINDS = [
  { apiVersion: 'trainer.kubeflow.org/v1alpha1', kind: 'TrainJob' },
  { apiVersion: 'batch/v1', kind: 'Job' },
  ...['TFJob', 'PyTorchJob', 'MPIJob', 'XGBoostJob'].map((kind) => ({ apiVersion: 'kubeflow.org/v1', kind })),
];

/** A kind as `init.controller.trialResources` spells it. */
export function trialResourceOf({ apiVersion, kind }: { apiVersion: string; kind: string }): string {
  const [version, group = ''] = apiVersion.split('/').reverse();
  return `${kind}.${version}.${group}`;
}

export function watchedKinds(config: KatibConfig): string[] {
  const listed = config.init?.controller?.trialResources;
  return listed?.length ? listed : ['Job.v1.batch'];
}

const suggestion = (algorithmName: string, backend: string, more?: RuntimeEntry): RuntimeEntry => ({
  algorithmName,
  image: katibImage(`suggestion-${backend}`),
  ...more,
});

export const BUILT_IN_CONFIG: KatibConfig = {
  apiVersion: 'config.kubeflow.org/v1beta1',
  kind: 'KatibConfig',
  init: {
    certGenerator: { enable: true },
    controller: { webhookPort: WEBHOOK_PORT, trialResources: BUILT_IN_TRIAL_KINDS.map(trialResourceOf) },
  },
  runtime: {
    suggestions: [
      suggestion('random', 'hyperopt'),
      suggestion('tpe', 'hyperopt'),
      suggestion('multivariate-tpe', 'optuna'),
      suggestion('grid', 'optuna'),
      suggestion('bayesianoptimization', 'skopt'),
      suggestion('cmaes', 'goptuna'),
      suggestion('sobol', 'goptuna'),
      suggestion('hyperband', 'hyperband'),
      suggestion('pbt', 'pbt', {
        persistentVolumeClaimSpec: { accessModes: ['ReadWriteMany'], resources: { requests: { storage: '5Gi' } } },
      }),
      suggestion('darts', 'darts'),
      suggestion('enas', 'enas', { resources: { limits: { memory: '400Mi' } } }),
    ],
    metricsCollectors: [
      { kind: 'StdOut', image: katibImage('file-metrics-collector') },
      { kind: 'File', image: katibImage('file-metrics-collector') },
      {
        kind: 'TensorFlowEvent',
        image: katibImage('tfevent-metrics-collector'),
        resources: { limits: { memory: '1Gi' } },
      },
    ],
    earlyStoppings: [{ algorithmName: 'medianstop', image: katibImage('earlystopping-medianstop') }],
  },
};

/** The configuration in a `katib-config` ConfigMap, or else why Katib could not read it. */
export function parseConfig({ data }: ConfigMapObject): KatibConfig | string {
  const read = readYaml(data?.[CONFIG_KEY]);
  if (typeof read === 'string') return `${CONFIG_KEY}: ${read}`;
  const config: KatibConfig = read;
  if (!Array.isArray(config.init?.controller?.trialResources ?? [])) return 'trialResources is not a list';
  const { suggestions, metricsCollectors, earlyStoppings } = config.runtime ?? {};
  const malformed = Object.entries({ suggestions, metricsCollectors, earlyStoppings }).find(
    ([, entries]) => entries !== undefined && entries !== null && !(Array.isArray(entries) && entries.every(isMapping)),
  );
  return malformed ? `runtime.${malformed[0]} is not a list of entries` : config;
}

export function configMapIn(objects: ObjectSet): Rendered<ConfigMapObject> | undefined {
  return objects.find<ConfigMapObject>(CONFIG_MAP_KIND, CONFIG_MAP);
}

/** The configuration among these objects. Without a readable one, what the cluster's Katib offers is unknown. */
export const configIn = oncePerSet((objects): KatibConfig | undefined => {
  const configMap = configMapIn(objects);
  const config = configMap && parseConfig(configMap.object);
  return typeof config === 'string' ? undefined : config;
});

/** Of several entries with one name, Katib takes the last. */
export function entryOf(config: KatibConfig, list: keyof KatibRuntime, name?: string): RuntimeEntry | undefined {
  return config.runtime?.[list]?.filter((entry) => (entry.algorithmName ?? entry.kind) === name).at(-1);
}

const DEFAULT_REQUESTS = { cpu: '50m', memory: '10Mi', 'ephemeral-storage': '500Mi' };
const DEFAULT_LIMITS = { cpu: '500m', memory: '100Mi', 'ephemeral-storage': '5Gi' };

/** An entry's resources as Katib completes them: it fills each absent or zero figure, and drops each negative one. */
export function effectiveResources(entry?: RuntimeEntry): Required<ResourceRequirements> {
  const completed = (defaults: ResourceList, given?: ResourceList): ResourceList => {
    const stated = Object.entries(given ?? {}).filter(([, quantity]) => tryParseQuantity(quantity) !== 0n);
    const all = Object.entries({ ...defaults, ...Object.fromEntries(stated) });
    return Object.fromEntries(all.filter(([, quantity]) => !String(quantity).startsWith('-')));
  };
  return {
    requests: completed(DEFAULT_REQUESTS, entry?.resources?.requests),
    limits: completed(DEFAULT_LIMITS, entry?.resources?.limits),
  };
}
