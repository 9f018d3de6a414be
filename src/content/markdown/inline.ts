import type { Document } from '../../document/document.js';
import { collapseSpace } from '../../document/readable-text.js';
import { Mark, type Run } from '../text/blocks.js';
import { escapeTex, escapeText, escapeUrl, fenceFor } from './escape.js';
import { imageUrl, shownUrl } from './urls.js';

/** A page that is being written, and how often each of its links has been. */
export interface Page {
  readonly document: Document;
  readonly linkUses: Map<number, number>;
}

/** A link around several blocks is repeated for each. One that is left open would be so for the rest of the page. */
const MOST_USES = 8;
const LINK = -1;
/** From the outermost to the innermost. Markdown inside code is only text, so everything goes around it. */
const LEVELS = [Mark.strong, Mark.emphasis, Mark.struck, Mark.raised, LINK, Mark.code];
const DELIMITERS: Readonly<Record<number, string>> = { [Mark.strong]: '**', [Mark.emphasis]: '*', [Mark.struck]: '~~' };
/** Markdown takes no emphasis that has punctuation on its inside and a letter outside, and Chinese has no spaces. */
const WIDE_PUNCTUATION = /[\s‘’“”…、。〈-】！（），：；？]/;
/** Ordinals, trade marks and footnote marks read well as they are. */
const POWER = /^(?!(?:st|nd|rd|th|er?|re|TM|SM)$)[-−+]?[\p{L}\d]/u;
/** Stands before a link, which a `!` would make an image, and before code. No parsed text holds this character. */
const START = '\0';

/** A block's runs as Markdown, with a line for each `<br>`. `implied` marks are those that its kind of block has anyway. */
export function inlineOf(page: Page, runs: readonly Run[], implied = 0): string {
  let text = write(page, runs, 0, implied);
  // Two spans of code that touch would join their fences, and set what is inside free.
  if (text.includes(START)) text = text.replaceAll('!\0[', '\\![').replaceAll('`\0`', '` `').replaceAll(START, '');
  if (!text.includes('\n')) return collapseSpace(text);
  return text.split('\n').map(collapseSpace).filter(Boolean).join('\n');
}

/** Neighbours that agree at a level are written as one, so `<b>a</b><b>b</b>` gets one pair of stars. */
function write(page: Page, runs: readonly Run[], depth: number, implied: number): string {
  const level = LEVELS[depth];
  if (level === undefined) return plainOf(page, runs);
  let markdown = '';
  for (let start = 0, end = 1; start < runs.length; start = end++) {
    const key = keyOf(runs[start]!, level, implied);
    while (end < runs.length && keyOf(runs[end]!, level, implied) === key) end++;
    const group = end - start === runs.length ? runs : runs.slice(start, end);
    if (key !== 0 && level === Mark.code) markdown += codeOf(group);
    else {
      const inner = write(page, group, depth + 1, implied);
      markdown += key === 0 ? inner : level === LINK ? linked(page, key, inner) : marked(inner, level);
    }
  }
  return markdown;
}

function keyOf({ marks, link }: Run, level: number, implied: number): number {
  return level === LINK ? link : marks & level & ~implied;
}

function plainOf(page: Page, runs: readonly Run[]): string {
  let markdown = '';
  let text = '';
  for (const run of runs) {
    if (run.kind === 'text') text += run.text.replaceAll('\n', ' ');
    else {
      markdown += escapeText(text) + objectOf(page, run);
      text = '';
    }
  }
  return markdown + escapeText(text);
}

function objectOf({ document }: Page, { kind, node, text }: Run): string {
  if (kind === 'formula') return `$${escapeTex(text)}$`;
  if (kind === 'display-formula') return `$$${escapeTex(text)}$$`;
  if (kind !== 'image') return kind === 'break' ? '\n' : escapeText(text);
  const url = imageUrl(document, node);
  const alt = collapseSpace(document.attribute(node, 'alt') ?? '');
  return url === undefined ? '' : `![${escapeText(alt)}](${escapeUrl(url)})`;
}

function codeOf(runs: readonly Run[]): string {
  return around(runs.map(({ text }) => text.replaceAll('\n', ' ')).join(''), /\s/, (code) => {
    const ticks = fenceFor(code, 1);
    return START + (ticks === '`' ? `\`${code}\`` : `${ticks} ${code} ${ticks}`);
  });
}

function linked({ document, linkUses }: Page, link: number, label: string): string {
  const uses = (linkUses.get(link) ?? 0) + 1;
  linkUses.set(link, uses);
  const url = uses > MOST_USES ? undefined : shownUrl(document, document.attribute(link, 'href'));
  if (url === undefined) return label;
  return around(label.replaceAll('\n', ' '), /\s/, (text) => `${START}[${text}](${escapeUrl(url)})`);
}

function marked(inner: string, mark: number): string {
  const delimiter = DELIMITERS[mark];
  if (delimiter !== undefined) return around(inner, WIDE_PUNCTUATION, (text) => delimiter + text + delimiter);
  if (!POWER.test(inner.trim())) return inner;
  return around(inner, /\s/, (text) => (/^[-−+]?[\p{L}\d.]+$/u.test(text) ? `^${text}` : `^(${text})`));
}

/** Wraps a text, and leaves the characters at its ends that match `edge` outside. */
function around(text: string, edge: RegExp, wrap: (inner: string) => string): string {
  let start = 0;
  let end = text.length;
  while (start < end && edge.test(text[start]!)) start++;
  while (start < end && edge.test(text[end - 1]!)) end--;
  return start === end ? text : text.slice(0, start) + wrap(text.slice(start, end)) + text.slice(end);
}
