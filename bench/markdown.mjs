// CPU time of page.markdown() on a folder of saved pages, such as the `files` of npm's htmlparser-benchmark.
// Usage: node bench/markdown.mjs [--quick] [FOLDER_OF_PAGES...]
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { buildTree } from '../dist/src/document/build.js';
import { Document } from '../dist/src/document/document.js';
import { markdownOf } from '../dist/src/document/markdown.js';

const { values, positionals } = parseArgs({ options: { quick: { type: 'boolean' } }, allowPositionals: true });

console.log('| Pages from | Pages | CPU ms a page, parsing included | Pages a second | Under 300 characters |');
console.log('| --- | --- | --- | --- | --- |');
for (const folder of positionals.length > 0 ? positionals : ['/usr/share/doc/postgresql-doc-15/html']) {
  const names = readdirSync(folder).filter((name, index) => name.endsWith('.html') && !(values.quick && index % 8));
  const bodies = names.map((name) => readFileSync(join(folder, name)));
  const before = process.cpuUsage();
  const texts = bodies.map((body) =>
    markdownOf(new Document(buildTree(body, 'utf-8', 'html'), body, { url: 'https://example.com/a/b' })),
  );
  const { user, system } = process.cpuUsage(before);
  const ms = (user + system) / 1000 / names.length;
  const short = texts.filter((text) => text.length < 300).length;
  console.log(`| ${folder} | ${names.length} | ${ms.toFixed(1)} | ${(1000 / ms).toFixed(0)} | ${short} |`);
}
