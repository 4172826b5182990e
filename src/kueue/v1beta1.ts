import { isMapping } from '../api/collections';
import type { Manifest } from '../api/kubernetes';
import { KUEUE_API_VERSION, KUEUE_GROUP } from '../api/kueue';

type Fields = Record<string, unknown>;

/** Each kind's v1beta2 spec, where it differs. A malformed value is passed on, for the rules to report. */
const SPEC_CONVERSIONS: Record<string, ((spec: Fields) => Fields) | undefined> = {
  ClusterQueue: ({ cohort, admissionChecks, flavorFungibility, ...rest }) => ({
    ...rest,
    ...(cohort !== undefined && cohort !== '' && { cohortName: cohort }),
    ...(admissionChecks !== undefined && checksStrategy(admissionChecks)),
    ...(flavorFungibility !== undefined && { flavorFungibility: fungibility(flavorFungibility) }),
  }),
  AdmissionCheck: ({ retryDelayMinutes: _dropped, ...rest }) => rest,
  MultiKueueCluster: (clusterSource) => ({ clusterSource }),
  Workload: ({ priorityClassName: name, priorityClassSource: source, ...rest }) => {
    const [group, kind] =
      source === `${KUEUE_GROUP}/workloadpriorityclass`
        ? [KUEUE_GROUP, 'WorkloadPriorityClass']
        : ['scheduling.k8s.io', 'PriorityClass'];
    return name ? { ...rest, priorityClassRef: { group, kind, name } } : rest;
  },
};

function checksStrategy(names: unknown): Fields {
  if (Array.isArray(names) && names.length === 0) return {};
  const admissionChecks = Array.isArray(names) ? names.map((name) => ({ name })) : names;
  return { admissionChecksStrategy: { admissionChecks } };
}

function fungibility(fields: unknown): unknown {
  if (!isMapping(fields)) return fields;
  return {
    ...fields,
    ...(fields.whenCanBorrow === 'Borrow' && { whenCanBorrow: 'MayStopSearch' }),
    ...(fields.whenCanPreempt === 'Preempt' && { whenCanPreempt: 'MayStopSearch' }),
  };
}

/** A Kueue object of API version v1beta1 as Kueue would store it, less its status. Any other is returned as it is. */
export function toKueueV1beta2(object: Manifest): Manifest {
  if (object.apiVersion !== `${KUEUE_GROUP}/v1beta1`) return object;
  const { status: _status, ...rest } = object;
  const { spec } = object;
  const convert = Object.hasOwn(SPEC_CONVERSIONS, object.kind) ? SPEC_CONVERSIONS[object.kind] : undefined;
  return { ...rest, apiVersion: KUEUE_API_VERSION, ...(isMapping(spec) && convert && { spec: convert(spec) }) };
}
