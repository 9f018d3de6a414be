import { onFirstUse } from './libraries.js';

/** As much of the DOM as the rules need. turndown's own types would bring in the browser's globals. */
interface Element {
  readonly nodeName: string;
  readonly textContent: string;
  readonly firstElementChild: Element | null;
  readonly nextElementSibling: Element | null;
  getAttribute(name: string): string | null;
  querySelector(query: string): Element | null | undefined;
}

interface Rule {
  filter: string[] | ((node: Element) => boolean);
  replacement(content: string, node: Element): string;
}

interface Turndown {
  addRule(name: string, rule: Rule): void;
  escape(text: string): string;
  turndown(html: string): string;
}

/** Spans are cut here, so that a small table cannot ask for a huge grid. */
const MAX_SPAN = 50;
const OPTIONS = { headingStyle: 'atx', bulletListMarker: '-', hr: '---', emDelimiter: '*' };

const library = onFirstUse<{ new (options: object): Turndown; prototype: Turndown }>('turndown');
const cellTexts = new WeakMap<Element, string>();
let writer: Turndown | undefined;

const RULES: Readonly<Record<string, Rule>> = {
  code: {
    filter: ['pre'],
    replacement(_, node) {
      const code = node.textContent.trimEnd();
      const longest = code.match(/`+/g)?.reduce((most, ticks) => Math.max(most, ticks.length), 0) ?? 0;
      const fence = '`'.repeat(Math.max(3, longest + 1));
      const language = node.firstElementChild?.getAttribute('class')?.slice('language-'.length) ?? '';
      return `\n\n${fence}${language}\n${code}\n${fence}\n\n`;
    },
  },
  link: {
    filter: (node) => node.nodeName === 'A' && Boolean(node.getAttribute('href')),
    replacement: (content, node) => (content.trim() === '' ? '' : linkTo(node.getAttribute('href')!, content)),
  },
  image: {
    filter: ['img'],
    replacement(_, node) {
      const source = node.getAttribute('src');
      return source ? `!${linkTo(source, escapeMarkdown(node.getAttribute('alt') ?? ''))}` : '';
    },
  },
  struck: { filter: ['del', 's', 'strike'], replacement: (content) => `~~${content}~~` },
  cell: {
    filter: ['td', 'th', 'caption'],
    replacement(content, node) {
      cellTexts.set(node, content.trim());
      return '';
    },
  },
  table: { filter: ['table'], replacement: (_, node) => `\n\n${tableOf(node)}\n\n` },
};

export function toMarkdown(html: string): string {
  if (writer === undefined) {
    writer = new (library())(OPTIONS);
    writer.escape = escapeMarkdown;
    for (const [name, rule] of Object.entries(RULES)) writer.addRule(name, rule);
  }
  return writer.turndown(html);
}

/** turndown leaves `<` alone, so a page that only mentions a script would give Markdown that runs one. */
export function escapeMarkdown(text: string): string {
  return library()
    .prototype.escape(text)
    .replaceAll(/<(?!\s)|&(?=#?\w{1,32};)/g, '\\$&');
}

function linkTo(url: string, label: string): string {
  const target = url.replaceAll(/[\s<>\\`]/g, encodeURIComponent).replaceAll(/[()]/g, '\\$&');
  return `[${oneLine(label.replaceAll(/^#+ /gm, ''))}](${target})`;
}

function oneLine(text: string): string {
  return text.replaceAll(/\s+/g, ' ').trim();
}

function childrenOf(parent: Element): Element[] {
  const children: Element[] = [];
  for (let child = parent.firstElementChild; child; child = child.nextElementSibling) children.push(child);
  return children;
}

/** A table of data becomes a Markdown table. One that only lays out the page gives its cells as paragraphs. */
function tableOf(table: Element): string {
  const parts = childrenOf(table);
  const rows = parts
    .flatMap(childrenOf)
    .filter((row) => row.nodeName === 'TR')
    .map(childrenOf);
  const isLayout = rows.length < 2 || rows.every((row) => row.length < 2) || table.querySelector('table, pre, h2, h3');
  const textsOf = (cells: readonly Element[]): string[] => cells.flatMap((cell) => cellTexts.get(cell) || []);
  return [...textsOf(parts), ...(isLayout ? textsOf(rows.flat()) : [gridOf(rows)])].join('\n\n');
}

function gridOf(rows: readonly (readonly Element[])[]): string {
  /** For each column, the first row that no cell above reaches into. */
  const freeFrom: number[] = [];
  const grid = rows.map((cells, row) => {
    const texts: string[] = [];
    for (const cell of cells) {
      while ((freeFrom[texts.length] ?? 0) > row) texts.push('');
      const text = oneLine(cellTexts.get(cell) ?? '').replaceAll('|', '\\|');
      for (let column = 0; column < spanOf(cell, 'colspan'); column++) {
        freeFrom[texts.length] = row + spanOf(cell, 'rowspan');
        texts.push(column === 0 ? text : '');
      }
    }
    return texts;
  });
  // Markdown drops the cells that the first row has no column for.
  const header = Array.from(freeFrom, (_, column) => grid[0]![column] ?? '');
  const lines = [header, header.map(() => '---'), ...grid.slice(1).filter((texts) => texts.length > 0)];
  return lines.map((texts) => `| ${texts.join(' | ')} |`).join('\n');
}

function spanOf(cell: Element, name: string): number {
  return Math.min(MAX_SPAN, Math.max(1, Number.parseInt(cell.getAttribute(name) ?? '') || 1));
}
