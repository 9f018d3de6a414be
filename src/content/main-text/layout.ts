import type { Document } from '../../document/document.js';
import type { Declared } from '../article/declared.js';
import { type Block, isHeading, Mark } from '../text/blocks.js';
import type { Outline } from '../text/outline.js';

/** A block that has text. Sizes are in UTF-8 bytes, in which a Chinese sentence is about as long as its translation. */
export interface Measured extends Block {
  readonly size: number;
  /** How much of it is the text of links. A link in code is a reference, and no way to get around the site. */
  readonly linked: number;
  /** How much of it reads as sentences. */
  readonly prose: number;
  readonly endsSentence: boolean;
  /** Whether it is a short line with a date or a time. */
  readonly isDated: boolean;
  /** Whether it is a label, or a second copy of a text, that an earlier block has too. */
  readonly isRepeat: boolean;
  /** A number that blocks with the same markup around them share, as an article's paragraphs or a thread's posts do. */
  readonly style: number;
}

const SENTENCE_END = /[.!?。！？…:：;；।؟]["'”’»«“)）」\]]*$/;
const DATED = /\d:\d\d|\b20\d\d\b| ago\b|[天时月年]前/;
/** A text must be longer than this before any of it counts as prose. */
const LABEL_SIZE = 30;
const STORY_PROSE = 250;
const LINE_SIZE = 100;

/** A page's blocks with their measures. Its arrays are indexed by node. */
export class Layout {
  readonly document: Document;
  readonly elements: Outline['elements'];
  readonly classes: Outline['classes'];
  readonly blocks: readonly Measured[];
  /** The title's index in `blocks`, or -1. */
  readonly title: number;
  /** What the page's meta tags say that it is about. */
  readonly description: string;
  /** Each element's own hints. */
  readonly hints: Int32Array;
  /** The sums over the blocks in each element. */
  readonly count: Float64Array;
  readonly size: Float64Array;
  readonly linked: Float64Array;
  readonly prose: Float64Array;
  /** For each block, the innermost element that has other text too. Wrappers are passed over. */
  readonly parents: readonly number[];

  constructor(outline: Outline, title: Block | undefined, { meta }: Declared) {
    const { document, elements, classes } = outline;
    this.document = document;
    this.description = meta['og:description'] ?? meta.description ?? '';
    this.elements = elements;
    this.classes = classes;
    this.blocks = measure(outline);
    this.title = this.blocks.findIndex(({ runs }) => runs === title?.runs);
    this.hints = outline.hints;
    this.count = this.sum(() => 1);
    this.size = this.sum(({ size }) => size);
    this.linked = this.sum(({ linked }) => linked);
    this.prose = this.sum(({ prose }) => prose);
    const parents = this.fromAbove((node, above) => (this.count[node]! > 1 ? node : above));
    this.parents = this.blocks.map(({ holder }) => parents[holder]!);
  }

  holds(outer: number, node: number): boolean {
    return outer <= node && node < this.document.end(outer);
  }

  holdsTitle(node: number): boolean {
    return this.title >= 0 && this.holds(node, this.blocks[this.title]!.holder);
  }

  /** Whether an element has the title and more text than a header would. */
  holdsStory(node: number): boolean {
    return this.prose[node]! > STORY_PROSE && this.holdsTitle(node);
  }

  /** For each node, the sum of a value over the blocks in it. */
  sum(valueOf: (block: Measured, index: number) => number): Float64Array {
    const { document, elements, blocks } = this;
    const sums = new Float64Array(document.size);
    for (let index = 0; index < blocks.length; index++) sums[blocks[index]!.holder]! += valueOf(blocks[index]!, index);
    for (let at = elements.length - 1; at >= 0; at--) sums[document.parent(elements[at]!)]! += sums[elements[at]!]!;
    return sums;
  }

  /** For each element that was read, a value that follows from its parent's. The document's is `first`. */
  fromAbove(valueOf: (node: number, above: number) => number, first = 0): Float64Array {
    const values = new Float64Array(this.document.size);
    values[0] = first;
    for (const node of this.elements) values[node] = valueOf(node, values[this.document.parent(node)]!);
    return values;
  }
}

function measure({ document, blocks, classes }: Outline): Measured[] {
  const styles = new Map<string, number>();
  const firstStyles = new Map<string, number>();
  const markupOf = (node: number): string => `${document.type(node)} ${classes[node]!.slice(0, 12)} `;
  const above = (node: number): number => Math.max(0, document.parent(node));
  const measured: Measured[] = [];
  for (const { element, holder, runs, text } of blocks) {
    if (text === '') continue;
    const size = Buffer.byteLength(text);
    let linked = 0;
    for (const run of runs) {
      if (run.link > 0 && !(run.marks & Mark.code))
        linked = Math.min(size, linked + Buffer.byteLength(run.text.trim()));
    }
    const endsSentence = SENTENCE_END.test(text.slice(-4));
    const prose = Math.max(0, size - linked - LABEL_SIZE) * (endsSentence ? 1 : 0.5);
    const isDated = size < LINE_SIZE && DATED.test(text);

    const markup = markupOf(element) + markupOf(above(element)) + document.type(above(above(element)));
    const style = styles.get(markup) ?? styles.set(markup, styles.size).size - 1;
    const firstStyle = firstStyles.get(text);
    if (firstStyle === undefined) firstStyles.set(text, style);
    const isRepeat = firstStyle !== undefined && (size < LINE_SIZE || firstStyle !== style);
    measured.push({ element, holder, runs, text, size, linked, prose, endsSentence, isDated, isRepeat, style });
  }
  return measured;
}

/** The sum of a value over the blocks of each style. */
export function byStyle({ blocks }: Layout, valueOf: (block: Measured, index: number) => number): Float64Array {
  const sums = new Float64Array(blocks.length);
  blocks.forEach((block, index) => (sums[block.style]! += valueOf(block, index)));
  return sums;
}

export function largest(values: Float64Array): number {
  return values.reduce((most, value) => Math.max(most, value), 1);
}

/** Whether a block is a heading that links to another page. */
export function isTeaserTitle(document: Document, { element, runs, linked, size }: Measured): boolean {
  if (linked < size * 0.8 || !isHeading(document.type(element))) return false;
  return runs.some(({ link }) => link > 0 && !document.attribute(link, 'href')!.includes('#'));
}
