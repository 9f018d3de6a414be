import { existsSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import { DatabaseSync } from '@photostructure/sqlite';
import { jobStatus } from 'crawlpipe';
import { parse } from 'csv-parse/sync';
import { expect, test } from 'vitest';
import { parseLines } from '../support/command.js';
import { inOrder, numbers } from '../support/crawling.js';
import { hasMongo, mongoDatabase } from '../support/mongo.js';
import { page, redirect, send, serve, tree } from '../support/site.js';
import { seeded } from '../support/seeded.js';
import { project, titlesFrom } from './support.js';

const SEED = Number(process.env.SEED ?? 1);
const WINDOW = 256;

/** A tree in which some pages are reached through two redirects, and some fail once. */
function tangledSite(size: number) {
  return serve({
    '*'(request, _response, turn) {
      const [, kind, text] = request.url.split('/');
      if (kind !== 'p') return redirect(`/p/${text}`);
      const number = Number(text);
      if (number % 97 === 50 && turn === 0) return send(500);
      const children = [1, 2, 3, 4].map((index) => 4 * number + index).filter((child) => child < size);
      const links = children.flatMap((child) => (child % 5 === 0 ? [`/a/${child}`, `/b/${child}`] : `/p/${child}`));
      return page(text, '/p/0', ...links);
    },
  });
}

const twoRowsAPage = (url: string) => `startUrls: ['${url}'], rules: [{ callback: 'parse', follow: true }],
  *parse(page) { for (const part of 'ab') yield { row: page.text('title') + part, text: '汉,"\\n'.repeat(20) }; }`;
const expectedRows = (size: number) => inOrder(numbers(size).flatMap((title) => [`${title}a`, `${title}b`]));
const rowsIn = (items) => inOrder(items.map(({ row }) => row));

/** Kills runs in turn while they open or recover the job, and after a random number of requests. */
async function killAgainAndAgain(job, site, args: string[], kills: number, mostRequests: number) {
  const random = seeded(SEED);
  for (let kill = 0; kill < kills; kill++) {
    const { child, ended } = job.start(...args);
    const until = async (condition) => {
      while (child.exitCode === null && !condition()) await sleep(1);
    };
    if (kill === 0) await until(() => existsSync(job.path('job')));
    else if (kill % 3 === 1) await until(() => existsSync(job.path(`loaded-${child.pid}`)));
    else {
      const goal = site.log.length + 1 + random() * mostRequests;
      await until(() => site.log.length >= goal);
    }
    await sleep(random() * (kill % 3 === 1 ? 150 : 10));
    child.kill('SIGKILL');
    const { code, stderr } = await ended;
    expect(['SIGKILL', 0], stderr).toContain(code);
  }
  const last = await job.run(...args);
  expect(last.code, last.stderr).toBe(0);
}

/** A field whose value tells the test that the process is about to open its job. */
const ANNOUNCE = `name: (await import('node:fs')).writeFileSync('loaded-' + process.pid, '') ?? 'test', `;

test('kills at random points leave the rows of an unbroken run in every file format', async () => {
  const [size, kills] = [1500, 10];
  const site = await tangledSite(size);
  const job = project(ANNOUNCE + twoRowsAPage(site.url('/p/0')));
  const args = ['jsonl', 'jsonl.gz', 'json', 'csv', 'sqlite'].flatMap((type) => ['-o', `out.${type}`]);
  await killAgainAndAgain(job, site, args, kills, 450);

  const read = (type: string) => readFileSync(job.path(`out.${type}`));
  const database = new DatabaseSync(job.path('out.sqlite'));
  const stored = database.prepare('SELECT item FROM items').all();
  database.close();
  const expected = expectedRows(size);
  expect(rowsIn(job.rows())).toEqual(expected);
  expect(rowsIn(parseLines(gunzipSync(read('jsonl.gz')).toString()))).toEqual(expected);
  expect(rowsIn(JSON.parse(read('json').toString()))).toEqual(expected);
  expect(rowsIn(parse(read('csv'), { columns: true, bom: true }))).toEqual(expected);
  expect(rowsIn(stored.map(({ item }) => JSON.parse(item)))).toEqual(expected);

  expect(await jobStatus(job.path('job'))).toMatchObject({ finished: true, counts: { pages: size, items: 2 * size } });
  const fetched = site.targets().filter((target) => target.startsWith('/p/')).length;
  expect(fetched).toBeLessThan(1.25 * size + kills * WINDOW);
});

test.runIf(hasMongo)('kills at random points leave each row once in MongoDB', async () => {
  const site = await tangledSite(500);
  const mongo = await mongoDatabase();
  const job = project(ANNOUNCE + twoRowsAPage(site.url('/p/0')));
  await killAgainAndAgain(job, site, ['-o', mongo.target('rows')], 6, 350);
  expect(rowsIn(await mongo.read('rows'))).toEqual(expectedRows(500));
});

test('a page that kills the process each time is failed, and no page beside it', async () => {
  const site = await serve(tree(40));
  const job = project(titlesFrom(site.url('/0'), `if (page.url.endsWith('/20')) process.kill(process.pid, 'SIGKILL')`));
  let deaths = 0;
  while ((await job.run('-o', 'out.jsonl')).code === 'SIGKILL') expect(++deaths).toBeLessThan(8);
  expect(inOrder(job.rows().map(({ title }) => title))).toEqual(numbers(40).toSpliced(20, 1));
  const { finished, failures } = await jobStatus(job.path('job'));
  expect({ finished, failures }).toMatchObject({
    finished: true,
    failures: [{ url: site.url('/20'), code: 'crashed-process' }],
  });
});
