// Compares xpath() with Scrapy's selectors on real pages, and exits with 1 if any result differs.
// Needs Debian's python3-parsel, python3.11-doc, postgresql-doc-15 and debian-reference-zh-cn.
// Usage: node bench/parsel.mjs [--quick] [FOLDER_OF_PAGES...]
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { unescape } from 'node:querystring';
import { parseArgs } from 'node:util';
import { selector } from '../dist/src/index.js';

const DEBIAN_FOLDERS = [
  '/usr/share/doc/python3.11/html/library',
  '/usr/share/doc/postgresql-doc-15/html',
  '/usr/share/debian-reference',
];
const PARSEL = `
import json, sys, parsel
job = json.load(sys.stdin)
page = parsel.Selector(job["html"])
shape = [[node.tag, len(node.attrib), len(list(node.iterchildren("*")))] for node in page.root.iter("*")]
json.dump({"shape": shape, "answers": [page.xpath(query).getall() for query in job["queries"]]}, sys.stdout)`;

const { values, positionals } = parseArgs({ options: { quick: { type: 'boolean' } }, allowPositionals: true });
const queries = readFileSync(new URL('parsel-queries.txt', import.meta.url), 'utf8')
  .trim()
  .split('\n');

function pagesIn(folder) {
  const names = readdirSync(folder).filter((name) => name.endsWith('.html'));
  const every = Math.ceil(names.length / (values.quick ? 3 : 15));
  return names.filter((_, index) => index % every === 0).map((name) => join(folder, name));
}

function parselResults(html) {
  const input = JSON.stringify({ html, queries });
  return JSON.parse(execFileSync('/usr/bin/python3', ['-c', PARSEL], { input, maxBuffer: 2 ** 30 }));
}

/** Each element's name, attribute count and child count, found without XPath. */
function shapeOf(page) {
  return page
    .css('*')
    .map((node) => [/[^<\s>]+/.exec(node.get())[0], Object.keys(node.attrs()).length, node.css(':scope > *').length]);
}

/** libxml2 trims and percent-encodes the URLs in an element as it writes it out, and get() does not. */
function isSame(ours, theirs) {
  const plain = (markup) => unescape(markup).replaceAll(/="\s+/g, '="');
  return ours === theirs || (ours?.startsWith('<') && theirs !== undefined && plain(ours) === plain(theirs));
}

const answered = new Set();
console.log(
  '| Pages from | Pages with the same tree | Comparisons | Results | Differences |\n| --- | --- | --- | --- | --- |',
);
for (const folder of positionals.length > 0 ? positionals : DEBIAN_FOLDERS) {
  const files = pagesIn(folder);
  let [pages, results, differences] = [0, 0, 0];
  for (const file of files) {
    // libxml2 repairs markup in its own way. Both sides get the repaired page, so that only XPath is compared.
    const html = selector(readFileSync(file, 'utf8')).get();
    const page = selector(html);
    const { shape, answers } = parselResults(html);
    // Some trees, such as a link within a link, it rebuilds even so.
    if (JSON.stringify(shape) !== JSON.stringify(shapeOf(page))) continue;
    pages++;
    for (const [index, theirs] of answers.entries()) {
      const ours = page.xpath(queries[index]).getAll();
      results += theirs.length;
      if (theirs.length > 0) answered.add(index);
      const at = (ours.length > theirs.length ? ours : theirs).findIndex(
        (_, place) => !isSame(ours[place], theirs[place]),
      );
      if (at < 0) continue;
      differences++;
      process.exitCode = 1;
      const shown = (list) => JSON.stringify(list[at]?.slice(0, 100));
      console.error(`${file}: ${queries[index]}, result ${at + 1}: ${shown(ours)}, but parsel has ${shown(theirs)}`);
    }
  }
  console.log(`| ${folder} | ${pages} of ${files.length} | ${pages * queries.length} | ${results} | ${differences} |`);
}
console.log(`\n${queries.length} queries, of which ${answered.size} had results on some page.`);
