import { expect, test } from 'vitest';
import { command, parseLines } from '../support/command.js';
import { numbers } from '../support/crawling.js';
import { page, type Reply, send, serve } from '../support/site.js';
import { folder, spiderFile } from './support.js';

/** A home page that links to 40 pages, of which the first `bad` give `reply`. */
const siteWith = (bad: number, reply: Reply) =>
  serve({
    '/': page('home', ...numbers(40).map((name) => `/${name}`)),
    '*': ({ url }) => (Number(url!.slice(1)) < bad ? reply : `${page(url!)}<p>text`),
  });
const firstLine = (stderr: string) => /^.* after [\d.]+ m?s: .*/m.exec(stderr)![0];

test.each([
  [0, 403, [], 0, /The result is whole\.$/],
  [30, 404, [], 0, /whole, but for 30 dead links\.$/],
  [9, 403, [], 0, /Not whole: 9 pages failed\. With --job DIR/],
  [10, 403, ['--job', 'job'], 1, /Not whole: 10 pages failed\. Run the same command with --retry-failed\.$/],
  [10, 403, ['--max-failed-share', '25%'], 0, /Not whole/],
  [40, 403, ['--max-failed-share', '1'], 0, /Not whole/],
  [0, 403, ['--job', 'job', '--max-pages', '5'], 0, /Not whole: 36 requests still queued\. .* a higher --max-pages\.$/],
])('%d pages of 41 answer %d, with %j', async (bad, status, flags, code, verdict) => {
  const site = await siteWith(bad, send(status));
  const end = await command(['crawl', site.url(), ...flags], folder());
  expect([end.code, firstLine(end.stderr)]).toEqual([code, expect.stringMatching(verdict)]);
  expect(parseLines(end.stdout)).toHaveLength(flags.includes('--max-pages') ? 5 : 41 - bad);
});

test.each([
  [
    'an errback handles the failures',
    `rules: [{ errback: 'note' }], callbacks: { note() {} }, parse: () => ({ a: 1 })`,
    0,
  ],
  [
    'a middleware throws',
    `rules: [{}], settings: { middleware: [(asked, next) => (asked.depth ? null.x : next(asked))] }`,
    1,
  ],
  [
    'the only item misses its schema',
    `parse: () => ({}), schema: { '~standard': { validate: () => ({ issues: [{ message: 'no' }] }) } }`,
    1,
  ],
])('the exit code when %s', async (_, members, code) => {
  const site = await siteWith(30, send(403));
  const end = await command(['crawl', 'spider.mjs', site.url()], folder({ 'spider.mjs': spiderFile(members) }));
  expect(end.code).toBe(code);
});

test('fields that are mostly empty are named, and can be an error', async () => {
  const site = await siteWith(30, page('no text'));
  const files = folder({ 'crawlpipe.config.mjs': 'export default { expect: { filled: { url: 1, txet: 0.1 } } };' });
  const args = ['crawl', site.url(), '--field', 'text=p', '--stats', 'stats.json', '--report', 'report.html'];
  const plain = await command([...args, '--no-config', '--expect-filled', 'text=0.2'], files);
  expect([plain.code, plain.stderr]).toEqual([0, expect.stringContaining('Empty in most items: text (75%)')]);
  expect(files.json('stats.json').filled).toEqual({ url: 1, text: 10 / 41 });
  expect(files.text('report.html')).toMatch(/The result is whole[^]*text[^]*24%/);

  const strict = await command([...args, '--expect-filled', 'text=90%'], files);
  expect(strict.stderr).toMatch(/"txet" has a value in 0% .* Did you mean "text"\? "text" has a value in 24\.3%/);
  expect([strict.code, parseLines(strict.stdout).length]).toEqual([1, 41]);
  expect((await command([...args, '--expect-filled', 'text=90'], files)).code).toBe(2);
});

test('a result with a page that was kept half drawn is not called whole', async () => {
  const site = await serve({ '/': page('home') });
  const files = folder({ 'spider.mjs': spiderFile("parse: (page) => (page.count('render/incomplete'), { a: 1 })") });
  const { code, stderr } = await command(['crawl', 'spider.mjs', site.url()], files);
  expect([code, firstLine(stderr)]).toEqual([0, expect.stringMatching(/Not whole: .* 1 rendered page\.$/)]);
});
