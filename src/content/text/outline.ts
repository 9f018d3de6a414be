import type { Document } from '../../document/document.js';
import { typeOf, typeSet } from '../../document/tree/names.js';
import { type Block, blockOf, isHeading, Mark, type Run } from './blocks.js';
import { codeOf } from './code.js';
import { formulaAt } from './formula.js';
import { StartTag } from './start-tag.js';
import { isTextless, Visibility } from './visibility.js';

/** A page's text as blocks, in document order. */
export interface Outline {
  readonly document: Document;
  readonly blocks: readonly Block[];
  /** The hints of each element that was read, by node. */
  readonly hints: Int32Array;
  /** The microdata types that they have. */
  readonly itemtypes: ReadonlySet<string>;
}

interface Open {
  readonly end: number;
  readonly block: number;
  readonly marks: number;
  readonly link: number;
}

const [A, BR, BUTTON, HR, IMG, NOSCRIPT, P, RT] = ['a', 'br', 'button', 'hr', 'img', 'noscript', 'p', 'rt'].map(typeOf);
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
  const itemtypes = new Set<string>();
  const tag = new StartTag(document);
  const hints = new Int32Array(document.size);
  const visibility = new Visibility(document);
  const fallbacks: number[] = [];
  const marksByType: number[] = [];
  const outer: Open[] = [];
  let open: Open = { end: document.size, block: 0, marks: 0, link: 0 };
  let runs: Run[] = [];

  function add(kind: Run['kind'], node: number, text = ''): void {
    runs.push({ kind, text, node, marks: open.marks, link: open.link });
  }

  function endBlock(element = open.block): void {
    while (runs.length > 0 && isBlank(runs.at(-1)!)) runs.pop();
    if (runs.length === 0) return;
    blocks.push(blockOf(document, element, runs));
    runs = [];
  }

  function addAlone(kind: Run['kind'], node: number, text?: string): void {
    endBlock();
    if (text !== '') add(kind, node, text);
    endBlock(node);
  }

  function isLeftOut(node: number): boolean {
    if (whole) return false;
    hints[node] = tag.hints;
    if (document.type(node) === RT || visibility.isUnread(tag)) return true;
    if (!visibility.isMenu(node, hints[node]!)) return false;
    endBlock();
    return true;
  }

  /** Gives whether to go on into the element's children. */
  function enter(node: number): boolean {
    const type = document.type(node);
    const { unusualClass, itemtype } = tag.read(node);
    if (itemtype !== undefined) itemtypes.add(itemtype);
    const formula = formulaAt(document, node, unusualClass);
    if (formula === undefined ? isTextless(type) || isLeftOut(node) : formula.tex === '') return false;

    if (type === NOSCRIPT) fallbacks.push(node);
    if (formula !== undefined) add(formula.isDisplay ? 'display-formula' : 'formula', node, formula.tex);
    else if (type === IMG) add('image', node);
    else if (type === HR) addAlone('rule', node);
    else if (type === RT) add('text', node, `(${document.text(node)})`);
    else if (isListing(type)) addAlone('listing', node, codeOf(document, tag, visibility));
    else if (type === BR) breakLine(node);
    else {
      const standsAlone = isBlock(type) || (type === BUTTON && !isInLine(document.type(open.block)));
      if (standsAlone) endBlock();
      outer.push(open);
      open = {
        end: document.end(node),
        block: standsAlone ? node : open.block,
        marks:
          open.marks & Mark.code
            ? open.marks
            : open.marks | (marksByType[type] ??= MARKS.get(document.name(node)) ?? 0),
        link: type === A && tag.hasHref ? node : open.link,
      };
      return true;
    }
    return false;
  }

  /** What is empty may still part two words or two paragraphs. */
  function passOver(node: number): void {
    if (runs.length === 0 || runs.at(-1)!.kind === 'break') return;
    for (let inner = node; inner < document.end(node); inner++) {
      if (isBlock(document.type(inner))) return endBlock();
      if (document.isText(inner)) add('text', node, ' ');
    }
  }

  /** Two breaks in a row are how many pages end a paragraph. */
  function breakLine(node: number): void {
    while (runs.at(-1)?.kind === 'text' && isBlank(runs.at(-1)!)) runs.pop();
    if (runs.at(-1)?.kind === 'break') endBlock();
    else if (runs.length > 0) add('break', node, '\n');
  }

  for (let node = 1; node < document.size;) {
    const isEmpty = visibility.census.isBlank(node);
    if (isEmpty) passOver(node);
    else if (document.isText(node)) add('text', node, document.text(node));
    node = !isEmpty && document.isElement(node) && enter(node) ? node + 1 : document.end(node);
    while (open.end <= node && outer.length > 0) {
      if (outer.at(-1)!.block !== open.block) endBlock();
      open = outer.pop()!;
    }
  }
  endBlock();
  return { document, blocks: withoutFallbacks(document, fallbacks, blocks), hints, itemtypes };
}

/** A page that scripts have drawn still has the `<noscript>` with the same text. */
function withoutFallbacks(document: Document, fallbacks: readonly number[], blocks: Block[]): Block[] {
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
