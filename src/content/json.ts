import { PageError } from '../model/errors.js';
import type { Json } from '../model/json.js';
import { MAX_DEPTH, tooDeep } from './limits.js';
import { literalIn } from './script-literal.js';

/** The shortest integer that a number may not hold has this many digits. */
const LONG_INTEGER = 16;
/** What sites put in front of JSON so that it cannot run as a script. */
const GUARD =
  /^\s*(?:\)\]\}'?,?|(?:while ?\((?:1|true)\)|for ?\(; ?;\)) ?(?:;|\{\})|throw [^;]{1,80};(?: ?<[^>]{1,40}>)?|\{\} ?&&|\/\/[^\n]*\n)/;
/** JSONP up to its bracket: `cb(`, with a comment, a `try` or a test that `cb` exists in front. */
const CALL =
  /^[\s;]*(?:\/\*[^*]{0,200}\*\/\s*)?(?:try\s*\{\s*)?(?:if ?\([^()]{1,200}\)\s*\{?\s*|[^(){}&<]{1,200}&&\s*)?(?:[\w$][\w$.'"[\]-]{0,200}\s*)?\(/;
const CALL_END = /\)[\s;]*(?:\}\s*(?:catch ?\(\w*\)\s*\{\s*\})?[\s;]*)?$/;

/** `JSON.parse`, except that an integer which a number cannot hold exactly is given as its digits, and that depth has a limit. */
export function parseJson(text: string): Json {
  const value = JSON.parse(text) as Json;
  if (!hasLargeNumber(value, 0)) return value;
  const pieces: string[] = [];
  let copied = 0;
  for (const [start, end] of longIntegersIn(text)) {
    pieces.push(text.slice(copied, start), text.slice(start, end));
    copied = end;
  }
  return copied === 0 ? value : (JSON.parse([...pieces, text.slice(copied)].join('"')) as Json);
}

/** Whether a value has a number too large to be exact. The same walk checks its depth. */
function hasLargeNumber(value: Json | undefined, depth: number): boolean {
  if (typeof value === 'number') return Math.abs(value) > Number.MAX_SAFE_INTEGER;
  if (typeof value !== 'object' || value === null) return false;
  if (depth === MAX_DEPTH) throw tooDeep('the JSON');
  let isFound = false;
  if (Array.isArray(value)) {
    for (const member of value) if (typeof member !== 'string' && hasLargeNumber(member, depth + 1)) isFound = true;
    return isFound;
  }
  const fields = value as Record<string, Json>;
  for (const name in fields) {
    const member = fields[name];
    if (typeof member !== 'string' && hasLargeNumber(member, depth + 1)) isFound = true;
  }
  return isFound;
}

/** Reads a response that is JSON, with or without a guard in front or a JSONP call around it. */
export function parseJsonBody(text: string): Json {
  try {
    return parseJson(text);
  } catch (error) {
    if (error instanceof PageError) throw error;
    const bare = text.replace(GUARD, '');
    const [start, end] = [CALL.exec(bare.slice(0, 1000)), CALL_END.exec(bare.slice(-100))];
    if (start === null || end === null) {
      if (bare === text) throw error;
      return parseJson(bare);
    }
    const value = parseArgument(bare.slice(start[0].length, -end[0].length));
    // `Error (404)` is no JSONP.
    if (typeof value !== 'object') throw error;
    return value;
  }
}

/** Whether a response that starts so may be an object or a list, bare or in JSONP. */
export function startsLikeJson(start: string): boolean {
  return /^\s*[[{]/.test(start.replace(GUARD, '').replace(CALL, ''));
}

/** JSONP is run as a script, so servers get away with unquoted keys. */
function parseArgument(text: string): Json {
  try {
    return parseJson(text);
  } catch (error) {
    const value = literalIn(text, 'whole');
    if (value === undefined) throw error;
    return value;
  }
}

/** Where the JSON string that opens at `start` ends, after its quote; the text's end if it is never closed. */
export function endOfString(text: string, start: number): number {
  const quote = text[start]!;
  for (let end = text.indexOf(quote, start + 1); end >= 0; end = text.indexOf(quote, end + 1)) {
    let backslashes = 0;
    while (text[end - 1 - backslashes] === '\\') backslashes++;
    if (backslashes % 2 === 0) return end + 1;
  }
  return text.length;
}

/** The spans of the unsafe integers in valid JSON. Looking at every 16th character is enough, and costs little. */
function longIntegersIn(text: string): [start: number, end: number][] {
  const spans: [number, number][] = [];
  let outside = 0;
  let quote = text.indexOf('"');
  for (let at = LONG_INTEGER - 1; at < text.length; at += LONG_INTEGER) {
    if (!isDigit(text, at) || !(isDigit(text, at - LONG_INTEGER / 2) || isDigit(text, at + LONG_INTEGER / 2))) continue;
    let start = at;
    let end = at + 1;
    while (isDigit(text, start - 1)) start--;
    while (isDigit(text, end)) end++;
    at = end;
    if (end - start < LONG_INTEGER || text[start - 1] === '.') continue;
    if (text[start - 1] === '-') start--;
    const isInteger = !/[^\s:,[]/.test(text.charAt(start - 1)) && !/[^\s,\]}]/.test(text.charAt(end));
    if (!isInteger || Number.isSafeInteger(Number(text.slice(start, end)))) continue;
    for (; quote >= 0 && quote < start; quote = text.indexOf('"', outside)) outside = endOfString(text, quote);
    if (outside <= start) spans.push([start, end]);
  }
  return spans;
}

function isDigit(text: string, at: number): boolean {
  return at >= 0 && at < text.length && (text.charCodeAt(at) ^ 0x30) < 10;
}
