// What a program tells its plan beside its objects and pools. With this record of it, the output can be planned alone.
import type { Construct } from 'constructs';
import { groupBy } from '../api/collections';
import { type Commitment, CommitmentTerm } from '../api/commitment';
import type { Manifest } from '../api/kubernetes';
import { type Price, Prices } from '../catalog/prices';
import type { Acknowledgement } from '../checks/acknowledgement';
import { InputError } from '../checks/input';
import { namespaceOf, type Rendered } from '../checks/objects';
import { CheckScope, render } from '../checks/scope';
import * as s from '../manifests/crd/schema';
import { addObject, lazily, nonEmpty } from '../manifests/object';
import { Phase } from '../manifests/phases';
import { parseJson } from './input/documents';
import { mismatchWith } from './input/schema';
import type { PlanInput } from './plan-input';
import type { KnownPool } from './pools/known-pool';
import { ProjectQuotas } from './project-quotas';

const NAME = 'stowage-plan';
const NAMESPACE = 'kube-system';
const KEY = 'plan.json';
/** Keeps each ConfigMap well under the 256 KiB that `kubectl apply` can annotate it with. */
const OBJECTS_IN_EACH = 50;

export type Settings = Pick<PlanInput, 'prices' | 'commitments' | 'maxHourlyCost' | 'projectQuotas' | 'systemPool'>;

/** Construct paths are not in the output, so it names what was under the construct. Everything, if it names nothing. */
interface RecordedAcknowledgement {
  readonly code: string;
  readonly reason: string;
  readonly covers?: readonly string[];
}

interface Entries {
  readonly prices?: Price[];
  readonly commitments?: readonly Commitment[];
  readonly maxHourlyCost?: number;
  readonly projectQuotas?: object[];
  readonly systemPool?: string;
  readonly expected?: Manifest[];
  readonly existing?: Manifest[];
  readonly acknowledgements?: RecordedAcknowledgement[];
}

const OBJECTS = s.listOf(
  s.object({ 'apiVersion!': s.string(), 'kind!': s.string(), 'metadata!': s.object({ 'name!': s.string() }) }),
);
const ENTRIES = s.object({
  prices: s.listOf(s.object({ 'name!': s.string(), 'region!': s.string() })),
  commitments: s.listOf(
    s.object({
      'term!': s.oneOf(Object.values(CommitmentTerm)),
      pool: s.string(),
      ...{ nodes: s.number(), hourlySpend: s.number(), discountPercent: s.number() },
    }),
  ),
  maxHourlyCost: s.number(),
  projectQuotas: s.listOf(s.object({})),
  systemPool: s.string(),
  expected: OBJECTS,
  existing: OBJECTS,
  acknowledgements: s.listOf(s.object({ 'code!': s.string(), 'reason!': s.string(), covers: s.listOf(s.string()) })),
});

const objectKey = (object: Manifest): string => `${object.kind} ${namespaceOf(object)}/${object.metadata.name}`;
const poolKey = ({ name }: KnownPool): string => `pool ${name}`;

/** What is recorded. It is read each time the record is rendered. */
export interface Program {
  readonly settings: () => Settings;
  readonly expected: readonly Rendered[];
  readonly pools: () => readonly KnownPool[];
}

/** Writes the record, as ConfigMaps under a construct. */
export class ProgramRecord {
  private readonly parts: Construct[] = [];

  constructor(
    private readonly scope: Construct,
    private readonly region: string,
    private readonly program: Program,
  ) {
    this.addPart(() => this.settings());
    this.makeRoom();
  }

  /** To be called when a workload has been added to `expected`. */
  public makeRoom(): void {
    const most = Math.max(this.program.expected.length, CheckScope.of(this.scope).existing.length);
    while (most > this.parts.length * OBJECTS_IN_EACH) this.addPart(() => ({}));
  }

  private addPart(more: () => Entries): void {
    const index = this.parts.length;
    const suffix = index === 0 ? '' : `-${index + 1}`;
    const text = (): string => {
      const [expected, existing] = [this.program.expected, CheckScope.of(this.scope).existing].map((all) =>
        all.slice(index * OBJECTS_IN_EACH, (index + 1) * OBJECTS_IN_EACH).map(({ object }) => object),
      );
      return JSON.stringify({ ...more(), expected, existing: nonEmpty(existing) });
    };
    const metadata = { name: `${NAME}${suffix}`, namespace: NAMESPACE };
    const object = { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { [KEY]: lazily(text) } };
    this.parts.push(addObject(this.scope, `PlanRecord${suffix}`, Phase.CONFIGURATION, object));
  }

  private settings(): Entries {
    const { prices, commitments, projectQuotas, maxHourlyCost, systemPool } = this.program.settings();
    return {
      prices: prices?._ownIn(this.region),
      projectQuotas: projectQuotas?.inRegion(this.region),
      commitments,
      maxHourlyCost,
      systemPool,
      acknowledgements: CheckScope.of(this.scope).acknowledgements.map((each) => this.withCoverage(each)),
    };
  }

  private withCoverage({ code, reason, subject }: Acknowledgement): RecordedAcknowledgement {
    const checks = CheckScope.of(this.scope);
    if (subject === checks.root.node.path) return { code, reason };
    const isUnder = (path: string): boolean => `${path}/`.startsWith(`${subject}/`);
    const objects = checks.apiObjects().filter((each) => isUnder(each.node.path) && !this.parts.includes(each));
    const rendered = [...objects.map(render), ...this.program.expected.filter((each) => isUnder(each.subject))];
    const pools = this.program.pools().filter((each) => isUnder(each.subject));
    return { code, reason, covers: [...rendered.map(({ object }) => objectKey(object)), ...pools.map(poolKey)] };
  }
}

export interface RecordedProgram extends Settings {
  readonly expected: Rendered[];
  readonly existing: Rendered[];
  /** The program's acknowledgements, in terms of the subjects that these have. */
  acknowledgementsOn(objects: readonly Rendered[], pools: readonly KnownPool[]): Acknowledgement[];
}

/** Empty if the objects are not a platform's, or are from a release that kept no record. */
export function recordedProgram(everything: readonly Rendered[]): RecordedProgram {
  const parts = everything
    .filter(({ object }) => isPart(object))
    .map((each) => ({ object: each.object, subject: each.subject, ...entriesOf(each) }));
  const first = parts.find(({ object }) => object.metadata.name === NAME);
  const expected = parts.flatMap(({ subject, expected: objects = [] }) =>
    objects.map((object) => ({ object, subject: `${subject} (ExpectedWorkload ${objectKey(object).split(' ')[1]})` })),
  );
  const inInput = new Set(
    parts.some(({ existing }) => existing) ? everything.map(({ object }) => objectKey(object)) : [],
  );
  const existing = parts.flatMap(({ subject, existing: objects = [] }) =>
    objects
      .filter((object) => !inInput.has(objectKey(object)))
      .map((object) => ({ object, subject: `${subject} (existing ${objectKey(object)})`, existing: true })),
  );
  return {
    existing,
    prices: first?.prices && Prices._at(first.subject, first.prices),
    projectQuotas: first?.projectQuotas && new ProjectQuotas(JSON.stringify(first.projectQuotas), first.subject),
    commitments: first?.commitments,
    maxHourlyCost: first?.maxHourlyCost,
    systemPool: first?.systemPool,
    expected,
    acknowledgementsOn: (objects, pools) => {
      if (!first?.acknowledgements?.length) return [];
      const subjects = groupBy(
        [
          ...[...objects, ...expected].map(({ object, subject }) => ({ key: objectKey(object), subject })),
          ...pools.map((pool) => ({ key: poolKey(pool), subject: pool.subject })),
        ],
        ({ key }) => key,
      );
      return first.acknowledgements.flatMap(({ code, reason, covers }) =>
        (covers?.flatMap((key) => subjects.get(key) ?? []) ?? [{ subject: '' }]).map(({ subject }) => ({
          code,
          reason,
          subject,
        })),
      );
    },
  };
}

/** Whether the object is part of the record. */
export function isPart({ kind, metadata }: Manifest): boolean {
  return kind === 'ConfigMap' && metadata.namespace === NAMESPACE && metadata.name.replace(/-\d+$/, '') === NAME;
}

function entriesOf({ object, subject }: Rendered): Entries {
  const entries = parseJson(String((object.data as Record<string, unknown> | undefined)?.[KEY]), subject);
  const mismatch = mismatchWith(ENTRIES, entries);
  if (!mismatch) return entries as Entries;
  throw new InputError(`${subject}: ${mismatch.field || KEY} ${mismatch.rule}; synthesize the program again`);
}
