import { hostname } from 'node:os';
import { filledName } from '../files/names.js';
import { CrawlError, messageOf } from '../model/errors.js';
import type { Json } from '../model/json.js';
import type { Receipt, Row, SinkContext, SinkDriver } from '../model/sink.js';
import type { Crawl } from '../engine/crawl.js';
import { outputContext } from '../engine/output-context.js';
import { StageContext } from '../engine/item-context.js';
import type { PageItems, Placed, SinkIdentity } from '../engine/page-items.js';
import { addCount } from '../model/stats.js';
import { MOST_ROWS } from './batcher.js';
import { copyItem } from './copy-item.js';
import { openStep, type Step } from './steps.js';

export interface BranchParts {
  readonly steps: readonly Step[];
  /** Missing for a branch that is there only for what its steps do. */
  readonly driver: SinkDriver<unknown> | undefined;
  /** Whether the driver hands the items to code that may change them. */
  readonly handsOver?: boolean;
}

interface PageRow extends Row<unknown> {
  readonly page: PageItems;
  readonly place: string;
  /** The sink has it already, and is given it again for the sake of its media. */
  readonly isMended: boolean;
}

/** One branch at work: its steps, its sink, and the sink's position. */
export class BranchRunner {
  readonly #parts: BranchParts;
  /** Its place among the branches. */
  readonly #index: number;
  readonly #crawl: Crawl;
  readonly #isAlone: boolean;
  /** What messages and counts call the sink: a file's name has its placeholders filled. */
  readonly #name: string;
  readonly #storedName: string;
  #noteKey = '';
  /** Notes that lead to `#noteKey`, so that a file is known again after the folder around it has moved. */
  #aliases: string[] = [];
  #position: Json | undefined;
  #afterCommit: Receipt<unknown>['afterCommit'];
  #isOpen = false;

  constructor(parts: BranchParts, index: number, crawl: Crawl, isAlone: boolean) {
    this.#parts = parts;
    this.#index = index;
    this.#crawl = crawl;
    this.#isAlone = isAlone;
    const { name = '', path } = parts.driver ?? {};
    this.#name = path === undefined ? name : filledName(name, outputContext(crawl));
    this.#storedName = `stored/${this.#name}`;
  }

  get hasSteps(): boolean {
    return this.#parts.steps.length > 0;
  }

  /** Known once it has been checked. */
  get identity(): SinkIdentity {
    return { key: this.#noteKey, upserts: this.#parts.driver?.upserts === true };
  }

  /** Finds out whether the sink can be used, and changes nothing. */
  async check(): Promise<void> {
    const { driver } = this.#parts;
    const { job, metadata } = this.#crawl;
    const { store } = job;
    if (driver === undefined) return;
    // Each worker of a shared job has files of its own, and the same path means another file on another machine.
    const place = driver.path === undefined ? driver.name : store.shared ? `${hostname()}:${driver.path}` : driver.path;
    if (driver.path !== undefined) await store.own(place);
    if (driver.path !== undefined && !store.shared) this.#aliases = [`sink-at/${place}`, `sink-at/${driver.name}`];
    this.#noteKey = this.#aliases.map((alias) => metadata.get(alias)).find(Boolean) ?? `sink/${place}`;
    if (job.state.counts[this.#storedName]) job.expectations.noteTaken(this.#name);
    await this.#ask(() => driver.check?.(this.#context()));
  }

  async open(): Promise<void> {
    const { steps, driver } = this.#parts;
    for (const step of steps) await openStep(step, this.#crawl);
    await this.#ask(() => driver?.open?.(this.#context()));
    this.#isOpen = true;
    for (const alias of this.#aliases) this.#crawl.metadata.set(alias, this.#noteKey);
    this.savePosition();
  }

  /** Runs the branch's own stages on a page's rows. */
  async applySteps(page: PageItems): Promise<void> {
    const context = new StageContext(this.#crawl, page.visit, page.rows[0]?.item);
    let rows = this.#isAlone ? page.rows : copied(page.rows);
    for (const step of this.#parts.steps) if (rows.length > 0) rows = await step.apply(rows, context);
    // A step whose downloads were cut off has passed on items that are not whole.
    this.#crawl.signal.throwIfAborted();
    page.branchRows[this.#index] = rows;
  }

  /** Gives the sink the rows that it lacks. A page with very many takes several writes. */
  async write(pages: readonly PageItems[], sinks: readonly SinkIdentity[]): Promise<void> {
    const { driver, handsOver } = this.#parts;
    if (driver === undefined) return;
    const copies = !this.#isAlone && handsOver === true && !this.hasSteps;
    const mostRows = 2 * Math.max(MOST_ROWS, driver.batch?.rows ?? 0);
    let rows: PageRow[] = [];
    for (const page of pages) {
      const held = page.heldBy(this.#index, sinks);
      const url = page.visit?.url;
      for (const { place, item } of page.branchRows[this.#index] ?? page.rows) {
        const isMended = held?.has(place) === true;
        if (isMended && !(page.mendsRows && driver.upserts)) continue;
        rows.push({ id: `${page.id}-${place}`, item: copies ? copyItem(item) : item, url, page, place, isMended });
        if (rows.length < mostRows) continue;
        await this.#writeRows(driver, rows);
        rows = [];
      }
    }
    if (rows.length > 0) await this.#writeRows(driver, rows);
  }

  /** To be called in the same turn as the pages are settled, so that one commit holds both. */
  savePosition(): void {
    if (this.#position !== undefined && this.#crawl.job.store.durable)
      this.#crawl.metadata.set(this.#noteKey, JSON.stringify(this.#position));
    this.#position = undefined;
  }

  /** To be called once the pages of the last write are settled. */
  async afterCommit(): Promise<void> {
    const call = this.#afterCommit;
    this.#afterCommit = undefined;
    if (call === undefined) return;
    await this.#crawl.job.visits.flush();
    await this.#ask(call);
    this.savePosition();
    await this.#crawl.job.visits.flush();
  }

  /** `flushed` says that every position that was saved has reached the store. */
  async close(flushed: boolean): Promise<void> {
    const { steps, driver } = this.#parts;
    const errors: unknown[] = [];
    for (const step of steps) await step.close().catch((error: unknown) => errors.push(error));
    if (this.#isOpen) await this.#ask(() => driver?.close?.(flushed && this.#position === undefined));
    if (errors.length > 0) throw errors[0];
  }

  #context(): SinkContext {
    const saved = this.#crawl.metadata.get(this.#noteKey);
    return { ...outputContext(this.#crawl), position: saved === undefined ? undefined : (JSON.parse(saved) as Json) };
  }

  async #writeRows(driver: SinkDriver<unknown>, rows: readonly PageRow[]): Promise<void> {
    const { signal, job, counters } = this.#crawl;
    signal.throwIfAborted();
    const { refused = [], afterCommit = this.#afterCommit } = (await this.#ask(() => driver.write(rows))) ?? {};
    this.#afterCommit = afterCommit;
    const count = ({ page, isMended }: PageRow, amount: number): void =>
      addCount(page.visit?.record.counts ?? counters.unsaved, this.#storedName, isMended ? 0 : amount);
    for (const row of rows) count(row, 1);
    if (refused.length < rows.length) job.expectations.noteTaken(this.#name);
    for (const { row, message } of refused) {
      count(row as PageRow, -1);
      this.#refuse(row as PageRow, `${this.#name} refused an item: ${message}`);
      job.expectations.noteRefused(this.#name, message);
    }
  }

  #refuse({ page, place, item }: PageRow, message: string): void {
    const context = new StageContext(this.#crawl, page.visit, item);
    context.fail({ kind: 'item', url: context.url ?? '', code: 'refused-item', message });
    if (!page.refuse(this.#index, place) && page.visit !== undefined) page.visit.record.doubleFailures++;
  }

  /** Calls the driver, keeps the position that it gives, and says in any error which sink it was. */
  async #ask(
    call: () => Promise<Receipt<unknown> | void> | Receipt<unknown> | void,
  ): Promise<Receipt<unknown> | undefined> {
    try {
      const receipt = (await call()) ?? undefined;
      this.#position = receipt?.position ?? this.#position;
      return receipt;
    } catch (cause) {
      const codes = [cause, (cause as Error | undefined)?.cause].map(
        (link) => (link as NodeJS.ErrnoException | undefined)?.code,
      );
      if (codes.includes('EPIPE') && this.#name.includes('stdout'))
        throw new CrawlError('output-closed', 'the reader of stdout has gone.', { cause });
      throw cause instanceof CrawlError
        ? cause
        : new CrawlError('sink-failed', `cannot write to ${this.#name}: ${messageOf(cause)}`, { cause });
    }
  }
}

function copied(rows: readonly Placed[]): Placed[] {
  return rows.map(({ place, item }) => ({ place, item: copyItem(item) }));
}
