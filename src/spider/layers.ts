import { messageOf, usageError } from '../model/errors.js';
import type { Middleware } from '../model/middleware.js';
import type { CrawlOptions, ItemStep, Listeners } from './options.js';

/** A list that is added to the shared one, or a function that is given the shared list and returns the whole. */
export type Layered<Entry, Shared = Entry> =
  | readonly Entry[]
  | ((shared: readonly Shared[]) => readonly (Entry | Shared)[]);

/** An item stage of an earlier layer. The type of its items is not known here. */
export interface SharedStage {
  readonly name?: string | undefined;
}

/** Crawl options whose functions of a shared list have been called. */
export interface LayeredOptions extends CrawlOptions {
  itemStages?: readonly ItemStep[];
  middleware?: readonly Middleware[];
}

type Listener = (first: unknown, second: unknown) => unknown;

/**
 * Lays each set of options over those before it, as a spider's settings are laid over the config. `itemStages` and
 * `middleware` add up, `headers`, `args` and `expect` merge name by name, and all listeners stay. For any other option the last
 * that is not `undefined` wins.
 *
 * @example
 * await run(spider, layerOptions(shared, { job: 'jobs/blog', itemStages: [tidy] }));
 */
export function layerOptions(...layers: readonly (CrawlOptions | undefined)[]): LayeredOptions {
  const all: LayeredOptions = {};
  for (const { headers, args, expect, on, itemStages, middleware, ...rest } of layers.filter(
    (layer) => layer !== undefined,
  )) {
    Object.assign(all, Object.fromEntries(Object.entries(rest).filter(([, value]) => value !== undefined)));
    const named = Object.entries(headers ?? {}).map(([name, value]) => [name.toLowerCase(), value] as const);
    if (headers) all.headers = { ...all.headers, ...Object.fromEntries(named) };
    if (args) all.args = { ...all.args, ...args };
    if (expect) {
      const failedShare = expect.failedShare ?? all.expect?.failedShare;
      all.expect = { failedShare, filled: { ...all.expect?.filled, ...expect.filled } };
    }
    if (on) all.on = bothListeners(all.on, on);
    if (itemStages) all.itemStages = addUp('itemStages', all.itemStages ?? [], itemStages as Layered<ItemStep>);
    if (middleware) all.middleware = addUp('middleware', all.middleware ?? [], middleware);
  }
  return all;
}

/** What both lists hold runs once, in the place that the later one gives it. */
function addUp<Entry>(name: string, shared: readonly Entry[], own: Layered<Entry>): readonly Entry[] {
  if (typeof own !== 'function') return [...shared.filter((entry) => !own.includes(entry)), ...own];
  const advice = `"${name}" is a function, so it gets the shared list and must return a list. To add it, put it in [ ].`;
  let chosen: unknown;
  try {
    chosen = own([...shared]);
  } catch (cause) {
    throw usageError(`${advice} It threw: ${messageOf(cause)}`, { cause });
  }
  // An async function that was meant as an entry rejects later, when it uses the arguments that it lacks.
  if (chosen instanceof Promise) chosen.catch(() => {});
  if (!Array.isArray(chosen)) throw usageError(advice);
  return chosen as Entry[];
}

/** An event that neither wants stays without a listener, since the crawl then does less. */
function bothListeners(earlier: Listeners | undefined, later: Listeners): Listeners {
  const merged = { ...earlier } as Record<string, Listener | undefined>;
  for (const [event, listener] of Object.entries(later as Record<string, Listener | undefined>)) {
    if (listener === undefined) continue;
    const [before, own] = [merged[event], listener.bind(later)];
    merged[event] = before === undefined ? own : (first, second) => both(before(first, second), own(first, second));
  }
  return merged;
}

function both(a: unknown, b: unknown): unknown {
  return a instanceof Promise || b instanceof Promise ? Promise.all([a, b]) : undefined;
}
