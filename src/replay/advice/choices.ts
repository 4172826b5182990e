// What the advice may change in a platform, and how a choice of those things is told.
import { isDeepStrictEqual } from 'node:util';
import { groupBy } from '../../api/collections';
import { CommitmentTerm } from '../../api/commitment';
import { CapacityType } from '../../api/nodes';
import { committedUsePercent } from '../../catalog/discounts';
import { isReserved } from '../../plan/cost';
import type { FleetPool } from '../../plan/pools/fleet-pool';
import { assessmentOf } from '../run';
import type { Setup } from '../setup';
import { changed } from './changes';
import { type PoolSize, poolSizesOf, quotaSharesOf } from './pool-sizes';
import type { PropChange } from './report';

export interface PoolChoice {
  readonly machineTypes: readonly string[];
  readonly minNodes: number;
  readonly maxNodes: number;
  /** How many nodes to commit to, beside the platform's own commitments. */
  readonly committed: number;
  /** By ClusterQueue, from 0 to 1. */
  readonly shares: Readonly<Record<string, number>>;
}

/** By the pool's name. */
export type Choice = Readonly<Record<string, PoolChoice>>;

export interface OpenPool extends PoolSize {
  readonly name: string;
  readonly fleetPool: FleetPool;
  readonly isReserved: boolean;
  /** Its quotas' flavor, and the resource that they are counted in. */
  readonly quota?: { readonly flavor: string; readonly resource: string };
}

/** Fields that only make sense together. */
export interface Part {
  readonly pool: string;
  readonly fields: readonly (keyof PoolChoice)[];
}

const TERMS = {
  [CommitmentTerm.ONE_YEAR]: 'CommitmentTerm.ONE_YEAR',
  [CommitmentTerm.THREE_YEARS]: 'CommitmentTerm.THREE_YEARS',
};

export class Choices {
  /** All but the system pool, and those with no limit or no price. */
  public readonly pools: readonly OpenPool[];
  /** The platform as it is. */
  public readonly given: Choice;

  /** @param term That of new commitments. None is advised without it. */
  constructor(
    public readonly setup: Setup,
    private readonly term?: CommitmentTerm,
  ) {
    const parts = groupBy(assessmentOf(setup).scene.fleet.pools, ({ title }) => title);
    const quotas = groupBy(quotaSharesOf(setup), ({ pool }) => pool);
    const sizes = [...poolSizesOf(setup)];
    this.pools = sizes
      .filter(([name]) => name !== (setup.systemPool ?? 'system') || sizes.length === 1)
      .filter(([, { node, maxNodes }]) => maxNodes < Infinity && node.hourlyCost !== undefined)
      .map(([name, size]) => {
        const [fleetPool] = parts.get(name) as FleetPool[];
        return { ...size, name, fleetPool, isReserved: isReserved(fleetPool), quota: quotas.get(name)?.[0] };
      });
    const choiceOf = ({ name, fleetPool: { spec, offerings }, maxNodes }: OpenPool): PoolChoice => ({
      machineTypes: [...new Set(offerings.map(({ machineType }) => machineType))],
      minNodes: spec?.minNodes ?? 0,
      maxNodes: spec?.maxNodes ?? maxNodes,
      committed: 0,
      shares: Object.fromEntries((quotas.get(name) ?? []).map(({ queue, share }) => [queue, Number(share.toFixed(6))])),
    });
    this.given = Object.fromEntries(this.pools.map((pool) => [pool.name, choiceOf(pool)]));
  }

  /** Percent off, if such a pool can be committed to. */
  public discountOn({ node }: OpenPool, { machineTypes }: PoolChoice): number | undefined {
    const isOnDemand = node.offering.capacityType === CapacityType.ON_DEMAND;
    return this.term && isOnDemand ? committedUsePercent(machineTypes[0], this.term) : undefined;
  }

  public setupWith(choice: Choice): Setup {
    const parts = this.partsOf(choice);
    if (parts.length === 0) return this.setup;
    const having = (field: keyof PoolChoice): [string, PoolChoice][] =>
      parts.filter(({ fields }) => fields.includes(field)).map(({ pool }) => [pool, choice[pool]]);
    const resized = [...having('maxNodes'), ...having('minNodes')].map(
      ([pool, { minNodes, maxNodes, machineTypes }]) => {
        const isSame = isDeepStrictEqual(machineTypes, this.given[pool].machineTypes);
        return [pool, { minNodes, maxNodes, machineTypes: isSame ? undefined : [...machineTypes] }];
      },
    );
    const term = this.term as CommitmentTerm;
    return changed(this.setup, {
      pools: Object.fromEntries(resized),
      quotas: having('shares').flatMap(([pool, { shares }]) =>
        Object.entries(shares).map(([queue, share]) => ({ pool, queue, share })),
      ),
      commitments: [
        ...(this.setup.commitments ?? []),
        ...having('committed').map(([pool, { committed }]) => ({ term, pool, nodes: committed })),
      ],
    });
  }

  /** How a choice differs from the platform. */
  public partsOf(choice: Choice): Part[] {
    return this.pools.flatMap(({ name: pool }) => {
      const [before, after] = [this.given[pool], choice[pool]];
      const differs = (field: keyof PoolChoice): boolean => !isDeepStrictEqual(before[field], after[field]);
      const isOneSize = differs('machineTypes') || before.minNodes > after.maxNodes || after.minNodes > before.maxNodes;
      const sizes: Part['fields'][] = isOneSize
        ? [['machineTypes', 'minNodes', 'maxNodes']]
        : [['minNodes'], ['maxNodes']];
      const all: Part['fields'][] = [...sizes, ['shares'], ['committed']];
      return all.filter((fields) => fields.some(differs)).map((fields) => ({ pool, fields }));
    });
  }

  public without(choice: Choice, { pool, fields }: Part): Choice {
    const restored = Object.fromEntries(fields.map((field) => [field, this.given[pool][field]]));
    return { ...choice, [pool]: { ...choice[pool], ...restored } };
  }

  public propsOf(choice: Choice, { pool, fields }: Part): PropChange[] {
    const [before, after] = [this.given[pool], choice[pool]];
    const reserved = this.pools.find(({ name }) => name === pool)?.isReserved;
    const percent = (share: number): string => `Quota.percent(${pool}, ${Number((share * 100).toFixed(2))})`;
    const told = fields.flatMap((field): PropChange[] => {
      if (field === 'shares') {
        const queues = Object.keys(after.shares);
        return queues.map((queue) => ({
          prop: `quotas of ${queue}`,
          from: percent(before.shares[queue]),
          to: percent(after.shares[queue]),
        }));
      }
      if (field === 'committed') {
        const to = `{ pool: '${pool}', nodes: ${after.committed}, term: ${TERMS[this.term as CommitmentTerm]} }`;
        return [{ prop: 'commitments', from: this.setup.commitments?.length ? 'as they are' : 'none', to }];
      }
      const prop = field === 'maxNodes' && reserved ? 'maxNodes, and the reservation' : field;
      return [{ prop, from: [before[field]].flat().join(', '), to: [after[field]].flat().join(', ') }];
    });
    return told.filter(({ from, to }) => from !== to);
  }
}
