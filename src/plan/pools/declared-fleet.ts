// From the pools that a program, a list or NodePools declare to the fleet that the plan packs.
import { type Offering, type PoolSpec } from '../../api/cloud';
import { type GkeNodeClassObject, NODE_CLASS_KIND, NODE_POOL_KIND, type NodePoolObject } from '../../api/karpenter';
import type { Labels } from '../../api/kubernetes';
import { GKE_POOL_LABEL, NODE_POOL_LABEL } from '../../api/labels';
import { labelsOnNode } from '../../api/node-labels';
import { GpuDriver } from '../../api/nodes';
import { findMachineType } from '../../catalog/machines';
import { gpuOptionsOf, offeringsOf } from '../../catalog/offerings';
import { gkePoolNameOf } from '../../catalog/placement';
import type { Prices } from '../../catalog/prices';
import { CREATED_CLUSTER_AGENTS, NODE_AGENT_REQUESTS, USUAL_AGENTS } from '../../catalog/system-pods';
import { hostsOfSlice } from '../../catalog/tpus';
import type { ObjectSet, Rendered } from '../../checks/objects';
import { listOf, show } from '../../checks/wording';
import { SchedulingError } from '../../scheduling/errors';
import { solverPool } from '../../scheduling/node-pool';
import { parseResources } from '../../scheduling/resources';
import { validatePool } from '../../scheduling/validate';
import { Fleet, type OpaquePool } from './fleet';
import type { FleetPool } from './fleet-pool';
import type { KnownPool } from './known-pool';
import { networksIn, networksOfListed } from './networks';
import { inPodRanges, podRangeOf } from './pod-ranges';
import { recordedCreations } from './record';

export const AGENTS = parseResources(NODE_AGENT_REQUESTS);

/** @param refused Subjects whose props are at fault, so that nothing can be made of their figures. */
export function fleetOf(
  specs: readonly KnownPool[],
  objects: ObjectSet,
  prices: Prices,
  refused: ReadonlySet<string>,
): Fleet {
  const classes = objects.ofKind<GkeNodeClassObject>(NODE_CLASS_KIND);
  // GKE lists the empty pools that the provisioner fills too.
  const provisioned = new Set(classes.flatMap(({ object }) => object.spec.offerings.map(({ gkePool }) => gkePool)));
  const scaledByGke = specs.filter(({ name, scaler }) => scaler === 'gke' && !provisioned.has(name));
  const networks = networksIn(objects);
  const all = [
    ...scaledByGke.flatMap((spec) => fromSpec(spec, prices, refused, networks)),
    ...objects.ofKind<NodePoolObject>(NODE_POOL_KIND).map((pool) => fromNodePool(pool, objects, specs)),
    ...autoProvisioned(scaledByGke),
  ];
  const pools = all.filter((pool): pool is FleetPool => !('why' in pool));
  const planned = new Set(pools.map(({ spec }) => spec));
  const unplanned = scaledByGke.filter((spec) => !planned.has(spec));
  return new Fleet(
    inPodRanges(pools, unplanned),
    all.filter((pool): pool is OpaquePool => 'why' in pool),
    scaledByGke.length > 0,
    recordedCreations(objects)?.cluster ? CREATED_CLUSTER_AGENTS : USUAL_AGENTS,
  );
}

/** A pool that GKE made by itself shows that it will make others, of any machine type, for pods that fit none. */
function autoProvisioned(specs: readonly KnownPool[]): OpaquePool[] {
  const made = specs.find(({ listed }) => listed?.autoscaling?.autoprovisioned);
  const why = 'GKE creates pools as pods need them';
  return made ? [{ title: '(auto-provisioned)', subject: made.subject, why, labels: {} }] : [];
}

function fromSpec(
  spec: KnownPool,
  prices: Prices,
  refused: ReadonlySet<string>,
  networks: ReturnType<typeof networksIn>,
): (FleetPool | OpaquePool)[] {
  const { name: title, subject, nodes } = spec;
  const offerings = offeringsOf(spec, prices);
  const unusable = offerings.length === 0 ? `the catalog lacks ${listOf(spec.machineTypes)}` : spec.opaque;
  const why = refused.has(subject) ? 'its props are at fault' : unusable;
  if (why) {
    return [{ title, subject, why, labels: { ...nodes.labels, [GKE_POOL_LABEL]: title }, taints: nodes.taints }];
  }
  const labelsOf = ({ labels }: Offering): Labels =>
    Object.fromEntries(
      Object.entries({ ...labelsOnNode(labels), ...spec.otherLabels }).filter(
        (each): each is [string, string] => each[1] !== undefined,
      ),
    );
  const extra = spec.listed && networksOfListed(spec.listed, networks);
  return (slicesIn(spec) ?? zonesIn(spec)).map(
    ({ gkePool = offerings[0].gkePool, zones, minNodes, maxNodes, sliceNodes }) => ({
      // A NodePool may have the same name, but never one with a space in it.
      name: `${title} in ${sliceNodes ? gkePool : zones.join()}`,
      title,
      subject,
      spec,
      offerings: offerings.map((offering) => ({
        ...offering,
        gkePool,
        zones,
        labels: { ...labelsOf(offering), [GKE_POOL_LABEL]: gkePool },
        allocatable: { ...offering.allocatable, ...extra?.resources },
      })),
      minNodes,
      limits: { nodes: maxNodes },
      overhead: AGENTS,
      podRange: podRangeOf(spec),
      scaledByGke: true,
      sliceNodes,
      hasUnnamedNetworks: extra?.unnamed,
      driverless: driverlessOf(offerings),
    }),
  );
}

/** With the labels that its nodes have. */
export function asLaunched(offering: Offering): Offering {
  return { ...offering, labels: labelsOnNode(offering.labels) };
}

function driverlessOf(offerings: readonly Offering[]): string[] {
  return offerings
    .filter(({ labels = {} }) => gpuOptionsOf(labels).driver === GpuDriver.NONE)
    .map(({ gkePool }) => gkePool);
}

/** The nodes of a pool that share a limit. */
type Part = Pick<PoolSpec, 'zones' | 'minNodes' | 'maxNodes'> & { gkePool?: string; sliceNodes?: number };

function zonesIn({ zones, limitedByZone, nodesByZone, minNodes, maxNodes }: KnownPool): Part[] {
  const parts = limitedByZone ? zones.map((zone) => [zone]) : [zones];
  return parts.map((part) => ({
    zones: part,
    minNodes: nodesByZone?.[part[0]] ?? minNodes / parts.length,
    maxNodes: nodesByZone?.[part[0]] ?? maxNodes / parts.length,
  }));
}

/** Undefined unless a slice takes several nodes. */
function slicesIn(spec: KnownPool): Part[] | undefined {
  const machine = findMachineType(spec.machineTypes[0]);
  const hosts = (machine && hostsOfSlice(machine, spec.nodes.tpu?.topology)) ?? 1;
  if (hosts === 1) return undefined;
  return Array.from({ length: Math.ceil(spec.maxNodes / hosts) }, (_, index) => {
    // A dump of the cluster may show a slice with a node short.
    const sliceNodes = Math.min(hosts, spec.maxNodes - index * hosts);
    const minNodes = index * hosts < spec.minNodes ? sliceNodes : 0;
    const zones = [spec.zones[index % spec.zones.length]];
    return {
      gkePool: gkePoolNameOf(spec, spec.machineTypes[0], index),
      zones,
      minNodes,
      maxNodes: sliceNodes,
      sliceNodes,
    };
  });
}

function fromNodePool(
  { object, subject }: Rendered<NodePoolObject>,
  objects: ObjectSet,
  specs: readonly PoolSpec[],
): FleetPool | OpaquePool {
  const { name } = object.metadata;
  const { template } = object.spec;
  const { nodeClassRef, taints } = template.spec;
  const opaque = (why: string): OpaquePool => ({
    title: name,
    subject,
    why,
    labels: { ...template.metadata?.labels, [NODE_POOL_LABEL]: name },
    taints,
  });

  const nodeClass = objects.find<GkeNodeClassObject>(nodeClassRef, nodeClassRef.name);
  if (nodeClass?.object.kind !== NODE_CLASS_KIND.kind) {
    return opaque(`no GkeNodeClass ${show(nodeClassRef.name)} is there to list its machines`);
  }
  const spec = specs.find((each) => each.name === name);
  const pool = { ...solverPool(object, nodeClass.object.spec.offerings), overhead: AGENTS };
  try {
    validatePool(pool);
  } catch (fault) {
    if (!(fault instanceof SchedulingError)) throw fault;
    return opaque(fault.message);
  }
  return {
    ...pool,
    offerings: pool.offerings.map(asLaunched),
    title: name,
    subject: spec?.subject ?? subject,
    spec,
    minNodes: 0,
    driverless: driverlessOf(pool.offerings),
  };
}
