import { hideCredentials, type JobStatus, jobStatus, printable, roundsIn } from '../../index.js';
import { describeRound } from '../recrawl/describe.js';
import { count, countsIn, duration, number, oneLine, printableJson } from '../text.js';
import { describeFailure, table } from '../watch/summary.js';

export async function statusCommand(job: string, flags: { json?: true }): Promise<void> {
  const status = await jobStatus(job);
  const { pages = 0, items = 0, duplicates = 0, failed = 0 } = status.counts;
  const rounds = roundsIn(status.counts);
  if (flags.json) {
    process.stdout.write(
      `${printableJson(JSON.stringify({ pages, items, duplicates, failed, ...status, ...(rounds.length > 0 && { rounds }) }))}\n`,
    );
    return;
  }
  const totals = [
    count(pages, 'page'),
    count(items, 'item'),
    count(duplicates, 'duplicate link'),
    `${number(failed)} failed`,
  ];
  const example = (code: string): string => {
    const failure = describeFailure(status.failures.find((candidate) => candidate.code === code));
    return failure === undefined ? '' : `e.g. ${oneLine(failure)}`;
  };
  const lines = [
    `${hideCredentials(job)}: ${stateOf(status)}.`,
    `${totals.join(', ')}.`,
    `${number(status.queued)} queued, ${number(status.leased)} in flight. The seen set is ${status.seen}.`,
    ...movementOf(status),
    ...rounds.map(describeRound),
    ...table('Stored', countsIn(status.counts, 'stored')),
    ...table('Failed', countsIn(status.counts, 'failed'), example),
    ...table('Requests left out', countsIn(status.counts, 'dropped')),
    ...nextSteps(status),
  ];
  process.stdout.write(`${printable(lines.join('\n'))}\n`);
}

function stateOf({ workers, finished }: JobStatus): string {
  if (workers > 0) return `running, with ${count(workers, 'worker')}`;
  return finished ? 'finished' : 'stopped before its end';
}

function movementOf({ workers, lastProgressAt, pagesPerSecond }: JobStatus): string[] {
  if (lastProgressAt === null) return [];
  const ago = duration(Math.max(0, Date.now() - Date.parse(lastProgressAt)));
  return [`Last progress ${ago} ago${workers > 0 ? `, at ${pagesPerSecond} pages a second` : ''}.`];
}

function nextSteps({ workers, finished, retryable, counts }: JobStatus): string[] {
  if (workers > 0) return [];
  const anew =
    roundsIn(counts).length > 0
      ? 'For the next round, run its command again.'
      : 'To crawl anew, run its command with --again.';
  const steps = [finished ? anew : 'To resume it, run its command again.'];
  return retryable > 0 ? [...steps, `--retry-failed queues its ${count(retryable, 'failed request')} again.`] : steps;
}
