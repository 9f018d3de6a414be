import { dirname, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import {
  type CrawlOptions,
  defineConfig,
  defineSpider,
  is,
  isSpider,
  type LayeredOptions,
  layerOptions,
  messageOf,
  type Spider,
  usageError,
} from '../../index.js';
import { shortPath } from '../describe-error.js';
import { httpUrl } from '../flags/values.js';
import { findConfig, findProject, isFile, isModuleName, spiderFiles } from './find.js';
import { importDefault } from './import-module.js';

/** A spider, and the config of the project that it lies in. */
export interface Loaded {
  spider: Spider;
  /** That of its file. */
  url: URL;
  config: CrawlOptions;
}

/** The config file's settings; none if there is no such file. `start` is where the search for one begins. */
export async function loadConfig(flag: string | false | undefined, start?: string): Promise<CrawlOptions> {
  const file = findConfig(flag, start);
  if (file === undefined) return {};
  const config = await importDefault(file);
  if (!is.object.accepts(config))
    throw usageError(`${shortPath(file)} must end with export default defineConfig({ … }).`);
  return checkedIn(file, () => defineConfig({ ...(config as CrawlOptions) }));
}

/** A spider's settings, over those of the config. */
export function settingsOf(spider: Spider, config: CrawlOptions): LayeredOptions {
  return layerOptions(config, { allowedDomains: spider.allowedDomains }, spider.settings);
}

/** Loads the spider that `target` stands for: a file, or a name in the project's spiders folder. */
export async function loadSpider(target: string, configFlag: string | false | undefined): Promise<Loaded> {
  const file = isModuleName(target) && isFile(target) ? resolve(target) : await findByName(target);
  const spider = await importDefault(file);
  if (!isSpider(spider))
    throw usageError(`${shortPath(file)} has no spider. It needs export default defineSpider({ … }).`);
  checkedIn(file, () => defineSpider(spider as never));
  const listed: unknown[] = [spider.startUrls, spider.sitemapUrls].filter((urls) => Array.isArray(urls)).flat();
  for (const url of listed) if (typeof url === 'string') checkedIn(file, () => httpUrl(url));
  const inProject = findProject(dirname(file)).config !== undefined;
  return {
    spider,
    url: pathToFileURL(file),
    config: await loadConfig(configFlag, inProject ? dirname(file) : undefined),
  };
}

async function findByName(name: string): Promise<string> {
  if (isModuleName(name)) throw usageError(`There is no file ${name}.`);
  const files = spiderFiles(findProject());
  const named = files.get(name);
  if (named !== undefined) return named;
  for (const file of files.values()) {
    // A broken neighbour must not keep this spider from running.
    const spider = await importDefault(file).catch(() => undefined);
    if (isSpider(spider) && spider.name === name) return file;
  }
  if (isFile(name))
    throw usageError(`${name} is no spider, which is a .ts, .js or .mjs file. For a list of URLs, use -i ${name}.`);
  if (/[.:]/.test(name)) httpUrl(name);
  const known =
    files.size > 0 ? `The project has: ${[...files.keys()].toSorted().join(', ')}.` : "Give a URL or a spider's file.";
  throw usageError(`There is no spider "${name}". ${known}`);
}

/** A plain object that skipped `defineSpider` or `defineConfig` is checked here, where its file is known. */
function checkedIn<T>(file: string, check: () => T): T {
  try {
    return check();
  } catch (error) {
    throw usageError(`${shortPath(file)}: ${messageOf(error)}`);
  }
}
