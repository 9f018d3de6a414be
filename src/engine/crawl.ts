import { setMaxListeners } from 'node:events';
import { refreshTarget } from '../document/refresh.js';
import { Downloader } from '../http/downloader.js';
import { CrawlError, type Failure, messageOf, usageError } from '../model/errors.js';
import { type Logger, stderrLogger } from '../model/logger.js';
import { Notebook } from '../model/notebook.js';
import type { Request } from '../model/request.js';
import { asBuffer } from '../model/response.js';
import type { EndReason, Stats } from '../model/stats.js';
import type { Store } from '../model/store.js';
import { type CrawlHandle, type CrawlOptions, mergeOptions, type Settings } from '../spider/options.js';
import type { Spider } from '../spider/spider.js';
import { Pool } from '../threads/pool.js';
import { Scope } from '../url/scope.js';
import { abortError } from './abort.js';
import { Events } from './events.js';
import { VisitTracker } from './visit-tracker.js';
import { startRequest } from './starts.js';
import { sortCounts, verdictOn } from './stats.js';

/** A stream that takes part in a crawl. */
export interface Member {
  readonly name: string;
  /** Lets go of what it opened. It may be called more than once. */
  shut(): Promise<void>;
  /** Destroys the stream. Only the last one of a pipeline needs to report the error. */
  tearDown(error: Error | undefined, isLast: boolean): void;
}

/** What the stages of one pipeline share, and how it ends: once, with everything closed. */
export class Crawl implements CrawlHandle {
  settings: Settings;
  readonly spider: Spider<unknown> | undefined;
  readonly log: Logger;
  readonly notes = new Notebook();
  readonly scope: Scope;
  readonly events: Events;
  readonly visits: VisitTracker;
  /** The streams that have joined and not finished, upstream first. */
  readonly members = new Set<Member>();
  /** The names of its item stages, in the order in which they opened. */
  readonly itemStages: string[] = [];
  /** Set as soon as there is a store to close. */
  store: Store | undefined;
  /** Start-up, which a teardown lets reach the end of its current step. */
  starting: Promise<unknown> = Promise.resolve();
  readonly startedAt = new Date();
  resumed = false;
  reason: EndReason | undefined;
  readonly #controller = new AbortController();
  readonly #startedAt = performance.now();
  /** Follows the user's signal without a listener on it, since any number of crawls may share that. */
  readonly #userSignal: AbortSignal | undefined;
  readonly #onSignal = (): void => void this.abort(abortError(this.settings.signal?.reason));
  #downloader: Downloader | undefined;
  #pool: Pool | undefined;
  #teardown: Promise<void> | undefined;
  #hasEnded = false;
  #added = 0;

  constructor(spider: Spider<unknown> | undefined, ...options: readonly (CrawlOptions | undefined)[]) {
    this.spider = spider;
    this.settings = mergeOptions({ allowedDomains: spider?.allowedDomains }, spider?.settings, ...options);
    this.log = this.settings.logger ?? stderrLogger;
    this.scope = new Scope(this.settings.allowedDomains, this.notes);
    const listeners = [spider?.on, spider?.settings?.on, ...options.map((layer) => layer?.on)];
    this.events = new Events(listeners, this.log, (error) => void this.abort(error));
    this.visits = new VisitTracker(
      () => this.settings,
      this.events,
      (host) => this.downloader.paceOf(host),
    );
    setMaxListeners(0, this.signal);
    this.#userSignal = this.settings.signal && AbortSignal.any([this.settings.signal]);
    if (this.#userSignal?.aborted) queueMicrotask(this.#onSignal);
    else this.#userSignal?.addEventListener('abort', this.#onSignal);
  }

  /** Fires when the crawl is torn down. */
  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  get downloader(): Downloader {
    return this.#downloader ?? this.openDownloader();
  }

  openDownloader(): Downloader {
    return (this.#downloader ??= new Downloader(this.settings, {
      scope: this.scope,
      notes: this.notes,
      log: this.log,
      count: (name, amount) => this.visits.count(name, amount),
      refreshTarget,
      unpack: (body, codings, maxBytes) => {
        const unpacked = this.pool.run('unpack', body, codings, maxBytes);
        return unpacked instanceof Promise ? unpacked.then(asBuffer) : unpacked;
      },
    }));
  }

  get pool(): Pool {
    return (this.#pool ??= new Pool(this.settings.threads));
  }

  /** Takes in the options that a stage was made with. Its middleware goes inside the crawl's. */
  override(options: CrawlOptions): void {
    const middleware = [...(this.settings.middleware ?? []), ...(options.middleware ?? [])];
    this.settings = mergeOptions(this.settings, options, { middleware });
  }

  /** Whether a downloader has been made, so that later options would not reach it. */
  get isFetching(): boolean {
    return this.#downloader !== undefined;
  }

  stats(): Stats {
    const frontier = this.visits.job?.frontier;
    return {
      ...sortCounts(this.visits.counts()),
      queued: frontier?.progress.queued ?? 0,
      inFlight: this.visits.open.size,
      elapsedMs: Math.round(performance.now() - this.#startedAt),
      mostRepeated: frontier?.filter.recent.mostRepeated() ?? [],
      possiblySkipped: frontier?.progress.possiblySkipped ?? 0,
      reason: this.reason,
    };
  }

  stages(): { name: string; pages: number }[] {
    const visits = [...this.visits.open];
    const names = new Set([...this.members].map(({ name }) => name));
    return [...names].map((name) => ({ name, pages: visits.filter(({ stage }) => stage === name).length }));
  }

  stop(reason: string): void {
    if (this.visits.job === undefined) this.reason ??= reason;
    else this.visits.job.frontier.stop(reason);
  }

  add(...targets: readonly (string | URL | Request)[]): void {
    if (this.visits.job === undefined) throw noFrontier('add()');
    if (this.reason !== undefined) throw usageError('add() was called after the crawl had ended.');
    const requests = targets.map((target) => startRequest(target, this.spider, this.scope));
    this.visits.job.frontier.add(requests, `added-${process.pid}-${this.#startedAt}-${this.#added++}`, {});
  }

  fail(failure: Failure): void {
    this.visits.fail(failure);
  }

  /** A member has finished. The last one to do so ends the crawl, and is told if it is an error. */
  async leave(member: Member): Promise<CrawlError | undefined> {
    if (this.members.size > 1 || this.#teardown !== undefined) return void this.members.delete(member);
    this.reason ??= 'finished';
    await this.visits.flush();
    // Only now are the outputs closed: a finished job never touches them again.
    if (this.reason === 'finished') await this.store?.finish();
    this.members.delete(member);
    await this.close();
    const stats = this.stats();
    await this.#announceEnd(stats);
    const verdict = verdictOn(stats, this.settings.minItems, this.visits.thrown, this.visits.unfetched);
    return verdict && Object.assign(verdict, { stats });
  }

  /** Ends the crawl at once, keeping what was delivered. Without an error, its reader has left. Never rejects. */
  abort(cause?: unknown): Promise<void> {
    if (this.#teardown !== undefined) return this.#teardown;
    const error =
      cause === undefined || cause instanceof Error ? cause : new CrawlError('error', messageOf(cause), { cause });
    this.reason = reasonFor(error);
    const members = [...this.members];
    this.#teardown = Promise.resolve().then(() => this.#tearDown(members, error));
    this.#controller.abort(error);
    this.visits.job?.frontier.close();
    for (const member of members) member.tearDown(error, member === members.at(-1));
    return this.#teardown;
  }

  /** Closes connections, threads and the store. */
  async close(): Promise<void> {
    this.#userSignal?.removeEventListener('abort', this.#onSignal);
    const parts = [this.#downloader, this.#pool, this.store];
    this.#downloader = this.#pool = this.store = undefined;
    await Promise.all(parts.map(async (part) => part?.close()));
  }

  async #tearDown(members: readonly Member[], error: Error | undefined): Promise<void> {
    // The first error is the one to report, and most of those that follow it are its echoes.
    const quietly = (work: Promise<unknown> | undefined): unknown =>
      work?.catch((echo: unknown) => this.log.debug(messageOf(echo)));
    await quietly(this.#downloader?.close());
    await quietly(this.starting);
    for (const member of members) await quietly(member.shut());
    await quietly(this.store && this.visits.flush());
    await quietly(this.close());
    const stats = this.stats();
    if (error instanceof CrawlError) error.stats = stats;
    await quietly(this.#announceEnd(stats));
  }

  async #announceEnd(stats: Stats): Promise<void> {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    await this.events.announce('end', stats);
  }
}

export function noFrontier(what: string): CrawlError {
  return new CrawlError(
    'no-frontier',
    `${what} needs a frontier to queue its request, and this pipeline has none. Start it with frontier(spider).`,
  );
}

function reasonFor(error: Error | undefined): EndReason {
  if (error === undefined || error.name === 'AbortError') return 'interrupted';
  const codes = [error, error.cause].map((link) => (link as NodeJS.ErrnoException | undefined)?.code);
  return codes.includes('output-closed') ? 'output-closed' : 'error';
}
