import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { folder, spiderFile, until } from '../cli/support.js';
import { command, parseLines, startCommand, startNode } from '../support/command.js';
import { inOrder, numbers } from '../support/crawling.js';
import { page, send, serve, tree } from '../support/site.js';

const INDEX = new URL('../../dist/src/index.js', import.meta.url).href;
const following = (url: string, parse: string, more = '') =>
  spiderFile(`startUrls: ['${url}'], rules: [{ callback: 'parse', follow: true }], ${parse}, ${more}`);
const gzipped = (html: string) =>
  send(200, { 'content-type': 'text/html', 'content-encoding': 'gzip' }, gzipSync(html));
const titlesIn = (rows) => inOrder(rows.map(({ title }) => title));

async function crawlWith(spider: string, ...flags: string[]) {
  const project = folder({ 'spider.ts': spider });
  const ended = await command(['crawl', 'spider.ts', '--stats', 'stats.json', ...flags], project);
  return { ...ended, rows: parseLines(ended.stdout), stats: project.json('stats.json') };
}

describe('--parallel', () => {
  test('gives the rows and the counts of the main thread', async () => {
    const site = await serve({
      '/': gzipped(page('home', ...numbers(40).map((n) => `/${n}`), '/moved', '/damaged', '/#top')),
      '/moved': gzipped('<meta http-equiv=refresh content="0; url=/landing">'),
      '/damaged': send(200, { 'content-encoding': 'gzip' }, 'no gzip at all'),
      '/gone': send(404),
      '*': ({ url }) => gzipped(page(`中 ${url}`, '/', '/1')),
    });
    const spider = following(
      site.url(),
      `async *parse(page) {
        page.count('read');
        yield { title: page.text('title'), at: new Date(0), bytes: page.body.subarray(0, 2), depth: page.depth, tags: new Set([page.args.tag]) };
        if (page.depth === 0) yield page.follow('/gone', { errback: 'gone', data: { from: 'home' } });
      }`,
      `callbacks: { gone: (page, error) => ({ title: error.code, ...page.data, status: page.status }) },
       settings: { itemStages: [(item) => ({ ...item, bytes: item.bytes?.toString() })] }`,
    );
    const results = [await crawlWith(spider, '-a', 'tag=x'), await crawlWith(spider, '-a', 'tag=x', '--parallel')];
    const [plain, parallel] = results.map(({ rows, stats }) => ({
      rows: inOrder(rows.map((row) => JSON.stringify(row))),
      stats: { ...stats, elapsedMs: 0, mostRepeated: stats.mostRepeated[0] },
    }));
    expect(parallel).toEqual(plain);
    expect(plain.stats).toMatchObject({
      items: 43,
      counts: { read: 42 },
      failures: { 'bad-encoding': 1, 'http-404': 1 },
    });
    expect(site.hits('/moved')).toHaveLength(2);
  });

  test("runs callbacks off the main thread, and keeps what they print out of the items' way", async () => {
    const site = await serve(tree(3));
    const parse = `parse(page) { console.log('seen'); page.log.warn('odd'); return { isMainThread }; }`;
    const { rows, stderr } = await crawlWith(
      `import { isMainThread } from 'node:worker_threads';\n${following(site.url('/0'), parse)}`,
      '--parallel',
    );
    expect(rows).toEqual(numbers(3).map(() => ({ isMainThread: false })));
    expect([stderr.match(/^seen$/gm).length, stderr.match(/odd$/gm).length]).toEqual([3, 3]);
  });

  test.each([
    ['exits', 'process.exit(7)'],
    ['spins', 'for (;;);'],
    ['spins later', 'await new Promise((resolve) => setTimeout(resolve, 20)); for (;;);'],
    ['throws from a timer', `await new Promise(() => setTimeout(() => { throw new Error('late'); }, 20))`],
    ['never ends', 'await new Promise(() => {})'],
  ])('a callback that %s fails only its page', async (_, fault) => {
    const site = await serve(tree(30, 40));
    const parse = `async parse(page) { if (page.url.endsWith('/7')) { ${fault} } return { title: page.text('title') }; }`;
    const flags = ['--parallel', '--threads', '1'];
    const { code, rows, stats } = await crawlWith(
      following(site.url('/0'), parse, 'settings: { callbackTimeoutMs: 1500 }'),
      ...flags,
    );
    expect([code, titlesIn(rows), stats.failures]).toEqual([1, numbers(30).toSpliced(7, 1), { 'callback-threw': 1 }]);
  });

  test.each([
    ['{ total() {} }', 'the field "total" holds a function'],
    ['{ links: [new URL(page.url)] }', 'the field "links" holds an URL'],
    ['new (class Book {})()', 'an item is a Book'],
  ])('an item such as %s is an error that says what to do', async (item, problem) => {
    const site = await serve(tree(1));
    const { code, rows, stderr } = await crawlWith(
      following(site.url('/0'), `parse: (page) => (${item})`),
      '--parallel',
    );
    expect([code, rows]).toEqual([1, []]);
    expect(stderr).toContain(`${problem}, which cannot leave its thread. With parallel, give plain objects`);
  });

  test('stores each row once through kills', async () => {
    const site = await serve(tree(900));
    const project = folder({
      'spider.mjs': following(site.url('/0'), `parse: (page) => ({ title: page.text('title') })`),
    });
    const args = ['crawl', 'spider.mjs', '--parallel', '--job', 'job', '-o', 'out.jsonl'];
    for (const hits of [200, 600]) {
      const { child, ended } = startCommand(args, project);
      await until(() => site.log.length > hits);
      child.kill('SIGKILL');
      await ended;
    }
    expect((await command(args, project)).code).toBe(0);
    expect(titlesIn(project.lines('out.jsonl'))).toEqual(numbers(900));
  });
});

describe('parallel in code', () => {
  async function runModule(exported: string, start: string) {
    const site = await serve(tree(5));
    const project = folder({
      'main.mjs': `import { isMainThread } from 'node:worker_threads';
        import { run } from '${INDEX}';
        const spider = { startUrls: ['${site.url('/0')}'], rules: [{ callback: 'parse' }], parse: () => ({ isMainThread }) };
        export default ${exported};
        ${start} run(spider, { parallel: import.meta.url }).catch((error) => console.error(error.message));`,
    });
    return { site, ...(await startNode(['main.mjs'], project).ended) };
  }

  test('a module may hold the spider and start it on the main thread', async () => {
    const { stdout } = await runModule('spider', 'if (isMainThread) await');
    expect(parseLines(stdout)).toEqual(numbers(5).map(() => ({ isMainThread: false })));
  });

  test.each(['await', ''])('one that starts it in every thread is refused (%s)', async (start) => {
    const { site, stderr } = await runModule('spider', start);
    expect([stderr, site.log]).toEqual([expect.stringMatching(/starts a crawl when it is loaded.*isMainThread/), []]);
  });

  test('so is one that exports another spider', async () => {
    expect((await runModule('{ ...spider, name: "other" }', 'if (isMainThread)')).stderr).toMatch(/another spider/);
  });
});

test('a crawl without code reads pages in its threads once it is large, with the same rows', async () => {
  const filler = `<p>${'text '.repeat(200_000)}`;
  const site = await serve({
    '*': ({ url }) => gzipped(page(url, ...numbers(60)) + filler.repeat(url === '/9' ? 5 : 1)),
  });
  const flags = ['crawl', site.url('/0'), '--deny', '/13$', '--field', 'title=title', '--field', 'n=xpath:count(//a)'];
  const rows = parseLines((await command([...flags, '--threads', '1'])).stdout);
  expect(titlesIn(rows)).toEqual(
    numbers(60)
      .map((n) => `/${n}`)
      .toSpliced(13, 1),
  );
  expect(new Set(rows.map(({ n }) => Number(n)))).toEqual(new Set([60]));
});
