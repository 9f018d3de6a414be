import { writeFileSync } from 'node:fs';
import { relative } from 'node:path';
import { parseArgs } from 'node:util';
import { speedChart } from './lib/chart.mjs';
import { CHECKS } from './lib/checks.mjs';
import { CRAWLERS, saveJob } from './lib/crawlers.mjs';
import { serveFolder } from './lib/nginx.mjs';
import { inWork } from './lib/paths.mjs';
import { describeMachine, speedTable } from './lib/report.mjs';
import { jobFor, prepareSite, SITES } from './lib/sites.mjs';
import { timeCrawler } from './lib/speed.mjs';
import { compareWork } from './lib/work.mjs';

const USAGE = `npm run bench -- [flags]

  --site LIST     ${Object.keys(SITES).join(',')} or all (default: all but unseen)
  --crawler LIST  ${Object.keys(CRAWLERS).join(',')} (default: all; none with --check alone)
  --check LIST    ${Object.keys(CHECKS).join(',')} or all (default: all; none with --site or --crawler)
  --seconds N     about how long each run lasts (default 10)
  --runs N        runs of each crawler, of which the median counts (default 1)
  --prefixes N    copies of the site in the first run, or in the jobs of --serve (default 1)
  --serve         only serve the sites, for profiling, until Ctrl-C`;

function readFlags() {
  const texts = ['site', 'crawler', 'check', 'seconds', 'runs', 'prefixes'].map((name) => [name, { type: 'string' }]);
  const options = { ...Object.fromEntries(texts), serve: { type: 'boolean' }, help: { type: 'boolean' } };
  const { values } = parseArgs({ options });
  const list = (flag, choices, usual) => {
    const names = (values[flag] ?? usual).split(',').filter(Boolean);
    if (names.includes('all')) return Object.keys(choices);
    const unknown = names.find((name) => !Object.hasOwn(choices, name));
    if (unknown !== undefined) throw new Error(`--${flag} has no "${unknown}".\n\n${USAGE}`);
    return names;
  };
  const number = (flag, usual) => {
    const value = Number(values[flag] ?? usual);
    if (!Number.isInteger(value) || value < 1) throw new Error(`--${flag} must be a whole number from 1.`);
    return value;
  };
  return {
    ...values,
    sites: list('site', SITES, 'small,large,wild'),
    crawlers: list('crawler', CRAWLERS, values.check ? '' : 'all'),
    checks: list('check', CHECKS, values.site || values.crawler ? '' : 'all'),
    seconds: number('seconds', 10),
    runs: number('runs', 1),
    prefixes: number('prefixes', 1),
  };
}

const served = new Map();
const shown = (path) => relative(process.cwd(), path);

async function serve(name) {
  if (!served.has(name)) served.set(name, { name, ...(await serveFolder(prepareSite(name))) });
  return served.get(name);
}

async function serveForProfiling({ sites, prefixes }) {
  for (const name of sites) {
    const { file, job } = saveJob(name, jobFor(await serve(name), prefixes));
    console.log(`${name} (${SITES[name].origin}): ${job.startUrls[0]}, and the same under /m1/, /m2/, ...`);
    console.log(`  follow only ${job.allow}\n  node --cpu-prof bench/ours/run.mjs ${shown(file)}`);
  }
}

/** Times each crawler on one site, and holds its work against node-crawler's, or else the first one's. */
async function compareOn(site, entrants, flags) {
  const results = [];
  for (const entrant of entrants) {
    // Our four ways are about as fast as each other, so the first one finds the size for the rest.
    const prefixes = (entrant.ours && results.find((result) => result.ours)?.prefixes) || flags.prefixes;
    results.push({ ...entrant, ...(await timeCrawler(entrant.crawler, site, { ...flags, prefixes })) });
  }
  const yardstick = results.find((result) => result.crawler === 'node-crawler');
  return results.map(({ texts, ...result }) => ({
    ...result,
    ratio: yardstick && result.pagesPerSecond / yardstick.pagesPerSecond,
    otherTexts: compareWork({ ...result, texts }, yardstick ?? results[0]),
  }));
}

async function benchmark(flags) {
  const entrants = flags.crawlers.flatMap((crawler) => {
    const label = CRAWLERS[crawler].label();
    if (label === undefined)
      console.error(`${crawler} is not installed (for redis: REDIS_URL is not set), and is left out.`);
    return label === undefined ? [] : { crawler, label, ours: CRAWLERS[crawler].ours ?? false };
  });
  const machine = describeMachine();
  const results = [];
  for (const name of entrants.length > 0 ? flags.sites : []) {
    results.push(...(await compareOn(await serve(name), entrants, flags)));
  }
  console.log(`\n${machine}\n`);
  if (results.length > 0) {
    console.log(speedTable(results));
    console.log(
      '\nAll found the same pages. "Other texts" counts those whose title or headings were read differently.\n',
    );
    writeFileSync(inWork('speed.svg'), speedChart(results, machine));
  }
  const checks = {};
  for (const name of flags.checks) {
    checks[name] = await CHECKS[name]({ ...flags, serve, results });
    console.log(`- ${checks[name].line}`);
  }
  writeFileSync(inWork('result.json'), `${JSON.stringify({ machine, results, checks }, undefined, 2)}\n`);
  console.error(
    `Wrote ${shown(inWork('result.json'))}${results.length > 0 ? ` and ${shown(inWork('speed.svg'))}` : ''}`,
  );
  for (const site of served.values()) site.close();
}

// A signal must end in 'exit', which stops nginx.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(130));
try {
  const flags = readFlags();
  if (flags.help) console.log(USAGE);
  else await (flags.serve ? serveForProfiling(flags) : benchmark(flags));
} catch (error) {
  console.error(error.message);
  process.exit(1);
}
