import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { parseLines, startCommand } from '../support/command.js';
import { scratch } from '../support/scratch.js';

const INDEX = new URL('../../dist/src/index.js', import.meta.url).href;

/** A folder with a spider file, in which `crawlpipe crawl spider.mjs --job job` is run. */
export function project(fields: string) {
  const path = scratch();
  const setSpider = (text: string) =>
    writeFileSync(
      path('spider.mjs'),
      `import { defineSpider } from '${INDEX}';\nexport default defineSpider({ ${text} });`,
    );
  setSpider(fields);
  const start = (...args: string[]) => startCommand(['crawl', 'spider.mjs', '--job', 'job', ...args], { cwd: path() });
  return {
    path,
    setSpider,
    start,
    run: (...args: string[]) => start(...args).ended,
    rows: (file = 'out.jsonl') => (existsSync(path(file)) ? parseLines(readFileSync(path(file), 'utf8')) : []),
  };
}

/** The fields of a spider that follows every link, and gives each page's title after running `first`. */
export const titlesFrom = (url: string, first = '') =>
  `startUrls: ['${url}'], rules: [{ callback: 'parse', follow: true }],
   async parse(page) { ${first}; return { title: page.text('title') }; }`;
