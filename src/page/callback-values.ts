// What a callback may return: a value, a list, a generator, a promise, or any nesting of those.
import { types } from 'node:util';
import type { Page } from '../spider/page.js';
import type { SpiderMiddleware } from '../spider/spider.js';

export function isList(value: unknown): value is Iterable<unknown> {
  return hasMethod(value, Symbol.iterator) && !(value instanceof Map);
}

export function isAsync(value: unknown): boolean {
  return hasMethod(value, 'then') || hasMethod(value, Symbol.asyncIterator);
}

/** An instance of the user's own class is an item. A promise, a date or an error is a slip. */
export function isItemInstance(value: unknown): value is object {
  return Object.prototype.toString.call(value) === '[object Object]' && !hasMethod(value, Symbol.asyncIterator);
}

/** The single values in whatever a callback returned. */
export async function* valuesOf(result: unknown): AsyncGenerator {
  const value: unknown = await result;
  if (hasMethod(value, Symbol.asyncIterator) || isList(value)) {
    for await (const part of value as AsyncIterable<unknown>) yield* valuesOf(part);
  } else if (value !== undefined && value !== null) yield value;
}

/** Runs `produce` inside the spider's middleware, which sees one stream of values. */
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

/** A loop never sees what a generator returns, so `return page.retry()` would lose the page in silence. */
export function withReturned(result: unknown): unknown {
  if (!types.isGeneratorObject(result)) return result;
  return Symbol.asyncIterator in result ? thenReturnedLater(result as unknown as AsyncGenerator) : thenReturned(result);
}

function* thenReturned(values: Generator): Generator {
  const last: unknown = yield* values;
  if (typeof last === 'object') yield last;
}

async function* thenReturnedLater(values: AsyncGenerator): AsyncGenerator {
  const last: unknown = yield* values;
  if (typeof last === 'object') yield last;
}

function hasMethod(value: unknown, name: symbol | string): boolean {
  return (
    typeof value === 'object' &&
    value !== null &&
    typeof (value as Record<symbol | string, unknown>)[name] === 'function'
  );
}
