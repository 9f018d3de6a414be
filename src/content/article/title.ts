import type { Document } from '../../document/document.js';
import { collapseSpace } from '../../document/readable-text.js';
import { typeOf, typeSet } from '../../document/tree/names.js';
import { type Block, isHeading } from '../text/blocks.js';
import type { Outline } from '../text/outline.js';
import type { Declared } from './declared.js';
import { DeclaredTitles, MAX_LENGTH } from './declared-titles.js';

/** A page's title, and the index of the block that shows it; -1 if none does. */
export interface Title {
  readonly text: string | undefined;
  readonly index: number;
}

const H1 = typeOf('h1');
const isMain = typeSet('article main');

/**
 * The text that both the page and its metadata give as the title. The site's name is what only `<title>` adds.
 * Where the two disagree, the page's own heading counts.
 */
export function titleOf(outline: Outline, declared: Declared): Title {
  const titles = new DeclaredTitles(declared);
  const { index, score } = bestBlock(outline, titles);
  const block = outline.blocks[index];
  if (block === undefined) return { text: titles.first, index };
  // A heading may hold a section's name or a count of comments too, each in an element of its own.
  const part = block.runs.find(
    ({ text }) => text.length * 2 > block.text.length && block.runs.length > 1 && titles.has(text),
  );
  const text = collapseSpace((part ?? block).text);
  // An <h1> that shares nothing with the declared title may be a logo, or the name of a section.
  const isDoubtful = score <= 0.5 && titles.first !== undefined && !titles.shareWordsWith(text);
  return isDoubtful ? { text: titles.first, index: -1 } : { text, index };
}

function bestBlock({ document, blocks }: Outline, titles: DeclaredTitles): { index: number; score: number } {
  const best = { index: -1, score: 0 };
  for (let index = 0; index < blocks.length; index++) {
    const { element, text } = blocks[index]!;
    if (text === '' || text.length > MAX_LENGTH || (document.type(element) !== H1 && !titles.mayBe(text))) continue;
    const score = scoreOf(document, blocks[index]!, titles);
    if (score > best.score) Object.assign(best, { index, score });
  }
  return best;
}

function scoreOf(document: Document, { element, text, runs }: Block, titles: DeclaredTitles): number {
  const type = document.type(element);
  const share = titles.agreement(text);
  const link = runs.find((run) => run.link > 0)?.link;
  const isLogo = link !== undefined && /^(?:(?:https?:)?\/\/[^/]+)?\/?$/.test(document.attribute(link, 'href')!);
  if (isLogo || share === undefined) return 0;
  if (type === H1) return 0.5 + share + (isInMain(document, element) ? 0.2 : 0);
  return share < 0.6 ? 0 : share - (isHeading(type) ? 0 : 0.2) - (link === undefined ? 0 : 0.15);
}

function isInMain(document: Document, node: number): boolean {
  for (let outer = node, steps = 0; outer > 0 && steps < 20; outer = document.parent(outer), steps++) {
    if (isMain(document.type(outer))) return true;
  }
  return false;
}
