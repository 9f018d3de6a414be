import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { setFlagsFromString } from 'node:v8';

/** Most crawls are over by then. */
const SHORT_CRAWL_MS = 800;
const BEFORE_CONNECT = 'undici:client:beforeConnect';

/** Any changed flag slows the loading of Node's own modules, so this waits until undici needs its HTTP parser. */
export function tuneV8OnFirstConnect(): void {
  subscribe(BEFORE_CONNECT, function tuneOnce() {
    queueMicrotask(() => unsubscribe(BEFORE_CONNECT, tuneOnce));
    tuneV8();
  });
}

export function tuneV8(): void {
  // Optimising that parser takes 130 ms, which Node waits for before it exits, and saves only 2 µs a page.
  setFlagsFromString('--liftoff-only');

  // Node 20 has only a slow optimising compiler, on which a short crawl spends nearly half of its CPU. A long one gains
  // by compiling more than usual. Later versions have a quick compiler too, and lack the first of these flags.
  if (!process.versions.node.startsWith('20.')) return;
  setFlagsFromString('--interrupt-budget=200000 --max-inlined-bytecode-size-cumulative=400');
  const forLongCrawls = '--interrupt-budget=50000 --max-inlined-bytecode-size-cumulative=920';
  setTimeout(() => setFlagsFromString(forLongCrawls), SHORT_CRAWL_MS).unref();
}
