import { DatabaseSync } from '@photostructure/sqlite';
import { describe, expect, test } from 'vitest';
import { bytes, JPEG } from '../media/support.js';
import { command, startCommand } from '../support/command.js';
import { inOrder, numbers } from '../support/crawling.js';
import { hasMongo, mongoDatabase } from '../support/mongo.js';
import { hasRedis, redisJobs } from '../support/redis.js';
import { page, send, serve } from '../support/site.js';
import { folder, spiderFile } from './support.js';

/** Pages of three products each. `product` gives the inside of one, by its SKU. */
const shop = (pages: number, product: (sku: number) => string) =>
  serve({
    '/': page('shop', ...numbers(pages).map((name) => `/${name}`)),
    '*': ({ url }) => [0, 1, 2].map((place) => `<div>${product(3 * Number(url!.slice(1)) + place)}</div>`).join(''),
  });

function rowsIn(file: string) {
  const database = new DatabaseSync(file, { readOnly: true });
  const rows = database.prepare('select item from items').all();
  database.close();
  return rows.map(({ item }) => JSON.parse(item as string));
}

const skus = (rows) => inOrder(rows.map(({ sku }) => sku));

describe.each(['disk', ...(hasRedis() ? ['Redis'] : [])])('--retry-failed, with a job on %s', (kind) => {
  const newJob = kind === 'Redis' ? redisJobs() : async () => 'job';

  test('a mistyped key stops the crawl, and once it is mended every output has each row once', async () => {
    const site = await shop(100, (sku) => `<b>${sku}</b>`);
    const files = folder();
    const flags = `--each div --field sku=b -o out.sqlite -o out.jsonl --job ${await newJob()} --stats stats.json`;
    const args = ['crawl', site.url(), ...flags.split(' ')];
    const first = await command([...args, '--key', 'skuu'], files);
    expect([first.code, first.stderr]).toEqual([1, expect.stringMatching(/refused each of the first 200 items.*skuu/)]);

    const second = await command([...args, '--key', 'sku', '--retry-failed'], files);
    expect([second.code, second.stderr]).toEqual([0, expect.stringContaining('The result is whole.')]);
    expect([skus(rowsIn(files.path('out.sqlite'))), skus(files.lines('out.jsonl'))]).toEqual([
      numbers(300),
      numbers(300),
    ]);
    expect(files.json('stats.json')).toMatchObject({ pages: 101, items: 300, retryable: 0, lost: { items: 0 } });
  });

  test('invalid items come once they are valid, although their lists have shifted and the retry is killed', async () => {
    let isMended = false;
    let asked = 0;
    const site = await shop(60, (sku) => {
      // A Redis job would wait half a minute for the leases of a worker that was killed.
      if (isMended && kind === 'disk' && ++asked === 100) retry.child.kill('SIGKILL');
      const shown = isMended ? sku - (sku % 3) + ((sku + 1) % 3) : sku;
      return `<b>${shown}</b>${isMended || sku % 3 !== 1 ? '<i>9</i>' : ''}`;
    });
    const files = folder({
      'spider.mjs': spiderFile(`rules: [{ callback: 'list' }],
        schema: { '~standard': { validate: (value) => (value.price ? { value } : { issues: [{ message: 'no price' }] }) } },
        callbacks: { list: (page) => page.css('div').map((div) => ({ sku: div.css('b::text').get(), price: div.css('i::text').get() })) }`),
    });
    const args = [
      'crawl',
      'spider.mjs',
      site.url(),
      ...`-o out.sqlite -o out.jsonl -o out.csv --per-host 2 --job ${await newJob()}`.split(' '),
    ];
    expect(await command(args, files)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('Not whole: 60 items failed'),
    });
    expect((await command(args, files)).code).toBe(1);

    isMended = true;
    const retry = startCommand([...args, '--retry-failed'], files);
    expect((await retry.ended).code).toBe(kind === 'disk' ? 'SIGKILL' : 0);
    expect((await command([...args, '--retry-failed'], files)).code).toBe(0);
    const inCsv = files
      .text('out.csv')
      .match(/^\d+/gm)!
      .map((sku) => ({ sku }));
    for (const rows of [rowsIn(files.path('out.sqlite')), files.lines('out.jsonl'), inCsv])
      expect(skus(rows)).toEqual(numbers(180));
  }, 60_000);

  test('failed images are fetched, database rows are updated, and a text file gains no row', async () => {
    const images = await serve({ '*': send(403) }, '127.0.0.2');
    const site = await shop(12, (sku) => `<b>${sku}</b><img src="${images.url(sku % 3 ? `/${sku}` : '/shared')}">`);
    const files = folder();
    const flags = `--each div --field sku=b --field image_urls[]=img --images-store store -o out.sqlite -o out.jsonl --allow-private`;
    const args = ['crawl', site.url(), ...`${flags} --job ${await newJob()} --stats stats.json`.split(' ')];
    expect(await command(args, files)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('25 media files failed'),
    });

    images.routes['*'] = (request) => (request.url === '/shared' ? send(403) : bytes(JPEG));
    expect(await command([...args, '--retry-failed'], files)).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('1 media file failed'),
    });
    images.routes['*'] = bytes(JPEG);
    expect((await command([...args, '--retry-failed'], files)).stderr).toContain('The result is whole.');
    const rows = rowsIn(files.path('out.sqlite'));
    expect([skus(rows), skus(files.lines('out.jsonl'))]).toEqual([numbers(36), numbers(36)]);
    expect(rows.filter((row) => row.images.length === 1)).toHaveLength(36);
    expect(files.json('stats.json')).toMatchObject({
      pages: 13,
      items: 36,
      media: 25,
      failed: 0,
      retryable: 0,
      filled: { images: 1 },
    });
  });
});

test('an item that uniqueBy kept and an output refused is not taken for its own duplicate', async () => {
  const site = await shop(4, (sku) => `<b>${sku % 10}</b>`);
  const files = folder({
    'spider.mjs': `import { uniqueBy } from 'crawlpipe/pipelines';\n${spiderFile(`rules: [{ callback: 'list' }],
      callbacks: { list: (page) => page.css('b::text').getAll().map((sku) => ({ sku })) },
      settings: { itemStages: [uniqueBy('sku')] }`)}`,
  });
  const args = ['crawl', 'spider.mjs', site.url(), ...'-o out.sqlite --job job --stats stats.json'.split(' ')];
  expect((await command([...args, '--key', 'skuu'], files)).code).toBe(1);
  expect((await command([...args, '--key', 'sku', '--retry-failed'], files)).code).toBe(0);
  expect(skus(rowsIn(files.path('out.sqlite')))).toEqual(numbers(10));
  expect(files.json('stats.json')).toMatchObject({ items: 10, droppedItems: { duplicate: 2 } });
});

test.runIf(hasMongo)(
  'MongoDB gets the rows that a mistyped key and an old index kept out',
  async () => {
    const [site, mongo] = await Promise.all([shop(8, (sku) => `<b>${sku}</b><i>${sku % 20}</i>`), mongoDatabase()]);
    await mongo.db.collection('rows').createIndex({ group: 1 }, { unique: true });
    const files = folder();
    const flags = `--each div --field sku=b --field group=i -o ${mongo.target('rows')} -o out.jsonl --job job --retry-failed`;
    const crawl = (key: string) => command(['crawl', site.url(), ...flags.split(' '), '--key', key], files);
    expect(await crawl('skuu')).toMatchObject({ code: 1, stderr: expect.stringContaining('no item was stored') });
    expect((await crawl('sku')).stderr).toContain('Not whole: 4 items failed');
    await mongo.db.collection('rows').dropIndex('group_1');
    expect((await crawl('sku')).stderr).toContain('The result is whole.');
    expect([skus(await mongo.read('rows')), skus(files.lines('out.jsonl'))]).toEqual([numbers(24), numbers(24)]);
  },
  60_000,
);
