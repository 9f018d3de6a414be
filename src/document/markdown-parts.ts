import { selectCss } from './css/select.js';
import type { Document } from './document.js';
import { readableText } from './readable-text.js';
import { words } from './tree/names.js';

/** A `<noscript>` with more text than this is the page itself, for readers without scripts. */
const LONGEST_NOTICE = 500;
/** An element with more text than this is no icon or label. */
const LONGEST_LABEL = 100;
/** A block with more text than this may be the article itself, which Readability finds best as the `<div>` that it is. */
const LONGEST_PART = 1000;

const LEFT_OUT = new Set(
  words(`
    audio base button canvas datalist embed frameset iframe input link meta nav noembed noframes object script select
    source style svg template textarea title video`),
);
const UNWRAPPED = new Set(words('html head body noscript picture'));
export const HEADING = /^h[1-6]$/;
const SECTION_CLASS = /^(?:section|(?:ref|simple)?sect\d?|sectionbody)$/;
/** Boxes that manuals set into the text. Readability drops them if they are an `<aside>` or hold a link or two. */
const NOTES = new Set(
  words(`
    admonition callout caution deprecated doc-footnote footnote footnote-list footnotes important note tip topic
    versionadded versionchanged warning`),
);
const LINE_NUMBERS = /(?:^|\s)(?:(?:rouge-)?gutter|linenos?)(?:\s|$)/;
const PHRASES = new Set(words('a abbr b cite code em font i kbd mark q samp span strong time tt u var'));
const WORD = /[\p{L}\p{N}]/u;

/** Whether an element cannot be main text. */
export function isLeftOut(document: Document, node: number, name: string): boolean {
  if (name === 'noscript') return document.text(node).length <= LONGEST_NOTICE;
  if (document.name(document.parent(node)) === 'body' && isFrame(document, node, name)) return true;
  if (LINE_NUMBERS.test(document.attribute(node, 'class') ?? '') && /^[\d\s]*$/.test(document.text(node))) return true;
  // A button in a heading is an accordion's title.
  if (name === 'button' && HEADING.test(document.name(document.parent(node)))) return false;
  if (document.findAttribute(node, 'hidden') >= 0 && !isFalselyHidden(document, node)) return true;
  const isPermalink = name === 'a' && document.end(node) === node + 2 && /^[¶#§]$/.test(document.text(node));
  return isPermalink || LEFT_OUT.has(name) || document.attribute(node, 'role') === 'navigation';
}

/** The site's own header or footer, which Readability would add to a text that it finds too short. */
function isFrame(document: Document, node: number, name: string): boolean {
  const names = [name, document.attribute(node, 'id'), document.attribute(node, 'class')];
  if (names.includes('footer')) return true;
  return names.includes('header') && selectCss(document, node, 'h1, p').length === 0;
}

/**
 * Text that is marked as hidden, and that a reader sees all the same: the page behind a dialog, an article that a
 * script fades in, or a part that React streams and then moves into place.
 */
export function isFalselyHidden(document: Document, node: number): boolean {
  if (document.findAttribute(node, 'hidden') >= 0) return /^S:[\da-f]+$/.test(document.attribute(node, 'id') ?? '');
  const style = document.attribute(node, 'style') ?? '';
  const isMarked = document.attribute(node, 'aria-hidden') === 'true' || /visibility:\s*hidden/i.test(style);
  if (!isMarked || PHRASES.has(document.name(node)) || /display:\s*none/i.test(style)) return false;
  if (/dialog|modal(?!-open)|tooltip|popup/i.test(namesOf(document, node))) return false;
  return readableText(document, node).length > LONGEST_LABEL;
}

/** Whether an element is a few words amid other words. Whatever its class says, the sentence needs it. */
export function isInSentence(document: Document, node: number, name: string): boolean {
  if (!PHRASES.has(name)) return false;
  const parent = document.parent(node);
  const hasWords = (beside: number): boolean =>
    beside < document.end(parent) &&
    document.isText(beside) &&
    document.parent(beside) === parent &&
    WORD.test(document.text(beside));
  return name === 'code' || hasWords(node - 1) || hasWords(document.end(node));
}

export function isBlank(document: Document, node: number): boolean {
  return document.isText(node) && document.text(node).trim() === '';
}

/**
 * Readability picks the one element whose own paragraphs score best, so of a text in nested sections it would keep a
 * single section. It also drops a <div> with little text, as one that holds only a heading is.
 */
export function isWrapper(document: Document, node: number, name: string): boolean {
  if (name !== 'div' && name !== 'section') return UNWRAPPED.has(name);
  const keys = document.attributes(node).map((attribute) => document.attributeName(attribute));
  if (keys.some((key) => key === 'style' || key.endsWith('hidden'))) return false;
  const isSection = SECTION_CLASS.test(document.attribute(node, 'class') ?? (name === 'section' ? name : ''));
  if (isSection) return startsWithHeading(document, node) && !/^comments?$/.test(document.attribute(node, 'id') ?? '');
  let inner = node;
  for (let depth = 0; depth < 4 && document.name(inner) === 'div'; depth++) {
    const [only, second] = document.children(inner).filter((child) => !isBlank(document, child));
    if (only === undefined || second !== undefined) return false;
    inner = only;
  }
  return HEADING.test(document.name(inner));
}

function startsWithHeading(document: Document, section: number): boolean {
  for (let node = section + 1; node < Math.min(document.end(section), section + 20); node++) {
    if (HEADING.test(document.name(node))) return true;
    if (document.isText(node) && !isBlank(document, node)) break;
  }
  return false;
}

/** Whether an element is a note, a warning or a footnote within the text. */
export function isNote(document: Document, node: number, name: string): boolean {
  if (name !== 'div' && name !== 'aside') return false;
  return namesOf(document, node)
    .split(/\s+/)
    .some((word) => NOTES.has(word));
}

/**
 * Whether an element is a titled part of the text whose links all stand in sentences, as those of a menu or a teaser
 * do not. Readability drops a <div> if a fifth of its text is links.
 */
export function isLinkedProse(document: Document, node: number, name: string): boolean {
  if (name !== 'div' || !startsWithHeading(document, node)) return false;
  let hasLinks = false;
  for (let inner = node + 1; inner < document.end(node); inner++) {
    if (document.name(inner) !== 'a' || document.findAttribute(inner, 'href') < 0) continue;
    if (!isInSentence(document, inner, 'a')) return false;
    hasLinks = true;
  }
  return hasLinks && readableText(document, node).length <= LONGEST_PART;
}

function namesOf(document: Document, node: number): string {
  return `${document.attribute(node, 'class') ?? ''} ${document.attribute(node, 'role') ?? ''}`;
}
