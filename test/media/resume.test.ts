import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { command, parseLines, startCommand } from '../support/command.js';
import { scratch } from '../support/scratch.js';
import { serve } from '../support/site.js';
import { bytes, filesIn, JPEG, md5Of } from './support.js';

const PAGES = 40;

test.each(['SIGKILL', 'SIGINT'] as const)('a job that meets %s ends with each item and image once', async (signal) => {
  const links = Array.from({ length: PAGES - 1 }, (_, index) => `<a href="/${index + 1}">page</a>`).join('');
  let asked = 0;
  const site = await serve({
    '*'({ url }) {
      if (!url!.endsWith('.jpg')) return `<img src="${url}a.jpg"><img src="${url}b.jpg">${links}`;
      if (++asked === PAGES) first.child.kill(signal);
      return bytes(JPEG);
    },
  });
  const at = scratch();
  const flags = '--field image_urls[]=img::attr(src) --images-store store --thumb small=9x9 -o items.jsonl --job job';
  const args = ['crawl', site.url('/0'), ...flags.split(' ')];
  const first = startCommand(args, { cwd: at() });
  expect((await first.ended).code).toBe(signal === 'SIGINT' ? 130 : signal);
  expect((await command(args, { cwd: at() })).code).toBe(0);

  const items = parseLines(readFileSync(at('items.jsonl'), 'utf8'));
  expect(items.map(({ images }) => images.length)).toEqual(Array(PAGES).fill(2));
  for (const { path, checksum } of items.flatMap(({ images }) => images))
    expect(md5Of(at('store', path))).toBe(checksum);
  expect(filesIn(at('store'))).toHaveLength(PAGES * 4);
});
