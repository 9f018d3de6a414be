// How well search() ranks: a manual is indexed as by `--markdown`, and the terms of its own back-of-book index are the
// queries. A page that the index gives for a term is right. The manuals are Debian's packages.
//   node bench/search-quality.mjs [--root DIR] [--misses] [postgresql] [python] [django] [sqlite]
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { parseArgs } from 'node:util';
import { pageOf, selector } from 'crawlpipe';
import { search, sqlite } from 'crawlpipe/pipelines';

const SPHINX = {
  entries: 'table.indextable td > ul > li',
  links: 'a',
  term: (text) => text.replace(/ \(.*|, \[\d.*/, ''),
};
const MANUALS = {
  postgresql: {
    folder: 'postgresql-doc-15/html',
    index: 'bookindex.html',
    entries: '.indexdiv > dl > dt',
    links: 'a.indexterm',
    term: (text) => text.replace(/,(?: .*)?$/, ''),
  },
  python: { folder: 'python3.11/html', index: 'genindex-all.html', ...SPHINX },
  django: { folder: 'python-django-doc/html', index: 'genindex.html', ...SPHINX },
  sqlite: {
    folder: 'sqlite3',
    index: 'keyword_index.html',
    entries: 'ul.lessindent li',
    links: 'a',
    term: (text) => text,
  },
};
const MOST_QUERIES = 1500;
const SITE = 'https://manual.example/';

const options = { root: { type: 'string', default: '/usr/share/doc' }, misses: { type: 'boolean' } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });

function* pagesIn(folder) {
  for (const name of readdirSync(folder, { recursive: true }).filter((each) => /^[^_]+.*\.html$/.test(each))) {
    const page = pageOf({
      url: SITE + name,
      body: readFileSync(join(folder, name)),
      headers: { 'content-type': 'text/html' },
    });
    yield { url: page.url, title: page.text('title'), markdown: page.markdown() };
  }
}

function queriesOf({ index, entries, links, term }, folder) {
  const rightPages = new Map();
  for (const entry of selector(readFileSync(join(folder, index), 'utf8'), { url: SITE }).css(entries)) {
    const query = term(entry.xpath('(a | text())[normalize-space()]').text() ?? '');
    const urls = entry.urls(links).map((url) => url.split('#')[0]);
    if (/\p{L}/u.test(query) && urls.length > 0) rightPages.set(query, [...(rightPages.get(query) ?? []), ...urls]);
  }
  return [...rightPages].filter((_, at) => at % Math.ceil(rightPages.size / MOST_QUERIES) === 0);
}

console.log('| Manual | Queries | First | In the top ten | CPU ms a query |\n|---|---|---|---|---|');
for (const name of positionals.length > 0 ? positionals : ['postgresql']) {
  const folder = join(values.root, MANUALS[name].folder);
  const scratch = mkdtempSync(join(tmpdir(), 'crawlpipe-bench-'));
  try {
    const file = join(scratch, 'manual.sqlite');
    await pipeline(Readable.from(pagesIn(folder)), sqlite(file));
    const queries = queriesOf(MANUALS[name], folder);
    const before = process.cpuUsage();
    const places = [];
    for (const [query, right] of queries) {
      const hits = await search(file, query);
      places.push(hits.findIndex(({ url }) => right.includes(url)));
      if (values.misses && places.at(-1) !== 0)
        console.error(places.at(-1), query, right[0], hits[0]?.url, hits.length);
    }
    const { user, system } = process.cpuUsage(before);
    const share = (test) => `${((100 * places.filter(test).length) / places.length).toFixed(1)}%`;
    const ms = ((user + system) / 1000 / places.length).toFixed(1);
    console.log(`| ${name} | ${places.length} | ${share((at) => at === 0)} | ${share((at) => at >= 0)} | ${ms} |`);
  } finally {
    rmSync(scratch, { recursive: true });
  }
}
