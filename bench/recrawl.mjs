// What a recrawl costs: the rows, bodies and requests of a shop's second day, and CPU, memory and disk round by round.
// Usage: node bench/recrawl.mjs [shop] [scale] [--pages N] [--rounds N]
import { execFile } from 'node:child_process';
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, statSync } from 'node:fs';
import http from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs, promisify } from 'node:util';
import { Response, run } from '../dist/src/index.js';
import { jsonl } from '../dist/pipelines/index.js';

const text = { type: 'string' };
const { values: flags, positionals } = parseArgs({
  options: { pages: text, rounds: text, crawl: text },
  allowPositionals: true,
});
const PROSE = `<p>${'Some words to give the page a usual size. '.repeat(12)}</p>`.repeat(20);
const anchors = (paths) => paths.map((path) => `<a href="${path}">a</a>`).join('');
const range = (from, to) => Array.from({ length: Math.max(0, to - from) }, (_, index) => from + index);
const productPage = (id, price) => `<title>Product number ${id}</title><b>SKU-${id}</b><i>${price}</i>`;

/** Runs in a process of its own. With `pages`, a middleware is the site: a tree whose pages link to 10 others too. */
async function crawl({ start, pages, output, ...settings }) {
  const site = (request) => {
    const id = Number(request.url.slice(request.url.lastIndexOf('/') + 1));
    const etag = `"${hash('md5', String(id))}"`;
    if (request.headers['if-none-match'] === etag) return new Response({ request, status: 304 });
    const linked = [...range(0, 10), ...range(4 * id + 1, Math.min(pages, 4 * id + 5))];
    const body = productPage(id, 10) + anchors(linked.map((other) => `/products/${other}`));
    return new Response({ request, status: 200, headers: { 'content-type': 'text/html', etag }, body });
  };
  const spider = {
    [start.endsWith('.xml') ? 'sitemapUrls' : 'startUrls']: [start],
    rules: [{ callback: 'parse', follow: true }],
    parse: (page) =>
      page.text('b') ? { sku: page.text('b'), name: page.text('title'), price: Number(page.text('i')) } : [],
  };
  const offline = pages && { middleware: [async (request) => site(request)], obeyRobots: false, threads: 0 };
  const stats = await run(spider, { ...settings, ...offline, sinks: [jsonl(output)] });
  const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
  const cpuSeconds = (userCPUTime + systemCPUTime) / 1e6;
  return {
    pages: stats.pages,
    rows: stats.items,
    seconds: stats.elapsedMs / 1000,
    cpuSeconds,
    peakMb: Math.round(maxRSS / 977),
  };
}

async function measure(settings) {
  const { stdout } = await promisify(execFile)(process.execPath, [
    import.meta.filename,
    '--crawl',
    JSON.stringify(settings),
  ]);
  return JSON.parse(stdout);
}

const recrawl = { key: 'sku', version: 1 };
const inFolder = (dir, name) => ({ job: join(dir, name), output: join(dir, `${name}.jsonl`) });

/** 3,000 products on 30 list pages. On day two 60 have changed, 30 are gone and 40 are new. */
async function shop(dir) {
  let day = 1;
  const served = { requests: 0, bodies: 0 };
  const ids = () => (day === 1 ? range(0, 3000) : range(0, 3040).filter((id) => id >= 3000 || id % 100 !== 99));
  const versionOf = (id) => (day > 1 && id % 50 === 0 && id < 3000 ? 2 : 1);
  const entry = (id) => `<url><loc>${origin}/products/${id}</loc><lastmod>2026-01-0${versionOf(id)}</lastmod></url>`;
  const BODIES = {
    '': () => anchors(range(0, 30).map((list) => `/lists/${list}`)),
    'sitemap.xml': () =>
      `<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">${ids().map(entry).join('')}</urlset>`,
    lists: (list) =>
      anchors(ids().flatMap((id) => (Math.min(29, Math.floor(id / 100)) === list ? `/products/${id}` : []))),
    products: (id) => productPage(id, versionOf(id)) + PROSE,
  };
  const server = http.createServer(({ url, headers }, response) => {
    const [, kind, id] = url.split('/');
    const body = BODIES[kind]?.(Number(id));
    const etag = `"${hash('md5', body ?? '')}"`;
    const status = body === undefined ? 404 : headers['if-none-match'] === etag ? 304 : 200;
    served.requests++;
    if (status === 200) served.bodies++;
    response
      .writeHead(status, { etag, 'content-type': kind.endsWith('.xml') ? 'application/xml' : 'text/html' })
      .end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${server.address().port}`;
  for (const [name, path] of Object.entries({ links: '/', sitemap: '/sitemap.xml' })) {
    const results = {};
    for (const round of ['first', 'nothing changed', 'day two']) {
      day = round === 'day two' ? 2 : 1;
      Object.assign(served, { requests: 0, bodies: 0 });
      results[round] = { ...(await measure({ start: origin + path, recrawl, ...inFolder(dir, name) })), ...served };
    }
    const last = readFileSync(inFolder(dir, name).output, 'utf8').trim().split('\n').slice(3000).map(JSON.parse);
    const changes = ['added', 'changed', 'removed'].map(
      (kind) => `${last.filter(({ _change }) => _change === kind).length} ${kind}`,
    );
    console.log(`By ${name}: ${changes.join(', ')}`);
    console.table(results);
  }
  server.close().closeAllConnections();
}

async function scale(dir) {
  const pages = Number(flags.pages ?? 1_000_000);
  const names = ['plain job', ...range(1, 1 + Number(flags.rounds ?? 3)).map((round) => `round ${round}`)];
  for (const [index, name] of names.entries()) {
    const where = inFolder(dir, index === 0 ? 'plain' : 'rounds');
    const result = await measure({
      start: 'http://shop.example/products/0',
      pages,
      recrawl: index > 0 && recrawl,
      ...where,
    });
    console.log(
      name,
      JSON.stringify({ ...result, diskBytesAPage: Math.round(statSync(join(where.job, 'job.db')).size / pages) }),
    );
  }
}

if (flags.crawl !== undefined) console.log(JSON.stringify(await crawl(JSON.parse(flags.crawl))));
else {
  const dir = mkdtempSync(join(tmpdir(), 'crawlpipe-recrawl-'));
  try {
    for (const part of [shop, scale]) if (positionals.length === 0 || positionals.includes(part.name)) await part(dir);
  } finally {
    rmSync(dir, { recursive: true });
  }
}
