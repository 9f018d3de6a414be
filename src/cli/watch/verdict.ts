import { foundNothing } from '../recrawl/describe.js';
import { count, number } from '../text.js';
import type { Outcome } from './advice.js';

/** Whether the result is whole, and what to run next. */
export function verdictOn(outcome: Outcome): string {
  const { stats, job, error } = outcome;
  const { pages, items, media } = stats.lost;
  const losses = Object.entries({
    page: pages,
    item: items,
    'media file': media,
    'input row': stats.failures['bad-row'] ?? 0,
  })
    .filter(([, lost]) => lost > 0)
    .map(([noun, lost]) => count(lost, noun));
  const isCut = stats.reason !== 'finished';
  const gaps = [
    isCut && (stats.queued > 0 ? `${count(stats.queued, 'request')} still queued` : 'it ended early'),
    losses.length > 0 && `${new Intl.ListFormat('en').format(losses)} failed`,
  ].filter((gap) => gap !== false);
  if (gaps.length > 0) {
    const hasRetry = pages + items + media > 0;
    const next = isCut ? howToResume(outcome, hasRetry) : hasRetry ? howToRetry(job) : 'Fix the rows, then crawl them.';
    return `Not whole: ${gaps.join(', and ')}. ${next}`;
  }
  if (error !== undefined) return 'Not as expected: see the error below.';
  if (foundNothing(stats)) return 'Nothing was stored: see below.';
  const halfDrawn = stats.counts['render/incomplete'] ?? 0;
  if (halfDrawn > 0) return `Not whole: scripts or data failed to load on ${count(halfDrawn, 'rendered page')}.`;
  if (stats.failed === 0) return 'The result is whole.';
  const gone = (stats.failures['http-404'] ?? 0) + (stats.failures['http-410'] ?? 0);
  const others =
    gone < stats.failed ? `${number(stats.failed)} that are gone or went to an errback` : count(gone, 'dead link');
  return `The result is whole, but for ${others}.`;
}

function howToRetry(job: string | undefined): string {
  return job === undefined
    ? 'With --job DIR, a second run with --retry-failed would fetch only those.'
    : 'Run the same command with --retry-failed.';
}

function howToResume({ stats: { reason }, job }: Outcome, hasRetry: boolean): string {
  if (job === undefined) return 'Without --job DIR a crawl cannot resume: the next run starts over.';
  const isLimit = reason === 'max-pages' || reason === 'max-items';
  const when = isLimit ? `with a higher --${reason}` : reason === 'paused' ? 'later' : 'again';
  return `To resume the job in ${job}, run the same command ${when}${hasRetry ? ', with --retry-failed' : ''}.`;
}
