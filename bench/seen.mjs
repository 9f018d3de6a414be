// Bytes a URL, adds a second, the longest pause and false positives of each seen set, beside a plain Set.
// Usage: node bench/seen.mjs [--quick]
import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { createSeenSet } from '../dist/src/seen/create.js';
import { idOf } from '../dist/src/url/fingerprint.js';

const PROBES = 1_000_000;
/** A pause is timed over this many adds, which makes it an upper bound. */
const STRIDE = 1000;

const urlOf = (number) => `https://www.example.com/articles/a-title-of-the-usual-length/${1e8 + number}`;

/** Hashing is part of each add, as it is in a crawl. */
function fingerprintOf(number) {
  const key = urlOf(number);
  return { id: idOf(key), key };
}

async function memory() {
  globalThis.gc();
  await sleep(200);
  globalThis.gc();
  const { heapUsed, external, rss } = process.memoryUsage();
  return { live: heapUsed + external, rss };
}

async function measure({ options, count }) {
  const before = await memory();
  const set = options === undefined ? new Set() : createSeenSet(options);
  const keyOf = options === undefined ? urlOf : fingerprintOf;
  const started = performance.now();
  let pauseMs = 0;
  for (let from = 0; from < count; from += STRIDE) {
    const at = performance.now();
    for (let number = from; number < from + STRIDE; number++) set.add(keyOf(number));
    pauseMs = Math.max(pauseMs, performance.now() - at);
  }
  const rate = count / ((performance.now() - started) / 1000);
  const after = await memory();
  let wrong = 0;
  for (let number = count; number < count + PROBES; number++) if (set.has(keyOf(number))) wrong++;
  const [live, rss] = [(after.live - before.live) / count, (after.rss - before.rss) / count];
  return { live, rss, rate, pauseMs, wrong: wrong / PROBES, lost: count - set.size, guess: set.possiblySkipped ?? 0 };
}

function report(quick) {
  const [large, small] = quick ? [2e6, 1e6] : [100e6, 10e6];
  const cases = [
    ['plain `Set`', undefined, small],
    ['`exact`', { kind: 'exact' }, large],
    ['`urls`', { kind: 'urls' }, 2 * small],
    ['`bloom`, 0.1%, sized ahead', { kind: 'bloom', capacity: large }, large],
    ['`bloom`, 0.1%, grown tenfold', { kind: 'bloom', capacity: small / 10 }, small],
    ['`bitmap`, 8 bits a URL (theory: 11.75%)', { kind: 'bitmap', capacity: 8 * small }, small],
  ];
  const row = (...cells) => console.log(`| ${cells.join(' | ')} |`);
  const whole = (number) => Math.round(number).toLocaleString('en');
  row(
    'Set',
    'URLs',
    'Bytes a URL',
    'With RSS',
    'Adds a second',
    'Longest pause',
    'False positives',
    'Lost (its estimate)',
  );
  row(...Array.from({ length: 8 }, () => '---'));
  for (const [name, options, count] of cases) {
    const args = ['--expose-gc', fileURLToPath(import.meta.url), '--measure', JSON.stringify({ options, count })];
    const { live, rss, rate, pauseMs, wrong, lost, guess } = JSON.parse(execFileSync(process.execPath, args));
    const errors = [`${(100 * wrong).toFixed(3)}%`, `${whole(lost)} (${whole(guess)})`];
    row(name, whole(count), live.toFixed(2), rss.toFixed(2), whole(rate), `${whole(pauseMs)} ms`, ...errors);
  }
}

const [flag, input] = process.argv.slice(2);
if (flag === '--measure') console.log(JSON.stringify(await measure(JSON.parse(input))));
else report(flag === '--quick');
