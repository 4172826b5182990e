import { resolve } from 'node:path';
import { DataGoogleClientConfig } from '@cdktf/provider-google/lib/data-google-client-config';
import { DataGoogleContainerCluster } from '@cdktf/provider-google/lib/data-google-container-cluster';
import type { HelmProviderKubernetes } from '@cdktf/provider-helm/lib/provider';
import { Fn, type TerraformDataSource, type TerraformProvider, type TerraformResource } from 'cdktf';
import type { Construct } from 'constructs';
import { checkProps, propChecker } from '../checks/props';
import { hasToken, letterFirstLabel, PROJECT_ID } from '../checks/syntax';
import type { Source } from './source';
import { asText } from './text';
import { useGoogleProvider } from './toolchain';

/** An address of a GKE control plane. */
export enum GkeEndpoint {
  /** Its DNS name, which IAM guards. It can be reached from anywhere, and the cluster needs no public address. */
  DNS = 'dns',
  /** Its public IP address, which authorized networks guard. */
  PUBLIC = 'public',
  /** Its IP address in the VPC, so Terraform must run in that network or one connected to it. */
  PRIVATE = 'private',
}

/** How Terraform signs in to a GKE cluster. */
export enum GkeAuth {
  /** With Application Default Credentials, through `gke-gcloud-auth-plugin`, which renews a token as it expires. */
  APPLICATION_DEFAULT = 'application-default',
  /** With the active account of `gcloud`, through the same plugin. */
  GCLOUD = 'gcloud',
  /**
   * With the Google provider's own access token, which needs no plugin. The token is kept in the state, and lasts at
   * most an hour from the plan: a longer apply fails, and has to be run again.
   */
  PROVIDER_TOKEN = 'provider-token',
}

/** How Terraform reaches a GKE cluster's API server. */
export interface GkeAccessOptions {
  /**
   * The control plane's address to use.
   * @default GkeEndpoint.DNS
   */
  readonly endpoint?: GkeEndpoint;
  /**
   * How to sign in.
   * @default GkeAuth.APPLICATION_DEFAULT
   */
  readonly auth?: GkeAuth;
  /**
   * The Google provider to use, if it has an alias.
   * @default - the stack's default one, which is added if the stack declares none
   */
  readonly provider?: TerraformProvider;
  /**
   * The version of Google's provider that the whole stack uses, or a constraint such as `~> 7.33`.
   * @default - the one that `@cdktf/provider-google` was generated from
   */
  readonly googleProviderVersion?: string;
}

/** A GKE cluster that is managed elsewhere. */
export interface ExistingGkeCluster extends GkeAccessOptions {
  /** The id of its project. */
  readonly project: string;
  /** The region or zone of its control plane. */
  readonly location: string;
  /** Its name. */
  readonly name: string;
}

/** What a bridge needs to know of its cluster. */
export interface Connection {
  /** Equal for two ways in that certainly lead to one cluster. */
  readonly clusterKey: string;
  /** Whether the cluster is meant to be destroyed. */
  readonly ephemeral?: boolean;
  /** Adds whatever data sources it needs under `scope`. */
  configure(scope: Construct): HelmProviderKubernetes;
  /** What must exist before the first release, and until after the last one has gone. */
  prerequisites?(): TerraformResource[];
  /** Lets the cluster check the objects that are bound for it. */
  receive?(source: Source): void;
}

/** A cluster to deploy to, and the way in. A `GkeCluster` has one as its `access`. */
export class ClusterAccess {
  /**
   * Any cluster.
   * @param path The kubeconfig, on the machine that runs Terraform. A relative path starts at the current folder.
   * @param context The context to use, if not the file's current one.
   */
  public static fromKubeconfig(path: string, context?: string): ClusterAccess {
    // Terraform runs in a folder of its own. The path is missing if it was read from a variable that is not set.
    const isRelative = path && typeof path === 'string' && !path.startsWith('~') && !hasToken(path);
    const configPath = isRelative ? resolve(path) : path;
    return new ClusterAccess({
      clusterKey: `kubeconfig/${configPath}/${context}`,
      configure: (scope) => {
        const check = propChecker(scope);
        check.that(typeof path === 'string' && path !== '', 'the path of the kubeconfig', path, 'that of a file');
        check.that(
          context === undefined || typeof context === 'string',
          'the context of the kubeconfig',
          context,
          'text',
        );
        if (check.hasFailed) return {};
        return { configPath: asText(configPath), configContext: context && asText(context) };
      },
    });
  }

  /** A GKE cluster that exists already. */
  public static fromGke(cluster: ExistingGkeCluster): ClusterAccess {
    const { project, location, name, provider, googleProviderVersion } = { ...cluster };
    return new ClusterAccess({
      clusterKey: gkeClusterKey(project, location, name),
      configure: (scope) => {
        const check = checkProps(scope, cluster, 'ExistingGkeCluster');
        check.text('cluster.project', project, PROJECT_ID);
        check.text('cluster.location', location, letterFirstLabel());
        check.text('cluster.name', name, letterFirstLabel(40));
        useGoogleProvider(scope, check, googleProviderVersion);
        const found = new DataGoogleContainerCluster(scope, 'Cluster', { project, location, name, provider });
        return gkeSettings(scope, found, cluster);
      },
    });
  }

  /** @internal */
  public static _of(connection: Connection): ClusterAccess {
    return new ClusterAccess(connection);
  }

  /** @internal */
  public readonly _connection: Connection;

  private constructor(connection: Connection) {
    this._connection = connection;
  }
}

export function gkeClusterKey(project: string, location: string, name: string): string {
  return `gke/${project}/${location}/${name}`;
}

const ADDRESS_ATTRIBUTES = {
  [GkeEndpoint.DNS]: 'control_plane_endpoints_config[0].dns_endpoint_config[0].endpoint',
  [GkeEndpoint.PUBLIC]: 'endpoint',
  [GkeEndpoint.PRIVATE]: 'private_cluster_config[0].private_endpoint',
};

export function gkeSettings(
  scope: Construct,
  cluster: TerraformResource | TerraformDataSource,
  { endpoint = GkeEndpoint.DNS, auth = GkeAuth.APPLICATION_DEFAULT, provider }: GkeAccessOptions,
): HelmProviderKubernetes {
  const server = {
    host: `https://${cluster.getStringAttribute(ADDRESS_ATTRIBUTES[endpoint])}`,
    // The DNS name has a certificate from a public authority, not from the cluster's own.
    ...(endpoint !== GkeEndpoint.DNS && {
      clusterCaCertificate: Fn.base64decode(cluster.getStringAttribute('master_auth[0].cluster_ca_certificate')),
    }),
  };
  if (auth === GkeAuth.PROVIDER_TOKEN) {
    return { ...server, token: new DataGoogleClientConfig(scope, 'Credentials', { provider }).accessToken };
  }
  const args = auth === GkeAuth.APPLICATION_DEFAULT ? ['--use_application_default_credentials'] : [];
  const exec = { apiVersion: 'client.authentication.k8s.io/v1beta1', command: 'gke-gcloud-auth-plugin', args };
  return { ...server, exec };
}
