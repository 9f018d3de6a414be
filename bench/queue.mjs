// Memory for each queued URL, in memory and with a job, and the time that a large job takes to resume.
// Usage: node bench/queue.mjs [--quick]. In a quick run, fixed costs outweigh the queue.
import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { existsSync, mkdtempSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { getHeapSpaceStatistics } from 'node:v8';
import { openStore } from '../dist/src/stores/open.js';
import { Request } from '../dist/src/model/request.js';
import { stderrLogger } from '../dist/src/model/logger.js';
import { fingerprint } from '../dist/src/url/fingerprint.js';

const LINKS_A_PAGE = 10;
const options = { order: 'bfs', maxPages: Infinity, maxItems: Infinity, log: stderrLogger };

/** 70 characters, of which the path is random, so that compression gets no unfair help. */
function urlOf(number, hosts) {
  return `https://site${number % hosts}.example/${hash('sha512', String(number), 'base64url')}`.slice(0, 70);
}

async function fill(store, from, to, { hosts, links, batch = 10_000 }) {
  for (let start = from; start < to; start += batch) {
    const entries = Array.from({ length: batch }, (_, index) => {
      const number = start + index;
      const origin = links
        ? { source: 'rule', depth: 3, referrer: urlOf(1e9 + Math.floor(number / LINKS_A_PAGE), hosts) }
        : { source: 'start' };
      const request = new Request({ url: urlOf(number, hosts), followRules: true, ...origin });
      return { ...fingerprint(request), request };
    });
    await store.commit({ settlements: [{ outcome: { kind: 'done' }, entries, counts: {} }], metadata: new Map() });
    await store.lease(0);
    await new Promise(setImmediate);
  }
}

/** What the system cannot take back: resident memory, less mapped files where it tells them apart. */
async function memory() {
  for (let round = 0; round < 3; round++) {
    globalThis.gc();
    await sleep(100);
  }
  const { heapUsed, external, rss } = process.memoryUsage();
  const status = existsSync('/proc/self/status') ? readFileSync('/proc/self/status', 'utf8') : '';
  const anonymous = 1024 * Number(/RssAnon:\s*(\d+)/.exec(status)?.[1] ?? rss / 1024);
  // Any busy process grows V8's young generation to its fixed limit, whatever it keeps.
  const young = getHeapSpaceStatistics().find((space) => space.space_name === 'new_space').physical_space_size;
  return [heapUsed + external, anonymous, anonymous - young];
}

const tasks = {
  async queue({ job, count, ...shape }) {
    const store = await openStore(job, options);
    await store.open();
    const before = await memory();
    await fill(store, 0, count, shape);
    const after = await memory();
    await store.close();
    return after.map((bytes, index) => (bytes - before[index]) / count);
  },

  async resume({ job }) {
    const store = await openStore(job, options);
    const { queued } = await store.open();
    const { leases } = await store.lease(1);
    const sinceStartMs = performance.now();
    await store.close();
    return { queued, leased: leases.length, sinceStartMs };
  },
};

function inChild(task, input) {
  const args = ['--expose-gc', fileURLToPath(import.meta.url), '--task', task, JSON.stringify(input)];
  return JSON.parse(execFileSync(process.execPath, args, { encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] }));
}

function report(quick) {
  const count = quick ? 200_000 : 1_000_000;
  const dir = mkdtempSync(join(tmpdir(), 'crawlpipe-bench-'));
  const job = join(dir, 'job');
  const row = (...cells) => console.log(`| ${cells.join(' | ')} |`);
  try {
    console.log(`Bytes a queued URL of 70 characters, at ${count.toLocaleString('en')}, seen set included:\n`);
    row('Store', 'Requests', 'Hosts', 'Live after GC', 'Anonymous memory', "Less V8's young generation", 'On disk');
    row(...Array.from({ length: 7 }, () => '---'));
    for (const where of [undefined, job]) {
      for (const [links, hosts] of [
        [false, 1],
        [true, 1],
        [true, 1000],
      ]) {
        const bytes = inChild('queue', { job: where, count, hosts, links });
        const disk = where === undefined ? 0 : statSync(join(job, 'job.db')).size / count;
        row(where ? 'job' : 'memory', links ? 'links' : 'start URLs', hosts, ...[...bytes, disk].map(Math.round));
        rmSync(job, { recursive: true, force: true });
      }
    }
    inChild('queue', { job, count: quick ? count : 5_000_000, hosts: 1000, links: true, batch: 100_000 });
    const { queued, leased, sinceStartMs } = inChild('resume', { job });
    if (leased !== 1) throw new Error('The resumed job leased nothing.');
    console.log(
      `\nProcess start to first lease, with ${queued.toLocaleString('en')} queued: ${Math.round(sinceStartMs)} ms.`,
    );
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

const [flag, task, input] = process.argv.slice(2);
if (flag === '--task') console.log(JSON.stringify(await tasks[task](JSON.parse(input))));
else report(flag === '--quick');
