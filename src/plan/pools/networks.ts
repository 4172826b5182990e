// A node offers each of its extra networks as a resource, under the name of the Network object that stands for it.
import type { KubeObject } from '../../api/kubernetes';
import { NETWORK_KIND, networkResource } from '../../catalog/networks';
import type { ObjectSet } from '../../checks/objects';
import { valuesAt } from '../fields/values';
import type { GcloudPool } from './gcloud-schema';

const PARAMETERS = { group: 'networking.gke.io', kind: 'GKENetworkParamSet' };
/** The default of a pod network in GKE's API. */
const PODS_ON_A_NETWORK = 32;

/** What the input shows of a Network. */
interface Network {
  readonly name: string;
  /** Its subnet, or its network attachment. */
  readonly link: string;
  /** Empty if a pod takes the node's whole interface. */
  readonly podRanges: readonly string[];
}

const lastPart = (path: unknown): string => String(path).replace(/^.*\//, '');

/** The Networks whose parameters are in the input too. */
export function networksIn(objects: ObjectSet): Network[] {
  return objects.ofKind<KubeObject>(NETWORK_KIND).flatMap(({ object }) => {
    const [reference] = valuesAt(object, 'spec.parametersRef.name');
    const parameters = objects.find(PARAMETERS, String(reference))?.object;
    const [link] = ['spec.networkAttachment', 'spec.vpcSubnet'].flatMap((path) => valuesAt(parameters, path));
    if (!link) return [];
    const podRanges = valuesAt(parameters, 'spec.podIPv4Ranges.rangeNames').map(String);
    return { name: object.metadata.name, link: lastPart(link), podRanges };
  });
}

/** The resources of a listed pool's extra networks, and whether it has any whose name the input does not show. */
export function networksOfListed(
  { networkConfig = {} }: GcloudPool,
  networks: readonly Network[],
): { resources: Record<string, string>; unnamed: boolean } {
  const { additionalNodeNetworkConfigs = [], additionalPodNetworkConfigs = [] } = networkConfig;
  const forPods = additionalPodNetworkConfigs.map((each) => ({
    link: lastPart(each.networkAttachment ?? each.subnetwork),
    range: each.secondaryPodRange,
    pods: Number(each.maxPodsPerNode?.maxPodsPerNode) || (each.secondaryPodRange ? PODS_ON_A_NETWORK : 1),
  }));
  const whole = additionalNodeNetworkConfigs
    .map(({ subnetwork }) => ({ link: lastPart(subnetwork), range: undefined, pods: 1 }))
    .filter(({ link }) => !forPods.some((other) => other.link === link));
  const found = [...whole, ...forPods].map(({ link, range, pods }) => ({
    pods,
    network: networks.find(
      (each) => each.link === link && (range ? each.podRanges.includes(range) : each.podRanges.length === 0),
    ),
  }));
  const resources = found.flatMap(({ network, pods }) => {
    if (!network) return [];
    const names = [networkResource(network.name, 'address')];
    if (network.podRanges.length === 0) names.push(networkResource(network.name, 'device'));
    return names.map((name) => [name, `${pods}`]);
  });
  return {
    resources: Object.fromEntries(resources),
    unnamed: Boolean(networkConfig.acceleratorNetworkProfile) || found.some(({ network }) => !network),
  };
}
