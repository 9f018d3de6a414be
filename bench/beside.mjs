// Times this build in turn with another, such as the last release, from the command line.
// Usage: node bench/beside.mjs OTHER_CHECKOUT [--runs N] [--case REGEX]
import { writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { crawlFlags, saveJob } from './lib/crawlers.mjs';
import { measure, median } from './lib/measure.mjs';
import { serveFolder } from './lib/nginx.mjs';
import { CLI, inBench, inWork } from './lib/paths.mjs';
import { jobFor, prepareSite } from './lib/sites.mjs';
import { compareWork, readWork } from './lib/work.mjs';

/** With `callbackMs`, a spider does the work, and this build runs it with --parallel. */
const CASES = [
  { name: 'small pages, short', site: 'small', prefixes: 1, repeats: 3 },
  { name: 'large pages, short', site: 'large', prefixes: 1, repeats: 3 },
  { name: 'small pages, long', site: 'small', prefixes: 24 },
  { name: 'large pages, long', site: 'large', prefixes: 12 },
  { name: 'small pages, `--parallel`', site: 'small', prefixes: 24, callbackMs: 0 },
  { name: 'large pages, `--parallel`', site: 'large', prefixes: 12, callbackMs: 0 },
  { name: 'a callback of 5 ms, `--parallel`', site: 'small', prefixes: 2, callbackMs: 5 },
];

const { values, positionals } = parseArgs({
  options: { runs: { type: 'string', default: '3' }, case: { type: 'string', default: '' } },
  allowPositionals: true,
});
if (positionals.length !== 1) throw new Error('Give the folder of another built checkout.');
const BUILDS = [resolve(positionals[0], 'dist/src/cli/main.js'), CLI];

function work(rounds) {
  let sum = 0;
  for (let round = 0; round < rounds; round++) sum += Math.sqrt(round);
  return sum;
}

/** A callback that watched the clock would get done sooner on a core that it shares. */
function roundsPerMs() {
  const times = Array.from({ length: 20 }, () => {
    const started = performance.now();
    return work(1e6) && performance.now() - started;
  });
  return Math.round(1e6 / Math.min(...times));
}

function saveSpider({ startUrls, allow, domains, concurrency, perHost }, rounds) {
  const file = inWork('beside-spider.mjs');
  writeFileSync(
    file,
    `${work.toString()}
    export default {
      ...${JSON.stringify({ startUrls, allowedDomains: domains, settings: { concurrency, perHost } })},
      rules: [{ allow: ${new RegExp(allow)}, callback: 'parse', follow: true }],
      parse: (page) => ({
        url: page.url,
        title: page.text('title'),
        h2: Array.from(page.css('h2'), (heading) => heading.text()),
        sum: work(${rounds}),
      }),
    };`,
  );
  return file;
}

async function runOnce(cli, site, { prefixes, callbackMs }, rounds) {
  const { job } = saveJob('beside', jobFor(site, prefixes));
  const words =
    callbackMs === undefined
      ? crawlFlags(job)
      : [saveSpider(job, callbackMs * rounds), '-o', job.output, ...(cli === CLI ? ['--parallel'] : [])];
  const usage = await measure([process.execPath, '-r', inBench('lib/main-thread.cjs'), cli, 'crawl', ...words]);
  const texts = await readWork(job.output, prefixes);
  const pages = texts.size * prefixes;
  const mainUs = (1e6 * /main thread: (.*)/.exec(usage.stderr)[1]) / pages;
  return { ...usage, crawler: cli, texts, pages, mainUs };
}

const rounds = roundsPerMs();
console.log('| Case | Pages | Seconds, other / this | Times as fast | Main thread, µs a page | Times less | Peak MB |');
console.log('|---|---|---|---|---|---|---|');
for (const wanted of CASES.filter(({ name }) => new RegExp(values.case).test(name))) {
  const site = { name: wanted.site, ...(await serveFolder(prepareSite(wanted.site))) };
  const results = BUILDS.map(() => []);
  for (let run = 0; run < values.runs * (wanted.repeats ?? 1); run++) {
    for (const [index, cli] of BUILDS.entries()) results[index].push(await runOnce(cli, site, wanted, rounds));
  }
  site.close();
  const [other, ours] = results.map(median);
  compareWork(other, ours);
  const both = (key, digits) => `${other[key].toFixed(digits)} / ${ours[key].toFixed(digits)}`;
  const ratio = (key) => (other[key] / ours[key]).toFixed(2);
  const cells = [both('seconds', 2), ratio('seconds'), both('mainUs', 0), ratio('mainUs'), both('peakMb', 0)];
  console.log(`| ${wanted.name} | ${ours.pages.toLocaleString('en')} | ${cells.join(' | ')} |`);
}
