// What Katib's pod webhook needs of a trial's pods. It acts long after the Experiment was accepted.
import { posix } from 'node:path';
import { NAMESPACE_KIND } from '../../api/built-in';
import type { Container } from '../../api/kubernetes';
import { POD_SECURITY_LABEL } from '../../api/labels';
import { error, type Finding, warning } from '../../checks/finding';
import { namespaceOf } from '../../checks/objects';
import { didYouMean, listOf, show } from '../../checks/wording';
import { describePath } from '../../workloads/path';
import type { PodSet } from '../../workloads/pod-set';
import { entryOf } from '../config';
import { mapsIn } from '../data';
import { METRICS_VOLUME } from '../names';
import { collectorKind, type CollectorSpec, runsThroughShell, sidecarName } from '../spec';
import { mayBePrimary, primaryPodLabels, trialPods } from '../trial';
import { commandFindings } from './command';
import type { Subject } from './subject';

const DEFAULT_METRICS_FOLDER = '/var/log/katib';

const fieldOf = ({ path, role }: PodSet): string => (path ? describePath(path) : `${role} pod`);

export function* injection(experiment: Subject): Iterable<Finding> {
  const { template, trial, spec } = experiment;
  const pods = trial && trialPods(trial, experiment.object, experiment.objects);
  if (!pods) return;
  const { primaryContainerName = '' } = template;
  const primaryOf = (each: PodSet): Container | undefined =>
    each.template.spec.containers.find(({ name }) => name === primaryContainerName);

  for (const each of pods.filter((candidate) => !primaryOf(candidate))) {
    const names = each.template.spec.containers.map(({ name }) => String(name));
    const message = `the trial's ${fieldOf(each)} has no container ${show(primaryContainerName)}`;
    yield error('primary-container-missing', experiment, message, {
      notes: ['Katib refuses every such pod of a trial, primary or not, and the trial stays Running'],
      help: didYouMean(primaryContainerName, names) ?? `name a container so, or make ${listOf(names)} the primary one`,
    });
  }

  const collector = spec.metricsCollectorSpec;
  if (collectorKind(collector) === 'Push') return;
  const required = primaryPodLabels(template);
  const primaries = pods.filter((each) => mayBePrimary(each, required, experiment.object.metadata.labels));
  if (primaries.length === 0) {
    yield error('no-primary-pod', experiment, `no pod of the trial has all the primaryPodLabels, ${show(required)}`, {
      notes: ['none would get the collector, so the trial would wait for its metrics for ever'],
      help: 'put these labels on the pod that reports the metrics',
    });
  }
  for (const each of primaries) {
    const container = primaryOf(each);
    if (!container) continue;
    yield* clashes(experiment, each, container);
    if (runsThroughShell(collector)) yield* commandFindings(experiment, container);
  }
}

/** The folder that becomes a volume shared with the collector, if there is one. */
function metricsFolder(collector?: CollectorSpec): string | undefined {
  const kind = collectorKind(collector);
  const { path, kind: pathKind } = collector?.source?.fileSystemPath ?? {};
  if (kind === 'StdOut' || !path) {
    if (!runsThroughShell(collector)) return undefined;
    return kind === 'TensorFlowEvent' ? `${DEFAULT_METRICS_FOLDER}/tfevent` : DEFAULT_METRICS_FOLDER;
  }
  if (!path.startsWith('/')) return undefined;
  return posix.resolve(kind === 'TensorFlowEvent' || pathKind === 'Directory' ? path : posix.dirname(path));
}

function* clashes(experiment: Subject, pods: PodSet, primary: Container): Iterable<Finding> {
  const collector = experiment.spec.metricsCollectorSpec;
  const folder = metricsFolder(collector);
  const { containers, initContainers, volumes } = pods.template.spec;
  const sidecar = sidecarName(collector);
  const taken = [
    [...containers, ...mapsIn(initContainers)].some(({ name }) => name === sidecar) && `a container "${sidecar}"`,
    folder && mapsIn(volumes).some(({ name }) => name === METRICS_VOLUME) && `a volume "${METRICS_VOLUME}"`,
    mapsIn(primary.volumeMounts).some(({ mountPath }) => mountPath === folder) && `a mount at ${folder}`,
  ];
  for (const what of taken.filter(Boolean)) {
    yield error('collector-clash', experiment, `the trial's ${fieldOf(pods)} has ${what}, which Katib adds too`, {
      help: 'rename or move yours',
    });
  }

  if (folder === undefined) return;
  const ownPath = collector?.source?.fileSystemPath?.path;
  const program = [primary.command, primary.args].flat().slice(0, 2);
  const hidden = [...program, primary.workingDir].find(
    (path) => typeof path === 'string' && path !== ownPath && `${path}/`.startsWith(`${folder}/`),
  );
  if (hidden || /^\/(usr|bin|lib|etc)?$/.test(folder)) {
    const message = `the metrics' folder, ${folder}, becomes an empty volume, which hides ${hidden ?? 'the system'}`;
    yield warning('metrics-folder-hides-files', experiment, message, {
      help: 'give the metrics a folder of their own',
    });
  }
}

/** Katib's own containers must pass the namespace's Pod Security level too. */
export function* podSecurity(experiment: Subject): Iterable<Finding> {
  const { spec, config, objects } = experiment;
  const name = namespaceOf(experiment.object);
  const labels = objects.find(NAMESPACE_KIND, name)?.object.metadata.labels;
  if (labels?.[POD_SECURITY_LABEL] !== 'restricted') return;

  const algorithm = spec.algorithm?.algorithmName;
  const entry = config && entryOf(config, 'suggestions', algorithm);
  const refusal = (what: string, help: string): Finding =>
    error('katib-pod-not-restricted', experiment, `namespace "${name}" is restricted, and would refuse ${what}`, {
      help,
    });
  if (spec.earlyStopping) {
    yield refusal('the early-stopping container', 'Katib has no setting for it: use the baseline level, or remove it');
  }
  if (entry && !(entry.securityContext as { runAsNonRoot?: boolean } | undefined)?.runAsNonRoot) {
    yield refusal('the suggestion pod', `give Katib algorithms: { "${algorithm}": { runAsUser: 1000 } }`);
  }
  const addsCollector = runsThroughShell(spec.metricsCollectorSpec);
  if (config && addsCollector && !config.init?.controller?.injectSecurityContext) {
    yield refusal("the trials' collector", "set init.controller.injectSecurityContext in Katib's configuration");
  }
}
