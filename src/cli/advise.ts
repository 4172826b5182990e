import { Command, Option } from 'commander';
import { CommitmentTerm } from '../api/commitment';
import { describeDollars, describeSeconds } from '../formats/figures';
import { advise } from '../replay/advice/advise';
import { adviceDocument } from '../replay/advice/document';
import type { Trial } from '../replay/advice/trials';
import { documentFormats, print } from './output';
import { parseSeconds, type ReplayFlags, replayInputOf, withReplayOptions } from './replay';
import { EXIT_FAILED } from './run';

const PROGRESS_EVERY_MS = 2000;

interface AdviceFlags extends ReplayFlags {
  readonly maxWaitP95: number;
  readonly eachNamespace?: boolean;
  readonly commitment: CommitmentTerm | 'none';
}

export function adviseCommand(): Command {
  const terms = [...Object.values(CommitmentTerm), 'none'];
  return withReplayOptions(new Command('advise'))
    .description('find a cheaper platform within a bound on the wait; the status is 1 if none that is found meets it')
    .requiredOption('--max-wait-p95 <duration>', 'the time within which 95% of jobs must start', parseSeconds)
    .option('--each-namespace', "hold each namespace's jobs to that bound")
    .addOption(
      new Option('--commitment <term>', 'how long it may commit for').choices(terms).default(CommitmentTerm.ONE_YEAR),
    )
    .action((first: string, rest: string[], flags: AdviceFlags) => {
      const { setup, trace, options } = replayInputOf(first, rest, flags);
      const { maxWaitP95: maxWaitP95Seconds, eachNamespace, commitment } = flags;
      const term = commitment === 'none' ? undefined : commitment;
      const report = advise(setup, trace, { ...options, maxWaitP95Seconds, eachNamespace, term, onReplay: progress() });
      print(documentFormats(adviceDocument)[flags.format](report));
      if (!(report.refitted ?? report).after.meetsBound) process.exitCode = EXIT_FAILED;
    });
}

/** A line on standard error for the first replay, and then now and again. */
function progress(): (best: Trial) => void {
  let [replays, toldAt] = [0, -Infinity];
  return ({ result: { jobs, cost, boundedWaitSeconds } }) => {
    replays++;
    if (performance.now() < toldAt + PROGRESS_EVERY_MS) return;
    toldAt = performance.now();
    const figures = `${describeDollars(cost.dollarsPerMonth)} a month, 95% within ${describeSeconds(boundedWaitSeconds)}`;
    console.error(`replay ${replays}; the best so far on ${jobs.total} jobs: ${figures}`);
  };
}
