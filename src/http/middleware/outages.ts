import { PageError } from '../../model/errors.js';
import type { FetchSettings } from '../../model/fetch-options.js';
import type { Middleware, Next } from '../../model/middleware.js';
import type { Request } from '../../model/request.js';
import type { Response } from '../../model/response.js';
import { hostOf } from '../../url/parts.js';
import type { FetchContext } from '../context.js';
import { HOST_FAILURES } from '../failures.js';
import type { Probe } from '../hosts/health.js';
import type { Host } from '../hosts/host.js';
import { RateLimits } from '../hosts/rate-limits.js';
import { retryAfterMs } from '../hosts/retry-after.js';
import { isRepeatable } from '../methods.js';
import { pageLoadOf } from '../page-load.js';

/** A probe needs only the status. */
const PROBE_BODY_BYTES = 64 * 2 ** 10;
const PROBE_FIRST_BYTE_MS = 20_000;
/** A longer `Retry-After` spaces a request's tries well by itself, and a probe would have to sit it out. */
const SHORT_PAUSE_MS = 10_000;
/** A shorter outage is counted, and not worth a warning. */
const REPORT_AFTER_MS = 2000;

export interface Outages {
  /** Judges each answer and failure. It goes outside the proxies, which know their own faults from the host's. */
  readonly watch: Middleware;
  /** Keeps requests from a host that is away. It goes inside the cache, which can still answer them. */
  readonly hold: Middleware;
}

/** Makes the requests of a host that is away wait for it, at no cost in tries. `send` goes straight to the wire. */
export function outages(settings: FetchSettings, { hosts, log, count }: FetchContext, send: Next): Outages {
  const firstByteMs = Math.min(settings.timeoutMs, PROBE_FIRST_BYTE_MS);
  const probe: Probe = (request) =>
    send(request.with({ saveTo: undefined, maxBodyBytes: PROBE_BODY_BYTES, firstByteMs })).then(
      ({ status }) => !isTurnedAway(status),
      (error: PageError) => error.code === 'body-too-large',
    );
  const rateLimits = new RateLimits();
  const triesOf = (request: Request): number => request.retries ?? settings.retries;
  const isExempt = (request: Request): boolean => pageLoadOf(request) !== undefined;

  async function judge(
    host: Host,
    request: Request,
    outcome: Response | PageError,
    startedAt: number,
  ): Promise<Response> {
    const isError = outcome instanceof PageError;
    const reason = isError ? outcome.code : `http-${outcome.status}`;
    const isLastTry = request.attempt >= triesOf(request);
    const wasUp = !host.health.isAway;
    const isOutage = await host.health.isOutage(
      { request, reason, wasAnswered: !isError, isLastTry, startedAt },
      probe,
    );
    if (wasUp && host.health.isAway) hosts.notePaused(host);
    const hadNoEffect = isError ? outcome.unsent : outcome.status === 429;
    const maySendAgain = isRepeatable(request.method) || request.retries !== undefined || hadNoEffect;
    if (isOutage && maySendAgain) throw away(host);
    if (isError) throw outcome;
    const retryInMs = outcome.status === 429 ? rateLimits.note(request.url, isLastTry) : undefined;
    if (retryInMs === undefined) return outcome;
    throw new PageError(reason, 'the server answered 429', { retryInMs, postponed: true });
  }

  const watch: Middleware = (request, next) => {
    if (triesOf(request) === 0 || settings.outageMs === 0 || isExempt(request)) return next(request);
    const host = hosts.host(hostOf(request.url));
    const startedAt = performance.now();
    return next(request).then(
      (response) => {
        // An answer from the cache took no time on the wire.
        if (response.elapsedMs === 0) return response;
        if (isTurnedAway(response.status) && !request.acceptStatus?.includes(response.status))
          return retryAfterMs(response) > SHORT_PAUSE_MS ? response : judge(host, request, response, startedAt);
        host.health.noteAnswer(request, canProve(request, response));
        if (host.health.wasReported && !host.health.isAway) log.info(`${host.name} answers again.`);
        host.health.wasReported &&= host.health.isAway;
        return response;
      },
      (error: unknown) => {
        if (error instanceof PageError && error.code === 'host-away' && isHarmless(request))
          host.health.noteWaiting(request);
        if (!(error instanceof PageError && HOST_FAILURES.has(error.code))) throw error;
        return judge(host, request, error, startedAt);
      },
    );
  };

  const hold: Middleware = (request, next) => {
    const host = hosts.host(hostOf(request.url));
    const { health } = host;
    if ((!health.isAway && !health.isGivenUp) || isExempt(request)) return next(request);
    health.probeIfDue(probe);
    if (health.isGivenUp) return Promise.reject(givenUp(host));
    if (!health.isAway) return next(request);
    if (!health.wasReported && health.awayMs >= REPORT_AFTER_MS) {
      health.wasReported = true;
      count('outages');
      const seconds = Math.ceil(health.patienceLeftMs / 1000);
      log.warn(`${host.name} is away (${health.reason}). Its requests wait for up to ${seconds} s more (outageMs).`);
    }
    return Promise.reject(away(host));
  };

  return { watch, hold };
}

/** A rate limit that lasts would use up each request's tries just as an outage does. */
function isTurnedAway(status: number): boolean {
  return status >= 500 || status === 429;
}

function canProve(request: Request, { ok }: Response): boolean {
  return request.source === 'robots' || (ok && isHarmless(request));
}

/** Asking again must do no harm, as it might for a step of a login. */
function isHarmless({ method, source, dedupe }: Request): boolean {
  return method === 'GET' && dedupe && source !== 'setup';
}

function away({ name, health }: Host): PageError {
  const options = { retryInMs: health.retryInMs, postponed: true, unsent: true };
  return new PageError('host-away', `${name} is away (${health.reason})`, options);
}

function givenUp({ name, health }: Host): PageError {
  const since = health.awayMs < 1000 ? '' : ` for ${Math.round(health.awayMs / 1000)} s`;
  return new PageError('host-down', `not sent, since ${name} has been down${since} (${health.reason})`, {
    unsent: true,
  });
}
