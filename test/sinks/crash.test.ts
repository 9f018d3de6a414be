import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { command, startCommand, startNode } from '../support/command.ts';
import { scratch } from '../support/scratch.ts';
import { after, page, serve, tree } from '../support/site.ts';
import { KINDS, outputOf } from './kinds.ts';
import { readItems, TEXT_FILES } from './support.ts';

const PAGES = Number(process.env.PAGES ?? 500);
const FILES = [...TEXT_FILES, 'out.sqlite'];

/** Every page gives two items, and a new field comes every hundred pages. */
const itemsOf = (number: number) =>
  ['a', 'b'].map((half) => ({ id: `${number}${half}`, [`f${Math.floor(number / 100)}`]: 'x' }));
const inOrder = (items: Record<string, unknown>[]) =>
  items.toSorted((a, b) => String(a.id).localeCompare(String(b.id)));
const ALL = inOrder(Array.from({ length: PAGES }, (_, number) => itemsOf(number)).flat());

const crawlArguments = (start: string, job: string, targets: string[]) => [
  '--input-type=module',
  '--eval',
  `import { defineSpider, run } from 'crawlpipe';
   import { output } from 'crawlpipe/pipelines';
   const [start, job, ...targets] = process.argv.slice(1);
   const itemsOf = ${itemsOf.toString()};
   const parse = (page) => [...itemsOf(Number(page.text('title'))), ...page.followAll('a')];
   const spider = defineSpider({ name: 'tree', startUrls: [start], parse });
   await run(spider, { job, sinks: targets.map((target) => output(target, { rotateRows: 70 })) });`,
  start,
  job,
  ...targets,
];

test.each([
  ['file', KINDS.filter((kind) => kind.startsWith('out'))],
  ['server', KINDS.filter((kind) => !kind.startsWith('out'))],
])(
  'after SIGKILL at any moment, every %s output ends with exactly the rows of an unbroken run',
  { timeout: 240_000 },
  async (_what, kinds) => {
    const file = scratch();
    const site = await serve(tree(PAGES));
    const outputs = await Promise.all(kinds.map(outputOf));
    const targets = outputs.map(({ target }) => target);
    const start = () => startNode(crawlArguments(site.url('/0'), file('job'), targets));

    let seed = Number(process.env.SEED ?? 1);
    const random = (limit: number) => (seed = (seed * 48_271) % 2_147_483_647) % limit;
    for (let kill = 0; kill < PAGES / 80; kill++) {
      const { child, ended } = start();
      // Some kills fall in start-up and recovery, the others after a number of pages.
      const goal = site.log.length + 20 + random(120);
      if (kill % 3 === 2) await sleep(200 + random(500));
      else while (site.log.length < goal && child.exitCode === null) await sleep(1);
      await sleep(random(30));
      child.kill('SIGKILL');
      // The later kills may find that the job has finished.
      expect((await ended).code).toBeOneOf(kill === 0 ? ['SIGKILL'] : ['SIGKILL', 0]);
      // No row is wider than its header.
      await outputs[kinds.indexOf('out.csv')]?.read();
    }
    expect(await start().ended).toMatchObject({ code: 0 });

    for (const [index, { read, leftovers }] of outputs.entries()) {
      expect(inOrder(await read()), kinds[index]).toEqual(ALL);
      expect((await leftovers?.()) ?? [], kinds[index]).toEqual([]);
    }
  },
);

test('Ctrl-C leaves every file valid, with its late column, and the same command finishes it', async () => {
  const file = scratch();
  const site = await serve({ '/': page('home', '/1'), '/2': page('two') });
  const spider = `export default { name: 'titles', startUrls: ['${site.url()}'],
    parse: (page) => [{ [page.text('title')]: 'x' }, ...page.followAll('a')] };`;
  writeFileSync(file('titles.mjs'), spider);
  const args = ['crawl', file('titles.mjs'), '--job', file('job'), ...FILES.flatMap((name) => ['-o', file(name)])];

  const { child, ended } = startCommand(args);
  site.routes['/1'] = () => (child.kill('SIGINT'), after(300, page('one', '/2')));
  expect(await ended).toMatchObject({ code: 130 });
  for (const name of FILES) expect(readItems(file(name)).slice(0, 2), name).toEqual([{ home: 'x' }, { one: 'x' }]);
  expect(await command(args)).toMatchObject({ code: 0 });
  for (const name of FILES) expect(readItems(file(name)), name).toEqual([{ home: 'x' }, { one: 'x' }, { two: 'x' }]);
});

// A limit on the size of files fails a write halfway, as a full disk does.
test.skipIf(process.platform === 'win32').each(['out.json', 'out.jsonl.gz', 'out.sqlite'])(
  'a disk that fills up stops with a clear error, and leaves %s whole and ready to resume',
  async (name) => {
    const path = scratch()(name);
    const script = `
      import { randomBytes } from 'node:crypto';
      import { output } from 'crawlpipe/pipelines';
      const [path, saved, count] = process.argv.slice(1);
      const { driver } = output(path);
      let { position, rows } = JSON.parse(saved);
      const context = { spider: {}, position, durable: true, existing: 'refuse', log: console, signal: new AbortController().signal };
      try {
        ({ position } = await driver.open(context));
        for (; rows < count; rows++) {
          const item = { rows, text: randomBytes(15_000).toString('base64') };
          ({ position } = await driver.write([{ id: String(rows), item }]));
        }
      } catch (error) {
        console.error(error.code, error.message);
      }
      await driver.close(true);
      console.log(JSON.stringify({ position, rows }));`;
    const write = (limit: string, saved: string) => {
      const node = [process.execPath, '--input-type=module', '--eval', script, path, saved, '50'];
      return spawnSync('bash', ['-c', `ulimit -f ${limit}; exec "$@"`, 'bash', ...node], { encoding: 'utf8' });
    };

    const full = write('500', '{ "rows": 0 }');
    expect(full.stderr).toContain(`output-failed cannot write to ${path}`);
    expect(readItems(path)).toHaveLength(JSON.parse(full.stdout).rows);
    expect(write('unlimited', full.stdout).stderr).toBe('');
    expect(readItems(path).map(({ rows }) => rows)).toEqual([...Array(50).keys()]);
  },
);
