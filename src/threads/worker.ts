// A page thread's entry: it loads the spider, and answers batches of jobs.
import { parentPort, workerData } from 'node:worker_threads';
import { messageOf, toPageError } from '../model/errors.js';
import type { Logger } from '../model/logger.js';
import { collectGarbage, LARGE_PAGE_BYTES } from '../model/memory.js';
import type { Scraper } from '../page/scraper.js';
import type { Steps } from '../page/steps.js';
import { type Answer, type Batch, FINISHED, HEARTBEAT, type Reply, RUNNING, type ThreadSetup } from './messages.js';
import { type Result, taskRunners } from './tasks.js';

const HEARTBEAT_MS = 50;

type Finished = [id: number, result: Result];

interface Run {
  readonly id: number;
  readonly steps: Steps<Result | Promise<Result>>;
  result?: Result | Promise<Result> | undefined;
}

const port = parentPort!;
const { settings, spider, callbackTimeoutMs, activity } = (workerData as { crawlpipe: ThreadSetup }).crawlpipe;
const post = (reply: Reply, transfer?: ArrayBuffer[]): void => port.postMessage(reply, transfer);
const logTo = (to: keyof Logger) => (text: string) => post({ kind: 'log', to, text: String(text) });

let scraper: Scraper | undefined;
try {
  if (spider !== undefined) scraper = await (await import('./load-spider.js')).loadSpider(spider, post);
  serve();
} catch (error) {
  post({ kind: 'unusable', message: messageOf(error) });
}

function serve(): void {
  const log = { debug: logTo('debug'), info: logTo('info'), warn: logTo('warn') };
  const runners = taskRunners({ scraper: scraper!, settings, log, timeoutMs: callbackTimeoutMs });
  const late: Finished[] = [];

  function finishLate(id: number, result: Result): void {
    if (late.push([id, result]) > 1) return;
    setImmediate(() => {
      const transfer: ArrayBuffer[] = [];
      post({ kind: 'late', answers: answersTo(late.splice(0), transfer) }, transfer);
    });
  }

  function runBatch({ bytes, jobs }: Batch): void {
    const startedAt = performance.now();
    const finished: Finished[] = [];
    let offset = 0;
    const runs = jobs.map(([id, name, length, argument]): Run => {
      offset += length;
      return { id, steps: runners[name](Buffer.from(bytes, offset - length, length), argument as never) };
    });
    let unfinished = runs;
    while (unfinished.length > 0) unfinished = unfinished.filter((run) => !takeStep(run));
    for (const { id, result } of runs) {
      if (result instanceof Promise) void result.then((done: Result) => finishLate(id, done));
      else finished.push([id, result!]);
    }
    activity[RUNNING] = 0;
    const transfer = [bytes];
    const answers = answersTo(finished, transfer);
    post({ kind: 'batch', answers, bytes, tookMs: performance.now() - startedAt }, transfer);
  }

  port.on('message', (batch: Batch) => {
    runBatch(batch);
    if (batch.weight >= LARGE_PAGE_BYTES) collectGarbage();
  });
  if (scraper !== undefined) setInterval(() => activity[HEARTBEAT]!++, HEARTBEAT_MS);
  post({ kind: 'ready' });
}

/** True if it was the last. */
function takeStep(run: Run): boolean {
  activity[RUNNING] = run.id;
  activity[HEARTBEAT]!++;
  try {
    run.result = run.steps.next().value;
  } catch (error) {
    run.result = failing(error);
  }
  if (run.result !== undefined) activity[FINISHED] = run.id;
  return run.result !== undefined;
}

function answersTo(finished: readonly Finished[], transfer: ArrayBuffer[]): Answer[] {
  return finished.map(([id, result]): Answer => {
    try {
      return [id, result(transfer)];
    } catch (error) {
      const { code, message } = toPageError(error, 'unreadable');
      return [id, undefined, { code, message }];
    }
  });
}

function failing(error: unknown): Result {
  return () => {
    throw error;
  };
}
