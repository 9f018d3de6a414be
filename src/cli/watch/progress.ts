import type { CrawlHandle, CrawlOptions, Stats } from '../../index.js';
import type { Terminal } from '../terminal.js';
import { count, duration, number, oneLine } from '../text.js';

const REDRAW_MS = 125;
const CHECK_MS = 1000;
const PLAIN_LINE_MS = 10_000;
const STALL_MS = 10_000;
const RATE_WINDOW_MS = 5000;
const BAR_WIDTH = 16;

type Limits = Pick<CrawlOptions, 'maxPages' | 'maxItems'>;

/** Shows a running crawl: a live line, or a plain one now and then, and a warning when nothing moves. */
export class Progress {
  readonly #crawl: CrawlHandle;
  readonly #terminal: Terminal;
  readonly #limits: Limits;
  readonly #isLive: boolean;
  readonly #timer: NodeJS.Timeout;
  readonly #recent: { elapsedMs: number; pages: number }[];
  #nextLineMs = PLAIN_LINE_MS;
  #moved = { work: -1, atMs: 0, warnAfterMs: STALL_MS };

  constructor(crawl: CrawlHandle, terminal: Terminal, limits: Limits, isLive: boolean) {
    this.#crawl = crawl;
    this.#terminal = terminal;
    this.#limits = limits;
    this.#isLive = isLive;
    this.#recent = [crawl.stats()];
    this.#timer = setInterval(() => this.#tick(), isLive ? REDRAW_MS : CHECK_MS).unref();
  }

  close(): void {
    clearInterval(this.#timer);
    this.#terminal.erase();
  }

  #tick(): void {
    const stats = this.#crawl.stats();
    const rate = this.#rate(stats);
    this.#checkStall(stats);
    if (this.#isLive) this.#terminal.redraw(liveLine(stats, rate, this.#limits, process.stderr.columns || 80));
    else if (stats.elapsedMs >= this.#nextLineMs) {
      this.#nextLineMs = stats.elapsedMs + Math.min(stats.elapsedMs, 6 * PLAIN_LINE_MS);
      const { pages, items, queued, inFlight, failed, elapsedMs, pausedHosts } = stats;
      const fields = { event: 'progress', pages, items, queued, inFlight, failed, elapsedMs, rate, pausedHosts };
      this.#terminal.info(countsLine(stats, rate), fields);
    }
  }

  /** Pages a second over the last few seconds. */
  #rate({ elapsedMs, pages }: Stats): number {
    while (this.#recent.length > 1 && this.#recent[0]!.elapsedMs < elapsedMs - RATE_WINDOW_MS) this.#recent.shift();
    const oldest = this.#recent[0]!;
    this.#recent.push({ elapsedMs, pages });
    return ((pages - oldest.pages) * 1000) / Math.max(elapsedMs - oldest.elapsedMs, 1);
  }

  #checkStall({ pages, items, failed, retries, inFlight, elapsedMs }: Stats): void {
    const work = pages + items + failed + retries;
    // With nothing in flight the crawl is only waiting out a delay, or for its input.
    if (work !== this.#moved.work || inFlight === 0) this.#moved = { work, atMs: elapsedMs, warnAfterMs: STALL_MS };
    const stillMs = elapsedMs - this.#moved.atMs;
    if (stillMs < this.#moved.warnAfterMs) return;
    this.#moved.warnAfterMs *= 3;
    const stages = this.#crawl.stages();
    this.#terminal.warn(`no page has finished for ${duration(stillMs)}: ${describeHolder(stages)}.`, {
      event: 'stall',
      stages,
    });
  }
}

/** Earlier stages fill up behind the one that is stuck, so the last that holds anything is to blame. */
export function describeHolder(stages: ReturnType<CrawlHandle['stages']>): string {
  const holder = stages.findLast(({ pages }) => pages > 0);
  if (holder === undefined) return 'no stage holds a page';
  const { name, pages, urls } = holder;
  const shown = [...urls.map((url) => oneLine(url)), ...(pages > urls.length ? ['…'] : [])];
  return `the stage "${name}" holds ${count(pages, 'page')} (${shown.join(', ')})`;
}

function aboutPauses([first, ...others]: Stats['pausedHosts'] = []): string[] {
  if (first === undefined) return [];
  return [`waiting for ${first.host}${others.length > 0 ? ' and others' : ` (${first.reason})`}`];
}

function countsLine({ pages, items, queued, failed, elapsedMs, pausedHosts }: Stats, rate: number): string {
  const parts = [count(pages, 'page'), count(items, 'item'), `${number(queued)} queued`];
  return [
    ...parts,
    ...aboutPauses(pausedHosts),
    `${rate < 10 ? rate.toFixed(1) : number(rate)}/s`,
    `${number(failed)} failed`,
    duration(elapsedMs),
  ].join(', ');
}

/** It stays a column short of the edge, because a line that wraps cannot be redrawn. */
export function liveLine(stats: Stats, rate: number, { maxPages, maxItems }: Limits, columns: number): string {
  const counts = countsLine(stats, rate);
  if (Math.min(maxPages ?? Infinity, maxItems ?? Infinity) === Infinity) return counts.slice(0, columns - 1);
  const share = Math.min(Math.max(stats.pages / (maxPages ?? Infinity), stats.items / (maxItems ?? Infinity)), 1);
  const width = Math.max(Math.min(BAR_WIDTH, columns - counts.length - 8), 5);
  const bar = '█'.repeat(Math.floor(share * width)).padEnd(width, '░');
  return `${bar} ${String(Math.floor(share * 100)).padStart(3)}% ${counts}`.slice(0, columns - 1);
}
