import { messageOf, usageError } from '../model/errors.js';
import { entities } from './libraries.js';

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

/**
 * A regex that finds every match. A string is read as Python reads it: `\w` and `\d` cover every script, and it may
 * use `(?P<name>…)` and a leading `(?i)`, `(?m)` or `(?s)`.
 */
export function globalRegex(pattern: RegExp | string): RegExp {
  const isText = typeof pattern === 'string';
  const [inline = '', flags = ''] = isText ? (/^\(\?([ims]+)\)/.exec(pattern) ?? []) : ['', pattern.flags];
  const source = isText ? fromPython(pattern.slice(inline.length)) : pattern.source;
  const allFlags = `${flags.replaceAll(/[gy]/g, '')}g`;
  // Without `u`, \p{Script=Han} silently matches the letter p; with it, harmless escapes such as \- are errors.
  const needsUnicode = /\\p\{/i.test(source);
  try {
    if (!/[uv]/.test(flags) && (isText || needsUnicode))
      return new RegExp(isText ? forAllScripts(source) : source, `${allFlags}u`);
  } catch (error) {
    if (needsUnicode) throw badRegex(error);
  }
  try {
    return new RegExp(source, allFlags);
  } catch (error) {
    throw badRegex(error);
  }
}

function fromPython(source: string): string {
  return source.replaceAll('(?P<', '(?<').replaceAll(/\(\?P=(\w+)\)/g, '\\k<$1>');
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

function badRegex(cause: unknown): Error {
  return usageError(messageOf(cause), { cause });
}

/**
 * What Scrapy's `re` gives: each match, or each group of each match if there are groups, or only the first match of
 * a group named `extract`.
 */
export function* matchesOf(regex: RegExp, text: string): Generator<string> {
  for (const match of text.matchAll(regex)) {
    if (match.groups !== undefined && 'extract' in match.groups) {
      if (match.groups.extract !== undefined) yield resultOf(match.groups.extract);
      return;
    }
    for (const part of match.length > 1 ? match.slice(1) : match) yield resultOf(part ?? '');
  }
}

function resultOf(match: string): string {
  // A match is a view of the whole text that was searched, and would keep it alive. Joining makes a copy.
  return ` ${decodeReferences(match)}`.slice(1);
}

/** As in Scrapy, `&lt;` and `&amp;` stay, so that matched markup is still the same markup. */
function decodeReferences(text: string): string {
  if (!text.includes('&')) return text;
  return text.replaceAll(/&(?!lt;|amp;)#?\w+;/g, (reference) => entities().decodeHTMLStrict(reference));
}
