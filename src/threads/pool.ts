import { availableParallelism } from 'node:os';
import { messageOf, PageError, usageError } from '../model/errors.js';
import type { Logger } from '../model/logger.js';
import type { Settings } from '../spider/options.js';
import type { Spider } from '../spider/spider.js';
import { CALLBACK_TIMEOUT_MS, callbackTimedOut } from '../page/scraper.js';
import type { LinkReader } from './link-channel.js';
import { outlineOf, type TaskName, type Tasks, type ThreadSetup } from './messages.js';
import { type Job, Thread } from './thread.js';

/** A crawl of a page or two is over before a thread has started. */
const START_AFTER_BYTES = 256 * 2 ** 10;
/** The main thread takes a share only once it has waited this long for the threads, since it must compile the parser too. */
const SHARE_AFTER_MS = 150;
/** With this much waiting for each thread, the main thread does the next page itself rather than stand idle. */
const BACKLOG_BYTES = 8 * 2 ** 20;
const BACKLOG_BATCHES = 3;
/** A page this large would hold up the event loop, so it always waits for a thread. */
const LARGE_BYTES = 4 * 2 ** 20;
/** More threads than this would outrun the main thread, which does all the fetching. */
const MOST_PARSERS = 4;
const MOST_READERS = 8;
const WATCH_MS = 50;
/** A callback that blocks its thread holds up other pages too, so by default it gets less time than one that waits. */
const SPIN_LIMIT_MS = 30_000;

interface PoolOptions {
  /** The most threads. The default goes by the cores at hand. */
  readonly size: number | undefined;
  readonly setup: Omit<ThreadSetup, 'activity'>;
  /** Whether callbacks must run in the threads. Otherwise the main thread does whatever they have no time for. */
  readonly isRequired: boolean;
  /** How long a callback may keep a thread from all other work. */
  readonly spinLimitMs: number;
  readonly log: Logger;
  onError(error: Error): void;
}

export function poolFor(settings: Settings, log: Logger, onError: (error: Error) => void): Pool {
  const { parallel, threads, encoding, args, callbackTimeoutMs } = settings;
  const { module, stateless } = typeof parallel === 'object' && 'module' in parallel ? parallel : { module: parallel };
  return new Pool({
    size: threads,
    setup: {
      settings: { encoding, args },
      spider: module === undefined ? undefined : { url: String(module), outline: '' },
      callbackTimeoutMs: callbackTimeoutMs ?? CALLBACK_TIMEOUT_MS,
    },
    isRequired: module !== undefined && !stateless,
    spinLimitMs: callbackTimeoutMs ?? SPIN_LIMIT_MS,
    log,
    onError,
  });
}

/** Runs tasks on page threads, which it starts one by one as the backlog grows, and replaces when they die. */
export class Pool {
  readonly size: number;
  readonly isRequired: boolean;
  readonly #options: PoolOptions;
  readonly #threads: Thread[] = [];
  /** Takes one at a time the jobs of a thread that died of one of them. */
  #isolated: Thread | undefined;
  #isolation: Promise<unknown> = Promise.resolve();
  readonly #heartbeats = new WeakMap<Thread, { count: number; stillMs: number }>();
  #watch: NodeJS.Timeout | undefined;
  #mainThread = performance.eventLoopUtilization();
  #wasBehind = false;
  #seenBytes = 0;
  #waitedMs = 0;
  #isClosed = false;

  constructor(options: PoolOptions) {
    const cores = availableParallelism();
    const most = options.setup.spider === undefined ? MOST_PARSERS : MOST_READERS;
    this.size = options.size ?? Math.min(most, options.isRequired ? cores : cores - 1);
    this.isRequired = options.isRequired && this.size > 0;
    this.#options = options;
  }

  /** How many jobs it should have at most, so that its threads stay busy and their results do not pile up. */
  get capacity(): number {
    return this.#threads.reduce(
      (sum, thread) => sum + (thread.isReady ? BACKLOG_BATCHES * thread.batchJobs : 0) + thread.waiting,
      1,
    );
  }

  /** Resolves once a thread has loaded the spider, if callbacks must run in one. A long crawl's first thread starts now. */
  async open(spider: Spider<unknown>, mayBeLong: boolean): Promise<void> {
    const module = this.#options.setup.spider;
    if (module !== undefined) module.outline = outlineOf(spider);
    if (this.isRequired) await this.#add().ready.catch((error) => this.#unusable(error));
    else if (mayBeLong && this.size > 0 && this.#threads.length === 0) this.#add();
  }

  /** Whether a page of this size is better sent to a thread than done on the spot. */
  wants(bytes: number): boolean {
    if (this.#isClosed || this.size === 0) return false;
    if (this.isRequired || bytes >= LARGE_BYTES) return true;
    this.#seenBytes += bytes;
    const isEarly = this.#waitedMs < SHARE_AFTER_MS || this.#threads.length === 0;
    if (isEarly && this.#seenBytes >= START_AFTER_BYTES) return true;
    return this.#threads.some((thread) => thread.isReady && !isBehind(thread));
  }

  /** `weight` is the size of the page, unpacked. `read` is given the result as soon as it arrives. */
  run<Name extends TaskName, Value>(
    task: { name: Name; bytes: Buffer; argument: Tasks[Name]['argument']; weight: number },
    read: (result: Tasks[Name]['result'], links: LinkReader) => Value,
  ): Promise<Value> {
    return new Promise((resolve, reject) => {
      const { name, bytes, argument, weight } = task;
      this.#send({
        name,
        bytes,
        argument,
        weight,
        resolve: (value, links) => resolve(read(value as never, links)),
        reject,
      });
    });
  }

  /** Jobs that are under way never settle. */
  async close(): Promise<void> {
    this.#isClosed = true;
    clearInterval(this.#watch);
    await Promise.all([...this.#threads.splice(0), this.#isolated].map(async (thread) => thread?.close()));
  }

  #send(job: Job): void {
    if (this.#isClosed) return;
    let best = this.#threads[0] ?? this.#add();
    for (const thread of this.#threads) if (thread.isReady && thread.backlogBytes < best.backlogBytes) best = thread;
    best.add(job);
  }

  #add(): Thread {
    const thread = this.#start();
    this.#threads.push(thread);
    return thread;
  }

  #start(): Thread {
    const { setup, log } = this.#options;
    const thread = new Thread({ setup, log, onDeath: (...death) => this.#replace(...death) });
    thread.ready.catch((error: unknown) => this.#unusable(error)).catch((error: Error) => this.#options.onError(error));
    this.#watch ??= setInterval(() => this.#look(), WATCH_MS).unref();
    return thread;
  }

  #unusable(cause: unknown): never {
    const { url = 'their own code' } = this.#options.setup.spider ?? {};
    throw usageError(`parallel: the threads cannot use ${url.split('?', 1)[0]}. ${messageOf(cause)}`, { cause });
  }

  #look(): void {
    if (this.#options.setup.spider !== undefined) {
      for (const thread of [...this.#threads, this.#isolated]) if (thread?.isReady) this.#endIfSpinning(thread);
    }
    const before = this.#mainThread;
    this.#mainThread = performance.eventLoopUtilization();
    const areBehind = this.#threads.length > 0 && this.#threads.every((thread) => thread.isReady && thread.backlog > 1);
    const { idle, utilization } = performance.eventLoopUtilization(this.#mainThread, before);
    if (areBehind) this.#waitedMs += idle;
    // The last core is the main thread's, unless that has little to do.
    const hasCore = this.#threads.length < availableParallelism() - 1 || utilization < 0.3;
    const needsMore = areBehind && hasCore && this.#threads.length < this.size;
    if (needsMore && this.#wasBehind) this.#add();
    this.#wasBehind = needsMore;
  }

  /** It counts looks and not time, so a pause of the whole process is no thread's fault. */
  #endIfSpinning(thread: Thread): void {
    const { spinLimitMs } = this.#options;
    const count = thread.heartbeat;
    const last = this.#heartbeats.get(thread);
    const stillMs = last?.count === count ? last.stillMs + WATCH_MS : 0;
    this.#heartbeats.set(thread, { count, stillMs });
    if (stillMs > spinLimitMs + WATCH_MS) thread.kill(callbackTimedOut(spinLimitMs));
  }

  #replace(dead: Thread, cause: unknown, culprit: Job | undefined, others: readonly Job[]): void {
    if (dead === this.#isolated) this.#isolated = undefined;
    else this.#threads.splice(this.#threads.indexOf(dead), 1);
    const code = this.isRequired && culprit?.name === 'read' ? 'callback-threw' : 'too-complex';
    culprit?.reject(new PageError(code, `the thread that read the page ended: ${messageOf(cause)}`, { cause }));
    for (const job of others) {
      if (culprit === undefined) this.#isolation = this.#isolation.then(() => this.#runAlone(job));
      else this.#send(job);
    }
  }

  #runAlone(job: Job): Promise<void> {
    return new Promise((next) => {
      if (this.#isClosed) return;
      (this.#isolated ??= this.#start()).add({
        ...job,
        resolve: (value, links) => next(job.resolve(value, links)),
        reject: (error) => next(job.reject(error)),
      });
    });
  }
}

function isBehind({ backlog, backlogBytes, batchJobs, unfinishedShare }: Thread): boolean {
  return backlog * unfinishedShare >= BACKLOG_BATCHES * batchJobs || backlogBytes * unfinishedShare >= BACKLOG_BYTES;
}
