import { TAINT_EFFECTS } from '../api/built-in';
import { NODE_CLAIM_KIND, NODE_CLASS_KIND, NODE_POOL_KIND } from '../api/karpenter';
import { CAPACITY_TYPE_LABEL, INSTANCE_TYPE_LABEL, NODE_POOL_LABEL, ZONE_LABEL } from '../api/labels';
import type { Crd, PrinterColumn } from '../manifests/crd/definition';
import * as s from '../manifests/crd/schema';

const DURATION = '([0-9]+(s|m|h))+';
const NAME_PART = '([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]';
const DNS_PART = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';
const LABEL_KEY = `^(${DNS_PART}(\\.${DNS_PART})*/)?${NAME_PART}$`;

const labelValue = s.string({ maxLength: 63, pattern: `^(${NAME_PART})?$` });
const durationOrNever = (more?: s.Schema): s.Schema => s.string({ pattern: `^(${DURATION}|Never)$`, ...more });
const conditions = s.keyedListOf(['type'], s.condition);

const taints = s.atomicListOf(
  s.object({
    'key!': s.string({ pattern: LABEL_KEY }),
    value: labelValue,
    'effect!': s.oneOf(TAINT_EFFECTS),
    timeAdded: s.time(),
  }),
);

const requirement = s.object({
  'key!': s.string({ maxLength: 316, pattern: LABEL_KEY }),
  'operator!': s.oneOf(['In', 'NotIn', 'Exists', 'DoesNotExist', 'Gt', 'Lt', 'Gte', 'Lte']),
  values: s.atomicListOf(s.string()),
  minValues: s.integer({ minimum: 1, maximum: 50 }),
});

const nonEmptyText = s.string({ minLength: 1 });

const claimFields = {
  'nodeClassRef!': s.object({ 'group!': nonEmptyText, 'kind!': nonEmptyText, 'name!': nonEmptyText }),
  'requirements!': s.atomicListOf(requirement, { maxItems: 100 }),
  taints,
  startupTaints: taints,
  expireAfter: durationOrNever({ default: '720h' }),
  terminationGracePeriod: s.string({ pattern: `^${DURATION}$` }),
};

const budget = s.object({
  'nodes!': s.string({ default: '10%', pattern: '^((100|[0-9]{1,2})%|[0-9]+)$' }),
  reasons: s.setOf(s.oneOf(['Underutilized', 'Empty', 'Drifted']), { maxItems: 50 }),
  schedule: s.string(),
  duration: s.string({ pattern: '^([0-9]+[hm]|[0-9]+h[0-9]+m)(0s)?$' }),
});

const disruption = s.object(
  {
    consolidationPolicy: s.oneOf(['WhenEmpty', 'WhenEmptyOrUnderutilized', 'Balanced'], {
      default: 'WhenEmptyOrUnderutilized',
    }),
    'consolidateAfter!': durationOrNever(),
    budgets: s.atomicListOf(budget, { maxItems: 50, default: [{ nodes: '10%' }] }),
  },
  { default: { consolidateAfter: '0s' } },
);

const AGE: PrinterColumn = { name: 'Age', type: 'date', jsonPath: '.metadata.creationTimestamp' };

function conditionColumn(name: string): PrinterColumn {
  return { name, type: 'string', jsonPath: `.status.conditions[?(@.type=="${name}")].status` };
}

function labelColumn(name: string, label: string): PrinterColumn {
  return { name, type: 'string', jsonPath: `.metadata.labels.${label.replaceAll('.', '\\.')}` };
}

export const NODE_POOL_CRD: Crd = {
  ...NODE_POOL_KIND,
  version: 'v1',
  plural: 'nodepools',
  scope: 'Cluster',
  categories: ['karpenter'],
  subresources: { status: {} },
  columns: [
    { name: 'NodeClass', type: 'string', jsonPath: '.spec.template.spec.nodeClassRef.name' },
    { name: 'Nodes', type: 'integer', jsonPath: '.status.nodes' },
    conditionColumn('Ready'),
    AGE,
    { name: 'Weight', type: 'integer', jsonPath: '.spec.weight', priority: 1 },
    { name: 'CPU', type: 'string', jsonPath: '.status.resources.cpu', priority: 1 },
    { name: 'Memory', type: 'string', jsonPath: '.status.resources.memory', priority: 1 },
  ],
  schema: s.object({
    'spec!': s.object({
      'template!': s.object({
        metadata: s.object({
          labels: s.mapOf(labelValue, { maxProperties: 100, 'x-kubernetes-map-type': 'atomic' }),
          annotations: s.stringMap(),
        }),
        'spec!': s.object(claimFields),
      }),
      disruption,
      limits: s.resourceList(),
      weight: s.int32({ minimum: 1, maximum: 100 }),
      // Kept so that a pool that sets it is refused by name, rather than have it pruned in silence.
      replicas: s.int64({ minimum: 0 }),
    }),
    status: s.object({
      nodes: s.int64({ default: 0 }),
      resources: s.resourceList(),
      nodeClassObservedGeneration: s.int64(),
      conditions,
    }),
  }),
};

export const NODE_CLAIM_CRD: Crd = {
  ...NODE_CLAIM_KIND,
  version: 'v1',
  plural: 'nodeclaims',
  scope: 'Cluster',
  categories: ['karpenter'],
  subresources: { status: {} },
  columns: [
    labelColumn('Type', INSTANCE_TYPE_LABEL),
    labelColumn('Capacity', CAPACITY_TYPE_LABEL),
    labelColumn('Zone', ZONE_LABEL),
    { name: 'Node', type: 'string', jsonPath: '.status.nodeName' },
    conditionColumn('Ready'),
    AGE,
    { ...labelColumn('NodePool', NODE_POOL_LABEL), priority: 1 },
    { name: 'ID', type: 'string', jsonPath: '.status.providerID', priority: 1 },
    { ...conditionColumn('Drifted'), priority: 1 },
  ],
  schema: s.object({
    'spec!': s.immutable(s.object({ ...claimFields, resources: s.object({ requests: s.resourceList() }) })),
    status: s.object({
      providerID: s.string(),
      nodeName: s.string(),
      imageID: s.string(),
      capacity: s.resourceList(),
      allocatable: s.resourceList(),
      lastPodEventTime: s.time(),
      conditions,
    }),
  }),
};

const offering = s.object({
  'gkePool!': nonEmptyText,
  'machineType!': nonEmptyText,
  'zones!': s.setOf(nonEmptyText, { minItems: 1 }),
  'capacityType!': s.oneOf(['on-demand', 'spot']),
  'capacity!': s.resourceList(),
  'allocatable!': s.resourceList(),
  'labels!': s.mapOf(labelValue),
  taints,
  hourlyPrice: s.number({ minimum: 0 }),
  nodeCost: s.number({ minimum: 0 }),
  disks: s.object({ 'limit!': s.int32({ minimum: 0 }), refusedTypes: s.setOf(nonEmptyText) }),
});

export const NODE_CLASS_CRD: Crd = {
  ...NODE_CLASS_KIND,
  version: 'v1alpha1',
  plural: 'gkenodeclasses',
  scope: 'Cluster',
  categories: ['karpenter'],
  schema: s.object({ 'spec!': s.object({ 'offerings!': s.keyedListOf(['gkePool'], offering, { minItems: 1 }) }) }),
};

const objectName = s.string({ maxLength: 253, pattern: `^${DNS_PART}(\\.${DNS_PART})*$` });
const podSet = s.object({ 'podTemplateRef!': s.object({ name: objectName }), 'count!': s.int32({ minimum: 1 }) });

/** Cluster Autoscaler's API, through which Kueue asks for a gang's nodes. */
export const PROVISIONING_REQUEST_CRD: Crd = {
  group: 'autoscaling.x-k8s.io',
  kind: 'ProvisioningRequest',
  version: 'v1',
  plural: 'provisioningrequests',
  scope: 'Namespaced',
  shortNames: ['provreq', 'provreqs'],
  subresources: { status: {} },
  columns: [conditionColumn('Provisioned'), conditionColumn('Failed'), AGE],
  schema: s.object({
    'spec!': s.object({
      'provisioningClassName!': s.immutable(objectName),
      'podSets!': s.immutable(s.listOf(podSet, { minItems: 1, maxItems: 32 })),
      parameters: s.immutable(s.mapOf(s.string({ maxLength: 255 }), { maxProperties: 100 })),
    }),
    status: s.object({
      conditions,
      provisioningClassDetails: s.mapOf(s.string({ maxLength: 32768 }), { maxProperties: 64 }),
    }),
  }),
};
