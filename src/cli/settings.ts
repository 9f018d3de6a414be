import type { CrawlOptions, Listeners, Spider } from '../index.js';

type Listener = (first: unknown, second: unknown) => unknown;

/** Lays `top` over `base`: `undefined` counts as not given, headers and arguments merge, and all listeners stay. */
export function layer(base: CrawlOptions, top: CrawlOptions): CrawlOptions {
  const headers = [base, top].flatMap((options) => Object.entries(options.headers ?? {}));
  return {
    ...base,
    ...Object.fromEntries(Object.entries(top).filter(([, value]) => value !== undefined)),
    headers: Object.fromEntries(headers.map(([name, value]) => [name.toLowerCase(), value])),
    args: { ...base.args, ...top.args },
    on: allOf(base.on, top.on),
  };
}

/** A spider's settings, over those of the config. */
export function settingsOf(spider: Spider, config: CrawlOptions): CrawlOptions {
  return layer(layer(config, { allowedDomains: spider.allowedDomains }), spider.settings ?? {});
}

/** Listeners that call each of the given ones. An event that none of them wants stays without a listener. */
export function allOf(...sets: readonly (Listeners | undefined)[]): Listeners {
  const merged: Record<string, Listener> = {};
  for (const set of sets) {
    for (const [event, own] of Object.entries((set ?? {}) as Record<string, Listener | undefined>)) {
      if (own === undefined) continue;
      const [earlier, later] = [merged[event], own.bind(set)];
      merged[event] =
        earlier === undefined ? later : (first, second) => both(earlier(first, second), later(first, second));
    }
  }
  return merged;
}

function both(a: unknown, b: unknown): unknown {
  return a instanceof Promise || b instanceof Promise ? Promise.all([a, b]) : undefined;
}
