import { setMaxListeners } from 'node:events';
import { refreshTarget } from '../document/refresh.js';
import { fillSpider } from '../files/names.js';
import type { Allowance } from '../http/context.js';
import { Downloader } from '../http/downloader.js';
import { HostTable } from '../http/hosts/host-table.js';
import type { ServedMetrics } from '../metrics/server.js';
import { CrawlError, type Failure, hideCredentials, messageOf, usageError } from '../model/errors.js';
import { type Logger, stderrLogger } from '../model/logger.js';
import { JobMetadata } from '../model/job-metadata.js';
import type { Request } from '../model/request.js';
import type { State } from '../model/state.js';
import type { EndReason, Stats } from '../model/stats.js';
import { type CrawlHandle, type CrawlOptions, mergeOptions, type Settings } from '../spider/options.js';
import type { Spider } from '../spider/spider.js';
import { unpackAnywhere } from '../threads/calls.js';
import { type Pool, poolFor } from '../threads/pool.js';
import { Scope } from '../url/scope.js';
import { abortError } from './abort.js';
import type { Accounts } from './accounts/accounts.js';
import { Counters } from './counters.js';
import { CrawlState } from './crawl-state.js';
import { Events } from './events.js';
import type { Job } from './job.js';
import { MemoryBudget } from './memory-budget.js';
import { countFailure, countLoss } from './outcome.js';
import { StageDownloads } from './stage-downloads.js';
import { startRequest } from './starts.js';
import { sortCounts } from './stats.js';

const URLS_A_STAGE = 3;

/** A stream that takes part in a crawl. */
export interface Member {
  readonly name: string;
  /** Lets go of what it opened. It may be called more than once. */
  shut(): Promise<void>;
  /** Destroys the stream. Only the last one of a pipeline needs to report the error. */
  tearDown(error: Error | undefined, isLast: boolean): void;
}

/** What a pipeline consists of, as far as the engine must know. */
export interface Layout {
  /** Whether it starts with `frontier()`. Otherwise it fetches only the URLs that are written into it. */
  readonly hasFrontier: boolean;
  readonly endsInSinks: boolean;
  /** Whether the user's code may see visits. Otherwise a body stays packed until it is read, and is let go after. */
  readonly showsVisits: boolean;
}

interface Closable {
  close(): Promise<void> | void;
}

/** The parts that the stages of one pipeline share, and how it ends: once, with everything closed. */
export class Crawl implements CrawlHandle {
  settings: Settings;
  readonly spider: Spider<unknown> | undefined;
  readonly log: Logger;
  readonly metadata = new JobMetadata();
  readonly counters = new Counters();
  readonly scope: Scope;
  readonly events: Events;
  readonly stageDownloads = new StageDownloads(this);
  /** The streams that have joined and not finished, upstream first. */
  readonly members = new Set<Member>();
  /** The names of its item stages, in the order in which they opened. */
  readonly itemStages: string[] = [];
  layout: Layout = { hasFrontier: false, endsInSinks: false, showsVisits: true };
  /** Start-up, which a teardown lets reach the end of its current step. */
  starting: Promise<unknown> = Promise.resolve();
  readonly startedAt = new Date();
  /** For a spider with `accounts` or `blocked`. */
  accounts: Accounts | undefined;
  /** For a crawl with the `metrics` option. */
  metrics: ServedMetrics | undefined;
  resumed = false;
  reason: EndReason | undefined;
  readonly #controller = new AbortController();
  readonly #startedAt = performance.now();
  /** Follows the user's signal without a listener on it, since any number of crawls may share that. */
  readonly #userSignal: AbortSignal | undefined;
  readonly #onSignal = (): void => void this.abort(abortError(this.settings.signal?.reason));
  readonly #toClose: Closable[] = [];
  #isConcurrencySet: boolean;
  #job: Job | undefined;
  // These are made on first use, once every stage has given its options.
  #hosts: HostTable | undefined;
  #budget: MemoryBudget | undefined;
  #downloader: Downloader | undefined;
  #pool: Pool | undefined;
  #states: CrawlState | undefined;
  #teardown: Promise<void> | undefined;
  #hasEnded = false;
  #added = 0;

  constructor(spider: Spider<unknown> | undefined, ...options: readonly (CrawlOptions | undefined)[]) {
    this.spider = spider;
    this.settings = mergeOptions({ allowedDomains: spider?.allowedDomains }, spider?.settings, ...options);
    this.settings.job &&= fillSpider(this.settings.job, spider?.name);
    this.#isConcurrencySet = [spider?.settings, ...options].some((layer) => layer?.concurrency !== undefined);
    this.log = this.settings.logger ?? stderrLogger;
    this.scope = new Scope(this.settings.allowedDomains, this.metadata);
    const listeners = [spider?.on, spider?.settings?.on, ...options.map((layer) => layer?.on)];
    this.events = new Events(listeners, this.log, (error) => void this.abort(error));
    setMaxListeners(0, this.signal);
    this.#userSignal = this.settings.signal && AbortSignal.any([this.settings.signal]);
    if (this.#userSignal?.aborted) queueMicrotask(this.#onSignal);
    else this.#userSignal?.addEventListener('abort', this.#onSignal);
  }

  /** Fires when the crawl is torn down. */
  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  get hasJob(): boolean {
    return this.#job !== undefined;
  }

  /** It is there before any stage opens. */
  get job(): Job {
    return this.#job!;
  }

  set job(job: Job) {
    this.#job = job;
  }

  get states(): CrawlState {
    return (this.#states ??= new CrawlState(this.metadata));
  }

  get state(): State {
    return this.states.outside;
  }

  get budget(): MemoryBudget {
    return (this.#budget ??= new MemoryBudget(this.settings.maxMemoryBytes));
  }

  get hosts(): HostTable {
    return (this.#hosts ??= new HostTable(this.settings, {
      log: this.log,
      count: this.counters.add,
      sparesSlots: !this.#isConcurrencySet,
      onSpareSlots: () => this.#job?.frontier.wake(),
    }));
  }

  get downloader(): Downloader {
    return (this.#downloader ??= this.closeAtEnd(
      new Downloader(withCachePolicy(this.settings), {
        scope: this.scope,
        metadata: this.metadata,
        hosts: this.hosts,
        log: this.log,
        count: this.counters.add,
        refreshTarget,
        allowance: (): Allowance => this.budget.allowance(),
        unpack: (body) => unpackAnywhere(this.pool, body),
        takesPacked: () =>
          this.accounts === undefined &&
          !this.layout.showsVisits &&
          !this.downloader.readsBodies &&
          !this.events.wants('response'),
      }),
    ));
  }

  get pool(): Pool {
    return (this.#pool ??= this.closeAtEnd(poolFor(this.settings, this.log, (error) => void this.abort(error))));
  }

  closeAtEnd<Part extends Closable>(part: Part): Part {
    this.#toClose.push(part);
    return part;
  }

  /** Takes in the options that a stage was made with. Its middleware goes inside the crawl's. */
  override(options: CrawlOptions): void {
    this.settings = mergeOptions(this.settings, options);
    this.#isConcurrencySet ||= options.concurrency !== undefined;
  }

  stats(): Stats {
    const progress = this.#job?.frontier.progress;
    return {
      ...sortCounts(this.counters.over(progress?.counts)),
      queued: progress?.queued ?? 0,
      inFlight: this.#job?.visits.open.size ?? 0,
      pausedHosts: this.#hosts?.pausedHosts() ?? [],
      elapsedMs: Math.round(performance.now() - this.#startedAt),
      mostRepeated: this.#job?.filter.recent.mostRepeated() ?? [],
      possiblySkipped: progress?.possiblySkipped ?? 0,
      reason: this.reason,
    };
  }

  stages(): ReturnType<CrawlHandle['stages']> {
    const visits = [...(this.#job?.visits.open ?? [])];
    const names = new Set([...this.members].map(({ name }) => name));
    return [...names].map((name) => {
      const held = visits.filter(({ record }) => record.stage === name);
      return { name, pages: held.length, urls: held.slice(0, URLS_A_STAGE).map(({ url }) => hideCredentials(url)) };
    });
  }

  stop(reason: string): void {
    this.job.store.stopping?.();
    this.job.frontier.stop(reason);
  }

  add(...targets: readonly (string | URL | Request)[]): void {
    if (this.reason !== undefined) throw usageError('add() was called after the crawl had ended.');
    const followRules = this.layout.hasFrontier;
    const requests = targets.map((target) => startRequest(target, this.spider, this.scope).with({ followRules }));
    this.job.frontier.add(requests, `added-${process.pid}-${this.#startedAt}-${this.#added++}`);
  }

  fail(failure: Failure): void {
    countFailure(this.counters.unsaved, failure);
    countLoss(this.counters.unsaved, failure);
    this.events.failed(failure);
  }

  /** A member has finished. The last one to do so ends the crawl, and is told if it is an error. */
  async leave(member: Member): Promise<CrawlError | undefined> {
    if (this.members.size > 1 || this.#teardown !== undefined) return void this.members.delete(member);
    const { visits, store, expectations } = this.job;
    await visits.flush();
    // Only now are the outputs closed: a finished job never touches them again.
    if (this.reason === 'finished') await store.finish();
    this.members.delete(member);
    await this.close();
    const stats = this.stats();
    await this.#announceEnd(stats);
    const verdict = expectations.verdictOn(stats);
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
    this.#job?.frontier.close();
    for (const member of members) member.tearDown(error, member === members.at(-1));
    return this.#teardown;
  }

  /** Closes connections, threads and the store. */
  async close(): Promise<void> {
    this.#userSignal?.removeEventListener('abort', this.#onSignal);
    await Promise.all(this.#toClose.splice(0).map(async (part) => part.close()));
  }

  async #tearDown(members: readonly Member[], error: Error | undefined): Promise<void> {
    // The first error is the one to report, and most of those that follow it are its echoes.
    const quietly = (work: Promise<unknown> | undefined): unknown =>
      work?.catch((echo: unknown) => this.log.debug(messageOf(echo)));
    await quietly(this.#downloader?.close());
    await quietly(this.starting);
    for (const member of members) await quietly(member.shut());
    await quietly(this.#job?.visits.flush());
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

function reasonFor(error: Error | undefined): EndReason {
  if (error === undefined || error.name === 'AbortError') return 'interrupted';
  const codes = [error, error.cause].map((link) => (link as NodeJS.ErrnoException | undefined)?.code);
  return codes.includes('output-closed') ? 'output-closed' : 'error';
}

/** A recrawl that replayed its cache would never see a change. */
function withCachePolicy(settings: Settings): Settings {
  if (!settings.recrawl || settings.cache === undefined) return settings;
  const cache = typeof settings.cache === 'string' ? { dir: settings.cache } : settings.cache;
  return { ...settings, cache: { ...cache, policy: cache.policy ?? 'revalidate' } };
}
