import { inspect } from 'node:util';
import { type Page, printable, Request, type Selector } from '../../index.js';
import { count, hasColors, oneLine, paint, size } from '../text.js';

const MAX_MATCHES = 30;

/** A result, as the shell prints it. */
export function show(value: unknown): string {
  if (Array.isArray(value) && 'getAll' in value) return showMatches(value as Selector[]);
  if (value instanceof Request) return oneLine(`Request ${value.method} ${value.url}`);
  if (isPage(value)) return showPage(value);
  if (value instanceof Error) return printable(`${value.name}: ${value.message}`);
  const text = inspect(value, { colors: hasColors(process.stdout), depth: 4, maxArrayLength: 200 });
  // `inspect` has escaped the controls in strings, so the colour codes that are left are its own.
  return text.replaceAll(/(\x1b\[\d+m)|[^\x1b]+|\x1b/g, (part, colour) => (colour ? part : printable(part)));
}

export function showPage(page: Page): string {
  const title = page.isHtml ? page.text('title') : undefined;
  const type = page.headers['content-type']?.split(';')[0] ?? 'no content type';
  return oneLine(
    `${page.status} ${page.url} (${type}, ${page.encoding}, ${size(page.body.length)})${title ? `: ${title}` : ''}`,
  );
}

function showMatches(matches: readonly Selector[]): string {
  if (matches.length === 0) return 'No match.';
  const width = Math.max((process.stdout.columns || 120) - 8, 20);
  const rows = matches.slice(0, MAX_MATCHES).map((match, index) => {
    const text = match.isElement ? match.get() : JSON.stringify(match.get());
    return `${paint(process.stdout, 'dim', String(index).padStart(3))}  ${oneLine(text, width)}`;
  });
  const more = matches.length > MAX_MATCHES ? [`     and ${count(matches.length - MAX_MATCHES, 'other')}`] : [];
  return [...rows, ...more].join('\n');
}

function isPage(value: unknown): value is Page {
  return typeof value === 'object' && value !== null && 'followAll' in value && 'status' in value;
}
