// A project's Compute Engine quotas, as gcloud prints them in JSON.
import { distinct, obtain } from '../api/collections';
import { InputError, inputName, readText } from '../checks/input';
import * as s from '../manifests/crd/schema';
import { parseJson } from './input/documents';
import { mismatchWith } from './input/schema';

const MAX_FILE_MIB = 64;
export const QUOTAS_COMMAND = 'gcloud beta quotas info list --service=compute.googleapis.com --format=json';
const EXPECTED = `expected the output of "${QUOTAS_COMMAND}", or of "gcloud compute regions list --format=json"`;

/** Stands for the region of a quota over all regions. */
export const GLOBAL = 'global';

/** Compute Engine's Region or Project. */
interface Place {
  readonly name: string;
  readonly kind?: string;
  readonly quotas: { readonly metric: string; readonly limit: number | string }[];
}

/** The Cloud Quotas API's QuotaInfo. */
interface QuotaInfo {
  readonly quotaId: string;
  readonly dimensionsInfos?: {
    readonly dimensions?: Record<string, string>;
    /** The API leaves out a value of zero. */
    readonly details?: { readonly value?: number | string };
    readonly applicableLocations?: string[];
  }[];
}

const figure = { type: ['number', 'string'], pattern: '^(-1|\\d+(\\.\\d+)?)$', minimum: -1 } as unknown as s.Schema;
const PLACE = s.object({
  'name!': s.string({ pattern: '^[-a-z0-9.:]+$' }),
  kind: s.string(),
  'quotas!': s.listOf(s.object({ 'metric!': s.string(), 'limit!': figure })),
});
const QUOTA_INFO = s.object({
  'quotaId!': s.string(),
  dimensionsInfos: s.listOf(
    s.object({
      dimensions: s.stringMap(),
      details: s.object({ value: figure }),
      applicableLocations: s.listOf(s.string()),
    }),
  ),
});

/** One value of a quota. It holds for every family, or in every region, if it names none. */
interface Limit {
  readonly family?: string;
  readonly regions?: readonly string[];
  /** Whether it was set for its region, and is not a default that happens to apply there. */
  readonly regional?: boolean;
  readonly value: number;
}

export class ProjectQuotas {
  /** Throws an `InputError` that names the file and the fault. */
  public static fromFile(path: string): ProjectQuotas {
    return new ProjectQuotas(readText(path, MAX_FILE_MIB), inputName(path));
  }

  private readonly limits = new Map<string, Limit[]>();

  constructor(
    text: string,
    public readonly source: string,
  ) {
    const json = parseJson(text, source) as { items?: unknown; quotaInfos?: unknown } | undefined;
    // The REST APIs wrap their lists, and `describe` prints one entry.
    const entries = [json?.items ?? json?.quotaInfos ?? json].flat();
    for (const [index, entry] of entries.entries()) {
      const isInfo = 'quotaId' in Object(entry);
      const mismatch = mismatchWith(isInfo ? QUOTA_INFO : PLACE, entry);
      if (mismatch) {
        const { field, found, rule, keyword } = mismatch;
        const wanted = field === 'name' ? 'the name of a region or a project' : 'a number';
        const fault = `${field || 'it'}${found} ${keyword === 'pattern' ? `must be ${wanted}` : rule}`;
        throw new InputError(`${source} (entry ${index + 1}): ${fault}; ${EXPECTED}`);
      }
      if (isInfo) this.addInfo(entry as QuotaInfo);
      else this.addPlace(entry as Place);
    }
    if (this.limits.size === 0) throw new InputError(`${source}: holds no quotas; ${EXPECTED}`);
  }

  /** Infinite if there is none, and undefined if the file does not say. The most specific value holds. */
  public limitOf(metric: string, region: string): number | undefined {
    const [name, family] = metric.split(':');
    const rank = (limit: Limit): number => 2 * Number(limit.family !== undefined) + Number(Boolean(limit.regional));
    const [limit] = (this.limits.get(name) ?? [])
      .filter((each) => (each.family ?? family) === family && (each.regions?.includes(region) ?? true))
      .sort((a, b) => rank(b) - rank(a));
    return limit && (limit.value < 0 ? Infinity : limit.value);
  }

  /** What holds in one region and over all of them, in a form that the constructor reads. */
  public inRegion(region: string): QuotaInfo[] {
    return [...this.limits].flatMap(([name, limits]) =>
      [region, GLOBAL].flatMap((place) => {
        const dimensionsInfos = distinct(limits.map(({ family }) => family)).flatMap((family) => {
          const value = this.limitOf(family ? `${name}:${family}` : name, place);
          if (value === undefined) return [];
          const details = { value: value === Infinity ? -1 : value };
          return { dimensions: family ? { vm_family: family } : undefined, details, applicableLocations: [place] };
        });
        return dimensionsInfos.length > 0 ? { quotaId: `${name}-per-project-region`, dimensionsInfos } : [];
      }),
    );
  }

  private add(metric: string, limit: Limit): void {
    obtain(this.limits, metric.toUpperCase().replaceAll('-', '_'), () => []).push(limit);
  }

  private addPlace({ name, kind, quotas }: Place): void {
    const regions = [kind === 'compute#project' ? GLOBAL : name];
    for (const { metric, limit } of quotas) this.add(metric, { regions, regional: true, value: Number(limit) });
  }

  private addInfo({ quotaId, dimensionsInfos = [] }: QuotaInfo): void {
    const [, metric, perRegion] = /^(.+)-per-project(-region)?$/.exec(quotaId) ?? [];
    // The others are by zone, or are rates.
    if (!metric) return;
    for (const { dimensions = {}, details, applicableLocations } of dimensionsInfos) {
      const [, family] = Object.entries(dimensions).find(([key]) => key.endsWith('_family')) ?? [];
      const regions = dimensions.region ? [dimensions.region] : applicableLocations;
      this.add(metric, {
        family: family?.toUpperCase(),
        regions: perRegion ? regions : [GLOBAL],
        regional: Boolean(dimensions.region),
        value: Number(details?.value ?? 0),
      });
    }
  }
}
