// Whether objects that refer to a cluster's pools and Google accounts agree with them. A platform derives both sides,
// but parts are wired by hand, and the cluster accepts any mismatch in silence.
import { SERVICE_ACCOUNT_KIND } from '../api/built-in';
import { GOOGLE_ACCOUNT_ANNOTATION, type PoolSpec } from '../api/cloud';
import {
  type GkeNodeClassObject,
  NODE_CLASS_KIND,
  NODE_POOL_KIND,
  type NodePoolObject,
  PROVISIONER_NAME,
} from '../api/karpenter';
import { gkePoolNameOf } from '../catalog/placement';
import { error, type Finding, warning } from '../checks/finding';
import { namespaceOf, ObjectSet, type Rendered } from '../checks/objects';
import { counted, listOf, show } from '../checks/wording';
import { PROVISIONER_RULES } from '../provisioner/rules';
import type { WorkloadIdentity } from './identities';

export function* miswiredObjects(
  pools: readonly PoolSpec[],
  identities: readonly WorkloadIdentity[],
  rendered: readonly Rendered[],
): Iterable<Finding> {
  // Hand-written objects may have any shape.
  const objects = new ObjectSet(rendered.filter((each) => !PROVISIONER_RULES.screen?.(each).length));
  const provisioned = new Map(
    pools
      .filter(({ scaler }) => scaler === 'provisioner')
      .flatMap((pool) => pool.machineTypes.map((machineType) => [gkePoolNameOf(pool, machineType), pool] as const)),
  );
  yield* missingPools(provisioned, objects);
  yield* unlimitedPools(provisioned, objects);
  yield* misboundAccounts(identities, objects);
}

/** Provisioned pools, by the names of their GKE pools. */
type Provisioned = ReadonlyMap<string, PoolSpec>;

function* missingPools(provisioned: Provisioned, objects: ObjectSet): Iterable<Finding> {
  for (const nodeClass of objects.ofKind<GkeNodeClassObject>(NODE_CLASS_KIND)) {
    const missing = nodeClass.object.spec.offerings
      .map(({ gkePool }) => gkePool)
      .filter((name) => !provisioned.has(name));
    if (missing.length === 0) continue;
    const message = `it launches nodes in ${listOf(missing, 'and')}, but the cluster makes no such GKE pool`;
    yield error('missing-gke-pool', nodeClass, message, {
      notes: [`its pools for a provisioner are: ${listOf([...provisioned.keys()], 'and') || 'none'}`],
      help: "add the pool with `provisioned: true`, and give the class that pool's nodeClassProps",
    });
  }
}

/** Such a GKE pool has no size of its own, so only a NodePool's limit keeps it to `maxNodes`. */
function* unlimitedPools(provisioned: Provisioned, objects: ObjectSet): Iterable<Finding> {
  for (const nodePool of objects.ofKind<NodePoolObject>(NODE_POOL_KIND)) {
    const { template, limits } = nodePool.object.spec;
    const nodeClass = objects.find<GkeNodeClassObject>(NODE_CLASS_KIND, template.spec.nodeClassRef.name);
    const pools = new Set(nodeClass?.object.spec.offerings.flatMap(({ gkePool }) => provisioned.get(gkePool) ?? []));
    const maxNodes = [...pools].reduce((sum, pool) => sum + pool.maxNodes, 0);
    if (pools.size === 0 || Number(limits?.nodes) <= maxNodes) continue;
    const message = `it may grow past the ${counted(maxNodes, 'node')} that maxNodes allows its GKE pools`;
    yield warning('max-nodes-not-enforced', nodePool, message, { help: `set limits: { nodes: ${maxNodes} }` });
  }
}

function* misboundAccounts(identities: readonly WorkloadIdentity[], objects: ObjectSet): Iterable<Finding> {
  for (const account of objects.ofKind(SERVICE_ACCOUNT_KIND)) {
    const { name, annotations } = account.object.metadata;
    const kubernetesAccount = `${namespaceOf(account.object)}/${name}`;
    const email = annotations?.[GOOGLE_ACCOUNT_ANNOTATION];
    const named = identities.find((identity) => identity.email === email);
    const bound = identities.find((identity) => identity.kubernetesAccount === kubernetesAccount);
    const mismatch = (message: string, help: string): Finding => error('identity-mismatch', account, message, { help });

    if (named && named.kubernetesAccount !== kubernetesAccount) {
      yield mismatch(
        `${show(kubernetesAccount)} is annotated with an identity that is for ${show(named.kubernetesAccount)}`,
        'correct the namespace and serviceAccountName of addWorkloadIdentity',
      );
    } else if (bound && email === undefined) {
      yield mismatch(
        `the cluster has an identity for ${show(kubernetesAccount)}, but no annotation makes it act as that`,
        "give it the identity's annotations, or a provisioner its email as serviceAccountEmail",
      );
    } else if (named && name === PROVISIONER_NAME && !named.provisionsNodes) {
      yield mismatch("the provisioner's identity may not add nodes", 'set provisionsNodes in addWorkloadIdentity');
    }
  }
}
