// kube-dns grows with the cluster, and its priority takes the room from other pods.
import { groupBy, sumOf } from '../../api/collections';
import { DNS, dnsReplicas } from '../../catalog/system-pods';
import { type Finding, warning } from '../../checks/finding';
import { counted, listOf } from '../../checks/wording';
import type { EmptyNode } from '../../scheduling/problem';
import { chargeOf, mostInFleet } from '../pools/limits';
import { Rivals } from '../verdicts/rivals';
import { shortageOf } from '../verdicts/shortage';
import type { ClusterSnapshot } from '../verdicts/snapshot';
import type { Batch } from '../verdicts/batch';
import type { Baseline } from './scheduling-jobs';

const isDns = ({ workload, pods }: Batch): boolean => Boolean(workload.critical) && pods.set.role === DNS.role;
const coresOf = (node: EmptyNode): number => chargeOf(node).cpu / 1000;

/** Adds the replicas that so many nodes bring, as far as there is room. No proof counts them, as they may go elsewhere. */
export function withDns(snapshot: ClusterSnapshot, residents: readonly Batch[]): ClusterSnapshot {
  const dns = residents.find(isDns);
  if (!dns) return snapshot;
  const { nodes } = snapshot;
  const byKind = groupBy(nodes, ({ kind }) => kind.offering).values();
  const cores = sumOf(byKind, (alike) => alike.length * coresOf(alike[0].kind));
  const running = sumOf(nodes, ({ pods }) => sumOf(pods, ({ batch, count }) => (isDns(batch) ? count : 0)));
  const count = dnsReplicas(nodes.length, cores) - running;
  return count > 0 ? snapshot.with(snapshot.packQuickly([{ ...dns, count, together: 0 }])) : snapshot;
}

/** Whether the untainted pools hold kube-dns when every pool that has a limit has reached it. */
export function adviceOnDns({ residents, empty }: Baseline): Finding[] {
  const { fleet } = empty;
  const dns = residents.find(isDns);
  if (!dns || fleet.opaque.some(({ taints = [] }) => taints.length === 0)) return [];
  const limited = [...groupBy(fleet.nodes, ({ pool }) => pool).values()]
    .filter((kinds) => mostInFleet(fleet, kinds, () => 1) < Infinity)
    .flat();
  const [nodes, cores] = [() => 1, coresOf].map((value) => mostInFleet(fleet, limited, value));
  const together = dnsReplicas(nodes, cores);
  if (together <= dns.together) return [];

  const template = { ...dns.template, spec: { ...dns.template.spec, nodeSelector: undefined } };
  const others = residents.filter((batch) => batch !== dns);
  const shortage = shortageOf({ ...dns, template, fit: empty.fit(template), together }, [new Rivals(others)], fleet);
  if (!shortage) return [];
  const { most, pools } = shortage;
  const message = `at ${counted(nodes, 'node')} and ${cores} vCPUs, GKE runs ${together} replicas of kube-dns, but the untainted pools have room for ${most}`;
  const notes = ['the rest preempt pods of a lower priority, or stay Pending', ...shortage.notes];
  const help = `raise maxNodes of pool ${listOf(pools)}, or give it a larger machine type`;
  return [warning('system-pool-too-small', dns.workload, message, { notes, help })];
}
