const LETTERS = String.raw`\p{L}\p{N}_`;
const WORD = `[${LETTERS}]`;
const BOUNDARY = `(?:(?<=${WORD})(?!${WORD})|(?<!${WORD})(?=${WORD}))`;

/** Python's classes cover every script, where JavaScript's cover ASCII. */
const CLASSES: Readonly<Record<string, string>> = {
  '\\w': LETTERS,
  '\\d': String.raw`\p{Nd}`,
  '\\D': String.raw`\P{Nd}`,
};
/** For Python only `\n` ends a line, and `$` also matches before a last one. */
const PLAIN: Readonly<Record<string, string>> = {
  '\\w': WORD,
  '\\W': `[^${LETTERS}]`,
  '\\b': BOUNDARY,
  '\\B': `(?!${BOUNDARY})`,
  '\\A': '^',
  '\\Z': '$',
  '(?P<': '(?<',
  '.': String.raw`[^\n]`,
  $: String.raw`(?=\n?$)`,
};
const MULTILINE = { '^': String.raw`(?<![^\n])`, $: String.raw`(?![^\n])` };
const DOT_ALL = { '.': '.' };

const ESCAPE = String.raw`\\(?:[pPu]\{[^}]*\}|x\w{2}|u\w{4}|U\w{8}|0[0-7]{0,2}|[0-7]{3}|.)`;
/** A `]` that comes first in brackets is one of their characters. */
const BRACKETS = String.raw`\[(?:\^|(?!\^))(?:\\.|[^\\])(?:\\.|[^\\\]])*\]`;
const TOKEN = new RegExp(String.raw`${ESCAPE}|${BRACKETS}|\(\?P(?:<|=\w+\))|\{(?:\d+|\d*,\d*)\}|[.^$\]{}]`, 'gsu');
const MEMBER = new RegExp(`(${ESCAPE}|.)(?:-(${ESCAPE}|.))?`, 'gsu');

/**
 * A global regex that matches what `pattern` matches in Python. JavaScript's `\p{…}` and `(?<name>…)` pass through.
 * It must not have the flag `v`: with that, Node 20 finds no match for `(?:[^a]b)+` in `cb`.
 */
export function pythonRegex(pattern: string): RegExp {
  const [inline = '', flags = ''] = /^\(\?([imsu]+)\)/.exec(pattern) ?? [];
  const meanings: typeof PLAIN = {
    ...PLAIN,
    ...(flags.includes('m') && MULTILINE),
    ...(flags.includes('s') && DOT_ALL),
  };
  const source = pattern.slice(inline.length).replaceAll(TOKEN, (token) => meanings[token] ?? translate(token));
  return new RegExp(source, flags.includes('i') ? 'gisu' : 'gsu');
}

function translate(token: string): string {
  if (token === '^') return token;
  if (token.startsWith('(?P=')) return `\\k<${token.slice(4, -1)}>`;
  if (token.length > 1 && token.startsWith('{')) return token.replace('{,', '{0,');
  return token.startsWith('[') ? brackets(token) : character(token);
}

function brackets(token: string): string {
  const opening = token.startsWith('[^') ? '[^' : '[';
  const members = token.slice(opening.length, -1).replaceAll(MEMBER, member);
  if (!members.includes('\\W')) return `${opening}${members}]`;
  // A negated class cannot stand inside brackets, so this says which characters they lack.
  const lacking = `(?![${members.replaceAll('\\W', '')}])${WORD}`;
  return opening === '[^' ? `(?:${lacking})` : `(?:(?!${lacking}).)`;
}

function member(_: string, from: string, to: string | undefined): string {
  if (to === undefined) return character(from);
  const isRange = ![from, to].some((end) => /^\\[wdsp]/i.test(end));
  return character(from) + (isRange ? '-' : '\\-') + character(to);
}

/** The flag `u` allows no needless or octal escapes, so signs are written by number. */
function character(token: string): string {
  if (token.startsWith('\\U')) return `\\u{${token.slice(2)}}`;
  if (/^\\(?:0|[0-7]{3})/.test(token)) return `\\u{${Number.parseInt(token.slice(1), 8).toString(16)}}`;
  const sign = /^\\?([^a-zA-Z\d])$/u.exec(token)?.[1];
  return sign === undefined ? (CLASSES[token] ?? token) : `\\u{${sign.codePointAt(0)!.toString(16)}}`;
}
