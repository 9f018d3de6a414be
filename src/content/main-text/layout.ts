import type { Document } from '../../document/document.js';
import type { Declared } from '../article/declared.js';
import { type Block, holdersOf, isHeading, Mark, type Run } from '../text/blocks.js';
import type { Outline } from '../text/outline.js';
import { styleOf } from './likeness.js';

/** A block that has text. Sizes are in UTF-8 bytes, in which a Chinese sentence is about as long as its translation. */
export interface Measured extends Block {
  readonly size: number;
  /** How much of it is the text of links. A link in code is a reference, and no way to get around the site. */
  readonly linked: number;
  /** How much of it reads as sentences. */
  readonly prose: number;
  /** The share of it that is links. */
  readonly links: number;
  readonly endsSentence: boolean;
  /** Whether it is a short line with a date or a time. */
  readonly isDated: boolean;
  /** Whether it is something that a site says to its readers, as against what its authors write. */
  readonly isNotice: boolean;
  readonly isItalic: boolean;
  /** Whether it is a label, or a second copy of a text, that an earlier block has too. */
  readonly isRepeat: boolean;
  /** A number that blocks with the same markup around them share, as an article's paragraphs or a thread's posts do. */
  readonly style: number;
}

const SENTENCE_END = /[.!?。！？…:：;；।؟]["'”’»«“)）」\]]*$/;
const DATED = /\d:\d\d|\b20\d\d\b| ago\b|[天时月年]前/;
const NOTICE =
  /subscribe|newsletter|sign(?:ing)? (?:up|in)|log ?in\b|follow (?:us|@)|click here|cookies|privacy policy|read more|advertisement|affiliate|commission|contributed to this|rights reserved|©|abonn|anzeige|扫码|二维码|关注我|登录|点击|声明|版权|转载|责编|(?:来源|编辑)[:：]/i;
/** A text must be longer than this before any of it counts as prose. */
const LABEL_SIZE = 30;
const STORY_PROSE = 250;
const LINE_SIZE = 100;

/** A page's blocks with their measures. Its arrays are indexed by node. */
export class Layout {
  readonly document: Document;
  /** The elements that hold a block, in order. */
  readonly elements: Int32Array;
  readonly blocks: readonly Measured[];
  /** The title's index in `blocks`, or -1. */
  readonly title: number;
  /** What the page's meta tags say that it is about. */
  readonly description: string;
  readonly itemtypes: Outline['itemtypes'];
  /** Each element's own hints. */
  readonly hints: Int32Array;
  /** The sums over the blocks in each element. */
  readonly count: Float32Array;
  readonly size: Float32Array;
  readonly linked: Float32Array;
  readonly prose: Float32Array;
  /** The headings that link to other pages. */
  readonly teasers: Float32Array;
  /** For each block, the innermost element that has other text too. Wrappers are passed over. */
  readonly parents: Int32Array;

  constructor(outline: Outline, title: Block | undefined, { meta }: Declared) {
    const { document } = outline;
    this.document = document;
    this.description = meta('og:description') ?? meta('description') ?? '';
    this.elements = holdersOf(document, outline.blocks);
    this.blocks = measure(outline);
    this.title = this.blocks.findIndex(({ runs }) => runs === title?.runs);
    this.hints = outline.hints;
    this.itemtypes = outline.itemtypes;
    this.count = this.sum(() => 1);
    this.size = this.sum(({ size }) => size);
    this.linked = this.sum(({ linked }) => linked);
    this.prose = this.sum(({ prose }) => prose);
    this.teasers = this.sum((block) => Number(isTeaserTitle(document, block)));
    const parents = this.fromAbove((node, above) => (this.count[node]! > 1 ? node : above));
    this.parents = new Int32Array(this.blocks.map(({ holder }) => parents[holder]!));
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
  sum(valueOf: (block: Measured, index: number) => number): Float32Array {
    const { document, elements, blocks } = this;
    const sums = new Float32Array(document.size);
    for (let index = 0; index < blocks.length; index++) sums[blocks[index]!.holder]! += valueOf(blocks[index]!, index);
    for (let at = elements.length - 1; at >= 0; at--) sums[document.parent(elements[at]!)]! += sums[elements[at]!]!;
    return sums;
  }

  /** For each element, an integer that follows from its parent's. The document's is 0. */
  fromAbove(valueOf: (node: number, above: number) => number): Int32Array {
    const { document, elements } = this;
    const values = new Int32Array(document.size);
    for (let at = 0; at < elements.length; at++) {
      const node = elements[at]!;
      values[node] = valueOf(node, values[document.parent(node)]!);
    }
    return values;
  }
}

function measure({ document, blocks }: Outline): Measured[] {
  const styles = new Map<number, number>();
  const firstStyles = new Map<string, number>();
  const measured: Measured[] = [];
  for (const { element, holder, runs, text } of blocks) {
    if (text === '') continue;
    const size = Buffer.byteLength(text);
    const linked = runs.length > 1 ? Math.min(size, linkedSize(runs)) : isLink(runs[0]!) ? size : 0;
    const endsSentence = SENTENCE_END.test(text.slice(-4));
    const markup = styleOf(document, element);
    const style = styles.get(markup) ?? styles.set(markup, styles.size).size - 1;
    const firstStyle = firstStyles.get(text);
    if (firstStyle === undefined) firstStyles.set(text, style);
    measured.push({
      element,
      holder,
      runs,
      text,
      size,
      linked,
      prose: Math.max(0, size - linked - LABEL_SIZE) >> (endsSentence ? 0 : 1),
      links: linked / size,
      endsSentence,
      isDated: size < LINE_SIZE && DATED.test(text),
      isNotice: size < 400 && NOTICE.test(text),
      isItalic: runs.every(isItalic),
      isRepeat: firstStyle !== undefined && (size < LINE_SIZE || firstStyle !== style),
      style,
    });
  }
  return measured;
}

function isLink({ link, marks }: Run): boolean {
  return link > 0 && !(marks & Mark.code);
}

function isItalic({ marks, text }: Run): boolean {
  return (marks & Mark.emphasis) !== 0 || text.trim() === '';
}

function linkedSize(runs: readonly Run[]): number {
  return runs.reduce((sum, run) => (isLink(run) ? sum + Buffer.byteLength(run.text.trim()) : sum), 0);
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
function isTeaserTitle(document: Document, { element, runs, linked, size }: Measured): boolean {
  if (linked < size * 0.8 || !isHeading(document.type(element))) return false;
  return runs.some(({ link }) => link > 0 && !document.attribute(link, 'href')!.includes('#'));
}
