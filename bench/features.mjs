// Pages a second with each feature on, through the command and through run(), on a small input and one ten times as
// large. It needs nginx, openssl and redis-server; a server is timed if its variable is set: MONGODB_URI and OPENSEARCH_URI
// (opensearch+http://host), POSTGRES_URI and MYSQL_URI (with a database), S3_URI (s3://bucket).
// Usage: node bench/features.mjs [FEATURE...]
import { execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { PAGES, PREFIXES, prepareBlog, writeSitemap } from './features/site.mjs';
import { measure } from './lib/measure.mjs';
import { freePort, serveFolder } from './lib/nginx.mjs';
import { CLI, inBench, inWork } from './lib/paths.mjs';
import { describeMachine, table, whole } from './lib/report.mjs';

const scratch = inWork('features');
const inScratch = (name) => join(scratch, name);
const folders = await prepareBlog();

const [key, certificate] = [inWork('tls', 'key.pem'), inWork('tls', 'certificate.pem')];
const making = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=bench -addext subjectAltName=IP:127.0.0.1';
execFileSync('openssl', [...making.split(' '), '-keyout', key, '-out', certificate], { stdio: 'pipe' });
const [tlsPort, redisPort] = [await freePort(), await freePort()];
const tls = `listen 127.0.0.1:${tlsPort} ssl; ssl_certificate ${certificate}; ssl_certificate_key ${key};`;

const plain = await serveFolder(folders['utf-8'], tls);
const gbk = await serveFolder(folders.gbk, 'types { "text/html; charset=gbk" html; }');
const withCookies = await serveFolder(folders['utf-8'], 'add_header Set-Cookie "visit=$request_id; Path=/";');
const redisFlags = ['--bind', '127.0.0.1', '--port', String(redisPort), '--save', '', '--dir', inWork('tls', '.')];
const redis = spawn('redis-server', redisFlags, { stdio: 'ignore' });
process.on('exit', () => redis.kill('SIGKILL'));

const cache = { dir: inScratch('cache') };
const file = (ending) => () => ({ target: inScratch(`posts.${ending}`) });
/** A row for a server, if its address is given. Each run writes under a new name. */
const server = (name, variable, pathOf) =>
  process.env[variable] && {
    [name]: () => ({ target: process.env[variable].replace(/\/$/, '') + pathOf(`posts_${randomUUID().slice(0, 8)}`) }),
  };

/** What each row changes. `share` shrinks both inputs of a feature that is slow by its nature. */
const FEATURES = {
  'CSS, to JSON Lines': () => ({}),
  XPath: () => ({ feature: 'xpath' }),
  restrictCss: () => ({ feature: 'restrictCss' }),
  GBK: () => ({ url: gbk.url }),
  HTTPS: () => ({ url: `https://127.0.0.1:${tlsPort}`, settings: { ca: readFileSync(certificate, 'utf8') } }),
  'A new cookie on every page': () => ({ url: withCookies.url }),
  // nginx answers a proxy's requests as it does direct ones, so this is the cost on our side alone.
  Proxy: () => ({ settings: { proxy: plain.url } }),
  'Cache, filling': () => ({ settings: { cache } }),
  'Cache, replaying': () => ({ settings: { cache }, warms: { cache } }),
  Sitemap: (prefixes) => ({ feature: 'sitemap', sitemapUrl: writeSitemap(plain.url, prefixes) }),
  Schema: () => ({ feature: 'schema' }),
  'JSON Lines, gzipped': file('jsonl.gz'),
  JSON: file('json'),
  CSV: file('csv'),
  SQLite: file('sqlite'),
  Parquet: file('parquet'),
  Excel: file('xlsx'),
  'JSON Lines in parts': () => ({ target: inScratch('posts-{part}.jsonl'), rotateRows: 1000 }),
  ...server('MongoDB', 'MONGODB_URI', (name) => `/crawlpipe_bench.${name}`),
  ...server('PostgreSQL', 'POSTGRES_URI', (name) => `.${name}`),
  ...server('MySQL', 'MYSQL_URI', (name) => `.${name}`),
  ...server('OpenSearch', 'OPENSEARCH_URI', (name) => `/${name}`),
  ...server('S3', 'S3_URI', (name) => `/${name}.jsonl.gz`),
  WARC: () => ({ settings: { warc: inScratch('site.warc.gz') } }),
  'From a WARC': () => ({
    settings: { fromWarc: inScratch('site.warc.gz') },
    warms: { warc: inScratch('site.warc.gz') },
  }),
  Job: () => ({ settings: { job: inScratch('job') } }),
  Redis: () => ({ settings: { job: `redis://127.0.0.1:${redisPort}/${randomUUID()}` } }),
  'Images, two thumbnails': () => ({ feature: 'images', store: inScratch('images'), share: 0.1 }),
  Markdown: () => ({ feature: 'markdown', share: 0.1 }),
};

const INTERFACES = {
  command: [CLI, 'crawl', inBench('features/spider.mjs')],
  'run()': [inBench('features/run.mjs')],
};

async function pagesPerSecond(name, way, prefixes) {
  rmSync(scratch, { recursive: true, force: true });
  mkdirSync(scratch);
  const { url = plain.url, share = 1, warms, ...given } = FEATURES[name](prefixes);
  const pages = prefixes * PAGES * share;
  const once = (target, own = given.settings) => {
    const startUrls = Array.from({ length: prefixes }, (_, index) => `${url}/m${index}/0.html`);
    const settings = { minItems: pages, ...(share < 1 && { maxPages: pages }), ...own };
    const job = JSON.stringify({ startUrls, target: inScratch(target), ...given, settings });
    return measure(['env', `BENCH_FEATURE=${job}`, process.execPath, ...INTERFACES[way]]);
  };
  if (warms) await once('warming.jsonl', warms);
  return pages / (await once('posts.jsonl')).seconds;
}

const wanted = process.argv.slice(2).map((word) => word.toLowerCase());
const names = Object.keys(FEATURES).filter(
  (name) => !wanted.length || wanted.some((word) => name.toLowerCase().includes(word)),
);
const columns = Object.entries({ small: PREFIXES / 10, large: PREFIXES }).flatMap(([size, prefixes]) =>
  Object.keys(INTERFACES).map((way) => ({ heading: `${way}, ${size}`, way, prefixes })),
);
const rows = [];
for (const name of names) {
  const row = { Feature: name };
  for (const { heading, way, prefixes } of columns) row[heading] = whole(await pagesPerSecond(name, way, prefixes));
  console.error(Object.values(row).join('  '));
  rows.push(row);
}
const cells = Object.fromEntries(Object.keys(rows[0]).map((heading) => [heading, (row) => row[heading]]));
console.log(`\n${describeMachine()}\n\n${table(rows, cells)}`);
process.exit();
