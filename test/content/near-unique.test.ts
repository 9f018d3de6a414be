import { readFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { defineSpider, run } from 'crawlpipe';
import { jsonl, nearUnique } from 'crawlpipe/pipelines';
import { expect, test } from 'vitest';
import { parseLines } from '../support/command.js';
import { hasRedis, redisJobs } from '../support/redis.js';
import { scratch } from '../support/scratch.js';
import { page, serve, tree } from '../support/site.js';

/** Made-up words that depend on the seed alone. */
function wordsOf(seed: number, count: number, wordOf = (value: number) => `w${value % 5000}`) {
  let value = seed * 7919 + 1;
  return Array.from({ length: count }, () => wordOf((value = (value * 48_271) % 2_147_483_647)));
}
const newJob = redisJobs();
const quiet = { debug() {}, info() {}, warn() {} };
const story = (seed: number, copy = 0) => `${wordsOf(seed, 400).join(' ')} Reposted by site number ${copy}.`;
const keptOf = async (texts: unknown[], stage = nearUnique('text')) =>
  (
    await Readable.from(texts.map((text, id) => ({ id, text })))
      .pipe(stage)
      .toArray()
  ).map(({ id }) => id);

test.each([
  ['English', ' ', undefined],
  ['Chinese', '', (value) => String.fromCodePoint(0x4e00 + (value % 3000))],
  ['Thai', '', (value) => String.fromCodePoint(0xe01 + (value % 46))],
  [
    'Russian',
    ' ',
    (value) => [1, 32, 1024].map((step) => String.fromCodePoint(0x430 + (Math.floor(value / step) % 32))).join(''),
  ],
])('drops reposts in %s, and keeps texts with the same words in another order', async (_name, space, wordOf) => {
  const words = wordsOf(1, 600, wordOf);
  const edited = words.map((word, at) => (at % 150 === 9 ? words[0] : word));
  const texts = [words, [...wordsOf(2, 15, wordOf), ...edited], words.toSorted(), wordsOf(3, 600, wordOf), words];
  expect(await keptOf(texts.map((text) => text.join(space)))).toEqual([0, 2, 3]);
});

test('keeps every page of a template, and still finds the copies among them', async () => {
  const pages = Array.from({ length: 300 }, (_, at) => [...wordsOf(0, 350), ...wordsOf(at + 1, 150)].join(' '));
  expect(await keptOf([...pages, ...pages.map((text) => `${text} via Acme`)])).toEqual([...pages.keys()]);
});

test('short texts must have the same words, and items without text are kept', async () => {
  const texts = [
    'Red shoes',
    'RED, ｓｈｏｅｓ!',
    ['red', 'shoes'],
    'Red boots',
    '[Red shoes](https://a.example/1)',
    '',
    '',
    null,
    7,
    '?',
  ];
  expect(await keptOf(texts)).toEqual([0, 3, 5, 6, 7, 8, 9]);
  expect(
    await keptOf(
      ['a b', 'a c'],
      nearUnique(({ text }) => text[0]),
    ),
  ).toEqual([0]);
});

const storiesOf = (url: string) =>
  defineSpider({
    name: 'news',
    startUrls: [url],
    rules: [{ callback: 'parse', follow: true }],
    parse(page) {
      const number = Number(page.text('title'));
      return { story: number % 15, text: story(number % 15, number) };
    },
  });
const storiesIn = (...files: string[]) =>
  files
    .flatMap((file) => parseLines(readFileSync(file, 'utf8')))
    .map((item) => item.story)
    .toSorted((a, b) => a - b);

test('each stage has a memory of its own, which survives a resume', async () => {
  const site = await serve(tree(40));
  const at = scratch();
  const sinks = () => ['a', 'b'].map((name) => [nearUnique('text'), jsonl(at(`${name}.jsonl`))]);
  await run(storiesOf(site.url('/0')), { job: at('job'), sinks: sinks(), maxPages: 10 });
  const stats = await run(storiesOf(site.url('/0')), { job: at('job'), sinks: sinks() });
  expect(stats.droppedItems).toEqual({ 'near-duplicate': 50 });
  for (const name of ['a', 'b']) expect(storiesIn(at(`${name}.jsonl`))).toEqual([...Array(15).keys()]);
});

test('a page that has changed a little when it is run again is no copy of itself', async () => {
  let visits = 0;
  const site = await serve({ '/': page('home') });
  const at = scratch();
  const spider = defineSpider({
    name: 'news',
    startUrls: [site.url()],
    parse: () => ({ story: 1, text: story(1, visits++) }),
  });
  const failing = (item) => {
    if (visits === 1) throw new Error('not yet');
    return item;
  };
  const options = () => ({
    job: at('job'),
    logger: quiet,
    itemStages: [nearUnique('text'), failing],
    sinks: [jsonl(at('a.jsonl'))],
  });
  await run(spider, options()).catch(() => {});
  await run(spider, { ...options(), retryFailed: true });
  expect([visits, storiesIn(at('a.jsonl'))]).toEqual([2, [1]]);
});

test.skipIf(!hasRedis())('workers that race with copies keep exactly one of each', async () => {
  const [site, job, at] = [await serve(tree(120)), await newJob(), scratch()];
  const files = [at('a.jsonl'), at('b.jsonl')];
  const work = (file: string) =>
    run(storiesOf(site.url('/0')), { job, logger: quiet, itemStages: [nearUnique('text')], sinks: [jsonl(file)] });
  await Promise.all(files.map(work));
  expect(storiesIn(...files)).toEqual([...Array(15).keys()]);
});

test.each([[''], [['a']], [undefined]])('refuses %j', (by) => {
  expect(() => nearUnique(by as never)).toThrow('nearUnique() takes');
});
