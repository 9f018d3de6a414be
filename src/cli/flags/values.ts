import { readFileSync } from 'node:fs';
import { messageOf, selector, usageError } from '../../index.js';

/** Reads a flag's value. What it throws completes a line that starts with the flag's name. */
export type Reader<T> = (text: string) => T;

export function integer(min: number): Reader<number> {
  return (text) => {
    const value = /^\d+(?:_\d+)*(?:e\d+)?$/.test(text) ? Number(text.replaceAll('_', '')) : Number.NaN;
    if (Number.isSafeInteger(value) && value >= min) return value;
    throw new Error(`"${text}" is not a whole number from ${min}.`);
  };
}

export function share(text: string): number {
  if (Number(text) > 0 && Number(text) < 1) return Number(text);
  throw new Error(`"${text}" is not a number between 0 and 1, such as 0.001.`);
}

/** From 0 to 1, or a percentage. */
export function shareOrAll(text: string): number {
  const value = /^(?:\d+\.?\d*|\.\d+)%?$/.test(text)
    ? Number.parseFloat(text) / (text.endsWith('%') ? 100 : 1)
    : Number.NaN;
  if (value <= 1) return value;
  throw new Error(`"${text}" is not a share from 0 to 1, such as 0.9 or 90%.`);
}

export function fieldShare(text: string): [string, number] {
  const equals = text.lastIndexOf('=');
  if (equals < 1) throw new Error('write it as field=share, such as price=0.9.');
  return [text.slice(0, equals), shareOrAll(text.slice(equals + 1))];
}

const UNIT_MS: Readonly<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

export function durationMs(text: string): number {
  const parts = [...text.matchAll(/(\d+(?:\.\d+)?)(ms|s|m|h|d)/gy)];
  const ms = parts.reduce((sum, [, amount, unit]) => sum + Number(amount) * UNIT_MS[unit!]!, 0);
  if (ms >= 1 && parts.map(([part]) => part).join('') === text) return ms;
  throw new Error(`"${text}" is not a duration, such as 90s, 10m, 2h or 1h30m.`);
}

export function oneOf(...choices: string[]): Reader<string> {
  return (text) => {
    if (choices.includes(text)) return text;
    throw new Error(`"${text}" is not one of ${choices.join(', ')}.`);
  };
}

export function filled(text: string): string {
  if (text.trim() === '') throw new Error('the value is empty.');
  return text;
}

export function regex(text: string): RegExp {
  // `\p{Script=Han}` needs the Unicode flag, under which an everyday `\-` or `\_` is an error.
  return new RegExp(filled(text), /\\[pP]\{/.test(text) ? 'u' : '');
}

export function css(text: string): string {
  selector('').css(filled(text));
  return text;
}

export function json(text: string): unknown {
  return JSON.parse(text);
}

export function fileText(path: string): string {
  return readFileSync(path, 'utf8');
}

/** The value may be a secret, so no message shows it. */
export function header(text: string): [string, string] {
  const [, name, value] = /^\s*([^\s:]+)\s*:(.*)$/.exec(text.trimEnd()) ?? [];
  if (name === undefined || value === undefined) throw new Error("write a header as 'Name: value', on one line.");
  return [name.toLowerCase(), value.trim()];
}

export function pair(text: string): [string, string] {
  const equals = text.indexOf('=');
  if (equals < 1) throw new Error('write it as name=value.');
  return [text.slice(0, equals), text.slice(equals + 1)];
}

export function thumb(text: string): [string, [number, number]] {
  const [, name, width, height] = /^([^=]+)=([1-9]\d*)[x×]([1-9]\d*)$/i.exec(text) ?? [];
  if (name === undefined) throw new Error(`"${text}" is not name=WxH, such as small=120x120.`);
  return [name, [Number(width), Number(height)]];
}

export function hasScheme(text: string): boolean {
  return /^[a-z][a-z\d+.-]*:\/\//i.test(text);
}

export function httpUrl(text: string): string {
  const url = URL.parse(text);
  if (hasScheme(text) && (url?.protocol === 'http:' || url?.protocol === 'https:')) return url.href;
  const isBareHost = !hasScheme(text) && URL.canParse(`https://${text}`) && /^[^./]+[.:]/.test(text);
  throw usageError(`"${text}" is not an http:// or https:// URL.${isBareHost ? ` Did you mean https://${text}?` : ''}`);
}

/** Runs `read`, and turns what it throws into a usage error that names the flag. */
export function readFlag<T>(flag: string, read: Reader<T>, text: string): T {
  try {
    return read(text);
  } catch (error) {
    // A bad query's error goes on to draw the query. Other values are not repeated here, since they may be secrets.
    const [problem, drawing] = messageOf(error).split('\n');
    throw usageError(`${flag}${drawing === undefined ? '' : ` '${text}'`}: ${problem}`, { cause: error });
  }
}
