// From a trace's jobs to pods as the plan knows them. Jobs that differ only in their name and times share a shape.
import { NAMESPACE_KIND } from '../api/built-in';
import { distinct, fingerprint, groupBy, obtain, sumOf } from '../api/collections';
import type { Labels, PodTemplate } from '../api/kubernetes';
import { LOCAL_QUEUE, RESOURCE_FLAVOR, type ResourceFlavorObject } from '../api/kueue';
import { UNCONSTRAINED_TOPOLOGY_ANNOTATION, WORKLOAD_PRIORITY_CLASS } from '../api/kueue';
import { GKE_POOL_LABEL, NODE_POOL_LABEL, POOL_LABEL } from '../api/labels';
import type { LabelExpression, Toleration } from '../api/placement';
import { Level } from '../checks/finding';
import { namespaceOf } from '../checks/objects';
import { didYouMean, listOf, show } from '../checks/wording';
import { tolerationsFor } from '../manifests/placement';
import type { Assessment } from '../plan/assessment';
import { type Diagnosis, isDiagnosis } from '../plan/diagnosis';
import type { Queue } from '../plan/queues/queueing';
import { admitPods } from '../plan/stages/api-admission';
import { inject } from '../plan/stages/injection';
import { type Pods } from '../plan/pods';
import { injectForGke } from '../plan/stages/injection-gke';
import type { Workload } from '../plan/workload';
import { formatResources } from '../scheduling/resources';
import { deviceTolerations } from '../scheduling/taints';
import { requiring } from '../workloads/node-terms';
import type { PodSet } from '../workloads/pod-set';
import { DEFAULT_QUEUE } from '../workloads/queueing';
import type { TraceJob, TracePods } from './trace';

/** A trace does not say, and its pods are taken to meet their namespace's Pod Security level. */
const RESTRICTED = {
  runAsNonRoot: true,
  allowPrivilegeEscalation: false,
  capabilities: { drop: ['ALL'] },
  seccompProfile: { type: 'RuntimeDefault' },
};

export interface Shape {
  readonly workload: Workload;
  readonly pods: readonly Pods[];
  readonly gang: boolean;
  readonly priority: number;
  readonly queue?: Queue;
}

/** Why jobs never get as far as a queue or a node. */
export type Refusal = string;

/** What sends pods to one pool, and to no flavor but that pool's. */
interface PoolTerms {
  readonly nodeSelector: Labels;
  readonly expressions: LabelExpression[];
  readonly tolerations: Toleration[];
  readonly annotations?: Labels;
}

export function reasonIn({ finding: { message, notes = [], help } }: Diagnosis): Refusal {
  return [message, ...notes.slice(0, 2), ...(help ? [help] : [])].join('; ');
}

export class Shapes {
  /** What the trace says and the replay does not act on. */
  public readonly notModelled = new Set<string>();
  private readonly byKey = new Map<string, Shape | Refusal>();
  private readonly idsOfLists = new Map<readonly TracePods[], number>();
  private readonly idsOfContents = new Map<string, number>();
  private readonly pools = new Map<string, PoolTerms | Refusal>();
  private readonly queues = new Map<string, { name: string; queue: Queue } | Refusal | null>();
  private readonly localQueues: Map<string, string[]>;
  private readonly namespaces: string[];

  constructor(private readonly assessment: Assessment) {
    const { objects, workloads } = assessment.scene;
    const byNamespace = groupBy(objects.ofKind(LOCAL_QUEUE), ({ object }) => namespaceOf(object));
    this.localQueues = new Map(
      [...byNamespace].map(([key, own]) => [key, own.map((each) => each.object.metadata.name)]),
    );
    this.namespaces = distinct([
      'default',
      ...objects.ofKind(NAMESPACE_KIND).map(({ object }) => object.metadata.name),
      ...objects.all.map(({ object }) => namespaceOf(object)),
      ...workloads.map(({ namespace }) => namespace),
    ]);
  }

  public of(job: TraceJob): Shape | Refusal {
    const { podSets, namespace, queue = '', pool = '', priority = 0, gang } = job;
    const id = obtain(this.idsOfLists, podSets, () =>
      obtain(this.idsOfContents, fingerprint(podSets), () => this.idsOfContents.size),
    );
    return obtain(this.byKey, `${id}\n${namespace}\n${queue}\n${pool}\n${priority}\n${gang}`, () => this.make(job));
  }

  /** The value of a WorkloadPriorityClass, or else of a PriorityClass. */
  public priorityOf(className: string): number | undefined {
    const { scene, policies } = this.assessment;
    const forKueue = scene.objects.find(WORKLOAD_PRIORITY_CLASS, className)?.object;
    return forKueue
      ? Number(forKueue.value)
      : policies.priorityOf({ containers: [], priorityClassName: className }).value;
  }

  private make(job: TraceJob): Shape | Refusal {
    const { scene, policies } = this.assessment;
    const { namespace, gang, priority: given = 0 } = job;
    const queued = obtain(this.queues, `${namespace}\n${job.queue ?? ''}`, () => this.queueOf(namespace, job.queue));
    if (typeof queued === 'string') return queued;
    const terms = job.pool ? obtain(this.pools, job.pool, () => this.termsOf(job.pool as string)) : undefined;
    if (typeof terms === 'string') return terms;
    const priority = typeof given === 'number' ? given : this.priorityOf(given);
    if (priority === undefined) return `there is no WorkloadPriorityClass or PriorityClass ${show(given)}`;
    if (sumOf(job.podSets, ({ count }) => count) === 0) return 'it has no pods';
    if (priority !== 0 && !queued) {
      this.notModelled.add("kube-scheduler's preemption: outside a queue, a priority only decides who goes next");
    }

    const podSets = job.podSets.map((pods, index): PodSet => ({
      role: `set ${index + 1}`,
      count: pods.count,
      template: this.templateOf(pods, namespace, terms),
      alwaysOn: false,
      gang,
      queue: queued ? { name: queued.name, podsPerWorkload: pods.count } : undefined,
    }));
    const workload = { subject: 'the trace', kind: 'job', name: 'job', namespace, podSets };
    const defaulted = inject(workload, policies);
    if (isDiagnosis(defaulted)) return reasonIn(defaulted);
    const isLimited = policies.limitsIn(namespace).length + policies.resourceQuotasIn(namespace).length > 0;
    const { diagnosis } = isLimited ? admitPods(workload, defaulted, policies) : { diagnosis: undefined };
    if (diagnosis?.finding.level === Level.ERROR) return reasonIn(diagnosis);
    const pods = defaulted.map((each) => injectForGke(each, workload, scene.fleet, scene.objects));
    return { workload, pods, gang, priority, queue: queued?.queue };
  }

  private templateOf(pods: TracePods, namespace: string, pool?: PoolTerms): PodTemplate {
    const { nodeAffinity, podAffinity, podAntiAffinity } = pods.affinity ?? {};
    if (podAffinity ?? podAntiAffinity) this.notModelled.add("the affinity of the trace's pods to other pods");
    const requests = formatResources(pods.requests);
    const limits = Object.fromEntries(Object.entries(requests).filter(([name]) => name.includes('/')));
    const container = { name: 'main', image: 'job', resources: { requests, limits }, securityContext: RESTRICTED };
    const required = pool?.expressions.length ? requiring(nodeAffinity, pool.expressions) : nodeAffinity;
    return {
      metadata: { namespace, annotations: pods.annotations ?? pool?.annotations },
      spec: {
        containers: [container],
        nodeSelector: { ...pool?.nodeSelector, ...pods.nodeSelector },
        tolerations: [...(pods.tolerations ?? []), ...(pool?.tolerations ?? []), ...deviceTolerations(pods.requests)],
        affinity: required && { nodeAffinity: required },
      },
    };
  }

  /** Null for jobs that run outside any queue. */
  private queueOf(namespace: string, named?: string): { name: string; queue: Queue } | Refusal | null {
    const { scene, baseline } = this.assessment;
    const knowsNamespaces = this.localQueues.size > 0 || scene.objects.lacks(NAMESPACE_KIND, namespace);
    if (knowsNamespaces && !this.namespaces.includes(namespace)) {
      const guess = didYouMean(namespace, this.namespaces);
      return `there is no namespace ${show(namespace)}${guess ? `; ${guess}` : ''}`;
    }
    if (this.localQueues.size === 0) {
      if (named) this.notModelled.add("the trace's queues: the input has no LocalQueue, so no job waits for quota");
      return null;
    }
    const own = this.localQueues.get(namespace) ?? [];
    const name = named || ([DEFAULT_QUEUE, namespace].find((each) => own.includes(each)) ?? own[0]);
    if (name === undefined) {
      this.notModelled.add(`quota for namespace ${show(namespace)}, which has no LocalQueue`);
      return null;
    }
    if (!named && own.length > 1 && ![DEFAULT_QUEUE, namespace].includes(name)) {
      return `it names no queue, and its namespace has several; name ${listOf(own)}`;
    }
    const queue = baseline.queueing.resolve({ subject: 'the trace', namespace }, name);
    return isDiagnosis(queue) ? reasonIn(queue) : { name, queue };
  }

  private termsOf(title: string): PoolTerms | Refusal {
    const { scene, baseline } = this.assessment;
    const { fleet, objects } = scene;
    const nodes = fleet.nodes.filter((node) => fleet.poolOf(node).title === title);
    if (nodes.length === 0) {
      const opaque = fleet.opaque.find((pool) => pool.title === title);
      if (opaque) return `the nodes of pool ${show(title)} cannot be worked out, since ${opaque.why}`;
      const titles = fleet.titlesOf(fleet.nodes);
      return `there is no pool ${show(title)}; ${didYouMean(title, titles) ?? `use ${listOf(titles)}`}`;
    }
    const valuesOf = (key: string): string[] => distinct(nodes.flatMap(({ labels }) => labels[key] ?? []));
    const flavors = objects.ofKind<ResourceFlavorObject>(RESOURCE_FLAVOR).map(({ object }) => object);
    // Kueue passes over a flavor only for a label that the flavor itself has.
    const keys = distinct([
      [POOL_LABEL, NODE_POOL_LABEL].find((key) => valuesOf(key).join() === title) ?? GKE_POOL_LABEL,
      ...flavors.flatMap(({ spec }) => Object.keys(spec?.nodeLabels ?? {})),
    ]);
    const nodeSelector: Labels = {};
    const expressions: LabelExpression[] = [];
    for (const key of keys) {
      const values = valuesOf(key);
      if (values.length === 0) expressions.push({ key, operator: 'DoesNotExist' });
      else if (nodes.some(({ labels }) => !(key in labels))) continue;
      else if (values.length === 1) nodeSelector[key] = values[0];
      else expressions.push({ key, operator: 'In', values });
    }
    const hasTopology = flavors.some(
      (flavor) =>
        baseline.queueing.levelsOf(flavor) &&
        Object.entries(flavor.spec?.nodeLabels ?? {}).every(([key, value]) => valuesOf(key).includes(value)),
    );
    const taints = new Map(nodes.flatMap((node) => node.taints).map((taint) => [fingerprint(taint), taint]));
    return {
      nodeSelector,
      expressions,
      tolerations: tolerationsFor([...taints.values()]),
      annotations: hasTopology ? { [UNCONSTRAINED_TOPOLOGY_ANNOTATION]: 'true' } : undefined,
    };
  }
}
