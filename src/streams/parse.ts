import type { Duplex } from 'node:stream';
import { contentOf } from '../document/content.js';
import { Document } from '../document/document.js';
import type { ResultOf } from '../threads/tasks.js';
import { checkCrawlOptions, type CrawlOptions } from '../spider/options.js';
import { visitStage } from './stage.js';

/**
 * Builds the tree of each HTML or XML page: in worker threads, once the crawl is large enough to gain by them.
 *
 * @example
 * await pipeline(frontier(blog), dedupe(), fetcher(), decode(), parse({ threads: 0 }), extract(blog), jsonl());
 */
export function parse(options: Pick<CrawlOptions, 'threads'> = {}): Duplex {
  checkCrawlOptions(options, 'parse()');
  return visitStage({
    name: 'parse',
    options,
    advance(visit, { pool, settings }) {
      const { response } = visit;
      if (!visit.isPage || response === undefined) return;
      const { kind, syntax, encoding } = (visit.content ??= contentOf(response, settings.encoding));
      if (kind !== 'html' && kind !== 'xml') return;
      const attach = (tree: ResultOf<'build'>): void => {
        visit.document = new Document(tree, response.body, { url: response.url, encoding });
      };
      const tree = pool.run('build', response.body, encoding, syntax);
      return tree instanceof Promise ? tree.then(attach) : attach(tree);
    },
  });
}
