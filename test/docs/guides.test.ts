import { execFile } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { promisify } from 'node:util';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { demo, folder, install } from '../cli/support.js';
import { CLI, command, parseLines } from '../support/command.js';
import { blocksOf, manual } from '../support/manual.js';

const DEMO = 'http://127.0.0.1:8780/';
const NPX = `npx() { shift; "${process.execPath}" "${CLI}" "$@"; }`;

/**
 * Follows a guide in a new project: saves each block that starts with a file's name, and runs each `sh` block.
 * A block that needs a server other than the demo, or never ends, is marked `shell` and only has its flags checked.
 */
async function follow(guide: string) {
  const url = await demo();
  const project = folder();
  const { cwd, path, text } = project;
  await command(['new', '.'], { cwd });
  install(cwd);
  writeFileSync(path('spiders/blog.ts'), text('spiders/blog.ts').replace(DEMO, url));
  writeFileSync(path('package.json'), text('package.json').replace('"crawlpipe crawl', `"node ${CLI} crawl`));

  const env = { ...process.env, CI: undefined, PATH: `${resolve('node_modules/.bin')}:${process.env.PATH}` };
  const blocks = blocksOf(manual.get(`docs/guides/${guide}.md`).replaceAll(DEMO, url));
  const printed: string[] = [];
  for (const { language, code } of blocks) {
    const file = /^\/\/ (\S+\.ts)\n/.exec(code)?.[1];
    if (file !== undefined) writeFileSync(path(file), code);
    if (language === 'sh')
      printed.push((await promisify(execFile)('bash', ['-ec', `${NPX}\n${code}`], { cwd, env })).stdout);
  }
  const gzipped = (start: string) => {
    const name = readdirSync(path('output')).find((one) => one.startsWith(start) && one.endsWith('.jsonl.gz'));
    return parseLines(gunzipSync(readFileSync(path('output', name))).toString());
  };
  return { ...project, blocks, printed, gzipped };
}

test('an API', async () => {
  const { text, lines } = await follow('api');
  expect(text('output/latest.csv')).toMatch(/url,id,title,published\r?\n.*,1,Sowing tomatoes indoors,2024-/);
  expect(lines('output/api.jsonl')).toHaveLength(24);
});

test('a login', async () => {
  expect((await follow('login')).lines('output/events.jsonl')).toHaveLength(2);
});

test('a news corpus', async () => {
  const { printed, lines, gzipped } = await follow('news-corpus');
  expect(parseLines(printed[0])).toHaveLength(3);
  expect(gzipped('news-')).toHaveLength(24);
  expect(printed[2]).toMatch(/Sowing tomatoes indoors[^]*阳台上的小白菜/);
  expect(lines('output/tags.jsonl').filter(({ tags }) => tags.length > 0)).toHaveLength(24);
  expect(lines('output/fresh.jsonl')).toHaveLength(24);
});

test('a price monitor', async () => {
  const { blocks, lines } = await follow('price-monitor');
  const shown = parseLines(blocks.find(({ language }) => language === 'json').code);
  expect(lines('output/changes.jsonl').slice(6)).toEqual(shown);
});

test('a large crawl', async () => {
  const { printed, gzipped } = await follow('large-crawl');
  expect(gzipped('large-')).toHaveLength(24);
  expect(printed[1]).toMatch(/finished/i);
});

test('deploying', async () => {
  const { printed, path } = await follow('deploying');
  expect(readdirSync(path('output'))).toContainEqual(expect.stringMatching(/^blog-.*\.jsonl$/));
  expect(JSON.parse(printed[1])).toMatchObject({ finished: true, lastProgressAt: expect.anything() });
});

test('testing', async () => {
  expect((await follow('testing')).printed[1]).toMatch(/Tests.*3 passed/);
});
