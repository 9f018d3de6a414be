import type { Duplex, Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { CrawlError } from './model/errors.js';
import type { Item } from './model/sink.js';
import type { Stats } from './model/stats.js';
import { layerOptions } from './spider/layers.js';
import { type Branch, checkCrawlOptions, type CrawlOptions } from './spider/options.js';
import { branch, partsOf } from './streams/branch.js';
import { decode } from './streams/decode.js';
import { dedupe } from './streams/dedupe.js';
import { eachItem, type ItemStage } from './streams/each-item.js';
import { extract } from './streams/extract.js';
import { fetcher } from './streams/fetcher.js';
import { frontier, type FrontierStream, type Source, spiderOf } from './streams/frontier.js';
import { ItemReader, type ItemStream } from './streams/items.js';
import { parse } from './streams/parse.js';

/**
 * Crawls into the sinks, or without any into JSON Lines on stdout, and resolves to the stats. It rejects with a
 * `CrawlError` that has them.
 *
 * @example
 * const stats = await run(blog, { job: 'jobs/blog', sinks: [jsonl('blog.jsonl')] });
 */
export async function run<T = Item>(source: Source<T>, options: CrawlOptions<NoInfer<T>> = {}): Promise<Stats> {
  const { head, stages, sinks } = compose('run()', source, options as CrawlOptions);
  try {
    await pipeline([head, ...stages, branch(...(sinks.length > 0 ? sinks : [process.stdout]))]);
  } catch (error) {
    if (!(error instanceof CrawlError && error.code === 'output-closed')) throw error;
  }
  return head.stats();
}

/**
 * Crawls as its items are read. Leaving the loop ends the crawl; where `run` would reject, the stream errors after its
 * last item.
 *
 * @example
 * for await (const item of crawl(blog, { maxPages: 100 })) console.log(item.title);
 */
export function crawl<T = Item>(source: Source<T>, options: CrawlOptions<NoInfer<T>> = {}): ItemStream<T> {
  const { head, stages, sinks } = compose('crawl()', source, options as CrawlOptions);
  // Our streams destroy one another, and pipeline() would do so before the reader had the last items.
  const reader: ItemReader = new ItemReader(sinks.flatMap(partsOf), () =>
    [...stages, reader].reduce<Readable>((from, to) => from.pipe(to), head),
  );
  // Until the crawl has started, the two ends do not know of each other.
  head.on('error', (error) => reader.destroy(error));
  reader.once('close', () => head.destroy());
  return reader as ItemStream<T>;
}

interface Composition {
  head: FrontierStream;
  stages: Duplex[];
  sinks: readonly Branch[];
}

function compose(owner: string, source: Source, options: CrawlOptions): Composition {
  checkCrawlOptions(options, owner);
  const spider = spiderOf(source);
  const { itemStages: _stages, sinks: _sinks, ...rest } = options;
  const { itemStages = [], sinks = [] } = layerOptions(spider.settings, options);
  const steps = itemStages.map((stage) => eachItem(stage as ItemStage));
  return {
    head: frontier(spider, rest),
    stages: [dedupe(), fetcher(), decode(), parse(), extract(spider), ...steps],
    sinks,
  };
}
