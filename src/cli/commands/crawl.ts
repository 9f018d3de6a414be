import { existsSync } from 'node:fs';
import {
  CrawlError,
  type CrawlHandle,
  hideCredentials,
  layerOptions,
  type Listeners,
  messageOf,
  run,
  type Stats,
  usageError,
} from '../../index.js';
import { attend, type Attended } from '../attend.js';
import { describeError } from '../describe-error.js';
import { EXIT, exitNow } from '../exit.js';
import type { CrawlFlags } from '../flags/crawl-flags.js';
import { mediaWarnings } from '../outputs.js';
import { type Plan, planCrawl } from '../plan.js';
import { failureLog, writeRecord } from '../records.js';
import { reportRound } from '../recrawl/round-process.js';
import type { Recorder } from '../report/recorder.js';
import type { Terminal } from '../terminal.js';
import type { Outcome } from '../watch/advice.js';
import { eventLog } from '../watch/event-log.js';
import { Observations } from '../watch/observations.js';
import { describeHolder, Progress } from '../watch/progress.js';
import { summaryOf } from '../watch/summary.js';

export async function crawlCommand(targets: readonly string[], flags: CrawlFlags, terminal: Terminal): Promise<number> {
  terminal.guardStdout();
  if (flags.spidersAtOnce !== undefined) throw usageError('--spiders-at-once needs --all.');
  const plan = await planCrawl(targets, flags);
  const crawl = await watch(plan, terminal);
  // Until now nothing was open, so a signal could simply end the process.
  attend(crawl, terminal, plan.hasCode);
  return crawl.run();
}

export async function watch(plan: Plan, terminal: Terminal): Promise<WatchedCrawl> {
  if (plan.warning !== undefined) terminal.warn(plan.warning);
  const recorder =
    plan.flags.report === undefined ? undefined : new (await import('../report/recorder.js')).Recorder(plan);
  return new WatchedCrawl(plan, terminal, recorder);
}

/** One crawl, with its progress, its signals and all that is said and written when it ends. */
export class WatchedCrawl implements Attended {
  /** The first error that it ended with. */
  problem: string | undefined;
  readonly #plan: Plan;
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
  #wasStuck = false;

  constructor(plan: Plan, terminal: Terminal, recorder: Recorder | undefined) {
    this.#plan = plan;
    this.#terminal = terminal;
    this.#recorder = recorder;
  }

  /** Set once it has ended. */
  get stats(): Stats | undefined {
    return this.#final;
  }

  async run(): Promise<number> {
    const error = await this.#crawl();
    this.#isOver = true;
    this.#progress?.close();
    // A command that was refused leaves the records of the last run as they are.
    const isRefusal = error instanceof CrawlError && ['usage', 'output-exists'].includes(error.code);
    if (isRefusal && (this.#handle === undefined || this.#final?.pages === this.#pagesBefore)) throw error;

    const stats = this.#final;
    if (this.#plan.flags.every !== undefined && this.#handle !== undefined) reportRound(stats?.reason);
    if (stats !== undefined) await this.#recorder?.drawThumbnails();
    const errors = [error, ...(stats === undefined ? [] : this.#conclude(stats, error))].filter(
      (each) => each !== undefined,
    );
    for (const each of errors) this.#terminal.error(describeError(each));
    if (errors.length > 0) this.problem = describeError(errors[0]);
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
  abandon(): void {
    this.#progress?.close();
    const stats = this.#isOver ? undefined : this.#handle?.stats();
    const errors = stats === undefined ? [] : this.#conclude({ ...stats, reason: 'interrupted' }, undefined);
    for (const error of errors) this.#terminal.error(describeError(error));
  }

  /** Resolves to the error that ended the crawl, if one did. */
  async #crawl(): Promise<unknown> {
    const { spider, options } = this.#plan;
    const { failures } = this.#plan.flags;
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
  onStrayError(error: unknown): void {
    if (!this.#isOver)
      return this.#teardown.abort(new CrawlError('uncaught', `uncaught error: ${String(error)}`, { cause: error }));
    this.#terminal.error(describeError(error));
    exitNow(EXIT.failed);
  }

  /** Node has nothing left to wait for, so a promise that the crawl waits on can never settle. */
  onStuck(): void {
    if (this.#isOver) return;
    const where = this.#handle === undefined ? 'before its start' : `while ${describeHolder(this.#handle.stages())}`;
    const error = new CrawlError('stuck', `the crawl waits for a promise that can never settle, ${where}.`);
    // The teardown may wait for that same promise.
    if (this.#wasStuck) {
      this.#terminal.error(messageOf(this.#teardown.signal.reason));
      exitNow(EXIT.failed);
    }
    this.#wasStuck = true;
    this.#teardown.abort(error);
    setImmediate(() => {});
  }

  /** Writes the records and the summary, and returns what went wrong in that. One bad file costs no other. */
  #conclude(counted: Stats, error: unknown): unknown[] {
    const { stats: statsFile, failures, report } = this.#plan.flags;
    const stats = error !== undefined && this.#teardown.signal.aborted ? { ...counted, reason: 'error' } : counted;
    const { job } = this.#plan.options;
    const outcome: Outcome = {
      stats,
      pagesNow: stats.pages - this.#pagesBefore,
      seen: this.#seen,
      job: job && hideCredentials(job),
      failuresFile: failures,
      whyNoItems: this.#plan.whyNoItems?.(),
      optionalFields: this.#plan.optionalFields ?? [],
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
