import { challengeIn } from '../document/challenge.js';
import { requestsIn } from '../model/link-group.js';
import { MAX_TIMER_MS } from '../model/timers.js';
import type { Page } from '../spider/page.js';
import type { Rules } from '../spider/rules.js';
import type { Sitemaps } from '../spider/sitemaps.js';
import { callbackOf, checkSpider, type Spider } from '../spider/spider.js';
import { Inspector } from '../traps/evidence.js';
import { isAsync, throughMiddleware, valuesOf, withReturned } from './callback-values.js';
import { type PageOutput, SpiderOutput } from './spider-output.js';

export const CALLBACK_TIMEOUT_MS = 300_000;
/** An async callback asks for room each time that its output has grown by this much. */
const GROWTH_BYTES = 128 * 2 ** 10;

/** How an async callback is held in check. */
export interface ScrapeControls {
  /** After this long it fails its page. Time that it spends waiting for room does not count. */
  readonly timeoutMs?: number | undefined;
  /** Stops reading its values. */
  readonly signal?: AbortSignal | undefined;
  /** Told of its output's size as that grows. It waits for a promise. */
  readonly makeRoom?: ((bytes: number) => Promise<void> | undefined) | undefined;
}

/** Runs a spider's code on pages. */
export class Scraper {
  readonly spider: Spider<unknown>;
  readonly sitemaps: Sitemaps;
  readonly #rules: Rules;
  readonly #inspector = new Inspector();

  constructor(spider: Spider<unknown>) {
    const { rules, sitemaps } = checkSpider(spider);
    this.spider = spider;
    this.sitemaps = sitemaps;
    this.#rules = rules;
  }

  /**
   * Gives the page to its callback, or if it has an error to its errback. The result is a promise only if the spider's
   * code needs one.
   */
  scrape(page: Page, controls: ScrapeControls = {}): PageOutput | Promise<PageOutput> {
    const output = new SpiderOutput(this.spider, page);
    output.blocked = refusalIn(page);
    if (output.blocked !== undefined) return output;
    let result: unknown;
    try {
      result = this.#start(page, output);
      if (!isAsync(result)) output.take(result);
    } catch (error) {
      output.fail(error);
    }
    if (!isAsync(result)) return this.#finish(page, output);
    return gather(result, output, controls).then(() => this.#finish(page, output));
  }

  /** The rules go first, so that a callback that throws costs none of the page's links. */
  #start(page: Page, output: SpiderOutput): unknown {
    const { middleware } = this.spider;
    if (middleware?.length) return throughMiddleware(middleware, page, (seen) => this.#produce(seen));
    for (const group of this.#linksOf(page)) output.takeLinks(group);
    return this.#call(page);
  }

  *#produce(page: Page): Generator {
    yield requestsIn(this.#linksOf(page));
    yield this.#call(page);
  }

  #linksOf(page: Page): ReturnType<Rules['linksOf']> {
    return page.request.followRules && page.error === undefined ? this.#rules.linksOf(page) : [];
  }

  #call(page: Page): unknown {
    const { callback, errback, source } = page.request;
    const name = page.error ? errback : (callback ?? (source === 'rule' ? undefined : 'parse'));
    if (name === undefined) return undefined;
    return withReturned(callbackOf(this.spider, name)?.call(this.spider.callbacks, page, page.error!));
  }

  #finish(page: Page, output: SpiderOutput): PageOutput | Promise<PageOutput> {
    const { schema } = this.spider;
    if (output.items.length > 0) output.noteBase();
    output.noteEvidence(this.#inspector);
    const sitemap = page.error === undefined ? this.sitemaps.afterStart(page.request, page.url) : undefined;
    if (sitemap !== undefined) output.take(sitemap);
    if (schema === undefined) return output;
    return output
      .validate(schema)
      .catch((error: unknown) => output.fail(error))
      .then(() => output);
  }
}

function refusalIn(page: Page): string | undefined {
  const check = page.error === undefined && page.isHtml ? challengeIn(page.document, page.headers) : undefined;
  return check && `the answer is ${check}'s bot check, and not the page`;
}

/** Reads an async callback's values into `output`, until it ends, throws or runs out of time. */
function gather(result: unknown, output: SpiderOutput, controls: ScrapeControls): Promise<void> {
  const { timeoutMs = Infinity, signal, makeRoom } = controls;
  return new Promise((resolve) => {
    let isPaused = false;
    const expire = (): void => {
      if (isPaused) return;
      output.fail(callbackTimedOut(timeoutMs));
      end();
    };
    const timer = setTimeout(expire, Math.min(timeoutMs, MAX_TIMER_MS));
    const letProcessEnd = (): void => void timer.unref();
    const end = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', letProcessEnd);
      resolve();
    };
    // A limit that was set shorter is waited for. Otherwise a promise that can never settle is reported at once.
    if (timeoutMs >= CALLBACK_TIMEOUT_MS || signal?.aborted) letProcessEnd();
    else signal?.addEventListener('abort', letProcessEnd);

    async function read(): Promise<void> {
      let roomBytes = GROWTH_BYTES;
      for await (const value of valuesOf(result)) {
        if (output.thrown !== undefined || signal?.aborted) return;
        output.take(value);
        if (output.directive !== undefined) return;
        if (output.bytes < roomBytes) continue;
        roomBytes = output.bytes + GROWTH_BYTES;
        const room = makeRoom?.(roomBytes);
        if (room === undefined) continue;
        isPaused = true;
        await room;
        isPaused = false;
        timer.refresh();
      }
    }

    void read()
      .catch((error: unknown) => output.fail(error))
      .then(end);
  });
}

export function callbackTimedOut(timeoutMs: number): Error {
  return new Error(`the callback took more than the limit of ${timeoutMs} ms (callbackTimeoutMs)`);
}
