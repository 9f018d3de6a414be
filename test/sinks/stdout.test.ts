import { once } from 'node:events';
import { expect, test } from 'vitest';
import { startNode } from '../support/command.ts';

/** Pipes `items` into `sink`, both given as source text, in a process of its own. */
const pipe = (items: string, sink: string) =>
  startNode([
    '--input-type=module',
    '--eval',
    `import { pipeline } from 'node:stream/promises';
     import { csv, json, jsonl } from 'crawlpipe/pipelines';
     await pipeline(async function* () { ${items} }, ${sink}).catch((error) => console.error(error.code));`,
  ]);

const SLOWLY = 'yield { a: 1 }; await new Promise((resolve) => setTimeout(resolve, 50)); yield { b: 2 };';

test.each([
  ["jsonl('/dev/stdout')", SLOWLY, '{"a":1}\n{"b":2}\n'],
  ['json()', SLOWLY, '[\n{"a":1},\n{"b":2}\n]\n'],
  ['json()', '', '[]\n'],
  ['csv()', SLOWLY, 'a,b\r\n1,\r\n,2\r\n'],
])('%s writes a whole document to stdout (%#)', async (sink, items, stdout) => {
  expect(await pipe(items, sink).ended).toEqual({ code: 0, stdout, stderr: '' });
});

test('a CSV column that comes after the header has gone refuses its row, and leaves the table valid', async () => {
  const { stdout, stderr } = await pipe(`for (let a = 0; a < 1000; a++) yield { a }; ${SLOWLY}`, 'csv()').ended;
  expect(stdout).toMatch(/^a\r\n(\d+\r\n){1001}$/);
  expect(stderr).toMatch(/"b".*Name the columns/);
});

test.each(['jsonl()', 'csv()'])('%s ends an endless stream when its reader has gone', async (sink) => {
  const { child, ended } = pipe('for (let a = 0; ; a++) yield { a };', sink);
  await once(child.stdout, 'data');
  child.stdout.destroy();
  expect(await ended).toMatchObject({ code: 0, stderr: 'output-closed\n' });
});

test('importing the sinks and making them loads no driver', async () => {
  const script = `
    import { createRequire } from 'node:module';
    import { output } from 'crawlpipe/pipelines';
    for (const target of ['a.csv', 'a.sqlite', 'a.xlsx', 's3://b/a.parquet', ...['mongodb', 'postgres', 'mysql'].map((scheme) => scheme + '://localhost/a.b')]) output(target);
    console.log(Object.keys(createRequire(import.meta.url).cache).filter((path) => /node_modules.(?:.*(?:mongodb|sqlite|mysql|aws|parquet|yazl)|pg)/.test(path)));`;
  expect((await startNode(['--input-type=module', '--eval', script]).ended).stdout).toBe('[]\n');
});
