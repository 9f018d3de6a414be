import type { Document } from '../../document/document.js';
import { typeOf } from '../../document/tree/names.js';
import { type Block, isCell } from './blocks.js';

const LI = typeOf('li');

/** Blocks as plain text: an empty line between paragraphs, a line for each item or row, and a tab between cells. */
export function plainTextOf(document: Document, blocks: readonly Block[]): string {
  function gapBetween(previous: number, next: number): string {
    const [before, after] = [document.type(previous), document.type(next)];
    if (previous === next) return '\n\n';
    if (isCell(before) && isCell(after)) return document.parent(previous) === document.parent(next) ? '\t' : '\n';
    return before === LI && after === LI ? '\n' : '\n\n';
  }
  return blocks
    .map(({ element, text }, at) => (at === 0 ? '' : gapBetween(blocks[at - 1]!.element, element)) + text)
    .join('');
}
