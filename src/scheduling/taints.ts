import type { Taint, Toleration } from '../api/placement';
import type { Resources } from './resources';

export function tolerates(tolerations: readonly Toleration[] | undefined, taint: Taint): boolean {
  return (tolerations ?? []).some(
    ({ key, operator, value, effect }) =>
      (!effect || effect === taint.effect) &&
      (!key || key === taint.key) &&
      (operator === 'Exists' || (value ?? '') === (taint.value ?? '')),
  );
}

/** The first taint that keeps a pod off a node. `PreferNoSchedule` never does. */
export function untoleratedTaint(
  tolerations: readonly Toleration[] | undefined,
  taints: readonly Taint[] | undefined,
): Taint | undefined {
  return taints?.find((taint) => taint.effect !== 'PreferNoSchedule' && !tolerates(tolerations, taint));
}

/** As kubectl writes it: `key=value:Effect`. */
export function describeTaint({ key, value, effect }: Taint): string {
  return `${key}${value ? `=${value}` : ''}:${effect}`;
}

/** GKE runs the ExtendedResourceToleration plugin, which lets a pod that asks for a device past that device's taint. */
export function deviceTolerations(requests: Resources): Toleration[] {
  const devices = Object.keys(requests).filter((resource) => resource.includes('/'));
  return devices.map((key) => ({ key, operator: 'Exists', effect: 'NoSchedule' }));
}

const STARTING_TAINTS = [
  'node.kubernetes.io/not-ready',
  'node.kubernetes.io/unreachable',
  'node.kubernetes.io/network-unavailable',
  'node.cloudprovider.kubernetes.io/uninitialized',
];

/** Whether it is one of Kubernetes' own on a node that is still starting, which goes by itself. */
export function isShortLived({ key }: Taint): boolean {
  return STARTING_TAINTS.includes(key) || key.startsWith('readiness.k8s.io/');
}
