import { Cron } from 'croner';

/** A schedule as Kubernetes and Karpenter read it, in UTC unless it has a zone. Throws if it is not one. */
export function cronOf(schedule: string, timeZone?: string): Cron {
  // They read `?` as `*`, where croner reads it as "now".
  const pattern = schedule.trim().replace('@midnight', '@daily').replaceAll('?', '*');
  return new Cron(pattern, timeZone ? { timezone: timeZone } : { utcOffset: 0 });
}
