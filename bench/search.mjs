// Times search() on made-up pages whose words have the skewed frequencies of real text. A third are in Chinese.
//   node bench/search.mjs [--quick] [--keep FILE]
import { existsSync, mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { parseArgs } from 'node:util';
import { search, sqlite } from 'crawlpipe/pipelines';

const { values } = parseArgs({ options: { quick: { type: 'boolean' }, keep: { type: 'string' } } });
const PAGES = values.quick ? 5000 : 100_000;
const WORDS_A_PAGE = 300;
const VOCABULARY = 50_000;

let seed = 1;
const random = () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
const vocabulary = (commonest, invent) => Array.from({ length: VOCABULARY }, (_, rank) => commonest[rank] ?? invent());
const letters = (count, first, range) =>
  String.fromCodePoint(...Array.from({ length: count }, () => first + Math.floor(random() * range)));

const english = vocabulary('the of and page data system user file'.split(' '), () => letters(7, 0x61, 26));
const chinese = vocabulary('的 系统 文件 用户 是 数据'.split(' '), () => letters(2, 0x4e00, 3000));
/** Zipf's law: the word of rank n comes about 1/n as often as the first. */
const textOf = (words, count) =>
  Array.from({ length: count }, () => words[Math.floor(VOCABULARY ** random()) - 1]).join(words === english ? ' ' : '');

function* pages() {
  for (let number = 0; number < PAGES; number++) {
    const words = number % 3 === 0 ? chinese : english;
    yield { url: `https://site.example/${number}`, title: textOf(words, 6), text: textOf(words, WORDS_A_PAGE) };
  }
}

const QUERIES = {
  'a rare word': english[20_000],
  'a word on one page in twelve': english[220],
  'a word on every English page': 'the',
  'two very common words': 'page data',
  'four very common words': 'page data system user',
  'a question': `what is the ${english[40]} of a file`,
  'two common words joined by a hyphen': 'page-data',
  'the commonest Chinese character': '的',
  'the commonest Chinese word': '系统',
  'two common Chinese words, unspaced': '文件系统',
  'no match': 'absent',
};

const folder = mkdtempSync(join(tmpdir(), 'crawlpipe-bench-'));
const file = values.keep ?? join(folder, 'site.sqlite');
try {
  if (!existsSync(file)) {
    const start = performance.now();
    await pipeline(Readable.from(pages()), sqlite(file));
    const rate = Math.round(PAGES / ((performance.now() - start) / 1000));
    console.log(
      `${PAGES} pages of ${WORDS_A_PAGE} words: ${rate} stored a second, ${Math.round(statSync(file).size / 1e6)} MB.\n`,
    );
  }
  console.log('| Query | Hits | Median ms | CPU ms |\n|---|---|---|---|');
  for (const [label, query] of Object.entries(QUERIES)) {
    const hits = await search(file, query);
    const before = process.cpuUsage();
    const times = [];
    for (let round = 0; round < 7; round++) {
      const start = performance.now();
      await search(file, query);
      times.push(performance.now() - start);
    }
    const { user, system } = process.cpuUsage(before);
    const median = times.toSorted((a, b) => a - b)[times.length >> 1];
    console.log(
      `| ${label} | ${hits.length} | ${median.toFixed(1)} | ${((user + system) / 1000 / times.length).toFixed(1)} |`,
    );
  }
} finally {
  rmSync(folder, { recursive: true });
}
