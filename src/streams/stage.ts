import type { Duplex } from 'node:stream';
import { toPageError, usageError } from '../model/errors.js';
import { describeKind } from '../model/json.js';
import type { Crawl } from '../engine/crawl.js';
import { startRequest } from '../engine/starts.js';
import { Visit } from '../engine/visit.js';
import { withRouteCounted } from '../url/route.js';
import { type Contribution, CrawlStream, type Done } from './crawl-stream.js';

const BUFFERED = 64;

export interface StageLogic extends Contribution {
  /** How many chunks it may work on at once. */
  limit(crawl: Crawl): number;
  /** Passes on whatever comes of `chunk`. A throw or a rejection ends the crawl. */
  work(chunk: unknown, crawl: Crawl, pass: (chunk: unknown) => void): Promise<void> | void;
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

  protected accept(chunk: unknown, done: Done): void {
    let working;
    try {
      working = this.#logic.work(chunk, this.crawl, this.#pass);
    } catch (error) {
      return done(error as Error);
    }
    if (working !== undefined) {
      this.#pending++;
      working.then(this.#finishOne, (error: unknown) => this.destroy(error as Error));
    }
    this.#resumeWriter = done;
    this.#resumeIfRoom();
  }

  protected async drain(): Promise<void> {
    if (this.#pending > 0) await new Promise<void>((resolve) => (this.#onDrained = resolve));
  }

  readonly #pass = (chunk: unknown): void => {
    if (chunk instanceof Visit) chunk.passedOn = true;
    if (!this.destroyed) this.push(chunk);
  };

  readonly #finishOne = (): void => {
    if (--this.#pending === 0) this.#onDrained?.();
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

export interface VisitLogic extends Contribution, Pick<StageLogic, 'open'> {
  /** Adds to a visit that is still well. What it throws fails that visit alone. */
  advance(visit: Visit, crawl: Crawl): Promise<void> | void;
  /** Whether a dropped visit is left out of the stream, where no frontier waits for it. */
  omitsDropped?: boolean;
}

/** A stage of visits. With no frontier, it takes URLs and requests too, as start URLs. */
export function visitStage(logic: VisitLogic): Duplex {
  return new Stage({
    ...logic,
    role: 'visits',
    limit: visitsAtOnce,
    work(chunk, crawl, pass) {
      const visit = toVisit(chunk, crawl, logic.name);
      const finish = (): void =>
        logic.omitsDropped && visit.error?.dropped && !visit.lease ? crawl.visits.settle(visit) : pass(visit);
      const fail = (error: unknown): void => {
        visit.error = toPageError(error, 'unreadable');
        finish();
      };
      let working;
      try {
        if (visit.error === undefined) working = logic.advance(visit, crawl);
      } catch (error) {
        return fail(error);
      }
      return working === undefined ? finish() : working.then(finish, fail);
    },
  });
}

/** Enough that no stage is ever what limits the downloads. */
export function visitsAtOnce(crawl: Crawl): number {
  return 2 * crawl.settings.concurrency;
}

export function toVisit(chunk: unknown, crawl: Crawl, stage: string): Visit {
  if (chunk instanceof Visit) return chunk;
  if (crawl.visits.job !== undefined) {
    throw usageError(
      `${stage} was given ${describeKind(chunk)}. After a frontier, a stream must pass on the very visits that it gets; it may change their "request".`,
    );
  }
  const request = startRequest(chunk, crawl.spider, crawl.scope);
  return new Visit(crawl, withRouteCounted(request, Boolean(crawl.settings.render)));
}
