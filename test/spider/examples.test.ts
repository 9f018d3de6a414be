import { existsSync, readFileSync } from 'node:fs';
import { afterAll, expect, test } from 'vitest';
import { POSTS } from '../../demo/posts.mjs';
import { serveDemo } from '../../demo/site.mjs';
import { command, parseLines, startNode } from '../support/command.js';
import { inOrder } from '../support/crawling.js';
import { scratch } from '../support/scratch.js';

const demo = await serveDemo();
afterAll(() => demo.close());

async function example(name: string, ...flags: string[]) {
  const { stdout, ...end } = await command(['crawl', `examples/${name}.ts`, '-a', `site=${demo.url}`, ...flags]);
  return { ...end, items: parseLines(stdout) };
}

const titlesOf = (items) => inOrder(items.map(({ title }) => title));

test.each(['rules', 'api', 'sitemap'])('%s finds every post, those in GBK too', async (name) => {
  const { code, items } = await example(name);
  expect([code, titlesOf(items)]).toEqual([0, titlesOf(POSTS)]);
});

test('blog passes each cover from the list to its article', async () => {
  const { items } = await example('blog');
  const covers = Object.fromEntries(items.map((item) => [item.title, item.image_urls]));
  expect(covers).toEqual(Object.fromEntries(POSTS.map((post) => [post.title, [new URL(post.cover, demo.url).href]])));
  expect(items.filter(({ published }) => !published)).toEqual([]);
});

test('login reads the members page, and stops on a wrong password without printing it', async () => {
  expect((await example('login', '-a', 'user=demo', '-a', 'password=demo')).items).toHaveLength(2);
  const refused = await example('login', '-a', 'user=demo', '-a', 'password=hunter2');
  expect(refused).toMatchObject({ code: 1, items: [], stderr: expect.stringContaining('403') });
  expect(refused.stderr).not.toContain('hunter2');
});

test('pipeline writes both branches', async () => {
  const path = scratch();
  expect(await startNode(['node_modules/.bin/jiti', 'examples/pipeline.ts', demo.url, path()]).ended).toMatchObject({
    code: 0,
    stderr: '',
  });
  const posts = parseLines(readFileSync(path('posts.jsonl'), 'utf8'));
  expect(titlesOf(posts)).toEqual(titlesOf(POSTS));
  expect(posts.every(({ images }) => existsSync(path('images', images[0].path)))).toBe(true);
  expect(readFileSync(path('posts.csv'), 'utf8')).not.toContain('checksum');
});
