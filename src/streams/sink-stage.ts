import { randomBytes } from 'node:crypto';
import { usageError } from '../model/errors.js';
import type { Item } from '../model/sink.js';
import { Visit } from '../engine/visit.js';
import { CrawlStream, type Done, type SideOptions } from './crawl-stream.js';
import { BranchRunner, type BranchParts, type PageItems } from './branch-runner.js';

/** Plain items have no window to bound them. */
const MOST_WAITING = 1000;
const MEDIA = [
  {
    field: 'image_urls',
    stage: 'images',
    advice: 'Set IMAGES_STORE or --images-store, or add images({ store }) to the item stages.',
  },
  {
    field: 'file_urls',
    stage: 'files',
    advice: 'Set FILES_STORE or --files-store, or add files({ store }) to the item stages.',
  },
];

/**
 * The end of the line for visits. It writes all that has arrived to every branch, waits, and only then settles those
 * pages, together with the sinks' positions. It takes plain items too.
 */
export class SinkStage extends CrawlStream {
  readonly branches: readonly BranchParts[];
  /** Makes the ids of rows that come from no job's page. */
  readonly #idPrefix = randomBytes(8).toString('hex');
  #idCount = 0;
  #runners: BranchRunner[] = [];
  #waiting: unknown[] = [];
  #resumeWriter: Done | undefined;
  #delivering: Promise<void> | undefined;
  #unwarned = MEDIA;

  constructor(name: string, branches: readonly BranchParts[], options: SideOptions = { readable: false }) {
    super({ name, role: 'end' }, options);
    const paths = branches.flatMap(({ driver }) => driver?.path ?? []);
    const twice = paths.find((path, index) => paths.indexOf(path) !== index);
    if (twice !== undefined) throw usageError(`Two sinks write to ${twice}.`);
    this.branches = branches;
  }

  get busy(): boolean {
    return this.#delivering !== undefined;
  }

  /** How many chunks one batch may hold. */
  protected get batchSize(): number {
    return Infinity;
  }

  protected override async open(): Promise<void> {
    this.#runners = this.branches.map((parts) => new BranchRunner(parts, this.crawl, this.branches.length === 1));
    for (const runner of this.#runners) await runner.check();
    for (const runner of this.#runners) await runner.open();
  }

  protected accept(chunk: unknown, done: Done): void {
    this.#waiting.push(chunk);
    this.#delivering ??= this.#deliverAll().catch((error: unknown) => void this.destroy(error as Error));
    if (this.#waiting.length < MOST_WAITING) done();
    else this.#resumeWriter = done;
  }

  protected async drain(): Promise<void> {
    await this.#delivering;
    this.crawl.signal.throwIfAborted();
  }

  protected override async close(): Promise<void> {
    await this.#delivering;
    const { visits } = this.crawl;
    // If the store has failed, the crawl's own end reports it.
    const flushed = await visits.flush().then(
      () => visits.job !== undefined,
      () => false,
    );
    await allDone(this.#runners.map((runner) => runner.close(flushed)));
  }

  async #deliverAll(): Promise<void> {
    // Lets the rest of this turn's chunks arrive.
    await new Promise((resolve) => setImmediate(resolve));
    while (this.#waiting.length > 0 && !this.destroyed) {
      const batch = this.#waiting.splice(0, this.batchSize);
      const resume = this.#resumeWriter;
      this.#resumeWriter = undefined;
      resume?.();
      await this.#deliver(batch.map((chunk) => this.#parcelOf(chunk)));
    }
    this.#delivering = undefined;
  }

  async #deliver(parcels: readonly PageItems[]): Promise<void> {
    const { visits, settings, store } = this.crawl;
    if (settings.maxItems < Infinity || store?.durable) await Promise.all(parcels.map((parcel) => this.#admit(parcel)));
    const full = parcels.filter(({ items }) => items.length > 0);
    if (full.length > 0)
      await allDone(
        this.#runners.map((runner) => runner.deliver(full)),
        (error) => this.destroy(error),
      );

    for (const runner of this.#runners) runner.savePosition();
    for (const parcel of parcels) this.#settle(parcel);
    if (visits.job !== undefined && parcels[0]?.visit === undefined) await visits.flush();
    for (const runner of this.#runners) await runner.afterCommit();
  }

  #parcelOf(chunk: unknown): PageItems {
    if (!(chunk instanceof Visit)) return { visit: undefined, id: this.#newId(), items: [{ place: '0', item: chunk }] };
    const { lease } = chunk;
    const earlier = lease?.request.earlier;
    const rest = earlier === undefined ? chunk.items : chunk.items.slice(earlier[chunk.madeBy]);
    const first = earlier === undefined ? 0 : earlier.callback + earlier.errback;
    const items = rest.map((item, index) => ({ place: String(first + index), item }));
    const id = lease === undefined ? this.#newId() : `${this.crawl.visits.job?.runId}-${lease.id}`;
    return { visit: chunk, id, items };
  }

  #newId(): string {
    return `${this.#idPrefix}-${this.#idCount++}`;
  }

  /** Cuts a page's items to what `maxItems` has room for. The rest come when the job is resumed. */
  async #admit(parcel: PageItems): Promise<void> {
    const { visit, items } = parcel;
    if (visit?.lease === undefined || items.length === 0) return;
    const room = (await this.crawl.store?.admit(visit.lease, items.length)) ?? 0;
    if (room === items.length) return;
    parcel.items = items.slice(0, room);
    visit.postponed = true;
    if (room > 0) return;
    visit.failures.length = 0;
    for (const name of Object.keys(visit.counts)) delete visit.counts[name];
  }

  #settle({ visit, items, refused }: PageItems): void {
    if (visit === undefined) return;
    const { visits, events } = this.crawl;
    visit.delivered = items.length;
    if (items.length > 0) visits.count('items', items.length - (refused?.size ?? 0), visit);
    for (const { place, item } of items) {
      if (refused?.has(place)) continue;
      events.emit('item', item as Item, visit.url);
      this.#warnOfMedia(item as Item);
    }
    visits.settle(visit);
  }

  #warnOfMedia(item: Item): void {
    for (const media of this.#unwarned) {
      if (item[media.field] === undefined) continue;
      this.#unwarned = this.#unwarned.filter((other) => other !== media);
      if (!this.crawl.itemStages.includes(media.stage))
        this.crawl.log.warn(`items have ${media.field}, but nothing downloads them. ${media.advice}`);
    }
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
