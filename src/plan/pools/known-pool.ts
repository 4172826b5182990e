import type { PoolSpec } from '../../api/cloud';
import { type GcloudPool } from './gcloud-schema';

export interface KnownPool extends PoolSpec {
  readonly limitedByZone?: boolean;
  /** Set if it is limited by zone and its Nodes are known. Otherwise each zone has an equal part. */
  readonly nodesByZone?: Record<string, number>;
  /** Set if it has a feature that the catalog does not model: which. */
  readonly opaque?: string;
  /** Where its nodes' labels differ from the catalog's. Those without a value are absent. */
  readonly otherLabels?: Record<string, string | undefined>;
  /** Set if it exists already: how gcloud listed it. */
  readonly listed?: GcloudPool;
}
