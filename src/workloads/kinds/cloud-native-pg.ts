import type { Labels, ObjectMeta, PodSpec, PodTemplate } from '../../api/kubernetes';
import { HOSTNAME_LABEL } from '../../api/labels';
import type { NodeAffinity, PodAffinity } from '../../api/placement';
import * as s from '../../manifests/crd/schema';
import type { WorkloadKind } from '../kind';
import { merged } from '../merge';
import { count, metadata, nodeAffinity, open, partialTemplate, podAffinity, podFields, resources } from '../schema';
import {
  apart,
  claim,
  copied,
  DEFAULT_SECCOMP,
  labelled,
  type Resources,
  servicePods,
  templateSlot,
  unmodelled,
  UNPRIVILEGED,
} from '../service';

interface Storage {
  readonly size?: string;
  readonly storageClass?: string;
  readonly pvcTemplate?: object;
}

interface ClusterSpec {
  readonly instances?: number;
  readonly resources?: Resources;
  readonly inheritedMetadata?: ObjectMeta;
  readonly affinity?: {
    readonly enablePodAntiAffinity?: boolean;
    readonly podAntiAffinityType?: string;
    readonly topologyKey?: string;
    readonly nodeAffinity?: NodeAffinity;
    readonly additionalPodAffinity?: PodAffinity;
    readonly additionalPodAntiAffinity?: PodAffinity;
  };
  readonly storage?: Storage;
  readonly walStorage?: Storage;
  readonly tablespaces?: { readonly name: string; readonly storage: Storage }[];
  readonly ephemeralVolumeSource?: object;
  readonly seccompProfile?: object;
  readonly securityContext?: object;
  readonly podSecurityContext?: object;
}

const CNPG = { group: 'postgresql.cnpg.io', versions: ['v1'], scale: ['spec', 'instances'] };
const CLUSTER_LABEL = 'cnpg.io/cluster';
const POOLER_LABEL = 'cnpg.io/poolerName';
const HARDENED = { ...UNPRIVILEGED, runAsNonRoot: true, seccompProfile: DEFAULT_SECCOMP };

const { nodeSelector, tolerations, topologySpreadConstraints, priorityClassName } = podFields;
const storage = open({ size: s.string(), storageClass: s.string(), pvcTemplate: s.opaque() });

const labelsOf = (cluster: string, role: string, component: string): Labels => ({
  [CLUSTER_LABEL]: cluster,
  'cnpg.io/podRole': role,
  'app.kubernetes.io/name': 'postgresql',
  'app.kubernetes.io/instance': cluster,
  'app.kubernetes.io/component': component,
  'app.kubernetes.io/managed-by': 'cloudnative-pg',
});

function affinityOf(name: string, { affinity: own = {} }: ClusterSpec): PodSpec['affinity'] {
  const stated = {
    nodeAffinity: own.nodeAffinity,
    podAffinity: own.additionalPodAffinity,
    podAntiAffinity: own.additionalPodAntiAffinity,
  };
  if (own.enablePodAntiAffinity === false) return stated;
  const peers = { [CLUSTER_LABEL]: name, 'cnpg.io/podRole': 'instance' };
  return apart(stated, peers, own.topologyKey || HOSTNAME_LABEL, own.podAntiAffinityType === 'required');
}

const CLUSTER: WorkloadKind<ClusterSpec> = {
  ...CNPG,
  kind: 'Cluster',
  spec: open({
    instances: count,
    resources,
    inheritedMetadata: metadata,
    affinity: open({
      nodeSelector,
      tolerations,
      nodeAffinity,
      additionalPodAffinity: podAffinity,
      additionalPodAntiAffinity: podAffinity,
    }),
    topologySpreadConstraints,
    priorityClassName,
    storage,
    walStorage: storage,
    tablespaces: s.listOf(open({ 'name!': s.string(), 'storage!': storage })),
    // No slip for `replicas`: it makes the cluster follow another.
    replica: s.opaque(),
  }),
  ownerLabel: CLUSTER_LABEL,
  slots: () => ({ slots: [{ at: ['spec', 'affinity'], ownAccount: true }] }),
  pods(cluster) {
    const { name, annotations = {} } = cluster.metadata;
    const {
      instances = 1,
      tablespaces = [],
      seccompProfile = DEFAULT_SECCOMP,
      ephemeralVolumeSource: ephemeral,
      ...spec
    } = cluster.spec;
    const each = {
      resources: spec.resources,
      securityContext: { ...HARDENED, seccompProfile, ...spec.securityContext },
    };
    const running = annotations['cnpg.io/hibernation'] === 'on' ? 0 : instances;
    const pods = servicePods(
      'instance',
      running,
      labelled(spec.inheritedMetadata, labelsOf(name, 'instance', 'database')),
      {
        ...copied(spec, ['topologySpreadConstraints', 'priorityClassName', 'schedulerName', 'serviceAccountName']),
        ...copied(spec.affinity, ['nodeSelector', 'tolerations']),
        affinity: affinityOf(name, spec),
        securityContext: spec.podSecurityContext,
        volumes: ephemeral && [{ name: 'scratch-data', ephemeral }],
        initContainers: [{ name: 'bootstrap-controller', ...each }],
        containers: [{ name: 'postgres', ...each }],
      },
    );
    const disks = [
      { name: 'pgdata', storage: spec.storage },
      { name: 'pg-wal', storage: spec.walStorage },
      ...tablespaces,
    ];
    const claimTemplates = disks.flatMap(({ name: disk, storage: own }) =>
      own ? claim(disk, own.size, own.storageClass, own.pvcTemplate) : [],
    );
    return {
      podSets: [{ ...pods, claimTemplates }],
      undecided: unmodelled(cluster, [
        ['spec', 'plugins'],
        ['metadata', 'annotations', 'cnpg.io/podPatch'],
      ]),
    };
  },
};

interface PoolerSpec {
  readonly cluster: { readonly name: string };
  readonly instances?: number;
  readonly serviceAccountName?: string;
  readonly template?: Partial<PodTemplate>;
}

const POOLER: WorkloadKind<PoolerSpec> = {
  ...CNPG,
  kind: 'Pooler',
  spec: open({ 'cluster!': open({ 'name!': s.string() }), instances: count, template: partialTemplate }),
  ownerLabel: POOLER_LABEL,
  slots: (draft) => ({ slots: [{ ...templateSlot(draft, ['spec', 'template'], 'pgbouncer'), ownAccount: true }] }),
  pods({ metadata: { name }, spec: { cluster, instances = 1, serviceAccountName, template = {} } }) {
    const labels = { ...labelsOf(cluster.name, 'pooler', 'pooler'), [POOLER_LABEL]: name };
    const { initContainers = [], resources: ofPod } = template.spec ?? {};
    const own = initContainers.find((each) => each.name === 'bootstrap-controller')?.resources;
    const added = {
      initContainers: [{ name: 'bootstrap-controller', resources: own ?? ofPod, securityContext: HARDENED }],
      containers: [{ name: 'pgbouncer', securityContext: HARDENED }],
    };
    const spec = merged({ containers: [], ...template.spec }, added, 'name');
    const securityContext = { runAsNonRoot: true, seccompProfile: DEFAULT_SECCOMP };
    return {
      podSets: [
        servicePods('pgbouncer', instances, labelled(template.metadata, labels), {
          ...spec,
          securityContext,
          serviceAccountName,
        }),
      ],
    };
  },
};

export const CLOUD_NATIVE_PG: readonly WorkloadKind[] = [CLUSTER, POOLER];
