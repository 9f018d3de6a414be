import { existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { command } from '../support/command.js';
import { hasMongo, mongoDatabase } from '../support/mongo.js';
import { demo, folder } from './support.js';

test.runIf(hasMongo)("the tutorial's spider stores the demo blog in MongoDB, with its covers", async () => {
  const [url, mongo] = await Promise.all([demo(), mongoDatabase()]);
  const [, spider] = /```ts\n(.*?)```/s.exec(readFileSync('docs/tutorial.md', 'utf8'))!;
  const { cwd, path } = folder({ 'spiders/posts.ts': spider.replace('http://127.0.0.1:8780/', url) });
  mkdirSync(path('node_modules'));
  symlinkSync(resolve('node_modules/zod'), path('node_modules/zod'));

  const flags = ['-o', mongo.target('posts'), '--key', 'url', '--images-store', 'images'];
  const { code, stderr } = await command(['crawl', 'posts', ...flags], { cwd });
  expect([code, stderr]).toEqual([0, expect.stringMatching(/28 pages.*24 items/)]);
  const posts = await mongo.read('posts');
  expect(posts.filter(({ images }) => existsSync(path('images', images[0].path)))).toHaveLength(24);
  expect(posts.find((post) => post.url === `${url}posts/3`)).toMatchObject({
    title: '阳台上的小白菜',
    published: new Date('2024-06-16T00:00:00Z'),
    image_urls: [`${url}covers/3.png`],
  });
});
