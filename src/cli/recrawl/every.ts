// `--every`. Each round is a process of its own, which runs the same command: it loads the spider as that is now, and
// whatever a round leaks, or dies of, ends with it.
import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { EXIT } from '../exit.js';
import { onInterrupt } from '../interrupts.js';
import type { Terminal } from '../terminal.js';
import { duration } from '../text.js';
import { ROUND_VARIABLE } from './round-process.js';

/** Running the command again would not get past these. */
const LAST_ENDINGS = new Set(['max-pages', 'max-items', 'output-closed']);
/** The clock is read this often, since a timer stands still while the machine sleeps. */
const LONGEST_SLEEP_MS = 60_000;

/** Starts a round every so often, until it is interrupted or there is no point in another. */
export async function everyCommand(intervalMs: number, terminal: Terminal): Promise<number> {
  const interrupted = new AbortController();
  let child: ChildProcess | undefined;
  const passOn = (): void => {
    interrupted.abort();
    child?.kill('SIGINT');
  };
  onInterrupt(passOn, passOn);

  // A round sends why it has ended, and variables for the next: see pipelines/exports/stdout-header.ts.
  const env = { ...process.env, [ROUND_VARIABLE]: '1', CRAWLPIPE_STDOUT_HEADER: '[]' };

  for (let hasWorked = false; ;) {
    const dueAt = Date.now() + intervalMs;
    const endings: string[] = [];
    // In a group of its own, or it would get a terminal's Ctrl-C twice.
    child = fork(process.argv[1]!, process.argv.slice(2), {
      detached: process.platform !== 'win32',
      env,
    }).on('message', (message) => (typeof message === 'string' ? endings.push(message) : Object.assign(env, message)));
    const [code, signal] = (await once(child, 'close')) as [number | null, string | null];
    if (interrupted.signal.aborted || code === EXIT.interrupted) return EXIT.interrupted;
    if (signal !== null) terminal.warn(`the round was killed by ${signal}. The next one resumes it.`);
    hasWorked ||= endings.length > 0 || signal !== null;
    const isLast = endings.length > 0 && endings.every((reason) => LAST_ENDINGS.has(reason));
    if (!hasWorked || code === EXIT.usage || isLast) return code ?? EXIT.failed;

    if (dueAt > Date.now()) terminal.info(`The next round starts in ${duration(dueAt - Date.now())}.`);
    try {
      while (dueAt > Date.now())
        await sleep(Math.min(dueAt - Date.now(), LONGEST_SLEEP_MS), undefined, { signal: interrupted.signal });
    } catch {
      return EXIT.interrupted;
    }
  }
}
