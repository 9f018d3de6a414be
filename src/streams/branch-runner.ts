import { hostname } from 'node:os';
import { resolve } from 'node:path';
import { CrawlError, messageOf } from '../model/errors.js';
import type { Json } from '../model/json.js';
import type { Receipt, Row, SinkContext, SinkDriver } from '../model/sink.js';
import { unlessAborted } from '../engine/abort.js';
import type { Crawl } from '../engine/crawl.js';
import { StageContext } from '../engine/item-context.js';
import type { Visit } from '../engine/visit.js';
import { copyItem } from './copy-item.js';
import { openStep, type Placed, type Step } from './steps.js';

/** The items of one visit on their way out, or one plain item. */
export interface PageItems {
  readonly visit: Visit | undefined;
  /** What its rows' ids start with. */
  readonly id: string;
  items: readonly Placed[];
  /** The places of the items that a sink refused. */
  refused?: Set<string>;
}

export interface BranchParts {
  readonly steps: readonly Step[];
  /** Missing for a branch that is there only for what its steps do. */
  readonly driver: SinkDriver<unknown> | undefined;
  /** Whether the driver hands the items to code that may change them. */
  readonly handsOver?: boolean;
}

interface ParcelRow extends Row<unknown> {
  readonly parcel: PageItems;
  readonly place: string;
}

/** One branch at work: its steps, its sink, and the sink's position. */
export class BranchRunner {
  readonly #parts: BranchParts;
  readonly #crawl: Crawl;
  readonly #isAlone: boolean;
  #noteKey = '';
  /** Notes that lead to `#noteKey`, so that a file is known again after the folder around it has moved. */
  #aliases: string[] = [];
  #position: Json | undefined;
  #afterCommit: Receipt<unknown>['afterCommit'];
  #isOpen = false;

  constructor(parts: BranchParts, crawl: Crawl, isAlone: boolean) {
    this.#parts = parts;
    this.#crawl = crawl;
    this.#isAlone = isAlone;
  }

  /** Finds out whether the sink can be used, and changes nothing. */
  async check(): Promise<void> {
    const { driver } = this.#parts;
    const { store, notes } = this.#crawl;
    if (driver === undefined) return;
    // Each worker of a shared job has files of its own, and the same path means another file on another machine.
    const place =
      driver.path === undefined ? driver.name : store?.shared ? `${hostname()}:${driver.path}` : driver.path;
    if (driver.path !== undefined) await store?.own(place);
    if (driver.path !== undefined && !store?.shared) this.#aliases = [`sink-at/${place}`, `sink-at/${driver.name}`];
    this.#noteKey = this.#aliases.map((alias) => notes.get(alias)).find(Boolean) ?? `sink/${place}`;
    await this.#ask(() => driver.check?.(this.#context()));
  }

  async open(): Promise<void> {
    const { steps, driver } = this.#parts;
    for (const step of steps) await openStep(step, this.#crawl);
    await this.#ask(() => driver?.open?.(this.#context()));
    this.#isOpen = true;
    for (const alias of this.#aliases) this.#crawl.notes.set(alias, this.#noteKey);
    this.savePosition();
  }

  async deliver(parcels: readonly PageItems[]): Promise<void> {
    const { steps, driver, handsOver } = this.#parts;
    const { signal } = this.#crawl;
    const copies = !this.#isAlone && (steps.length > 0 || handsOver === true);
    let lists = parcels.map(({ items }) =>
      copies ? items.map(({ place, item }) => ({ place, item: copyItem(item) })) : items,
    );
    if (steps.length > 0)
      lists = await unlessAborted(
        Promise.all(parcels.map((parcel, index) => this.#applySteps(parcel, lists[index]!))),
        signal,
      );
    if (steps.length > 0) await Promise.all(parcels.map(async ({ visit }) => this.#crawl.visits.saveClaims(visit)));
    // A step whose downloads were cut off has passed on items that are not whole.
    signal.throwIfAborted();

    const rows: ParcelRow[] = [];
    parcels.forEach((parcel, index) => {
      for (const { place, item } of lists[index]!)
        rows.push({ id: `${parcel.id}-${place}`, item, url: parcel.visit?.url, parcel, place });
    });
    if (driver === undefined || rows.length === 0) return;
    const receipt = await this.#ask(() => driver.write(rows));
    this.#afterCommit = receipt?.afterCommit;
    for (const row of rows) this.#count(row.parcel, 1);
    for (const { row, message } of receipt?.refused ?? []) this.#refuse(row as ParcelRow, message);
  }

  /** To be called in the same turn as the pages are settled, so that one commit holds both. */
  savePosition(): void {
    if (this.#position !== undefined && this.#crawl.store?.durable)
      this.#crawl.notes.set(this.#noteKey, JSON.stringify(this.#position));
    this.#position = undefined;
  }

  /** To be called once the pages of the last write are settled. */
  async afterCommit(): Promise<void> {
    const call = this.#afterCommit;
    this.#afterCommit = undefined;
    if (call === undefined) return;
    await this.#crawl.visits.flush();
    await this.#ask(call);
    this.savePosition();
    await this.#crawl.visits.flush();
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
    const { notes, store, settings, log, signal } = this.#crawl;
    const saved = notes.get(this.#noteKey);
    const position = saved === undefined ? undefined : (JSON.parse(saved) as Json);
    const { job, existing } = settings;
    const spider = { name: this.#crawl.spider?.name, schema: this.#crawl.spider?.schema };
    const jobFolder = job === undefined || store?.shared ? undefined : resolve(job);
    const startedAt = new Date(notes.get('started-at') ?? this.#crawl.startedAt);
    notes.set('started-at', startedAt.toISOString());
    return { position, durable: store?.durable ?? false, existing, spider, startedAt, jobFolder, log, signal };
  }

  async #applySteps({ visit }: PageItems, items: readonly Placed[]): Promise<readonly Placed[]> {
    const context = new StageContext(this.#crawl, visit, items[0]?.item);
    let current = items;
    for (const step of this.#parts.steps) if (current.length > 0) current = await step.apply(current, context);
    return current;
  }

  #count({ visit }: PageItems, amount: number): void {
    this.#crawl.visits.count(`stored/${this.#parts.driver?.name}`, amount, visit);
  }

  #refuse({ parcel, place, item }: ParcelRow, reason: string): void {
    const context = new StageContext(this.#crawl, parcel.visit, item);
    context.fail({
      kind: 'item',
      url: context.url ?? '',
      code: 'refused-item',
      message: `${this.#parts.driver?.name} refused an item: ${reason}`,
    });
    this.#count(parcel, -1);
    (parcel.refused ??= new Set()).add(place.split('.', 1)[0]!);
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
      const name = this.#parts.driver?.name;
      const codes = [cause, (cause as Error | undefined)?.cause].map(
        (link) => (link as NodeJS.ErrnoException | undefined)?.code,
      );
      if (codes.includes('EPIPE') && name?.includes('stdout'))
        throw new CrawlError('output-closed', 'the reader of stdout has gone.', { cause });
      throw cause instanceof CrawlError
        ? cause
        : new CrawlError('sink-failed', `cannot write to ${name}: ${messageOf(cause)}`, { cause });
    }
  }
}
