import type { Request } from '../../model/request.js';

/** This many failures in a row are reason to ask whether the host is there. It doubles each time that it was. */
const FIRST_DOUBT = 4;
const LAST_DOUBT = 32;
/** With no page known to work, so many failures in a row, or so many different URLs, pass for an outage. */
const FAILURES_WITHOUT_PROOF = 48;
const URLS_WITHOUT_PROOF = 4;
/** A host that has never answered is given up after a request's last try, if this many tries have failed. */
const FAILURES_OF_THE_DEAD = 8;
/** How long a host is waited for that has given no page, only errors. */
const UNPROVEN_PATIENCE_MS = 60_000;
/** So many different URLs in a row that time out are an outage, even if a page that worked still does. */
const URLS_THAT_HANG = 12;
/** Each probe of such a host may take as long as they did, and some must have time to find a page that works. */
const TIMEOUTS_OF_PATIENCE = 5;
/** Errors on all but the page that worked may be a dead server behind a cache, or a broken section. */
const PARTIAL_PATIENCE_MS = 30_000;
const PROBE_WAIT_MS = { least: 250, most: 15_000 };
const POLL_MS = { least: 50, most: 2000 };

/** Sends a request, and says whether the host answered it with anything but a server error or a 429. It never rejects. */
export type Probe = (request: Request) => Promise<boolean>;

export interface FailedTry {
  readonly request: Request;
  /** The failure's code. */
  readonly reason: string;
  /** Whether the host answered, with a server error or a 429. */
  readonly wasAnswered: boolean;
  readonly isLastTry: boolean;
  readonly startedAt: number;
}

/**
 * Tells a host's outage from its broken pages. After some failures in a row, and before any request fails for good, it
 * asks again for something that worked. If that fails too, the host is away until a probe gets an answer, or until
 * patience runs out. It has no timer: the requests that come by set off the probes.
 */
export class Health {
  /** The code of the last failure. */
  reason = '';
  /** Whether the user has been told of the present outage. */
  wasReported = false;
  readonly #outageMs: number;
  #state: 'up' | 'away' | 'given-up' = 'up';
  #known: 'nothing' | 'errors' | 'worked' = 'nothing';
  /** The last page that worked, or else robots.txt. */
  #proof: Request | undefined;
  #lastFailed: Request | undefined;
  /** Whether the proof works while all else fails, so that only another page can show the outage's end. */
  #needsPage = false;
  /** How long that is waited for, and whether its requests then get their tries after all. */
  #pagePatienceMs = UNPROVEN_PATIENCE_MS;
  #mayBeBroken = false;
  /** The URLs in a row that have timed out. */
  #hungUrls = 0;
  #failures = 0;
  #failedUrls = 0;
  #doubt = FIRST_DOUBT;
  #probes = 0;
  #probing: Promise<boolean> | undefined;
  #probedAt = 0;
  #workedAt = 0;
  #recoveredAt = 0;
  /** A probe's success does not reset it, or a page that brings its server down would be tried for ever. */
  #awaySince: number | undefined;

  constructor(outageMs: number) {
    this.#outageMs = outageMs;
  }

  get isAway(): boolean {
    return this.#state === 'away';
  }

  get isGivenUp(): boolean {
    return this.#state === 'given-up';
  }

  get awayMs(): number {
    return performance.now() - (this.#awaySince ?? performance.now());
  }

  get patienceLeftMs(): number {
    const mostMs = this.#needsPage ? this.#pagePatienceMs : this.#known === 'worked' ? Infinity : UNPROVEN_PATIENCE_MS;
    return Math.max(0, Math.min(this.#outageMs, mostMs) - this.awayMs);
  }

  /** How long until it is worth coming by again. */
  get waitMs(): number {
    const sinceMs = performance.now() - this.#probedAt;
    const waitMs = this.#probing === undefined ? this.#probeWaitMs - sinceMs : clamp(sinceMs, POLL_MS);
    return Math.ceil(Math.max(POLL_MS.least, Math.min(waitMs, this.patienceLeftMs)));
  }

  /** How long a request waits that has no queue at this host. */
  get retryInMs(): number {
    return Math.ceil(Math.max(this.waitMs, Math.min(clamp(this.awayMs / 2, PROBE_WAIT_MS), this.patienceLeftMs)));
  }

  /** An earlier run, or another worker, got a page from this host. */
  noteHasWorked(): void {
    this.#known = 'worked';
  }

  /** `canProve`: the same request may be sent again, to see whether the host is there. */
  noteAnswer(request: Request, canProve: boolean): void {
    const isPage = request.source !== 'robots';
    this.#known = 'worked';
    if (canProve && (isPage || this.#proof === undefined)) this.#proof = request;
    if (!isPage) return;
    this.#failures = this.#failedUrls = this.#hungUrls = 0;
    this.#workedAt = performance.now();
    this.#awaySince = undefined;
    this.#needsPage = this.#mayBeBroken = false;
    if (this.#state !== 'up') this.#recover();
  }

  /** A request waits for the host. The pages that failed may be broken by themselves, so the next probe asks for this. */
  noteWaiting(request: Request): void {
    if (this.#needsPage) this.#lastFailed = request;
  }

  /** Whether a failure is the host's outage, and so no fault of its request. */
  isOutage(failed: FailedTry, probe: Probe): boolean | Promise<boolean> {
    const { request, isLastTry, startedAt } = failed;
    this.reason = failed.reason;
    if (request.method === 'GET') this.#lastFailed = request;
    if (failed.wasAnswered && this.#known === 'nothing') this.#known = 'errors';
    if (this.#state !== 'up') return this.isAway;
    if (startedAt < this.#recoveredAt) return true;
    this.#failures++;
    if (request.attempt === 0) this.#failedUrls++;
    if (request.attempt === 0 && failed.reason === 'timeout') this.#hungUrls++;

    if (this.#known === 'nothing') {
      if (isLastTry && this.#failures >= FAILURES_OF_THE_DEAD) this.#leave('given-up');
      return false;
    }
    // Every request of the host waits on its robots.txt, and would spend its tries unseen.
    const isDecisive =
      request.source === 'robots' || (isLastTry && this.#workedAt < startedAt) || this.#hangs || this.#failsWidely;
    if (this.#probing === undefined && !isDecisive && this.#failures < this.#doubt) return false;
    return (this.#probing ??= this.#verify(failed, probe).finally(() => (this.#probing = undefined)));
  }

  /** Called by each request that comes by while the host is not up. */
  probeIfDue(probe: Probe): void {
    if (this.isAway && this.patienceLeftMs === 0) {
      if (this.#mayBeBroken) return this.#recover();
      this.#state = 'given-up';
    }
    if (this.#probing !== undefined || performance.now() - this.#probedAt < this.#probeWaitMs) return;
    // They take turns, since either may be broken by itself.
    const takesProof = !this.#needsPage && this.#probes++ % 2 === 0;
    const request = takesProof ? (this.#proof ?? this.#lastFailed) : (this.#lastFailed ?? this.#proof);
    if (request === undefined) return;
    this.#probedAt = performance.now();
    this.#probing = probe(request).then((isThere) => {
      this.#probing = undefined;
      this.#probedAt = performance.now();
      if (isThere && this.#state !== 'up') this.#recover();
      return this.isAway;
    });
  }

  get #probeWaitMs(): number {
    return clamp(this.awayMs / 5, PROBE_WAIT_MS);
  }

  get #hangs(): boolean {
    return this.#hungUrls >= URLS_THAT_HANG;
  }

  /** It is waited out once, until a page works again. */
  get #failsWidely(): boolean {
    return this.#workedAt > 0 && this.#failedUrls >= FAILURES_WITHOUT_PROOF && !this.#mayBeBroken;
  }

  async #verify({ request, isLastTry, wasAnswered, startedAt }: FailedTry, probe: Probe): Promise<boolean> {
    const tookMs = performance.now() - startedAt;
    const proof = this.#proof ?? (request.source === 'robots' || !wasAnswered ? this.#lastFailed : undefined);
    const isThere = proof === undefined || (await probe(proof));
    const hasOnlyErrors =
      this.#workedAt === 0 &&
      (this.#failures >= FAILURES_WITHOUT_PROOF || (isLastTry && this.#failedUrls >= URLS_WITHOUT_PROOF));
    if (isThere && !hasOnlyErrors && !this.#hangs && !this.#failsWidely) {
      this.#doubt = this.#workedAt === 0 ? FAILURES_WITHOUT_PROOF : Math.min(2 * this.#doubt, LAST_DOUBT);
      if (this.#workedAt > 0) this.#failures = 0;
      return false;
    }
    this.#needsPage = isThere;
    this.#mayBeBroken = isThere && this.#failsWidely && !this.#hangs;
    this.#pagePatienceMs = this.#mayBeBroken
      ? PARTIAL_PATIENCE_MS
      : Math.max(UNPROVEN_PATIENCE_MS, this.#hangs ? TIMEOUTS_OF_PATIENCE * tookMs : 0);
    this.#leave('away');
    return true;
  }

  #leave(state: 'away' | 'given-up'): void {
    this.#state = state;
    this.#probedAt = performance.now();
    if (this.#probedAt - this.#recoveredAt > this.#outageMs) this.#awaySince = undefined;
    this.#awaySince ??= this.#probedAt;
  }

  #recover(): void {
    this.#state = 'up';
    this.#failures = this.#failedUrls = this.#hungUrls = 0;
    this.#doubt = FIRST_DOUBT;
    this.#recoveredAt = performance.now();
  }
}

function clamp(value: number, { least, most }: { least: number; most: number }): number {
  return Math.min(Math.max(value, least), most);
}
