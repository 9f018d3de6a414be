// CPU time of page.markdown() and page.article() on folders of saved pages, parsing included. With --beside, another
// built copy of crawlpipe is measured in the same run.
//   node bench/markdown.mjs [--quick] [--beside OTHER_PROJECT] [FOLDER_OF_PAGES...]
import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { pageOf } from 'crawlpipe';

const options = { quick: { type: 'boolean' }, beside: { type: 'string' } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const CALLS = { 'markdown()': (saved) => pageOf(saved).markdown(), 'article()': (saved) => pageOf(saved).article() };
if (values.beside !== undefined) {
  const other = await import(pathToFileURL(resolve(values.beside, 'dist/src/index.js')).href);
  CALLS['markdown() of the other copy'] = (saved) => other.pageOf(saved).markdown();
}

console.log('| Pages from | Pages | Call | CPU ms a page | Pages a second |\n|---|---|---|---|---|');
for (const folder of positionals.length > 0 ? positionals : ['/usr/share/doc/postgresql-doc-15/html']) {
  const names = readdirSync(folder).filter((name, index) => name.endsWith('.html') && !(values.quick && index % 8));
  const pages = names.map((name) => ({
    url: `https://example.com/${name}`,
    headers: { 'content-type': 'text/html' },
    body: readFileSync(join(folder, name)),
  }));
  for (const [label, call] of Object.entries(CALLS)) {
    // The first round is for the compiler.
    for (const page of pages) call(page);
    const before = process.cpuUsage();
    for (const page of pages) call(page);
    const { user, system } = process.cpuUsage(before);
    const ms = (user + system) / 1000 / pages.length;
    console.log(`| ${folder} | ${pages.length} | ${label} | ${ms.toFixed(2)} | ${(1000 / ms).toFixed(0)} |`);
  }
}
