import { simplified } from './simplified.js';
import { piecesOf, type Text, tokensOf, withoutLinks } from './text.js';

/** An item's tokens, by what their place says of the item. */
export interface Columns {
  readonly title: string[];
  /** Those of headings and of the terms that it defines. They are in `title` or `body` too. */
  readonly labels: string[];
  readonly body: string[];
  /** Those of lines that are mostly links, as in a table of contents. They tell of other pages. */
  readonly links: string[];
  /** The tokens for each label as a whole, and for its last word. */
  readonly names: string[];
}

const LONGEST_LABEL = 100;
/** The start of a heading, with its number. */
export const HEADING = /^#+ (?:(?:\w+\s)?(?:[A-Z]\.|[A-Z]?\.?\d[\d.]*\.)\s|[\d.]+\s)?/;
const SENTENCE_END = /[.:!?,。：！？，]\W{0,3}$/;

export function columnsOf({ title = '', marked }: Text): Columns {
  const [labels, body, links, names]: [string[], string[], string[], string[]] = [[], [], [], []];
  function addLabel(label: string, isHeading: boolean): void {
    if (label === '' || label.length > LONGEST_LABEL) return;
    labels.push(label);
    names.push(...namesOf(piecesOf(label)));
    const lastWord = label.split(/[^\p{L}\p{N}_]+/u).findLast(Boolean);
    if (lastWord !== undefined && !isHeading) names.push(...namesOf(piecesOf(lastWord)));
  }

  // Markdown that opens with a heading has given its title already.
  if (!HEADING.test(marked)) addLabel(simplified(title), false);
  let isInCode = false;
  for (const source of simplified(marked).split('\n')) {
    if (/^\s*```/.test(source)) isInCode = !isInCode;
    const line = withoutLinks(source);
    const isLinks = line !== source && !HEADING.test(line) && lettersIn(withoutLinks(source, '')) * 2 < lettersIn(line);
    (isLinks ? links : body).push(line);
    if (!isLinks && !isInCode) addLabel(labelOf(line), HEADING.test(line));
  }
  const tokens = (lines: string[]): string[] => tokensOf(lines.join('\n'));
  return {
    title: tokensOf(simplified(title)),
    labels: tokens(labels),
    body: tokens(body),
    links: tokens(links),
    names,
  };
}

/**
 * The two tokens that stand for some words in a row: as they are, and with the last one stemmed. No word has the mark,
 * and the stemmer changes only a token's end.
 */
export function namesOf(pieces: readonly string[]): string[] {
  return [`${pieces.join('')}²`, `²${pieces.join('')}`];
}

/** A heading, the first cell of a row, or a line that is no sentence, such as a function's signature up to its bracket. */
function labelOf(line: string): string {
  const start = line.slice(0, 2 * LONGEST_LABEL);
  if (HEADING.test(start)) return start.replace(HEADING, '').replace(/\(.*/, '');
  const isSentence = SENTENCE_END.test(line.slice(-4)) && !/\)\W*$/.test(line.slice(-4));
  return (start.startsWith('| ') ? start.split(' | ')[0]! : isSentence ? '' : start).replace(/[(=].*/, '').trim();
}

function lettersIn(text: string): number {
  return text.replaceAll(/[^\p{L}\p{N}]+/gu, '').length;
}
