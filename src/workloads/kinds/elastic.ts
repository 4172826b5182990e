// Elastic Cloud on Kubernetes.
import type { ClaimTemplate, Container, Labels, PodTemplate } from '../../api/kubernetes';
import { HOSTNAME_LABEL } from '../../api/labels';
import * as s from '../../manifests/crd/schema';
import type { WorkloadKind } from '../kind';
import { merged } from '../merge';
import type { PodSet } from '../pod-set';
import { count, open, partialTemplate, resources } from '../schema';
import {
  apart,
  claim,
  DEFAULT_SECCOMP,
  labelled,
  type Resources,
  servicePods,
  templateSlot,
  unmodelled,
  UNPRIVILEGED,
} from '../service';

interface Nodes {
  readonly count?: number;
  readonly resources?: Resources;
  readonly podTemplate?: Partial<PodTemplate>;
}

interface NodeSet extends Nodes {
  readonly name: string;
  readonly volumeClaimTemplates?: ClaimTemplate[];
}

const CLUSTER_LABEL = 'elasticsearch.k8s.elastic.co/cluster-name';
const KIBANA_LABEL = 'kibana.k8s.elastic.co/name';
const DATA_VOLUME = 'elasticsearch-data';
const DEFAULTS = { requests: { memory: '2Gi' }, limits: { memory: '2Gi' } };
const INIT_DEFAULTS = { requests: { cpu: '100m', memory: '50Mi' }, limits: { cpu: '100m', memory: '50Mi' } };
const nodesFields = { count, resources, podTemplate: partialTemplate };

const stated = (own: Resources): Resources => (own?.requests || own?.limits ? own : undefined);

/** @param type The name of the main container too. */
function podsOfNodes(
  role: string,
  type: string,
  nodes: Nodes,
  labels: Labels,
  init: Container[],
  securityContext: object = UNPRIVILEGED,
): PodSet {
  const { metadata, spec } = nodes.podTemplate ?? {};
  const containers = merged<Container[]>([{ name: type }], spec?.containers, 'name');
  const main = merged(stated(containers[0].resources), stated(nodes.resources), 'name') ?? DEFAULTS;
  const secured = (each: Container): Container => ({ securityContext, ...each });
  const defaults = new Map(init.map(({ name, resources: own }) => [name, own]));
  return servicePods(role, nodes.count ?? 0, labelled(metadata, { ...labels, 'common.k8s.elastic.co/type': type }), {
    securityContext: { seccompProfile: DEFAULT_SECCOMP },
    ...spec,
    // An init container with no resources gets the main container's.
    initContainers: merged(
      init.map(({ name }): Container => ({ name })),
      spec?.initContainers,
      'name',
    ).map((each) => secured({ ...each, resources: stated(each.resources) ?? defaults.get(each.name) ?? main })),
    containers: [{ ...containers[0], resources: main }, ...containers.slice(1)].map(secured),
  });
}

/** The operator hardens the containers as far as the version's image allows. */
function securityOf(version = ''): object {
  const [major, minor] = version.split('.').map((part) => parseInt(part));
  if (major < 8) return { allowPrivilegeEscalation: false };
  return major === 8 && minor < 8 ? UNPRIVILEGED : { ...UNPRIVILEGED, runAsNonRoot: true };
}

function podsOfNodeSet(cluster: string, nodes: NodeSet, version?: string): PodSet {
  const { name, podTemplate, volumeClaimTemplates: claims = [] } = nodes;
  const peers = { [CLUSTER_LABEL]: cluster };
  const claimStem = `${cluster}-es-${name}`;
  const labels = { ...peers, 'elasticsearch.k8s.elastic.co/statefulset-name': claimStem };
  const affinity = podTemplate?.spec?.affinity ?? apart(undefined, peers, HOSTNAME_LABEL);
  const init = [
    { name: 'elastic-internal-init-filesystem', resources: INIT_DEFAULTS },
    { name: 'elastic-internal-suspend' },
  ];
  const pods = podsOfNodes(
    name,
    'elasticsearch',
    merged(nodes, { podTemplate: { spec: { affinity } } }, 'position'),
    labels,
    init,
    securityOf(version),
  );
  const hasData = claims.length > 0 || podTemplate?.spec?.volumes?.some((volume) => volume.name === DATA_VOLUME);
  return { ...pods, claimStem, claimTemplates: hasData ? claims : [claim(DATA_VOLUME, '1Gi')] };
}

const ELASTICSEARCH: WorkloadKind<{ readonly version?: string; readonly nodeSets: NodeSet[] }> = {
  group: 'elasticsearch.k8s.elastic.co',
  kind: 'Elasticsearch',
  versions: ['v1'],
  spec: open({
    version: s.string(),
    'nodeSets!': s.listOf(open({ 'name!': s.string(), ...nodesFields, volumeClaimTemplates: s.listOf(s.opaque()) })),
  }),
  ownerLabel: CLUSTER_LABEL,
  slots: (draft) => ({
    slots: draft.spec.nodeSets.map((_, index) =>
      templateSlot(draft, ['spec', 'nodeSets', index, 'podTemplate'], 'elasticsearch'),
    ),
  }),
  pods: (object) => ({
    podSets: object.spec.nodeSets.map((nodes) => podsOfNodeSet(object.metadata.name, nodes, object.spec.version)),
    undecided: unmodelled(
      object,
      object.spec.nodeSets.map((_, index) => ['spec', 'nodeSets', index, 'zoneAwareness']),
    ),
    assumes: ['no ElasticsearchAutoscaler resizes it'],
  }),
};

const KIBANA: WorkloadKind<Nodes> = {
  group: 'kibana.k8s.elastic.co',
  kind: 'Kibana',
  versions: ['v1'],
  spec: open(nodesFields),
  scale: ['spec', 'count'],
  ownerLabel: KIBANA_LABEL,
  slots: (draft) => ({ slots: [templateSlot(draft, ['spec', 'podTemplate'], 'kibana')] }),
  pods({ metadata: { name }, spec }) {
    const init = [{ name: 'elastic-internal-init', resources: INIT_DEFAULTS }];
    const pods = podsOfNodes('kibana', 'kibana', spec, { [KIBANA_LABEL]: name }, init);
    const isDefault = pods.template.spec.containers[0].resources === DEFAULTS;
    return {
      podSets: [pods],
      assumes: isDefault ? ["Elastic's operator gives Kibana 2Gi, as 3.5 does, and not the 1Gi of 3.2 and before"] : [],
    };
  },
};

export const ELASTIC: readonly WorkloadKind[] = [ELASTICSEARCH, KIBANA];
