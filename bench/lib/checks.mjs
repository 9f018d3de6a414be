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
async function serveSlowHosts(size) {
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
    }, DELAY_MS);
  };
  const servers = Array.from({ length: HOSTS }, (_, index) =>
    createServer(answer).listen(0, `127.0.${1 + Math.floor(index / 250)}.${1 + (index % 250)}`),
  );
  await Promise.all(servers.map((server) => once(server, 'listening')));
  return {
    traffic,
    addresses: servers.map((server) => server.address()),
    close: () => servers.forEach((one) => one.close()),
  };
}

async function hosts({ seconds }) {
  const ceiling = (DEFAULT_LIMITS.concurrency * 1000) / DELAY_MS;
  const size = Math.ceil((ceiling * seconds) / HOSTS);
  const { traffic, addresses, close } = await serveSlowHosts(size);
  const { output, ...usage } = await runCrawler('run', {
    startUrls: addresses.map(({ address, port }) => `http://${address}:${port}/0`),
    allow: String.raw`^http://127\.0\.\d+\.\d+:\d+/`,
    domains: addresses.map(({ address }) => address),
    ...DEFAULT_LIMITS,
  }).finally(close);
  const pages = readFileSync(output, 'utf8').split('\n').length - 1;
  if (pages !== HOSTS * size) throw new Error(`${output} has ${pages} pages, not ${HOSTS * size}.`);

  const share = traffic.requests / usage.seconds / ceiling;
  const shareOnWire = (traffic.requests * 1000) / (traffic.lastAt - traffic.firstAt) / ceiling;
  const line =
    `${HOSTS} hosts that answer after ${DELAY_MS} ms: ${whole(share * 100)}% of the ${whole(ceiling)} requests a second ` +
    `that ${DEFAULT_LIMITS.concurrency} at once allow (${whole(shareOnWire * 100)}% from the first request to the last)`;
  return { pages, requests: traffic.requests, ...usage, ceiling, share, shareOnWire, line };
}

export const CHECKS = { startup, memory, hosts };
