import type { Duplex } from 'node:stream';
import { toPageError } from '../model/errors.js';
import type { Crawl } from '../engine/crawl.js';
import { Visit } from '../engine/visit.js';
import { type Contribution, CrawlStream, type Done } from './crawl-stream.js';

const BUFFERED = 64;

export interface StageLogic extends Contribution {
  /** How many chunks it may work on at once. */
  limit(crawl: Crawl): number;
  /** Passes on whatever comes of `chunk`. A throw or a rejection ends the crawl. */
  work(chunk: unknown, crawl: Crawl, pass: (chunk: unknown) => void): Promise<void> | void;
  /** Whether a visit is settled at once, instead of being passed on. */
  endsHere?(visit: Visit, crawl: Crawl): boolean;
  open?(crawl: Crawl): Promise<void> | void;
  close?(): Promise<void> | void;
}

/**
 * A transform that works on many chunks at once, and passes each on when it is ready. Node's own Transform loses its
 * backpressure when it is called back early, and `Readable.map` lets one slow chunk hold up the rest.
 */
export class Stage extends CrawlStream {
  readonly #logic: StageLogic;
  #pending = 0;
  #resumeWriter: Done | undefined;
  #onDrained: (() => void) | undefined;

  constructor(logic: StageLogic) {
    super(logic, { highWaterMark: BUFFERED });
    this.#logic = logic;
  }

  get busy(): boolean {
    return this.#pending > 0;
  }

  override _read(): void {
    this.#resumeIfRoom();
  }

  protected override async open(): Promise<void> {
    await this.#logic.open?.(this.crawl);
  }

  protected override async close(): Promise<void> {
    await this.#logic.close?.();
  }

  /** Without `done`, the chunk comes from the frontier of a pipeline that is fed by hand, whose window bounds it. */
  protected accept(chunk: unknown, done?: Done): void {
    let working;
    try {
      working = this.#logic.work(chunk, this.crawl, this.#pass);
    } catch (error) {
      return void this.destroy(error as Error);
    }
    if (working !== undefined) {
      this.#pending++;
      working.then(this.#finishOne, (error: unknown) => this.destroy(error as Error));
    }
    if (done !== undefined) this.#resumeWriter = done;
    this.#resumeIfRoom();
  }

  protected async drain(): Promise<void> {
    if (this.#pending > 0) await new Promise<void>((resolve) => (this.#onDrained = resolve));
  }

  readonly #pass = (chunk: unknown): void => {
    if (this.destroyed) return;
    if (chunk instanceof Visit && this.#logic.endsHere?.(chunk, this.crawl)) return this.crawl.job.visits.settle(chunk);
    if (chunk instanceof Visit) chunk.record.state = 'passed';
    this.push(chunk);
    this.noteActivity();
  };

  readonly #finishOne = (): void => {
    if (--this.#pending === 0) this.#onDrained?.();
    this.noteActivity();
    this.#resumeIfRoom();
  };

  #resumeIfRoom(): void {
    const resume = this.#resumeWriter;
    if (resume === undefined || this.readableLength > BUFFERED) return;
    if (this.#pending > 0 && this.#pending >= this.#logic.limit(this.crawl)) return;
    this.#resumeWriter = undefined;
    resume();
  }
}

export interface VisitLogic extends Contribution, Pick<StageLogic, 'open' | 'endsHere'> {
  /** Adds to a visit that is still well. What it throws fails that visit alone. */
  step(visit: Visit, crawl: Crawl): Promise<void> | void;
}

/** The stream around one step of a page's life. */
export function visitStage(logic: VisitLogic): Duplex {
  return new Stage({
    endsHere: returnsToQueue,
    ...logic,
    role: 'visits',
    limit: visitsAtOnce,
    work(chunk, crawl, pass) {
      const visit = chunk as Visit;
      const fail = (error: unknown): void => {
        visit.error = toPageError(error, 'unreadable');
        pass(visit);
      };
      let working;
      try {
        if (visit.result.kind === 'ok') working = logic.step(visit, crawl);
      } catch (error) {
        return fail(error);
      }
      return working === undefined ? pass(visit) : working.then(() => pass(visit), fail);
    },
  });
}

/** A try that is to be made again has nothing for the later stages. */
export function returnsToQueue({ result }: Visit): boolean {
  return result.kind === 'retry' || result.kind === 'postponed';
}

/** The frontier's window and the memory budget bound the visits, so a stage need not. */
export function visitsAtOnce(): number {
  return Infinity;
}
