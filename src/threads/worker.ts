// A page thread's entry: it loads the spider, and answers batches of jobs.
import { parentPort, workerData } from 'node:worker_threads';
import { messageOf, toPageError } from '../model/errors.js';
import type { Logger } from '../model/logger.js';
import { collectGarbage, LARGE_PAGE_BYTES } from '../model/memory.js';
import type { Scraper } from '../page/scraper.js';
import { type Answer, type Batch, HEARTBEAT, type Reply, RUNNING, STARTED, type ThreadSetup } from './messages.js';
import { type Result, taskRunners } from './tasks.js';

const HEARTBEAT_MS = 50;

type Finished = [id: number, result: Result];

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
    for (const [id, name, length, argument] of jobs) {
      activity[RUNNING] = activity[STARTED] = id;
      activity[HEARTBEAT]!++;
      try {
        const result = runners[name](Buffer.from(bytes, offset, length), argument as never);
        if (result instanceof Promise) void result.then((done: Result) => finishLate(id, done));
        else finished.push([id, result]);
      } catch (error) {
        finished.push([id, failing(error)]);
      }
      offset += length;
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
