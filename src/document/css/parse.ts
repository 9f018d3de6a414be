import { isTraversal, parse, type Selector as Token } from 'css-what';
import { type CrawlError, messageOf, usageError } from '../../model/errors.js';

/** A fault in a selector. `culprit` is the text at which it lies; without one, the selector ended too soon. */
export class SelectorFault extends Error {
  readonly culprit: string | undefined;

  constructor(message: string, culprit?: string) {
    super(message);
    this.culprit = culprit;
  }
}

/** Where any character may stand: after a backslash, in quotes, in brackets, and in the text of `:contains()`. */
const LITERAL = /\\[^]|"(?:\\[^]|[^"\\])*"|'(?:\\[^]|[^'\\])*'|\[[^\]"']*\]|contains\([^)"']*\)|\/\*[^]*?\*\//g;

/** The selectors of a group, each as its tokens. */
export function parseGroup(query: string): Token[][] {
  const group = parse(query);
  // css-what would take whatever follows such a sign for the start of its name.
  const nameless = /[.#](?![\w\\-]|[^\0-\x7f])[^]*/.exec(
    query.replaceAll(LITERAL, (literal) => '_'.repeat(literal.length)),
  );
  if (nameless !== null) throw new SelectorFault('a name is missing', query.slice(nameless.index));
  if (group.length === 0) throw new SelectorFault('it is empty');
  if (group.some((tokens) => isTraversal(tokens.at(-1)!))) throw new SelectorFault('nothing follows the combinator');
  return group;
}

/** An error that shows the selector, with a mark under the fault. */
export function badSelector(query: string, cause: unknown): CrawlError {
  const message = messageOf(cause).replace(/\.$/, '');
  // css-what ends its messages with the part that it could not read.
  const unread = /^(?:Unmatched selector: |Expected name, found )([^]*)$/.exec(message)?.[1];
  const culprit = cause instanceof SelectorFault ? cause.culprit : /:[\w-]+/.exec(message)?.[0];
  let at = query.length;
  if (unread !== undefined) at -= unread.length;
  else if (culprit !== undefined) at = Math.max(0, query.toLowerCase().indexOf(culprit.toLowerCase()));
  else at = Math.min(at, faultByPrefix(query, message));

  const reason = unread === undefined ? message : unread === '' ? 'a name is missing' : `unexpected "${unread[0]}"`;
  const picture = `  ${query.replaceAll(/\s/g, ' ')}\n  ${' '.repeat(at)}^`;
  return usageError(`Bad CSS selector at character ${at + 1}: ${reason}.\n${picture}${hintFor(query, message, at)}`, {
    cause,
  });
}

function hintFor(query: string, message: string, at: number): string {
  if (/^\(*\.{0,2}\//.test(query)) return '\nThis looks like XPath: give it to xpath().';
  const [, prefix] = /(?:^|[\s>+~,(])([a-z][\w-]*)$/i.exec(query.slice(0, at)) ?? [];
  const [, name] = /^:([\w-]+)(?![\w(-])/.exec(query.slice(at)) ?? [];
  const isPrefixed = prefix !== undefined && name !== undefined && message.includes('pseudo-class');
  return isPrefixed ? `\nIf this is an XML name, write ${prefix}|${name}.` : '';
}

/** The parser names no place for some faults. They lie just after the longest start of the selector that it accepts. */
function faultByPrefix(query: string, message: string): number {
  if (message.startsWith('nothing follows')) return query.length;
  for (let length = Math.min(query.length - 1, 1000); length > 0; length--) {
    try {
      parse(query.slice(0, length));
      return length;
    } catch {
      // This start is faulty too.
    }
  }
  return 0;
}
