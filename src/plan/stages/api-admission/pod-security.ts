// The Pod Security Standards, as the API server enforces them (kubernetes/pod-security-admission, Kubernetes 1.34).
import { distinct } from '../../../api/collections';
import type { Container, Labels, PodSpec } from '../../../api/kubernetes';
import { POD_SECURITY_LABEL } from '../../../api/labels';
import { error, type Finding, warning } from '../../../checks/finding';
import { didYouMean, listOf, named, show } from '../../../checks/wording';
import { containersOf } from '../../../workloads/pod-checks';
import type { PodSet } from '../../../workloads/pod-set';
import { valuesAt } from '../../fields/values';
import type { Policies } from '../../policies';
import type { Workload } from '../../workload';

const LEVELS = ['privileged', 'baseline', 'restricted'];

const BASELINE_CAPABILITIES = [
  ...['AUDIT_WRITE', 'CHOWN', 'DAC_OVERRIDE', 'FOWNER', 'FSETID', 'KILL', 'MKNOD', 'NET_BIND_SERVICE', 'SETFCAP'],
  ...['SETGID', 'SETPCAP', 'SETUID', 'SYS_CHROOT'],
];
const RESTRICTED_VOLUMES = [
  ...['configMap', 'csi', 'downwardAPI', 'emptyDir', 'ephemeral', 'image', 'persistentVolumeClaim', 'projected'],
  'secret',
];
const SELINUX_TYPES = ['container_t', 'container_init_t', 'container_kvm_t', 'container_engine_t'];
const PROFILES = ['RuntimeDefault', 'Localhost'];
const HANDLERS = ['livenessProbe', 'readinessProbe', 'startupProbe', 'lifecycle.postStart', 'lifecycle.preStop'];
const APPARMOR_ANNOTATION = 'container.apparmor.security.beta.kubernetes.io/';

/** A kubelet allows these without being told to. */
export const SAFE_SYSCTLS = [
  'kernel.shm_rmid_forced',
  ...[
    ...['ip_local_port_range', 'ip_local_reserved_ports', 'ip_unprivileged_port_start', 'ping_group_range'],
    ...['tcp_fin_timeout', 'tcp_keepalive_intvl', 'tcp_keepalive_probes', 'tcp_keepalive_time', 'tcp_rmem'],
    ...['tcp_syncookies', 'tcp_wmem'],
  ].map((name) => `net.ipv4.${name}`),
];

interface Pod {
  readonly annotations: Labels;
  readonly spec: PodSpec;
  readonly containers: readonly Container[];
}

type Check = (pod: Pod) => string[];

interface Control {
  readonly level: 'baseline' | 'restricted';
  /** The minor version of Kubernetes that brought it, for a namespace that pins an earlier one. */
  readonly since?: number;
  /** The pods that it does not bind. Those in a user namespace are let off from Kubernetes 1.35 only. */
  readonly unless?: 'windows' | 'user namespace';
  readonly check: Check;
}

const CONTROLS: readonly Control[] = [
  ...['hostNetwork', 'hostPID', 'hostIPC'].map((field): Control => ({ level: 'baseline', check: ofPod(field) })),
  { level: 'baseline', check: ofPod('volumes.hostPath') },
  { level: 'baseline', check: ofPod('securityContext.sysctls.name', SAFE_SYSCTLS) },
  { level: 'baseline', check: ofContainers('ports.hostPort') },
  { level: 'baseline', check: ofContainers('securityContext.privileged') },
  { level: 'baseline', check: ofContainers('securityContext.capabilities.add', BASELINE_CAPABILITIES) },
  { level: 'baseline', check: ofContainers('securityContext.procMount', ['Default']), unless: 'user namespace' },
  { level: 'baseline', check: ofBoth('securityContext.windowsOptions.hostProcess') },
  { level: 'baseline', check: ofBoth('securityContext.seLinuxOptions.type', SELINUX_TYPES) },
  { level: 'baseline', check: ofBoth('securityContext.seLinuxOptions.user') },
  { level: 'baseline', check: ofBoth('securityContext.seLinuxOptions.role') },
  { level: 'baseline', check: ofBoth('securityContext.appArmorProfile.type', PROFILES) },
  { level: 'baseline', check: appArmorAnnotations },
  { level: 'baseline', check: ofBoth('securityContext.seccompProfile.type', PROFILES), since: 19 },
  ...HANDLERS.flatMap((handler) => [`${handler}.httpGet.host`, `${handler}.tcpSocket.host`]).map((field): Control => ({
    level: 'baseline',
    check: ofContainers(field),
    since: 34,
  })),

  { level: 'restricted', check: volumeTypes },
  { level: 'restricted', check: nonRoot, unless: 'user namespace' },
  { level: 'restricted', check: rootUser, since: 23, unless: 'user namespace' },
  { level: 'restricted', check: demands('allowPrivilegeEscalation', [false]), since: 8, unless: 'windows' },
  {
    level: 'restricted',
    check: demands('seccompProfile.type', PROFILES, 'or of the pod'),
    since: 19,
    unless: 'windows',
  },
  { level: 'restricted', check: demands('capabilities.drop', ['ALL']), since: 22, unless: 'windows' },
  {
    level: 'restricted',
    check: ofContainers('securityContext.capabilities.add', ['NET_BIND_SERVICE']),
    since: 22,
    unless: 'windows',
  },
];

/** The field must be unset, or have one of the allowed values. */
function faultsAt(holder: object, owner: string, field: string, allowed: readonly unknown[]): string[] {
  return valuesAt(holder, field)
    .filter((value) => value && !allowed.includes(value))
    .map((value) => `${field} of ${owner} may not be ${show(value)}`);
}

function ofPod(field: string, allowed: readonly string[] = []): Check {
  return ({ spec }) => faultsAt(spec, 'the pod', field, allowed);
}

function ofContainers(field: string, allowed: readonly string[] = []): Check {
  return ({ containers }) => containers.flatMap((each) => faultsAt(each, titleOf([each]), field, allowed));
}

function ofBoth(field: string, allowed: readonly string[] = []): Check {
  return (pod) => [...ofPod(field, allowed)(pod), ...ofContainers(field, allowed)(pod)];
}

/** Every container must set the field. With `inherited`, the pod may set it for those that do not. */
function demands(name: string, wanted: readonly unknown[], inherited?: 'or of the pod'): Check {
  const field = `securityContext.${name}`;
  return ({ spec, containers }) => {
    const lacking = containers.filter((container) => {
      const own = valuesAt(container, field);
      return !(own.length === 0 && inherited ? valuesAt(spec, field) : own).some((value) => wanted.includes(value));
    });
    const owner = `${titleOf(lacking)}${inherited ? `, ${inherited},` : ''}`;
    return lacking.length > 0 ? [`${field} of ${owner} must be ${listOf(wanted)}`] : [];
  };
}

function nonRoot(pod: Pod): string[] {
  const field = 'securityContext.runAsNonRoot';
  if (valuesAt(pod.spec, field).includes(false)) return [`${field} of the pod may not be false`];
  return demands('runAsNonRoot', [true], 'or of the pod')(pod);
}

function rootUser({ spec, containers }: Pod): string[] {
  const field = 'securityContext.runAsUser';
  return [spec, ...containers].some((each) => valuesAt(each, field).includes(0)) ? [`${field} may not be 0`] : [];
}

function volumeTypes({ spec: { volumes = [] } }: Pod): string[] {
  return volumes.flatMap(({ name, hostPath: _refusedAtBaseline, ...sources }) =>
    Object.keys(sources)
      .filter((type) => sources[type] !== undefined && !RESTRICTED_VOLUMES.includes(type))
      .map((type) => `volume ${show(name)} may not be of the type ${type}, unless it comes through a claim`),
  );
}

function appArmorAnnotations({ annotations }: Pod): string[] {
  return Object.entries(annotations)
    .filter(([key, value]) => key.startsWith(APPARMOR_ANNOTATION) && !/^$|^runtime\/default$|^localhost\//.test(value))
    .map(([key, value]) => `the annotation ${key} may not be ${show(value)}`);
}

function titleOf(containers: readonly Container[]): string {
  const names = containers.map(({ name }) => name);
  return named('container', names);
}

/** The controls that a namespace with these labels enforces. */
function controlsOf(labels: Labels): Control[] {
  const rank = LEVELS.indexOf(labels[POD_SECURITY_LABEL]);
  const minor = Number(/^v1\.(\d+)$/.exec(labels[`${POD_SECURITY_LABEL}-version`])?.[1] ?? Infinity);
  return CONTROLS.filter(({ level, since = 0 }) => LEVELS.indexOf(level) <= rank && since <= minor);
}

/** It reads the pods before any sidecar of GKE's is added, since those meet every level. */
export function podSecurityFaults(workload: Workload, set: PodSet, policies: Policies): Finding[] {
  const labels = policies.labelsOfNamespace(workload.namespace);
  const level = labels?.[POD_SECURITY_LABEL];
  if (!labels || level === undefined) return [];
  const namespace = `namespace ${show(workload.namespace)}`;
  if (!LEVELS.includes(level)) {
    const message = `${namespace} cannot be created: its ${POD_SECURITY_LABEL} is ${show(level)}, but must be ${listOf(LEVELS)}`;
    return [error('pod-security-refuses', workload, message, { help: didYouMean(level, LEVELS) })];
  }

  const { metadata, spec } = set.template;
  const containers = [...containersOf(spec), ...(set.injected ?? [])];
  const pod = { annotations: metadata?.annotations ?? {}, spec, containers };
  const isWindows = valuesAt(spec, 'os.name').includes('windows');
  const broken = controlsOf(labels)
    .filter(({ unless }) => !(unless === 'windows' && isWindows))
    .map(({ check, ...control }) => ({ ...control, faults: check(pod) }))
    .filter(({ faults }) => faults.length > 0);
  if (broken.length === 0) return [];

  const refusal = `${namespace} enforces the ${level} Pod Security level, which its ${workload.podSets.length > 1 ? `${set.role} ` : ''}pods do not meet`;
  const notes = distinct(broken.flatMap(({ faults }) => faults));
  const inUserNamespace = valuesAt(spec, 'hostUsers').includes(false);
  if (inUserNamespace && broken.every(({ unless }) => unless === 'user namespace')) {
    return [warning('placement-undecided', workload, `${refusal} before Kubernetes 1.35`, { notes })];
  }
  if (set.mayBeHardened && broken.every((control) => control.level === 'restricted')) {
    return [
      warning('placement-undecided', workload, `${refusal} unless their operator is set to harden them`, { notes }),
    ];
  }
  if (policies.mayMutatePods) {
    return [
      warning('placement-undecided', workload, `${refusal} unless a policy in the input changes them`, { notes }),
    ];
  }
  const shortCut = level === 'restricted' ? ' (on a BatchJob or an Experiment, set runAsUser)' : '';
  const own = level === 'restricted' ? workload.restrictedHelp : undefined;
  const help = own ?? `change those fields${shortCut}, or lower the namespace's level`;
  return [error('pod-security-refuses', workload, refusal, { notes, help })];
}
