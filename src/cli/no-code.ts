import { defineSpider, type Item, type Page, type Selector, type Spider, usageError } from '../index.js';
import type { Field } from './fields.js';
import type { CrawlFlags } from './flags/crawl-flags.js';

/** The spider that the flags describe. */
export interface NoCode {
  spider: Spider;
  /** Why pages gave no items, if the flags are the reason. */
  whyNoItems(): string | undefined;
}

/** Without a `<title>` in the head, the first one may be the label of an icon. */
const TITLE: Field = {
  name: 'title',
  read: (page) => page.text('head > title') ?? page.text('title:not(svg title)') ?? null,
};
const TEXT: Field = { name: 'text', read: (match) => (match as Selector).text() };

export function noCodeSpider(flags: CrawlFlags, followsLinks: boolean): NoCode {
  const { allow, deny, itemUrl, each, markdown } = flags;
  const fields = flags.field ?? [each === undefined ? TITLE : TEXT];
  const names = [...fields.map(({ name }) => name), ...(markdown ? ['markdown'] : [])];
  const repeated = names.find((name, index) => names.indexOf(name) !== index);
  if (repeated !== undefined) throw usageError(`--field: there are two fields named "${repeated}".`);
  const skipped = { notHtml: 0, otherUrl: 0, noMatch: 0 };

  function itemOf(page: Page, scope: Page | Selector): Item {
    const item: Item = { url: page.url };
    for (const field of fields) item[field.name] = field.read(scope);
    return item;
  }

  function parse(page: Page): Item[] {
    if (!page.isHtml) return skip('notHtml');
    if (itemUrl?.some((pattern) => pattern.test(page.url)) === false) return skip('otherUrl');
    const items = each === undefined ? [itemOf(page, page)] : page.css(each).map((match) => itemOf(page, match));
    if (items.length === 0) return skip('noMatch');
    const text = markdown && page.markdown();
    for (const item of items) {
      if (markdown) item.markdown = text;
      if (page.request.data !== undefined) addColumns(item, page.request.data as Item);
    }
    return items;
  }

  function skip(reason: keyof typeof skipped): Item[] {
    skipped[reason]++;
    return [];
  }

  return {
    spider: defineSpider({
      rules: followsLinks ? [{ allow, deny, callback: 'parse', follow: true }] : [],
      sitemap: { rules: [{ allow, deny }] },
      parse,
    }),
    whyNoItems() {
      if (skipped.noMatch > 0)
        return `--each '${each}' matched nothing on any page. Try it in crawlpipe shell URL; a page that scripts draw needs --render.`;
      if (skipped.otherUrl > 0) return 'No URL matched --item-url.';
      return skipped.notHtml > 0 ? 'No response was HTML. To read JSON or XML, write a spider.' : undefined;
    },
  };
}

/** Adds the other columns of the page's row in `-i`. One whose name a field has taken is kept as `input_<name>`. */
function addColumns(item: Item, columns: Item): void {
  for (const [column, value] of Object.entries(columns)) {
    let name = column;
    while (Object.hasOwn(item, name) || name === '__proto__') name = `input_${name}`;
    item[name] = value;
  }
}
