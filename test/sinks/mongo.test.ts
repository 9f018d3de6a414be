import { defineSpider, run } from 'crawlpipe';
import { mongo, output } from 'crawlpipe/pipelines';
import { ObjectId } from 'mongodb';
import { describe, expect, test } from 'vitest';
import { hasMongo, mongoDatabase } from '../support/mongo.ts';
import { freePort } from '../support/servers.ts';
import { page, serve } from '../support/site.ts';
import { numbered, openDriver, store } from './support.ts';

test.each([
  ['mongodb://localhost/blog.posts', 'mongodb://localhost/blog.posts'],
  [
    'mongodb://ann:s%40cret@a:1,[::1]:2/blog.posts.old?replicaSet=rs&appName=a@b',
    'mongodb://a:1,[::1]:2/blog.posts.old',
  ],
  ['mongodb+srv://ann:secret@cluster.example/blog.%E6%96%87', 'mongodb+srv://cluster.example/blog.文'],
])('%s is shown without its secrets', (target, name) => {
  expect(output(target).driver.name).toBe(name);
});

test.each(['s@cret', 's/cret', '1/cret', '1?cret', 's?a=cret', 'secret'])(
  'a bad target does not show the password %s',
  (password) => {
    const error = expect.objectContaining({ code: 'usage', message: expect.not.stringContaining('cret') });
    expect(() => output(`mongodb://ann:${password}@localhost/blog`)).toThrow(error);
  },
);

test.each(['mongodb:/ann:secret@localhost/blog.posts', 'ann:secret@localhost/blog.posts', 'localhost/a.b?key=secret'])(
  'the mistyped address %s is refused without its secret',
  (target) => {
    const error = expect.objectContaining({ code: 'usage', message: expect.not.stringContaining('secret') });
    expect(() => output(target)).toThrow(error);
  },
);

test('a server that is away fails the crawl before any page is fetched', async () => {
  const site = await serve({ '/': page('home') });
  const sink = output(`mongodb://127.0.0.1:${await freePort()}/blog.posts?serverSelectionTimeoutMS=100`);
  const message = expect.stringMatching(/blog\.posts.*ECONNREFUSED.*Start MongoDB/);
  await expect(run([site.url()], { sinks: [sink] })).rejects.toMatchObject({ code: 'output-unreachable', message });
  expect(site.log).toEqual([]);
});

describe.runIf(hasMongo)('on a server', () => {
  async function collection(key?: string | string[]) {
    const { uri, database, db, read } = await mongoDatabase();
    return {
      db,
      items: db.collection('items'),
      read: () => read('items'),
      sink: () => mongo({ uri, database, collection: 'items', key }),
    };
  }

  test.each([undefined, 'url'])('stores values as they are, with the key %s', async (key) => {
    const { sink, read } = await collection(key);
    const kept = {
      $ref: '$url',
      url: 'u',
      'a.b': { $gt: 1, 'c.d': [new Date(5)] },
      id: new ObjectId(),
      none: null,
      n: NaN,
    };
    const converted = { link: new URL('https://a.example/'), tags: new Set(['x']), map: new Map([['k', 1]]), big: 5n };
    await store(sink(), [{ ...kept, ...converted, absent: undefined }]);
    expect(await read()).toEqual([{ ...kept, link: 'https://a.example/', tags: ['x'], map: { k: 1 }, big: 5 }]);
  });

  test('a second run adds rows, but for an item with an _id of its own', async () => {
    const { sink, items } = await collection();
    for (const turn of [1, 2]) await store(sink(), [{ turn }, { _id: 7, turn: 0 }, { _id: 7, turn }]);
    expect(await items.countDocuments()).toBe(3);
    expect(await items.findOne({ _id: 7 as never })).toEqual({ _id: 7, turn: 2 });
  });

  test('a key replaces, keeps the _id, takes the last of its repeats and gets a unique index', async () => {
    const { sink, items, read } = await collection(['site', 'post.id']);
    const item = (site: unknown, more: object) => ({ site, post: { id: 1 }, ...more });
    await items.createIndex({ site: 1, 'post.id': 1 });
    await store(sink(), [item('a', { old: true }), item('b', { old: true })]);
    const { _id } = (await items.findOne({ site: 'a' }))!;
    const opened = await openDriver(sink());
    const refused = await opened.write(
      item('a', { v: 1 }),
      item('a', { $v: 2 }),
      item({ $ne: '' }, {}),
      { site: 'a' },
      item([], {}),
    );
    await opened.close();
    expect(refused).toEqual([expect.stringMatching(/"post.id" is missing/), expect.stringMatching(/"site" is a list/)]);
    expect(await read()).toEqual([item('a', { $v: 2 }), item('b', { old: true }), item({ $ne: '' }, {})]);
    expect(await items.findOne({ _id })).toMatchObject({ $v: 2 });
    expect(await items.indexes()).toContainEqual(
      expect.objectContaining({ key: { site: 1, 'post.id': 1 }, unique: true }),
    );
  });

  test('documents without the key field are no repeats, before the key came or after', async () => {
    const { uri, database, read } = await mongoDatabase();
    const sink = (key?: string) => mongo({ uri, database, collection: 'items', key });
    await store(sink(), numbered(2));
    await store(sink('url'), [{ url: 'a' }]);
    await store(sink('sku'), [{ sku: 1 }, { sku: 2 }]);
    expect(await read('items')).toHaveLength(5);
  });

  test("the index of an earlier key refuses no later item, and the user's own stays", async () => {
    const { uri, database, db, read } = await mongoDatabase();
    const sink = (key?: string) => mongo({ uri, database, collection: 'items', key });
    await db.collection('items').createIndex({ mine: 1 }, { unique: true, sparse: true });
    await store(sink('url'), [{ url: 'a', sku: 1 }]);
    await store(sink('sku'), [{ url: 'a', sku: 2 }]);
    await store(sink(), [{ url: 'a', sku: 2 }]);
    expect(await read('items')).toHaveLength(3);
    expect((await db.collection('items').indexes()).map(({ name }) => name)).toEqual(['_id_', 'mine_1']);
  });

  test('a case-blind collation merges no keys', async () => {
    const { sink, db, items, read } = await collection('url');
    await db.createCollection('items', { collation: { locale: 'en', strength: 1 } });
    for (const url of ['/Page', '/page', '/page']) await store(sink(), [{ url }]);
    expect(await read()).toEqual([{ url: '/Page' }, { url: '/page' }]);

    await items.deleteOne({ url: '/page' }, { collation: { locale: 'simple' } });
    await items.createIndex({ url: 1 }, { unique: true });
    const opened = await openDriver(sink());
    expect(await opened.write({ url: '/PAGE' })).toEqual([expect.stringMatching(/url_1.*drop it/)]);
    await opened.close();
    expect(await read()).toEqual([{ url: '/Page' }]);
  });

  test('says so if the rows that are there repeat the key', async () => {
    const { sink, items } = await collection('url');
    await items.insertMany([{ url: 'a' }, { url: 'a' }]);
    await expect(store(sink(), [])).rejects.toThrow(/cannot use url as the key/);
  });

  test('a document that the server or the driver refuses costs no other', async () => {
    const { sink, db, items, read } = await collection();
    await db.createCollection('items', { validator: { name: { $ne: 'invalid' } } });
    await items.createIndex({ name: 1 }, { unique: true });
    const deep = Array.from({ length: 5000 }).reduce((inner) => ({ inner }), {});
    const bad = [
      { name: 'invalid' },
      ...numbered(1),
      { text: 'x'.repeat(17 * 2 ** 20) },
      { _id: [1] },
      { _id: { $a: 1 } },
      { _id: /a/ },
    ];
    const unsendable = [
      deep,
      { 'a\0': 1 },
      { from: { _bsontype: 'ObjectId' } },
      { n: 2n ** 70n },
      { later: Promise.resolve() },
      { error: new Error('lost') },
      { boxed: Object(5) },
      'text',
    ];
    const opened = await openDriver(sink());
    const refused = await opened.write(...numbered(1), ...bad, ...unsendable, ...numbered(1, 1));
    await opened.close();
    expect(refused).toHaveLength(bad.length + unsendable.length);
    expect(await read()).toEqual(numbered(2));
  });

  test("if the last of a key's repeats is refused, the one before it is stored", async () => {
    const { sink, db, read } = await collection('url');
    await db.createCollection('items', { validator: { v: { $lt: 3 } } });
    const opened = await openDriver(sink());
    expect(await opened.write(...[1, 2, 3].map((v) => ({ url: 'a', v })))).toHaveLength(1);
    await opened.close();
    expect(await read()).toEqual([{ url: 'a', v: 2 }]);
  });

  test('a batch larger than one command is stored whole, also after a duplicate', async () => {
    const { sink, items } = await collection();
    const large = Array.from({ length: 2 }, () => ({ text: 'x'.repeat(9 * 2 ** 20) }));
    for (const batch of [numbered(1), [...numbered(1), ...large]]) {
      const opened = await openDriver(sink());
      expect(await opened.write(...batch)).toEqual([]);
      await opened.close();
    }
    expect(await items.countDocuments()).toBe(3);
  });

  test('a refused item is a failure with its URL, and the stats count what was stored', async () => {
    const { sink, read } = await collection('name');
    const site = await serve({ '/': page('home') });
    const failures: unknown[] = [];
    const target = sink();
    const spider = defineSpider({
      name: 'one',
      startUrls: [site.url()],
      parse: () => [{ name: 'kept' }, { nameless: true }],
    });
    const stats = await run(spider, { sinks: [target], on: { failure: (failure) => void failures.push(failure) } });
    expect(stats).toMatchObject({ items: 1, failed: 1, stored: { [target.driver.name]: 1 } });
    expect(failures).toMatchObject([{ kind: 'item', url: site.url() }]);
    expect(await read()).toEqual([{ name: 'kept' }]);
  });
});
