import type { PlanInput } from '../plan/plan-input';

/** The platform that a trace is replayed on: what the plan reads. */
export type Setup = PlanInput;

export interface RunOptions {
  /** From the request for a node until pods run on it. */
  readonly nodeStartupSeconds?: number;
  /** The chance that a Spot node is taken back in an hour, from 0 to 99. */
  readonly spotInterruptionPercent?: number;
  /** For the Spot interruptions. */
  readonly seed?: number;
}

/** GKE takes three to four minutes. The rate of interruptions is a guess: Google publishes none. */
export const DEFAULT_RUN_OPTIONS: Required<RunOptions> = {
  nodeStartupSeconds: 180,
  spotInterruptionPercent: 2,
  seed: 1,
};
