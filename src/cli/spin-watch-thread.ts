// The thread that `leaveEvenIfBusy` starts. `workerData` is the code that ends the process in order.
import { createRequire } from 'node:module';
import { setTimeout as sleep } from 'node:timers/promises';
import { parentPort, workerData } from 'node:worker_threads';
import { onInterrupt } from './interrupts.js';

/** A main thread that is free has left by then. */
const FREE_MS = 300;
/** Time to write the summary and the records. */
const LEAVING_MS = 3000;

// Node has no public way to hear SIGTERM in a thread, or to tell that one waits for the main thread. Giving signals
// back to the system when that thread is busy would let the first one kill a crawl that was merely slow.
const signals = createRequire(import.meta.url)('internal/process/signal') as {
  startListeningIfSignal(this: void, event: string): void;
};
process.on('newListener', signals.startListeningIfSignal);
onInterrupt(
  () => {},
  () => void endProcess(),
);
// Signal listeners keep no thread alive.
parentPort!.on('message', () => {});

let isEnding = false;

async function endProcess(): Promise<void> {
  if (isEnding) return;
  isEnding = true;
  await sleep(FREE_MS);
  if (process.features.inspector) {
    const session = new (await import('node:inspector')).Session();
    session.connectToMainThread();
    session.post('Runtime.evaluate', { expression: workerData as string });
    session.disconnect();
    await sleep(LEAVING_MS);
  }
  // The inspector interrupts only JavaScript, and not a call such as execSync(). A job survives this too.
  process.kill(process.pid, 'SIGKILL');
}
