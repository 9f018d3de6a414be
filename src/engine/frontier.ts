import type { JobMetadata } from '../model/job-metadata.js';
import { groupsOf } from '../model/link-group.js';
import { ProgressNote } from '../model/progress-note.js';
import type { Request } from '../model/request.js';
import type { Counts, EndReason } from '../model/stats.js';
import type { Committed, Entry, Lease, Leased, Pace, Progress, Settlement, Store } from '../model/store.js';
import { MAX_TIMER_MS } from '../model/timers.js';
import { Committer } from './committer.js';
import type { RequestFilter } from './request-filter.js';
import { DepthBarrier } from './depth-barrier.js';
import type { HostTable } from '../http/hosts/host-table.js';
import type { MemoryBudget } from './memory-budget.js';
import { StartReader } from './start-reader.js';

const MIN_WINDOW = 256;
/** Start URLs are read until this many requests wait… */
const READ_AHEAD = 1000;
/** …or this many, while download slots stand idle because all that waits is for busy hosts. */
const FAR_READ_AHEAD = 100_000;

export interface FrontierOptions {
  store: Store;
  metadata: JobMetadata;
  filter: RequestFilter;
  budget: MemoryBudget;
  hosts: Pick<HostTable, 'spareSlots'>;
  starts: AsyncIterable<Request>;
  progress: Progress;
  concurrency: number;
  maxPages: number;
  maxItems: number;
  maxDepth: number;
  /** Whether a page keeps its slot until its links are queued, so that they can be next. */
  keepsOrder: boolean;
  onLease(this: void, lease: Lease): void;
  /** Nothing is left to do. Requests added before it resolves keep the crawl going. */
  onIdle(): Promise<void>;
  /** Nor have the listeners added anything. Entries that it adds keep the crawl going too. */
  onDrained: (() => void) | undefined;
  onEnd(reason: EndReason): void;
  onError(error: unknown): void;
}

/** Leases requests from a store while there is room in the window, commits what comes back, and knows the end. */
export class Frontier {
  progress: Progress;
  readonly keepsOrder: boolean;
  readonly #options: FrontierOptions;
  readonly #committer: Committer;
  readonly #starts: StartReader;
  readonly #depthBarrier: DepthBarrier | undefined;
  #progressNote: ProgressNote | undefined;
  #window: number;
  /** Leases whose commit has not finished, and those of them that take no place in the window. */
  #unsettled = 0;
  readonly #parked = new Set<Lease>();
  /** Called when their settlements are committed, in order. */
  readonly #afterCommit: (() => void)[] = [];
  #isOpen = false;
  #downloading = 0;
  #startsTaken = 0;
  /** How often the queue has been found empty since the last lease. */
  #timesIdle = 0;
  /** Settlements given to the committer, and those of them that are in the store. */
  #sent = 0;
  #committed = 0;
  #entriesOnTheWay = 0;
  #lastCommit: Promise<void> | undefined;
  #stopReason: EndReason | undefined;
  #state: 'new' | 'waiting' | 'stepping' | 'step-again' | 'closed' = 'new';
  #timer: NodeJS.Timeout | undefined;

  constructor(options: FrontierOptions) {
    this.#options = options;
    this.progress = options.progress;
    this.keepsOrder = options.keepsOrder;
    this.#depthBarrier = options.maxDepth < Infinity ? new DepthBarrier(options.maxDepth, options.onLease) : undefined;
    this.#window = Math.max(MIN_WINDOW, 2 * options.concurrency);
    this.#committer = new Committer(options.store, options.metadata, (result, batch) => this.#onCommit(result, batch));
    this.#starts = new StartReader(
      options.starts,
      () => this.wake(),
      (error) => options.onError(error),
    );
  }

  get isStopping(): boolean {
    return this.#stopReason !== undefined;
  }

  /** Whether more pages can come before those that are out are settled. */
  get canLease(): boolean {
    const { counts, queued } = this.progress;
    return queued > 0 && this.#room() > 0 && (counts.pages ?? 0) + this.#unsettled < this.#options.maxPages;
  }

  /** From now on it may change the job. */
  open(progress: Progress): void {
    this.progress = progress;
    this.#isOpen = true;
    const { store, metadata } = this.#options;
    if (store.durable) this.#progressNote = new ProgressNote(metadata, progress.counts.pages ?? 0);
  }

  /** Lets so many pages be unsettled at once. */
  widen(pages: number): void {
    this.#window = Math.max(this.#window, pages);
  }

  start(): void {
    if (this.#state === 'new') this.#state = 'waiting';
    this.wake();
  }

  /** Looks for work, now or as soon as the current look is over. */
  wake(): void {
    if (this.#state === 'stepping') this.#state = 'step-again';
    if (this.#state !== 'waiting') return;
    this.#state = 'stepping';
    this.#run().catch((error: unknown) => this.#options.onError(error));
  }

  /** Leases nothing more, and ends once what is in flight is settled. */
  stop(reason: EndReason): void {
    this.#stopReason ??= reason;
    this.wake();
  }

  pace(host: string, pace: Pace): void {
    this.#options.store.pace(host, pace);
    this.wake();
  }

  /** A lease's download is over. */
  release(lease: Lease, pace: Pace): void {
    this.#options.store.release(lease, pace);
    this.#downloading--;
    if (!this.keepsOrder) this.wake();
  }

  /** Takes a released lease out of the window. */
  park(lease: Lease): void {
    this.#parked.add(lease);
    this.wake();
  }

  /** Deeper pages need not wait for this one's commit. */
  linksAreQueued(lease: Lease): void {
    if (!this.#is('closed')) this.#depthBarrier?.leave(lease);
  }

  /** Queues some of a page's links ahead of its commit. */
  queue(lease: Lease, entries: readonly Entry[]): Promise<void> {
    return this.#send({ lease, outcome: { kind: 'continues' }, entries, counts: {} });
  }

  /** Commits the end of a released lease, with the requests that its page made. */
  settle(settlement: Settlement, afterCommit: () => void): void {
    this.#afterCommit.push(afterCommit);
    if (settlement.outcome.kind !== 'again') this.#progressNote?.update(this.progress.counts.pages ?? 0);
    void this.#send(settlement);
  }

  /** Commits requests that belong to no page. */
  add(requests: readonly Request[], origin: string): void {
    const counts: Counts = {};
    this.#sendUnleased([...this.#options.filter.entriesOf(groupsOf(requests), origin, counts)], counts);
  }

  /** The same, for requests that need no filtering. */
  addEntries(entries: readonly Entry[]): void {
    this.#sendUnleased(entries, {});
  }

  /** Commits the counts, the unsaved metadata and all that came before. False, with nothing done, if it is not open. */
  async flush(takeCounts: () => Counts): Promise<boolean> {
    if (!this.#isOpen) return false;
    this.#sendUnleased([], takeCounts());
    await this.#lastCommit;
    return true;
  }

  close(): void {
    this.#state = 'closed';
    clearTimeout(this.#timer);
    this.#starts.close();
    // The source may not give them a second time.
    this.#queueStarts();
  }

  #sendUnleased(entries: readonly Entry[], counts: Counts): void {
    void this.#send({ lease: undefined, outcome: { kind: 'done' }, entries, counts });
  }

  /** A commit that fails ends the crawl, whether or not its promise is waited for. */
  #send(settlement: Settlement): Promise<void> {
    this.#sent++;
    this.#entriesOnTheWay += settlement.entries.length;
    const commit = this.#committer.add(settlement);
    if (commit !== this.#lastCommit) commit.catch((error: unknown) => this.#options.onError(error));
    return (this.#lastCommit = commit);
  }

  #onCommit(result: Committed, settlements: readonly Settlement[]): void {
    this.progress = result;
    this.#committed += settlements.length;
    for (const { lease, outcome, entries } of settlements) {
      this.#entriesOnTheWay -= entries.length;
      if (lease === undefined || outcome.kind === 'continues') continue;
      this.#unsettled--;
      this.#parked.delete(lease);
      this.#afterCommit.shift()!();
      this.linksAreQueued(lease);
    }
    // The links of a lost page never reached the store, so they must not pass for seen.
    if (result.lost > 0) this.#options.filter.recent.forget();
    this.wake();
  }

  async #run(): Promise<void> {
    // Lets the releases and settlements of this turn gather, so that one lease serves them all.
    await Promise.resolve();
    while (this.#state !== 'closed') {
      this.#state = 'stepping';
      const room = this.#room();
      const quietSince = this.#sent === this.#committed ? this.#sent : undefined;
      const leased = await this.#options.store.lease(room);
      if (this.#is('closed')) return;
      this.#handOut(leased);
      this.#readStarts(leased.leases.length < room);
      if (this.#unsettled === 0 && quietSince === this.#sent) await this.#endIfDone(leased.end);
      if (this.#is('stepping')) return this.#sleep(leased.waitMs);
    }
  }

  #is(state: 'closed' | 'stepping'): boolean {
    return this.#state === state;
  }

  #room(): number {
    if (this.#stopReason !== undefined) return 0;
    const { concurrency, hosts, budget } = this.#options;
    const slots = concurrency - this.#downloading;
    const places = this.#window + this.#parked.size - this.#unsettled;
    const pages = budget.roomForPages(Math.max(0, this.#downloading - hosts.spareSlots));
    return Math.max(0, Math.min(Math.min(slots, places) + hosts.spareSlots, pages));
  }

  #handOut({ leases, metadata, progress, rewound }: Leased): void {
    if (rewound) this.#options.filter.recent.forget();
    if (metadata !== undefined) this.#options.metadata.load(metadata);
    this.progress = progress ?? { ...this.progress, queued: Math.max(0, this.progress.queued - leases.length) };
    if (leases.length > 0) this.#timesIdle = 0;
    this.#unsettled += leases.length;
    this.#downloading += leases.length;
    for (const lease of leases) {
      if (this.#depthBarrier === undefined) this.#options.onLease(lease);
      else this.#depthBarrier.enter(lease);
    }
  }

  #readStarts(slotsAreIdle: boolean): void {
    if (this.#starts.exhausted || this.#stopReason !== undefined) return;
    if (this.progress.queued + this.#entriesOnTheWay < this.#readAhead(slotsAreIdle)) this.#queueStarts();
  }

  #readAhead(slotsAreIdle: boolean): number {
    return slotsAreIdle ? Math.max(READ_AHEAD, Math.min(FAR_READ_AHEAD, this.#options.maxPages)) : READ_AHEAD;
  }

  #queueStarts(): void {
    // One at a time, because a request's place in the list must not depend on how the list was cut into batches.
    const counts: Counts = {};
    const requests = this.#starts.take();
    const { filter } = this.#options;
    const entries = requests.flatMap((request) => [
      ...filter.entriesOf(groupsOf([request]), `start-${this.#startsTaken++}`, counts),
    ]);
    if (requests.length > 0) this.#sendUnleased(entries, counts);
  }

  async #endIfDone(end: Leased['end']): Promise<void> {
    if (this.#stopReason !== undefined) return this.#end(this.#stopReason);
    if (end === 'max-pages' || end === 'max-items') return this.#end(end);
    if (end === undefined) return;
    if (!this.#starts.exhausted) return this.#endIfAtLimit(end);
    if (end === 'paused') return this.#end(end);
    // Whatever the listeners added last time was seen before, or there would have been a lease since.
    const { onDrained } = this.#options;
    const times = ++this.#timesIdle;
    if (times === 1) await this.#options.onIdle();
    else if (times === 2 && onDrained !== undefined) onDrained();
    else return this.#end('finished');
    this.wake();
  }

  /** The store names a limit only when something waits, and a source such as stdin may never give more. */
  #endIfAtLimit(end: Leased['end']): void {
    const { pages = 0, items = 0 } = this.progress.counts;
    if (pages >= this.#options.maxPages) this.#end('max-pages');
    else if (items >= this.#options.maxItems) this.#end('max-items');
    else if (end === 'paused' && this.progress.queued >= this.#readAhead(true)) this.#end(end);
  }

  #end(reason: EndReason): void {
    this.close();
    this.#options.onEnd(reason);
  }

  #sleep(waitMs: number | undefined): void {
    this.#state = 'waiting';
    clearTimeout(this.#timer);
    if (waitMs !== undefined) this.#timer = setTimeout(() => this.wake(), Math.min(waitMs, MAX_TIMER_MS));
  }
}
