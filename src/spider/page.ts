import type { Article, MarkdownOptions } from '../content/article/article.js';
import type { TableOptions } from '../content/table.js';
import { buildTree } from '../document/build.js';
import { type Content, contentOf } from '../document/content.js';
import { Document } from '../document/document.js';
import type { FormFields, SubmitOptions } from '../document/form.js';
import {
  policyFor,
  policyOfElement,
  type ReferrerPolicies,
  referrerPoliciesOf,
} from '../document/referrer-policies.js';
import { rootSelector, Selector, type SelectorList } from '../document/selector.js';
import type { XPathOptions } from '../document/xpath/parse.js';
import { messageOf, PageError, usageError } from '../model/errors.js';
import { describeKind, type Json } from '../model/json.js';
import { type Logger, stderrLogger } from '../model/logger.js';
import { checkOptions, is } from '../model/options.js';
import { type ReferrerPolicy, Request } from '../model/request.js';
import { type FetchedJson, Response, type ResponseHeaders } from '../model/response.js';
import type { State } from '../model/state.js';
import { stateOver } from '../model/state-view.js';
import { addCount, type Counts } from '../model/stats.js';
import { isHttp, withoutFragment } from '../url/parts.js';
import { resolveUrl } from '../url/resolve.js';
import { splitRoute, withoutAnchor } from '../url/route.js';
import * as lazy from './lazy-modules.js';
import { fieldsOf, headersOf, type Made, type RequestOptions } from './request.js';
import { Directive } from './directive.js';
import { warnOnce } from './warn-once.js';

/** What `page.data` is, unless a callback says more: `*article(page: Page<{ from: string }>)`. */
export type PageData = Readonly<Record<string, Json | undefined>>;

/** A spider's arguments: the `args` option, or `-a name=value`. */
export type SpiderArgs = Readonly<Record<string, string | undefined>>;

/** What the stages have found out so far. A page works out the rest when it is asked. */
export interface PageParts {
  request: Request;
  response: Response | undefined;
  content?: Content | undefined;
  document?: Document | undefined;
  error?: PageError | undefined;
  args: SpiderArgs;
  log?: Logger | undefined;
  /** Where `count()` adds up. */
  counts?: Counts | undefined;
  state?: (() => State) | undefined;
}

type Name = string | undefined;

const NO_DATA: PageData = Object.freeze({});
const BAD_JSON_LD = 'bad-json-ld';

/**
 * A fetched page, as a callback sees it.
 *
 * @example
 * function* article(page: Page) {
 *   yield { title: page.text('h1'), tags: page.css('.tag::text').getAll() };
 *   yield* page.followAll('a.related', { callback: 'article' });
 * }
 */
export class Page<Data = PageData> {
  readonly request: Request;
  /** For an errback whose request got no answer, it has status 0 and no body. */
  readonly response: Response;
  /** The final URL, after redirects. */
  readonly url: string;
  /** What the request carried. */
  readonly data: Data;
  readonly args: SpiderArgs;
  /** In an errback: why the request failed. */
  readonly error: PageError | undefined;
  /** The crawl's logger. */
  readonly log: Logger;
  readonly #counts: Counts;
  readonly #crawlState: (() => State) | undefined;
  #state: State | undefined;
  #content: Content | undefined;
  #document: Document | undefined;
  #root: Selector | undefined;
  /** `null` until they have been read. */
  #policies: ReferrerPolicies | undefined | null = null;

  /** @internal */
  constructor({
    request,
    response,
    content,
    document,
    error,
    args,
    log = stderrLogger,
    counts = {},
    state,
  }: PageParts) {
    this.request = request;
    this.response = response ?? error?.response ?? new Response({ request, status: 0 });
    this.url = this.response.url;
    this.data = (request.data === undefined ? NO_DATA : structuredClone(request.data)) as Data;
    this.args = args;
    this.error = error;
    this.log = log;
    this.#counts = counts;
    this.#crawlState = state;
    this.#content = content;
    this.#document = document;
  }

  get status(): number {
    return this.response.status;
  }

  get headers(): ResponseHeaders {
    return this.response.headers;
  }

  get body(): Buffer {
    return this.response.body;
  }

  get fetchedAt(): Date {
    return this.response.fetchedAt;
  }

  /** Links between a start page and this one. */
  get depth(): number {
    return this.request.depth;
  }

  /** The body as text, whatever its type. */
  get html(): string {
    return this.content.text();
  }

  /** The charset's name in the Encoding Standard, in lower case. */
  get encoding(): string {
    return this.content.encoding;
  }

  get isHtml(): boolean {
    return this.content.kind === 'html';
  }

  get isXml(): boolean {
    return this.content.kind === 'xml';
  }

  /** @internal */
  get content(): Content {
    return (this.#content ??= contentOf(this.response));
  }

  /** @internal Text that is served as another type is read as HTML when it is queried; binary data is empty. */
  get document(): Document {
    if (this.#document !== undefined) return this.#document;
    const { kind, syntax, encoding } = this.content;
    const body = kind === 'binary' ? Buffer.alloc(0) : this.body;
    const tree = buildTree(body, encoding, syntax);
    return (this.#document = new Document(tree, body, { url: this.url, encoding }));
  }

  /** @internal */
  get referrerPolicies(): ReferrerPolicies | undefined {
    if (this.#policies === null)
      this.#policies = referrerPoliciesOf(this.headers, this.isHtml ? this.document : undefined);
    return this.#policies;
  }

  /** The body as JSON or JSONP. An integer that a number cannot hold is a string. The type is taken on trust. */
  json<T = unknown>(): T {
    try {
      return lazy.json().parseJsonBody(this.html) as T;
    } catch (cause) {
      if (cause instanceof PageError) throw cause;
      throw new SyntaxError(
        `the body (${this.headers['content-type'] ?? 'no type'}) is not JSON: ${messageOf(cause)}`,
        { cause },
      );
    }
  }

  /**
   * The JSON answers that a rendered page's scripts fetched, in the order in which they came. With `match`, only those
   * whose URL has that text or pattern in it. The type is taken on trust.
   *
   * @example
   * for (const { data } of page.fetchedJson<{ lamps: object[] }>('/api/lamps')) yield* data.lamps;
   */
  fetchedJson<T = unknown>(match: string | RegExp = ''): FetchedJson<T>[] {
    const isWanted = (url: string): boolean =>
      typeof match === 'string' ? url.includes(match) : url.search(match) >= 0;
    return this.response.fetchedJson.filter(({ url }) => isWanted(url)) as FetchedJson<T>[];
  }

  css(query: string): SelectorList {
    return this.#selector.css(query);
  }

  xpath(query: string, options?: XPathOptions): SelectorList {
    return this.#selector.xpath(query, options);
  }

  /** The things that the page describes in JSON-LD, lists and graphs flattened. */
  jsonLd(): Json[] {
    const isFirstCall = this.#counts[BAD_JSON_LD] === undefined;
    return lazy.jsonLd().jsonLdOf(this.document, (reason) => {
      if (isFirstCall) this.count(BAD_JSON_LD);
      const message = `Skipped a JSON-LD block on ${this.url}: ${reason}. All such blocks are counted as ${BAD_JSON_LD}.`;
      warnOnce(this.log, BAD_JSON_LD, message);
    });
  }

  /** The things that the page describes with `itemscope` and `itemprop`, in the shape of `jsonLd()`. */
  microdata(): Json[] {
    return lazy.microdata().microdataOf(this.document);
  }

  /**
   * The literal that a script assigns to `name`, or the JSON in the script with that id. No code is run.
   *
   * @example
   * const state = page.scriptData<{ shop: { name: string } }>('window.__STATE__');
   */
  scriptData<T = unknown>(name: string): T | undefined {
    const isScript = this.content.kind === 'text' && !/^\s*</.test(this.html);
    const { assignedIn, scriptDataOf } = lazy.scriptData();
    return (isScript ? assignedIn([this.html], name) : scriptDataOf(this.document, name)) as T | undefined;
  }

  /**
   * The rows of the first table that matches, or is inside the first match, as objects by header.
   *
   * @example
   * yield* page.table('#prices'); // { Name: 'Lamp', Price: '$5' }, …
   */
  table(query: string | Selector | SelectorList = 'table', options: TableOptions = {}): Record<string, string>[] {
    const match = this.#firstMatch(query);
    return lazy.table().tableOf(match && Selector.selected(match), options);
  }

  /** The `<meta>` tags by name or property, in lower case: `description`, `og:title`. With `all`, each has a list. */
  meta(options?: { all?: false }): Record<string, string>;
  meta(options: { all: true }): Record<string, string[]>;
  meta(options: { all?: boolean } = {}): Record<string, string | string[]> {
    checkOptions('meta()', options, { all: is.boolean });
    return options.all ? lazy.meta().allMetaOf(this.document) : lazy.meta().metaOf(this.document);
  }

  /**
   * The main text, with its title, authors and dates, found without selectors.
   *
   * @example
   * yield { url: page.url, ...page.article() };
   */
  article(): Article {
    return lazy.article().articleOf(this.document);
  }

  /** The title and the main text as Markdown, without navigation; with `{ whole: true }`, the whole body. */
  markdown(options: MarkdownOptions = {}): string {
    return lazy.article().markdownOf(this.document, options);
  }

  /** The text that a reader sees in the first match, on one line. */
  text(query: string): string | undefined {
    return this.css(query).text();
  }

  /** The absolute URLs of the matches: an `href`, or an image's real source. */
  urls(query: string): string[] {
    return this.css(query).urls();
  }

  /** Makes a link on this page absolute, without its fragment. `undefined` if it is no HTTP URL. */
  resolve(href: string): string | undefined {
    const url = this.resolveWithRoute(href);
    return url && withoutFragment(url);
  }

  /** @internal Like `resolve`, but a fragment stays if it is a route. */
  resolveWithRoute(href: string): string | undefined {
    const url = this.isHtml ? this.document.resolve(href) : resolveUrl(href, this.url, this.encoding);
    return url !== undefined && isHttp(url) ? withoutAnchor(url) : undefined;
  }

  /** A request for a link: an absolute or relative URL, or a selected element that has one. */
  follow<const Callback extends Name = undefined, Carried = undefined, const Errback extends Name = undefined>(
    link: string | URL | Selector | { url: string },
    options?: RequestOptions<Callback, Carried, Errback>,
  ): Made<Callback, Carried, Errback> {
    const href = hrefOf(link);
    const url = href === undefined ? undefined : this.resolveWithRoute(href);
    if (url === undefined)
      throw usageError(
        `follow() needs an HTTP link, and was given ${href === undefined ? describeKind(link) : JSON.stringify(href)}.`,
      );
    return this.#requestFor(url, options);
  }

  /** Requests for the links that a CSS query matches, or for a list of links. Those that are not HTTP are left out. */
  followAll<const Callback extends Name = undefined, Carried = undefined, const Errback extends Name = undefined>(
    links: string | Iterable<string | URL | Selector | { url: string }>,
    options?: RequestOptions<Callback, Carried, Errback>,
  ): Made<Callback, Carried, Errback>[] {
    const hrefs = typeof links === 'string' ? this.urls(links) : [...links].flatMap((link) => hrefOf(link) ?? []);
    const urls = new Set(hrefs.flatMap((href) => this.resolveWithRoute(href) ?? []));
    return [...urls].map((url) => this.#requestFor(url, options));
  }

  /** The request that a browser sends for a form, given as a CSS query or a selected element, with `fields` filled in. */
  submit<const Callback extends Name = undefined, Carried = undefined, const Errback extends Name = undefined>(
    form: string | Selector | SelectorList = 'form',
    fields: FormFields = {},
    {
      button,
      ...options
    }: Omit<RequestOptions<Callback, Carried, Errback>, 'body' | 'json' | 'form'> & SubmitOptions = {},
  ): Made<Callback, Carried, Errback> {
    const match = this.#firstMatch(form);
    if (match === undefined) throw usageError(`submit() found no form: nothing matches "${String(form)}".`);
    // The form may come from markup inside a JSON answer, and so from another document than this page's.
    const { document, node } = Selector.selected(match);
    const { url, headers, body, method } = lazy.forms().submission(document, node, fields, {
      button,
      method: options.method,
      pageUrl: this.url,
    });
    const sent = {
      body,
      // A form's tokens belong to the session that fetched it.
      jar: this.response.request.jar,
      ...options,
      method: options.method ?? method,
      headers: { ...headers, ...headersOf(options) },
    };
    return this.#requestFor(url, sent, policyOfElement(document, node));
  }

  /** Values that the job keeps, committed with this page. A page outside a crawl has an empty state of its own. */
  get state(): State {
    return (this.#state ??= this.#crawlState?.() ?? stateOver(new Map<string, string>()));
  }

  /** Adds to a counter in `stats.counts`. It is committed with the page, so a page that is replayed counts once. */
  count(name: string, amount = 1): void {
    addCount(this.#counts, name, amount);
  }

  /** Yield this to fetch the page again, as for a captcha. What the callback had yielded is discarded. */
  retry(reason = 'no reason given'): Directive {
    return new Directive('retry', reason);
  }

  /** Yield this to end the crawl, once the pages in flight are done. */
  stop(reason = 'stopped'): Directive {
    return new Directive('stop', reason);
  }

  #firstMatch(query: string | Selector | SelectorList): Selector | undefined {
    return query instanceof Selector ? query : (typeof query === 'string' ? this.css(query) : query)[0];
  }

  get #selector(): Selector {
    if (this.#root !== undefined) return this.#root;
    this.document.onMissedRows = (query, mended) => {
      this.count('rows-in-tbody');
      warnOnce(this.log, query, `"${query}" finds nothing, since a table's rows are in its tbody. Write "${mended}".`);
    };
    return (this.#root = rootSelector(this.document));
  }

  #requestFor<Callback, Carried, Errback>(
    url: string,
    options: RequestOptions | undefined,
    ownPolicy?: ReferrerPolicy,
  ): Request<Callback, Carried, Errback> {
    const fields = options === undefined ? splitRoute(url) : fieldsOf(url, options, this.encoding);
    return new Request({
      ...fields,
      jar: options?.jar ?? this.request.jar,
      depth: this.depth + 1,
      referrer: this.url,
      referrerPolicy: ownPolicy ?? policyFor(this.referrerPolicies, fields.url),
    });
  }
}

function hrefOf(link: unknown): string | undefined {
  if (typeof link === 'string' || link instanceof URL) return String(link);
  const { url, urls } = Object(link) as Partial<Selector & { url: string }>;
  return url ?? urls?.call(link)[0];
}
