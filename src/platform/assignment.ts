// Applies a team and a pool to objects as they are rendered, so that lazy values and patches are there by then.
import { ApiObject } from 'cdk8s';
import type { IConstruct } from 'constructs';
import { RBAC_GROUP, SERVICE_ACCOUNT_KIND } from '../api/built-in';
import type { Manifest } from '../api/kubernetes';
import type { IPool } from '../api/placement';
import type { ITeam } from '../api/team';
import { isClusterScoped } from '../checks/cluster-scoped';
import { error, type Finding, warning } from '../checks/finding';
import { kindOf, namespaceOf, type ObjectSet } from '../checks/objects';
import { beforeRendering, CheckScope, subjectOf } from '../checks/scope';
import { show } from '../checks/wording';
import { frameworksAround } from '../kueue/install/following';
import { declaredAround, type Definition, definitionsIn, definitionsOf, isCrd } from '../manifests/definitions';
import { surroundingsOf } from '../workloads/surroundings';
import { type Assigned, assigned } from './assigned';

/** The options of `Team.assign`. */
export interface AssignOptions {
  /**
   * The pool that every pod runs in.
   * @default - the pods keep their own placement; queued ones take the first of the team's pools that has room
   */
  readonly pool?: IPool;
  /**
   * Whether the workloads wait in the team's queue, and count against its quota.
   * @default - batch work does; a service or a bare pod only if Kueue's integration for its kind is on
   */
  readonly queued?: boolean;
  /**
   * Whether pods that name a ServiceAccount keep it. Otherwise one that is not the team's is an error.
   * @default false
   */
  readonly keepServiceAccounts?: boolean;
}

interface Subject {
  readonly kind?: string;
  readonly name?: string;
  readonly namespace?: string;
}

const BINDINGS = ['RoleBinding', 'ClusterRoleBinding'].map((kind) => ({ group: RBAC_GROUP, kind }));

const assignments = new WeakMap<IConstruct, Assignment>();
const adopted = new WeakSet<ApiObject>();

/** One call of `Team.assign`. Where calls nest, an object goes by the nearest. */
export class Assignment {
  public static of(scope: IConstruct): Assignment | undefined {
    return assignments.get(scope);
  }

  private static nearest(apiObject: ApiObject): Assignment {
    return apiObject.node.scopes.flatMap((scope) => assignments.get(scope) ?? []).at(-1) as Assignment;
  }

  /** Each object as it was last rendered. */
  private readonly results = new Map<ApiObject, Assigned>();
  private readonly definitions: Definition[];

  constructor(
    public readonly team: ITeam,
    private readonly scope: IConstruct,
    private readonly options: AssignOptions,
  ) {
    assignments.set(scope, this);
    const apiObjects = scope.node.findAll().filter(ApiObject.isApiObject);
    this.definitions = definitionsIn(apiObjects.filter(isCrd).map((crd) => crd.toJson()));
    apiObjects.forEach((apiObject) => this.adopt(apiObject));
    beforeRendering(scope, (apiObject) => this.adopt(apiObject));
    CheckScope.of(scope).watch(({ objects }) => this.findings(objects));
  }

  private adopt(apiObject: ApiObject): void {
    if (adopted.has(apiObject) || Assignment.nearest(apiObject) !== this || !this.isNamespaced(apiObject)) return;
    adopted.add(apiObject);
    // Other constructs read it from here, as cdk8s-plus does for a workload's Service and a binding's subjects.
    Object.assign(apiObject.metadata, { namespace: apiObject.metadata.namespace ?? this.team.namespace });
    // cdk8s has no hook that runs after an object's patches.
    const unassigned = apiObject.toJson.bind(apiObject);
    const toJson = (): Manifest => Assignment.nearest(apiObject).apply(apiObject, unassigned());
    Object.defineProperty(apiObject, 'toJson', { value: toJson, configurable: true, writable: true });
  }

  private isNamespaced(apiObject: ApiObject): boolean {
    const { apiVersion, kind, name } = apiObject;
    const object = { apiVersion, kind, metadata: { name } };
    const definitions = [...this.definitions, ...declaredAround(this.team).definitions];
    return definitionsOf(definitions, kindOf(object))[0]?.namespaced ?? !isClusterScoped(object);
  }

  private apply(apiObject: ApiObject, object: Manifest): Manifest {
    const { team, options } = this;
    const target = { ...options, team, around: surroundingsOf(team), frameworks: () => frameworksAround(team) };
    const result = assigned({ object, subject: subjectOf(apiObject) }, target);
    this.results.set(apiObject, result);
    return result.object;
  }

  private *findings(objects: ObjectSet): Iterable<Finding> {
    const { namespace, serviceAccountName } = this.team;
    const own = this.scope.node
      .findAll()
      .filter(ApiObject.isApiObject)
      .filter((apiObject) => Assignment.nearest(apiObject) === this);
    if (this.scope.node.findAll().every((each) => !ApiObject.isApiObject(each))) {
      const help = 'pass a construct that is a Kubernetes object, or has some under it';
      yield error('invalid-prop', { subject: this.scope.node.path }, 'it is assigned, but holds no object', { help });
    }
    for (const apiObject of own) {
      const { findings = [], needsRights = false } = this.results.get(apiObject) ?? {};
      yield* findings;
      if (!needsRights || boundAccounts(objects).some((each) => isAccount(each, serviceAccountName, namespace))) {
        continue;
      }
      const message = `its pods create pods, but no role is bound to their account ${show(serviceAccountName)}`;
      yield warning('account-without-rights', { subject: subjectOf(apiObject) }, message, {
        help: "bind the role that its operator's docs give to that account; or name one that has it, with keepServiceAccounts",
      });
    }
    yield* this.strandedBindings(own, objects);
  }

  /** Bindings that look for one of the assigned accounts in another namespace. */
  private *strandedBindings(own: ApiObject[], objects: ObjectSet): Iterable<Finding> {
    const accounts = own.filter(({ kind }) => kind === SERVICE_ACCOUNT_KIND.kind).map(({ name }) => name);
    if (accounts.length === 0) return;
    const paths = new Set(own.map(subjectOf));
    for (const { subject, name = '', namespace } of boundAccounts(objects)) {
      if (!paths.has(subject) || !accounts.includes(name) || objects.find(SERVICE_ACCOUNT_KIND, name, namespace)) {
        continue;
      }
      const message =
        `it binds the account ${show(name)} of namespace ${show(namespace)}, ` +
        `but the namespace of team ${this.team.node.id} is ${show(this.team.namespace)}`;
      yield error('assignment-conflict', { subject }, message, { help: "give that subject the team's namespace" });
    }
  }
}

const isAccount = (account: Subject, name: string, namespace: string): boolean =>
  account.name === name && account.namespace === namespace;

/** The ServiceAccounts that have a role, each with the path of its binding. */
function boundAccounts(objects: ObjectSet): (Subject & { readonly subject: string })[] {
  return BINDINGS.flatMap((kind) => objects.ofKind(kind)).flatMap(({ object, subject }) => {
    const subjects: Subject[] = Array.isArray(object.subjects) ? object.subjects : [];
    return subjects
      .filter((each) => each?.kind === SERVICE_ACCOUNT_KIND.kind)
      .map(({ name, namespace = namespaceOf(object) }) => ({ name, namespace, subject }));
  });
}
