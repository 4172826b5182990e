// A scenario's nodes, and a stand-in for GKE's autoscaler that leaves every judgement of fit to kube-scheduler.
import { Prices } from '../../../src/catalog/prices';
import { ObjectSet } from '../../../src/checks/objects';
import { fleetOf } from '../../../src/plan/pools/declared-fleet';
import { parsePools } from '../../../src/plan/pools/gcloud';
import { formatResources, subtractResources } from '../../../src/scheduling/resources';
import { HOST } from '../../plan/scenarios/pools';

/** A pool's nodes in one zone. What a node offers is the catalog's word, less GKE's agents, which do not run here. */
function groupsOf(pool) {
  const { nodes } = fleetOf(parsePools(JSON.stringify(pool), pool.name), new ObjectSet([]), Prices.list(), new Set());
  return nodes.map(({ labels, taints, allocatable, overhead, hourlyCost }) => {
    return { pool, labels, taints, hourlyCost, allocatable: formatResources(subtractResources(allocatable, overhead)) };
  });
}

function sizesOf({ locations, initialNodeCount, autoscaling }) {
  const { minNodeCount = initialNodeCount, maxNodeCount = initialNodeCount } = autoscaling ?? {};
  const { totalMinNodeCount, totalMaxNodeCount } = autoscaling ?? {};
  return {
    fewest: totalMinNodeCount ?? minNodeCount * locations.length,
    most: totalMaxNodeCount ?? maxNodeCount * locations.length,
    mostInZone: totalMaxNodeCount ?? maxNodeCount,
  };
}

export class Nodes {
  private readonly groups;
  private readonly byName = new Map();
  private serial = 0;

  constructor(
    private readonly cluster,
    private readonly scenario,
  ) {
    this.groups = scenario.pools.flatMap(groupsOf);
  }

  /** Gives each pool its minimum, zone by zone. */
  async start() {
    for (const pool of this.scenario.pools) {
      const own = this.groups.filter((group) => group.pool === pool);
      for (let index = 0; index < sizesOf(pool).fewest; index++) await this.add(own[index % own.length]);
    }
  }

  /** Has one more node of each kind for as long as `look` takes. */
  async withOneOfEach(look) {
    const names = await Promise.all(this.groups.map((group) => this.add(group)));
    const found = await look();
    for (const name of names) await this.remove(name);
    return found;
  }

  /** Tries nodes, the cheapest first and then in the emptiest zone, and keeps the first that a waiting pod takes. */
  async grow() {
    const all = [...this.byName.values()];
    const inZone = (group) => all.filter((each) => each === group).length;
    const inPool = ({ pool }) => all.filter((each) => each.pool === pool).length;
    const open = this.groups
      .filter((group) => inPool(group) < sizesOf(group.pool).most && inZone(group) < sizesOf(group.pool).mostInZone)
      .sort((a, b) => a.hourlyCost - b.hourlyCost || inZone(a) - inZone(b));
    for (const group of open) {
      const name = await this.addBehindDaemons(group);
      await this.cluster.lull();
      if (this.podsOn(name, this.scenario.id).length > 0) return true;
      await this.remove(name);
    }
    return false;
  }

  clear() {
    return Promise.all([...this.byName.keys()].map((name) => this.cluster.api.delete(`/api/v1/nodes/${name}`)));
  }

  /** A real node is not ready at first, which only the pods of DaemonSets tolerate. A cordon does the same. */
  private async addBehindDaemons(group) {
    if (this.scenario.workloads[0].kind !== 'DaemonSet') return this.add(group);
    const name = await this.add(group, { unschedulable: true });
    await this.cluster.lull();
    await this.cluster.api.patch(`/api/v1/nodes/${name}`, { spec: { unschedulable: false } });
    return name;
  }

  private async add(group, more = {}) {
    const { labels, taints, allocatable } = group;
    const name = `${group.pool.name}-${this.serial++}`;
    this.byName.set(name, group);
    await this.cluster.api.create('/api/v1/nodes', {
      metadata: { name, labels: { ...labels, [HOST]: name } },
      spec: { taints, ...more },
      status: { allocatable, capacity: allocatable },
    });
    return name;
  }

  private async remove(name) {
    this.byName.delete(name);
    await this.cluster.api.delete(`/api/v1/nodes/${name}`);
  }

  private podsOn(name, namespace) {
    return this.cluster.all('pods', namespace).filter(({ spec }) => spec.nodeName === name);
  }
}
