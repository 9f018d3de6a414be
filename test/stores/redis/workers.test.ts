import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { jobStatus } from 'crawlpipe';
import { describe, expect, test } from 'vitest';
import { CLI, command, parseLines, startNode } from '../../support/command.js';
import { hasMongo, mongoDatabase } from '../../support/mongo.js';
import { canStartRedis, hasRedis, redisJobs, relayTo, startRedis } from '../../support/redis.js';
import { scratch } from '../../support/scratch.js';
import { freePort } from '../../support/servers.js';
import { after, inTurn, page, redirect, send, serve, tree } from '../../support/site.js';
import { until, USUAL_LEASE_MS } from './kit.js';

const SESSION = new URL('../../../dist/src/stores/redis/session.js', import.meta.url);
const SHORT_LEASE_MS = 1000;

function startWorker(args: string[], { leaseMs = USUAL_LEASE_MS, env = {} } = {}) {
  const setLease = `data:text/javascript,import { timing } from '${SESSION.href}'; timing.leaseMs = ${leaseMs}`;
  return startNode(['--import', setLease, CLI, 'crawl', ...args, '--threads', '0'], { env });
}

/** A tree of pages that tells workers apart by their user agent, and can keep one worker's requests waiting. */
async function treeSite(size: number, delayMs = 0) {
  const { '*': reply } = tree(size);
  const gate = { holds: (_agent: string, _target: string) => false, held: [] as string[], open() {} };
  const opened = new Promise<void>((resolve) => (gate.open = resolve));
  const site = await serve({
    async '*'(request) {
      if (gate.holds(request.headers['user-agent'], request.url)) await (gate.held.push(request.url) && opened);
      return after(delayMs, reply);
    },
  });
  const pagesOf = (agent) =>
    site.log.filter((hit) => hit.headers['user-agent'] === agent && hit.target !== '/robots.txt');
  return Object.assign(site, { gate, pagesOf });
}

const numbers = (size: number) => Array.from({ length: size }, (_, index) => index);
const titlesOf = (rows) => rows.map((row) => Number(row.title)).toSorted((a, b) => a - b);
const rowsIn = (...files: string[]) =>
  files.filter(existsSync).flatMap((file) => parseLines(readFileSync(file, 'utf8')));
const working = (job: string, workers: number) =>
  until(async () => (await jobStatus(job).catch(() => undefined))?.workers === workers);

async function expectSuccess(...workers) {
  for (const { ended } of workers) {
    const { code, stderr } = await ended;
    expect(code, stderr).toBe(0);
  }
}

describe.runIf(hasRedis())('worker processes', () => {
  const newJob = redisJobs();

  test.each([
    ['redirect to', (url) => redirect(url), () => []],
    ['link files on', (url) => page('', url), (dir) => ['--field', 'file_urls[]=a::attr(href)', '--files-store', dir]],
  ])('keep to perHost together on a host that others %s', async (_how, replyFor, flagsFor) => {
    const [job, at] = [await newJob(), scratch()];
    const target = await serve({ '*': after(20, page('target')) }, '127.0.0.2');
    const allJoined = working(job, 3);
    const starts = [];
    for (const number of numbers(6)) {
      const reply = ({ url }) => allJoined.then(() => replyFor(target.url(`/${number}${url}`)));
      const site = await serve({ '*': reply }, `127.0.0.${number + 3}`);
      starts.push(...numbers(8).map((path) => site.url(`/${path}`)));
    }
    const args = [
      ...starts,
      '--job',
      job,
      '--per-host',
      '2',
      '--concurrency',
      '4',
      '--max-depth',
      '0',
      '--allow-private',
    ];
    const start = (name) => startWorker([...args, '--user-agent', name, ...flagsFor(at(name))]);
    await expectSuccess(...['a', 'b', 'c'].map(start));
    expect(new Set(target.log.map(({ headers }) => headers['user-agent'])).size).toBeGreaterThan(1);
    expect([target.targets().length, target.mostAtOnce]).toEqual([48, 2]);
  });

  test('share a crawl, keep to perHost together, and all end with it', async () => {
    const [job, site, at] = [await newJob(), await treeSite(200, 15), scratch()];
    const names = ['a', 'b', 'c'];
    const args = (name) => [
      site.url('/0'),
      '--job',
      job,
      '--per-host',
      '6',
      '--user-agent',
      name,
      '-o',
      at(`${name}.jsonl`),
    ];
    site.gate.holds = (_agent, target) => target === '/0';
    const workers = names.map((name) => startWorker(args(name)));
    await working(job, 3);
    site.gate.open();
    await expectSuccess(...workers);

    expect(titlesOf(rowsIn(...names.map((name) => at(`${name}.jsonl`))))).toEqual(numbers(200));
    expect(site.targets()).toHaveLength(200);
    // A worker reads robots.txt in the slot of the page that needs it.
    expect(site.mostAtOnce).toBeLessThanOrEqual(6);
    for (const name of names) expect(site.pagesOf(name).length).toBeGreaterThan(10);
    expect(await jobStatus(job)).toMatchObject({ finished: true, workers: 0, counts: { pages: 200, items: 200 } });
  });

  test('keep to Crawl-delay and Retry-After together, and pass cookies on', async () => {
    const job = await newJob();
    const site = await serve({
      '/robots.txt': send(200, {}, 'User-agent: *\nCrawl-delay: 0.1'),
      '/': () =>
        working(job, 2).then(() =>
          send(
            200,
            { 'content-type': 'text/html', 'set-cookie': 'id=7' },
            page('home', '/1', '/2', '/3', '/4', '/5', '/6'),
          ),
        ),
      '/2': inTurn(send(429, { 'retry-after': '1' }), page('2')),
      '*': page('leaf'),
    });
    await expectSuccess(...['a', 'b'].map(() => startWorker([site.url(), '--job', job, '--per-host', '1'])));

    const hits = site.log.filter(({ target }) => /\d/.test(target));
    expect(hits.map((hit) => hit.headers.cookie)).toEqual(Array.from({ length: 7 }, () => 'id=7'));
    const refused = hits.findIndex(({ target }) => target === '/2');
    expect(hits[refused + 1].at - hits[refused].at).toBeGreaterThanOrEqual(990);
    expect(hits.at(-1).at - hits[refused + 1].at).toBeGreaterThanOrEqual(100 * (hits.length - refused - 3));
  });

  /** Kills a worker between writing some rows and committing their pages. */
  async function killBeforeCommit(job: string, site, args: string[], options?) {
    const relay = await relayTo(job);
    site.gate.holds = (_agent, target) => target === '/9';
    const doomed = startWorker([site.url('/0'), '--job', relay.job, ...args], options);
    await until(() => site.gate.held.length > 0);
    relay.cutsAtCommit = true;
    site.gate.open();
    await until(() => relay.isCut);
    doomed.child.kill('SIGKILL');
  }

  test.runIf(hasMongo)("take over a killed worker's requests within 15 s, and MongoDB gets each row once", async () => {
    const [job, site, mongo] = [await newJob(), await treeSite(120), await mongoDatabase()];
    const output = ['-o', mongo.target('rows')];
    await killBeforeCommit(job, site, output);
    const killedAt = Date.now();
    await expectSuccess(startWorker([site.url('/0'), '--job', job, ...output]));

    expect(site.hits('/9')).toHaveLength(2);
    expect(site.hits('/9')[1].at - killedAt).toBeLessThan(15_000);
    expect(titlesOf(await mongo.read('rows'))).toEqual(numbers(120));
  });

  test("take back a killed worker's uncommitted rows when it is started again", async () => {
    const [job, site, file] = [await newJob(), await treeSite(120), scratch()('rows.jsonl')];
    await killBeforeCommit(job, site, ['-o', file], { leaseMs: SHORT_LEASE_MS });
    expect(rowsIn(file).length).toBeGreaterThan((await jobStatus(job)).counts.items);
    await expectSuccess(startWorker([site.url('/0'), '--job', job, '-o', file], { leaseMs: SHORT_LEASE_MS }));
    expect(titlesOf(rowsIn(file))).toEqual(numbers(120));
  });

  test('fence off a paused worker, which writes none of its late pages', async () => {
    const [job, site, at] = [await newJob(), await treeSite(60), scratch()];
    const args = (name) => [site.url('/0'), '--job', job, '--user-agent', name, '-o', at(`${name}.jsonl`)];
    site.gate.holds = (agent, target) => agent === 'paused' && Number(target.slice(1)) > 20;
    const paused = startWorker([...args('paused'), '--concurrency', '3'], { leaseMs: SHORT_LEASE_MS });
    await until(async () => site.gate.held.length === 3 && (await jobStatus(job)).leased === 3);
    paused.child.kill('SIGSTOP');
    site.gate.open();
    await expectSuccess(startWorker(args('other'), { leaseMs: SHORT_LEASE_MS }));
    paused.child.kill('SIGCONT');
    await expectSuccess(paused);

    expect(titlesOf(rowsIn(at('paused.jsonl'), at('other.jsonl')))).toEqual(numbers(60));
    expect(await jobStatus(job)).toMatchObject({ finished: true, counts: { pages: 60, items: 60 } });
  });
});

describe.runIf(canStartRedis())('a crawl', () => {
  test('waits for a Redis that restarts from an old snapshot, and loses no page', async () => {
    const [redis, site, at] = [await startRedis(), await treeSite(100), scratch()];
    const job = redis.job();
    site.gate.holds = (_agent, target) => target === '/90';
    const worker = startWorker([site.url('/0'), '--job', job, '-o', at('rows.jsonl'), '--concurrency', '2']);
    await until(() => site.log.length > 5);
    await redis.send('SAVE');
    await until(() => site.log.length > 95);
    await redis.kill();
    await until(() => worker.output.stderr.includes('Redis is away'));
    await redis.start();
    site.gate.open();
    await expectSuccess(worker);

    expect([...new Set(titlesOf(rowsIn(at('rows.jsonl'))))]).toEqual(numbers(100));
    expect(await jobStatus(job)).toMatchObject({ finished: true, counts: { pages: 100 } });
  });

  test('ends on one SIGTERM while Redis is away', async () => {
    const [redis, site] = [await startRedis(), await treeSite(5000, 5)];
    const worker = startWorker([site.url('/0'), '--job', redis.job()]);
    await until(() => site.log.length > 5);
    await redis.kill();
    await until(() => worker.output.stderr.includes('Redis is away'));
    worker.child.kill('SIGTERM');
    const { code, stderr } = await worker.ended;
    expect(stderr).toMatch(/stopped while Redis was away/);
    expect(code).toBeGreaterThan(0);
  });

  test('fails if Redis restarts empty, and never prints the password', async () => {
    const [redis, site] = [await startRedis(['--requirepass', 's3cret']), await treeSite(20)];
    site.gate.holds = (_agent, target) => target === '/9';
    const worker = startWorker([site.url('/0'), '--job', redis.job().replace('//', '//:s3cret@'), '--verbose']);
    await until(() => site.gate.held.length > 0);
    await redis.kill();
    await redis.start();
    const { code, stderr } = await worker.ended;
    expect([code, stderr]).toEqual([1, expect.stringMatching(/keys of the job at redis:.* have vanished/)]);
    expect(stderr).not.toContain('s3cret');
  });

  test('goes over TLS to a server that it trusts, and to no other', async () => {
    const [at, port, site] = [scratch(), await freePort(), await treeSite(3)];
    const [cert, key] = [at('cert.pem'), at('key.pem')];
    const request =
      'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=redis -addext subjectAltName=IP:127.0.0.1';
    execFileSync('openssl', [...request.split(' '), '-keyout', key, '-out', cert], { stdio: 'ignore' });
    await startRedis([
      '--tls-port',
      String(port),
      '--tls-cert-file',
      cert,
      '--tls-key-file',
      key,
      '--tls-auth-clients',
      'no',
    ]);
    const job = `rediss://127.0.0.1:${port}/job`;

    await expect(jobStatus(job)).rejects.toThrow(/certificate.*NODE_EXTRA_CA_CERTS/);
    await expect(jobStatus(job.replace('rediss', 'redis'))).rejects.toThrow(/rediss:\/\/ if it wants TLS/);
    const { stdout } = await command(['crawl', site.url('/0'), '--job', job], { env: { NODE_EXTRA_CA_CERTS: cert } });
    expect(titlesOf(parseLines(stdout))).toEqual([0, 1, 2]);
  });
});
