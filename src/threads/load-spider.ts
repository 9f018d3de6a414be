import { Console } from 'node:console';
import { Writable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { Scraper } from '../page/scraper.js';
import { isSpider } from '../spider/spider.js';
import { outlineOf, type Reply, type SpiderModule } from './messages.js';
import { crawlAttempt } from './page-thread.js';

/** Loads the spider into a page thread. What it prints goes to the main thread's console. */
export async function loadSpider({ url, outline }: SpiderModule, post: (reply: Reply) => void): Promise<Scraper> {
  const streamTo = (to: 'stdout' | 'stderr'): Writable =>
    new Writable({
      decodeStrings: false,
      write(text: string, _encoding, done) {
        post({ kind: 'log', to, text: text.replace(/\n$/, '') });
        done();
      },
    });
  Object.assign(console, new Console(streamTo('stdout'), streamTo('stderr')));

  const spider = await defaultExportOf(url).finally(() => crawlAttempt.throwIfMade());
  if (!isSpider(spider)) throw new Error('Its default export must be the spider: export default defineSpider({ … }).');
  // The command gives a spider that has no name that of its file.
  const [runsAs] = JSON.parse(outline) as [string];
  if (outlineOf({ ...spider, name: spider.name ?? runsAs }) !== outline)
    throw new Error('Its default export is another spider than the one that is running.');
  return new Scraper(spider);
}

/** The command's loader reads TypeScript too, and gives the module the copy of crawlpipe that is running. */
async function defaultExportOf(url: string): Promise<unknown> {
  if (!url.startsWith('file:') || url.includes('?')) return ((await import(url)) as { default?: unknown }).default;
  return (await import('../cli/project/import-module.js')).importDefault(fileURLToPath(url));
}
