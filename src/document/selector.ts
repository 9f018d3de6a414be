import { usageError } from '../model/errors.js';
import { describeKind } from '../model/json.js';
import { checkOptions, is } from '../model/options.js';
import { resolveUrl } from '../url/resolve.js';
import { buildTree } from './build.js';
import { checkCss, selectCss } from './css/select.js';
import { Document } from './document.js';
import { addressOf, baseAt } from './element-url.js';
import { onFirstUse } from './libraries.js';
import { throughTbody } from './missed-rows.js';
import { QueryCache } from './query-cache.js';
import { collapseSpace, readableText } from './readable-text.js';
import { globalRegex, matchesOf } from './regex.js';
import { serialize } from './serialize.js';
import type { XPathOptions } from './xpath/parse.js';

const xpathEngine = onFirstUse<typeof import('./xpath/select.js')>('./xpath/select.js');

/** What a selector holds: a node; an attribute of it (`attribute` from 0); or a plain `value`, such as XPath gives. */
export interface Selected {
  readonly document: Document;
  readonly node: number;
  readonly attribute: number;
  readonly value: string | undefined;
}

/**
 * One result of a query: an element, a text, an attribute or a plain value.
 *
 * @example
 * for (const post of page.css('.post')) console.log(post.text('h2'), post.attr('id'));
 */
export class Selector {
  readonly #document: Document;
  readonly #node: number;
  readonly #attribute: number;
  readonly #value: string | undefined;

  constructor(document: Document, node: number, attribute = -1, value?: string) {
    this.#document = document;
    this.#node = node;
    this.#attribute = attribute;
    this.#value = value;
  }

  /** Static, because the package exports only this class's instance type, and the tree must stay private. */
  static selected(of: Selector): Selected {
    return { document: of.#document, node: of.#node, attribute: of.#attribute, value: of.#value };
  }

  /** The matches of a CSS query in this element, which may itself be one. */
  css(query: string): SelectorList {
    const list = new SelectorList();
    if (!this.#isMarkup()) checkCss(query);
    else {
      const document = this.#document;
      for (const match of selectCss(document, this.#node, query)) {
        list[list.length] = new Selector(document, match.node, match.attribute);
      }
    }
    if (list.length === 0) this.#checkForMissedRows('css', query);
    return list;
  }

  /**
   * The results of an XPath 1.0 query from here. A string, number or boolean is one result, which `get()` gives.
   *
   * @example
   * row.xpath('td[@class = $kind]/text()', { variables: { kind: 'price' } }).get();
   */
  xpath(query: string, options?: XPathOptions): SelectorList {
    const list = new SelectorList();
    if (this.#value !== undefined) xpathEngine().checkXPath(query, options);
    else {
      xpathEngine().selectXPath(Selector.selected(this), query, options, (node, attribute, value) => {
        list[list.length] = new Selector(this.#document, node, attribute, value);
      });
    }
    if (list.length === 0) this.#checkForMissedRows('xpath', query, options);
    return list;
  }

  /** An element as markup; a text, an attribute or a value as it is. */
  get(): string {
    if (this.#value !== undefined) return this.#value;
    if (this.#attribute >= 0) return this.#document.attributeValue(this.#attribute);
    return this.#document.isText(this.#node) ? this.#document.text(this.#node) : serialize(this.#document, this.#node);
  }

  getAll(): string[] {
    return [this.get()];
  }

  /** Whether `get()` gives markup. False for a text, an attribute or a plain value. */
  get isElement(): boolean {
    return this.#isMarkup();
  }

  /** The text that a reader sees here, on one line; with a query, that of its first match. */
  text(): string;
  text(query: string): string | undefined;
  text(query?: string): string | undefined {
    if (query !== undefined) return this.css(query).text();
    return this.#isMarkup() ? readableText(this.#document, this.#node) : collapseSpace(this.#plainText());
  }

  attr(name: string): string | undefined {
    return this.#isMarkup() ? this.#document.attribute(this.#node, name) : undefined;
  }

  /** All of an element's attributes, by name. */
  attrs(): Record<string, string> {
    const document = this.#document;
    const attributes = this.#isMarkup() ? document.attributes(this.#node) : [];
    return Object.fromEntries(attributes.map((at) => [document.attributeName(at), document.attributeValue(at)]));
  }

  /** The absolute URL that this points to, if any; with a query, those of its matches. */
  urls(query?: string): string[] {
    if (query !== undefined) return this.css(query).urls();
    const address = this.#isMarkup() ? addressOf(this.#document, this.#node) : this.get();
    if (address === undefined || (address.trim() === '' && this.attr('href') === undefined)) return [];
    const url = resolveUrl(address, baseAt(this.#document, this.#node), this.#document.encoding);
    // With no page URL to resolve against, a relative address is still worth having.
    if (url === undefined) return this.#document.baseUrl === 'about:blank' ? [address.trim()] : [];
    return url.startsWith('javascript:') ? [] : [url];
  }

  /** Every match in what `get()` gives; if the regex has groups, every group of every match. */
  re(regex: RegExp | string): string[] {
    return SelectorList.prototype.re.call([this], regex);
  }

  reFirst(regex: RegExp | string): string | undefined {
    return SelectorList.prototype.reFirst.call([this], regex);
  }

  toString(): string {
    return this.get();
  }

  /** So that a selector put into an item by mistake is written as its value, not as `{}`. */
  toJSON(): string {
    return this.get();
  }

  [Symbol.for('nodejs.util.inspect.custom')](): string {
    const value = this.get();
    return `Selector(${JSON.stringify(value.length > 70 ? `${value.slice(0, 70)}…` : value)})`;
  }

  #checkForMissedRows(language: 'css' | 'xpath', query: string, options?: XPathOptions): void {
    const { onMissedRows } = this.#document;
    const mended = onMissedRows && throughTbody(language, query);
    // A query that has been mended has no step left to mend, so this ends.
    if (mended !== undefined && this[language](mended, options).length > 0) onMissedRows!(query, mended);
  }

  #isMarkup(): boolean {
    return (
      this.#value === undefined && this.#attribute < 0 && (this.#node === 0 || this.#document.isElement(this.#node))
    );
  }

  #plainText(): string {
    return this.#value === undefined && this.#attribute < 0 ? this.#document.text(this.#node) : this.get();
  }
}

/**
 * The results of a query, in document order: an array with the methods of a {@link Selector}.
 *
 * @example
 * const tags = page.css('.post').css('.tag::text').getAll();
 */
export class SelectorList extends Array<Selector> {
  /** `map` and its kin give plain arrays. With a getter here, V8 would try in vain, without end, to optimise each query. */
  static override readonly [Symbol.species]: ArrayConstructor = Array;

  /** The matches in each of these, one after another. */
  css(query: string): SelectorList {
    if (this.length === 0) checkCss(query);
    const list = new SelectorList();
    for (const each of this) for (const match of each.css(query)) list[list.length] = match;
    return list;
  }

  /** The results from each of these, one after another. */
  xpath(query: string, options?: XPathOptions): SelectorList {
    if (this.length === 0) xpathEngine().checkXPath(query, options);
    const list = new SelectorList();
    for (const each of this) for (const result of each.xpath(query, options)) list[list.length] = result;
    return list;
  }

  /** The first result as a string, or `fallback` if there is none. */
  get(): string | undefined;
  get<Fallback>(fallback: Fallback): string | Fallback;
  get(fallback?: unknown): unknown {
    return this.length === 0 ? fallback : this[0]!.get();
  }

  getAll(): string[] {
    const values: string[] = [];
    for (const each of this) values.push(each.get());
    return values;
  }

  /** The readable text of the first result; with a query, that of its first match. */
  text(query?: string): string | undefined {
    return (query === undefined ? this : this.css(query))[0]?.text();
  }

  /** The readable text of each result. */
  texts(): string[] {
    return Array.from(this, (each) => each.text());
  }

  /** An attribute of the first result. */
  attr(name: string): string | undefined {
    return this[0]?.attr(name);
  }

  /** The absolute URLs that the results point to; with a query, those of its matches. */
  urls(query?: string): string[] {
    return this.flatMap((each) => each.urls(query));
  }

  re(regex: RegExp | string): string[] {
    const pattern = globalRegex(regex);
    return this.flatMap((each) => [...matchesOf(pattern, each.get())]);
  }

  reFirst(regex: RegExp | string): string | undefined {
    const pattern = globalRegex(regex);
    for (const each of this) for (const match of matchesOf(pattern, each.get())) return match;
    return undefined;
  }
}

const listOf = (results: readonly Selector[]): SelectorList => SelectorList.from(results) as SelectorList;

/** The selector of a whole document, which remembers the results of queries that a loop repeats. */
class RootSelector extends Selector {
  readonly #queries = new QueryCache<Selector>();

  override css(query: string): SelectorList {
    return this.#queries.get(`css ${query}`, () => super.css(query), listOf);
  }

  override xpath(query: string, options?: XPathOptions): SelectorList {
    if (options !== undefined) return super.xpath(query, options);
    return this.#queries.get(`xpath ${query}`, () => super.xpath(query), listOf);
  }
}

/** The options of `selector()`. */
export interface SelectorOptions {
  /** What `urls()` resolves against. */
  url?: string | undefined;
  /** `html` unless given. */
  type?: 'html' | 'xml' | undefined;
}

/**
 * Parses markup for queries, without a crawl.
 *
 * @example
 * selector('<ul><li>a<li>b</ul>').css('li::text').getAll(); // ['a', 'b']
 */
export function selector(markup: string, options: SelectorOptions = {}): Selector {
  if (typeof markup !== 'string') throw usageError(`selector() takes a string, not ${describeKind(markup)}.`);
  const absolute = {
    wanted: 'an absolute URL',
    accepts: (url: unknown) => typeof url === 'string' && URL.canParse(url),
  };
  checkOptions('selector()', options, { url: absolute, type: is.oneOf('html', 'xml') });
  const body = Buffer.from(markup);
  const url = options.url === undefined ? undefined : new URL(options.url).href;
  return rootSelector(new Document(buildTree(body, 'utf-8', options.type ?? 'html'), body, { url }));
}

/** As in Scrapy, queries on a page start from its outermost element. */
export function rootSelector(document: Document): Selector {
  return new RootSelector(document, document.root);
}
