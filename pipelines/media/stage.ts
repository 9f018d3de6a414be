import { fileURLToPath } from 'node:url';
import {
  CrawlError,
  is,
  type Item,
  type ItemContext,
  type ItemProcessor,
  messageOf,
  usageError,
} from '../../src/index.js';
import { isBucket, parseBucket } from '../storage/address.js';
import type { Collector } from './collector.js';
import { isDataUrl } from './names.js';
import { MediaStore } from './store.js';
import type { MediaKind, MediaOptions, MediaResult } from './types.js';

export const MEDIA_CHECKS = {
  store: is.string,
  urlsField: is.string,
  resultsField: is.string,
  expiresDays: is.number(0),
  path: is.function,
  maxBodyBytes: is.integer(1),
};

const NAMES = {
  images: { variable: 'IMAGES_STORE', field: 'image_urls' },
  files: { variable: 'FILES_STORE', field: 'file_urls' },
};

/** What `images()` and `files()` share: it reads an item's URLs, and adds the results to a copy of the item. */
export function mediaProcessor(
  name: keyof typeof NAMES,
  options: MediaOptions,
  loadKind: (store: MediaStore) => MediaKind | Promise<MediaKind>,
): ItemProcessor {
  const { variable, field } = NAMES[name];
  const { store: root = process.env[variable], urlsField = field, resultsField = name } = options;
  const store = root ? new MediaStore(rootOf(name, root)) : undefined;
  let collector: Collector | undefined;
  let hasWarned = false;

  /** Errors of the file system end the crawl, since every later file would meet them too. */
  function explain(error: unknown): never {
    if (!(error instanceof Error && 'syscall' in error)) throw error;
    const advice = 'Check that it is a folder with free space that you may write to, then run the same command.';
    throw new CrawlError('store', `cannot store ${name} in ${store?.root}: ${messageOf(error)}.\n${advice}`, {
      cause: error,
    });
  }

  return {
    name,
    // Items that wait for one silent host would fill any fixed number. The crawl's memory budget bounds them.
    concurrency: Infinity,
    async open() {
      if (store === undefined) return;
      await store.open().catch(explain);
      const [{ Collector }, kind] = await Promise.all([import('./collector.js'), loadKind(store)]);
      collector = new Collector(name, store, kind, options);
    },
    async process(item, context) {
      if (item[urlsField] === undefined) return true;
      if (collector === undefined) {
        if (!hasWarned)
          context.log.warn(`Items have ${urlsField}, but ${name}() has no store. Give it one, or set ${variable}.`);
        hasWarned = true;
        return true;
      }
      store?.serve(context);
      const pending: Promise<MediaResult | undefined>[] = [];
      for (const url of urlsIn(item, urlsField, context)) pending.push(collector.collect(url, item, context));
      const results = await Promise.all(pending).catch(explain);
      return { ...item, [resultsField]: results.filter((result) => result !== undefined) };
    },
    async close() {
      await collector?.close();
      store?.storage.close();
    },
  };
}

function rootOf(name: string, store: string): string {
  if (store.startsWith('file:///')) return fileURLToPath(store);
  if (isBucket(store)) parseBucket(store);
  else if (/^[a-z][\w+.-]+:\/\//i.test(store))
    throw usageError(`${name}() stores into a folder on disk or s3://, not into ${store}.`);
  return store;
}

/** The absolute URLs in a field that holds one or several. Blanks are what a selector that missed leaves. */
function urlsIn(item: Item, field: string, context: ItemContext): string[] {
  const value = item[field];
  const entries: unknown[] = value instanceof Set ? [...value] : [value].flat(2);
  return entries.flatMap((entry) => {
    const href = entry instanceof URL ? entry.href : (entry ?? '');
    const refuse = (url: string, message: string): [] => {
      context.fail({ kind: 'media', url, code: 'bad-url', message, referrer: context.url, field });
      return [];
    };
    if (typeof href !== 'string')
      return refuse(context.url ?? '', `${field} must hold URLs, not a value of type ${typeof href}`);
    if (href.trim() === '') return [];
    if (isDataUrl(href)) return href.trim();
    const url = context.resolve(href)?.split('#')[0];
    return url !== undefined && /^https?:/.test(url) ? url : refuse(href, 'not an http:, https: or data: URL');
  });
}
