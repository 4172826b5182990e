// Who can reach the JobManager's REST API.
import { NETWORK_POLICY_KIND } from '../../api/built-in';
import type { KubeObject } from '../../api/kubernetes';
import type { LabelSelector } from '../../api/placement';
import { type Finding, warning } from '../../checks/finding';
import { namespaceOf, type ObjectSet } from '../../checks/objects';
import { listOf, show } from '../../checks/wording';
import * as s from '../../manifests/crd/schema';
import { schemaScreen } from '../../manifests/crd/screen';
import { open } from '../../workloads/schema';
import { portsOf } from '../spec';
import { type RenderedFlinkCluster, selectsPart } from './cluster-rule';

interface IngressRule {
  readonly from?: { readonly namespaceSelector?: object; readonly ipBlock?: object }[];
  readonly ports?: { readonly port?: number | string; readonly endPort?: number }[];
}

interface NetworkPolicy extends KubeObject {
  readonly spec?: {
    readonly podSelector?: LabelSelector;
    readonly policyTypes?: string[];
    readonly ingress?: IngressRule[];
  };
}

const ingressRule = open({ from: s.listOf(s.opaque()), ports: s.listOf(s.opaque()) });
const policySpec = open({
  podSelector: s.labelSelector,
  policyTypes: s.listOf(s.string()),
  ingress: s.listOf(ingressRule),
});

/** A policy of the wrong shape is for the API server to refuse. Here it is only passed over. */
const shapeFaults = schemaScreen([
  {
    ...NETWORK_POLICY_KIND,
    version: 'v1',
    plural: 'networkpolicies',
    scope: 'Namespaced',
    schema: open({ spec: policySpec }),
  },
]);

export function* exposure(cluster: RenderedFlinkCluster): Iterable<Finding> {
  const { accessScope = '', ingress } = cluster.object.spec.jobManager ?? {};
  const isPublic = ['External', 'NodePort'].includes(accessScope);
  if (!isPublic && !ingress) return;
  const cause = isPublic ? `accessScope ${show(accessScope)}` : 'ingress';
  yield warning('flink-api-exposed', cluster, `spec.jobManager.${cause} publishes Flink's REST API`, {
    notes: ['it asks for no password, and whoever reaches it can run their own code in the cluster'],
    help: 'put authentication in front of it and acknowledge this finding, or use kubectl port-forward',
  });
}

/** Whether a rule lets in anything from outside the namespace, on the UI's port. */
function admitsOutsiders({ from, ports }: IngressRule, ui: number): boolean {
  const reachesUi = ({ port, endPort }: NonNullable<IngressRule['ports']>[number]): boolean =>
    typeof port === 'number' ? port <= ui && ui <= (endPort ?? port) : (port ?? 'ui') === 'ui';
  const fromOutside = !from?.length || from.some((peer) => peer.namespaceSelector ?? peer.ipBlock);
  return fromOutside && (!ports?.length || ports.some(reachesUi));
}

export function* operatorAccess(cluster: RenderedFlinkCluster, objects: ObjectSet): Iterable<Finding> {
  const { spec } = cluster.object;
  const policies = objects
    .ofKind(NETWORK_POLICY_KIND)
    .filter((policy) => namespaceOf(policy.object) === namespaceOf(cluster.object) && shapeFaults(policy).length === 0)
    .map(({ object }) => object as NetworkPolicy)
    .filter((policy) => policy.spec?.policyTypes?.includes('Ingress') ?? true)
    .filter((policy) => selectsPart(policy.spec?.podSelector, cluster.object, 'jobManager'));
  const { ui } = portsOf(spec, 'jobManager');
  const rules = policies.flatMap((policy) => policy.spec?.ingress ?? []);
  if (policies.length === 0 || rules.some((rule) => admitsOutsiders(rule, ui))) return;

  const names = listOf(
    policies.map((policy) => policy.metadata.name),
    'and',
  );
  yield warning('flink-operator-shut-out', cluster, `NetworkPolicy ${names} keeps the operator from the JobManager`, {
    notes: ['the operator follows jobs and takes savepoints through the REST API'],
    help: `allow ingress on port ${ui} from the operator's namespace`,
  });
}
