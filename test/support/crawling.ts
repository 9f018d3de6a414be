import { Writable } from 'node:stream';
import { defineSpider, run } from 'crawlpipe';

/** A spider that follows every link from `start`, and gives each page's title. */
export const titles = (start, more = {}) =>
  defineSpider({
    startUrls: [start].flat(),
    rules: [{ callback: 'parse', follow: true }],
    parse: (page) => ({ title: page.text('title') }),
    ...more,
  });

/** A Writable that keeps what it is given in `items`. */
export function collector() {
  const items = [];
  const stream = new Writable({
    objectMode: true,
    write(item, _encoding, done) {
      items.push(item);
      done();
    },
  });
  return Object.assign(stream, { items });
}

/** A logger that keeps its warnings. */
export function recorder() {
  const warnings: string[] = [];
  return { warnings, debug() {}, info() {}, warn: (message: string) => void warnings.push(message) };
}

/** Runs a crawl to its end, well or not, and gives all that came of it. */
export async function crawled(spider, options = {}) {
  const sink = collector();
  const logger = recorder();
  const failures = [];
  const on = { failure: (failure) => void failures.push(failure), ...options.on };
  const end = await run(spider, { sinks: [sink], logger, ...options, on }).then(
    (stats) => ({ stats, error: undefined }),
    (error) => ({ stats: error.stats, error }),
  );
  return {
    ...end,
    items: sink.items,
    titles: sink.items.map(({ title }) => title),
    warnings: logger.warnings,
    failures,
  };
}

export const numbers = (count: number) => Array.from({ length: count }, (_, index) => String(index));
export const inOrder = (values) =>
  values.toSorted((a, b) => String(a).localeCompare(String(b), 'en', { numeric: true }));
