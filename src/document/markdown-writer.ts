import { onFirstUse } from './libraries.js';

/** As much of the DOM as the rules need. turndown's own types would bring in the browser's globals. */
interface Element {
  readonly nodeName: string;
  readonly textContent: string;
  readonly parentNode: Element;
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
/** Marks where a link starts, since a `!` before it would make it an image. No parsed text holds this character. */
const LINK_START = '\0';
/** Markdown takes no emphasis that has punctuation on its inside and a letter outside, and Chinese has no spaces. */
const WIDE_PUNCTUATION = /[‘’“”…、。〈-】！（），：；？]/;
const POWER = /^(?!(?:st|nd|rd|th|er?|re|TM|SM)$)[-−+]?[\p{L}\d]/u;
const LIST = /^[OU]L$/;
const OPTIONS = { headingStyle: 'atx', bulletListMarker: '-', hr: '---' };

const library = onFirstUse<{ new (options: object): Turndown; prototype: Turndown }>('turndown');
const cellTexts = new WeakMap<Element, string>();
let writer: Turndown | undefined;

const RULES: Readonly<Record<string, Rule>> = {
  code: {
    filter: ['pre'],
    replacement(_, node) {
      const code = node.textContent.trimEnd();
      const fence = fenceFor(code, 3);
      const language = node.firstElementChild?.getAttribute('class')?.slice('language-'.length) ?? '';
      return `\n\n${fence}${language}\n${code}\n${fence}\n\n`;
    },
  },
  link: {
    filter: (node) => node.nodeName === 'A' && Boolean(node.getAttribute('href')),
    replacement: (content, node) =>
      content.trim() === '' ? '' : LINK_START + linkTo(node.getAttribute('href')!, content),
  },
  inlineCode: {
    filter: (node) => node.nodeName === 'CODE' && node.parentNode.nodeName !== 'PRE',
    // Markdown inside code is only text, so a link goes around it.
    replacement(_, node) {
      const code = oneLine(node.textContent);
      if (code === '') return '';
      const ticks = fenceFor(code, 1);
      const span = ticks === '`' ? `\`${code}\`` : `${ticks} ${code} ${ticks}`;
      const link = node.querySelector('a[href]');
      return link && oneLine(link.textContent) === code ? LINK_START + linkTo(link.getAttribute('href')!, span) : span;
    },
  },
  strong: { filter: ['strong', 'b'], replacement: (content) => marked(content, '**') },
  emphasis: { filter: ['em', 'i'], replacement: (content) => marked(content, '*') },
  power: {
    // Ordinals, trade marks and footnote marks read well as they are.
    filter: (node) => node.nodeName === 'SUP' && !node.querySelector('a') && POWER.test(node.textContent.trim()),
    replacement: (content) => (/^\\?[-−+]?[\p{L}\d.]+$/u.test(content) ? `^${content}` : `^(${content})`),
  },
  summary: { filter: ['summary', 'details'], replacement: (content) => `\n\n${content}\n\n` },
  // Editors put a sublist beside its item, not in it.
  sublist: {
    filter: (node) => LIST.test(node.nodeName) && LIST.test(node.parentNode.nodeName),
    replacement: (content) => `\n${content.trim().replaceAll(/^/gm, '    ')}\n`,
  },
  image: {
    filter: ['img'],
    replacement(_, node) {
      const source = node.getAttribute('src');
      return source ? `!${linkTo(source, escapeMarkdown(node.getAttribute('alt') ?? ''))}` : '';
    },
  },
  struck: { filter: ['del', 's', 'strike'], replacement: (content) => marked(content, '~~') },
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
  return writer.turndown(html).replaceAll(`!${LINK_START}`, '\\!').replaceAll(LINK_START, '');
}

/** turndown leaves `<` alone, so a page that only mentions a script would give Markdown that runs one. */
export function escapeMarkdown(text: string): string {
  return library()
    .prototype.escape(text)
    .replaceAll(/<(?!\s)|&(?=#?\w{1,32};)/g, '\\$&');
}

/** More backticks than any run in `code`. */
function fenceFor(code: string, least: number): string {
  return '`'.repeat(code.match(/`+/g)?.reduce((most, ticks) => Math.max(most, ticks.length + 1), least) ?? least);
}

function marked(content: string, mark: string): string {
  let [start, end] = [0, content.length];
  while (start < end && WIDE_PUNCTUATION.test(content[start]!)) start++;
  while (start < end && WIDE_PUNCTUATION.test(content[end - 1]!)) end--;
  const inner = content.slice(start, end);
  return inner.trim() === '' ? content : content.slice(0, start) + mark + inner + mark + content.slice(end);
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
