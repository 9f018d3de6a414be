import QuickLRU from 'quick-lru';
import { globalRegex } from '../regex.js';

const WORD = String.raw`\p{L}\p{N}_`;
/** Python's classes cover every script, where JavaScript's cover ASCII. */
const IN_BRACKETS: Readonly<Record<string, string>> = { w: WORD, d: String.raw`\p{Nd}`, D: String.raw`\P{Nd}` };
const OUTSIDE_BRACKETS: Readonly<Record<string, string>> = {
  ...IN_BRACKETS,
  w: `[${WORD}]`,
  W: `[^${WORD}]`,
  b: `(?:(?<=[${WORD}])(?![${WORD}])|(?<![${WORD}])(?=[${WORD}]))`,
  A: '(?<![^])',
  Z: '(?![^])',
};

const patterns = new QuickLRU<string, RegExp>({ maxSize: 200 });

/** A global regex for a pattern of `re:test()`, which matches what it matches in Scrapy. */
export function patternOf(source: string, flags: string): RegExp {
  const key = `${flags.includes('i') ? 'i' : '-'}${source}`;
  let pattern = patterns.get(key);
  if (pattern !== undefined) return pattern;
  try {
    pattern = globalRegex(forAllScripts(source));
  } catch {
    // Unicode mode refuses some loose syntax, such as a lone brace. A real fault is reported as it was written.
    pattern = globalRegex(source);
  }
  if (flags.includes('i') && !pattern.ignoreCase) pattern = new RegExp(pattern, `${pattern.flags}i`);
  patterns.set(key, pattern);
  return pattern;
}

function forAllScripts(source: string): string {
  let isInBrackets = false;
  return source.replaceAll(/\\(.)|[[\]]/g, (token, escaped: string | undefined) => {
    if (escaped === undefined) isInBrackets = token === '[';
    // Unicode mode allows no needless escapes, such as \- or \:.
    else if (/[ -/:-@_`~]/.test(escaped)) return `\\x${escaped.charCodeAt(0).toString(16)}`;
    return (isInBrackets ? IN_BRACKETS : OUTSIDE_BRACKETS)[escaped ?? ''] ?? token;
  });
}
