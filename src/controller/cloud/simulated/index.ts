import type { Offering } from '../../../api/cloud';
import { UNREGISTERED_TAINT } from '../../../api/karpenter';
import type { Condition, Labels, Node } from '../../../api/kubernetes';
import { HOSTNAME_LABEL, ZONE_LABEL } from '../../../api/labels';
import { SECOND } from '../../clock';
import { ignoreRace } from '../../kube/client';
import { groupKey } from '../../state/claims';
import { Store } from '../../state/store';
import { WorkQueue } from '../../work-queue';
import { type Cloud, CloudError, type Group, type Instance, type Listing } from '../cloud';
import { Kubelet, PROVIDER_PREFIX, readyCondition, type Surroundings } from './kubelet';

/** On a GkeNodeClass, followed by `boot-seconds`, or by a machine type whose launches are to go wrong. */
const ANNOTATION_PREFIX = 'simulated.stowage.dev/';
const FAULTS = ['stock-out', 'never-launches', 'never-registers', 'never-initializes'];

interface Machine {
  readonly key: string;
  instance: Instance;
  /** What is to become of it once it has booted. */
  readonly order?: { readonly offering: Offering; readonly zone: string; readonly fault?: string };
}

/** A cloud whose machines are Node objects and nothing more. A new controller finds the running ones by their Nodes. */
export class SimulatedCloud implements Cloud {
  public static async start(world: Surroundings): Promise<SimulatedCloud> {
    const cloud = new SimulatedCloud(world);
    await Promise.all([cloud.classes.start(), cloud.kubelet.start()]);
    for (const { spec } of cloud.kubelet.nodes.all()) {
      const [gkePool, zone, name] = spec!.providerID!.slice(PROVIDER_PREFIX.length).split('/');
      const key = groupKey({ gkePool, zone });
      cloud.machines.set(name, { key, instance: running(instanceIn(key, name)) });
    }
    return cloud;
  }

  public readonly name = 'simulated';
  private readonly machines = new Map<string, Machine>();
  private readonly classes: Store<'GkeNodeClass'>;
  private readonly kubelet: Kubelet;
  private readonly boots: WorkQueue;

  private constructor(private readonly world: Surroundings) {
    this.classes = new Store(world.kubeClient, 'GkeNodeClass');
    this.kubelet = new Kubelet(world);
    this.boots = new WorkQueue('simulated.boot', world, (name) => this.boot(name));
  }

  async list(group: Group): Promise<Listing> {
    const machines = [...this.machines.values()].filter(({ key }) => key === groupKey(group));
    const baseInstanceName = `${group.gkePool}-${group.zone}`.slice(0, 58);
    return { instances: machines.map(({ instance }) => instance), baseInstanceName, settled: true };
  }

  async create(group: Group, names: readonly string[]): Promise<void> {
    const { offering, annotations } = this.offeringFor(group);
    const fault = annotations[ANNOTATION_PREFIX + offering.machineType];
    const [soonest, latest = soonest] = (annotations[`${ANNOTATION_PREFIX}boot-seconds`] ?? '1').split('-').map(Number);
    if ((fault && !FAULTS.includes(fault)) || !(latest >= soonest)) {
      const allowed = `boot-seconds such as "2" or "2-8", and for a machine type one of ${FAULTS.join(', ')}`;
      throw new CloudError('misconfigured', `the node class's ${ANNOTATION_PREFIX} annotations must be ${allowed}`);
    }
    const key = groupKey(group);
    for (const name of names.filter((each) => !this.machines.has(each))) {
      this.machines.set(name, { key, instance: instanceIn(key, name), order: { offering, zone: group.zone, fault } });
      this.boots.add(name, (soonest + this.world.random() * (latest - soonest)) * SECOND);
    }
  }

  async delete(_group: Group, names: readonly string[]): Promise<void> {
    for (const name of names) {
      await this.world.kubeClient.delete('Node', { metadata: { name } }).catch(ignoreRace);
      this.machines.delete(name);
    }
  }

  private offeringFor({ gkePool }: Group): { offering: Offering; annotations: Labels } {
    for (const { metadata, spec } of this.classes.all()) {
      const offering = spec.offerings.find((each) => each.gkePool === gkePool);
      if (offering) return { offering, annotations: metadata.annotations ?? {} };
    }
    throw new CloudError('other', `no GkeNodeClass offers "${gkePool}"`);
  }

  private async boot(name: string): Promise<void> {
    const machine = this.machines.get(name);
    if (!machine?.order || machine.order.fault === 'never-launches') return;
    const { offering, zone, fault } = machine.order;
    if (fault === 'stock-out') {
      const failure = { kind: 'stock-out', message: `${zone} has no ${offering.machineType} (simulated)` } as const;
      machine.instance = { ...machine.instance, failure };
      return;
    }
    if (fault !== 'never-registers') {
      const node = nodeFor(machine.instance, offering, zone, fault ? [] : [readyCondition(this.world.clock.now())]);
      await this.world.kubeClient.create('Node', node).catch(ignoreRace);
    }
    machine.instance = running(machine.instance);
    if (!this.machines.has(name)) await this.delete({ gkePool: offering.gkePool, zone }, [name]);
  }
}

function instanceIn(key: string, name: string): Instance {
  return { name, providerId: `${PROVIDER_PREFIX}${key}/${name}`, state: 'creating' };
}

function running(instance: Instance): Instance {
  return { ...instance, state: 'running', id: instance.name };
}

function nodeFor({ name, providerId }: Instance, offering: Offering, zone: string, conditions: Condition[]): Node {
  const { labels, taints = [], capacity, allocatable } = offering;
  return {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name, labels: { ...labels, [ZONE_LABEL]: zone, [HOSTNAME_LABEL]: name } },
    spec: {
      providerID: providerId,
      taints: [...taints, UNREGISTERED_TAINT],
    },
    status: { capacity, allocatable, conditions },
  };
}
