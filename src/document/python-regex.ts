const WORD = String.raw`[\p{L}\p{N}_]`;
const BOUNDARY = `(?:(?<=${WORD})(?!${WORD})|(?<!${WORD})(?=${WORD}))`;

/** Python's classes cover every script, where JavaScript's cover ASCII. */
const CLASSES: Readonly<Record<string, string>> = {
  '\\w': WORD,
  '\\W': `[^${WORD}]`,
  '\\d': String.raw`\p{Nd}`,
  '\\D': String.raw`\P{Nd}`,
};
/** For Python only `\n` ends a line, and `$` also matches before a last one. */
const PLAIN: Readonly<Record<string, string>> = {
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

const ESCAPE = String.raw`\\(?:[pPu]\{[^}]*\}|x\w{2}|u\w{4}|U\w{8}|.)`;
/** A `]` that comes first in brackets is one of their characters. */
const BRACKETS = String.raw`\[(?:\^|(?!\^))(?:\\.|[^\\])(?:\\.|[^\\\]])*\]`;
const TOKEN = new RegExp(String.raw`${ESCAPE}|${BRACKETS}|\(\?P(?:<|=\w+\))|\{(?:\d+|\d*,\d*)\}|[.^$\]{}]`, 'gsu');
const MEMBER = new RegExp(`(${ESCAPE}|.)(?:-(${ESCAPE}|.))?`, 'gsu');

/**
 * A global regex that matches what `pattern` matches in Python. JavaScript's `\p{…}` and `(?<name>…)` pass through.
 * It has the flag `v`, the only one under which a negated class such as `\W` can stand inside brackets.
 */
export function pythonRegex(pattern: string): RegExp {
  const [inline = '', flags = ''] = /^\(\?([imsu]+)\)/.exec(pattern) ?? [];
  const meanings: typeof PLAIN = {
    ...PLAIN,
    ...(flags.includes('m') && MULTILINE),
    ...(flags.includes('s') && DOT_ALL),
  };
  const source = pattern.slice(inline.length).replaceAll(TOKEN, (token) => meanings[token] ?? translate(token));
  return new RegExp(source, flags.includes('i') ? 'gisv' : 'gsv');
}

function translate(token: string): string {
  if (token === '^') return token;
  if (token.startsWith('(?P=')) return `\\k<${token.slice(4, -1)}>`;
  if (token.length > 1 && token.startsWith('{')) return token.replace('{,', '{0,');
  if (!token.startsWith('[')) return character(token);
  const opening = token.startsWith('[^') ? '[^' : '[';
  return `${opening}${token.slice(opening.length, -1).replaceAll(MEMBER, member)}]`;
}

function member(_: string, from: string, to: string | undefined): string {
  if (to === undefined) return character(from);
  const isRange = ![from, to].some((end) => /^\\[wdsp]/i.test(end));
  return character(from) + (isRange ? '-' : '\\-') + character(to);
}

/** The flag `v` reserves most punctuation and allows no needless escapes, so signs are written by number. */
function character(token: string): string {
  if (token.startsWith('\\U')) return `\\u{${token.slice(2)}}`;
  const sign = /^\\?([^a-zA-Z\d])$/u.exec(token)?.[1];
  return sign === undefined ? (CLASSES[token] ?? token) : `\\u{${sign.codePointAt(0)!.toString(16)}}`;
}
