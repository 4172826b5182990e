// What a replay keeps track of: the runs of jobs, the nodes, and the room that the first hold on the second.
import type { PodTemplate } from '../api/kubernetes';
import type { FleetPool } from '../plan/pools/fleet-pool';
import type { Kind as SolverKind } from '../scheduling/model/kind';
import type { Vector } from '../scheduling/model/vectors';
import type { EmptyNode } from '../scheduling/problem';
import type { Account } from './accounts';
import type { Timer } from './clock';
import { FitIndex } from './fit-index';
import { Gauge } from './gauge';
import type { WaitCauses } from './report';

/** The kinds of node that accept a pod, whatever its size. */
export interface Reach {
  readonly kinds: readonly Kind[];
  readonly pools: readonly Pool[];
}

/** Equal pods, as they reach the scheduler. */
export interface Form {
  readonly id: number;
  readonly count: number;
  readonly size: Vector;
  readonly template: PodTemplate;
  readonly reach: Reach;
}

/** The jobs of one shape that have got the same flavors. */
export interface Release {
  readonly forms: readonly Form[];
  readonly pods: number;
  /** Whether no pod starts its work until all have a node. */
  readonly gang: boolean;
  /** Set if room is found for all the pods or for none, before they exist. */
  readonly booking?: { readonly onNewNodes: boolean; readonly byProvisioner: boolean };
  /** To kube-scheduler. */
  readonly priority: number;
  /** Why the pods would never all run, even with no other job. */
  readonly refusal?: string;
}

/** What the scheduler knows of a job. */
export interface Task {
  readonly duration: number;
  readonly account: Account;
  /** From now on it waits for this. */
  waitFor(cause: keyof WaitCauses): void;
  /** All its pods have started. */
  started(): void;
  finished(): void;
}

/** One try at a job. Its counts are of pods. */
export class Run {
  public readonly groups: readonly Group[];
  public readonly holds = new Set<Hold>();
  /** On a node that is ready, and not yet at work. */
  public bound: Hold[] = [];
  public unbound: number;
  public unfinished: number;
  /** Whether it waits behind another gang, and may hold no room meanwhile. */
  public isBehind = false;
  /** Set while it is a gang that holds room and lacks more: the pools in which no other may. */
  public leads: readonly Pool[] | undefined = undefined;
  public isOver = false;
  /** The nodes that it has had to wait for, until its pods have come. */
  public awaited: Set<Node> | undefined;

  constructor(
    public readonly task: Task,
    public readonly release: Release,
    /** Older runs have a lower one. */
    public readonly order: number,
  ) {
    this.unbound = this.unfinished = release.pods;
    this.awaited = release.booking?.byProvisioner && release.forms.length === 1 ? new Set() : undefined;
    this.groups = release.forms.map((form) => ({ run: this, form, lacking: form.count, promised: 0, isListed: false }));
  }
}

/** A run's pods of one form. */
export interface Group {
  readonly run: Run;
  readonly form: Form;
  /** How many have room on no node. */
  lacking: number;
  /** How many have room on a node that is still starting. */
  promised: number;
  /** Whether it is among the pending pods. */
  isListed: boolean;
}

/** The room that some of a group's pods have on one node. */
export interface Hold {
  readonly group: Group;
  readonly node: Node;
  count: number;
  state: 'promised' | 'bound' | 'running' | 'gone';
  startedAt: number;
  /** The node's `paid` at that time. */
  paidBefore: number;
  /** Shared by those that started together. */
  turn: { readonly timer: Timer; left: number } | undefined;
}

/** What is reported of a pool, which is several of the fleet's if it has slices or limits by zone. */
export interface PoolRecord {
  readonly title: string;
  readonly nodes: Gauge;
  readonly hoursByMachineType: Record<string, number>;
  /** Before discounts. */
  idleDollars: number;
}

export interface Pool {
  readonly spec: FleetPool;
  readonly record: PoolRecord;
  readonly kinds: Kind[];
  count: number;
  /** Those that are ready and have no pod, the longest so first. */
  readonly empty: Set<Node>;
}

export interface Kind {
  readonly model: SolverKind;
  readonly node: EmptyNode;
  readonly pool: Pool;
  readonly allocatable: Vector;
  /** Both are scored by how full a node is. */
  readonly ready: FitIndex<Node>;
  readonly starting: FitIndex<Node>;
  count: number;
}

export interface Node {
  readonly kind: Kind;
  /** What is neither taken nor promised. */
  readonly room: Vector;
  readonly holds: Set<Hold>;
  /** Always-on pods, which keep it for good. */
  readonly residents: { readonly namespace: string; readonly share: number }[];
  readonly launchedAt: number;
  state: 'starting' | 'ready' | 'gone';
  /** As kube-scheduler weighs it. */
  fullness: number;
  emptySince: number;
  /** Its start, or its interruption. */
  timer: Timer | undefined;
  /** The sum of the shares of it that running pods take. */
  load: number;
  /** What a share of 1 would have paid for it so far. */
  paid: number;
  paidUpTo: number;
}
