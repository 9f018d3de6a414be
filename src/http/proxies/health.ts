import type { FetchContext } from '../context.js';

const FIRST_REST_MS = 30_000;
const MAX_REST_MS = 600_000;
/** One failure may be chance, or one host's ban among many hosts. */
const FAILURES_TO_REST = 2;

/** What is known of one proxy of a list. */
export interface Proxy {
  readonly url: string;
  /** For messages and counters, and so without its password. */
  readonly name: string;
  underWay: number;
  /** Whether the last that was learnt of it is a success. */
  isWorking: boolean;
  /** Since its last success. */
  failures: number;
  /** How many successes all proxies had had at its last 429, unless it has had one itself since. */
  limitedAt: number | undefined;
  rests: number;
  restsUntil: number;
}

/** The health of a list of proxies, and which one to take next. */
export class Proxies {
  readonly #all: readonly Proxy[];
  readonly #context: FetchContext;
  #turn = 0;
  #successes = 0;

  constructor(urls: readonly string[], context: FetchContext) {
    const hosts = urls.map((url) => new URL(url).host);
    const isShared = new Set(hosts).size < hosts.length;
    this.#all = urls.map((url, index) => {
      const name = isShared ? `${hosts[index]}#${index + 1}` : hosts[index]!;
      return { url, name, underWay: 0, isWorking: false, failures: 0, limitedAt: undefined, rests: 0, restsUntil: 0 };
    });
    this.#context = context;
  }

  get hasWorking(): boolean {
    return this.#all.some((proxy) => proxy.isWorking);
  }

  /** The proxy for a request's first pass. One that is not known to work gets one request at a time. */
  first(unwanted: Proxy | undefined): Proxy {
    const isFree = (proxy: Proxy): boolean => isAwake(proxy) && (proxy.isWorking || proxy.underWay === 0);
    return this.#take((proxy) => proxy !== unwanted && isFree(proxy)) ?? this.#take(isAwake) ?? this.#take(() => true)!;
  }

  /** The proxy for a request that `tried` have failed: one that works, if there is any. */
  next(tried: readonly Proxy[]): Proxy | undefined {
    const isLeft = (proxy: Proxy): boolean => isAwake(proxy) && !tried.includes(proxy);
    return this.#take((proxy) => isLeft(proxy) && proxy.isWorking) ?? this.#take(isLeft);
  }

  hasOther(tried: readonly Proxy[]): boolean {
    return this.#all.some((proxy) => isAwake(proxy) && !tried.includes(proxy));
  }

  succeeded(proxy: Proxy): void {
    this.count(proxy, 'ok');
    this.#successes++;
    Object.assign(proxy, { isWorking: true, failures: 0, limitedAt: undefined, rests: 0 });
  }

  /** It gave a 429. If it gives nothing else while others succeed, it would keep the host paused for all of them. */
  limited(proxy: Proxy): void {
    const isAlone = proxy.limitedAt !== undefined && proxy.limitedAt < this.#successes;
    proxy.limitedAt = this.#successes;
    if (isAlone) this.failed(proxy, `the proxy ${proxy.name} fails (429) where others succeed`);
    else this.count(proxy, 'host-failed');
  }

  /** It failed where another succeeded. */
  failed(proxy: Proxy, why: string): void {
    if (++proxy.failures >= FAILURES_TO_REST) return this.rest(proxy, why);
    this.count(proxy, 'failed');
    proxy.isWorking = false;
  }

  /** It failed beyond doubt. Each rest in a row is twice as long. */
  rest(proxy: Proxy, why: string): void {
    this.count(proxy, 'failed');
    proxy.isWorking = false;
    if (!isAwake(proxy)) return;
    const restMs = Math.min(FIRST_REST_MS * 2 ** proxy.rests++, MAX_REST_MS);
    proxy.restsUntil = Date.now() + restMs;
    this.#context.log[proxy.rests === 1 ? 'warn' : 'debug'](`${why}. Leaving it out for ${restMs / 1000} s.`);
  }

  count(proxy: Proxy, result: 'ok' | 'failed' | 'host-failed'): void {
    this.#context.count(`proxy/${proxy.name}/${result}`);
  }

  /** The least busy of those wanted, and of equals the next in turn. So one that hangs soon gets no more. */
  #take(isWanted: (proxy: Proxy) => boolean): Proxy | undefined {
    const { length } = this.#all;
    let best: Proxy | undefined;
    const start = this.#turn;
    for (let step = 0; step < length && best?.underWay !== 0; step++) {
      const proxy = this.#all[(start + step) % length]!;
      if (!isWanted(proxy) || (best !== undefined && best.underWay <= proxy.underWay)) continue;
      best = proxy;
      this.#turn = (start + step + 1) % length;
    }
    return best;
  }
}

function isAwake(proxy: Proxy): boolean {
  return proxy.restsUntil <= Date.now();
}
