import { type Failure, TRAPS } from '../../index.js';
import { describeRound } from '../recrawl/describe.js';
import { count, duration, number, oneLine, ranked, size } from '../text.js';
import { adviceFor, type Outcome } from './advice.js';
import { verdictOn } from './verdict.js';

const MAX_REASONS = 10;

const ENDINGS: Readonly<Record<string, string>> = {
  finished: 'Finished',
  interrupted: 'Interrupted',
  error: 'Failed',
  paused: 'Paused',
  'max-pages': 'Reached the page limit',
  'max-items': 'Reached the item limit',
  'max-time': 'Reached the time limit',
};

export function describeEnding({ stats, error }: Outcome): string {
  const { reason = 'error', elapsedMs } = stats;
  if (error !== undefined && reason === 'finished') return `Ended with an error after ${duration(elapsedMs)}`;
  const ending = Object.hasOwn(ENDINGS, reason) ? ENDINGS[reason] : `Stopped by the spider (${oneLine(reason)})`;
  return `${ending} after ${duration(elapsedMs)}`;
}

/** What happened, and what to do next. */
export function summaryOf(outcome: Outcome): string {
  const { stats, seen, pagesNow } = outcome;
  const rate =
    pagesNow >= 10 && pagesNow * 1000 >= stats.elapsedMs
      ? `, ${number((pagesNow * 1000) / stats.elapsedMs)} a second`
      : '';
  const earlier = stats.pages > pagesNow ? `, ${number(pagesNow)} in this run` : '';
  const totals = [
    `${count(stats.pages, 'page')} (${size(stats.bytes)}${earlier}${rate})`,
    count(stats.items, 'item'),
    count(stats.duplicates, 'duplicate link'),
    `${number(stats.failed)} failed`,
  ];
  const example = (url: string | undefined): string => (url === undefined ? '' : `e.g. ${oneLine(url)}`);
  const isTrap = ([reason]: [string, number]): boolean => (TRAPS as readonly string[]).includes(reason);
  const dropped = Object.entries(stats.dropped);
  const offSwitch = (trap: string): string =>
    `${example(seen.dropped.get(trap))} (--allow-trap ${trap} turns this off)`.trim();
  return [
    `${describeEnding(outcome)}: ${totals.join(', ')}. ${verdictOn(outcome)}`,
    ...(stats.rounds ?? []).slice(-1).map(describeRound),
    ...table('Stored', stats.stored),
    ...table('Failed', stats.failures, (code) => example(describeFailure(seen.failures.get(code)))),
    ...table('Requests left out', Object.fromEntries(dropped.filter((entry) => !isTrap(entry))), (reason) =>
      example(seen.dropped.get(reason)),
    ),
    ...table('Traps avoided', Object.fromEntries(dropped.filter(isTrap)), offSwitch),
    ...table('Items left out', stats.droppedItems, (reason) => example(seen.droppedItems.get(reason))),
    ...table('Also counted', { retries: stats.retries, ...stats.counts }),
    ...adviceFor(outcome),
  ].join('\n');
}

export function describeFailure(failure: Failure | undefined): string | undefined {
  if (failure === undefined) return undefined;
  const { kind, url, message } = failure;
  return kind === 'input' || message.includes(url) ? message : `${url}: ${message}`;
}

/** Counters under a heading, largest first; nothing if all are zero. */
export function table(
  heading: string,
  counts: Readonly<Record<string, number>>,
  note?: (name: string) => string,
): string[] {
  const all = ranked(counts);
  const shown = all
    .slice(0, MAX_REASONS)
    .map(([name, value]) => [number(value), oneLine(name, 100), note?.(name) ?? ''] as const);
  if (shown.length === 0) return [];
  const nameWidth = Math.max(...shown.map(([, name]) => name.length));
  const rows = shown.map(([value, name, extra]) =>
    `${value.padStart(9)}  ${name.padEnd(nameWidth)}  ${extra}`.trimEnd(),
  );
  const more = all.length > shown.length ? [`${''.padStart(9)}  and ${all.length - shown.length} more`] : [];
  return [`${heading}:`, ...rows, ...more];
}
