import { Worker } from 'node:worker_threads';
import { PageError } from '../model/errors.js';
import type { Logger } from '../model/logger.js';
import { allocationFor } from '../model/memory.js';
import { LinkReader } from './link-channel.js';
import {
  type Answer,
  type Batch,
  FINISHED,
  HEARTBEAT,
  type Reply,
  RUNNING,
  type TaskName,
  type ThreadSetup,
} from './messages.js';

// Work that is done many pages at a time costs the main thread about half as much, so batches are as large as they
// can be without keeping pages from a thread that has more time.
const BATCH_BYTES = 2 * 2 ** 20;
const BATCH_JOBS = 48;
const BATCH_MS = 40;
const MOST_IDS = 2 ** 30;
/** Buffers of this size carry one batch after another. Left to the collector, tens of megabytes of them would pile up. */
const SPARE_BYTES = 256 * 2 ** 10;
/** Few of a thread's objects last, so a larger young generation would only hold dead buffers for longer. */
const YOUNG_HEAP_MB = { parsing: 6, callbacks: 16 };

export interface Job {
  readonly name: TaskName;
  readonly bytes: Buffer;
  readonly argument: unknown;
  /** How large its page is, unpacked. */
  readonly weight: number;
  /** Called in the order of the thread's answers, which its links rely on. */
  resolve(value: unknown, links: LinkReader): void;
  reject(error: Error): void;
}

interface Sent {
  readonly id: number;
  readonly job: Job;
}

export interface ThreadOptions {
  readonly setup: Omit<ThreadSetup, 'activity'>;
  readonly log: Logger;
  /** `culprit` is the job that it died of, where that is known, and `others` are the rest that it had. */
  onDeath(thread: Thread, cause: unknown, culprit: Job | undefined, others: Job[]): void;
}

/** One worker thread, and the jobs that it has been given. */
export class Thread {
  /** Rejects if it cannot load the spider. */
  readonly ready: Promise<void>;
  isReady = false;
  /** The jobs that it has not started, or is in the middle of, and their weight. */
  backlog = 0;
  backlogBytes = 0;
  /** How many jobs make a batch. It follows how long they take, and at most doubles at a time. */
  batchJobs = 2;
  readonly #worker: Worker;
  readonly #log: Logger;
  readonly #activity = new Int32Array(new SharedArrayBuffer(12));
  readonly #links = new LinkReader();
  /** The batches that have had no reply, oldest first. */
  readonly #batches: Sent[][] = [];
  /** By id: the jobs whose async callbacks have outlasted their batch. */
  readonly #late = new Map<number, Job>();
  readonly #spares: ArrayBuffer[] = [];
  #gathered: Job[] = [];
  #gatheredBytes = 0;
  #lastId = 0;
  #cause: unknown;
  #isClosed = false;

  constructor(options: ThreadOptions) {
    this.#log = options.log;
    // The process's own flags (a loader, `--input-type`) are meant for its main module, and some stop a worker.
    this.#worker = new Worker(new URL('worker.js', import.meta.url), {
      execArgv: [],
      workerData: { crawlpipe: { ...options.setup, activity: this.#activity } },
      resourceLimits: { maxYoungGenerationSizeMb: YOUNG_HEAP_MB[options.setup.spider ? 'callbacks' : 'parsing'] },
    });
    this.ready = new Promise((resolve, reject) => {
      this.#worker.on('message', (reply: Reply) => {
        if (reply.kind === 'unusable') return reject(new Error(reply.message));
        if (reply.kind !== 'ready') return this.#take(reply);
        this.isReady = true;
        this.#unrefIfIdle();
        resolve();
      });
      this.#worker.on('error', (error) => (this.#cause ??= error));
      this.#worker.once('exit', (code) => {
        if (this.#isClosed) return;
        const cause = this.#cause ?? new Error(`it exited with code ${code}`);
        if (this.isReady) options.onDeath(this, cause, ...this.#unfinished());
        else reject(cause);
      });
    });
  }

  /** Its async callbacks that are under way. */
  get waiting(): number {
    return this.#late.size;
  }

  /** The share of its backlog that it has yet to do. The rest is done, and only its reply has not been read. */
  get unfinishedShare(): number {
    const sent = (this.#lastId - this.#activity[FINISHED]! + MOST_IDS) % MOST_IDS;
    return this.backlog === 0 ? 0 : (sent + this.#gathered.length) / this.backlog;
  }

  get heartbeat(): number {
    return Atomics.load(this.#activity, HEARTBEAT);
  }

  add(job: Job): void {
    if (job.weight >= BATCH_BYTES) this.#flush();
    this.backlog++;
    this.backlogBytes += job.weight;
    this.#gatheredBytes += job.weight;
    if (this.#gathered.push(job) === 1) setImmediate(() => this.#flush());
    if (this.#gatheredBytes >= BATCH_BYTES || this.#gathered.length >= this.batchJobs) this.#flush();
  }

  /** Ends it as if it had died. */
  kill(cause: Error): void {
    this.#cause = cause;
    void this.#worker.terminate();
  }

  /** Jobs that are under way never settle. */
  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#worker.terminate();
  }

  #flush(): void {
    const jobs = this.#gathered;
    if (jobs.length === 0) return;
    const weight = this.#gatheredBytes;
    this.#gathered = [];
    this.#gatheredBytes = 0;
    const size = jobs.reduce((sum, { bytes }) => sum + bytes.length, 0);
    const spare = size <= SPARE_BYTES ? this.#spares.pop() : undefined;
    const packed = spare ? Buffer.from(spare) : Buffer.allocUnsafeSlow(allocationFor(Math.max(size, SPARE_BYTES)));
    const batch: Batch = { bytes: packed.buffer, weight, jobs: [] };
    let offset = 0;
    const sent = jobs.map((job): Sent => {
      offset += job.bytes.copy(packed, offset);
      this.#lastId = (this.#lastId % MOST_IDS) + 1;
      batch.jobs.push([this.#lastId, job.name, job.bytes.length, job.argument]);
      return { id: this.#lastId, job };
    });
    if (this.#batches.push(sent) === 1) this.#worker.ref();
    this.#worker.postMessage(batch, [batch.bytes]);
  }

  #take(reply: Exclude<Reply, { kind: 'ready' | 'unusable' }>): void {
    if (reply.kind === 'log') {
      if (reply.to === 'stdout' || reply.to === 'stderr') console[reply.to === 'stdout' ? 'log' : 'error'](reply.text);
      else this.#log[reply.to](reply.text);
      return;
    }
    if (reply.kind === 'late') {
      for (const answer of reply.answers) {
        this.#answer(this.#late.get(answer[0])!, answer);
        this.#late.delete(answer[0]);
      }
      return this.#unrefIfIdle();
    }
    if (reply.bytes.byteLength === SPARE_BYTES) this.#spares.push(reply.bytes);
    const batch = this.#batches.shift()!;
    const fitting = Math.ceil((BATCH_MS * batch.length) / reply.tookMs);
    this.batchJobs = Math.min(BATCH_JOBS, 2 * this.batchJobs, fitting);
    let answered = 0;
    for (const { id, job } of batch) {
      this.backlog--;
      this.backlogBytes -= job.weight;
      if (reply.answers[answered]?.[0] === id) this.#answer(job, reply.answers[answered++]!);
      else this.#late.set(id, job);
    }
    this.#unrefIfIdle();
  }

  /** Node can tell that a crawl waits for a promise that never settles only if nothing else keeps the process alive. */
  #unrefIfIdle(): void {
    if (this.#batches.length === 0 && this.#late.size === 0 && !this.#isClosed) this.#worker.unref();
  }

  #answer(job: Job, [, value, error]: Answer): void {
    if (error === undefined) job.resolve(value, this.#links);
    else job.reject(new PageError(error.code, error.message));
  }

  #unfinished(): [culprit: Job | undefined, others: Job[]] {
    const batched = this.#batches.flat();
    const sent = [...this.#late.values(), ...batched.map(({ job }) => job)];
    const running = Atomics.load(this.#activity, RUNNING);
    const culprit = sent.length === 1 ? sent[0] : batched.find(({ id }) => id === running)?.job;
    return [culprit, [...sent, ...this.#gathered.splice(0)].filter((job) => job !== culprit)];
  }
}
