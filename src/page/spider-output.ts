import type { StandardSchemaV1 } from '@standard-schema/spec';
import { policyFor } from '../document/referrer-policies.js';
import type { Failure } from '../model/errors.js';
import { describeKind, isPlainObject } from '../model/json.js';
import { Request } from '../model/request.js';
import type { Page } from '../spider/page.js';
import { Directive } from '../spider/directive.js';
import { checkNames, type Spider, type SpiderMiddleware } from '../spider/spider.js';

/** A page's output is held until its callback ends, so an endless one would otherwise use up the memory. */
const MOST_VALUES = 2_000_000;

/** What came out of one page. It is filled as the callback yields, so it keeps what came before a throw. */
export class SpiderOutput {
  readonly items: object[] = [];
  readonly requests: Request[] = [];
  readonly failures: Failure[] = [];
  signal: Directive | undefined;
  readonly #spider: Spider<unknown>;
  readonly #page: Page;
  readonly #teardown: AbortSignal | undefined;

  constructor(spider: Spider<unknown>, page: Page, teardown: AbortSignal | undefined) {
    this.#teardown = teardown;
    this.#spider = spider;
    this.#page = page;
  }

  /** Takes in whatever a callback returned. It gives a promise only if the callback was asynchronous. */
  gather(result: unknown): Promise<void> | undefined {
    if (result === undefined || result === null) return undefined;
    if (isThenable(result) || hasMethod(result, Symbol.asyncIterator)) return this.#gatherLater(result);
    this.#take(result);
    return undefined;
  }

  /** Replaces each item by the schema's output for it, or turns it into a failure. */
  async validate(schema: StandardSchemaV1): Promise<void> {
    for (const item of this.items.splice(0)) {
      const result = await schema['~standard'].validate(item);
      if (result.issues === undefined) this.items.push(result.value as object);
      else this.failures.push(invalidItem(this.#page.url, result.issues));
    }
  }

  async #gatherLater(result: unknown): Promise<void> {
    for await (const value of valuesOf(result)) {
      this.#take(value);
      if (this.signal !== undefined || this.#teardown?.aborted) return;
    }
  }

  #take(value: unknown): void {
    if (this.items.length + this.requests.length > MOST_VALUES) {
      throw new RangeError(
        `A callback gave over ${MOST_VALUES.toLocaleString('en')} items and requests for one page. ` +
          'Spread them over several pages; an endless list of URLs belongs in startUrls.',
      );
    }
    if (value instanceof Request) this.#takeRequest(value as Request);
    else if (value instanceof Directive) this.signal = value;
    else if (isPlainObject(value)) this.items.push({ ...value });
    else if (hasMethod(value, Symbol.iterator) && !(value instanceof Map)) this.#takeAll(value as Iterable<unknown>);
    else if (isItemInstance(value)) this.items.push(value);
    else if (value !== undefined && value !== null) {
      throw new TypeError(
        `A callback must give items (objects), requests, retry() or stop(), not ${describeKind(value)}.`,
      );
    }
  }

  #takeAll(values: Iterable<unknown>): void {
    for (const value of values) {
      this.#take(value);
      if (this.signal !== undefined) return;
    }
  }

  #takeRequest(request: Request): void {
    checkNames(this.#spider, request);
    const page = this.#page;
    // A copy of the page's own request must not inherit its history.
    const fresh = request.attempt > 0 || request.earlier ? request.with({ attempt: 0, earlier: undefined }) : request;
    const isLinked = request.referrer !== undefined && request !== page.request;
    if (isLinked) return void this.requests.push(fresh);
    const referrerPolicy = policyFor(page.referrerPolicies, request.url);
    this.requests.push(fresh.with({ source: 'follow', depth: page.depth + 1, referrer: page.url, referrerPolicy }));
  }
}

/** Runs a callback and the page's rules inside the spider's middleware, which sees one stream of values. */
export function throughMiddleware(
  layers: readonly SpiderMiddleware[],
  page: Page,
  produce: (page: Page) => Iterable<unknown>,
): unknown {
  const enter = async function* (index: number, current: Page): AsyncGenerator<object> {
    const layer = layers[index];
    const results = layer ? [layer(current, (next) => enter(index + 1, next))] : produce(current);
    for (const result of results) yield* valuesOf(result) as AsyncIterable<object>;
  };
  return enter(0, page);
}

/** The single values in whatever a callback returned. */
async function* valuesOf(result: unknown): AsyncGenerator {
  const value: unknown = await result;
  if (hasMethod(value, Symbol.asyncIterator) || (hasMethod(value, Symbol.iterator) && !(value instanceof Map))) {
    for await (const part of value as AsyncIterable<unknown>) yield* valuesOf(part);
  } else if (value !== undefined && value !== null) yield value;
}

function hasMethod(value: unknown, name: symbol | string): boolean {
  return (
    typeof value === 'object' &&
    value !== null &&
    typeof (value as Record<symbol | string, unknown>)[name] === 'function'
  );
}

function isThenable(value: unknown): boolean {
  return hasMethod(value, 'then');
}

/** An instance of the user's own class is an item. A promise, a date or an error is a slip. */
function isItemInstance(value: unknown): value is object {
  return Object.prototype.toString.call(value) === '[object Object]' && !hasMethod(value, Symbol.asyncIterator);
}

function invalidItem(url: string, issues: readonly StandardSchemaV1.Issue[]): Failure {
  const fieldOf = ({ path = [] }: StandardSchemaV1.Issue): string =>
    path.map((step) => String(typeof step === 'object' ? step.key : step)).join('.');
  const message = issues.map((issue) => `${fieldOf(issue) || 'the item'}: ${issue.message}`).join('; ');
  return { kind: 'item', url, code: 'invalid-item', message, field: (issues[0] && fieldOf(issues[0])) || undefined };
}
