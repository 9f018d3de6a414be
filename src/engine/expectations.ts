import { CrawlError, type PageError } from '../model/errors.js';
import { suggest } from '../model/options.js';
import type { Stats } from '../model/stats.js';
import type { Settings } from '../spider/options.js';
import type { Visit } from './visit.js';

const DEFAULT_FAILED_SHARE = 0.1;
/** Fewer failures than this say nothing, whatever their share. */
const FEWEST_FAILURES = 10;
/** When this many items have been refused for one reason, and none taken, the rest would be too. */
const HOPELESS_REFUSALS = 200;
const NOUNS = { pages: 'pages', items: 'items', media: 'media files' } as const;

/** The first of some errors of one kind, and how many there were. */
interface Trouble {
  url: string;
  error: PageError;
  count: number;
}

/** Decides whether a crawl's result is what its user expects, and ends early one whose result cannot be. */
export class Expectations {
  readonly #settings: Pick<Settings, 'expect' | 'minItems' | 'job'>;
  readonly #failedShare: number;
  readonly #stop: () => void;
  /** By sink, or for the schema: its refusals so far. `null` once it has taken an item, or refused for two reasons. */
  readonly #refusals = new Map<string, { reason: string; count: number } | null>();
  #hopeless: string | undefined;
  #thrown: Trouble | undefined;
  #unfetched: Trouble | undefined;

  constructor(settings: Pick<Settings, 'expect' | 'minItems' | 'job'>, stop: () => void) {
    this.#settings = settings;
    this.#failedShare = settings.expect?.failedShare ?? DEFAULT_FAILED_SHARE;
    this.#stop = stop;
  }

  noteVisit(visit: Visit): void {
    const { result, url } = visit;
    if (result.kind !== 'failed' && result.kind !== 'dropped') return;
    const { error } = result;
    if (error.code === 'callback-threw') (this.#thrown ??= { url, error, count: 0 }).count++;
    else if (error.code !== 'duplicate' && error.code !== 'filtered')
      (this.#unfetched ??= { url, error, count: 0 }).count++;
  }

  /** `by`, a sink or the schema, has taken an item: now, or earlier in the job. */
  noteTaken(by: string): void {
    this.#refusals.set(by, null);
  }

  noteRefused(by: string, message: string): void {
    // The start of a message is the reason. Numbers, quoted text and the rest are about the one item.
    const reason = message.replaceAll(/"[^"]*"|'[^']*'|\d+/g, '').slice(0, 32);
    if (!this.#refusals.has(by)) this.#refusals.set(by, { reason, count: 0 });
    const refusals = this.#refusals.get(by);
    if (refusals?.reason !== reason) return this.noteTaken(by);
    if (++refusals.count !== HOPELESS_REFUSALS || this.#failedShare >= 1) return;
    this.#hopeless ??= `${by} refused each of the first ${HOPELESS_REFUSALS} items, so the crawl was stopped: ${message}.`;
    this.#stop();
  }

  /** Why a crawl that has ended in order is an error all the same, if it is. */
  verdictOn(counted: Stats): CrawlError | undefined {
    const stats = withUnchanged(counted);
    if (this.#hopeless !== undefined) return this.#missed(this.#hopeless);
    if (this.#thrown !== undefined) {
      const { url, error, count } = this.#thrown;
      const where = count === 1 ? url : `${count} pages, first on ${url}`;
      return new CrawlError('callback-threw', `a callback threw on ${where}: ${error.message}`, { cause: error.cause });
    }
    if (stats.reason === 'finished' && stats.pages === 0 && this.#unfetched !== undefined) {
      const { url, error } = this.#unfetched;
      return new CrawlError('no-start-url', `no start URL could be fetched. ${url}: ${error.message}`, {
        cause: error,
      });
    }
    if (stats.reason === 'paused') return leftWaiting(stats, this.#settings.job !== undefined);
    if (stats.reason === 'interrupted' || stats.reason === 'output-closed') return undefined;
    const withheld = stats.rounds?.at(-1)?.withheld ?? 0;
    if (withheld > 0) return tooManyRemoved(withheld);
    const { minItems } = this.#settings;
    if (stats.items < minItems && stats.reason !== 'already-finished')
      return new CrawlError(
        'min-items',
        `the crawl gave ${stats.items} items, and at least ${minItems} were expected.`,
      );
    const failed = this.#tooManyFailed(stats);
    return failed === undefined ? this.#unfilled(stats) : this.#missed(failed);
  }

  #tooManyFailed(stats: Stats): string | undefined {
    if (this.#failedShare >= 1) return undefined;
    if (stats.items === 0 && stats.lost.items > 0)
      return `no item was stored: all ${stats.lost.items} failed${mostly(stats)}.`;
    for (const kind of ['pages', 'items', 'media'] as const) {
      const lost = stats.lost[kind];
      const all = stats[kind] + lost;
      if (lost < FEWEST_FAILURES || lost / all <= this.#failedShare) continue;
      const limit = `At most ${percent(this.#failedShare)} may (expect.failedShare, --max-failed-share).`;
      return `${lost} of ${all} ${NOUNS[kind]} failed${mostly(stats)}. ${limit}`;
    }
    return undefined;
  }

  #unfilled({ filled, items, rounds }: Stats): CrawlError | undefined {
    const problems = Object.entries(this.#settings.expect?.filled ?? {}).flatMap(([field, least]) => {
      const isKnown = Object.hasOwn(filled, field);
      // An item that has not changed was judged in the round that gave it.
      const unchanged = (rounds?.at(-1)?.unchanged ?? 0) / Math.max(1, items);
      const share = unchanged + (1 - unchanged) * (isKnown ? filled[field]! : 0);
      if (share >= least) return [];
      const hint = isKnown ? '' : suggest(field, Object.keys(filled));
      return `"${field}" has a value in ${percent(share)} of ${items} items, and at least ${percent(least)} was expected.${hint}`;
    });
    return problems.length === 0 ? undefined : new CrawlError('expectation', problems.join(' '));
  }

  #missed(problem: string): CrawlError {
    const advice =
      this.#settings.job === undefined ? '' : ' Fix the cause, then run the same command with --retry-failed.';
    return new CrawlError('expectation', problem + advice);
  }
}

/** A round of a recrawl is judged by all the items that the site has, and not only by its changes. */
function withUnchanged(stats: Stats): Stats {
  const unchanged = stats.rounds?.at(-1)?.unchanged ?? 0;
  return unchanged === 0 ? stats : { ...stats, items: stats.items + unchanged };
}

function tooManyRemoved(items: number): CrawlError {
  return new CrawlError(
    'expectation',
    `${items} of the items are no longer found, which is more than recrawl.maxRemovedShare allows, so none was removed. ` +
      'A selector has probably broken. If they are really gone, run one round with --max-removed-share 1.',
  );
}

function leftWaiting({ queued, pausedHosts }: Stats, hasJob: boolean): CrawlError {
  const { host = 'a host', forMs = 0 } = pausedHosts[0] ?? {};
  const wait = forMs > 0 ? `for ${Math.ceil(forMs / 60_000)} minutes` : 'for a long time';
  const advice = hasJob ? 'Run the same command later: the job resumes.' : 'With --job DIR, a later run could resume.';
  return new CrawlError(
    'retry-after',
    `${host} asks to be left alone ${wait}, so ${queued === 1 ? '1 request was' : `${queued} requests were`} not sent. ${advice}`,
  );
}

function mostly({ failures }: Stats): string {
  const codes = Object.keys(failures).filter((code) => code !== 'http-404' && code !== 'http-410');
  const [code] = codes.toSorted((a, b) => failures[b]! - failures[a]!);
  return code === undefined ? '' : codes.length === 1 ? ` (${code})` : ` (mostly ${code})`;
}

/** Rounded down, so that a share that is too low never reads as enough. */
function percent(share: number): string {
  return `${Math.floor(share * 1000 + 1e-6) / 10}%`;
}
