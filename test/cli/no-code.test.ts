import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { command, parseLines } from '../support/command.js';
import { page, send, serve } from '../support/site.js';
import { demo, folder, titlesIn } from './support.js';

const fields = (...definitions: string[]) => definitions.flatMap((definition) => ['--field', definition]);

test('each HTML page gives its URL and title, and only items reach stdout', async () => {
  const site = await serve({
    '/': page('home', '/icon', '/data', '/gone'),
    '/icon': '<svg><title>an icon</title></svg>',
    '/data': send(200, { 'content-type': 'application/json' }, '{"title":"<title>no</title>"}'),
  });
  const { code, stdout, stderr } = await command(['crawl', site.url()]);
  expect(parseLines(stdout)).toEqual([
    { url: site.url(), title: 'home' },
    { url: site.url('/icon'), title: null },
  ]);
  expect(stderr).toMatch(/Finished after .*3 pages.*2 items.*1 failed/);
  expect(stderr).toMatch(/1 {2}http-404 {2}e\.g\. \S+\/gone/);
  expect(code).toBe(0);
});

test('a field is readable text, a raw text or attribute, a list, or null', async () => {
  const site = await serve({
    '/': `<h2>outside</h2><div class=post><h2> Big <em>red</em>\n lamp</h2><p> one<br>two</p><a href="/x?a=b">x</a><i>1</i><i>2</i></div>
      <div class=post></div>`,
  });
  const { stdout } = await command([
    'crawl',
    site.url(),
    '--max-depth',
    '0',
    '--each',
    '.post',
    ...fields(
      'name=h2',
      'raw=p::text',
      'link=a[href$="a=b"]::attr(href)',
      'tags[]=i',
      'head=xpath:h2',
      'n=xpath:count(i)',
    ),
  ]);
  const [full, empty] = parseLines(stdout);
  const url = site.url();
  expect(full).toMatchObject({
    url,
    name: 'Big red lamp',
    raw: ' one',
    link: '/x?a=b',
    tags: ['1', '2'],
    head: 'Big red lamp',
  });
  expect(empty).toMatchObject({ url, name: null, raw: null, link: null, tags: [], head: null });
  expect([full.n, empty.n].map(Number)).toEqual([2, 0]);
});

test('--allow and --deny choose links and sitemap entries, and --item-url chooses pages', async () => {
  const site = await serve({ '*': (request) => page(request.url!, '/list', '/post/1', '/post/draft', '/about') });
  const listed = ['/post/2', '/post/draft-2', '/shop'].map((path) => `<url><loc>${site.url(path)}</loc></url>`);
  site.routes['/sitemap.xml'] = send(200, { 'content-type': 'text/xml' }, `<urlset>${listed.join('')}</urlset>`);
  const flags = ['--allow', 'list', '--allow', 'post', '--deny', 'draft', '--item-url', '/post/', '--sitemap'];
  const { stdout } = await command(['crawl', site.url(), ...flags]);
  expect(titlesIn(stdout)).toEqual(['/post/1', '/post/2']);
  expect(site.targets().toSorted()).toEqual(['/', '/list', '/post/1', '/post/2', '/sitemap.xml']);
});

test('-i keeps the other columns, follows no link, and reports a bad row by its line', async () => {
  const site = await serve({ '*': (request) => page(request.url!, '/linked') });
  const rows = `\ufeffURL;shop;title\r\nnonsense;x;y\r\n${site.url('/a')};Lamps;mine\r\n\r\n${site.url('/b')};Rugs;\r\n`;
  const { cwd, lines } = folder({ 'urls.csv': rows });
  const { code, stdout, stderr } = await command(['crawl', '-i', 'urls.csv', '--failures', 'bad.jsonl'], { cwd });
  expect(parseLines(stdout)).toContainEqual({ url: site.url('/a'), title: '/a', shop: 'Lamps', input_title: 'mine' });
  expect(titlesIn(stdout)).toEqual(['/a', '/b']);
  expect(lines('bad.jsonl')).toMatchObject([{ kind: 'input', message: expect.stringContaining('line 2') }]);
  expect(stderr).toContain('1 failed');
  expect(code).toBe(0);
});

test('a resumed job does not count the bad rows of its input again', async () => {
  const site = await serve({ '*': (request) => page(request.url!) });
  const { cwd, lines, json } = folder({ 'urls.txt': [site.url('/a'), 'nonsense', site.url('/b')].join('\n') });
  const args = ['crawl', '-i', 'urls.txt', '--job', 'job', '--failures', 'bad.jsonl', '--stats', 'stats.json'];
  await command([...args, '--max-pages', '1'], { cwd });
  await command(args, { cwd });
  expect(json('stats.json')).toMatchObject({ pages: 2, failed: 1, reason: 'finished' });
  expect(lines('bad.jsonl')).toHaveLength(1);
});

test('piped URLs are read with or without -i -, and --max-depth follows their links', async () => {
  const site = await serve({ '*': (request) => page(request.url!, '/linked') });
  const input = `${site.url('/a')}\n`;
  const [piped, deep] = await Promise.all([
    command(['crawl'], { input }),
    command(['crawl', '-i', '-', '--max-depth', '1'], { input }),
  ]);
  expect(titlesIn(piped.stdout)).toEqual(['/a']);
  expect(titlesIn(deep.stdout)).toEqual(['/a', '/linked']);
});

test('IMAGES_STORE and --thumb add the images stage, and every -o gets the items', async () => {
  const { cwd, path, lines, json } = folder();
  const { code, stdout } = await command(
    [
      'crawl',
      await demo(),
      '--max-depth',
      '0',
      '--each',
      '.post',
      '--thumb',
      'small=40x40',
      '-o',
      'a.jsonl',
      '-o',
      'b.json',
      ...fields('title=h2', 'image_urls[]=img::attr(src)'),
    ],
    { cwd, env: { IMAGES_STORE: 'covers' } },
  );
  expect({ code, stdout }).toEqual({ code: 0, stdout: '' });
  expect(lines('a.jsonl')).toHaveLength(6);
  expect(json('b.json')).toEqual(lines('a.jsonl'));
  for (const { images } of lines('a.jsonl')) {
    expect(existsSync(path('covers', images[0].path.replace('full', 'thumbs/small')))).toBe(true);
  }
});

test('what --markdown writes to SQLite can be searched', async () => {
  const url = await demo();
  const { cwd } = folder();
  await command(['crawl', url, '--item-url', '/posts/', '--markdown', '-o', 'site.sqlite', '--key', 'url'], { cwd });
  const [text, json] = await Promise.all([
    command(['search', 'site.sqlite', 'wrung', 'sponge'], { cwd }),
    command(['search', 'site.sqlite', '兰花', '--json', '-n', '1'], { cwd }),
  ]);
  expect(text.stdout).toContain(`A compost heap that heats up\n${url}posts/2\n`);
  expect(text.stdout).toContain('[wrung] [sponge]');
  const [hit, ...others] = parseLines(json.stdout);
  expect(hit).toMatchObject({ url: `${url}posts/6`, item: { markdown: expect.stringContaining('盆土干了再浇') } });
  expect(hit.snippet.slice(...hit.highlights[0])).toBe('兰花');
  expect(others).toEqual([]);
});

test('a page that names no author is no broken selector, unless the user wrote one for it', async () => {
  const site = await serve({ '/': page('home') });
  const crawl = (...flags: string[]) => command(['crawl', site.url(), '--article', ...flags]);
  const [plain, own] = await Promise.all([crawl(), crawl('--field', 'authors[]=.byline')]);
  expect(plain.stderr).not.toMatch(/Empty.*authors/);
  expect(own.stderr).toMatch(/Empty in every item:.* authors/);
});

test('--article gives what each page has, and --near-unique drops its reposts', async () => {
  const text = Array.from({ length: 30 }, (_, at) => `<p>In year ${at} the mill ground ${at * 7} sacks of rye.`).join(
    '',
  );
  const site = await serve({
    '/': page('home', '/story'),
    '/story': `<title>Mill - Acme</title><h1>Mill</h1><div>By Ann Lee | 1 May 2024</div>${text}<nav><a href=/copy>Copy</a></nav>`,
    '/copy': `<title>Old mill</title>${text}<p>It first appeared elsewhere.`,
  });
  const crawl = (...flags: string[]) => command(['crawl', site.url(), '--article', '--near-unique', 'text', ...flags]);
  const [lines, csv] = await Promise.all([crawl('--field', 'title=title'), crawl('-o', '-:csv')]);
  const [home, ...others] = parseLines(lines.stdout);
  expect(home).not.toHaveProperty('published');
  expect(others).toMatchObject([{ title: 'Mill - Acme', authors: ['Ann Lee'], published: '2024-05-01' }]);
  expect(csv.stdout).toMatch(
    /^url,title,authors,published,modified,siteName,language,image,text,markdown\s[^]*2024-05-01/,
  );
});
