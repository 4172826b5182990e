import type { Construct, IConstruct } from 'constructs';
import type { Rendered } from '../checks/objects';
import type { RuleResults } from '../checks/rules';
import { CheckScope } from '../checks/scope';
import { makeReport } from './make-report';
import type { PlanInput } from './plan-input';
import type { KnownPool } from './pools/known-pool';
import { ProgramRecord, type Settings } from './program-record';
import { settledByPools } from './queues/fixed-nodes';
import type { Report } from './report';
import { ALL_RULE_SETS } from './rule-sets';

const PLANNER = Symbol.for('cdk-stowage.planner');

/** Plans the constructs of one check scope whenever it is checked. */
export class Planner {
  /** Starts planning the scope that a construct is in, unless that has happened already. */
  public static of(construct: IConstruct): Planner {
    const scope = CheckScope.of(construct);
    if (!(PLANNER in scope)) Object.defineProperty(scope, PLANNER, { value: new Planner(scope, construct.node.path) });
    return Reflect.get(scope, PLANNER);
  }

  /** Workloads that are planned but not deployed. */
  public readonly expected: Rendered[] = [];
  private settings: Settings = {};
  private readonly poolSources: (() => readonly KnownPool[])[] = [];
  private record?: ProgramRecord;
  private cached?: {
    readonly results: RuleResults;
    readonly content: string;
    readonly input: PlanInput;
    readonly report: Report;
  };

  private constructor(
    private readonly scope: CheckScope,
    private readonly subject: string,
  ) {
    ALL_RULE_SETS.forEach((ruleSet) => scope.enforce(ruleSet));
    scope.watch((results) => this.reportOn(results).findings);
    scope.siftWith((findings, objects) => settledByPools(findings, objects, this.pools()));
  }

  public configure(settings: Settings): void {
    this.settings = settings;
    this.cached = undefined;
  }

  /** Pools with bad props belong here too: the plan then holds back what it would say of their pods. */
  public addPools(source: () => readonly KnownPool[]): void {
    this.poolSources.push(source);
  }

  public expect(workload: Rendered): void {
    this.expected.push(workload);
    this.record?.makeRoom();
  }

  /** Puts what it has been told into the output, so that `stowage plan` plans the same. */
  public recordIn(scope: Construct, region: string): void {
    const program = { settings: () => this.settings, expected: this.expected, pools: () => this.pools() };
    this.record = new ProgramRecord(scope, region, program);
  }

  /** With every finding of the scope, as acknowledgements leave it. */
  public report(): Report {
    const findings = this.scope.findings();
    return { ...(this.cached?.report as Report), findings };
  }

  /** What the plan is made from, as the constructs stand now. */
  public input(): PlanInput {
    this.scope.findings();
    return this.cached?.input as PlanInput;
  }

  private pools(): KnownPool[] {
    return this.poolSources.flatMap((source) => source());
  }

  private reportOn(results: RuleResults): Report {
    const { subject, expected, settings, scope } = this;
    const pools = this.pools();
    const content = JSON.stringify([pools, expected.length, scope.recorded.length]);
    if (this.cached?.results !== results || this.cached.content !== content) {
      const known = [...scope.recorded, ...results.findings];
      const input = { subject, objects: results.objects, known, pools, expected, ...settings };
      this.cached = { results, content, input, report: makeReport(input) };
    }
    return this.cached.report;
  }
}
