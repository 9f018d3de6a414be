import { availableParallelism } from 'node:os';
import { serialize } from 'node:v8';
import { type CrawlOptions, defineSpider, type Item, type Page, parseDate, type Spider, usageError } from '../index.js';
import { isObject } from './field-path.js';
import { isMarkupQuery, type Query, readQuery, type Scope, scopeOf } from './field-queries.js';
import { type Field, readField } from './fields.js';
import type { CrawlFlags } from './flags/crawl-flags.js';
import { readFlag } from './flags/values.js';

/** The spider that the flags describe. */
export interface NoCode {
  spider: Spider;
  options: CrawlOptions;
  /** Why pages gave no items, if the flags are the reason. */
  whyNoItems(): string | undefined;
  optionalFields: readonly string[];
}

/** Without a `<title>` in the head, the first one may be the label of an icon. */
const TITLE: Field = {
  name: 'title',
  source: 'css',
  read: ({ page }) => page.text('head > title') ?? page.text('title:not(svg title)') ?? null,
};
const TEXT: Field = { name: 'text', source: 'css', read: ({ element }) => element!.text() };
/** What `--article` gives only for a page that states it. */
const ARTICLE_DETAILS = ['authors', 'published', 'modified', 'siteName', 'language', 'image'];

export function noCodeSpider(flags: Partial<CrawlFlags>, followsLinks: boolean, isParallel = false): NoCode {
  const { allow, deny, itemUrl, markdown, article, locale, timeZone } = flags;
  if (locale !== undefined) readFlag('--locale', () => parseDate('', { locale }), locale);
  if (timeZone !== undefined) readFlag('--time-zone', () => parseDate('', { timeZone }), timeZone);
  const each = flags.each === undefined ? undefined : readFlag('--each', (text) => readQuery(text), flags.each);
  const given = flags.field?.map((text) =>
    readFlag('--field', () => readField(text, each, { locale, timeZone }), text),
  );
  const fields = given ?? (each === undefined ? (article ? [] : [TITLE]) : isMarkupQuery(each) ? [TEXT] : []);
  const names = [...fields.map(({ name }) => name), ...(markdown ? ['markdown'] : [])];
  const repeated = names.find((name, index) => names.indexOf(name) !== index);
  if (repeated !== undefined) throw usageError(`--field: there are two fields named "${repeated}".`);
  const sources = new Set((each === undefined ? fields : [each]).map(({ source }) => source));
  const skipped = { otherType: 0, otherUrl: 0, noMatch: 0 };

  function isWanted({ page, once }: Scope): boolean {
    if (sources.has('json')) return holdsJson(page, once);
    // A feed that a site links to is no page of the site, unless --each finds entries in it.
    if (page.isXml) return each !== undefined || (given !== undefined && page.depth === 0);
    return page.isHtml || (sources.has('js') && /script/.test(page.headers['content-type'] ?? ''));
  }

  function itemOf(scope: Scope): Item {
    const item: Item = { url: scope.page.url };
    for (const field of fields) item[field.name] = field.read(scope);
    if (fields.length > 0 || scope.row === undefined) return item;
    const { value } = scope.row;
    return { ...item, ...(isObject(value) && !Array.isArray(value) ? value : { value }) };
  }

  function parse(page: Page): Item[] {
    if (itemUrl?.some((pattern) => pattern.test(page.url)) === false) return skip('otherUrl');
    const scope = scopeOf(page);
    if (!isWanted(scope)) return skip('otherType');
    const items = (each === undefined ? [scope] : matchesOf(each, scope)).map(itemOf);
    if (items.length === 0) return skip('noMatch');
    const found = article && page.isHtml ? page.article() : undefined;
    const text = markdown && page.isHtml ? (found?.markdown ?? page.markdown()) : null;
    for (const item of items) {
      for (const [name, value] of Object.entries(found ?? {})) if (!Object.hasOwn(item, name)) item[name] = value;
      if (markdown) item.markdown = text;
      if (page.request.data !== undefined) addColumns(item, page.request.data as Item);
    }
    return items;
  }

  function skip(reason: keyof typeof skipped): Item[] {
    skipped[reason]++;
    return [];
  }

  const query = serialize([flags, followsLinks]).toString('base64url');
  const module = new URL(`no-code-thread.js?${query}`, import.meta.url);
  // On two cores, parsing alone keeps the second one busy, and light fields cost less than their way back would.
  const gainsFromThreads = isParallel || markdown || article || availableParallelism() > 2;
  return {
    options: {
      parallel: gainsFromThreads ? { module, stateless: !isParallel } : undefined,
      // Servers label JSON as anything.
      textOnly: !sources.has('json'),
    },
    spider: defineSpider({
      rules: followsLinks ? [{ allow, deny, callback: 'parse', follow: true }] : [],
      sitemap: { rules: [{ allow, deny }] },
      parse,
    }),
    optionalFields: article ? ARTICLE_DETAILS.filter((name) => !names.includes(name)) : [],
    whyNoItems() {
      if (skipped.noMatch > 0)
        return `--each '${flags.each}' matched nothing on any page. Try it in crawlpipe shell URL; a page that scripts draw needs --render.`;
      if (skipped.otherType === 0) return skipped.otherUrl > 0 ? 'No URL matched --item-url.' : undefined;
      if (sources.has('json')) return 'No response was JSON. For data inside a page, use jsonld:, microdata: or js:.';
      return 'No response was HTML. For JSON, give a path such as --each json:items; for a feed, --each item.';
    },
  };
}

/** Servers label JSON as anything. What is labelled so, or looks so, and cannot be read fails its page. */
function holdsJson(page: Page, once: Scope['once']): boolean {
  const type = page.headers['content-type'] ?? '';
  if (page.body.length === 0 || /^(?:image|audio|video|font)\//.test(type)) return false;
  try {
    once('json', () => page.json());
    return true;
  } catch (error) {
    if (/json/i.test(type) || /^\s*\[?\s*\{\s*"/.test(page.html)) throw error;
    return false;
  }
}

function matchesOf(each: Query, scope: Scope): Scope[] {
  if (isMarkupQuery(each)) return each.find(scope).map((element) => ({ ...scope, element }));
  return each
    .find(scope)
    .flat()
    .filter((value) => value !== null)
    .map((value) => ({ ...scope, row: { value } }));
}

/** Adds the other columns of the page's row in `-i`. One whose name a field has taken is kept as `input_<name>`. */
function addColumns(item: Item, columns: Item): void {
  for (const [column, value] of Object.entries(columns)) {
    let name = column;
    while (Object.hasOwn(item, name) || name === '__proto__') name = `input_${name}`;
    item[name] = value;
  }
}
