import { Worker } from 'node:worker_threads';
import { PageError } from '../model/errors.js';
import type { Logger } from '../model/logger.js';
import { LinkReader } from './link-channel.js';
import {
  type Answer,
  type Batch,
  HEARTBEAT,
  type Reply,
  RUNNING,
  type TaskName,
  type ThreadSetup,
} from './messages.js';

const BATCH_BYTES = 128 * 2 ** 10;
const BATCH_JOBS = 12;
/** Buffers of this size carry one batch after another. Left to the collector, tens of megabytes of them would pile up. */
const SPARE_BYTES = 256 * 2 ** 10;
/** A thread makes few objects that last, so a larger young generation would only hold dead buffers for longer. */
const YOUNG_HEAP_MB = 6;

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
  readonly #worker: Worker;
  readonly #log: Logger;
  readonly #activity = new Int32Array(new SharedArrayBuffer(8));
  readonly #links = new LinkReader();
  readonly #jobs = new Map<number, Job>();
  /** The batches that were sent, oldest first. */
  readonly #batches: Job[][] = [];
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
      resourceLimits: { maxYoungGenerationSizeMb: YOUNG_HEAP_MB },
    });
    this.ready = new Promise((resolve, reject) => {
      this.#worker.on('message', (reply: Reply) => {
        if (reply.kind === 'unusable') return reject(new Error(reply.message));
        if (reply.kind !== 'ready') return this.#take(reply);
        this.isReady = true;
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
    return this.#jobs.size + this.#gathered.length - this.backlog;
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
    if (this.#gatheredBytes >= BATCH_BYTES || this.#gathered.length >= BATCH_JOBS) this.#flush();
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
    this.#gathered = [];
    this.#gatheredBytes = 0;
    const size = jobs.reduce((sum, { bytes }) => sum + bytes.length, 0);
    const spare = size <= SPARE_BYTES ? this.#spares.pop() : undefined;
    const packed = spare ? Buffer.from(spare) : Buffer.allocUnsafeSlow(Math.max(size, SPARE_BYTES));
    const batch: Batch = { bytes: packed.buffer, jobs: [] };
    let offset = 0;
    for (const job of jobs) {
      offset += job.bytes.copy(packed, offset);
      this.#lastId = (this.#lastId % 2 ** 30) + 1;
      this.#jobs.set(this.#lastId, job);
      batch.jobs.push([this.#lastId, job.name, job.bytes.length, job.argument]);
    }
    this.#batches.push(jobs);
    this.#worker.postMessage(batch, [batch.bytes]);
  }

  #take(reply: Exclude<Reply, { kind: 'ready' | 'unusable' }>): void {
    if (reply.kind === 'log') {
      if (reply.to === 'stdout' || reply.to === 'stderr') console[reply.to === 'stdout' ? 'log' : 'error'](reply.text);
      else this.#log[reply.to](reply.text);
      return;
    }
    if (reply.kind === 'batch') {
      if (reply.bytes.byteLength === SPARE_BYTES) this.#spares.push(reply.bytes);
      for (const { weight } of this.#batches.shift()!) {
        this.backlog--;
        this.backlogBytes -= weight;
      }
    }
    for (const answer of reply.answers) this.#answer(answer);
  }

  #answer([id, value, error]: Answer): void {
    const job = this.#jobs.get(id)!;
    this.#jobs.delete(id);
    if (error === undefined) job.resolve(value, this.#links);
    else job.reject(new PageError(error.code, error.message));
  }

  #unfinished(): [culprit: Job | undefined, others: Job[]] {
    const sent = [...this.#jobs.values()];
    const culprit = sent.length === 1 ? sent[0] : this.#jobs.get(Atomics.load(this.#activity, RUNNING));
    return [culprit, [...sent, ...this.#gathered.splice(0)].filter((job) => job !== culprit)];
  }
}
