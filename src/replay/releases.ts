// From a shape and the flavors that Kueue gives it to pods that the scheduler can place, or the reason why it cannot.
import { distinct, groupBy, obtain, sumOf } from '../api/collections';
import type { PodTemplate } from '../api/kubernetes';
import type { ResourceFlavorObject } from '../api/kueue';
import { counted } from '../checks/wording';
import type { Assessment } from '../plan/assessment';
import { Admission, withFlavors } from '../plan/queues/admission';
import { confined } from '../plan/queues/provisioning';
import { noNode, provenShortage } from '../plan/verdicts/diagnoses';
import { type Batch } from '../plan/verdicts/batch';
import { acceptsPod } from '../plan/verdicts/nodes';
import { countFitting, fits, type Vector } from '../scheduling/model/vectors';
import { type Cluster, placementKey } from './cluster';
import type { Form, Kind, Pool, Reach, Release } from './state';
import { reasonIn, type Shape } from './shapes';

/** The plan takes milliseconds to word a reason, and a report has use for only so many. */
const MOST_EXPLAINED = 200;

/** For each pod set, one for each resource group. */
export type Flavors = readonly (readonly ResourceFlavorObject[])[];

export class Releases {
  private readonly reaches = new Map<string, Reach>();
  /** What the cluster has while it has no job: the room on its nodes, with how many have it, and the nodes to add. */
  private readonly atRest: Map<Kind, { rooms: { room: Vector; count: number }[]; addable: number }>;
  private forms = 0;
  private explained = 0;

  /** The cluster must have no job yet. */
  constructor(
    private readonly assessment: Assessment,
    private readonly cluster: Cluster,
  ) {
    const nodes = groupBy(cluster.nodes, ({ kind }) => kind);
    this.atRest = new Map(
      cluster.kinds.map((kind) => {
        const alike = [...groupBy(nodes.get(kind) ?? [], ({ room }) => room.join()).values()];
        const rooms = alike.map((some) => ({ room: some[0].room.slice(), count: some.length }));
        return [kind, { rooms, addable: cluster.addable(kind) }];
      }),
    );
  }

  public of(shape: Shape, flavors: Flavors): Release {
    const { queueing, empty } = this.assessment.baseline;
    const admission = shape.queue && new Admission(shape.workload, shape.queue, queueing);
    let [isRequested, hasTopology, onNewNodes] = [false, false, false];
    const forms = shape.pods.map((pods, index): Form => {
      const { count } = pods.set;
      const own = flavors[index] ?? [];
      const { provisioned = false, queued } = admission?.conditionsOf({ pods, count, flavors: own }) ?? {};
      isRequested ||= provisioned;
      hasTopology ||= own.some((flavor) => queueing.levelsOf(flavor));
      onNewNodes ||= queued !== undefined;
      const template = confined(withFlavors(pods.template, own), queued !== undefined, empty);
      const reach = this.reachOf(template, queued !== undefined);
      return { id: this.forms++, count, size: this.cluster.vectorOf(pods.requests), template, reach };
    });
    const isBooked = isRequested || hasTopology;
    const gang = shape.gang || isBooked;
    return {
      forms,
      gang,
      pods: sumOf(forms, ({ count }) => count),
      booking: isBooked ? { onNewNodes, byProvisioner: !hasTopology && !onNewNodes } : undefined,
      priority: shape.queue ? 0 : shape.priority,
      refusal: this.refusalOf(shape, forms, gang),
    };
  }

  /** A pool with queued provisioning gets nodes only for a request. */
  private reachOf(template: PodTemplate, isRequested: boolean): Reach {
    return obtain(this.reaches, `${isRequested} ${placementKey(template)}`, () => {
      const kinds = this.cluster.kinds.filter(
        ({ node, pool }) =>
          acceptsPod(node, template) && Boolean(pool.spec.spec?.nodes.queuedProvisioning) === isRequested,
      );
      return { kinds, pools: distinct(kinds.map(({ pool }) => pool)) };
    });
  }

  private refusalOf(shape: Shape, forms: readonly Form[], gang: boolean): string | undefined {
    const { snapshot, residents, podIndex } = this.assessment.baseline;
    const short = forms.find((form) => this.mostAtRest(form) < (gang ? form.count : 1));
    if (!short && (!gang || forms.length === 1)) return undefined;
    const tooFew = `the pools have too little room for its ${counted(
      sumOf(forms, ({ count }) => count),
      'pod',
    )}`;
    if (short && this.explained++ >= MOST_EXPLAINED) return tooFew;

    const batches = forms.map(({ count, template }, index): Batch => {
      const [workload, pods, fit] = [shape.workload, shape.pods[index], snapshot.fit(template)];
      return { workload, pods, count, together: gang ? count : 1, template, fit, podIndex };
    });
    if (!short && snapshot.packQuickly(batches).unplaced.size === 0) return undefined;
    const homeless = batches.find(({ fit }) => fit.fits.length === 0);
    const diagnosis = homeless
      ? noNode(homeless, snapshot.fleet)
      : provenShortage({ batches, overflow: [], assumes: [] }, residents, snapshot.fleet);
    return diagnosis ? reasonIn(diagnosis) : tooFew;
  }

  private mostAtRest({ size, reach }: Form): number {
    const onNew = new Map<Pool, number>();
    let most = 0;
    for (const kind of reach.kinds.filter(({ model }) => fits(size, model.room))) {
      const { rooms = [], addable = 0 } = this.atRest.get(kind) ?? {};
      most += sumOf(rooms, ({ room, count }) => count * countFitting(size, room));
      onNew.set(kind.pool, Math.max(onNew.get(kind.pool) ?? 0, addable * countFitting(size, kind.model.room)));
    }
    return most + sumOf(onNew.values(), (pods) => pods);
  }
}
