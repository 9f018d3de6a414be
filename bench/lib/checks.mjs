// The measurements of crawlpipe alone. Each gives its figures, and the same as a line of the report.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { runCrawler } from './crawlers.mjs';
import { measure, median, repeat } from './measure.mjs';
import { CLI } from './paths.mjs';
import { whole } from './report.mjs';
import { crawlSite, timeCrawler } from './speed.mjs';

const HOSTS = 500;
const DELAY_MS = 100;
const FAST_HOSTS = { count: 16, size: 1000, delayMs: 50 };
const SLOW_HOSTS = { count: 5, size: 85, delayMs: 1000, subnet: 9 };
const DEFAULT_LIMITS = { concurrency: 128, perHost: 8 };

async function startup({ serve }) {
  const { url } = await serve('small');
  const time = async (...words) => median(await repeat(9, () => measure([process.execPath, ...words]))).seconds;
  const seconds = await time(CLI, 'crawl', `${url}/m0/index.html`, '--max-depth', '0', '--min-items', '1');
  const nodeSeconds = await time('-e', '');
  const line = `A one-page crawl from the command line: ${seconds.toFixed(3)} s (Node alone: ${nodeSeconds.toFixed(3)} s)`;
  return { seconds, nodeSeconds, line };
}

async function memory({ serve, sites, results, seconds }) {
  const site = await serve(sites[0]);
  const earlier = results.find((result) => result.site === site.name && result.crawler === 'run');
  const short = earlier ?? (await timeCrawler('run', site, { seconds, runs: 1 }));
  const long = await crawlSite('run', site, short.prefixes * 10);
  const runs = [short, long].map(({ pages, peakMb }) => ({ pages, peakMb }));
  const figures = runs.map(({ pages, peakMb }) => `${whole(peakMb)} MB for ${whole(pages)} pages`);
  return { site: site.name, runs, line: `Peak memory on the ${site.name} site: ${figures.join(', ')}` };
}

/** Serves a tree of `size` pages on each of many loopback addresses. Every answer, robots.txt too, comes late. */
async function serveHosts({ count, size, delayMs, subnet = 1 }) {
  const traffic = { requests: 0, firstAt: undefined, lastAt: undefined };
  const answer = (request, response) => {
    traffic.firstAt ??= performance.now();
    const number = Number(request.url.slice(1));
    const children = [1, 2, 3, 4].map((step) => number * 4 + step).filter((child) => child < size);
    const html = `<!doctype html><title>${number}</title>${children.map((child) => `<a href="/${child}">next</a>`).join('')}`;
    setTimeout(() => {
      response.writeHead(Number.isNaN(number) ? 404 : 200, { 'content-type': 'text/html; charset=utf-8' }).end(html);
      traffic.requests++;
      traffic.lastAt = performance.now();
    }, delayMs);
  };
  const servers = Array.from({ length: count }, (_, index) =>
    createServer(answer).listen(0, `127.0.${subnet + Math.floor(index / 250)}.${1 + (index % 250)}`),
  );
  await Promise.all(servers.map((server) => once(server, 'listening')));
  return { servers, traffic, pages: count * size };
}

/** Crawls groups of served hosts, in that order and with the default limits, and closes them. */
async function crawlHosts(...groups) {
  const servers = groups.flatMap((group) => group.servers);
  const addresses = servers.map((server) => server.address());
  const { output, ...usage } = await runCrawler('run', {
    startUrls: addresses.map(({ address, port }) => `http://${address}:${port}/0`),
    allow: String.raw`^http://127\.0\.\d+\.\d+:\d+/`,
    domains: addresses.map(({ address }) => address),
    ...DEFAULT_LIMITS,
  }).finally(() => servers.forEach((server) => server.close()));
  const pages = readFileSync(output, 'utf8').split('\n').length - 1;
  const expected = groups.reduce((sum, group) => sum + group.pages, 0);
  if (pages !== expected) throw new Error(`${output} has ${pages} pages, not ${expected}.`);
  return { pages, ...usage };
}

async function hosts({ seconds }) {
  const ceiling = (DEFAULT_LIMITS.concurrency * 1000) / DELAY_MS;
  const group = await serveHosts({ count: HOSTS, size: Math.ceil((ceiling * seconds) / HOSTS), delayMs: DELAY_MS });
  const usage = await crawlHosts(group);

  const { traffic } = group;
  const share = traffic.requests / usage.seconds / ceiling;
  const shareOnWire = (traffic.requests * 1000) / (traffic.lastAt - traffic.firstAt) / ceiling;
  const line =
    `${HOSTS} hosts that answer after ${DELAY_MS} ms: ${whole(share * 100)}% of the ${whole(ceiling)} requests a second ` +
    `that ${DEFAULT_LIMITS.concurrency} at once allow (${whole(shareOnWire * 100)}% from the first request to the last)`;
  return { requests: traffic.requests, ...usage, ceiling, share, shareOnWire, line };
}

async function slow() {
  const timeFastHosts = async (...before) => {
    const fast = await serveHosts(FAST_HOSTS);
    await crawlHosts(...before, fast);
    return (fast.traffic.lastAt - fast.traffic.firstAt) / 1000;
  };
  const alone = await timeFastHosts();
  const beside = await timeFastHosts(await serveHosts(SLOW_HOSTS));
  const line =
    `${FAST_HOSTS.count} hosts that answer after ${FAST_HOSTS.delayMs} ms take ${alone.toFixed(1)} s alone, and ` +
    `${beside.toFixed(1)} s listed after ${SLOW_HOSTS.count} that answer after ${whole(SLOW_HOSTS.delayMs)} ms`;
  return { alone, beside, line };
}

export const CHECKS = { startup, memory, hosts, slow };
