import type { Document } from '../../document/document.js';
import { type Block, Mark, type Run } from '../text/blocks.js';
import { escapeLineStarts, escapeText, fenceFor } from './escape.js';
import { inlineOf } from './inline.js';
import { type Container, type Place, placesOf } from './places.js';
import { type DataTable, tableOf } from './table.js';

const LANGUAGE = /\b(?:language-|lang-|highlight-(?:source-)?|brush: ?)(?!default|none)([\w+#-]+)/;

/** Some of a page's blocks as Markdown, under a title if one is given. */
export function writeMarkdown(document: Document, blocks: readonly Block[], title?: string): string {
  const page = { document, linkUses: new Map<number, number>() };
  const places = placesOf(document, blocks);
  const parts = title === undefined ? [] : [`# ${escapeText(title)}`];
  let previous: Container | undefined;
  /** Under a title, a chapter's `<h1>` goes down a level, and so does every heading after it. */
  let lowered = 0;

  function add(markdown: string, container: Container | undefined): void {
    if (markdown === '') return;
    const isNextItem = container?.marker !== undefined && container.list !== 0 && container.list === previous?.list;
    if (parts.length > 0) parts.push(isNextItem ? '\n' : `\n${gapIn(container)}\n`);
    parts.push(container === undefined ? markdown : indented(markdown, container));
    previous = container;
  }

  function textOf({ runs, text: plain }: Block, { heading }: Place): string {
    const { kind, node, text } = runs[0]!;
    if (kind === 'rule') return '***';
    if (kind === 'listing') return listingOf(document, node, text);
    const isPlain = runs.length === 1 && kind === 'text' && runs[0]!.marks === 0 && runs[0]!.link === 0;
    if (heading === 0 && isPlain) return escapeLineStarts(escapeText(plain));
    if (heading === 0) return escapeLineStarts(inlineOf(page, runs)).replaceAll('\n', '  \n');
    const line = inlineOf(
      page,
      runs.map((run) => withoutSelfLink(document, run)),
      Mark.strong,
    );
    if (heading === 1 && title !== undefined) lowered = 1;
    return (
      line &&
      `${'#'.repeat(Math.min(6, heading + lowered))} ${line.replaceAll('\n', ' ').replace(/#$/, (mark) => (/[^ #]#$/.test(line) ? mark : '\\#'))}`
    );
  }

  const lastBlocks = new Map<DataTable | undefined, number>();
  places.forEach(({ table, cell }, index) => cell > 0 && lastBlocks.set(table, index));
  blocks.forEach((block, index) => {
    const place = places[index]!;
    const { table, cell } = place;
    if (table === undefined || cell === 0) return add(textOf(block, place), place.container);
    const text = inlineOf(page, block.runs).replaceAll('\n', ' ');
    if (text !== '') table.texts.set(cell, table.texts.has(cell) ? `${table.texts.get(cell)} ${text}` : text);
    if (lastBlocks.get(table) === index && table.texts.size > 0) add(tableOf(document, table), place.container);
  });
  return parts.join('');
}

/** A heading's link to itself says nothing. */
function withoutSelfLink(document: Document, run: Run): Run {
  return document.attribute(run.link, 'href')?.startsWith('#') ? { ...run, link: 0 } : run;
}

function listingOf(document: Document, pre: number, code: string): string {
  const parent = document.parent(pre);
  const around = [pre, parent, Math.max(0, document.parent(parent))].map((node) =>
    document.attribute(node, 'class')?.slice(0, 200),
  );
  const stated = ['data-language', 'data-lang'].flatMap((name) =>
    [pre, pre + 1].map((node) => document.attribute(node, name)),
  );
  const names = [document.attribute(pre + 1, 'class'), ...around, ...stated.map((name) => name && `lang-${name}`)];
  const language = LANGUAGE.exec(names.join(' '))?.[1] ?? '';
  const fence = fenceFor(code, 3);
  return `${fence}${language}\n${code}\n${fence}`;
}

/** The empty line before a block goes on with the quotations that have begun. */
function gapIn(container: Container | undefined): string {
  let gap = '';
  for (let each = container; each !== undefined; each = each.outer)
    if (each.marker === undefined) gap = each.indent + gap;
  return gap.trimEnd();
}

function indented(markdown: string, container: Container): string {
  let [first, rest] = ['', ''];
  for (let each: Container | undefined = container; each !== undefined; each = each.outer) {
    [first, rest] = [(each.marker ?? each.indent) + first, each.indent + rest];
    each.marker = undefined;
  }
  return first + markdown.replaceAll(/\r\n?|\n/g, `\n${rest}`);
}
