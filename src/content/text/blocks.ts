import type { Document } from '../../document/document.js';
import { collapseSpace, raised } from '../../document/readable-text.js';
import { typeSet } from '../../document/tree/names.js';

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

export const isHeading = typeSet('h1 h2 h3 h4 h5 h6');
export const isCell = typeSet('td th');

export function blockOf(document: Document, element: number, runs: readonly Run[]): Block {
  const first = (runs.find(({ text }) => text !== '') ?? runs[0]!).node;
  let holder = document.isText(first) ? document.parent(first) : first;
  while (document.end(holder) <= runs[runs.length - 1]!.node) holder = document.parent(holder);
  return { element, holder, runs, text: textOf(runs) };
}

/** The elements that hold any of some blocks, in document order. */
export function holdersOf(document: Document, blocks: readonly Block[]): Int32Array {
  const holders = new Int32Array(document.size);
  let count = 0;
  for (let index = 0; index < blocks.length; index++) {
    const start = count;
    const last = start === 0 ? 0 : holders[start - 1]!;
    for (let node = blocks[index]!.holder; node > last; node = document.parent(node)) holders[count++] = node;
    for (let low = start, high = count - 1; low < high; low++, high--) {
      const node = holders[low]!;
      holders[low] = holders[high]!;
      holders[high] = node;
    }
  }
  return holders.subarray(0, count);
}

function textOf(runs: readonly Run[]): string {
  if (runs.length === 1) return runs[0]!.kind === 'text' ? collapseSpace(runs[0]!.text) : runs[0]!.text;
  let text = '';
  let line = '';
  for (let at = 0; at < runs.length; at++) {
    const run = runs[at]!;
    if (run.kind === 'break') {
      text += `${collapseSpace(line)}\n`;
      line = '';
    } else line += at > 0 && run.marks !== runs[at - 1]!.marks ? apartFrom(runs[at - 1]!, run) : run.text;
  }
  return (text + collapseSpace(line)).trim();
}

/** `10<sup>6</sup>` is not 106, nor is `<s>20</s>15` 2015. */
function apartFrom(previous: Run, { text, marks }: Run): string {
  if (!/^\d/.test(text) || !/\d/.test(previous.text.slice(-1))) return text;
  if (marks & Mark.raised) return text.replace(/\d+/, raised);
  return (marks ^ previous.marks) & Mark.struck ? ` ${text}` : text;
}
