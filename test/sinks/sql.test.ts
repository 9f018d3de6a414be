import { setTimeout as sleep } from 'node:timers/promises';
import { inspect } from 'node:util';
import { defineSpider, run } from 'crawlpipe';
import { mysql, output, postgres } from 'crawlpipe/pipelines';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { inOrder } from '../support/crawling.ts';
import { freePort } from '../support/servers.ts';
import { page, serve } from '../support/site.ts';
import { ownSqlServer, SQL_KINDS, sqlDatabase } from '../support/sql.ts';
import { numbered, openDriver, store } from './support.ts';

describe.each(['postgres', 'mysql'])('the address of %s', (kind) => {
  test.each(['s@cret', 's/cret', '1/cret', '1#cret', 's%cret', 'secret'])(
    'does not show the password %s',
    (password) => {
      const error = expect.objectContaining({ code: 'usage', message: expect.not.stringContaining('cret') });
      expect(() => output(`${kind}://ann:${password}@localhost/blog`)).toThrow(error);
    },
  );

  test('is tried before any page is fetched', async () => {
    const site = await serve({ '/': page('home') });
    const sinks = [output(`${kind}://ann:secret@127.0.0.1:${await freePort()}/blog.posts`)];
    const error = await run([site.url()], { sinks }).catch((thrown) => thrown);
    expect(error).toMatchObject({
      code: 'output-unreachable',
      message: expect.stringMatching(/blog\.posts.*ECONNREFUSED/),
    });
    expect(inspect(error, { depth: 9 })).not.toContain('secret');
    expect(site.log).toEqual([]);
  });
});

describe.each(SQL_KINDS)('%s', (kind) => {
  const isPostgres = kind === 'postgres';
  const make = isPostgres ? postgres : mysql;

  async function table(definition?: string) {
    const { uri, query, read } = await sqlDatabase(kind);
    if (definition) await query(`CREATE TABLE items (${definition})`);
    const sink = (options = {}) => make({ uri, table: 'items', ...options });
    /** Writes each list as a batch, and gives the refusals. */
    async function write(options, ...batches: unknown[][]) {
      const opened = await openDriver(sink(options), {}, Math.floor(Math.random() * 1e9));
      const refused = [];
      for (const batch of batches) refused.push(...(await opened.write(...batch)));
      await opened.close();
      return refused;
    }
    async function types() {
      const own = isPostgres ? "table_schema = 'public'" : 'table_schema = DATABASE()';
      const columns = await query(`SELECT column_name AS name, data_type AS type FROM information_schema.columns
        WHERE table_name = 'items' AND ${own} ORDER BY ordinal_position`);
      return columns.slice(1).map(({ name, type }) => `${name} ${type.split(' ')[0]}`);
    }
    return { uri, query, sink, write, types, read: () => read('items') };
  }
  const rowsOf = (rows: object[]) => inOrder(rows.map((row) => JSON.stringify(row)));

  test('gives values columns of their types, adds late ones, and widens integers for a fraction', async () => {
    const { write, read, types, query } = await table();
    const first = { text: '007', price: 10, ok: true, at: new Date(1_700_000_000_123), tags: ['中'], late: null };
    expect(await write({}, [first], [{ price: 10.5, late: { a: [1] }, id: 2n ** 63n - 1n, text: 7 }])).toEqual([]);
    expect((await types()).join()).toBe(
      isPostgres
        ? 'text text,price double,ok boolean,at timestamp,tags jsonb,late jsonb,id bigint'
        : 'text longtext,price double,ok tinyint,at datetime,tags longtext,late longtext,id bigint',
    );
    expect((await read()).toSorted((a, b) => a.price - b.price)).toMatchObject([
      { text: '007', price: 10, at: first.at, tags: ['中'] },
      { text: '7', price: 10.5, late: { a: [1] } },
    ]);
    expect(await query('SELECT price FROM items WHERE id = 9223372036854775807')).toHaveLength(1);
    expect(await write({}, [{ id: 0.5 }])).toEqual([expect.stringContaining('"id"')]);
  });

  test("takes types from the spider's schema, and from the columns option", async () => {
    const site = await serve({ '/': page('home') });
    const schema = z.object({ price: z.number(), stock: z.int().optional(), seen: z.iso.datetime(), sku: z.string() });
    const parse = () => ({ price: 3, seen: '2024-05-01T08:00:00Z', sku: '5' });
    const itemStages = [(item) => ({ ...item, sku: Number(item.sku) })];
    const typed = await table();
    await run(defineSpider({ startUrls: [site.url()], schema, parse }), { itemStages, sinks: [typed.sink()] });
    expect((await typed.types()).join()).toMatch(/^price double,stock bigint,seen (?:timestamp|datetime),sku bigint$/);

    const { write, read, types } = await table();
    const items = [{ price: '12.50', name: 'a', other: 1 }, { price: 'free' }];
    expect(await write({ columns: { name: undefined, price: 'number' } }, items)).toHaveLength(1);
    expect(await types()).toContain('price double');
    expect(await read()).toEqual([{ name: 'a', price: 12.5 }]);
  });

  test('a key replaces the whole row, and keeps apart what differs in any way', async () => {
    const { write, read } = await table();
    const urls = ['/a', '/A', '/á', '/a ', '😀', '😁', 'x'.repeat(9000), `${'x'.repeat(9000)}y`];
    await write(
      { key: 'url' },
      urls.map((url) => ({ url, old: 'yes' })),
    );
    const again = [{ url: '/a', turn: 1 }, ...urls.map((url) => ({ url, turn: 2 })), { turn: 3 }];
    expect(await write({ key: 'url' }, again)).toEqual([expect.stringContaining('"url" is missing')]);
    expect(rowsOf(await read())).toEqual(rowsOf(urls.map((url) => ({ url, turn: 2 }))));
  });

  test('a new key finds the rows of earlier runs, and an earlier one binds no later run', async () => {
    const { write, read } = await table();
    const item = (n: number, turn: number) => ({ n, by: { id: `${n}`, ok: true }, at: new Date(n), turn });
    const all = (turn: number) => Array.from({ length: 700 }, (_, n) => item(n, turn));
    await write({}, all(0));
    for (const [turn, key] of ['n', 'by.id', ['at', 'by']].entries()) {
      await write({ key }, all(turn + 1));
      expect((await read()).map((row) => row.turn)).toEqual(Array(700).fill(turn + 1));
    }
    await write({}, [item(1, 9)]);
    await expect(write({ key: 'n' })).rejects.toThrow(/cannot use n as the key/);
    expect(await read()).toHaveLength(701);
  });

  test('any name is a column of its own, in every run', async () => {
    const { write, read } = await table();
    const long = '很'.repeat(70);
    const names = ['a"; DROP TABLE items; --', '`b`?', "c'\\", '$1', 'Name', 'name', 'náme', 'name ', '', '😀'];
    const item = Object.fromEntries(
      [...names, `${long}1`, `${long}2`, 'xmin', '_row_id', 'n\0'].map((name, n) => [name, n]),
    );
    expect(await write({}, [item])).toEqual([]);
    expect(await write({}, [Object.fromEntries(Object.entries(item).toReversed())])).toEqual([]);
    const [first, second] = await read();
    expect(Object.values(first)).toEqual(Object.values(item));
    expect(second).toEqual(first);
    expect(first).toMatchObject({ [names[0]]: 0, [names[1]]: 1, [names[2]]: 2 });
  });

  test('takes hundreds of columns', async () => {
    const { write, read } = await table();
    const item = Object.fromEntries(Array.from({ length: 500 }, (_, index) => [`c${index}`, 'text']));
    expect(await write({}, [item])).toEqual([]);
    expect(await read()).toEqual([item]);
  });

  test('one bad value costs only its row', async () => {
    const { write, read } = await table();
    const bad = [
      { count: 'N/A' },
      { count: '007' },
      { at: new Date(8e15) },
      Object.fromEntries(Array.from({ length: 2000 }, (_, index) => [`c${index}`, 1])),
      ...(isPostgres
        ? [{ name: 'a\0' }, { name: '\ud83d' }]
        : [
            { name: 'x'.repeat(17 * 2 ** 20) },
            {
              deep: Array(40)
                .fill(0)
                .reduce((inner) => ({ inner }), {}),
            },
          ]),
    ];
    const refused = await write({}, [{ count: 1 }], [...numbered(20), ...bad, ...numbered(20, 20)]);
    expect(refused).toHaveLength(bad.length);
    expect(refused).toContainEqual(expect.stringMatching(isPostgres ? /NUL/ : /max_allowed_packet/));
    expect(await read()).toHaveLength(41);
  });

  test("someone else's table is used as it is, and a job stores each row in it once", async () => {
    const { sink, read, types } = await table(
      `id SERIAL PRIMARY KEY, full_name varchar(6) NOT NULL, stock int, price decimal(6, 2), state varchar(9) DEFAULT 'new'`,
    );
    const before = await types();
    const good = [
      { fullName: 'a', stock: '3', price: 1.5, extra: 1 },
      { fullName: 'b', state: 'old' },
    ];
    const bad = [
      { fullName: 'far too long' },
      { fullName: 'c', stock: 1.5 },
      { fullName: 'c', stock: '1.5' },
      { stock: 1 },
    ];
    for (const committed of [false, true]) {
      const opened = await openDriver(sink());
      expect(await opened.write(...good, ...bad)).toHaveLength(bad.length);
      expect(opened.warnings).toEqual([expect.stringContaining('"extra"')]);
      await opened.close(committed);
    }
    expect(await read()).toMatchObject([
      { full_name: 'a', stock: 3, price: '1.50', state: 'new' },
      { full_name: 'b', state: 'old' },
    ]);
    await store(sink(), [{ fullName: 'd' }]);
    expect(await read()).toHaveLength(3);
    expect(await types()).toEqual(before);
  });

  test("a key in someone else's table needs a unique index, which merges no rows unsaid", async () => {
    const { write, read, query } = await table('url varchar(99), sku int UNIQUE, note text');
    await expect(write({ key: 'url' })).rejects.toThrow(/CREATE UNIQUE INDEX/);
    await expect(write({ key: 'absent' })).rejects.toThrow(/no such column/);
    if (isPostgres) await query('CREATE EXTENSION citext; ALTER TABLE items ALTER url TYPE citext');
    await query('CREATE UNIQUE INDEX by_key ON items (url)');
    await query("INSERT INTO items VALUES ('/a', 0, 'mine')");
    const refused = await write(
      { key: 'url' },
      [{ url: '/a', sku: 1 }],
      [
        { url: '/A', sku: 2 },
        { url: '/b', sku: 1 },
      ],
    );
    expect(refused).toHaveLength(2);
    expect(await read()).toEqual([{ url: '/a', sku: 1, note: 'mine' }]);
  });

  test('workers that make and widen one table at once lose nothing', async () => {
    const { write, read } = await table();
    const batches = (worker: number) => [1, 1.5, 2].map((price, n) => [{ price, [`late${n}`]: worker }]);
    expect((await Promise.all([0, 1, 2].map((worker) => write({}, ...batches(worker))))).flat()).toEqual([]);
    expect(await read()).toHaveLength(9);
  });

  test('a wrong password, database or right fails at the start', async () => {
    const { uri, query } = await table('name text');
    const user = `u${uri.slice(-8)}`;
    const account = isPostgres ? user : `${user}@localhost`;
    await query(`CREATE USER ${account} ${isPostgres ? 'PASSWORD' : 'IDENTIFIED BY'} 'p@ss'`);
    await query(`GRANT SELECT ON items TO ${account}`);
    const as = (password: string) => uri.replace(/\/\/.*@/, `//${user}:${password}@`);
    const fail = (address: string, name = 'items') =>
      store(make({ uri: address, table: name }), []).catch((error) => error);
    for (const error of [await fail(as('wrong-secret')), await fail(as('p%40ss')), await fail(as('p%40ss'), 'other')]) {
      expect(error.code).toBe('output-denied');
      expect(inspect(error, { depth: 9 })).not.toMatch(/wrong-secret|p(?:@|%40)ss/);
    }
    expect((await fail(`${uri}_absent`)).message).toMatch(/database/);
    await query(`GRANT INSERT ON items TO ${account}`);
    expect(await fail(as('p%40ss'))).toBeUndefined();
  });

  test('a server that is killed is waited for, and has every row once', { timeout: 120_000 }, async () => {
    const server = await ownSqlServer(kind);
    const { uri, read } = await sqlDatabase(kind, server.port);
    const controller = new AbortController();
    const open = (waitMs?: number, context = {}) => openDriver(make({ uri, table: 'items', waitMs }), context);
    const [patient, hasty, aborted] = [
      await open(),
      await open(0),
      await open(undefined, { signal: controller.signal }),
    ];
    await patient.write(...numbered(100));
    const interrupted = patient.write(...numbered(5000, 100));
    await sleep(20);
    await server.kill();
    const delayed = interrupted.then(() => patient.write(...numbered(100, 5100)));

    await expect(hasty.write({ name: 'lost' })).rejects.toMatchObject({ code: 'output-unreachable' });
    setTimeout(() => controller.abort(), 100);
    await expect(aborted.write({ name: 'lost' })).rejects.toThrow(/cannot write/);
    await server.restart();
    expect(await delayed).toEqual([]);
    expect(patient.warnings[0]).toMatch(/is away.*120 s/);
    await Promise.all([patient.close(), hasty.close(), aborted.close()]);
    expect(rowsOf(await read('items'))).toEqual(rowsOf(numbered(5200)));
  });
});
