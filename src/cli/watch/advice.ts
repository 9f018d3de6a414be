import type { Stats } from '../../index.js';
import { count, number, oneLine, ranked } from '../text.js';
import type { Observations } from './observations.js';

/** A crawl that has ended, as the summary and the report see it. */
export interface Outcome {
  stats: Stats;
  /** Pages of this run, where `stats` counts those of the whole job. */
  pagesNow: number;
  seen: Observations;
  job: string | undefined;
  failuresFile: string | undefined;
  whyNoItems: string | undefined;
  error: string | undefined;
}

/** What to try, by the code of a failure or the reason for a drop. */
const HINTS: readonly [RegExp, string][] = [
  [/^robots$/, 'robots.txt forbids some pages. If the site is yours, --ignore-robots fetches them.'],
  [/^private-address$/, 'Some hosts have private addresses. Name them with --domain, or give --allow-private.'],
  [/^http-(?:429|503)$/, 'The site asked for a slower pace. Try --per-host 1 --delay-ms 1000.'],
  [/^http-40[13]$/, "The site refused some pages. They may need a login, or a header (-H 'Name: value')."],
  [/^timeout$/, 'Some downloads took too long. Raise --timeout-ms, or lower --per-host.'],
  [/^body-too-large$/, 'Some bodies were over the limit. Raise --max-body-bytes.'],
];

/** What the user may want to know or do next, most pressing first. */
export function adviceFor(outcome: Outcome): string[] {
  const { stats, seen } = outcome;
  const reasons = [...ranked(stats.failures), ...ranked(stats.dropped)].map(([reason]) => reason);
  const empty = seen.emptyFields.map((name) => oneLine(name, 60)).join(', ');
  const errorSaysWhy = outcome.error !== undefined && stats.pages === 0;
  const skipped = Math.round(stats.possiblySkipped);
  return [
    stats.items === 0 && stats.reason === 'finished' && !errorSaysWhy && `No items. ${whyNoItems(outcome)}`,
    empty !== '' && `Empty in every item: ${empty}. A selector has probably broken; try it in crawlpipe shell URL.`,
    (empty !== '' || stats.items === 0) &&
      'rows-in-tbody' in stats.counts &&
      "A table's rows are inside its tbody, as in a browser: write table > tbody > tr, or table tr.",
    ...HINTS.map(([pattern, hint]) => reasons.some((reason) => pattern.test(reason)) && hint),
    skipped > 0 && `The seen set may have skipped about ${count(skipped, 'new page')}. --seen exact skips none.`,
    ...aboutFailures(outcome),
    aboutResuming(outcome),
  ].filter((line) => line !== false);
}

function whyNoItems({ stats, whyNoItems: fromFlags }: Outcome): string {
  const [failure] = ranked(stats.failures);
  const [droppedItem] = ranked(stats.droppedItems);
  if (stats.pages === 0) {
    const [reason] = failure ?? ranked(stats.dropped)[0] ?? [];
    return reason === undefined ? 'There was no start URL to fetch.' : `No page could be fetched (${oneLine(reason)}).`;
  }
  if (droppedItem !== undefined) return `Item stages dropped them (${oneLine(droppedItem[0])}).`;
  if ((stats.failures['invalid-item'] ?? 0) > 0) return "They did not fit the spider's schema.";
  if (fromFlags !== undefined) return fromFlags;
  if (failure !== undefined)
    return `The pages that would give them may be among the ${number(stats.failed)} that failed.`;
  const cause =
    stats.links === 0 ? 'no rule or callback found a link, and no callback gave an item' : 'no callback gave one';
  return `${count(stats.pages, 'page')} reached the spider, but ${cause}. Try one with crawlpipe parse SPIDER URL.`;
}

function aboutFailures({ stats, seen, job, failuresFile }: Outcome): string[] {
  const hasUnshown = stats.failed > seen.failures.size;
  const where =
    failuresFile === undefined ? '--failures FILE lists every failure.' : `Every failure is in ${failuresFile}.`;
  const canRetry = job !== undefined && [...seen.failures.values()].some(({ kind }) => kind === 'page');
  return [...(hasUnshown ? [where] : []), ...(canRetry ? ['--retry-failed fetches the failed pages again.'] : [])];
}

function aboutResuming({ stats: { reason, queued }, job }: Outcome): string | false {
  if (reason === 'finished') return false;
  const isLimit = reason === 'max-pages' || reason === 'max-items';
  if (job === undefined)
    return reason === 'interrupted' && 'Without --job DIR a crawl cannot resume: the next run starts over.';
  const command = isLimit ? `the same command with a higher --${reason}` : 'the same command again';
  return `To resume the job in ${job}, run ${command}${queued > 0 ? ` (${number(queued)} queued)` : ''}.`;
}
