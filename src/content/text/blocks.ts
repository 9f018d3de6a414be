import type { Document } from '../../document/document.js';
import { collapseSpace } from '../../document/readable-text.js';
import { typeOf, typeSet } from '../../document/tree/names.js';
import { codeOf } from './code.js';
import { formulaAt } from './formula.js';
import { isTextless, isUnread } from './visibility.js';

/** The bits of a run's `marks`. */
export const Mark = { strong: 1, emphasis: 2, struck: 4, code: 8, raised: 16 } as const;

/** A stretch of a block that is written in one way. */
export interface Run {
  readonly kind: 'text' | 'break' | 'image' | 'formula' | 'display-formula' | 'listing' | 'rule';
  readonly text: string;
  readonly node: number;
  readonly marks: number;
  /** The `<a href>` around it, or 0. */
  readonly link: number;
}

/** What a browser lays out as one paragraph: a heading, a list item's text, a cell's, or a listing of code. */
export interface Block {
  /** The nearest element around it that is laid out as a block. */
  readonly element: number;
  /** The innermost element that holds all of its text, which may be a `<span>` or a link. */
  readonly holder: number;
  readonly runs: readonly Run[];
  /** Plain, with a line break for each `<br>`. Empty for images alone. */
  readonly text: string;
}

/** A page's text as blocks, in document order. */
export interface Outline {
  readonly document: Document;
  readonly blocks: readonly Block[];
  /** The elements that were read, in order. */
  readonly elements: readonly number[];
  /** The `class` of each of them, by node. */
  readonly classes: readonly string[];
}

interface Open {
  readonly end: number;
  readonly block: number;
  readonly marks: number;
  readonly link: number;
}

const [A, BR, BUTTON, HR, IMG, NOSCRIPT, P, RT] = ['a', 'br', 'button', 'hr', 'img', 'noscript', 'p', 'rt'].map(typeOf);
export const isHeading = typeSet('h1 h2 h3 h4 h5 h6');
export const isCell = typeSet('td th');
const isListing = typeSet('listing plaintext pre xmp');
const isBlock = typeSet(`
  address article aside blockquote body caption center dd details dialog dir div dl dt fieldset figcaption figure footer
  form h1 h2 h3 h4 h5 h6 header hgroup legend li main menu nav ol option p search section select summary table tbody td
  textarea tfoot th thead tr ul`);
const MARKS = new Map(
  Object.entries({
    'b strong': Mark.strong,
    'em i': Mark.emphasis,
    'del s strike': Mark.struck,
    'code kbd samp tt': Mark.code,
    sup: Mark.raised,
  }).flatMap(([names, mark]) => names.split(' ').map((name) => [name, mark])),
);

/** Cuts a page into blocks, in one pass. Unless it is to be `whole`, menus, controls and hidden parts are left out. */
export function outlineOf(document: Document, whole: boolean): Outline {
  const blocks: Block[] = [];
  const classes = Array<string>(document.size).fill('');
  const elements: number[] = [];
  const outer: Open[] = [];
  let open: Open = { end: document.size, block: 0, marks: 0, link: 0 };
  let runs: Run[] = [];

  function add(kind: Run['kind'], node: number, text = ''): void {
    runs.push({ kind, text, node, marks: open.marks, link: open.link });
  }

  function endBlock(element = open.block): void {
    while (runs.length > 0 && isBlank(runs.at(-1)!)) runs.pop();
    if (runs.length === 0) return;
    blocks.push({ element, holder: holderOf(document, runs), runs, text: textOf(runs) });
    runs = [];
  }

  function addAlone(kind: Run['kind'], node: number, text?: string): void {
    endBlock();
    if (text !== '') add(kind, node, text);
    endBlock(node);
  }

  /** Gives whether to go on into the element's children. */
  function enter(node: number): boolean {
    const type = document.type(node);
    const names = (classes[node] = document.attribute(node, 'class') ?? '');
    const formula = formulaAt(document, node, names);
    const isLeftOut = (): boolean => !whole && (type === RT || isUnread(document, node, names));
    if (formula === undefined ? isTextless(document, node) || isLeftOut() : formula.tex === '') return false;

    elements.push(node);
    if (formula !== undefined) add(formula.isDisplay ? 'display-formula' : 'formula', node, formula.tex);
    else if (type === IMG) add('image', node);
    else if (type === HR) addAlone('rule', node);
    else if (type === RT) add('text', node, `(${document.text(node)})`);
    else if (isListing(type)) addAlone('listing', node, codeOf(document, node));
    else if (type === BR) breakLine(node);
    else {
      const standsAlone = isBlock(type) || (type === BUTTON && !isInLine(document.type(open.block)));
      if (standsAlone) endBlock();
      outer.push(open);
      open = {
        end: document.end(node),
        block: standsAlone ? node : open.block,
        marks: open.marks & Mark.code ? open.marks : open.marks | (MARKS.get(document.name(node)) ?? 0),
        link: type === A && document.findAttribute(node, 'href') >= 0 ? node : open.link,
      };
      return true;
    }
    return false;
  }

  /** Two breaks in a row are how many pages end a paragraph. */
  function breakLine(node: number): void {
    if (runs.at(-1)?.kind === 'break') endBlock();
    else if (runs.length > 0) add('break', node, '\n');
  }

  for (let node = 1; node < document.size;) {
    if (document.isText(node)) {
      const text = document.text(node);
      const startsLine = runs.length === 0 || runs.at(-1)!.kind === 'break';
      if (!startsLine || /\S/.test(text)) add('text', node, text);
    }
    node = document.isElement(node) && enter(node) ? node + 1 : document.end(node);
    while (open.end <= node && outer.length > 0) {
      if (outer.at(-1)!.block !== open.block) endBlock();
      open = outer.pop()!;
    }
  }
  endBlock();
  return { document, blocks: withoutFallbacks(document, elements, blocks), elements, classes };
}

/** A page that scripts have drawn still has the `<noscript>` with the same text. */
function withoutFallbacks(document: Document, elements: readonly number[], blocks: Block[]): Block[] {
  const fallbacks = elements.filter((node) => document.type(node) === NOSCRIPT);
  if (fallbacks.length === 0) return blocks;
  const inFallback = new Uint8Array(document.size);
  for (const node of fallbacks) if (!inFallback[node]) inFallback.fill(1, node, document.end(node));
  const drawn = new Set(blocks.filter(({ holder }) => !inFallback[holder]).map(({ text }) => text));
  return blocks.filter(({ holder, text }) => !inFallback[holder] || text === '' || !drawn.has(text));
}

/** A button in a paragraph is a word of it, and one in a heading is an accordion's title. */
function isInLine(blockType: number): boolean {
  return blockType === P || isHeading(blockType);
}

function isBlank({ kind, text }: Run): boolean {
  return kind === 'break' || (kind === 'text' && !/[^\s\u200B]/.test(text));
}

function holderOf(document: Document, runs: readonly Run[]): number {
  const first = (runs.find(({ text }) => text !== '') ?? runs[0]!).node;
  let holder = document.isText(first) ? document.parent(first) : first;
  while (document.end(holder) <= runs.at(-1)!.node) holder = document.parent(holder);
  return holder;
}

function textOf(runs: readonly Run[]): string {
  if (runs[0]!.kind === 'listing') return runs[0]!.text;
  const lines = [''];
  for (const { kind, text } of runs) {
    if (kind === 'break') lines.push('');
    else lines[lines.length - 1] += text;
  }
  return lines.length === 1 ? collapseSpace(lines[0]!) : lines.map(collapseSpace).join('\n').trim();
}
