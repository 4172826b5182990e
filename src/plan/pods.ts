import type { PodTemplate, PodSpec } from '../api/kubernetes';
import type { Resources } from '../scheduling/resources';
import type { PodSet } from '../workloads/pod-set';
import type { Priority } from './policies';
import type { Mount } from './volumes/mount';

/** A pod set with the defaults of its namespace. */

export interface Pods {
  readonly set: PodSet;
  /** As the scheduler sees them, but for what Kueue adds on admission. */
  readonly template: PodTemplate;
  readonly requests: Resources;
  /** As Kueue sees them. */
  readonly queuedSpec: PodSpec;
  readonly priority: Priority;
  /** What was added to them on the way, for a finding that says that they do not fit. */
  readonly notes?: readonly string[];
  /** The sidecars whose resources are only the usual ones. */
  readonly guessed?: readonly string[];
  /** Set by the volumes stage. */
  readonly mounts?: readonly Mount[];
  /** The template as it was before its volumes added node affinity. */
  readonly unconfined?: PodTemplate;
}
