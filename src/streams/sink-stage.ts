import { randomBytes } from 'node:crypto';
import { FieldFill } from '../engine/field-fill.js';
import { GONE_BEFORE_RETRY, lacksMedia } from '../engine/outcome.js';
import { PageItems, type SinkIdentity } from '../engine/page-items.js';
import { Visit } from '../engine/visit.js';
import { usageError } from '../model/errors.js';
import { ROUND_COUNT } from '../model/rounds.js';
import type { Item } from '../model/sink.js';
import { addCount } from '../model/stats.js';
import { Batcher } from './batcher.js';
import { type BranchParts, BranchRunner } from './branch-runner.js';
import { CrawlStream, type Done, type SideOptions } from './crawl-stream.js';
import { inItemStages } from './steps.js';

/** Plain items have no window to bound them. */
const MOST_WAITING = 1000;

/**
 * The end of the line for visits. Each page goes through the branches' own stages. Then all the pages that are ready
 * are written to every sink, and only then settled, together with the sinks' positions. It takes plain items too.
 */
export class SinkStage extends CrawlStream {
  readonly branches: readonly BranchParts[];
  /** Makes the ids of rows that come from no page. */
  readonly #idPrefix = randomBytes(8).toString('hex');
  #idCount = 0;
  #runners: BranchRunner[] = [];
  #sinks: SinkIdentity[] = [];
  #batcher!: Batcher;
  #fill!: FieldFill;
  readonly #preparing = new Set<Promise<void>>();
  #resumeWriter: Done | undefined;
  #delivering: Promise<void> | undefined;
  #isDraining = false;

  constructor(name: string, branches: readonly BranchParts[], options: SideOptions = { readable: false }) {
    super({ name, role: 'end' }, options);
    const paths = branches.flatMap(({ driver }) => driver?.path ?? []);
    const twice = paths.find((path, index) => paths.indexOf(path) !== index);
    if (twice !== undefined) throw usageError(`Two sinks write to ${twice}.`);
    this.branches = branches;
  }

  get busy(): boolean {
    return this.#delivering !== undefined || this.#preparing.size > 0;
  }

  /** How many pages one batch may hold. */
  protected get batchPages(): number {
    return Infinity;
  }

  protected override async check(): Promise<void> {
    const { crawl, branches } = this;
    this.#batcher = new Batcher(branches.flatMap(({ driver }) => driver?.batch ?? []));
    this.#fill = new FieldFill(Object.keys(crawl.settings.expect?.filled ?? {}));
    crawl.job.frontier.widen(this.#batcher.wantedRows);
    this.#runners = branches.map((parts, index) => new BranchRunner(parts, index, crawl, branches.length === 1));
    for (const runner of this.#runners) await runner.check();
    this.#sinks = this.#runners.map(({ identity }, index, all) => {
      const twins = all.slice(0, index).filter((other) => other.identity.key === identity.key).length;
      return twins === 0 ? identity : { ...identity, key: `${identity.key} ${twins}` };
    });
  }

  protected override async open(): Promise<void> {
    for (const runner of this.#runners) await runner.open();
  }

  protected accept(chunk: unknown, done: Done): void {
    const { round } = this.crawl.job;
    if (!(chunk instanceof Visit)) this.#take(new PageItems(`${this.#idPrefix}-${this.#idCount++}`, { item: chunk }));
    else if (round === undefined) this.#take(this.#itemsOf(chunk));
    else this.#waitFor(round.findChanges(chunk).then(() => this.#take(this.#itemsOf(chunk))));
    this.#resumeWriter = done;
    this.#resumeIfRoom(chunk instanceof Visit);
  }

  #itemsOf(visit: Visit): PageItems {
    return new PageItems(`${this.crawl.job.state.runId}-${visit.record.lease.id}`, { visit });
  }

  #take(page: PageItems): void {
    const queueing = page.visit && this.crawl.job.visits.queueIfMany(page.visit);
    const hasWork =
      page.rows.length > 0 && (this.crawl.settings.maxItems < Infinity || this.#runners.some((one) => one.hasSteps));
    if (queueing === undefined && !hasWork) this.#addInOrder(page);
    else this.#waitFor(this.#prepare(page, queueing).then(() => this.#addInOrder(page)));
  }

  #waitFor(work: Promise<void>): void {
    const preparing = work
      .catch((error: unknown) => void this.destroy(error as Error))
      .finally(() => this.#preparing.delete(preparing));
    this.#preparing.add(preparing);
  }

  /** A page that has read the state waits for those that wrote it, and leaves them its share of the memory. */
  #addInOrder(page: PageItems): void {
    const record = page.visit?.record;
    if (record?.stateUse === undefined) return this.#add(page);
    if (!this.crawl.states.inOrder(record.stateUse, () => this.#add(page))) this.crawl.budget.release(record.charge);
  }

  protected async drain(): Promise<void> {
    this.#isDraining = true;
    this.#batcher?.wake();
    while (this.busy && !this.destroyed) await Promise.all([...this.#preparing, this.#delivering]);
    this.crawl.signal.throwIfAborted();
  }

  protected override async close(): Promise<void> {
    this.#batcher.wake();
    await this.#delivering;
    // If the store has failed, the crawl's own end reports it.
    const flushed = await this.crawl.job.visits.flush().catch(() => false);
    const isCommitted = flushed && this.crawl.layout.hasFrontier;
    await allDone(this.#runners.map((runner) => runner.close(isCommitted)));
  }

  #resumeIfRoom(isBounded = false): void {
    const resume = this.#resumeWriter;
    const most = Math.max(MOST_WAITING, this.#batcher.wantedRows);
    if (resume === undefined || (!isBounded && this.#batcher.pages + this.#preparing.size >= most)) return;
    this.#resumeWriter = undefined;
    resume();
  }

  /** All that must happen to a page before its rows are written, and that should hold up no other page. */
  async #prepare(page: PageItems, queueing: Promise<void> | undefined): Promise<void> {
    const { settings } = this.crawl;
    if (queueing !== undefined) await queueing;
    if (settings.maxItems < Infinity) await this.#admit(page, page.uncounted.length);
    const withSteps = this.#runners.filter((runner) => runner.hasSteps);
    if (page.rows.length === 0 || withSteps.length === 0) return;
    const made = await inItemStages(page.visit, this.crawl, () =>
      Promise.all(withSteps.map((runner) => runner.applySteps(page))),
    );
    if (made === undefined) page.clear();
  }

  /** Cuts a page's items to what `maxItems` has room for. The rest come when the job is resumed. */
  async #admit(page: PageItems, items: number): Promise<void> {
    const { visit } = page;
    if (visit === undefined || page.rows.length === 0) return;
    const room = await this.crawl.job.store.admit(visit.record.lease, items);
    if (room === items) return;
    visit.result = { kind: 'postponed', delayMs: 0 };
    if (room) page.cut(room);
    else page.clear();
  }

  #add(page: PageItems): void {
    this.#batcher.add(page);
    this.#delivering ??= this.#deliverAll().catch((error: unknown) => void this.destroy(error as Error));
  }

  async #deliverAll(): Promise<void> {
    // Lets the rest of this turn's chunks arrive.
    await new Promise((resolve) => setImmediate(resolve));
    while (this.#batcher.pages > 0 && !this.destroyed) {
      if (this.#batcher.wantedRows > 0) await this.#batcher.whenDue(() => this.#canGrow());
      if (this.destroyed) break;
      const batch = this.#batcher.take(this.batchPages);
      this.#resumeIfRoom();
      await this.#deliver(batch);
    }
    this.#delivering = undefined;
    this.noteActivity();
  }

  /** Whether more rows can arrive before those that wait are written. */
  #canGrow(): boolean {
    if (this.destroyed) return false;
    if (this.#preparing.size > 0) return true;
    const { visits, frontier } = this.crawl.job;
    return !this.#isDraining && (this.takesItems || visits.open.size > this.#batcher.pages || frontier.canLease);
  }

  async #deliver(pages: readonly PageItems[]): Promise<void> {
    const { store, visits } = this.crawl.job;
    // It saves the pages' claims, and finds out whether they are still this worker's.
    if (store.durable) await Promise.all(pages.map((page) => this.#admit(page, 0)));
    const full = pages.filter(({ rows }) => rows.length > 0);
    if (full.length > 0) {
      await allDone(
        this.#runners.map((runner) => runner.write(full, this.#sinks)),
        (error) => this.destroy(error),
      );
    }

    for (const runner of this.#runners) runner.savePosition();
    for (const page of full) this.#countItems(page);
    this.#fill.moveTo(this.crawl.counters.unsaved);
    for (const page of pages) this.#settle(page);
    if (store.durable && pages[0]?.visit === undefined) await visits.flush();
    for (const runner of this.#runners) await runner.afterCommit();
  }

  #countItems({ visit, accepted, rows, mendsRows }: PageItems): void {
    if (visit === undefined) return;
    // A retry fills in the missing media, so such a page's fields are counted with it, and are then counted anew.
    const mayChange = mendsRows || lacksMedia(visit.record);
    if (mayChange) this.#fill.moveTo(this.crawl.counters.unsaved);
    for (const { item } of mendsRows ? rows : accepted) this.#fill.add(item as Item);
    if (mayChange) this.#fill.moveTo(visit.record.counts);
    if (accepted.length === 0) return;
    addCount(visit.record.counts, 'items', accepted.length);
    for (const { item } of accepted) {
      if (this.crawl.job.round !== undefined)
        addCount(visit.record.counts, ROUND_COUNT + String((item as Item)['_change']));
      this.crawl.events.emit('item', item as Item, visit.url);
    }
  }

  #settle(page: PageItems): void {
    const { visit } = page;
    if (visit === undefined) return;
    if (visit.result.kind === 'postponed' && page.rows.length === 0) return this.crawl.job.visits.settle(visit);
    const missing = visit.result.kind === 'ok' ? page.forgetMissing() : 0;
    if (missing > 0) addCount(visit.record.counts, GONE_BEFORE_RETRY, missing);
    this.crawl.job.visits.settle(visit, () => page.history(this.#sinks));
  }
}

/** Waits for all of `work`, so that no sink is closed in the middle of a write, and then throws the first error. */
async function allDone(work: readonly Promise<void>[], onError?: (error: Error) => void): Promise<void> {
  const errors: unknown[] = [];
  const note = (error: unknown): void => {
    errors.push(error);
    onError?.(error as Error);
  };
  await Promise.all(work.map((promise) => promise.catch(note)));
  if (errors.length > 0) throw errors[0];
}
