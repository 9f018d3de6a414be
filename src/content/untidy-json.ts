import { entities } from '../document/libraries.js';
import type { Json } from '../model/json.js';
import { endOfString, parseJson } from './json.js';
import { MAX_DEPTH, MAX_LENGTH, tooDeep, tooLarge } from './limits.js';

/** The objects and lists in a script, and whether they were all that it held. */
export interface UntidyJson {
  readonly values: Json[];
  readonly isWhole: boolean;
}

/** Quotes, brackets, comments, and the marks that hide a script from an XML or ancient HTML parser. */
const MARK = /<!\[CDATA\[|\]\]>|<!--|-->|\/[/*]|["'{}[\],]/g;
const ESCAPED_QUOTES = /^[^"]*?[{[]\s*&(?:quot|#0*34|#x0*22);/i;
const IN_STRING = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})|\\x[\da-fA-F]{2}|\\'?|["\0-\x1f]/g;

/**
 * Reads JSON as templates leave it: with comments, CDATA marks, `&quot;` or `'` for quotes, raw line ends and bad
 * escapes in strings, spare commas, and several values in a row. It mends only what has one reading, so a stray quote
 * or a missing bracket is not guessed at.
 */
export function readUntidyJson(source: string): UntidyJson {
  if (source.length > MAX_LENGTH) throw tooLarge('a script');
  const text = ESCAPED_QUOTES.test(source.slice(0, 200)) ? entities().decodeHTML(source) : source;
  // Text with few brackets cannot be too deep, so if it is tidy it needs no pass of ours.
  const tidy = text.split(/[{[]/, MAX_DEPTH + 1).length <= MAX_DEPTH ? parsed(text) : undefined;
  if (tidy !== undefined) return { values: [tidy], isWhole: true };

  const values: Json[] = [];
  let pieces: string[] = [];
  let [at, depth, isWhole, hasComma] = [0, 0, true, false];
  const add = (piece: string): void => {
    if (piece === '') return;
    if (depth === 0) return void (isWhole &&= /^;*$/.test(piece));
    // A comma is held back until something follows it.
    if (hasComma && piece !== '}' && piece !== ']') pieces.push(',');
    hasComma = false;
    pieces.push(piece);
  };
  for (;;) {
    MARK.lastIndex = at;
    const match = MARK.exec(text);
    add(text.slice(at, match?.index).trim());
    if (match === null) return { values, isWhole: isWhole && depth === 0 };
    const mark = match[0] === ']]>' && depth > 0 ? ']' : match[0];
    at = match.index + mark.length;
    if (mark === '//') at = endOfLineComment(text, at, depth);
    else if (mark === '/*') at = after('*/', text, at);
    else if (mark === ',') hasComma = depth > 0;
    else if (mark === '"' || mark === "'") {
      at = endOfString(text, match.index);
      add(`"${text.slice(match.index + 1, at - 1).replaceAll(IN_STRING, mendInString)}"`);
    } else if (mark === '{' || mark === '[') {
      if (++depth > MAX_DEPTH) throw tooDeep('the JSON');
      add(mark);
    } else if (mark === '}' || mark === ']') {
      add(mark);
      if (depth === 0 || --depth > 0) continue;
      const value = parsed(pieces.join(' '));
      // After a fault, brackets no longer say where a value starts.
      if (value === undefined) return { values, isWhole: false };
      values.push(value);
      pieces = [];
    }
  }
}

/** A minifier may have joined `//<![CDATA[` to the line after it. */
function endOfLineComment(text: string, at: number, depth: number): number {
  return depth === 0 && /^ ?<!\[CDATA\[/.test(text.slice(at, at + 10)) ? at : after('\n', text, at);
}

function after(mark: string, text: string, from: number): number {
  const at = text.indexOf(mark, from);
  return at < 0 ? text.length : at + mark.length;
}

function mendInString(found: string): string {
  if (found === "\\'") return "'";
  if (found.startsWith('\\x')) return `\\u00${found.slice(2)}`;
  return found.length > 1 ? found : JSON.stringify(found).slice(1, -1);
}

function parsed(json: string): Json | undefined {
  try {
    return parseJson(json);
  } catch {
    return undefined;
  }
}
