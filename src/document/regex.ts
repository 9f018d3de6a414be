import { messageOf, usageError } from '../model/errors.js';
import { entities } from './libraries.js';
import { pythonRegex } from './python-regex.js';

/** A regex that finds every match. A string is read as Python reads it. */
export function globalRegex(pattern: RegExp | string): RegExp {
  try {
    if (typeof pattern === 'string') return pythonRegex(pattern);
    // Without `u`, \p{Script=Han} silently matches the letter p.
    const unicode = /\\p\{/i.test(pattern.source) && !/[uv]/.test(pattern.flags) ? 'u' : '';
    return new RegExp(pattern.source, `${pattern.flags.replaceAll(/[gy]/g, '')}g${unicode}`);
  } catch (cause) {
    // The engine's message quotes the translated pattern, which the user never wrote.
    const reason = messageOf(cause).split(': ').at(-1);
    throw usageError(`Invalid regular expression ${String(pattern)}: ${reason}.`, { cause });
  }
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
