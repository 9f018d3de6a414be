import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import pLimit, { type LimitFunction } from 'p-limit';
import { messageOf, PageError } from '../model/errors.js';
import {
  type Answer,
  type ArgumentsOf,
  type Batch,
  type Reply,
  type ResultOf,
  runTask,
  type TaskName,
} from './tasks.js';

/** A thread costs about as much to start as this much work costs to do. */
const START_AFTER_BYTES = 512 * 2 ** 10;
const BATCH_BYTES = 128 * 2 ** 10;
/** A body holds its host's slot until it is unpacked, so one batch must not take all the slots at once. */
const BATCH_JOBS = 12;
/** With this much waiting for each thread, the main thread does the next job itself rather than stand idle. */
const BACKLOG_BYTES = 2 * 2 ** 20;
/** A job this large would hold up the event loop, so it always waits for a thread. */
const LARGE_BYTES = 2 ** 20;
/** A packed body of this size may swell to megabytes. Few are unpacked at once, so that they wait while still small. */
const SWELLING_BYTES = 64 * 2 ** 10;

/** A thread makes few objects, so a larger young generation would only hold dead buffers for longer. */
const YOUNG_HEAP_MB = 6;

/** Buffers of this size carry one batch after another. */
const SPARE_BYTES = 512 * 2 ** 10;
const MOST_SPARES = 32;

interface Job {
  name: TaskName;
  bytes: Buffer;
  args: readonly unknown[];
  resolve(value: unknown): void;
  reject(error: PageError): void;
}

interface Thread {
  worker: Worker;
  /** A thread answers its batches in order. */
  batches: Job[][];
  backlogBytes: number;
}

/** Runs tasks on worker threads, in batches, once there is enough work to gain by it; until then, on the spot. */
export class Pool {
  readonly #size: number;
  readonly #threads: Thread[] = [];
  readonly #spares: ArrayBuffer[] = [];
  readonly #fewAtOnce: LimitFunction;
  #seenBytes = 0;
  #gathered: Job[] = [];
  #gatheredBytes = 0;
  #closed = false;

  /** More threads than four would outrun the main thread, which does all the fetching and selecting. */
  constructor(size = Math.min(4, availableParallelism() - 1)) {
    this.#size = size;
    this.#fewAtOnce = pLimit(size + 1);
  }

  run<Name extends TaskName>(
    name: Name,
    bytes: Buffer,
    ...args: ArgumentsOf<Name>
  ): ResultOf<Name> | Promise<ResultOf<Name>> {
    this.#seenBytes += bytes.length;
    const swells = name === 'unpack' && bytes.length >= SWELLING_BYTES;
    if (!this.#isWorthSending(swells || bytes.length >= LARGE_BYTES))
      return runTask(name, bytes, args) as ResultOf<Name>;
    const result = swells ? this.#fewAtOnce(() => this.#gather(name, bytes, args)) : this.#gather(name, bytes, args);
    return result as Promise<ResultOf<Name>>;
  }

  /** Jobs that are under way never settle. */
  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all(this.#threads.splice(0).map(({ worker }) => worker.terminate()));
  }

  #gather(name: TaskName, bytes: Buffer, args: readonly unknown[]): Promise<unknown> {
    return new Promise((resolve, reject) => {
      if (this.#gathered.push({ name, bytes, args, resolve, reject }) === 1) setImmediate(() => this.#flush());
      this.#gatheredBytes += bytes.length;
      if (this.#gatheredBytes >= BATCH_BYTES || this.#gathered.length >= BATCH_JOBS) this.#flush();
    });
  }

  #isWorthSending(isLarge: boolean): boolean {
    if (this.#closed || this.#size === 0 || this.#seenBytes < START_AFTER_BYTES) return false;
    if (isLarge || this.#threads.length < this.#size) return true;
    return this.#threads.some((thread) => thread.backlogBytes < BACKLOG_BYTES);
  }

  #flush(): void {
    const jobs = this.#gathered;
    this.#gathered = [];
    this.#gatheredBytes = 0;
    if (jobs.length > 0 && !this.#closed) this.#send(jobs, this.#leastBusy());
  }

  /** Threads start one by one, as the ones that run fall behind. */
  #leastBusy(): Thread {
    let best = this.#threads[0];
    for (const thread of this.#threads) if (thread.backlogBytes < best!.backlogBytes) best = thread;
    const isEnough = best !== undefined && (best.backlogBytes < 2 * BATCH_BYTES || this.#threads.length >= this.#size);
    return isEnough ? best! : this.#start();
  }

  #send(jobs: Job[], thread: Thread): void {
    const size = sizeOf(jobs);
    const spare = size <= SPARE_BYTES ? this.#spares.pop() : undefined;
    const packed = spare ? Buffer.from(spare) : Buffer.allocUnsafeSlow(Math.max(size, SPARE_BYTES));
    let offset = 0;
    for (const { bytes } of jobs) offset += bytes.copy(packed, offset);
    const batch: Batch = {
      bytes: packed.buffer,
      jobs: jobs.map(({ name, bytes, args }) => [name, bytes.length, ...args]),
    };
    thread.batches.push(jobs);
    thread.backlogBytes += size;
    thread.worker.postMessage(batch, [batch.bytes]);
  }

  #start(): Thread {
    // The process's own flags (a loader, `--input-type`) are meant for the user's code, and some stop a worker.
    const worker = new Worker(new URL('worker.js', import.meta.url), {
      execArgv: [],
      resourceLimits: { maxYoungGenerationSizeMb: YOUNG_HEAP_MB },
    });
    const thread: Thread = { worker, batches: [], backlogBytes: 0 };
    worker.on('message', ({ answers, bytes }: Reply) => {
      if (bytes.byteLength === SPARE_BYTES && this.#spares.length < MOST_SPARES) this.#spares.push(bytes);
      const jobs = thread.batches.shift() ?? [];
      thread.backlogBytes -= sizeOf(jobs);
      jobs.forEach((job, index) => answer(job, answers[index]!));
    });
    worker.once('error', (error) => this.#replace(thread, error));
    this.#threads.push(thread);
    return thread;
  }

  /** A page can exhaust a thread's memory. Its batch is sent again one by one, so that it fails alone. */
  #replace(dead: Thread, cause: unknown): void {
    if (this.#closed) return;
    this.#threads.splice(this.#threads.indexOf(dead), 1);
    const batches = dead.batches.splice(0);
    if (batches[0]?.length === 1) {
      batches
        .shift()?.[0]
        ?.reject(new PageError('too-complex', `the thread that read the page died: ${messageOf(cause)}`, { cause }));
    }
    for (const job of batches.flat()) this.#send([job], this.#leastBusy());
  }
}

function sizeOf(jobs: readonly Job[]): number {
  return jobs.reduce((sum, { bytes }) => sum + bytes.length, 0);
}

function answer(job: Job, reply: Answer): void {
  if ('value' in reply) job.resolve(reply.value);
  else job.reject(new PageError(reply.code, reply.message, { retryInMs: reply.retryInMs }));
}
