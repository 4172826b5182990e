// A role on any resource, as one of the Google provider's `*_iam_member` resources.
import { readdirSync } from 'node:fs';
import { dirname } from 'node:path';
import type { TerraformResource } from 'cdktf';
import type { Construct } from 'constructs';
import type { IamGrant } from '../api/cloud';
import { PROJECT_TYPE } from '../catalog/grants';
import type { FieldChecker } from '../checks/fields';
import { didYouMean, listOf, show } from '../checks/wording';
import { stableHash } from '../manifests/object';
import { asText } from './text';

const BINDINGS = '@cdktf/provider-google/lib';
const SUFFIX = '-iam-member';
/** The arguments that all of these resources have, which do not name the resource. */
const COMMON = ['id', 'member', 'role'];

type MemberClass = new (scope: Construct, id: string, config: object) => TerraformResource;

interface Argument {
  readonly property: string;
  readonly optional: boolean;
}

function grantableTypes(): string[] {
  const modules = readdirSync(dirname(require.resolve(BINDINGS))).filter((name) => name.endsWith(SUFFIX));
  return modules.map((name) => `google_${name.slice(0, -SUFFIX.length).replaceAll('-', '_')}`);
}

function memberClassOf(type: string): MemberClass {
  const name = type.replace('google_', '').replaceAll('_', '-');
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- loading all hundred of them would be slow
  const exported: Record<string, MemberClass> = require(`${BINDINGS}/${name}${SUFFIX}`);
  return Object.values(exported).find((each) => 'tfResourceType' in each) as MemberClass;
}

/** By their names in Terraform. The bindings have a setter for each, and a `reset` method for the optional ones. */
function argumentsOf({ prototype }: MemberClass): Map<string, Argument> {
  const properties = Object.entries(Object.getOwnPropertyDescriptors(prototype))
    .filter(([property, { set }]) => set && !COMMON.includes(property))
    .map(([property]) => property);
  const isOptional = (property: string): boolean =>
    `reset${property[0].toUpperCase()}${property.slice(1)}` in prototype;
  const snakeCase = (property: string): string => property.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  return new Map(properties.map((property) => [snakeCase(property), { property, optional: isOptional(property) }]));
}

export interface Grantee {
  readonly project: string;
  readonly member: string;
}

/** Each grant is one member, so others' grants are left alone. Its address does not depend on its place in the list. */
export function addGrants(scope: Construct, check: FieldChecker, grants: readonly IamGrant[], to: Grantee): void {
  const types = grants.length > 0 ? grantableTypes() : [];
  const seen = new Map<string, number>();
  grants.forEach(({ role, resourceType: type = PROJECT_TYPE, resource = {}, condition }, index) => {
    if (!types.includes(type)) {
      const message = `grants[${index}].resourceType is ${show(type)}, but the provider has no ${type}_iam_member`;
      return check.fail(
        message,
        didYouMean(type, types) ?? 'grant the role on the project, or on what holds the resource',
      );
    }
    const Member = memberClassOf(type);
    const known = argumentsOf(Member);
    const given: Record<string, string> = { ...(known.has('project') && { project: to.project }), ...resource };
    if (!checkArguments(check, `grants[${index}].resource`, known, given)) return;

    const hash = stableHash({ role, type, resource, condition });
    // Grants that differ only in their tokens have one hash.
    const earlier = seen.get(hash) ?? 0;
    seen.set(hash, earlier + 1);
    new Member(scope, `Grant-${hash}${earlier > 0 ? `-${earlier}` : ''}`, {
      ...Object.fromEntries(Object.entries(given).map(([key, value]) => [known.get(key)?.property, asText(value)])),
      role,
      member: to.member,
      condition: condition && { title: `stowage-${hash}`, expression: asText(condition) },
    });
  });
}

function checkArguments(
  check: FieldChecker,
  field: string,
  known: ReadonlyMap<string, Argument>,
  given: Record<string, string>,
): boolean {
  const names = [...known.keys()];
  const unknown = Object.keys(given).filter((key) => !known.has(key));
  for (const key of unknown) {
    check.fail(
      `${field} has ${show(key)}, which names no such resource`,
      didYouMean(key, names) ?? `use ${listOf(names)}`,
    );
  }
  const missing = names.filter((key) => !known.get(key)?.optional && !(key in given));
  if (unknown.length === 0 && missing.length > 0) {
    check.fail(`${field} lacks ${listOf(missing, 'and')}`, 'name the resource');
  }
  return unknown.length === 0 && missing.length === 0;
}
