import {
  CrawlError,
  type Page,
  PageError,
  type Request,
  runCallback,
  type Session,
  type Spider,
  toJson,
  usageError,
} from '../../index.js';
import { describeError } from '../describe-error.js';
import { EXIT } from '../exit.js';
import { hasScheme } from '../flags/values.js';
import { loadSpider, settingsOf } from '../project/load.js';
import { type PageFlags, pageSource, sessionFor } from '../single-page.js';
import type { Terminal } from '../terminal.js';
import { count, oneLine, printableJson } from '../text.js';

interface ParseFlags extends PageFlags {
  callback?: string;
  json?: true;
}

/** Runs one callback on one page. Items go to stdout; requests are only listed, and no item stage or sink runs. */
export async function parseCommand(
  name: string,
  target: string,
  flags: ParseFlags,
  terminal: Terminal,
): Promise<number> {
  terminal.guardStdout();
  const getPage = pageSource(target, flags);
  const { spider, config } = await loadSpider(name, flags.config);
  const { callback } = flags;
  const known = ['parse', ...Object.keys(spider.callbacks ?? {})];
  if (callback !== undefined && !known.includes(callback)) {
    throw usageError(`${name} has no callback "${callback}". It has: ${known.slice(spider.parse ? 0 : 1).join(', ')}.`);
  }
  const { session, options } = sessionFor(flags, settingsOf(spider, config), terminal);
  const { args = {} } = options;
  try {
    if (hasScheme(target) && options.fromWarc === undefined)
      await spider.setup?.({ fetch: (wanted) => fetchAccepted(session, wanted), args, account: spider.accounts?.[0] });
    const page = await getPage(session);
    if (page.status >= 300)
      terminal.warn(`${page.url} answered ${page.status}. A crawl would not give it to a callback.`);
    const result = await runCallback(spider, page, { callback, args, logger: terminal }).catch((cause: unknown) => {
      throw new CrawlError('callback-threw', describeError(cause), { cause });
    });
    const requests = result.requests.map(({ method, url, callback: next, data }) => ({
      method,
      url,
      callback: next,
      data,
    }));
    for (const value of flags.json ? [{ items: result.items, requests, failures: result.failures }] : result.items)
      process.stdout.write(`${printableJson(toJson(value))}\n`);
    for (const { message } of result.failures) terminal.warn(`an item does not fit the schema: ${oneLine(message)}`);
    if (!flags.json)
      terminal.info(describeResult(result.items.length, result.requests, callback === undefined ? spider : undefined));
    return result.failures.length > 0 ? EXIT.failed : EXIT.ok;
  } finally {
    await session.close();
  }
}

/** As in a crawl, `setup` is not handed a page that the site refused. */
async function fetchAccepted(session: Session, target: string | URL | Request): Promise<Page> {
  const page = await session.fetch(target);
  if (page.status < 300 || page.request.acceptStatus?.includes(page.status)) return page;
  throw new PageError(`http-${page.status}`, `the spider's setup failed: ${page.url} answered ${page.status}.`);
}

function describeResult(items: number, requests: readonly Request[], asStartPageOf: Spider | undefined): string {
  const rows = requests.map(({ method, url, callback, data, source }) => {
    const to = callback ?? (source === 'rule' ? '(follow)' : 'parse');
    return `  ${oneLine(`${method} ${url} → ${to} ${data === undefined ? '' : JSON.stringify(data)}`, 500)}`;
  });
  const others = items === 0 ? Object.keys(asStartPageOf?.callbacks ?? {}) : [];
  const hint =
    others.length > 0 ? [`It ran as a start page. To run another callback, add -c ${others.join(' or -c ')}.`] : [];
  return [
    `${count(items, 'item')}, ${count(requests.length, 'request')}${rows.length > 0 ? ':' : '.'}`,
    ...rows,
    ...hint,
  ].join('\n');
}
