import { existsSync, readdirSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { command, parseLines } from '../support/command.js';
import { page, serve } from '../support/site.js';
import { demo, folder, spiderFile, titlesIn } from './support.js';

// A request from a second copy of the package would be taken for an item.
const FOLLOWER = `import { defineSpider } from 'crawlpipe';
import { jsonl } from 'crawlpipe/pipelines';
import { next } from './helper.mjs';
await Promise.resolve();
export default defineSpider({
  *parse(page) { yield { title: page.text('title') }; yield next(page); },
  settings: { sinks: [jsonl()] },
});`;
const HELPER =
  "import { request } from 'crawlpipe';\nexport const next = (page) => request(new URL('/next', page.url));";
const OTHER_COPY = {
  'node_modules/crawlpipe/package.json': '{ "name": "crawlpipe", "main": "index.js" }',
  'node_modules/crawlpipe/index.js':
    'exports.defineSpider = (spider) => spider; exports.request = () => ({ title: "other copy" });',
  'node_modules/crawlpipe/pipelines.js': 'exports.jsonl = () => process.stderr;',
};

test.each([
  ['spider.ts', 'nothing', {}],
  ['spider.js', 'nothing', {}],
  ['spider.mjs', 'nothing', {}],
  ['spider.ts', 'another copy', OTHER_COPY],
  ['spider.mjs', 'another copy', OTHER_COPY],
])('%s beside %s gets the crawlpipe that is running', async (name, _beside, more) => {
  const site = await serve({ '/': page('home'), '/next': page('next') });
  const { cwd } = folder({ [name]: FOLLOWER, 'helper.mjs': HELPER, ...more });
  const { code, stdout, stderr } = await command(['crawl', name, site.url(), '-q'], { cwd });
  expect({ code, stderr, titles: titlesIn(stdout) }).toEqual({ code: 0, stderr: '', titles: ['home', 'next'] });
});

test('flags beat the spider, which beats the config; a spider is found by its name from a subfolder', async () => {
  const site = await serve({ '/': page('home') });
  const { path } = folder({
    'crawlpipe.config.ts': `import { defineConfig } from 'crawlpipe';
      export default defineConfig({
        userAgent: 'config', obeyRobots: false, headers: { A: 'config', B: 'config', C: 'config' },
        args: { a: 'config', b: 'config', c: 'config' }, on: { end: () => console.log('config listened') },
      });`,
    'spiders/broken.ts': 'throw new Error("a neighbour");',
    'spiders/file.ts': spiderFile(`name: 'named', startUrls: ['${site.url()}'], parse: (page) => page.args,
      settings: { userAgent: 'spider', headers: { b: 'spider', c: 'spider' }, args: { b: 'spider', c: 'spider' } }`),
  });
  const { stdout, stderr } = await command(['crawl', 'named', '-H', 'C: flag', '-a', 'c=flag=1'], {
    cwd: path('spiders'),
  });
  expect(parseLines(stdout)).toEqual([{ a: 'config', b: 'spider', c: 'flag=1' }]);
  expect(site.log).toMatchObject([{ headers: { 'user-agent': 'spider', a: 'config', b: 'spider', c: 'flag' } }]);
  expect(stderr).toContain('config listened');
});

test.each([
  ['[stage("spider")]', '[sign("spider")]', 'config spider', 'config spider'],
  ['(shared) => [stage("spider"), ...shared]', '() => []', 'spider config', undefined],
])("the config's stages and middleware, with a spider's %s and %s", async (itemStages, middleware, staged, signed) => {
  const site = await serve({ '/': page('home') });
  const parts = `const add = (text, name) => (text ? text + ' ' + name : name);
    const stage = (name) => (item) => ({ by: add(item.by, name) });
    const sign = (name) => (request, next) => next(request.withHeader('by', add(request.headers.by, name)));`;
  const { cwd, path } = folder({
    'crawlpipe.config.ts': `${parts}\nexport default { itemStages: [stage('config')], middleware: [sign('config')] };`,
    'spider.ts':
      parts + spiderFile(`parse: () => ({}), settings: { itemStages: ${itemStages}, middleware: ${middleware} }`),
  });
  const { stdout } = await command(['crawl', 'spider.ts', site.url()], { cwd, env: { XDG_CACHE_HOME: path('cache') } });
  expect([parseLines(stdout), site.hits('/')[0]!.headers.by]).toEqual([[{ by: staged }], signed]);
  expect(statSync(path('cache/crawlpipe/compiled')).mode & 0o777).toBe(0o700);
});

test("-o replaces the spider's sinks and keeps its item stages; -i rows become page.data", async () => {
  const site = await serve({ '/': page('home') });
  const { cwd, lines, text } = folder({
    'urls.csv': `url,shop\n${site.url()},Lamps\n`,
    'spider.ts': `import { jsonl } from 'crawlpipe/pipelines';\n${spiderFile(`startUrls: ['${site.url('/own')}'], parse: (page) => page.data,
      settings: { itemStages: [(item) => ({ ...item, staged: true })], sinks: [jsonl('own.jsonl')] }`)}`,
  });
  await command(['crawl', 'spider.ts', '-i', 'urls.csv', '-o', 'out.jsonl'], { cwd });
  expect(lines('out.jsonl')).toEqual([{ shop: 'Lamps', staged: true }]);
  expect(() => text('own.jsonl')).toThrow('ENOENT');
  expect(site.targets()).toEqual(['/']);
});

test('a callback that throws is shown by file and line, and the records are written all the same', async () => {
  const site = await serve({ '/': page('home') });
  const { cwd, json, lines, text } = folder({
    'spider.ts': spiderFile(
      `*parse(page) {\nconst kept: object = { title: 'kept' };\nyield kept;\npage.text('h9')!.trim();\n}`,
    ),
  });
  const records = ['--stats', 'out/stats.json', '--failures', 'out/failures.jsonl', '--report', 'out/report.html'];
  const { code, stdout, stderr } = await command(['crawl', 'spider.ts', site.url(), ...records], { cwd });
  expect(stderr).toMatch(/crawlpipe: spider\.ts:6: a callback threw/);
  expect({ code, titles: titlesIn(stdout) }).toEqual({ code: 1, titles: ['kept'] });
  expect(json('out/stats.json')).toMatchObject({ pages: 1, items: 1, failed: 1 });
  expect(lines('out/failures.jsonl')).toMatchObject([{ url: site.url(), code: 'callback-threw' }]);
  expect(text('out/report.html')).toContain('spider.ts:6');
});

test('a promise that nobody waits for ends the crawl in order', async () => {
  const site = await serve({ '/': page('home', '/hang'), '/hang': () => {} });
  const { cwd, json } = folder({
    'spider.mjs': spiderFile(`rules: [{}],\nparse() { setTimeout(() => Promise.reject(new Error('stray')), 50); }`),
  });
  const { code, stderr } = await command(
    ['crawl', 'spider.mjs', site.url(), '-o', 'out.json', '--stats', 'stats.json'],
    { cwd },
  );
  expect(stderr).toMatch(/spider\.mjs:4: .*stray/);
  expect([code, json('out.json'), json('stats.json').reason]).toEqual([1, [], 'error']);
});

test('a promise that can never settle is an error that names its stage', async () => {
  const site = await serve({ '/': page('home') });
  const { cwd } = folder({ 'spider.mjs': spiderFile('parse: () => new Promise(() => {})') });
  const { code, stderr } = await command(['crawl', 'spider.mjs', site.url()], { cwd });
  expect(stderr).toMatch(/can never settle, while the stage "extract.*" holds 1 page/);
  expect(code).toBe(1);
});

test('a handle that the spider left open neither keeps the process nor cuts its output', async () => {
  const site = await serve({ '/': page('home') });
  const { cwd } = folder({
    'spider.mjs': spiderFile(`*parse() {
      setInterval(() => {}, 1000);
      console.log('a note');
      for (let n = 0; n < 3000; n++) yield { n, text: 'x'.repeat(500) };
    }`),
  });
  const { code, stdout, stderr } = await command(['crawl', 'spider.mjs', site.url(), '-q'], { cwd });
  expect([code, parseLines(stdout).length, stderr]).toEqual([0, 3000, 'a note\n']);
});

test("the media flags change the spider's own images stage, and add no second one", async () => {
  const { cwd, path } = folder({
    'spider.mjs': `import { images } from 'crawlpipe/pipelines';\n${spiderFile(`parse: (page) => ({ covers: page.urls('.cover img') }),
      settings: { itemStages: [images({ store: 'own', urlsField: 'covers' })] }`)}`,
  });
  const flags = ['--images-store', 'flag', '--thumb', 'small=9x9'];
  const { stdout } = await command(['crawl', 'spider.mjs', `${await demo()}posts/1`, ...flags], { cwd });
  expect(parseLines(stdout)[0].images).toHaveLength(1);
  expect([existsSync(path('own')), readdirSync(path('flag/thumbs/small')).length]).toEqual([false, 1]);
});
