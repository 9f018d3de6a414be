import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { gunzipSync, gzipSync } from 'node:zlib';
import { defineSpider, request, run } from 'crawlpipe';
import { files, jsonl } from 'crawlpipe/pipelines';
import { describe, expect, test } from 'vitest';
import { WARCParser } from 'warcio';
import { command, parseLines, startCommand } from '../support/command.ts';
import { crawled, inOrder, numbers, titles } from '../support/crawling.ts';
import { hasReaders, runPython } from '../support/readers.ts';
import { scratch } from '../support/scratch.ts';
import { available, findProgram } from '../support/servers.ts';
import { page, redirect, send, serve, tree } from '../support/site.ts';
import { raw } from './support.ts';

/** The records of an archive, read by Python, which checks that each has a gzip member to itself and true digests. */
const recordsIn = (path: string) =>
  runPython(
    `import zlib, hashlib, base64
data, records = open(sys.argv[1], 'rb').read(), []
digest = lambda part: 'sha1:' + base64.b32encode(hashlib.sha1(part).digest()).decode()
while data:
    member = zlib.decompressobj(31)
    head, block = member.decompress(data).split(b'\\r\\n\\r\\n', 1)
    data = member.unused_data
    version, *lines = head.decode().split('\\r\\n')
    fields = dict(line.split(': ', 1) for line in lines)
    block, end = block[:-4], block[-4:]
    assert member.eof and version == 'WARC/1.1' and end == b'\\r\\n\\r\\n' and len(block) == int(fields['Content-Length'])
    if fields['WARC-Type'] != 'warcinfo': assert fields['WARC-Block-Digest'] == digest(block)
    if fields['WARC-Type'] == 'response':
        assert fields['WARC-Payload-Digest'] == digest(block.split(b'\\r\\n\\r\\n', 1)[1])
        assert fields['WARC-Concurrent-To'] == last['WARC-Record-ID']
    last = fields
    records.append({'type': fields['WARC-Type'], 'url': fields.get('WARC-Target-URI'), 'block': block.decode('latin1')})
show(records)`,
    path,
  );

const HTML = { 'content-type': 'text/html' };
const LARGE = `<title>large</title><!-- ${randomBytes(3_000_000).toString('hex')} -->`;

/** Pages that come in every way that an archive must undo. */
const awkwardSite = () =>
  serve({
    '/': page('home', '/gzip', '/chunked', '/moved', '/gbk', '/large', '/absent', '/中文?b=1&a=2'),
    '/gzip': send(200, { ...HTML, 'content-encoding': 'gzip' }, gzipSync('<title>gzip</title>')),
    '/chunked': (_, response) => void (response.writeHead(200, HTML).write('<title>chun'), response.end('ked</title>')),
    '/moved': redirect('/landing'),
    '/landing': page('landing'),
    '/gbk': send(200, { 'content-type': 'text/html; charset=gbk' }, Buffer.from('<title>\xca\xe9</title>', 'latin1')),
    '/large': send(200, HTML, LARGE),
    '/%E4%B8%AD%E6%96%87?b=1&a=2': page('query'),
  });
const TITLES = inOrder(['home', 'gzip', 'chunked', 'landing', '书', 'large', 'query']);

test.each(['site.warc.gz', 'site.warc'])('a crawl of %s gives the same pages, and sends nothing', async (name) => {
  const warc = scratch()('new', name);
  const site = await awkwardSite();
  expect(inOrder((await crawled(titles(site.url()), { warc })).titles)).toEqual(TITLES);
  site.log.length = 0;
  const again = await crawled(titles([site.url(), site.url('/other')]), { fromWarc: warc, delayMs: 60_000 });
  expect(inOrder(again.titles)).toEqual(TITLES);
  expect(inOrder(again.failures.map(({ code }) => code))).toEqual(['http-404', 'not-archived']);
  expect(site.log).toEqual([]);
});

test.runIf(available(findProgram('wget'), 'wget', 'install it')).each([[[]], [['--no-warc-compression']]])(
  "so does a crawl of wget's archive %j",
  async (flags) => {
    const file = scratch();
    const site = await awkwardSite();
    const args = ['--no-proxy', '--no-config', '-qr', '--compression=gzip', '--warc-file=site', ...flags, site.url()];
    // It ends with 8 for the page that is absent.
    await promisify(execFile)('wget', args, { cwd: file() }).catch(({ code }) => expect(code).toBe(8));
    site.log.length = 0;
    const warc = file(fs.readdirSync(file()).find((name) => name.includes('.warc')));
    const { stdout } = await command(['crawl', site.url(), '--from-warc', warc]);
    expect(inOrder(parseLines(stdout).map(({ title }) => title))).toEqual(TITLES);
    expect(site.log).toEqual([]);
  },
);

test('warcio reads the pages of an archive', async () => {
  const warc = scratch()('site.warc.gz');
  const site = await awkwardSite();
  await crawled(titles(site.url()), { warc });
  const texts = {};
  for await (const record of new WARCParser(fs.createReadStream(warc)))
    if (record.warcType === 'response') texts[new URL(record.warcTargetURI).pathname] = await record.contentText();
  expect(texts).toMatchObject({
    '/gzip': '<title>gzip</title>',
    '/chunked': '<title>chunked</title>',
    '/large': LARGE,
  });
});

test('POST requests, files and the answer that came after an error are replayed', async () => {
  const file = scratch();
  const content = randomBytes(300_000);
  const site = await serve({
    '/api': (_, __, turn) => (turn === 0 ? send(503) : page(site.log.at(-1).body.toString())),
    '/a.bin': send(200, { 'content-encoding': 'gzip' }, gzipSync(content)),
  });
  const spider = defineSpider({
    startUrls: ['author=a', 'author=b'].map((body) => request(site.url('/api'), { method: 'POST', body, retries: 1 })),
    parse: (found) => ({ title: found.text('title'), file_urls: ['/a.bin'] }),
  });
  for (const option of ['warc', 'fromWarc']) {
    const itemStages = [files({ store: file(option) })];
    const { items } = await crawled(spider, { [option]: file('a.warc.gz'), itemStages, concurrency: 1 });
    expect(inOrder(items.map(({ title }) => title))).toEqual(['author=a', 'author=b']);
    expect(fs.readFileSync(file(option, items[0].files[0].path)).equals(content)).toBe(true);
  }
  expect(site.hits('/a.bin')).toHaveLength(1);
});

test('an archive holds no credentials, and a crawl of it needs none', async () => {
  const warc = scratch()('site.warc.gz');
  const site = await serve({
    '/login': send(200, { 'set-cookie': 'session=secret1' }, '{"token":"secret2"}'),
    '*': send(200, { ...HTML, 'set-cookie': 'session=secret3' }, '<title>in</title>'),
  });
  const post = (target, body) => request(site.url(target), { method: 'POST', body });
  const spider = titles(
    [
      site.url('/?api_key=secret4&page=1').replace('//', '//ann:secret5@'),
      post('/form', 'name=ann&user%5Bpassword%5D=secret6'),
      post('/json', '{"Password": "a\\"secret7"}'),
    ],
    { setup: ({ fetch }) => fetch(post('/login', 'pin=secret8')) },
  );
  await crawled(spider, { warc, headers: { 'X-Api-Key': 'secret9', cookie: 'a=secret0' } });
  expect(site.hits('/form')[0].headers.cookie).toContain('secret');
  expect(gunzipSync(fs.readFileSync(warc)).toString()).not.toMatch(/secret|Basic|\/login/);
  expect((await crawled(spider, { fromWarc: warc })).titles).toEqual(['in', 'in', 'in']);
});

test.each(['site.warc.gz', 'site.warc'])('%s is refused if it is cut anywhere inside a record', async (name) => {
  const file = scratch();
  const site = await serve({ '/': page('home') });
  await crawled(titles(site.url()), { warc: file(name), obeyRobots: false });
  const whole = fs.readFileSync(file(name));
  const flipped = Buffer.from(whole).fill(whole.at(-6) ^ 1, whole.length - 6, whole.length - 5);
  const damaged = numbers(Math.ceil(whole.length / 23)).map((step) => whole.subarray(0, -1 - 23 * Number(step)));
  for (const bytes of name.endsWith('.gz') ? [...damaged, flipped, gzipSync(gunzipSync(whole))] : damaged) {
    fs.writeFileSync(file(name), bytes);
    const { error } = await crawled(titles(site.url()), { fromWarc: file(name), sinks: [jsonl(file('out.jsonl'))] });
    expect(error).toMatchObject({ code: 'bad-warc', message: expect.stringMatching(/cut off|damaged|gunzip|no HTTP/) });
  }
  expect(fs.existsSync(file('out.jsonl'))).toBe(false);
});

test('an archive is an output like any other file', async () => {
  const file = scratch();
  const warc = file('site.warc.gz');
  const site = await serve({ '/a': page('a'), '/b': page('b'), '/gone': () => (fs.rmSync(warc), page('gone')) });
  const crawl = async (target, options = {}) =>
    (await crawled(titles(site.url(target)), { warc, ...options })).error?.code;
  const replayed = async () => (await crawled(titles(['/a', '/b'].map(site.url)), { fromWarc: warc })).titles.length;
  await crawl('/a');
  expect(await crawl('/b')).toBe('output-exists');
  await crawl('/b', { existing: 'append' });
  expect(await crawl('/b', { existing: 'overwrite', sinks: [jsonl(file())] })).toBe('output-failed');
  expect(await replayed()).toBe(2);
  await crawl('/b', { existing: 'overwrite' });
  expect(await replayed()).toBe(1);
  expect(await crawl('/gone', { existing: 'append' })).toBe('output-changed');
  await expect(run([site.url()], { warc, cache: file('cache') })).rejects.toMatchObject({ code: 'usage' });
});

describe.runIf(hasReaders)('read by another program', () => {
  test('the records have the bytes that were sent', async () => {
    const warc = scratch()('site.warc.gz');
    const body = gzipSync('<title>a</title>').toString('latin1');
    const answer = `HTTP/1.1 200 Fine\r\nX-Name: caf\xe9\r\nx-name: 2\r\nContent-Encoding: gzip\r\nContent-Length: ${body.length}\r\n\r\n${body}`;
    let asked;
    const site = await serve({
      '/?a': ({ rawHeaders }) => ((asked = rawHeaders), raw(answer)),
    });
    await crawled(titles(site.url('/?a')), { warc, obeyRobots: false });
    const lines = asked.map((part, index) => part + (index % 2 ? '\r\n' : ': ')).join('');
    expect(recordsIn(warc)).toMatchObject([
      { type: 'warcinfo' },
      { type: 'request', url: site.url('/?a'), block: `GET /?a HTTP/1.1\r\n${lines}\r\n` },
      { type: 'response', url: site.url('/?a'), block: answer },
    ]);
  });

  test('a job has each page once after SIGKILL and a torn write, and misses a file that is cut short', async () => {
    const file = scratch();
    const site = await serve(tree(300));
    const args = [
      'crawl',
      site.url('/0'),
      '--job',
      file('job'),
      '--warc',
      file('{spider}.warc.gz'),
      '-o',
      file('out.jsonl'),
    ];
    const warc = file('127.0.0.1.warc.gz');
    for (const goal of [40, 120, 200]) {
      const { child, ended } = startCommand(args);
      while (site.log.length < goal && child.exitCode === null) await sleep(1);
      child.kill('SIGKILL');
      expect((await ended).code).toBe('SIGKILL');
      fs.appendFileSync(warc, gzipSync(randomBytes(99)).subarray(0, 50));
    }
    const whole = fs.readFileSync(warc);
    fs.truncateSync(warc, 2000);
    expect(await command(args)).toMatchObject({ code: 1, stderr: expect.stringContaining('was changed') });
    fs.writeFileSync(warc, whole);
    expect(await command(args)).toMatchObject({ code: 0 });
    const urls = recordsIn(warc).flatMap(({ type, url }) => (type === 'response' ? url : []));
    expect(inOrder(urls)).toEqual([...numbers(300), 'robots.txt'].map((name) => site.url(`/${name}`)));
  });
});
