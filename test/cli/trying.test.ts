import { completeQuery } from '#src/cli/shell/complete';
import { pageOf } from 'crawlpipe';
import { expect, test } from 'vitest';
import { command, parseLines } from '../support/command.js';
import { page as htmlPage, serve } from '../support/site.js';
import { demo, folder, spiderFile } from './support.js';

test('the shell runs piped lines in turn, outlives errors, and keeps cookies', async () => {
  const input = [
    "css('.post h2 a::text')",
    "css('a[')",
    "fetch('ftp://127.0.0.1/')",
    "fetch('/login')",
    "const form = page.submit('form', {",
    "  username: 'demo', password: 'demo' })",
    'await fetch(form)',
    "xpath('//li/text()').getAll()",
    "css('.nothing')",
  ].join('\n');
  const { code, stdout } = await command(['shell', await demo()], { input });
  expect(stdout).toContain('  0  "Sowing tomatoes indoors"\n');
  expect(stdout).toContain('Bad CSS selector');
  expect(stdout).toContain('is not an http');
  expect(stdout).toMatch(
    /200 \S+\/members .*Members\n\[ 'Seed swap in March', 'Grafting day in April' \]\nNo match\.\n$/,
  );
  expect(code).toBe(0);
});

test("the shell keeps credentials from another site's link", async () => {
  const other = await serve({ '/linked': htmlPage('linked'), '/named': htmlPage('named') }, '127.0.0.2');
  const site = await serve({ '/': `<a href="${other.url('/linked')}">out</a>`, '/more': htmlPage('more') });
  const input = `const [out] = urls('a')\nfetch('/more')\nfetch(out)\nfetch(request('${other.url('/named')}'))\n`;
  await command(['shell', site.url(), '-H', 'Authorization: secret', '--allow-private', '--ignore-robots'], { input });
  const sent = [...site.log, ...other.log].map(({ headers }) => headers.authorization);
  expect(sent).toEqual(['secret', 'secret', undefined, 'secret']);
});

test('the shell reads a saved page in its own charset, and prints its text harmlessly', async () => {
  const gbk = Buffer.from('<meta charset=gbk><h1>\xd6\xd0\xce\xc4</h1><p>\x1b[2J&#x202e;</p><a href=next>', 'latin1');
  const { cwd } = folder({ 'saved.html': gbk });
  const input = "text('h1')\nurls('a')\ncss('p')\ntext('p')\n";
  const { stdout } = await command(['shell', 'saved.html', '--url', 'https://blog.example/a/b'], { cwd, input });
  expect(stdout).toContain("'中文'\n[ 'https://blog.example/a/next' ]\n");
  expect(stdout).not.toMatch(/[\x1b\u202e]/);
});

test("a query completes from the page's own names", () => {
  const page = pageOf({ url: 'https://blog.example/', body: '<article id=top class="post pinned"><p class=post>' });
  expect(completeQuery("css('article .p", page)).toEqual([['.pinned', '.post'], '.p']);
  expect(completeQuery('page.text("#', page)).toEqual([['#top'], '#']);
  expect(completeQuery("urls('ar", page)).toEqual([['article'], 'ar']);
  expect(completeQuery("css('p::t", page)).toEqual([['::text'], '::t']);
  expect(completeQuery("css('p').ge", page)).toBeUndefined();
});

const SPIDER = spiderFile(`async setup({ fetch, args }) {
    const form = await fetch(args.site + 'login');
    await fetch(form.submit('form', { username: 'demo', password: 'demo' }));
  },
  *parse(page) {
    yield { events: page.css('.event').length };
    yield page.follow('/posts/1', { callback: 'article', data: { from: 'members' } });
  },
  callbacks: { article: (page) => ({ title: page.text('h1').trim(), ...page.data }) },`);

test('parse logs in, runs one callback, and lists its requests without fetching them', async () => {
  const url = await demo();
  const { cwd } = folder({ 'spider.mjs': SPIDER });
  const { code, stdout, stderr } = await command(['parse', 'spider.mjs', `${url}members`, '-a', `site=${url}`], {
    cwd,
  });
  expect([code, parseLines(stdout)]).toEqual([0, [{ events: 2 }]]);
  expect(stderr).toBe(`1 item, 1 request:\n  GET ${url}posts/1 → article {"from":"members"}\n`);
});

test('parse takes a saved page, and says where a callback threw', async () => {
  const { cwd } = folder({ 'spider.mjs': SPIDER, 'post.html': '<h1>Saved</h1>', 'other.html': '<p>No heading' });
  const [good, throws, unknown] = await Promise.all([
    command(['parse', 'spider.mjs', 'post.html', '-c', 'article', '--data', '{"n":1}', '--json'], { cwd }),
    command(['parse', 'spider.mjs', 'other.html', '-c', 'article'], { cwd }),
    command(['parse', 'spider.mjs', 'post.html', '-c', 'post'], { cwd }),
  ]);
  expect(JSON.parse(good.stdout)).toEqual({ items: [{ title: 'Saved', n: 1 }], requests: [], failures: [] });
  expect(throws).toMatchObject({ code: 1, stderr: expect.stringMatching(/^crawlpipe: spider\.mjs:11: TypeError/) });
  expect(unknown).toMatchObject({ code: 2, stderr: expect.stringContaining('It has: parse, article.') });
});
