// What must hold of a cluster before anything is written to it. Helm renders a chart before it writes, even its own
// record, so a template that fails in the first release stops the deploy with the cluster untouched.
import { WEBHOOK_GROUP } from '../api/built-in';
import { groupOf, type Manifest } from '../api/kubernetes';
import { hasToken } from '../checks/syntax';
import { movesIntact } from '../manifests/removal';

/** An object, and the release that is to own it. */
export interface Claim {
  readonly object: Manifest;
  readonly release: string;
}

const EXISTING = 'Remove that install, or keep it and pass InstallSource.existing()';

/** Known by the names of their CRDs. */
const OPERATORS = [
  { crds: /\.kueue\.x-k8s\.io$/, name: 'Kueue', help: EXISTING },
  { crds: /^(experiments|suggestions|trials)\.kubeflow\.org$/, name: 'Katib', help: EXISTING },
  { crds: /\.flinkoperator\.k8s\.io$/, name: 'The Flink operator', help: EXISTING },
  { crds: /\.karpenter\.sh$/, name: 'Karpenter', help: 'Two controllers cannot share NodePools: remove that install' },
];

/** Kinds by which an install shows. Helm refuses other objects that it does not own too, but only in their phase. */
const TELLTALE_KINDS = [
  'CustomResourceDefinition',
  'MutatingWebhookConfiguration',
  'ValidatingWebhookConfiguration',
  'Namespace',
];

const operatorOf = ({ kind, metadata }: Manifest): (typeof OPERATORS)[number] | undefined =>
  OPERATORS.find(({ crds }) => kind === 'CustomResourceDefinition' && crds.test(metadata.name));

export const isKueueCrd = (object: Manifest): boolean => operatorOf(object)?.name === 'Kueue';

const MINIMUM_VERSIONS = [
  { version: '1.29', subject: 'Kueue', needs: isKueueCrd },
  {
    version: '1.30',
    subject: 'A ValidatingAdmissionPolicy',
    needs: (object: Manifest) => object.kind === 'ValidatingAdmissionPolicy' && groupOf(object) === WEBHOOK_GROUP,
  },
];

/** As a literal of Go's templates. */
const quoted = (text: string): string => JSON.stringify(text);

function versionCheck(version: string, subject: string): string {
  const message = `${subject} needs Kubernetes ${version} or later, but this cluster runs %s. Nothing was changed.`;
  return `{{- if semverCompare "<${version}.0-0" .Capabilities.KubeVersion.Version }}
{{- fail (printf ${quoted(message)} .Capabilities.KubeVersion.Version) }}
{{- end }}`;
}

function ownerCheck({ object, release }: Claim, releases: readonly string[]): string {
  const owners = movesIntact(object) ? releases : [release];
  const { apiVersion, kind, metadata } = object;
  const operator = operatorOf(object);
  const fact = `${kind} ${metadata.name} exists, and does not belong to the Helm release ${release}`;
  const message = operator
    ? `${operator.name} is already installed by somebody else: ${fact}. ${operator.help}. Nothing was changed.`
    : `${fact}. Delete it, or leave it out of this deployment. Nothing was changed.`;
  return `{{- with lookup ${quoted(apiVersion)} ${quoted(kind)} "" ${quoted(metadata.name)} }}
{{- if not (has (dig "metadata" "annotations" "meta.helm.sh/release-name" "" .) (list ${owners.map(quoted).join(' ')})) }}
{{- fail ${quoted(message)} }}
{{- end }}
{{- end }}`;
}

/**
 * @param claims The objects that make up the operators' installs, CRDs first.
 * @param releases All those of the bridge.
 */
export function preflightTemplate(claims: readonly Claim[], releases: readonly string[]): string {
  return [
    ...MINIMUM_VERSIONS.filter(({ needs }) => claims.some(({ object }) => needs(object))).map(({ version, subject }) =>
      versionCheck(version, subject),
    ),
    ...claims
      .filter(({ object }) => TELLTALE_KINDS.includes(object.kind) && !hasToken(object.metadata.name))
      .map((claim) => ownerCheck(claim, releases)),
  ].join('\n');
}
