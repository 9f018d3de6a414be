import type { StandardSchemaV1 } from '@standard-schema/spec';
import { type PageError, usageError } from '../model/errors.js';
import { type Checks, checkOptions, is, suggest } from '../model/options.js';
import type { Request } from '../model/request.js';
import type { Item } from '../model/sink.js';
import { checkCrawlOptions, type CrawlOptions, type Listeners } from './options.js';
import type { Page, SpiderArgs } from './page.js';
import { type Rule, Rules } from './rules.js';
import { type SitemapOptions, Sitemaps } from './sitemaps.js';
import type { CallbackProblems, ItemsOf, Refuse, RequestProblems, RuleProblems, StageProblems } from './types.js';

/** A generator, an async generator, or a function that returns values. As an errback it also gets the error. */
export type Callback = (page: Page, error: PageError) => unknown;

type Many<T> = Iterable<T> | AsyncIterable<T>;

/** URLs or `request()` values, read lazily. */
export type StartUrls<Start = Request> = Many<string | URL | Start>;

/** What the `setup` hook works with. */
export interface Setup<Account = unknown> {
  /** Fetches at once, with the crawl's cookies and middleware. Rejects unless the status is accepted. */
  fetch(this: void, target: string | URL | Request): Promise<Page>;
  readonly args: SpiderArgs;
  /** The one of the spider's `accounts` to log in. */
  readonly account: Account;
}

/**
 * Wraps every callback: `next(page)` gives the items and requests that come out, and throws what the callback throws.
 *
 * @example
 * const stamp: SpiderMiddleware = async function* (page, next) {
 *   for await (const value of next(page)) yield value instanceof Request ? value : { ...value, source: page.url };
 * };
 */
export type SpiderMiddleware = (page: Page, next: (page: Page) => AsyncIterable<object>) => unknown;

interface Basics<T = Item, Account = unknown> {
  name?: string;
  /** The domains, with their subdomains, that rules and `follow` stay on. */
  allowedDomains?: readonly string[];
  /** Sitemaps, sitemap indexes or robots.txt files to start from. */
  sitemapUrls?: readonly string[];
  /** Runs before each start and resume, and after a refusal, for logging in. Its requests are never stored. */
  setup?(setup: Setup<NoInfer<Account>>): unknown;
  /** Your accounts at a site, as JSON values. Each has its own cookies and proxy, and `setup` runs for each. */
  accounts?: readonly Account[];
  /** True for a refusal that came as a normal page. It reaches no callback, and its request is tried again later. */
  blocked?(page: Page): boolean | Promise<boolean>;
  middleware?: readonly SpiderMiddleware[];
  on?: Listeners<T>;
  /** Any crawl option. The caller's options and the command's flags win. */
  settings?: CrawlOptions<T>;
}

/** A checked spider, whose items are of type `T`. */
export interface Spider<T = Item> extends Basics {
  startUrls?: StartUrls | ((args: SpiderArgs) => StartUrls | Promise<StartUrls>);
  sitemap?: SitemapOptions;
  rules?: readonly Rule[];
  parse?: Callback;
  callbacks?: Readonly<Record<string, Callback>>;
  schema?: StandardSchemaV1;
  /** Only a type: it is never set. */
  readonly item?: T;
}

/** `Callback` types an unannotated `page`, and the other member admits a page with data of its own type. */
type AnyCallback = Callback | CallableFunction;
type Name<Names> = NoInfer<Names | 'parse'>;

/**
 * Its own stages and listeners get the schema's items, or else the type `Own` that they declare. The callbacks' items
 * are inferred too late to type them. `Names` is inferred apart, because a missing `Callbacks` seems to have every name.
 */
interface Definition<Parse, Callbacks, Names extends string, Schema, Own, Start, Taken, Account> extends Basics<
  Schema extends StandardSchemaV1 ? NoInfer<StandardSchemaV1.InferOutput<Schema>> : Own,
  Account
> {
  /** A function is given the spider's arguments. */
  startUrls?: StartUrls<Start> | ((args: SpiderArgs) => StartUrls<Start> | Promise<StartUrls<Start>>);
  sitemap?: SitemapOptions<Name<Names>>;
  rules?: Taken & readonly Rule<Name<Names>>[];
  /** Gets the start pages, and the pages of requests that name no callback. */
  parse?: Parse;
  callbacks?: Callbacks & Record<Names, unknown>;
  /** A Standard Schema (zod, valibot, …) that gives the items their type and validates each. */
  schema?: Schema;
}

type Produced<Callbacks, Schema> = Schema extends StandardSchemaV1
  ? StandardSchemaV1.InferOutput<Schema>
  : [ItemsOf<Callbacks>] extends [never]
    ? Item
    : ItemsOf<Callbacks>;

const isMany = (value: unknown): boolean =>
  typeof value === 'object' && value !== null && (Symbol.iterator in value || Symbol.asyncIterator in value);

const CHECKS: Checks<Omit<Spider, 'item'>> = {
  name: is.string,
  startUrls: is.either({ wanted: 'a list of URLs, or another iterable', accepts: isMany }, is.function),
  allowedDomains: is.listOf(is.string),
  sitemapUrls: is.listOf(is.string),
  sitemap: is.object,
  rules: is.listOf(is.object),
  parse: is.function,
  callbacks: {
    wanted: 'an object of functions',
    accepts: (value) => is.listOf(is.function).accepts(Object.values(value ?? 0)),
  },
  schema: { wanted: 'a Standard Schema', accepts: (value) => '~standard' in Object(value) },
  setup: is.function,
  accounts: { wanted: 'a list of at least one account', accepts: (value) => Array.isArray(value) && value.length > 0 },
  blocked: is.function,
  middleware: is.listOf(is.function),
  on: is.object,
  settings: is.object,
};

/**
 * Checks a spider, and infers the type of its items. A wrong callback name or wrong `data` is a type error.
 *
 * @example
 * export default defineSpider({
 *   startUrls: ['https://blog.example/'],
 *   rules: [{ allow: /\/page\/\d+/ }, { restrictCss: '.post', callback: 'article' }],
 *   callbacks: { article: (page) => ({ title: page.text('h1') }) },
 * });
 */
export function defineSpider<
  Parse extends AnyCallback,
  Callbacks extends Record<string, AnyCallback>,
  Schema extends StandardSchemaV1 | undefined = undefined,
  Start extends Request = Request,
  const Taken extends readonly unknown[] = readonly unknown[],
  Names extends string = never,
  Own = Item,
  Account = undefined,
>(
  // Checked through `this`, because on the definition itself the check would feed back into its callbacks' types.
  this: Refuse<
    | CallbackProblems<Parse | Callbacks[keyof Callbacks], Pick<Callbacks, Names>, Schema>
    | RequestProblems<Start, Pick<Callbacks, Names>>
    | StageProblems<ItemsOf<Parse | Callbacks[keyof Callbacks]>, Schema, Own>
    | RuleProblems<Taken[number], Callbacks>
  >,
  definition: Definition<Parse, Callbacks, Names, Schema, Own, Start, Taken, Account>,
): Spider<Produced<Parse | Callbacks[keyof Callbacks], Schema>> {
  checkSpider(definition as Spider);
  return definition as Spider<never>;
}

/**
 * Whether `value` is meant as a spider, and not as start URLs. It does not check the spider.
 *
 * @example
 * if (!isSpider(module.default)) throw new Error('The file must export a spider.');
 */
export function isSpider(value: unknown): value is Spider {
  return is.object.accepts(value) && !isMany(value) && Object.keys(value as object).some((key) => key in CHECKS);
}

/** Throws a usage error for anything wrong with `spider`, and returns its compiled parts. */
export function checkSpider(spider: Spider<unknown>): { rules: Rules; sitemaps: Sitemaps } {
  checkOptions(spider.name ? `The spider "${spider.name}"` : 'The spider', spider, CHECKS);
  checkCrawlOptions(spider.settings ?? {}, "The spider's settings");
  checkCrawlOptions({ on: spider.on }, 'The spider');
  for (const rule of [...(spider.rules ?? []), ...(spider.sitemap?.rules ?? [])]) checkNames(spider, rule);
  return {
    rules: new Rules(spider.rules ?? []),
    sitemaps: new Sitemaps(spider.sitemap ?? {}, spider.rules ?? [], spider.sitemapUrls ?? []),
  };
}

export function callbackOf(spider: Spider<unknown>, name: string): Callback | undefined {
  if (spider.callbacks !== undefined && Object.hasOwn(spider.callbacks, name)) return spider.callbacks[name];
  return name === 'parse' ? spider.parse : undefined;
}

/** Throws a usage error unless the spider has the callback and the errback that are named. */
export function checkNames(
  spider: Spider<unknown>,
  named: { callback?: string | undefined; errback?: string | undefined },
): void {
  checkName(spider, named.callback);
  checkName(spider, named.errback);
}

function checkName(spider: Spider<unknown>, name: string | undefined): void {
  if (name === undefined || callbackOf(spider, name) !== undefined) return;
  const known = [...(spider.parse ? ['parse'] : []), ...Object.keys(spider.callbacks ?? {})];
  if (typeof name !== 'string') throw usageError("A callback is given by its name, as in callback: 'article'.");
  throw usageError(
    `The spider has no callback "${name}".${suggest(name, known) || ` It has: ${known.join(', ') || 'none'}.`}`,
  );
}
