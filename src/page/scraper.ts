import { types } from 'node:util';
import type { PageError } from '../model/errors.js';
import { SpiderOutput, throughMiddleware } from './spider-output.js';
import type { Page } from '../spider/page.js';
import type { Rules } from '../spider/rules.js';
import type { Sitemaps } from '../spider/sitemaps.js';
import { callbackOf, checkSpider, type Spider } from '../spider/spider.js';

/** A output, and what the callback threw, if it did. */
export interface Scraped {
  output: SpiderOutput;
  thrown?: { error: unknown };
}

/** Runs a spider's code on pages. */
export class Scraper {
  readonly spider: Spider<unknown>;
  readonly sitemaps: Sitemaps;
  readonly #rules: Rules;

  constructor(spider: Spider<unknown>) {
    const { rules, sitemaps } = checkSpider(spider);
    this.spider = spider;
    this.sitemaps = sitemaps;
    this.#rules = rules;
  }

  /**
   * Gives the page to its callback, or with an `error` to its errback. The result is a promise only if the spider's
   * code needs one.
   */
  scrape(page: Page, followRules: boolean, error?: PageError, teardown?: AbortSignal): Scraped | Promise<Scraped> {
    const output = new SpiderOutput(this.spider, page, teardown);
    const { schema, middleware } = this.spider;
    const finish = (thrown?: { error: unknown }): Scraped | Promise<Scraped> => {
      if (schema === undefined) return { output, thrown };
      return output.validate(schema).then(
        () => ({ output, thrown }),
        (problem: unknown) => ({ output, thrown: { error: problem } }),
      );
    };
    try {
      let pending: Promise<void> | undefined;
      if (middleware?.length)
        pending = output.gather(throughMiddleware(middleware, page, (seen) => this.#produce(seen, followRules, error)));
      else for (const result of this.#produce(page, followRules, error)) pending = output.gather(result);
      return pending
        ? pending.then(
            () => finish(),
            (problem: unknown) => finish({ error: problem }),
          )
        : finish();
    } catch (problem) {
      return finish({ error: problem });
    }
  }

  /** The rules go first, so that a callback that throws costs none of the page's links. */
  *#produce(page: Page, followRules: boolean, error: PageError | undefined): Generator {
    const { callback, errback, source } = page.request;
    if (followRules && this.spider.rules?.length) yield this.#rules.requestsFrom(page);
    const name = error ? errback : (callback ?? (source === 'rule' ? undefined : 'parse'));
    if (name === undefined) return;
    yield withReturned(callbackOf(this.spider, name)?.call(this.spider.callbacks, page, error as PageError));
  }
}

/** A loop never sees what a generator returns, so `return page.retry()` would lose the page in silence. */
function withReturned(result: unknown): unknown {
  if (!types.isGeneratorObject(result)) return result;
  return Symbol.asyncIterator in result ? thenReturnedLater(result as unknown as AsyncGenerator) : thenReturned(result);
}

function* thenReturned(values: Generator): Generator {
  const last: unknown = yield* values;
  if (typeof last === 'object') yield last;
}

async function* thenReturnedLater(values: AsyncGenerator): AsyncGenerator {
  const last: unknown = yield* values;
  if (typeof last === 'object') yield last;
}
