import { readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { extname } from 'node:path';
import { gzipSync } from 'node:zlib';
import { files, images } from 'crawlpipe/pipelines';
import { expect, test, vi } from 'vitest';
import { startNode } from '../support/command.js';
import { scratch } from '../support/scratch.js';
import { inTurn, page, redirect, type Reply, send, serve } from '../support/site.js';
import { bytes, crawlItems, filesIn, fullPath, md5Of } from './support.js';

const HOME = { '/': page('home') };

/** Sends a byte now and then, `count` times. */
const trickle =
  (count: number): Reply =>
  (_request, response) => {
    let left = count;
    const timer = setInterval(() => (--left > 0 ? response.write('x') : response.end('x')), 20);
    response.on('close', () => clearInterval(timer));
  };

test('names a file for its URL, with the extension that the URL shows', async () => {
  const site = await serve({ ...HOME, '*': (request) => bytes(request.url!) });
  const at = scratch();
  const endings = {
    '/a.pdf': '.pdf',
    '/b.PDF?v=1.0': '.pdf',
    '/c.tar.gz': '.gz',
    '/get.php?name=d.7z': '.7z',
    '/f.pdf;jsessionid=7F.node1': '.pdf',
    '/g;h.pdf': '.pdf',
    '/get.php?id=5': '',
    '/v1.2/report': '',
    '/paper/2401.12345': '',
    '/e.p%2Fdf': '',
  };
  const { items } = await crawlItems(site.url(), [{ file_urls: Object.keys(endings) }], files({ store: at() }));
  for (const [index, [target, extension]] of Object.entries(endings).entries()) {
    const path = fullPath(site.url(target), extension);
    expect(items[0].files[index]).toEqual({
      url: site.url(target),
      path,
      checksum: md5Of(at(path)),
      status: 'downloaded',
    });
    expect(readFileSync(at(path), 'utf8')).toBe(target);
  }
});

test('a file sent with the gzip coding stays packed exactly when it is stored as .gz', async () => {
  const [plain, packed] = [Buffer.from('rows'), gzipSync('rows')];
  const coded = (name?: string) =>
    send(
      200,
      { 'content-encoding': 'gzip', ...(name && { 'content-disposition': `attachment; filename=${name}` }) },
      packed,
    );
  const site = await serve({
    ...HOME,
    '/get': coded('a.tar.gz'),
    '/moved.tgz': redirect('/blob'),
    '/blob': coded(),
    '/export.gz': coded('a.csv'),
  });
  const at = scratch();
  const item = { file_urls: ['/get', '/moved.tgz', '/export.gz', '/blob'] };
  const { items } = await crawlItems(site.url(), [item], files({ store: at() }));
  expect(items[0].files.map(({ path }) => [extname(path), readFileSync(at(path))])).toEqual([
    ['.gz', packed],
    ['.tgz', packed],
    ['.csv', plain],
    ['', plain],
  ]);
});

test('stores a file under the extension that the server gives, and finds it again', async () => {
  const gbk = Buffer.from('cda8d6aa', 'hex').toString('latin1');
  const endings = {
    'attachment; filename="notice 4.PDF"': '.pdf',
    'attachment;FileName=annual report.docx; size=4': '.docx',
    [`attachment; filename="${gbk}.xls"`]: '.xls',
    'inline; filename="a;b.txt"; filename*=UTF-8\'\'%E9%80%9A%E7%9F%A5.odt': '.odt',
    [`attachment; filename="=?UTF-8?B?${Buffer.from('通知.wps').toString('base64')}?="`]: '.wps',
    'attachment; filename="../../up.zip"': '.zip',
    'attachment; filename="a.b/../c"': '.html',
    attachment: '.html',
  };
  const dispositions = Object.keys(endings);
  const site = await serve({
    ...HOME,
    '/moved': redirect('/real.epub'),
    '/real.epub': bytes('book'),
    '/login': send(200, { 'content-disposition': 'attachment; filename=a.pdf' }, page('Log in')),
    '*': (request, response) =>
      void response.writeHead(200, { 'content-disposition': dispositions[Number(request.url!.at(-1))] }).end('file'),
  });
  const at = scratch();
  const targets = [...dispositions.map((_, index) => `/get.html?id=${index}`), '/moved'];
  const paths = [...Object.values(endings), '.epub'].map((ending, index) => fullPath(site.url(targets[index]), ending));
  for (const status of ['downloaded', 'uptodate']) {
    const { items, codes } = await crawlItems(
      site.url(),
      [{ file_urls: [...targets, 'login'] }],
      files({ store: at() }),
    );
    expect(items[0].files).toMatchObject(paths.map((path) => ({ path, status })));
    expect(codes).toEqual({ login: 'not-a-file' });
  }
  expect(filesIn(at())).toEqual(paths.toSorted());
});

test('the server’s extension reaches a path function, and replaces no other URL’s file', async () => {
  const named = send(200, { 'content-disposition': 'attachment; filename=b.pdf' }, 'second');
  const site = await serve({ ...HOME, '/a.pdf': bytes('first'), '/get': named });
  const at = scratch();
  const stage = files({ store: at(), path: ({ item, extension }) => `${String(item.name)}${extension}` });
  const yielded = [
    { name: 'both', file_urls: ['a.pdf', 'get'] },
    { name: 'copy', file_urls: ['get'] },
  ];
  const alone = { name: 'alone', file_urls: ['get'] };
  await crawlItems(site.url(), [alone, ...yielded], stage);
  const contents = Object.fromEntries(filesIn(at()).map((path) => [path, readFileSync(at(path), 'utf8')]));
  expect(contents).toEqual({ 'alone.pdf': 'second', both: 'second', 'both.pdf': 'first', 'copy.pdf': 'second' });
});

test('has a size limit of its own, which counts after decompression', async () => {
  const site = await serve({
    ...HOME,
    '/fits': bytes(Buffer.alloc(1_000_000, 'ab')),
    '/over': bytes(Buffer.alloc(1_000_001)),
    '/packed': send(200, { 'content-encoding': 'gzip' }, gzipSync(Buffer.alloc(2_000_000))),
  });
  const at = scratch();
  const stage = files({ store: at(), maxBodyBytes: 1_000_000 });
  const { items, codes } = await crawlItems(site.url(), [{ file_urls: ['fits', 'over', 'packed'] }], stage, {
    maxBodyBytes: 1000,
  });
  expect(codes).toEqual({ over: 'body-too-large', packed: 'body-too-large' });
  const [{ path, checksum }] = items[0].files;
  expect(filesIn(at())).toEqual([path]);
  expect([statSync(at(path)).size, md5Of(at(path))]).toEqual([1_000_000, checksum]);
});

test('never stores a cut download, or a web page in a file’s place', async () => {
  const cut: Reply = (_, response) =>
    void response.writeHead(200, { 'content-length': 99 }).write('a longer start', () => response.destroy());
  const site = await serve({ ...HOME, '/cut': cut, '/again': inTurn(cut, bytes('whole')), '*': page('Log in') });
  const at = scratch();
  const yielded = [{ file_urls: ['cut', 'again', 'a.pdf', 'a.html'] }];
  const { codes } = await crawlItems(site.url(), yielded, files({ store: at() }), { retries: 1 });
  expect(codes).toEqual({ cut: 'cut-body', 'a.pdf': 'not-a-file' });
  expect(filesIn(at())).toEqual([fullPath(site.url('/again'), ''), fullPath(site.url('/a.html'), '.html')].toSorted());
  expect(readFileSync(at(fullPath(site.url('/again'), '')), 'utf8')).toBe('whole');
});

test('knows a web page in a file’s place however it opens', async () => {
  const pages = {
    'comment.pdf': '<!-- served by node 3 -->\n<!DOCTYPE html><html>Log in',
    'blank.zip': `${'\r\n'.repeat(400)}<html>Log in`,
    'warning.pdf': '<br />\n<b>Warning</b>: no such file',
    'error.xlsx': '<?xml version="1.0"?><Error>Denied</Error>',
  };
  const real = { 'late.pdf': '<br />\n<b>Notice</b>\n%PDF-1.7', 'drawn.png': '<?xml version="1.0"?><svg/>' };
  const bodies = { ...pages, ...real };
  const site = await serve({ ...HOME, '*': (request) => bytes(bodies[request.url!.slice(1)] ?? '') });
  const { codes } = await crawlItems(site.url(), [{ file_urls: Object.keys(bodies) }], files({ store: scratch()() }));
  expect(codes).toEqual(Object.fromEntries(Object.keys(pages).map((name) => [name, 'not-a-file'])));
});

test('timeoutMs limits the whole of an image, and only the pauses of a file', async () => {
  const site = await serve({ ...HOME, '/slow': trickle(75), '/endless': trickle(Infinity) });
  const at = scratch();
  const options = { timeoutMs: 1000, retries: 0 };
  const [file, image] = await Promise.all([
    crawlItems(site.url(), [{ file_urls: ['slow'] }], files({ store: at() }), options),
    crawlItems(site.url(), [{ image_urls: ['endless'] }], images({ store: at() }), options),
  ]);
  expect([file.codes, image.codes]).toEqual([{}, { endless: 'timeout' }]);
});

test('an aborted crawl leaves no draft, and reports no failure', async () => {
  const site = await serve({ ...HOME, '*': trickle(Infinity) });
  const at = scratch();
  const abort = new AbortController();
  const failure = vi.fn();
  const yielded = [{ file_urls: Array.from({ length: 300 }, (_, index) => `/${index}`) }];
  const crawling = crawlItems(site.url(), yielded, files({ store: at() }), { signal: abort.signal, on: { failure } });
  await vi.waitFor(() => expect(filesIn(at()).length).toBeGreaterThan(1), 20_000);
  abort.abort();
  await expect(crawling).rejects.toThrow(/abort/i);
  expect(filesIn(at())).toEqual([]);
  expect(failure).not.toHaveBeenCalled();
});

test('the next run clears the draft of a killed process, but not of a live one', async () => {
  const site = await serve({ ...HOME, '/endless': trickle(Infinity) });
  const at = scratch();
  const script = `
    import { files } from 'crawlpipe/pipelines';
    files({ store: ${JSON.stringify(at())} }).end({ file_urls: ['${site.url('/endless')}'] }).resume();`;
  const { child, ended } = startNode(['--input-type=module', '-e', script]);
  await vi.waitFor(() => expect([site.hits('/endless').length, filesIn(at()).length]).toEqual([1, 1]), 20_000);
  const [draft] = filesIn(at());
  const elsewhere = ['.crawlpipe-machine-1-busy.part', '.crawlpipe-machine-1-idle.part', 'notes.txt'];
  for (const name of elsewhere) writeFileSync(at(name), 'text');
  for (const name of elsewhere.slice(1)) utimesSync(at(name), 0, 0);

  await crawlItems(site.url(), [], files({ store: at() }));
  expect(new Set(filesIn(at()))).toEqual(new Set([draft, elsewhere[0], elsewhere[2]]));
  child.kill('SIGKILL');
  await ended;
  await crawlItems(site.url(), [], files({ store: at() }));
  expect(filesIn(at())).toEqual([elsewhere[0], elsewhere[2]]);

  // In a restarted container, the killed process had the id that this one has.
  const [killed, ours] = ['killed', 'ours'].map((name) => draft!.replace(`-${child.pid}-`, `-${process.pid}-${name}-`));
  for (const name of [killed, ours]) writeFileSync(at(name), 'text');
  const beforeStart = Date.now() / 1000 - process.uptime() - 5;
  utimesSync(at(killed), beforeStart, beforeStart);
  await crawlItems(site.url(), [], files({ store: at() }));
  expect(new Set(filesIn(at()))).toEqual(new Set([ours, elsewhere[0], elsewhere[2]]));
});
