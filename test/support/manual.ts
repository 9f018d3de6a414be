import { readdirSync, readFileSync } from 'node:fs';

const docs = readdirSync('docs', { recursive: true, encoding: 'utf8' }).map((name) => `docs/${name}`);

/** The text of each page of the manual, by its path. */
export const manual = new Map(
  ['README.md', ...docs].filter((file) => file.endsWith('.md')).map((file) => [file, readFileSync(file, 'utf8')]),
);

/** The fenced blocks of a page, in order. */
export const blocksOf = (text: string) =>
  [...text.matchAll(/^```(\w*)\n(.*?)^```/gms)].map(({ 1: language, 2: code, index }) => ({
    language,
    code,
    line: text.slice(0, index).split('\n').length,
  }));
