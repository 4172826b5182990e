// The platform's own workloads that start a run again and again.
import { cronOf } from '../api/cron';
import { QUEUE_PRIORITY_LABEL, RUN_TIME_ANNOTATION } from '../api/labels';
import { parseDuration } from '../api/karpenter';
import { namespaceOf } from '../checks/objects';
import { groupBy } from '../api/collections';
import { Level } from '../checks/finding';
import { show } from '../checks/wording';
import type { Assessment } from '../plan/assessment';
import { isDiagnosis } from '../plan/diagnosis';
import { titleOf, type Workload } from '../plan/workload';
import type { Schedule } from '../workloads/kind';
import { workOf } from '../workloads/queueing';
import type { Shape, Shapes } from './shapes';
import type { Trace } from './trace';

/** No manifest says how long a run takes. */
const ASSUMED_SECONDS = 600;

export interface Recurring {
  readonly shape: Shape;
  readonly duration: number;
  readonly overlaps: boolean;
  /** The first run after this time. Times are taken as seconds since 1970. */
  after(time: number): number;
}

/** Adds to `shapes.notModelled` what it leaves out, or has to assume. */
export function recurringIn(assessment: Assessment, shapes: Shapes, { jobs }: Trace): Recurring[] {
  const { scene, outcomes, baseline } = assessment;
  const scheduled = scene.workloads.filter(({ schedule }) => schedule);
  if (scheduled.length === 0) return [];
  const bySubject = groupBy(scene.objects.all, ({ subject }) => subject);
  // A run is named after its minute.
  const recorded = new Set(jobs.flatMap(({ namespace, name }) => /^.+(?=-\d{8}$)/.exec(`${namespace}/${name}`) ?? []));

  return scheduled.flatMap((workload): Recurring | [] => {
    const note = (text: string): [] => {
      shapes.notModelled.add(`${workload.kind} ${titleOf(workload)}: ${text}`);
      return [];
    };
    if (recorded.has(titleOf(workload))) return [];
    const [pods, { diagnosis } = {}] = [assessment.pods.get(workload), outcomes.get(workload)];
    const queueName = pods?.[0]?.set.queue?.name;
    const queue = queueName === undefined ? undefined : baseline.queueing.resolve(workload, queueName);
    if (!pods?.length || diagnosis?.finding.level === Level.ERROR || (queue && isDiagnosis(queue))) {
      return note(`it is left out, since ${diagnosis?.finding.message ?? 'it has no pods'}`);
    }
    const schedule = workload.schedule as Schedule;
    const after = timesOf(schedule);
    if (!after) return note(`it is left out, since its schedule ${show(schedule.cron)} cannot be read`);

    const { object } = bySubject.get(workload.subject)?.find((each) => isObjectOf(workload, each.object)) ?? {};
    const { labels, annotations } = (object && workOf(object, scene.objects)?.metadata) ?? {};
    const given = annotations?.[RUN_TIME_ANNOTATION] ?? object?.metadata.annotations?.[RUN_TIME_ANNOTATION];
    const stated = parseDuration(String(given)) / 1000;
    const duration = Math.min(
      Number.isFinite(stated) ? stated : ASSUMED_SECONDS,
      Number(schedule.deadlineSeconds) || Infinity,
    );
    if (!Number.isFinite(stated)) {
      note(`each run is taken to last ${duration} s; annotate it with ${RUN_TIME_ANNOTATION}, such as "1h30m"`);
    }
    const className = labels?.[QUEUE_PRIORITY_LABEL];
    const priority = (className ? shapes.priorityOf(className) : pods[0].priority.value) ?? 0;
    const shape = { workload, pods, gang: Boolean(pods[0].set.gang), priority, queue };
    return { shape, duration, overlaps: schedule.overlaps, after };
  });
}

function isObjectOf({ kind, name, namespace }: Workload, object: Parameters<typeof namespaceOf>[0]): boolean {
  return object.kind === kind && object.metadata.name === name && namespaceOf(object) === namespace;
}

function timesOf({ cron, timeZone }: Schedule): Recurring['after'] | undefined {
  const period = parseDuration(cron.replace(/^@every /, '')) / 1000;
  if (period > 0) return (time) => (Math.floor(time / period) + 1) * period;
  try {
    const times = cronOf(cron, timeZone);
    const after = (time: number): number => (times.nextRun(new Date(time * 1000))?.getTime() ?? Infinity) / 1000;
    return Number.isFinite(after(0)) ? after : undefined;
  } catch {
    return undefined;
  }
}
