import type { Document } from '../../document/document.js';
import { readableText } from '../../document/readable-text.js';
import { typeOf, typeSet } from '../../document/tree/names.js';

/** A `<noscript>` with more text than this is the page itself, for readers without scripts. */
const LONGEST_NOTICE = 500;
/** An element with more text than this is no icon or label. */
const LONGEST_LABEL = 100;

const [A, DIALOG, NAV, NOSCRIPT] = ['a', 'dialog', 'nav', 'noscript'].map(typeOf);
const holdsNoText = typeSet('audio head iframe noembed rp script style svg template title video');
const isControl = typeSet('noframes object select textarea');
const isLandmark = typeSet('article h1 main');

const UNSEEN_STYLE = /display\s*:\s*none/i;
const UNSEEN_CLASS =
  /(?:^|\s)(?:sr-only|visually-?hidden|screen-reader-(?:text|only)|mw-editsection|headerlink|hash-link)(?:\s|$)/i;
const LINE_NUMBERS = /(?:^|\s)(?:(?:rouge-)?gutter|linenos?|line-numbers?(?:-rows)?|pre-numbering|lnt?)(?:\s|$)/;
const PANEL = /tab-?(?:pane|con|item|body)|tabs?_+(?:pane|con)|accordion|collaps|spoiler|faq|answer/i;
const OVERLAY = /dialog|modal(?!-open)|tooltip|popup/i;

/** Whether an element holds only code, media or data for the browser. */
export function isTextless(document: Document, node: number): boolean {
  return holdsNoText(document.type(node));
}

/** Whether an element is a control, a menu, or something that no reader sees, even after opening every panel. */
export function isUnread(document: Document, node: number, classes: string): boolean {
  const type = document.type(node);
  if (type === NOSCRIPT) return readableText(document, node).length <= LONGEST_NOTICE;
  if (type === NAV) return !holdsLandmark(document, node);
  if (type === DIALOG || isControl(type) || UNSEEN_CLASS.test(classes)) return true;
  if (type === A && isPermalink(document, node)) return true;
  if (LINE_NUMBERS.test(classes) && isShort(document, node, /^[\d\s]*$/)) return true;
  return isHidden(document, node, classes);
}

function isHidden(document: Document, node: number, classes: string): boolean {
  const style = document.attribute(node, 'style') ?? '';
  const hidden = document.attribute(node, 'hidden');
  const isRemoved = hidden !== undefined || UNSEEN_STYLE.test(style);
  const isMarked = document.attribute(node, 'aria-hidden') === 'true' || /visibility\s*:\s*hidden/i.test(style);
  if (!isRemoved && !isMarked) return false;

  const id = document.attribute(node, 'id') ?? '';
  const names = `${classes} ${id} ${document.attribute(node, 'role') ?? ''}`;
  if (OVERLAY.test(names)) return true;
  // React streams a part of the page as a hidden `S:1`, and then moves it into place.
  if (hidden === 'until-found' || /^S:[\da-f]+$/.test(id) || isPanel(document, node, names)) return false;
  // What is only marked may be the page behind a dialog, or an article that a script fades in.
  return isRemoved || isShort(document, node, /^/);
}

/** Whether a click on a tab or on an accordion's title would show an element. */
function isPanel(document: Document, node: number, names: string): boolean {
  if (document.end(node) === node + 1 || /icon|arrow|toggle/i.test(names)) return false;
  if (PANEL.test(names) || document.findAttribute(node, 'aria-labelledby') >= 0) return true;
  const previous = document.previousSibling(node);
  const title = previous >= 0 && document.isText(previous) ? document.previousSibling(previous) : previous;
  for (let inner = title; title >= 0 && inner < Math.min(node, title + 6); inner++) {
    if (document.findAttribute(inner, 'aria-expanded') >= 0) return true;
  }
  return false;
}

function isPermalink(document: Document, node: number): boolean {
  if (document.end(node) !== node + 2 || !document.attribute(node, 'href')?.includes('#')) return false;
  return /^\s*[¶#§🔗\u200B]\s*$/u.test(document.text(node));
}

/** A menu that is left open swallows the rest of the page. */
function holdsLandmark(document: Document, node: number): boolean {
  for (let inner = node + 1; inner < document.end(node); inner++) if (isLandmark(document.type(inner))) return true;
  return false;
}

/** Whether every text in an element fits `pattern`, and its letters are no more than a label's. */
function isShort(document: Document, node: number, pattern: RegExp): boolean {
  let letters = 0;
  for (let inner = node + 1; inner < document.end(node); inner++) {
    if (!document.isText(inner)) continue;
    const text = document.text(inner);
    letters += text.replaceAll(/[\d\s]+/g, '').length;
    if (letters > LONGEST_LABEL || !pattern.test(text)) return false;
  }
  return true;
}
