import type { Chart } from 'cdk8s';
import { Construct } from 'constructs';
import {
  type CloudSpec,
  googleAccountEmail,
  googleAccountId,
  type IdentitySpec,
  type PoolSpec,
  regionOf,
} from '../api/cloud';
import { POOL_LABEL } from '../api/labels';
import { onOperatorNeeded } from '../api/team';
import type { Prices } from '../catalog';
import { checkZones } from '../catalog/check-pool';
import { ONE_CLUSTER_RULES } from '../checks/duplicates';
import { faultsOf } from '../checks/faults';
import { FieldChecker } from '../checks/fields';
import { error } from '../checks/finding';
import { about, checkProps, errorsSoFar } from '../checks/props';
import { CheckScope } from '../checks/scope';
import { hasToken, letterFirstLabel, PROJECT_ID } from '../checks/syntax';
import { didYouMean, listOf, show } from '../checks/wording';
import { Phase } from '../manifests/phases';
import { protectData } from '../manifests/removal-policy';
import type { OperatorInstall, OperatorInstallProps } from '../operators';
import { Plan } from '../plan';
import { Planner } from '../plan/planner';
import { readPools } from '../plan/pools/gcloud';
import { recordPlatform } from '../plan/pools/record';
import { ProjectQuotas } from '../plan/project-quotas';
import { Replay, type ReplayOptions } from '../replay';
import { checkCommitments } from './commitments';
import { readExistingObjects } from './existing-objects';
import { Operators } from './operators';
import { PhaseChart } from './phase-chart';
import type { PlatformProps, SystemPoolOptions } from './platform-props';
import { Pool, type PoolProps } from './pool';
import { withRoomForDns } from './system-pool';
import { SharedQueueing } from './queueing';
import { Team, type TeamProps } from './team';

/** How cdktf marks its apps. */
const CDKTF_APP = Symbol.for('cdktf/App');

/** Pools, teams and the operators that their workloads need, on one cluster. */
export class Platform extends Construct {
  /** The id of the Google Cloud project. */
  public readonly project: string;
  /** The name of the GKE cluster. */
  public readonly clusterName: string;
  /** The zones that nodes run in, unless their pool names others. */
  public readonly zones: string[];
  /** The region of those zones. */
  public readonly region: string;
  /** The control plane's region or zone. */
  public readonly location: string;

  /** Holds the operators. */
  public readonly controllers: Chart;
  /** Holds the pools, and is the place for flavors, queues and priority classes of your own. */
  public readonly configuration: Chart;
  /** Holds the teams, and is the place for objects of your own that belong to no team. */
  public readonly workloads: Chart;
  /** The untainted pool that the operators run in. */
  public readonly systemPool: Pool;

  /** @internal */
  public readonly _operators: Operators;
  /** @internal */
  public readonly _queueing = new SharedQueueing(this);
  /** @internal */
  public readonly _prices?: Prices;
  /** @internal */
  public readonly _enforcesQuotas: boolean;
  /**
   * Set if the cluster was made some other way.
   * @internal
   */
  public readonly _existingCluster?: { pools: PoolSpec[] };
  /**
   * Whether something makes the pools and Google accounts that are added.
   * @internal
   */
  public readonly _takesAdditions: boolean;
  /**
   * What is wrong with `zones`, which the pools that inherit them need not repeat.
   * @internal
   */
  public readonly _zoneFaults: string[] = [];
  /**
   * The storage drivers of the cluster's add-ons, which its `GkeCluster` sets.
   * @internal
   */
  public _addons?: readonly string[];
  /**
   * Whether its `GkeCluster` has imported the cluster, which may then hold anything.
   * @internal
   */
  public _isImported = false;

  private readonly identities: IdentitySpec[] = [];
  private readonly check: FieldChecker;
  private readonly sizesSystemPool: boolean;

  constructor(scope: Construct, id: string, props: PlatformProps) {
    super(scope, id);
    CheckScope.at(this).enforce(ONE_CLUSTER_RULES);
    this.check = checkProps(this, props);
    if (CDKTF_APP in this.node.root) {
      this.check.fail('it is in a cdktf app', 'put it in a cdk8s App, and pass it to a GkeCluster as `platform`');
      throw errorsSoFar(this);
    }
    this.project = props.project;
    this.clusterName = props.clusterName ?? id;
    this.zones = props.zones;
    this.region = regionOf(props.zones[0] ?? '');
    this.location = props.location ?? this.region;
    this._prices = props.prices;
    this.sizesSystemPool = !props.existingCluster && props.systemPool?.maxNodes === undefined;
    this._enforcesQuotas = props.enforceQuotas ?? false;
    this._existingCluster = props.existingCluster && { pools: readPools(props.existingCluster.poolsFile) };
    this._takesAdditions = !props.existingCluster || Boolean(props.existingCluster.allowAdditions);
    this.checkOwnProps(props);
    protectData(this, props.removalPolicy);
    if (props.existingObjectsFile) CheckScope.of(this).existing = readExistingObjects(this, props.existingObjectsFile);

    new PhaseChart(this, Phase.CRDS);
    this.controllers = new PhaseChart(this, Phase.CONTROLLERS);
    this.configuration = new PhaseChart(this, Phase.CONFIGURATION);
    this.workloads = new PhaseChart(this, Phase.WORKLOADS);

    this._operators = new Operators(this, props);
    onOperatorNeeded(this, (operator) => this._operators.need(operator));
    this.systemPool = props.existingCluster
      ? this.adoptPools(props.existingCluster.systemPool)
      : this.addSystemPool(props.systemPool);
    this._operators.installConfigured();

    const planner = Planner.of(this);
    planner.configure({
      prices: props.prices,
      commitments: props.commitments,
      maxHourlyCost: props.maxHourlyCost,
      projectQuotas: props.projectQuotasFile ? ProjectQuotas.fromFile(props.projectQuotasFile) : undefined,
      systemPool: this.systemPool.poolName,
    });
    CheckScope.of(this).watch(() =>
      faultsOf(
        (message, help) => error('invalid-prop', about(this), message, { help }),
        (check) => checkCommitments(check, props.commitments ?? [], this.pools),
      ),
    );
    planner.addPools(() => this.specsOf(this.pools));
    planner.recordIn(this.configuration, this.region);
    recordPlatform(
      this.configuration,
      () => this._cloudSpec().pools,
      () => ({
        cluster: !props.existingCluster && !props.existingObjectsFile && !this._isImported,
        namespaces: this.teams.filter(({ _ownsNamespace }) => _ownsNamespace).map(({ namespace }) => namespace),
        addons: this._addons,
      }),
    );
  }

  /** The platform's pools, the system pool among them. */
  public get pools(): Pool[] {
    return this.configuration.node.children.filter((child) => child instanceof Pool);
  }

  /** The platform's teams. */
  public get teams(): Team[] {
    return this.workloads.node.children.filter((child) => child instanceof Team);
  }

  /** Adds a pool. Its id is its name, in GKE and in the label `stowage.dev/pool`. */
  public addNodePool(id: string, props: PoolProps): Pool {
    if (this._takesAdditions) this.forgetListed(id);
    const existing = this.pools.find(({ poolName }) => poolName === id);
    if (!existing) return new Pool(this, id, props);
    const help = existing === this.systemPool ? 'set its size with systemPool' : 'give each a name of its own';
    if (!this._refusesNewPool(id)) this.check.fail(`there is a pool named ${show(id)} already`, help);
    return existing;
  }

  /** Adds a team. Its id names its namespace and its queues. */
  public addTeam(id: string, props: TeamProps = {}): Team {
    return new Team(this, id, props);
  }

  /** Installs another operator, such as KubeRay, on the system pool. Kueue then queues its kinds, if it knows them. */
  public addOperator(id: string, props: OperatorInstallProps): OperatorInstall {
    return this._operators.add(id, props);
  }

  /** Where every workload lands, what that costs, and all findings. It throws nothing: synthesis does. */
  public plan(): Plan {
    return Plan.of(this);
  }

  /** Plays a trace of jobs, or the expected workloads, on the platform: how long each team waits, and what a month costs. */
  public replay(options: ReplayOptions = {}): Replay {
    return Replay.of(this, options);
  }

  /** The pool of this name. Throws if there is none. */
  public pool(name: string): Pool {
    const pool = this.pools.find(({ poolName }) => poolName === name);
    if (pool) return pool;
    const names = this.pools.map(({ poolName }) => poolName);
    throw new Error(
      `${this.node.path} has no pool ${show(name)}: ${didYouMean(name, names) ?? `use ${listOf(names)}`}`,
    );
  }

  /**
   * Whether its own props passed their checks.
   * @internal
   */
  public get _sound(): boolean {
    return !this.check.hasFailed;
  }

  /**
   * True in an existing cluster, where it records the error too.
   * @internal
   */
  public _refusesNewPool(id: string): boolean {
    if (this._takesAdditions) return false;
    const help =
      'set allowAdditions, and use an ExternalGkeCluster; or create the pool in GKE, list the pools again, and use platform.pool(name)';
    this.check.fail(`pool ${show(id)} is added, but nothing makes pools in an existingCluster`, help);
    return true;
  }

  /** @internal */
  public _cloudSpec(): CloudSpec {
    const { project, clusterName, location, zones, identities } = this;
    // A pool with bad props fails the synthesis, and must not cause more errors on the way.
    const sound = this.pools.filter((pool) => pool._sound);
    const pools = [...this.specsOf(sound), ...sound.flatMap((pool) => pool._onDemand ?? [])];
    return { project, clusterName, location, zones, pools, identities };
  }

  /**
   * Asks for a Google service account for a Kubernetes one, and returns its address.
   * @internal
   */
  public _addIdentity(role: string, identity: Omit<IdentitySpec, 'accountId'>): string {
    const accountId = googleAccountId(this.clusterName, role);
    this.identities.push({ ...identity, accountId });
    return googleAccountEmail(this.project, accountId);
  }

  private specsOf(pools: readonly Pool[]): PoolSpec[] {
    const others = pools.filter((pool) => pool !== this.systemPool && pool._sound).map((pool) => pool._spec);
    const grows = (pool: Pool): boolean => pool === this.systemPool && pool._sound && this.sizesSystemPool;
    return pools.map((pool) => (grows(pool) ? withRoomForDns(pool._spec, others) : pool._spec));
  }

  private checkOwnProps(props: PlatformProps): void {
    const { check } = this;
    check.text('project', this.project, PROJECT_ID);
    const help = props.clusterName === undefined ? "it is the platform's id unless you set it" : undefined;
    check.text('clusterName', this.clusterName, letterFirstLabel(40), help);
    // The ids of Google service accounts are derived from the name.
    if (hasToken(this.clusterName)) check.fail('clusterName is a Terraform token', 'give a name known at synthesis');
    check.number('maxHourlyCost', props.maxHourlyCost, { above: 0 });
    if (props.existingCluster) {
      check.that(!props.systemPool, 'systemPool', props.systemPool, 'left out with existingCluster');
    }

    const zoneCheck = new FieldChecker((message, fix) => {
      this._zoneFaults.push(message);
      check.fail(message, fix);
    });
    if (checkZones(zoneCheck, this.zones)) check.oneOf('location', props.location, [this.region, ...this.zones]);
  }

  private adoptPools(systemPool: string): Pool {
    for (const { name, machineTypes, maxNodes } of this._existingCluster?.pools ?? []) {
      new Pool(this, name, { machineTypes, maxNodes });
    }
    return this.pool(systemPool);
  }

  /** A list that is newer than a pool of ours has its GKE pools too. They are known by their label. */
  private forgetListed(id: string): void {
    const cluster = this._existingCluster;
    if (!cluster) return;
    const isOurs = ({ name, nodes }: PoolSpec): boolean =>
      nodes.labels?.[POOL_LABEL] === id && name !== this.systemPool.poolName;
    cluster.pools.filter(isOurs).forEach(({ name }) => this.configuration.node.tryRemoveChild(name));
    cluster.pools = cluster.pools.filter((pool) => !isOurs(pool));
  }

  private addSystemPool(options: SystemPoolOptions = {}): Pool {
    const { machineType = 'e2-standard-4', minNodes = 2, maxNodes = minNodes + 2 } = options;
    const pool = new Pool(this, 'system', { machineTypes: [machineType], minNodes, maxNodes });
    this.check.integer('systemPool.minNodes', minNodes, { min: 1 });
    const untainted = pool.tolerations.length === 0;
    this.check.that(untainted, 'systemPool.machineType', machineType, 'one without GPUs, and not Arm');
    return pool;
  }
}
