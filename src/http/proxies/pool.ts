import { PageError } from '../../model/errors.js';
import type { Middleware, Next } from '../../model/middleware.js';
import { Recent } from '../../model/recent.js';
import type { Request } from '../../model/request.js';
import type { Response } from '../../model/response.js';
import { hostOf } from '../../url/parts.js';
import type { FetchContext } from '../context.js';
import { isRepeatable } from '../methods.js';
import { Proxies, type Proxy } from './health.js';

/** What a proxy may cause as well as a host. A 429, like any `Retry-After`, is the host's word, and is obeyed. */
const DOUBTFUL_STATUSES = new Set([403, 500, 502, 503, 504]);
const DOUBTFUL_CODES = new Set(['proxy-tunnel', 'timeout', 'connection-reset', 'bad-response', 'cut-body', 'tls']);
/** When this many proxies that were working all fail a request, the fault is the host's. */
const WITNESSES = 3;
const MAX_PROXIES_A_TRY = 10;
const FIRST_BYTE_MS = 5000;

type Outcome = Response | PageError;

/** One proxy's failure at a request, which counts against it if another then succeeds. */
interface Doubt {
  readonly proxy: Proxy;
  readonly outcome: Outcome;
  readonly wasWorking: boolean;
  readonly firstByteMs: number | undefined;
}

/**
 * Spreads requests over several proxies. One that fails, or whose failure might be the host's, costs the request no
 * try: it goes on through the next, and what comes of that tells whose fault it was.
 */
export function proxyPool(urls: readonly string[], timeoutMs: number, context: FetchContext): Middleware {
  const proxies = new Proxies(urls, context);
  const lastUsed = new Recent<Proxy>(5000);
  /** Hosts whose last request failed through every proxy. Asking several again would only multiply their load. */
  const failingHosts = new Recent<true>(5000);

  async function through(proxy: Proxy, request: Request, next: Next, firstByteMs?: number): Promise<Outcome> {
    lastUsed.set(request.url, proxy);
    proxy.underWay++;
    try {
      return await next(request.with({ proxy: proxy.url, firstByteMs }));
    } catch (error) {
      if (error instanceof PageError && (error.code === 'proxy' || DOUBTFUL_CODES.has(error.code))) return error;
      throw error;
    } finally {
      proxy.underWay--;
    }
  }

  function isHostsFault(host: string, doubts: readonly Doubt[]): boolean {
    const witnesses = doubts.filter((doubt) => doubt.wasWorking).length;
    if (!failingHosts.get(host)) return witnesses >= WITNESSES;
    return (proxies.hasWorking ? witnesses : doubts.length) > 0;
  }

  async function send(request: Request, next: Next): Promise<Outcome> {
    const host = hostOf(request.url);
    const canRepeat = isRepeatable(request.method);
    const tried: Proxy[] = [];
    const doubts: Doubt[] = [];
    let proxy = proxies.first(request.attempt > 0 ? lastUsed.get(request.url) : undefined);
    for (;;) {
      tried.push(proxy);
      const wasWorking = proxy.isWorking;
      const hasOther = tried.length < MAX_PROXIES_A_TRY && proxies.hasOther(tried);
      // A proxy that is not known to work gets less time. That grows, in case it is the host that is slow.
      const isShort = !wasWorking && hasOther && canRepeat && !failingHosts.get(host);
      const firstByteMs = isShort ? Math.min(FIRST_BYTE_MS * (doubts.length + 1), timeoutMs) : undefined;
      const outcome = await through(proxy, request, next, firstByteMs);

      if (outcome instanceof PageError && outcome.code === 'proxy') proxies.rest(proxy, outcome.message);
      else if (isDoubtful(request, outcome)) doubts.push({ proxy, outcome, wasWorking, firstByteMs });
      else if ((outcome as Response).status === 429) {
        proxies.limited(proxy);
        return outcome;
      } else {
        failingHosts.delete(host);
        proxies.succeeded(proxy);
        for (const doubt of doubts)
          if (wasAtFault(doubt, outcome as Response)) proxies.failed(doubt.proxy, describe(doubt));
        return outcome;
      }

      const mayGoOn = canRepeat || (outcome instanceof PageError && (outcome.unsent || outcome.code === 'proxy'));
      const other = mayGoOn && hasOther && !isHostsFault(host, doubts) ? proxies.next(tried) : undefined;
      if (other !== undefined) {
        proxy = other;
        continue;
      }
      if (doubts.length > 1) failingHosts.set(host, true);
      for (const doubt of doubts) proxies.count(doubt.proxy, 'host-failed');
      return (doubts.findLast((doubt) => doubt.wasWorking) ?? doubts.at(-1))?.outcome ?? outcome;
    }
  }

  return (request, next) =>
    send(request, next).then((outcome) => (outcome instanceof PageError ? Promise.reject(outcome) : outcome));
}

function isDoubtful(request: Request, outcome: Outcome): boolean {
  if (outcome instanceof PageError) return true;
  const { status, headers } = outcome;
  return (
    DOUBTFUL_STATUSES.has(status) && headers['retry-after'] === undefined && !request.acceptStatus?.includes(status)
  );
}

/** A proxy that was given less time than the answer then took has done nothing wrong. */
function wasAtFault({ outcome, firstByteMs }: Doubt, answer: Response): boolean {
  const ranOut = outcome instanceof PageError && (outcome.code === 'timeout' || outcome.code === 'proxy-tunnel');
  return !ranOut || firstByteMs === undefined || answer.elapsedMs < firstByteMs;
}

function describe({ proxy, outcome }: Doubt): string {
  const what = outcome instanceof PageError ? outcome.code : outcome.status;
  return `the proxy ${proxy.name} fails (${what}) where others succeed`;
}
