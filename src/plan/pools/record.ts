// What a platform knows and its objects do not show. This record of it lets `stowage plan` work from the YAML alone.
import { Lazy } from 'cdk8s';
import type { Construct } from 'constructs';
import { CONFIG_MAP_KIND } from '../../api/built-in';
import type { KubeObject } from '../../api/kubernetes';
import type { ObjectSet, Rendered } from '../../checks/objects';
import { addObject } from '../../manifests/object';
import { Phase } from '../../manifests/phases';
import { parsePools } from './gcloud';
import type { KnownPool } from './known-pool';
import { toGcloud } from './to-gcloud';

const RECORD = { name: 'stowage-pools', namespace: 'kube-system' };
const POOLS_KEY = 'pools.json';
const CLUSTER_KEY = 'cluster';
const NAMESPACES_KEY = 'namespaces';
const ADDONS_KEY = 'addons';

/** What a platform creates, and so knows all the contents of. */
export interface Created {
  readonly cluster: boolean;
  readonly namespaces: readonly string[];
  /** The storage drivers of the cluster's add-ons. Known once a `GkeCluster` has the platform. */
  readonly addons?: readonly string[];
}

/** Of the pools, it keeps those that GKE scales, which are declared in Terraform. */
export function recordPlatform(scope: Construct, pools: () => readonly KnownPool[], created: () => Created): void {
  const scaledByGke = (): readonly KnownPool[] => pools().filter(({ scaler }) => scaler === 'gke');
  const data = {
    [POOLS_KEY]: Lazy.any({ produce: () => JSON.stringify(scaledByGke().map(toGcloud)) }),
    [CLUSTER_KEY]: Lazy.any({ produce: () => (created().cluster ? 'created' : 'existing') }),
    [NAMESPACES_KEY]: Lazy.any({ produce: () => [...created().namespaces].sort().join() }),
    [ADDONS_KEY]: Lazy.any({ produce: () => created().addons?.join() }),
  };
  addObject(scope, 'PoolRecord', Phase.CONFIGURATION, { apiVersion: 'v1', kind: 'ConfigMap', metadata: RECORD, data });
}

type ConfigMap = KubeObject & { readonly data?: Record<string, string> };

function recordIn(objects: ObjectSet): Rendered<ConfigMap> | undefined {
  return objects.find<ConfigMap>(CONFIG_MAP_KIND, RECORD.name, RECORD.namespace);
}

export function recordedPools(objects: ObjectSet): KnownPool[] {
  const record = recordIn(objects);
  return record ? parsePools(String(record.object.data?.[POOLS_KEY]), record.subject) : [];
}

/** Nothing if the objects are not a platform's. */
export function recordedCreations(objects: ObjectSet): Created | undefined {
  const data = recordIn(objects)?.object.data;
  return (
    data && { cluster: data[CLUSTER_KEY] === 'created', namespaces: String(data[NAMESPACES_KEY] ?? '').split(',') }
  );
}

/** Nothing if the cluster's add-ons are not known. */
export function recordedAddons(objects: ObjectSet): string[] | undefined {
  const addons = recordIn(objects)?.object.data?.[ADDONS_KEY];
  return addons === undefined ? undefined : String(addons).split(',');
}
