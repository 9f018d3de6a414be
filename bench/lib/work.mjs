import { open } from 'node:fs/promises';

/** Parsers disagree on the white space around a text, and on little else. */
const textOf = ({ title, h2 }) => JSON.stringify([title ?? '', ...h2].map((text) => text.replaceAll(/\s/g, '')));

/**
 * Reads a crawler's output and checks that it has the same pages under every prefix, each of them once.
 * Returns the texts of the pages, by path.
 */
export async function readWork(file, prefixes) {
  const texts = new Map();
  const urls = new Set();
  for await (const line of (await open(file)).readLines()) {
    const item = JSON.parse(line);
    const path = /^http:\/\/127[\d.:]+\/m\d+\/(.*)/.exec(item.url)?.[1];
    if (path === undefined) throw new Error(`${file} has a page from outside the site: ${item.url}`);
    if (urls.has(item.url)) throw new Error(`${file} has ${item.url} twice.`);
    urls.add(item.url);
    const text = textOf(item);
    if ((texts.get(path) ?? text) !== text)
      throw new Error(`${file} has other texts for ${item.url} than for its copy.`);
    texts.set(path, text);
  }
  if (urls.size === 0 || urls.size !== texts.size * prefixes) {
    throw new Error(`${file} has ${urls.size} pages, not ${texts.size} under each of ${prefixes} prefixes.`);
  }
  return texts;
}

/** Throws unless two crawlers found the same pages. Returns the paths of those whose texts differ. */
export function compareWork(one, other) {
  const paths = [...new Set([...one.texts.keys(), ...other.texts.keys()])];
  const odd = paths.filter((path) => one.texts.has(path) !== other.texts.has(path));
  if (odd.length > 0) {
    throw new Error(`Only one of ${one.crawler} and ${other.crawler} found ${odd.length} pages, such as ${odd[0]}.`);
  }
  return paths.filter((path) => one.texts.get(path) !== other.texts.get(path));
}
