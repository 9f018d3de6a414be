import type { Readable } from 'node:stream';
import { usageError } from '../model/errors.js';
import type { Request } from '../model/request.js';
import type { Item } from '../model/sink.js';
import type { Stats } from '../model/stats.js';
import { Crawl } from '../engine/crawl.js';
import type { Page } from '../spider/page.js';
import { checkStarts, startRequests } from '../engine/starts.js';
import type { Visit } from '../engine/visit.js';
import { checkCrawlOptions, type CrawlOptions } from '../spider/options.js';
import { checkSpider, isSpider, type Spider, type StartUrls } from '../spider/spider.js';
import { CrawlStream } from './crawl-stream.js';

/** A spider, or only where to start. */
export type Source<T = unknown> = Spider<T> | StartUrls | string | URL | Request;

/** A Readable of visits. */
export interface FrontierStream extends Readable {
  /** The crawl's counts so far. After the pipeline has ended, they are final. */
  stats(): Stats;
}

/** The spider that `source` is, or one that gives the URL and title of each page that it names. */
export function spiderOf(source: Source): Spider<unknown> {
  const isOne = typeof source === 'string' || source instanceof URL || 'url' in Object(source);
  const spider = isSpider(source) ? source : { startUrls: (isOne ? [source] : source) as StartUrls, parse: titleOf };
  checkSpider(spider);
  return spider;
}

function titleOf(page: Page): Item | undefined {
  return page.isHtml ? { url: page.url, title: page.text('title') ?? null } : undefined;
}

class Head extends CrawlStream implements FrontierStream {
  readonly busy = false;
  readonly #spider: Spider<unknown>;
  #started = false;

  constructor(source: Source, options: CrawlOptions) {
    const spider = spiderOf(source);
    // Given only URLs, it leaves the spider's settings to come from an extract() downstream.
    super({ name: 'frontier', spider: spider === source ? spider : undefined, options }, { writable: false });
    this.#spider = spider;
  }

  /** The window of unsettled requests is the backpressure, so only the first call matters. */
  override _read(): void {
    if (this.#started) return;
    this.#started = true;
    // The rest of the pipeline may be connected later in this tick.
    process.nextTick(() => this.#start().catch((error: unknown) => this.destroy(error as Error)));
  }

  stats(): Stats {
    return (this.crawl ?? new Crawl(undefined)).stats();
  }

  protected accept(): void {}

  protected async drain(): Promise<void> {}

  async #start(): Promise<void> {
    if (this.destroyed) return;
    await this.begin((crawl) => {
      const { layout, settings, scope } = crawl;
      if (!layout.endsInSinks && settings.job !== undefined) {
        throw usageError(
          'A job needs a pipeline of streams that leads to items(), branch() or a sink, with no async function or compose() before it.',
        );
      }
      // URLs that were given alone take the place of the spider's own, and may name its callbacks.
      const { startUrls, sitemapUrls } = this.#spider;
      const spider = { ...this.#spider, ...crawl.spider, startUrls, sitemapUrls };
      return {
        starts: startRequests(spider, settings.args, scope),
        check: (isResumed) => checkStarts(spider, scope, isResumed),
        async round() {
          const { Round } = await import('../recrawl/round.js');
          return new Round(crawl, typeof settings.recrawl === 'object' ? settings.recrawl : {});
        },
        emit: (visit: Visit) => {
          this.push(visit);
          this.noteActivity();
        },
        end: () => void this.finish().catch((error: unknown) => this.destroy(error as Error)),
      };
    });
  }
}

/**
 * The head of a pipeline: the queue of requests. It gives each host its turn, takes in the requests that pages make,
 * and ends when all are done. Its options hold for the stages after it.
 *
 * @example
 * await pipeline(frontier(blog, { maxDepth: 3 }), dedupe(), fetcher(), decode(), parse(), extract(blog), jsonl('blog.jsonl'));
 */
export function frontier(source: Source, options: Omit<CrawlOptions, 'sinks' | 'itemStages'> = {}): FrontierStream {
  checkCrawlOptions(options, 'frontier()');
  if ('sinks' in options || 'itemStages' in options) {
    throw usageError(
      'frontier() takes no sinks or itemStages. In a pipeline they are streams of their own: eachItem() and branch().',
    );
  }
  return new Head(source, options);
}
