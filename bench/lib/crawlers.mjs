import { randomUUID } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import { measure } from './measure.mjs';
import { CLI, inBench, inWork } from './paths.mjs';
import { peerFolder, PYTHON, scrapyVersion, versionIn } from './peers.mjs';

const script = (path) => (jobFile) => [process.execPath, inBench(path), jobFile];

const ours = (way, command) => ({ ours: true, label: () => `crawlpipe, ${way}`, command });

const peer = (label, name, path) => ({ label: () => `${label} ${versionIn(peerFolder(name))}`, command: script(path) });

/** What follows `crawlpipe crawl` to do a job without code. */
export function crawlFlags(job) {
  const flags = {
    '--allow': job.allow,
    '--domain': job.domains,
    '--field': ['title=title', 'h2[]=h2'],
    '--concurrency': job.concurrency,
    '--per-host': job.perHost,
    '-o': job.output,
  };
  const words = Object.entries(flags).flatMap(([flag, values]) => [values].flat().flatMap((one) => [flag, `${one}`]));
  return [...words, ...job.startUrls];
}

/** `label()` installs a peer if it must, and is `undefined` for one that cannot be had. */
export const CRAWLERS = {
  run: ours('run()', script('ours/run.mjs')),
  crawl: ours('crawl()', script('ours/crawl.mjs')),
  pipeline: ours('by hand', script('ours/pipeline.mjs')),
  cli: ours('no code', (_jobFile, job) => [process.execPath, CLI, 'crawl', ...crawlFlags(job)]),
  job: ours('with a job', script('ours/job.mjs')),
  redis: {
    ours: true,
    label: () => process.env.REDIS_URL && 'crawlpipe, on Redis',
    command: (jobFile) => [...script('ours/job.mjs')(jobFile), `${process.env.REDIS_URL}/bench-${randomUUID()}`],
  },
  'node-crawler': peer('node-crawler', 'crawler', 'peers/node-crawler.mjs'),
  crawlee: peer('Crawlee (Cheerio)', '@crawlee/cheerio', 'peers/crawlee.mjs'),
  scrapy: {
    label: () => scrapyVersion()?.replace(/^/, 'Scrapy '),
    command: (jobFile) => [PYTHON, inBench('peers/scrapy_pages.py'), jobFile],
  },
};

/** Saves a job as the JSON file that each crawler's script takes as its one argument. */
export function saveJob(name, job) {
  const saved = { ...job, output: inWork('output', `${name}.jsonl`) };
  const file = inWork('jobs', `${name}.json`);
  writeFileSync(file, JSON.stringify(saved));
  rmSync(saved.output, { force: true });
  return { file, job: saved };
}

/** Runs one crawler on a job, and gives its measurements and the file that it wrote. */
export async function runCrawler(name, wanted) {
  const { file, job } = saveJob(name, wanted);
  const { seconds, cpuSeconds, peakMb } = await measure(CRAWLERS[name].command(file, job));
  return { seconds, cpuSeconds, peakMb, output: job.output };
}
