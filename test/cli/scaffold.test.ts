import { readdirSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { command, parseLines, startNode } from '../support/command.js';
import { serveDemo } from '../../demo/site.mjs';
import { demo, folder, install } from './support.js';

test('what new and generate write type-checks, and crawls the demo site', async () => {
  const url = await demo();
  const { cwd: parent, path, json } = folder();
  expect((await command(['new', 'My Blog'], { cwd: parent })).code).toBe(0);
  const cwd = path('My Blog');
  const { name, dependencies } = json('My Blog/package.json');
  expect([name, dependencies.crawlpipe]).toEqual(['my-blog', `file:${resolve('.')}`]);
  install(cwd);

  const templates = ['basic', 'crawl', 'sitemap'];
  await Promise.all(
    templates.map((template) => command(['generate', template, new URL(url).host, '-t', template], { cwd })),
  );
  expect(await startNode([resolve('node_modules/typescript/bin/tsc')], { cwd }).ended).toMatchObject({
    code: 0,
    stdout: '',
  });
  expect((await command(['list'], { cwd })).stdout).toBe('basic\nblog\ncrawl\nsitemap\n');

  const crawls = [['blog', url], ...templates.map((template) => [template])];
  const runs = await Promise.all(crawls.map((args) => command(['crawl', ...args], { cwd })));
  expect(runs.map(({ code }) => code)).toEqual([0, 0, 0, 0]);
  const [posts, lists, linked, listed] = runs.map(({ stdout }) => parseLines(stdout));
  expect([posts.length, lists.length, listed.length]).toEqual([24, 4, 24]);
  expect(posts).toContainEqual({
    url: `${url}posts/3`,
    title: '阳台上的小白菜',
    published: expect.stringMatching(/^2024-06-1[56]T/),
    tags: ['蔬菜', '园艺'],
  });
  expect(linked).toEqual(expect.arrayContaining([lists[0], ...listed]));
  expect(runs.map(({ stderr }) => stderr).join('')).not.toContain('crawlpipe:');
});

test("a new project's tests pass on recorded pages with the site gone, and its container's command runs", async () => {
  const site = await serveDemo();
  onTestFinished(site.close);
  const { cwd, path, text, json } = folder();
  await command(['new', '.'], { cwd });
  install(cwd);
  writeFileSync(path('spiders/blog.ts'), text('spiders/blog.ts').replace('http://127.0.0.1:8780/', site.url));

  const inContainer = JSON.parse(/^CMD (.*)/m.exec(text('Dockerfile'))[1].replaceAll('/data/', ''));
  expect((await command(inContainer, { cwd })).code).toBe(0);
  expect(parseLines(text(`output/${readdirSync(path('output'))[0]}`))).toHaveLength(24);
  expect((await command(json('package.json').scripts.record.split(' ').slice(1), { cwd })).code).toBe(0);
  await site.close();

  const vitest = [resolve('node_modules/vitest/vitest.mjs'), 'run', '--update', '--reporter=json'];
  const { stdout } = await startNode(vitest, { cwd }).ended;
  expect(JSON.parse(stdout)).toMatchObject({ success: true, numPassedTests: 2 });
  expect(text('test/__snapshots__/blog.test.ts.snap').match(/"title"/g)).toHaveLength(24);
});

test('they never overwrite, and then write nothing at all', async () => {
  const { cwd, text } = folder({ 'items.ts': 'mine', 'spiders/news.mjs': 'mine too' });
  const attempts = [
    ['new', '.'],
    ['generate', 'news', 'news.example'],
    ['generate', '../out', 'news.example'],
    ['generate', 'a', 'not a domain'],
  ];
  const runs = await Promise.all(attempts.map((args) => command(args, { cwd })));
  expect(runs.map(({ code }) => code)).toEqual([2, 2, 2, 2]);
  expect(runs[0].stderr).toContain('items.ts exists');
  expect(readdirSync(cwd, { recursive: true, encoding: 'utf8' }).toSorted()).toEqual([
    'items.ts',
    'spiders',
    'spiders/news.mjs',
  ]);
  expect(text('items.ts')).toBe('mine');
});
