import { Duplex, type DuplexOptions } from 'node:stream';
import { Crawl, type Member } from '../engine/crawl.js';
import { Feed } from '../engine/feed.js';
import { type Source, startJob } from '../engine/job.js';
import { startRequest } from '../engine/starts.js';
import { Visit } from '../engine/visit.js';
import { usageError, usedUp } from '../model/errors.js';
import { describeKind } from '../model/json.js';
import type { CrawlOptions } from '../spider/options.js';
import type { Spider } from '../spider/spider.js';
import { isOwn, refuseIfUnread, watchForeignStreams } from './foreign-streams.js';
import { ACTIVITY, type AnyStream, chainFrom, flushedFrom, followOwn } from './pipes.js';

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
  /** Whether it hands visits to the user's code. */
  showsVisits?: boolean;
}

/** A pipeline that has no `frontier()` is given one in memory, which takes the URLs written into its first stage. */
interface Feeding {
  readonly feed: Feed;
  /** Resolves when that frontier has ended. */
  readonly ended: Promise<void>;
  readonly dedupes: boolean;
}

/**
 * What all our streams have in common: they find the crawl that they belong to, open before its first page, and close
 * with it. The first of them in a pipeline makes the crawl, and tells those that it is piped into.
 */
export abstract class CrawlStream extends Duplex implements Member {
  readonly name: string;
  readonly role: Contribution['role'];
  /** Whether it has been given plain items, which no visit accounts for. */
  takesItems = false;
  readonly #contribution: Contribution;
  #crawl: Crawl | undefined;
  #feeding: Feeding | undefined;
  #opening: Promise<void> | undefined;
  #ready = false;
  #shutting: Promise<void> | undefined;
  #finished = false;

  constructor(contribution: Contribution, options?: SideOptions) {
    super({ objectMode: true, ...options });
    this.name = contribution.name;
    this.role = contribution.role;
    this.#contribution = contribution;
    followOwn(this);
    // Node would wait for ever for a stream that has ended to take more.
    this.on('pipe', (source) => {
      if (!this.writable) source.destroy(usedUp(`The stream "${this.name}"`));
    });
  }

  /** Whether it holds work that its buffers do not show. */
  abstract readonly busy: boolean;
  /** Takes a chunk, and calls `done` when there is room for another. */
  protected abstract accept(chunk: unknown, done?: Done): void;
  /** Resolves once all that was accepted is dealt with. */
  protected abstract drain(): Promise<void>;
  protected async check(): Promise<void> {}
  protected async open(): Promise<void> {}
  protected async close(): Promise<void> {}

  protected get crawl(): Crawl {
    return this.#crawl!;
  }

  /** Whether what is written into it is a crawl's start URLs. */
  get isFed(): boolean {
    return this.#feeding !== undefined && this.role === 'visits';
  }

  override _write(chunk: unknown, _encoding: string, done: Done): void {
    if (chunk instanceof Visit) {
      if (chunk.record.state !== 'passed') return done(heldBack(this.name, chunk));
      this.#hold(chunk);
    } else if ((chunk as Partial<Visit> | undefined)?.owner instanceof Crawl) return done(copied(this.name));
    else this.takesItems = this.role !== 'visits';
    if (this.#ready) return this.#take(chunk, done);
    this.#connect(chunk).then(() => this.#take(chunk, done), done);
  }

  override _final(done: Done): void {
    this.#connect(undefined)
      .then(() => this.finish())
      .then(() => done(), done);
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

  /** To be called when it has passed a chunk on, or finished some work. */
  protected noteActivity(): void {
    this.emit(ACTIVITY);
  }

  /** Ends the stream well. If that ends the crawl with an error, it is thrown once the last chunk has gone out. */
  protected async finish(): Promise<void> {
    this.#feeding?.feed.end();
    await this.#feeding?.ended;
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

  /** Makes a crawl of this stream and ours downstream, and starts it with the requests that `sourceFor` gives. */
  protected begin(sourceFor: (crawl: Crawl, members: readonly CrawlStream[]) => Source): Promise<void> {
    const chain = chainFrom(this);
    const members = CrawlStream.#newcomers(chain);
    const spider = members.map((stream) => stream.#contribution.spider).find(Boolean);
    // A frontier's options are the crawl's own. Those of a stage are laid over them.
    const hasFrontier = this.name === 'frontier';
    const crawl = new Crawl(spider, hasFrontier ? this.#contribution.options : undefined);
    for (const stream of members) stream.#join(crawl, hasFrontier && stream === this);

    const end = chain.findIndex((stream) => isOwn(stream) && stream.role === 'end');
    const carriers = end < 0 ? chain : chain.slice(0, end + 1);
    const hasForeign = end < 0 || !carriers.every(isOwn);
    const showsVisits = hasForeign || members.some((stream) => stream.#contribution.showsVisits);
    const extracts = members.some((stream) => stream.name === 'extract');
    crawl.layout = { hasFrontier, endsInSinks: end >= 0, showsVisits: showsVisits || !extracts };
    const source = sourceFor(crawl, members);
    if (hasFrontier || members.some((stream) => stream.isFed)) {
      if (hasForeign) crawl.closeAtEnd({ close: watchForeignStreams(carriers, chain, crawl) });
      if (hasFrontier) refuseIfUnread(chain.at(-1)!, crawl);
    }
    const stages = { check: () => CrawlStream.#checkAll(members), open: () => CrawlStream.#openAll(members) };
    return (crawl.starting = startJob(crawl, source, stages));
  }

  static #newcomers(chain: readonly AnyStream[]): CrawlStream[] {
    const ours = chain.filter((stream) => stream instanceof CrawlStream);
    const roles = ours.map(({ role }) => role);
    const nextCrawl = roles.includes('end') ? roles.indexOf('visits', roles.indexOf('end')) : -1;
    return ours.slice(0, nextCrawl < 0 ? undefined : nextCrawl).filter((stream) => stream.#crawl === undefined);
  }

  static async #checkAll(streams: readonly CrawlStream[]): Promise<void> {
    for (const stream of streams) await stream.check();
  }

  static async #openAll(streams: readonly CrawlStream[]): Promise<void> {
    for (const stream of streams) {
      stream.crawl.signal.throwIfAborted();
      await (stream.#opening = stream.open());
    }
  }

  #join(crawl: Crawl, optionsAreIn = false): void {
    this.#crawl = crawl;
    crawl.members.add(this);
    const { options } = this.#contribution;
    if (options === undefined || optionsAreIn) return;
    if (crawl.hasJob && this.name === 'fetcher' && Object.keys(options).length > 0)
      throw usageError(
        "fetcher()'s options came too late, because it is not piped to directly. Give them to frontier().",
      );
    crawl.override(options);
  }

  /** Joins the crawl of a visit that has come through an async function. Without one, this stream is the first. */
  async #connect(chunk: unknown): Promise<void> {
    if (this.#crawl === undefined && chunk instanceof Visit) {
      const crawl = chunk.owner as Crawl;
      const members = CrawlStream.#newcomers(chainFrom(this));
      for (const stream of members) stream.#join(crawl);
      const opening = CrawlStream.#checkAll(members).then(() => CrawlStream.#openAll(members));
      crawl.starting = Promise.all([crawl.starting, opening]);
    } else if (this.#crawl === undefined) void this.begin((crawl, members) => this.#fedSource(crawl, members));
    await this.crawl.starting;
    this.#ready = true;
  }

  /** Plain items need no requests, so where no stage takes visits the feed stays empty. */
  #fedSource(crawl: Crawl, members: readonly CrawlStream[]): Source {
    const { job, maxPages, maxItems } = crawl.settings;
    if (job !== undefined || maxPages < Infinity || maxItems < Infinity) {
      throw usageError(
        "The spider's settings have job, maxPages or maxItems, which need a frontier. Start the pipeline with frontier(urls).",
      );
    }
    const first = members.find(({ role }) => role === 'visits') ?? this;
    const feed = new Feed();
    let end!: () => void;
    const ended = new Promise<void>((resolve) => (end = resolve));
    first.#feeding = { feed, ended, dedupes: members.some(({ name }) => name === 'dedupe') };
    const emit = (visit: Visit): void => {
      first.#hold(visit);
      first.accept(visit);
    };
    return { starts: feed, check() {}, emit, end };
  }

  #hold({ record }: Visit): void {
    record.stage = this.name;
    record.state = 'held';
  }

  #take(chunk: unknown, done: Done): void {
    if (this.role !== 'visits' || chunk instanceof Visit) return this.accept(chunk, done);
    if (this.#feeding === undefined) return done(notAVisit(this.name, chunk));
    const { feed, dedupes } = this.#feeding;
    const { spider, scope, counters } = this.crawl;
    let request;
    try {
      request = startRequest(chunk, spider, scope);
      scope.checkListed(request.url);
    } catch (error) {
      return done(error as Error);
    }
    if (feed.write(request.with({ followRules: false, dedupe: dedupes && request.dedupe }), done)) return;
    counters.add('dropped/stopped');
    done();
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

function notAVisit(name: string, chunk: unknown): Error {
  return usageError(
    `${name} was given ${describeKind(chunk)}. After the first stage, a stream must pass on the very visits that it ` +
      'gets; it may change their "request".',
  );
}
