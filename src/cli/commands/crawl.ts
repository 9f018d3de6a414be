import { existsSync } from 'node:fs';
import {
  CrawlError,
  type CrawlHandle,
  hideCredentials,
  layerOptions,
  type Listeners,
  run,
  type Stats,
} from '../../index.js';
import { describeError, placeOf } from '../describe-error.js';
import { closeStdioAtExit, EXIT } from '../exit.js';
import type { CrawlFlags } from '../flags/crawl-flags.js';
import { onInterrupt } from '../interrupts.js';
import { mediaWarnings } from '../outputs.js';
import { type Plan, planCrawl } from '../plan.js';
import { checkPaths, failureLog, writeRecord } from '../records.js';
import type { Recorder } from '../report/recorder.js';
import { leaveEvenIfBusy } from '../spin-watch.js';
import type { Terminal } from '../terminal.js';
import type { Outcome } from '../watch/advice.js';
import { eventLog } from '../watch/event-log.js';
import { Observations } from '../watch/observations.js';
import { describeHolder, Progress } from '../watch/progress.js';
import { summaryOf } from '../watch/summary.js';

export async function crawlCommand(targets: readonly string[], flags: CrawlFlags, terminal: Terminal): Promise<number> {
  terminal.guardStdout();
  checkPaths(flags, targets[0]);
  const plan = await planCrawl(targets, flags);
  if (plan.warning !== undefined) terminal.warn(plan.warning);
  const recorder = flags.report === undefined ? undefined : new (await import('../report/recorder.js')).Recorder(plan);
  const crawl = new WatchedCrawl(plan, flags, terminal, recorder);
  // Until now nothing was open, so a signal could simply end the process.
  onInterrupt(
    () => crawl.interrupt(),
    () => crawl.leaveNow(),
  );
  // Node aborts if it cannot restore the settings of a terminal that has gone.
  process.once('SIGHUP', closeStdioAtExit);
  if (plan.hasCode) leaveEvenIfBusy(() => crawl.leaveBusyCode());
  return crawl.run();
}

/** One crawl, with its progress, its signals and all that is said and written when it ends. */
class WatchedCrawl {
  readonly #plan: Plan;
  readonly #flags: CrawlFlags;
  readonly #terminal: Terminal;
  readonly #recorder: Recorder | undefined;
  readonly #seen = new Observations();
  readonly #teardown = new AbortController();
  #handle: CrawlHandle | undefined;
  #progress: Progress | undefined;
  #final: Stats | undefined;
  #pagesBefore = 0;
  #isInterrupted = false;
  #isOver = false;

  constructor(plan: Plan, flags: CrawlFlags, terminal: Terminal, recorder: Recorder | undefined) {
    this.#plan = plan;
    this.#flags = flags;
    this.#terminal = terminal;
    this.#recorder = recorder;
  }

  async run(): Promise<number> {
    const error = await this.#crawl();
    this.#isOver = true;
    this.#progress?.close();
    // A command that was refused leaves the records of the last run as they are.
    const isRefusal = error instanceof CrawlError && ['usage', 'output-exists'].includes(error.code);
    if (isRefusal && (this.#handle === undefined || this.#final?.pages === this.#pagesBefore)) throw error;

    const stats = this.#final;
    if (stats !== undefined) await this.#recorder?.drawThumbnails();
    const errors = [error, ...(stats === undefined ? [] : this.#conclude(stats, error))].filter(
      (each) => each !== undefined,
    );
    for (const each of errors) this.#terminal.error(describeError(each));
    if (this.#isInterrupted) return EXIT.interrupted;
    return errors.length > 0 ? EXIT.failed : EXIT.ok;
  }

  interrupt(): void {
    this.#isInterrupted = true;
    if (this.#isOver) return;
    if (this.#handle === undefined) return this.#teardown.abort();
    this.#terminal.warn('finishing the pages in flight. Press Ctrl-C again to leave at once.');
    this.#handle.stop('interrupted');
  }

  /** A job survives this as it does a kill. */
  leaveNow(): never {
    this.#progress?.close();
    const stats = this.#isOver ? undefined : this.#handle?.stats();
    const errors = stats === undefined ? [] : this.#conclude({ ...stats, reason: 'interrupted' }, undefined);
    for (const error of errors) this.#terminal.error(describeError(error));
    process.exit(EXIT.interrupted);
  }

  /** It is called from inside the code that keeps the main thread busy, so the stack says where that is. */
  leaveBusyCode(): never {
    const place = placeOf(new Error('busy'));
    this.#terminal.error(`leaving while code${place === undefined ? '' : ` at ${place}`} is still running.`);
    return this.leaveNow();
  }

  /** Resolves to the error that ended the crawl, if one did. */
  async #crawl(): Promise<unknown> {
    const { spider, options } = this.#plan;
    const { failures } = this.#flags;
    const listeners: (Listeners | undefined)[] = [
      { start: (handle) => this.#onStart(handle), end: (stats) => (this.#final = stats) },
      eventLog(this.#terminal, this.#seen),
      this.#seen.listeners,
      mediaWarnings(options, this.#terminal),
      this.#recorder?.listeners,
      failures === undefined ? undefined : failureLog(failures),
      options.on,
    ];
    const { on } = layerOptions(...listeners.map((set) => ({ on: set })));
    const own = this.#teardown.signal;
    const signal = options.signal === undefined ? own : AbortSignal.any([own, options.signal]);
    process.on('uncaughtException', (error) => this.#onStrayError(error));
    process.once('beforeExit', () => this.#onStuck());
    try {
      this.#final = await run(spider, { logger: this.#terminal, ...options, on, signal });
      return undefined;
    } catch (error) {
      if (!own.aborted) return error;
      return own.reason instanceof DOMException ? undefined : own.reason;
    }
  }

  #onStart(handle: CrawlHandle): void {
    const { options } = this.#plan;
    this.#handle = handle;
    this.#pagesBefore = handle.stats().pages;
    if (handle.resumed) this.#terminal.info(`Resuming the job in ${options.job}.`, { event: 'resume' });
    if (!this.#terminal.shows('info')) return;
    // The reader of a pipe may print to this terminal too, and its lines would run into a live one.
    this.#progress = new Progress(handle, this.#terminal, options, this.#terminal.canRedraw && !this.#plan.feedsPipe);
  }

  /** A throw from a timer, or a promise that nobody waited for. Outputs are still closed in order. */
  #onStrayError(error: unknown): void {
    if (!this.#isOver)
      return this.#teardown.abort(new CrawlError('uncaught', `uncaught error: ${String(error)}`, { cause: error }));
    this.#terminal.error(describeError(error));
    process.exit(EXIT.failed);
  }

  /** Node has nothing left to wait for, so a promise that the crawl waits on can never settle. */
  #onStuck(): void {
    if (this.#isOver) return;
    const where = this.#handle === undefined ? 'before its start' : `while ${describeHolder(this.#handle.stages())}`;
    const error = new CrawlError('stuck', `the crawl waits for a promise that can never settle, ${where}.`);
    this.#teardown.abort(error);
    // The teardown may wait for that same promise.
    process.once('beforeExit', () => {
      if (this.#isOver) return;
      this.#terminal.error(error.message);
      process.exit(EXIT.failed);
    });
    setImmediate(() => {});
  }

  /** Writes the records and the summary, and returns what went wrong in that. One bad file costs no other. */
  #conclude(counted: Stats, error: unknown): unknown[] {
    const { stats: statsFile, failures, report } = this.#flags;
    const stats = error !== undefined && this.#teardown.signal.aborted ? { ...counted, reason: 'error' } : counted;
    const { job } = this.#plan.options;
    const outcome: Outcome = {
      stats,
      pagesNow: stats.pages - this.#pagesBefore,
      seen: this.#seen,
      job: job && hideCredentials(job),
      failuresFile: failures,
      whyNoItems: this.#plan.whyNoItems?.(),
      error: error === undefined ? undefined : describeError(error),
    };
    const errors: unknown[] = [];
    const write = (path: string | undefined, text: () => string): void => {
      try {
        if (path !== undefined) writeRecord(path, text());
      } catch (problem) {
        errors.push(problem);
      }
    };
    write(statsFile, () => `${JSON.stringify(stats, undefined, 2)}\n`);
    if (stats.reason === 'already-finished') return errors;
    write(report, () => this.#recorder!.render(outcome));
    const mayHoldEarlier = job !== undefined && failures !== undefined && existsSync(failures);
    if (this.#handle === undefined && !mayHoldEarlier) write(failures, () => '');
    if (this.#handle !== undefined && stats.reason !== 'output-closed') {
      this.#terminal.info(summaryOf(outcome), { event: 'summary', stats });
    }
    return errors;
  }
}
