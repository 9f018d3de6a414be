import { setFlagsFromString } from 'node:v8';

/** Most crawls are over by then. */
const SHORT_CRAWL_MS = 800;

/** Call it once the program has loaded: Node's own modules load more slowly after any flag has changed. */
export function tuneV8(): void {
  // V8 starts to optimise undici's HTTP parser after one response, and Node waits for that before it exits: a third of
  // a short crawl's time. This puts it off until a crawl is long enough to gain.
  setFlagsFromString('--wasm-tiering-budget=500000000');

  // Node 20 has only a slow optimising compiler, on which a short crawl spends nearly half of its CPU. A long one gains
  // by compiling more than usual. Later versions have a quick compiler too, and lack this flag.
  if (!process.versions.node.startsWith('20.')) return;
  setFlagsFromString('--interrupt-budget=200000');
  setTimeout(() => setFlagsFromString('--interrupt-budget=30000'), SHORT_CRAWL_MS).unref();
}
