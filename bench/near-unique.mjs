// The error rates of nearUnique(), on the main texts of a folder of saved pages, such as a manual or news.
// Copies and template pages are made from those texts, with a fixed seed.
//   node bench/near-unique.mjs [FOLDER_OF_PAGES]
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { pageOf } from 'crawlpipe';
import { nearUnique } from 'crawlpipe/pipelines';

const folder = process.argv[2] ?? '/usr/share/doc/postgresql-doc-15/html';
let seed = 1;
const random = () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
const madeUp = (count) => Array.from({ length: Math.round(count) }, () => `w${Math.floor(random() * 1e6)}`);

const texts = readdirSync(folder)
  .filter((name) => name.endsWith('.html'))
  .map((name) =>
    pageOf({
      url: 'https://example.com/',
      headers: { 'content-type': 'text/html' },
      body: readFileSync(join(folder, name)),
    }),
  )
  .map((page) => page.article().text.match(/\p{sc=Han}|[\p{L}\p{N}]+/gu) ?? [])
  .filter((words) => words.length >= 200)
  .map((words) => words.slice(0, 1000));

/** The share of `later` that is dropped, coming after `earlier`. */
async function dropped(earlier, later) {
  const items = [...earlier, ...later].map((words, at) => ({ text: words.join(' '), isLater: at >= earlier.length }));
  const kept = await Readable.from(items).pipe(nearUnique('text')).toArray();
  return `${(100 * (1 - kept.filter(({ isLater }) => isLater).length / later.length)).toFixed(1)}%`;
}

const edited = (share) => (words) => {
  const step = Math.round(1 / share);
  return words.map((word, at) => (at % step === step >> 1 ? madeUp(1)[0] : word));
};
const framed = (share) => (words) => [
  ...madeUp((words.length * share) / 2),
  ...words,
  ...madeUp((words.length * share) / 2),
];
const COPIES = {
  'a copy with 1% of its words changed': edited(0.01),
  'a copy with 2% changed': edited(0.02),
  'a copy with 10% added around it': framed(0.1),
  'a copy with 1% changed and 5% added': (words) => framed(0.05)(edited(0.01)(words)),
  'a text with 10% of its words changed': edited(0.1),
};

console.log(`| Item (${texts.length} of each) | Dropped |\n|---|---|`);
console.log(`| the pages themselves | ${await dropped([], texts)} |`);
for (const [label, change] of Object.entries(COPIES))
  console.log(`| ${label} | ${await dropped(texts, texts.map(change))} |`);
for (const share of [0.5, 0.7, 0.8, 0.85, 0.9]) {
  const template = madeUp(500 * share);
  const pages = texts.map(() => [...template, ...madeUp(500 * (1 - share))]);
  console.log(`| pages that are ${share * 100}% one template | ${await dropped([], pages)} |`);
}
