import { expect, test } from 'vitest';
import { crawled, titles } from '../support/crawling.js';
import { page, serve } from '../support/site.js';

const mark = (name: string) => (item) => ({ title: item.title + name });
const [a, b] = [mark('a'), mark('b')];

test.each([
  [[a], [b], 'ab'],
  [[a], [b, a], 'ba'],
  [[a], () => [b], 'b'],
  [(shared) => [...shared, a], undefined, 'a'],
  [[a], (shared) => [b, ...shared], 'ba'],
])("a spider's item stages and those of run(), case %#", async (own, given, title) => {
  const site = await serve({ '/': page('') });
  const end = await crawled(titles(site.url(), { settings: { itemStages: own } }), { itemStages: given });
  expect(end.titles).toEqual([title]);
});

test("a spider's middleware stays when run() is given some", async () => {
  const site = await serve({ '/': page('') });
  const header = (name: string) => (request, next) => next(request.withHeader(name, '1'));
  await crawled(titles(site.url(), { settings: { middleware: () => [header('own')] } }), {
    middleware: [header('given')],
  });
  expect(site.hits('/')[0]!.headers).toMatchObject({ own: '1', given: '1' });
});

test.each([
  { itemStages: a },
  { middleware: (request, next) => next(request) },
  { middleware: async (request, next) => next(request) },
])('one entry in the place of a list is refused, case %#', async (options) => {
  const { error } = await crawled(titles('http://127.0.0.1:1/'), options);
  expect(error).toMatchObject({ code: 'usage', message: expect.stringContaining('put it in [ ]') });
});
