import { Worker } from 'node:worker_threads';
import { closeStdioAtExit } from './exit.js';

/**
 * Signal listeners do not run while the user's code keeps the main thread busy. This starts a thread that hears the
 * signals too, and on the second calls `leave` from inside that code. `leave` must end the process.
 */
export function leaveEvenIfBusy(leave: () => never): void {
  const name = 'crawlpipe.leave';
  const leaveQuietly = (): never => {
    // Node would add "Waiting for the debugger to disconnect" to the log.
    closeStdioAtExit();
    return leave();
  };
  Object.defineProperty(globalThis, Symbol.for(name), { value: leaveQuietly });
  const watcher = new Worker(new URL('./spin-watch-thread.js', import.meta.url), {
    workerData: `globalThis[Symbol.for('${name}')]()`,
    execArgv: ['--expose-internals'],
    // A user's preloads, such as a tracer's, have no business in this thread.
    env: { ...process.env, NODE_OPTIONS: '' },
  });
  // A crawl needs no watcher to be right, so it goes on without one.
  watcher.on('error', () => {}).unref();
}
