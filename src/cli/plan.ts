import { statSync } from 'node:fs';
import { parse } from 'node:path';
import {
  checkCredentials,
  type CrawlOptions,
  fillSpider,
  type LayeredOptions,
  layerOptions,
  readStartUrls,
  type Spider,
  usageError,
} from '../index.js';
import { type CrawlFlags, crawlOptionsOf, noCodeFlagIn, noCodeFlagsOf } from './flags/crawl-flags.js';
import { hasScheme, httpUrl } from './flags/values.js';
import { openInput } from './input.js';
import { noCodeSpider } from './no-code.js';
import { feedsPipe, imagesStoreOf, outputsOf } from './outputs.js';
import { checkPaths } from './records.js';
import { loadConfig, loadSpider, settingsOf } from './project/load.js';

/** A checked crawl. Making one fetches nothing and writes nothing. */
export interface Plan {
  spider: Spider;
  /** The flags, over the spider's settings, over the config. */
  options: LayeredOptions;
  /** With the spider's name put in. */
  flags: CrawlFlags;
  /** What is being crawled, for a heading. */
  title: string;
  imagesStore: string | undefined;
  feedsPipe: boolean;
  /** Whether a spider or a config brings code of the user's own. */
  hasCode: boolean;
  /** About flags that are allowed together, but cannot do what was meant. */
  warning?: string | undefined;
  whyNoItems?(this: void): string | undefined;
  optionalFields?: readonly string[] | undefined;
}

export async function planCrawl(targets: readonly string[], flags: CrawlFlags): Promise<Plan> {
  checkPaths(flags, targets[0]);
  const name = targets.find((target) => target !== '-' && !hasScheme(target));
  const urls = targets.filter((target) => target !== '-' && target !== name).map(httpUrl);
  const file = targets.includes('-') ? '-' : flags.input;
  if (file !== (flags.input ?? file)) throw usageError('Start URLs come from stdin (-) or from -i, not from both.');

  const { spider, base, implied, input, module, ...notes } =
    name === undefined ? await withoutSpider(urls, file, flags) : await withSpider(name, urls, file, flags);
  const reading = { column: flags.urlColumn, encoding: flags.inputEncoding };
  const spiderName = spider.name ?? nameFor(name ?? input, urls[0]);
  const named = withName(flags, spiderName);
  const outputs = outputsOf(named, base);
  const options = layerOptions({ ...base, ...outputs }, crawlOptionsOf(flags, base), implied);
  options.job &&= fillSpider(options.job, spiderName);
  // One command runs spiders of both kinds again, and must not cost those that recrawl their history.
  if (flags.all && flags.again && base.recrawl && !flags.recrawl) options.again = false;
  const { recrawl } = options;
  if (typeof recrawl === 'object') {
    const { versionOf } = await import('./recrawl/version.js');
    options.recrawl = { ...recrawl, version: versionOf(module, flags, recrawl.version) };
  }
  // A pipe can be read only once.
  const isFile = input !== undefined && input !== '-' && statSync(input, { throwIfNoEntry: false })?.isFile();
  if (flags.every !== undefined && input !== undefined && isFile === false)
    throw usageError('--every reads the start URLs in each round, so they cannot come from a pipe. Use -i FILE.');
  if (isFile) {
    await checkCredentials(options, async function* () {
      yield* urls;
      yield* readStartUrls(input, { ...reading, onBadRow() {} });
    });
  }
  const opened = input === undefined ? undefined : await openInput(input, urls, reading);
  const starts =
    opened !== undefined || urls.length > 0 ? { startUrls: opened?.requests ?? urls, sitemapUrls: undefined } : {};
  const sitemap = flags.sitemap ? { ...spider.sitemap, discover: true } : spider.sitemap;
  return {
    flags: named,
    spider: { ...spider, name: spiderName, ...starts, sitemap, settings: undefined },
    options: layerOptions(options, { on: opened?.listeners }),
    title: spider.name ?? name ?? urls[0] ?? (input === '-' ? 'stdin' : input!),
    imagesStore: imagesStoreOf(outputs),
    feedsPipe: feedsPipe(flags, outputs),
    hasCode: name !== undefined || Object.values(base).some((value) => value !== undefined),
    ...notes,
  };
}

/** What stands for `{spider}` if the spider has no name: its file's, that of the list of URLs, or the first host. */
function nameFor(file: string | undefined, url: string | undefined): string | undefined {
  const name = file !== undefined && file !== '-' ? parse(file).name : url && new URL(url).hostname;
  return name?.replaceAll(/[[\]:{}$]/g, '_');
}

/** File sinks put the name in themselves, and say where they write. */
function withName(flags: CrawlFlags, name: string | undefined): CrawlFlags {
  const fill = (text: string | undefined): string | undefined => text && fillSpider(text, name);
  const { output, stats, failures, report } = flags;
  const targets = output?.map((target) => (hasScheme(target) ? fillSpider(target, name) : target));
  return { ...flags, output: targets, stats: fill(stats), failures: fill(failures), report: fill(report) };
}

interface Source extends Pick<Plan, 'spider' | 'warning' | 'whyNoItems' | 'optionalFields'> {
  base: LayeredOptions;
  /** The options that follow from where the spider comes from. */
  implied: CrawlOptions;
  /** The spider's file. */
  module?: URL;
  /** The file of start URLs, or `-`. */
  input: string | undefined;
}

async function withoutSpider(urls: readonly string[], file: string | undefined, flags: CrawlFlags): Promise<Source> {
  if (flags.arg !== undefined) throw usageError('-a gives arguments to a spider, and this crawl has none.');
  const input = file ?? (urls.length > 0 ? undefined : pipedInput('Give a URL or a spider to crawl. See --help.'));
  const followsLinks = input === undefined || (flags.maxDepth ?? 0) > 0;
  const { options: implied, ...noCode } = noCodeSpider(noCodeFlagsOf(flags), followsLinks, flags.parallel);
  const isIdle = !followsLinks && !flags.sitemap && (flags.allow ?? flags.deny) !== undefined;
  const warning = isIdle
    ? 'no link is followed from a list of URLs, so --allow and --deny need --max-depth.'
    : undefined;
  // A config's `parallel` names a spider's module, and this crawl has none.
  const base = { ...layerOptions(await loadConfig(flags.config)), parallel: undefined };
  return { ...noCode, implied, warning, input, base };
}

async function withSpider(
  name: string,
  urls: readonly string[],
  file: string | undefined,
  flags: CrawlFlags,
): Promise<Source> {
  const { spider, config, url } = await loadSpider(name, flags.config);
  const misplaced = noCodeFlagIn(flags);
  if (misplaced !== undefined)
    throw usageError(`${misplaced} is for a crawl without a spider. Change ${name} instead.`);
  // A listener may add requests of its own, and then a spider needs no start URLs.
  const listens = [spider.on, spider.settings?.on].some((on) => on !== undefined && ('start' in on || 'idle' in on));
  const canStart = urls.length > 0 || (spider.startUrls ?? spider.sitemapUrls) !== undefined || listens;
  if (flags.all && !canStart)
    throw usageError(`${name} has no startUrls. Start its file's name with _ to leave it out.`);
  const input =
    file ?? (canStart ? undefined : pipedInput(`${name} has no startUrls. Give URLs after it, or -i FILE.`));
  return {
    spider,
    input,
    module: url,
    implied: flags.parallel ? { parallel: url } : {},
    base: settingsOf(spider, config),
  };
}

function pipedInput(otherwise: string): '-' {
  if (process.stdin.isTTY) throw usageError(otherwise);
  return '-';
}
