import type { Commitment } from '../api/commitment';
import type { Prices } from '../catalog';
import { type RemovalPolicy } from '../manifests/removal-policy';
import { type OperatorOptions } from './operators';

/** The pool that holds the operators and GKE's own pods. */
export interface SystemPoolOptions {
  /**
   * The machine type. It may have no GPU, and must not be Arm, since GKE taints those.
   * @default 'e2-standard-4'
   */
  readonly machineType?: string;
  /**
   * The fewest nodes, over all zones.
   * @default 2
   */
  readonly minNodes?: number;
  /**
   * The most nodes, over all zones.
   * @default - two more than `minNodes`, or as many as kube-dns needs when every pool is at its maximum
   */
  readonly maxNodes?: number;
}

/** A cluster that was made some other way. */
export interface ExistingCluster {
  /** A file with the output of `gcloud container node-pools list --format=json`. */
  readonly poolsFile: string;
  /** The name of the pool that is to hold the operators. */
  readonly systemPool: string;
  /**
   * Whether the platform may have new pools and Google accounts too. An `ExternalGkeCluster` makes them.
   * @default false
   */
  readonly allowAdditions?: boolean;
}

/** Where a platform runs, and within what budget. */
export interface PlatformProps extends OperatorOptions {
  /** The id of the Google Cloud project. */
  readonly project: string;
  /** The zones that nodes run in, all of one region. */
  readonly zones: string[];
  /**
   * The name of the GKE cluster.
   * @default - the platform's id
   */
  readonly clusterName?: string;
  /**
   * Where the control plane is: the zones' region, or one of the zones.
   * @default - the region
   */
  readonly location?: string;
  /**
   * The size of the system pool.
   * @default - 2 to 4 nodes of `e2-standard-4`, and more in a platform of many hundred nodes
   */
  readonly systemPool?: SystemPoolOptions;
  /**
   * The cluster's pools, if `GkeCluster` does not make them. Reach each with `pool(name)`.
   * @default - the pools are those that are added here
   */
  readonly existingCluster?: ExistingCluster;
  /**
   * A file with what the cluster has already and stays somebody else's: namespaces, queues and flavors, as
   * `kubectl get --output yaml` prints them. Teams may use them, and the plan knows them. None is deployed or changed.
   * @default - nothing of that sort
   */
  readonly existingObjectsFile?: string;
  /**
   * The budget, in US dollars an hour. Synthesis fails if running every workload at once would cost more.
   * @default - no budget
   */
  readonly maxHourlyCost?: number;
  /**
   * Whether Kueue holds work that names no queue to its team's quota, be it from this program or from `kubectl`.
   * Each team with quota then has a LocalQueue named `default`.
   * @default false
   */
  readonly enforceQuotas?: boolean;
  /**
   * What machines cost.
   * @default Prices.list()
   */
  readonly prices?: Prices;
  /**
   * The committed use discounts that you have bought, for a replay's bill. Stowage buys none.
   * @default - none
   */
  readonly commitments?: Commitment[];
  /**
   * A file with the project's Compute Engine quotas, to check the pools against: the output of
   * `gcloud beta quotas info list --service=compute.googleapis.com --format=json`, or of `gcloud compute regions list`.
   * @default - the plan lists the quota that the pools need, and does not check it
   */
  readonly projectQuotasFile?: string;
  /**
   * What becomes of namespaces, claims, volumes and CRDs when they leave the program, or the platform is destroyed.
   * @default - they are retained, except by the destroy of an `ephemeral` cluster
   */
  readonly removalPolicy?: RemovalPolicy;
}
