import { Duplex, type DuplexOptions } from 'node:stream';
import { usageError, usedUp } from '../model/errors.js';
import { Crawl, type Member } from '../engine/crawl.js';
import { startUnqueued } from '../engine/job.js';
import { Visit } from '../engine/visit.js';
import type { CrawlOptions } from '../spider/options.js';
import type { Spider } from '../spider/spider.js';
import { chainFrom, flushedFrom } from './downstream.js';

export type Done = (error?: Error | null) => void;

/** Node's types leave out the two options that close one side of a Duplex. */
export type SideOptions = DuplexOptions & { readable?: boolean; writable?: boolean };

/** What a stream brings to the crawl that it joins. */
export interface Contribution {
  name: string;
  spider?: Spider<unknown> | undefined;
  options?: CrawlOptions | undefined;
  /** Whether it works on visits, or is where they end. A stage of visits after such an end starts another crawl. */
  role?: 'visits' | 'end';
}

/**
 * What all our streams have in common: they find the crawl that they belong to, open before its first page, and close
 * with it. The first of them in a pipeline makes the crawl, and tells those that it is piped into.
 */
export abstract class CrawlStream extends Duplex implements Member {
  readonly name: string;
  /** Whether its reader has asked for a chunk and got none. */
  starved = false;
  /** Whether it has been given plain items, which no visit accounts for. */
  takesItems = false;
  readonly #contribution: Contribution;
  #crawl: Crawl | undefined;
  #opening: Promise<void> | undefined;
  #ready = false;
  #shutting: Promise<void> | undefined;
  #finished = false;

  constructor(contribution: Contribution, options?: SideOptions) {
    super({ objectMode: true, ...options });
    this.name = contribution.name;
    this.#contribution = contribution;
    // Node would wait for ever for a stream that has ended to take more.
    this.on('pipe', (source) => {
      if (!this.writable) source.destroy(usedUp(`The stream "${this.name}"`));
    });
  }

  /** Whether it holds work that its buffers do not show. */
  abstract readonly busy: boolean;
  /** Takes a chunk, and calls `done` when there is room for another. */
  protected abstract accept(chunk: unknown, done: Done): void;
  /** Resolves once all that was accepted is dealt with. */
  protected abstract drain(): Promise<void>;
  protected async open(): Promise<void> {}
  protected async close(): Promise<void> {}

  protected get crawl(): Crawl {
    return this.#crawl!;
  }

  override read(size?: number): unknown {
    const chunk: unknown = super.read(size);
    if (size !== 0) this.starved = chunk === null;
    return chunk;
  }

  override _write(chunk: unknown, _encoding: string, done: Done): void {
    if (chunk instanceof Visit) {
      if (chunk.settled || !chunk.passedOn) return done(heldBack(this.name, chunk));
      chunk.stage = this.name;
      chunk.passedOn = false;
    } else if ((chunk as Partial<Visit> | undefined)?.owner instanceof Crawl) return done(copied(this.name));
    else this.takesItems = this.#contribution.role !== 'visits';
    if (this.#ready) return this.accept(chunk, done);
    this.#connect(chunk).then(() => this.accept(chunk, done), done);
  }

  override _final(done: Done): void {
    const connected = this.#crawl === undefined ? this.#connect(undefined) : Promise.resolve();
    connected.then(() => this.finish()).then(() => done(), done);
  }

  override _destroy(error: Error | null, done: Done): void {
    if (this.#finished || this.#crawl === undefined) return done(error);
    void this.#crawl.abort(error ?? undefined).then(() => done(error));
  }

  shut(): Promise<void> {
    return (this.#shutting ??= this.#opening === undefined ? Promise.resolve() : this.close());
  }

  tearDown(error: Error | undefined, isLast: boolean): void {
    if (!isLast) this.on('error', () => {});
    this.destroy(error);
  }

  /** Ends the stream well. If that ends the crawl with an error, it is thrown once the last chunk has gone out. */
  protected async finish(): Promise<void> {
    await this.drain();
    await this.shut();
    const verdict = await this.crawl.leave(this);
    this.#finished = true;
    if (verdict !== undefined) {
      await flushedFrom(this);
      throw verdict;
    }
    if (this.readable) this.push(null);
  }

  /**
   * Makes this stream and ours downstream members of `existing`, or of a new crawl. Returns a function that opens
   * them all.
   */
  protected assemble(existing?: Crawl): () => Promise<void> {
    const ours = chainFrom(this).filter((stream) => stream instanceof CrawlStream);
    const roles = ours.map((stream) => stream.#contribution.role);
    const nextCrawl = roles.includes('end') ? roles.indexOf('visits', roles.indexOf('end')) : -1;
    const joining = ours
      .slice(0, nextCrawl < 0 ? undefined : nextCrawl)
      .filter((stream) => stream.#crawl === undefined);
    const spider = joining.map((stream) => stream.#contribution.spider).find(Boolean);
    // A frontier's options are the crawl's own. Those of a stage are laid over them.
    const own = this.name === 'frontier' ? this.#contribution.options : undefined;
    const crawl = existing ?? new Crawl(spider, own);
    for (const stream of joining) {
      stream.#crawl = crawl;
      crawl.members.add(stream);
      const { options } = stream.#contribution;
      if (options === undefined || (stream === this && own !== undefined)) continue;
      if (crawl.isFetching && stream.name === 'fetcher' && Object.keys(options).length > 0) {
        throw usageError(
          "fetcher()'s options came too late, because it is not piped to directly. Give them to frontier().",
        );
      }
      crawl.override(options);
    }
    return async () => {
      for (const stream of joining) {
        crawl.signal.throwIfAborted();
        await (stream.#opening = stream.open());
        stream.#ready = true;
      }
    };
  }

  async #connect(chunk: unknown): Promise<void> {
    if (this.#crawl === undefined) {
      const existing = chunk instanceof Visit ? (chunk.owner as Crawl) : undefined;
      const openAll = this.assemble(existing);
      this.crawl.starting = existing ? Promise.all([existing.starting, openAll()]) : startUnqueued(this.crawl, openAll);
    }
    await this.crawl.starting;
  }
}

function heldBack(name: string, visit: Visit): Error {
  return usageError(
    `${visit.url} reached ${name} after it was taken for finished, or by another stage: a stream before that stage called back first and ` +
      'passed the page on later, or passed it on twice. Push a page before calling back, and use branch() to fan out.',
  );
}

function copied(name: string): Error {
  return usageError(
    `${name} was given a copy of a visit. Up to items() or a sink, a stream must pass on the very visits that it ` +
      'gets. A Transform of plain items goes inside eachItem().',
  );
}
