// A node with GPUs offers them only once it has a driver, and its device plugin has the last word on a pod.
import { distinct } from '../../api/collections';
import { GPU_RESOURCE } from '../../api/labels';
import { GpuSharing } from '../../api/nodes';
import { gpuOptionsOf } from '../../catalog/offerings';
import { error, warning } from '../../checks/finding';
import type { ObjectSet } from '../../checks/objects';
import { named, show } from '../../checks/wording';
import type { EmptyNode } from '../../scheduling/problem';
import { containersOf } from '../../workloads/pod-checks';
import type { Diagnosis } from '../diagnosis';
import { valuesAt } from '../fields/values';
import type { Outcome } from '../outcome';
import type { Fleet } from '../pools/fleet';
import { unlessElsewhere } from '../verdicts/diagnoses';
import { type Batch } from '../verdicts/batch';
import { acceptsPod } from '../verdicts/nodes';
import { titleOf, type Workload } from '../workload';
import { kindsOf } from '../verdicts/rivals';

/** Something in the input that looks as if it installs NVIDIA's driver. */
export interface Installer {
  readonly title: string;
  serves(node: EmptyNode): boolean;
}

function poolsOf(nodes: readonly EmptyNode[], fleet: Fleet): string {
  const pools = fleet.titlesOf(nodes);
  return named('pool', pools);
}

/** GKE's device plugin gives a container one share of a GPU. Under MPS it gives more, if the node has one GPU only. */
function givesOneShare({ labels, allocatable }: EmptyNode): boolean {
  const { sharing, clientsPerGpu = 1 } = gpuOptionsOf(labels);
  return sharing === GpuSharing.MPS ? allocatable[GPU_RESOURCE] > clientsPerGpu : sharing !== undefined;
}

/** The scheduler counts shares as GPUs, so it binds a pod that the kubelet then fails. */
export function refusalOfShares(batch: Batch, fleet: Fleet): Diagnosis | undefined {
  if (!(batch.pods.requests[GPU_RESOURCE] > 1)) return undefined;
  const [greedy] = containersOf(batch.template.spec)
    .map(({ name, resources }) => ({ name, gpus: Number(resources?.requests?.[GPU_RESOURCE]) }))
    .filter(({ gpus }) => gpus > 1);
  const sharing = kindsOf(batch).filter(givesOneShare);
  if (!greedy || sharing.length === 0) return undefined;

  const asks = `container ${show(greedy.name)} asks for ${greedy.gpus} GPUs`;
  const message = `${asks}, but those of ${poolsOf(sharing, fleet)} are shared, and a container gets at most one`;
  const notes = ['the scheduler binds the pod, and the kubelet fails it with UnexpectedAdmissionError'];
  if (sharing.length < batch.fit.fits.length) {
    const help = 'select a pool whose GPUs are not shared';
    return { finding: warning('may-get-shared-gpus', batch.workload, message, { notes, help }) };
  }
  const help = 'ask for one GPU, or use a pool whose GPUs are not shared';
  return unlessElsewhere(batch, fleet, {
    finding: error('too-many-shared-gpus', batch.workload, message, { notes, help }),
  });
}

/** Nothing in a manifest says that it installs a driver, so this goes by names. */
export function installersIn(workloads: readonly Workload[], objects: ObjectSet): Installer[] {
  const policies = objects.ofKind({ group: 'nvidia.com', kind: 'ClusterPolicy' });
  const operators = policies
    .filter(({ object }) => !valuesAt(object, 'spec.driver.enabled').includes(false))
    .map(() => ({ title: "NVIDIA's GPU Operator", serves: () => true }));
  const daemonSets = workloads.flatMap((workload): Installer | [] => {
    if (!workload.daemon || workload.podSets.length === 0) return [];
    const [{ template }] = workload.podSets;
    const names = [workload.name, ...containersOf(template.spec).flatMap(({ name, image = '' }) => [name, image])];
    const says = (words: RegExp): boolean => names.some((name) => words.test(name));
    if (!says(/driver|(gpu|nvidia).*(install|setup)/i) || says(/csi|nccl/i)) return [];
    return { title: `DaemonSet ${titleOf(workload)}`, serves: (node) => acceptsPod(node, template) };
  });
  return [...operators, ...daemonSets];
}

export function needForDriver(batch: Batch, fleet: Fleet, installers: readonly Installer[]): Outcome {
  if (!(batch.pods.requests[GPU_RESOURCE] > 0)) return {};
  const bare = batch.fit.fits
    .map(({ node }) => node)
    .filter((node) => fleet.poolOf(node).driverless?.includes(node.offering.gkePool));
  const installerOf = (node: EmptyNode): Installer | undefined => installers.find(({ serves }) => serves(node));
  const unserved = bare.filter((node) => !installerOf(node));
  if (unserved.length === 0) {
    return { assumes: distinct(bare.map((node) => `${installerOf(node)?.title} installs the GPU driver`)) };
  }
  const message = `GKE installs no GPU driver in ${poolsOf(unserved, fleet)}, and nothing in the input does`;
  const notes = [`a node offers no ${GPU_RESOURCE} until it has a driver, so the pods stay Pending beside it`];
  const help = "let GKE install the driver, or add an installer's DaemonSet that runs on those nodes";
  return { diagnosis: { finding: warning('gpu-driver-missing', batch.workload, message, { notes, help }) } };
}
