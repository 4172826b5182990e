// The on-demand machines that stand behind a Spot pool.
import type { Duration } from 'cdk8s';
import { MAX_GKE_POOL_NAME, type PoolSpec, withHash } from '../api/cloud';
import { CapacityType } from '../api/nodes';
import type { FieldChecker } from '../checks/fields';

/** A gang's request is given up after 30 minutes, and the next one starts with Spot again. */
const MAX_WAIT_SECONDS = 20 * 60;

export function checkOnDemandAfter(check: FieldChecker, { scaler, nodes }: PoolSpec, wait?: Duration): void {
  if (!wait) return;
  check.integer('onDemandAfter in seconds', wait.toSeconds({ integral: false }), { min: 1, max: MAX_WAIT_SECONDS });
  if (scaler !== 'provisioner' || nodes.capacityType !== CapacityType.SPOT) {
    const help = 'set capacityType: CapacityType.SPOT and scaling: Scaling.provisioner(), or remove it';
    check.fail('onDemandAfter is set, but this is not a Spot pool that the provisioner scales', help);
  }
}

/** The same nodes, labels and taints, in GKE pools of their own. The hash keeps its name apart from the user's pools. */
export function onDemandTwin(spec: PoolSpec): PoolSpec {
  const name = withHash(`${spec.name}-od`, `${spec.name}/on-demand`, MAX_GKE_POOL_NAME);
  return { ...spec, name, nodes: { ...spec.nodes, capacityType: CapacityType.ON_DEMAND } };
}
