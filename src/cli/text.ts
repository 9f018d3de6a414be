import { styleText } from 'node:util';
import { printable } from '../index.js';

const MAX_LINE = 300;

/** A whole number with commas. `toLocaleString` would load locale data, which a short crawl would notice. */
export function number(value: number): string {
  return String(Math.round(value)).replaceAll(/\B(?=(\d{3})+$)/g, ',');
}

/** "1 page", "1,200 pages". */
export function count(value: number, noun: string): string {
  return `${number(value)} ${noun}${value === 1 ? '' : 's'}`;
}

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`;
  const minutes = Math.floor(ms / 60_000);
  if (minutes < 60) return `${minutes} min ${Math.floor(ms / 1000) % 60} s`;
  return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export function size(bytes: number): string {
  const units = ['B', 'kB', 'MB', 'GB', 'TB'];
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), units.length - 1);
  return `${(bytes / 1000 ** power).toFixed(power === 0 ? 0 : 1)} ${units[power]}`;
}

/** Crawled text as one short line that is safe to print. Passwords go before the cut, which could hide their URL's end. */
export function oneLine(text: string, maxLength = MAX_LINE): string {
  const line = printable(text.slice(0, 20 * maxLength))
    .replaceAll(/\s+/g, ' ')
    .trim();
  return line.length > maxLength ? `${line.slice(0, maxLength - 1)}…` : line;
}

/** JSON text that is safe to print and parses to the same value: it has escaped all but the controls beyond ASCII. */
export function printableJson(json: string): string {
  return json.replaceAll(/[^\0-~]+/g, printable);
}

/** Counters as `[name, count]`, largest first, without those at zero. */
export function ranked(counts: Readonly<Record<string, number>>): [string, number][] {
  return Object.entries(counts)
    .filter(([, value]) => value > 0)
    .toSorted((a, b) => b[1] - a[1]);
}

/** The counters whose names start with `group/`, without that prefix. */
export function countsIn(counts: Readonly<Record<string, number>>, group: string): Record<string, number> {
  const members = Object.entries(counts).filter(([name]) => name.startsWith(`${group}/`));
  return Object.fromEntries(members.map(([name, value]) => [name.slice(group.length + 1), value]));
}

export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow';

/** Node's `hasColors` goes by NO_COLOR, FORCE_COLOR and TERM. */
export function hasColors(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY && stream.hasColors();
}

export function paint(stream: NodeJS.WriteStream, style: Style, text: string): string {
  return hasColors(stream) ? styleText(style, text, { validateStream: false }) : text;
}
