// Only compiled, never run: each @ts-expect-error is a mistake that must not compile.
import { Transform } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import {
  branch,
  crawl,
  defineSink,
  defineSpider,
  eachItem,
  extract,
  frontier,
  type Page,
  request,
  run,
} from 'crawlpipe';
import { images, jsonl } from 'crawlpipe/pipelines';
import * as v from 'valibot';
import { expectTypeOf } from 'vitest';
import { z } from 'zod';

const startUrls = ['https://blog.example/'];

const blog = defineSpider({
  name: 'blog',
  startUrls,
  allowedDomains: ['blog.example'],
  rules: [
    { allow: /\/page\/\d+/ },
    { restrictCss: '.post', deny: /draft/, callback: 'article', processRequest: (made) => made.with({ priority: 1 }) },
  ],
  *parse(_page) {},
  callbacks: {
    *article(page) {
      yield { title: page.text('h1'), tags: page.css('.tag::text').getAll() };
      yield* page.followAll('a.related', { callback: 'article', data: { from: page.url } });
      yield page.retry('captcha');
    },
  },
  settings: { perHost: 4 },
});
for await (const item of crawl(blog)) expectTypeOf(item).toEqualTypeOf<{ title: string | undefined; tags: string[] }>();
await run(blog, {
  itemStages: [(item) => item.tags.length > 0, new Transform()],
  sinks: [defineSink({ name: 'x', write() {} }), [(item) => item.title !== '', process.stdout]],
});
await pipeline(
  frontier(blog),
  extract(blog),
  eachItem((item: { title: string }) => item),
  branch(process.stdout),
);

interface Cover {
  cover: string;
}

const typed = defineSpider({
  startUrls: [request('https://blog.example/1', { callback: 'article', data: { cover: '' } }), 'https://blog.example/'],
  rules: [{ callback: 'article', data: { cover: '' }, errback: 'missing' }],
  async *parse(page) {
    yield page.follow('/1', { callback: 'article', data: { cover: 'a.jpg' }, errback: 'missing' });
    yield page.follow('/2');
  },
  callbacks: {
    article: async (page: Page<Cover>) => [{ kind: 'post' as const, cover: page.data.cover }],
    missing: (page, error) => ({ kind: 'gap' as const, url: page.url, code: error.code }),
  },
});
for await (const item of crawl(typed)) if (item.kind === 'gap') expectTypeOf(item.code).toBeString();

defineSpider({ startUrls: ({ tag }) => [`https://blog.example/${tag}`], parse: (page) => ({ tag: page.args.tag }) });
defineSpider({
  async *startUrls() {
    yield request('https://blog.example/', { callback: 'a' });
  },
  callbacks: { a: () => ({}) },
});
defineSpider({
  startUrls,
  *parse(page) {
    yield page.follow('/next', { callback: 'parse' });
  },
});

defineSpider({
  // @ts-expect-error: a wrong name in a rule
  rules: [{ callback: 'artcle' }],
  callbacks: { article() {} },
});
// @ts-expect-error: a wrong name in follow()
defineSpider({
  parse: (page) => page.follow('/1', { callback: 'artcle' }),
  callbacks: { article() {} },
});
// @ts-expect-error: a wrong errback, from another callback
defineSpider({
  callbacks: { list: (page) => page.followAll('a', { callback: 'list', errback: 'oops' }) },
});
// @ts-expect-error: a wrong name in a start request
defineSpider({
  startUrls: [request('https://blog.example/', { callback: 'artcle' })],
  callbacks: { article() {} },
});
// @ts-expect-error: wrong data
defineSpider({
  parse: (page) => page.follow('/1', { callback: 'article', data: { cover: 1 } }),
  callbacks: { article: (page: Page<Cover>) => page.data },
});
// @ts-expect-error: missing data
defineSpider({
  parse: (page) => page.follow('/1', { callback: 'article' }),
  callbacks: { article: (page: Page<Cover>) => page.data },
});
// @ts-expect-error: missing data in a rule
defineSpider({
  rules: [{ callback: 'article' }],
  callbacks: { article: (page: Page<Cover>) => page.data },
});
// @ts-expect-error: a string is no item
defineSpider({
  parse: (page) => page.url,
});
defineSpider({
  // @ts-expect-error: an unknown setting
  settings: { perHots: 1 },
});

const Book = z.object({ title: z.string(), price: z.string().transform(Number) });
const shop = defineSpider({ schema: Book, parse: (page) => ({ title: page.text('h1') ?? '', price: '1' }) });
for await (const book of crawl(shop)) expectTypeOf(book).toEqualTypeOf<{ title: string; price: number }>();
defineSpider({
  schema: z.object({ kind: z.literal('post') }),
  *parse() {
    yield { kind: 'post' };
  },
});
// @ts-expect-error: an item that misses a field of its schema
defineSpider({
  schema: Book,
  parse: () => ({ title: '' }),
});
// @ts-expect-error: a field of the wrong type
defineSpider({
  schema: v.object({ title: v.string() }),
  callbacks: { book: () => ({ title: 1 }) },
});

// @ts-expect-error: a name, in a spider that has no callbacks
defineSpider({
  parse: (page) => page.follow('/1', { callback: 'article' }),
});
defineSpider({
  // @ts-expect-error: the same in a rule
  rules: [{ callback: 'article' }],
  parse: () => ({}),
});
defineSpider({ rules: [{ callback: 'parse' }], parse: () => ({}) });
declare const madeAtRunTime: Record<string, (page: Page) => Cover>;
defineSpider({ rules: [{ callback: 'article' }], callbacks: madeAtRunTime });

defineSpider({
  parse: (page) => ({ cover: page.url }),
  settings: { itemStages: [(item: Cover) => item, (item) => item.cover.length > 0] },
  on: { item: (item) => item.cover.length },
});
// @ts-expect-error: a stage that declares other items than the callbacks give
defineSpider({
  parse: (page) => ({ title: page.url }),
  settings: { itemStages: [(item: Cover) => item] },
});
const early = defineSpider({
  settings: { itemStages: [(item) => item] },
  on: { item: (item) => item },
  callbacks: { a: (page) => ({ cover: page.url }) },
});
for await (const item of crawl(early)) expectTypeOf(item).toEqualTypeOf<Cover>();
defineSpider({
  parse: (page) => ({ cover: page.url }),
  settings: { itemStages: [images(), (item: Cover) => item, new Transform()], sinks: [jsonl('covers.jsonl')] },
});
defineSpider({
  parse: (page) => ({ cover: page.url }),
  settings: { itemStages: [images(), (item) => item.images !== undefined] },
});
defineSpider({
  parse: (page) => ({ cover: page.url }),
  settings: {
    itemStages: (shared) => [(item: Cover) => item, ...shared],
    middleware: (shared) => [...shared, (request, next) => next(request.withHeader('a', 'b'))],
  },
});
await run(blog, { itemStages: (shared) => [...shared, (item) => item.tags.length > 0] });
// @ts-expect-error: the function must give a list
await run(blog, { middleware: (shared) => shared[0] });

// Base spiders: a function that is generic in its items, its data or its schema.
const reader = <I extends object>(read: (url: string) => I) => defineSpider({ parse: (page) => read(page.url) });
expectTypeOf(reader((url) => ({ url, size: 1 })).item).toEqualTypeOf<{ url: string; size: number } | undefined>();

const listing = <I extends object, Data>(data: Data, read: (page: Page) => I) =>
  defineSpider({
    startUrls,
    *parse(page) {
      yield* page.followAll('a', { callback: 'detail', data });
    },
    callbacks: {
      *detail(page) {
        yield read(page);
      },
    },
  });
expectTypeOf(listing({ shop: 1 }, (page) => ({ url: page.url })).item).toEqualTypeOf<{ url: string } | undefined>();

const checked = <Schema extends z.ZodType<object>>(schema: Schema, read: (page: Page) => z.input<Schema>) =>
  defineSpider({ startUrls, schema, parse: read });
expectTypeOf(checked(z.object({ a: z.string() }), () => ({ a: '' })).item).toEqualTypeOf<{ a: string } | undefined>();

// Data is JSON, whether its type is an interface, a recursive one or unknown.
interface Category {
  name: string;
  parent?: Category;
  children: Category[];
}
export const carrying = (page: Page, category: Category, anything: unknown) => [
  page.follow('/a', { data: { category, anything, all: page.data } }),
  // @ts-expect-error: a Date.
  page.follow('/a', { data: { seen: new Date() } }),
  // @ts-expect-error: a Date, further in.
  page.followAll('a', { data: { visits: [{ at: page.fetchedAt }] } }),
  // @ts-expect-error: a Set.
  request('https://blog.example/', { data: { tags: new Set<string>() } }),
  // @ts-expect-error: a selector, where its text was meant.
  page.submit('form', {}, { data: { title: page.css('h1')[0] } }),
];
// @ts-expect-error: a Date in a rule's data.
defineSpider({ rules: [{ callback: 'post', data: { since: new Date() } }], callbacks: { post: () => ({}) } });
