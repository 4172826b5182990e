import { k8s } from 'cdk8s-plus-28';
import { Construct, type IConstruct } from 'constructs';
import { isGkeNamespace, RBAC_GROUP } from '../api/built-in';
import { type BucketGrant, GOOGLE_ACCOUNT_ANNOTATION, type IamGrant } from '../api/cloud';
import { KATIB_INJECTION_LABEL, SYSTEM_NAMESPACE_LABEL } from '../api/labels';
import { type ITeam, markAsTeam, needOperator, onOperatorNeeded, recordWritableBuckets } from '../api/team';
import { checkGrants, WRITABLE_BUCKETS_ANNOTATION, writableBuckets } from '../catalog/grants';
import type { FieldChecker } from '../checks/fields';
import { checkProps, errorsSoFar } from '../checks/props';
import { BUCKET, dnsLabel, hasToken } from '../checks/syntax';
import { type ClusterQueue, LocalQueue } from '../kueue';
import { metadataIn } from '../manifests/object';
import { Phase } from '../manifests/phases';
import { protectData, type RemovalPolicy } from '../manifests/removal-policy';
import { DEFAULT_QUEUE } from '../workloads/queueing';
import { Assignment, type AssignOptions } from './assignment';
import { checkExisting } from './existing-objects';
import type { Platform } from './platform';
import type { Pool } from './pool';
import type { Quota } from './quota';
import { addClusterQueue, type TeamQueueOptions } from './team-queue';

/** Who a team is, and what it may use. */
export interface TeamProps extends TeamQueueOptions {
  /**
   * The team's namespace.
   * @default - the team's id
   */
  readonly namespace?: string;
  /**
   * Whether the namespace is in the platform's `existingObjectsFile`. It is then used as it is, and never changed or deleted.
   * @default false
   */
  readonly existingNamespace?: boolean;
  /**
   * A LocalQueue of that existing namespace, for the team's jobs. It takes the place of `quotas`.
   * @default - the queue that `quotas` makes
   */
  readonly existingQueue?: string;
  /**
   * Groups whose members may run and manage workloads in the namespace, such as `etl@example.com`.
   * @default - none
   */
  readonly groups?: string[];
  /**
   * Users and Google service accounts with the same rights.
   * @default - none
   */
  readonly users?: string[];
  /**
   * Buckets that the team's pods may use, through Workload Identity.
   * @default - none
   */
  readonly buckets?: BucketGrant[];
  /**
   * Roles that the team's pods have on any other Google Cloud resources, through Workload Identity.
   * @default - none
   */
  readonly grants?: IamGrant[];
  /**
   * Whether Katib serves the namespace even when no `Experiment` is declared here, as for those made from notebooks.
   * @default false
   */
  readonly experiments?: boolean;
  /**
   * Labels for the namespace.
   * @default - none
   */
  readonly labels?: Record<string, string>;
  /**
   * What becomes of the namespace, and of the claims defined under the team, when they leave the program.
   * @default - the platform's: they are retained
   */
  readonly removalPolicy?: RemovalPolicy;
}

/** A namespace with its members' rights, its queue and its quota. Define the team's workloads under it. */
export class Team extends Construct implements ITeam {
  /**
   * Has the workloads defined under an `ITeam` of your own take its namespace, account and queue.
   * Call it before you define them. The namespace, the account and the queue are yours to create.
   */
  public static register(team: ITeam): void {
    markAsTeam(team);
  }

  public readonly namespace: string;
  public readonly queueName?: string;
  public readonly serviceAccountName: string = 'workload';
  /** The team's ClusterQueue, if it has quota. */
  public readonly clusterQueue?: ClusterQueue;
  /** @internal */
  public readonly _quotas: Quota[] = [];
  /**
   * Whether people may submit work that the program does not show.
   * @internal
   */
  public readonly _hasMembers: boolean;
  /** @internal */
  public readonly _ownsNamespace: boolean;

  constructor(platform: Platform, id: string, props: TeamProps = {}) {
    super(platform.workloads, id);
    markAsTeam(this);
    const check = checkProps(this, props);
    protectData(this, props.removalPolicy);
    this.namespace = props.namespace ?? id;
    this._hasMembers = Boolean(props.groups?.length || props.users?.length);
    checkTeam(check, this.namespace, props);
    const owner = platform.teams.find(({ namespace }) => namespace === this.namespace);
    check.that(owner === this, 'namespace', this.namespace, `different from that of ${owner?.node.path}`);

    this._ownsNamespace = !props.existingNamespace;
    if (this._ownsNamespace) this.addNamespace(props);
    checkExisting(this, check, props);
    if (props.experiments) needOperator(this, 'katib');

    this.addServiceAccount(platform, check, props);
    this.addMembers(props);
    this.clusterQueue = addClusterQueue(this, platform, check, props);
    this._quotas.push(...(props.quotas ?? []).filter(({ pool }) => pool._sound));
    this.queueName = props.existingQueue ?? (this.clusterQueue && this.addLocalQueues(platform, this.clusterQueue));
  }

  /**
   * The pools that it has quota in, in the order that Kueue tries them.
   * @internal
   */
  public get _pools(): Pool[] {
    return this._quotas.map(({ pool }) => pool);
  }

  /**
   * Gives every object at or under `construct` the team's namespace, and all their pods its account, its queue and a pool.
   * It takes effect at synthesis, after any patches. An object that says otherwise is an error.
   * @param construct Such as a cdk8s-plus workload, an object from `cdk8s import`, or an `Include`.
   */
  public assign(construct: IConstruct, options: AssignOptions = {}): void {
    const check = checkProps(this, options, 'AssignOptions');
    if (!Construct.isConstruct(construct)) {
      check.fail('assign takes a construct first, and then its options', 'call it as team.assign(construct, { pool })');
      throw errorsSoFar(this);
    }
    const { path } = construct.node;
    const earlier = Assignment.of(construct)?.team;
    if (earlier) return check.fail(`${path} is assigned to ${earlier.node.path} already`, 'assign it once');
    if (this.node.scopes.slice(0, -1).includes(construct)) {
      return check.fail(`${path} holds the team, so it cannot be assigned to it`, 'assign the workloads under it');
    }
    if (options.queued && !this.queueName) {
      check.fail(`${path} is to be queued, but the team has no quotas`, 'add some');
    }
    new Assignment(this, construct, options);
  }

  private addNamespace({ labels }: TeamProps): void {
    const namespace = new k8s.KubeNamespace(this, 'Resource', {
      metadata: metadataIn(Phase.CONFIGURATION, { name: this.namespace, labels }),
    });
    onOperatorNeeded(this, (operator) => {
      if (operator === 'katib') namespace.metadata.addLabel(KATIB_INJECTION_LABEL, 'enabled');
    });
  }

  private addServiceAccount(platform: Platform, check: FieldChecker, { buckets = [], grants = [] }: TeamProps): void {
    const { namespace, serviceAccountName } = this;
    const annotations: Record<string, string> = {};
    if (!platform._takesAdditions) {
      const help =
        "set allowAdditions, and use an ExternalGkeCluster; or grant access yourself, and annotate the team's ServiceAccount";
      for (const [field, list] of Object.entries({ buckets, grants })) {
        check.that(list.length === 0, field, list, 'left out with an existingCluster', help);
      }
    } else {
      annotations[WRITABLE_BUCKETS_ANNOTATION] = writableBuckets(buckets, grants);
      recordWritableBuckets(this, annotations[WRITABLE_BUCKETS_ANNOTATION]);
    }
    if (buckets.length + grants.length > 0) {
      const identity = { namespace, serviceAccountName, buckets, grants, provisionsNodes: false };
      annotations[GOOGLE_ACCOUNT_ANNOTATION] = platform._addIdentity(`team-${namespace}`, identity);
    }
    new k8s.KubeServiceAccount(this, 'ServiceAccount', {
      metadata: metadataIn(Phase.CONFIGURATION, { name: serviceAccountName, namespace, annotations }),
    });
  }

  private addMembers({ groups = [], users = [] }: TeamProps): void {
    const subjects = [
      ...groups.map((name) => ({ apiGroup: RBAC_GROUP, kind: 'Group', name })),
      ...users.map((name) => ({ apiGroup: RBAC_GROUP, kind: 'User', name })),
    ];
    if (subjects.length === 0) return;
    // Each install adds its own kinds to Kubernetes' `edit` role.
    new k8s.KubeRoleBinding(this, 'Members', {
      metadata: metadataIn(Phase.CONFIGURATION, { name: 'members', namespace: this.namespace }),
      roleRef: { apiGroup: RBAC_GROUP, kind: 'ClusterRole', name: 'edit' },
      subjects,
    });
  }

  private addLocalQueues(platform: Platform, clusterQueue: ClusterQueue): string {
    // Kueue's manageJobsWithoutQueueName would hold such work for ever. This has it wait its turn.
    if (platform._enforcesQuotas) new LocalQueue(this, 'DefaultQueue', { name: DEFAULT_QUEUE, clusterQueue });
    return new LocalQueue(this, 'LocalQueue', { name: this.namespace, clusterQueue }).queueName;
  }
}

function checkTeam(check: FieldChecker, namespace: string, props: TeamProps): void {
  const help = props.namespace === undefined ? "it is the team's id unless you set it" : undefined;
  check.text('namespace', namespace, dnsLabel(), help);
  // The id of its Google service account is derived from it.
  if (hasToken(namespace)) check.fail('namespace is a Terraform token', 'give a name known at synthesis');
  const reserved = (namespace === 'default' && !props.existingNamespace) || isGkeNamespace(namespace);
  check.that(!reserved, 'namespace', namespace, "the team's own, not one of Kubernetes or GKE", help);

  check.labels('labels', props.labels);
  for (const key of [SYSTEM_NAMESPACE_LABEL, KATIB_INJECTION_LABEL].filter((ours) => ours in (props.labels ?? {}))) {
    check.fail(`labels has "${key}", which the platform sets`, 'remove it; `experiments: true` turns Katib on');
  }
  for (const field of ['groups', 'users'] as const) {
    props[field]?.forEach((name, index) => check.required(`${field}[${index}]`, name, 'a name or an email address'));
    check.unique(field, props[field]);
  }
  const buckets = props.buckets?.map(({ bucket }) => bucket);
  buckets?.forEach((bucket, index) => check.text(`buckets[${index}].bucket`, bucket, BUCKET));
  check.unique('buckets', buckets);
  checkGrants(check, props.grants);
}
