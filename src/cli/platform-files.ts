// What `plan`, `diff`, `replay` and `advise` share: from paths and options to what the plan reads.
import { type Command, InvalidArgumentError } from 'commander';
import { Prices } from '../catalog/prices';
import { annotatedAcknowledgements, applyAcknowledgements } from '../checks/acknowledgement';
import { type Finding, formatFinding } from '../checks/finding';
import { InputError, inputName } from '../checks/input';
import type { Rendered } from '../checks/objects';
import { type RuleSet, runRules } from '../checks/rules';
import { dnsLabel } from '../checks/syntax';
import { withEqualPodsOnce } from '../plan/equal-pods';
import { descriptionsIn, kindsOf, recordedDescriptions } from '../plan/kind-files';
import { makeReport } from '../plan/make-report';
import type { PlanInput } from '../plan/plan-input';
import { readPools } from '../plan/pools/gcloud';
import type { KnownPool } from '../plan/pools/known-pool';
import { sizedByNodes } from '../plan/pools/live-nodes';
import { recordedPools } from '../plan/pools/record';
import { type RecordedProgram, recordedProgram, type Settings } from '../plan/program-record';
import { ProjectQuotas } from '../plan/project-quotas';
import { settledByPools } from '../plan/queues/fixed-nodes';
import type { Report } from '../plan/report';
import { ALL_RULE_SETS } from '../plan/rule-sets';
import { ruleSetOf } from '../workloads/screen';
import { ManifestReader } from '../plan/input/reader';

/** Each of these takes the place of what a program has recorded in its output. */
export interface PlatformOptions {
  readonly namespace?: string;
  readonly kinds?: readonly string[];
  readonly pools?: string;
  readonly prices?: string;
  readonly projectQuotas?: string;
  readonly maxHourlyCost?: number;
}

export function withPlatformOptions(command: Command): Command {
  return command
    .option('-n, --namespace <name>', 'the namespace of objects that name none', parseNamespace)
    .option('--pools <file>', 'the output of "gcloud container node-pools list --format=json"')
    .option(
      '--kinds <file>',
      'descriptions of more kinds of workload; may be repeated',
      (file, earlier: string[] = []) => [...earlier, file],
    )
    .option('--prices <file>', 'your own prices, as CSV');
}

function parseNamespace(text: string): string {
  const { matches, allowed } = dnsLabel();
  if (!matches(text)) throw new InvalidArgumentError(`It must be ${allowed}.`);
  return text;
}

/** A platform's objects, however they were read, with what the options add to them. */
export class PlatformObjects {
  private readonly ruleSets: RuleSet[];
  private readonly listed?: KnownPool[];
  private readonly recorded: RecordedProgram;
  private readonly settings: Settings;

  constructor(
    private readonly subject: string,
    private readonly reader: Pick<ManifestReader, 'objects' | 'findings'>,
    options: PlatformOptions = {},
  ) {
    const { pools, prices, projectQuotas, kinds: kindFiles = [] } = options;
    const { objects } = reader;
    const kinds = kindsOf([...recordedDescriptions(objects), ...kindFiles.flatMap(descriptionsIn)]);
    this.ruleSets = [...ALL_RULE_SETS, ...kinds.map(ruleSetOf)];
    this.listed = pools ? readPools(pools) : undefined;
    this.recorded = recordedProgram(objects);
    this.settings = {
      systemPool: this.recorded.systemPool,
      commitments: this.recorded.commitments,
      maxHourlyCost: options.maxHourlyCost ?? this.recorded.maxHourlyCost,
      prices: prices ? Prices.fromFile(prices) : this.recorded.prices,
      projectQuotas: projectQuotas ? ProjectQuotas.fromFile(projectQuotas) : this.recorded.projectQuotas,
    };
  }

  /** What the plan reads, and what has been found on the way there. */
  public checked(rendered: readonly Rendered[] = this.reader.objects): { input: PlanInput; findings: Finding[] } {
    const { objects, findings: known } = runRules(this.ruleSets, [...this.recorded.existing, ...rendered]);
    const { pools, findings } = sizedByNodes(this.listed ?? recordedPools(objects), objects);
    return {
      input: { ...this.settings, subject: this.subject, expected: this.recorded.expected, objects, known, pools },
      findings: [...this.reader.findings, ...findings, ...known],
    };
  }

  public plan(): Report {
    return withEqualPodsOnce(this.reader.objects, (rendered) => {
      const { input, findings } = this.checked(rendered);
      const report = makeReport(input);
      return { ...report, findings: this.settled([...findings, ...report.findings], input) };
    });
  }

  /** The findings as acknowledgements and the pools leave them. */
  public settled(findings: readonly Finding[], { objects, pools }: PlanInput): Finding[] {
    // A code with a dot is that of a program's own rule, which has not been run here.
    const annotated = annotatedAcknowledgements(objects.all).filter(({ code }) => !code.includes('.'));
    const recorded = this.recorded.acknowledgementsOn(objects.all, pools);
    return settledByPools(applyAcknowledgements(findings, annotated, recorded), objects, pools);
  }
}

/** A platform as files hold it. What cannot be read is an `InputError`. */
export class PlatformFiles extends PlatformObjects {
  /** @param besides Other files that the command reads, which may lie among the manifests. */
  constructor(paths: readonly string[], options: PlatformOptions = {}, besides: readonly string[] = []) {
    const { pools, prices, projectQuotas, kinds: kindFiles = [] } = options;
    const others = [pools, prices, projectQuotas, ...besides, ...kindFiles].filter((path) => path !== undefined);
    if ([...paths, ...others].filter((path) => path === '-').length > 1) {
      throw new InputError('standard input can be read only once');
    }

    const reader = new ManifestReader(others, options.namespace);
    paths.forEach((path) => reader.read(path));
    const subject = paths.map(inputName).join(', ');
    // A tool that failed upstream in a pipe must not pass for a sound platform.
    if (reader.objects.length === 0) {
      throw new InputError(
        [`${subject}: holds no Kubernetes objects`, ...reader.findings.map(formatFinding)].join('\n'),
      );
    }
    super(subject, reader, options);
  }
}
