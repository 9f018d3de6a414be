import { hash } from 'node:crypto';
import { posix } from 'node:path';
import { messageOf, PageError } from '../../src/index.js';
import type { MediaName, MediaOptions } from './types.js';

export const hashOf = (url: string): string => hash('sha1', url);

export const isDataUrl = (url: string): boolean => /^\s*data:/i.test(url);

export const fullPath = ({ hash, extension }: Pick<MediaName, 'hash' | 'extension'>): string =>
  `full/${hash}${extension}`;

export const thumbPath = (thumb: string, hash: string): string => `thumbs/${thumb}/${hash}.jpg`;

/** A URL as Scrapy hashes it: it escapes a few characters that the URL standard leaves alone. */
export function scrapySpelling(url: string): string {
  const path = isDataUrl(url) ? 0 : url.indexOf('/', 'https://'.length);
  return url.slice(0, path) + url.slice(path).replaceAll(/[ "<>[\\\]^`{|}]/g, encodeURIComponent);
}

/** Calls the user's `path` function. What it makes of crawled text may be anything, so a bad path fails one file. */
export function customPath(path: NonNullable<MediaOptions['path']>, name: MediaName): string {
  let given: unknown;
  try {
    given = path(name);
  } catch (error) {
    throw new PageError('bad-path', `the path function threw: ${messageOf(error)}`, { cause: error });
  }
  if (typeof given !== 'string') throw new PageError('bad-path', 'the path function must return a string');
  // What leads out on Windows is refused everywhere, so that a spider works alike on every system.
  const parts = given.split(/[/\\]/);
  const tidy = posix.join(...parts);
  const leadsOut = parts.includes('..') || parts[0] === '' || /^[a-z]:/i.test(tidy);
  if (leadsOut || ['', '.'].includes(parts.at(-1)!) || /[\0-\x1f]/.test(tidy)) {
    throw new PageError('bad-path', `${JSON.stringify(given)} is not the path of a file inside the store`);
  }
  return tidy;
}
