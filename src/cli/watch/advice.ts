import type { Stats } from '../../index.js';
import { foundNothing } from '../recrawl/describe.js';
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
  /** Fields that no selector of the user's fills, so that their being empty says nothing. */
  optionalFields: readonly string[];
  error: string | undefined;
}

/** Failed downloads leave these empty, through no fault of a selector. */
const MEDIA_RESULTS = ['images', 'files'];
const MOST_FIELDS = 20;

/** What to try, by the code of a failure or the reason for a drop. */
const HINTS: readonly [RegExp, string][] = [
  [/^robots$/, 'robots.txt forbids some pages. If the site is yours, --ignore-robots fetches them.'],
  [/^private-address$/, 'Some hosts have private addresses. Name them with --domain, or give --allow-private.'],
  [/^http-(?:429|503)$/, 'The site asked for a slower pace. Try --per-host 1 --delay-ms 1000.'],
  [/^http-40[13]$/, "The site refused some pages. They may need a login, or a header (-H 'Name: value')."],
  [/^host-down$/, 'A host stayed away for longer than it was waited for. --outage-ms waits longer.'],
  [/^timeout$/, 'Some downloads took too long. Raise --timeout-ms, or lower --per-host.'],
  [/^body-too-large$/, 'Some bodies were over the limit. Raise --max-body-bytes.'],
];

/** What the user may want to know or do next, most pressing first. */
export function adviceFor(outcome: Outcome): string[] {
  const { stats } = outcome;
  const reasons = [...ranked(stats.failures), ...ranked(stats.dropped)].map(([reason]) => reason);
  // A few changed items say nothing of the selectors.
  const empty = stats.items < (stats.rounds?.at(-1)?.unchanged ?? 0) ? [] : aboutEmptyFields(outcome);
  const errorSaysWhy = outcome.error !== undefined && stats.pages === 0;
  const skipped = Math.round(stats.possiblySkipped);
  return [
    foundNothing(stats) && stats.reason === 'finished' && !errorSaysWhy && `No items. ${whyNoItems(outcome)}`,
    ...empty,
    (empty.length > 0 || foundNothing(stats)) &&
      'rows-in-tbody' in stats.counts &&
      "A table's rows are inside its tbody, as in a browser: write table > tbody > tr, or table tr.",
    ...HINTS.map(([pattern, hint]) => reasons.some((reason) => pattern.test(reason)) && hint),
    skipped > 0 && `The seen set may have skipped about ${count(skipped, 'new page')}. --seen exact skips none.`,
    aboutFailures(outcome),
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
  if ((stats.failures['refused-item'] ?? 0) > 0) return 'An output refused them.';
  if (fromFlags !== undefined) return fromFlags;
  if (failure !== undefined)
    return `The pages that would give them may be among the ${number(stats.failed)} that failed.`;
  const cause =
    stats.links === 0 ? 'no rule or callback found a link, and no callback gave an item' : 'no callback gave one';
  return `${count(stats.pages, 'page')} reached the spider, but ${cause}. Try one with crawlpipe parse SPIDER URL.`;
}

/** The fields that no item has a value in, and those that most have none in. */
function aboutEmptyFields({ stats, seen, optionalFields }: Outcome): string[] {
  const hasMediaFailed = seen.hasMediaFailed || stats.lost.media > 0;
  const excused = ['_previous', ...optionalFields, ...(hasMediaFailed ? MEDIA_RESULTS : [])];
  const fields = Object.entries(stats.filled).filter(([name]) => !excused.includes(name));
  const always = fields.filter(([, share]) => share === 0).map(([name]) => oneLine(name, 60));
  const mostly = fields
    .filter(([, share]) => share > 0 && share < 0.5)
    .map(([name, share]) => `${oneLine(name, 60)} (${Math.floor(100 - share * 100)}%)`);
  const advice = 'try it in crawlpipe shell URL.';
  return [
    always.length > 0 && `Empty in every item: ${listed(always)}. A selector has probably broken; ${advice}`,
    mostly.length > 0 && `Empty in most items: ${listed(mostly)}. If it should have a value, ${advice}`,
  ].filter((line) => line !== false);
}

function listed(names: readonly string[]): string {
  return (
    names.slice(0, MOST_FIELDS).join(', ') +
    (names.length > MOST_FIELDS ? ` and ${names.length - MOST_FIELDS} more` : '')
  );
}

function aboutFailures({ stats, seen, failuresFile }: Outcome): string | false {
  if (stats.failed <= seen.failures.size) return false;
  return failuresFile === undefined ? '--failures FILE lists every failure.' : `Every failure is in ${failuresFile}.`;
}
