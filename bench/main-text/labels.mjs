// Labelled pages: JSON lines of { url, html } with the true `text`, or with phrases that it has (`with`) and lacks (`without`).
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliDecompressSync } from 'node:zlib';

const GRAM = 4;
const CJK = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}`;
const WORD = new RegExp(String.raw`[${CJK}]|[[\p{L}\p{N}\p{M}]--[${CJK}]]+`, 'gv');

const wordsOf = (text) => text.normalize('NFKC').toLowerCase().match(WORD) ?? [];
const gramsOf = (words) => words.slice(GRAM - 1).map((_, start) => words.slice(start, start + GRAM).join(' '));

/** Counts some values. `take` uses one up, and says whether one was left. */
function stockOf(values) {
  const left = new Map();
  for (const value of values) left.set(value, (left.get(value) ?? 0) + 1);
  return {
    has: (value) => left.has(value),
    take: (value) => left.get(value) > 0 && !!left.set(value, left.get(value) - 1),
  };
}

/** The pages of each SET.jsonl.br in a folder. All pages of a site get the same `isHeldOut` (a quarter are) and `fold`. */
export function readPages(folder) {
  return readdirSync(folder).flatMap((file) => {
    const lines = brotliDecompressSync(readFileSync(join(folder, file)))
      .toString()
      .trim()
      .split('\n');
    return lines.map((line) => {
      const page = JSON.parse(line);
      const labels = (URL.parse(page.url)?.hostname ?? page.id).replace(/^www\./, '').split('.');
      const site = labels.slice(/^(?:com|co|gov|org|net|edu)$/.test(labels.at(-2)) ? -3 : -2).join('.');
      const [first, second] = createHash('md5').update(site).digest();
      return { ...page, set: file.split('.')[0], isHeldOut: first % 4 === 0, fold: second % 4 };
    });
  });
}

/** The F1 of two texts' word 4-grams. */
export function overlap(truth, found) {
  const [wanted, given] = [truth, found].map((text) => gramsOf(wordsOf(text)));
  return (2 * given.filter(stockOf(wanted).take).length) / (wanted.length + given.length || 1);
}

/** For each of a page's blocks, the share of it that is true text; NaN if the labels do not say. */
export function labelsOf(page, texts) {
  if (page.text === undefined) {
    const has = (text, phrases) =>
      phrases.some((phrase) => text.replaceAll(/\s/g, '').includes(phrase.replaceAll(/\s/g, '')));
    return texts.map((text) => (has(text, page.with) ? 1 : has(text, page.without) ? 0 : Number.NaN));
  }
  const grams = stockOf(gramsOf(wordsOf(page.text)));
  const lines = stockOf(page.text.split('\n').map((line) => wordsOf(line).join(' ')));
  const blocks = texts.map(wordsOf);
  // A block of under four words is known by the 4-grams that it forms with its neighbours.
  const covered = new Uint8Array(blocks.flat().length);
  gramsOf(blocks.flat()).forEach((gram, at) => grams.has(gram) && covered.fill(1, at, at + GRAM));
  let end = 0;
  const shares = blocks.map((words) => {
    const share = covered.subarray(end, (end += words.length)).reduce((sum, bit) => sum + bit, 0) / words.length;
    return words.length === 0 ? 0 : lines.has(words.join(' ')) ? 1 : share;
  });
  // Of a text that the page has twice, the copy amid other true text is the true one.
  const amounts = shares.map((share, at) => share * Math.min(blocks[at].length, 30));
  const support = amounts.map((_, at) => amounts.slice(Math.max(0, at - 5), at + 6).reduce((a, b) => a + b));
  for (const at of [...blocks.keys()].sort((a, b) => support[b] - support[a])) {
    const [own, line] = [gramsOf(blocks[at]), blocks[at].join(' ')];
    if (own.length > 0) shares[at] = own.filter(grams.take).length / own.length;
    else if (lines.has(line) && !lines.take(line)) shares[at] = 0;
  }
  return shares;
}
