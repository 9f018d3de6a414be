import type { Document } from '../../document/document.js';
import { typeOf, typeSet } from '../../document/tree/names.js';
import { Census } from './census.js';
import { AROUND, BIT } from './hints.js';
import type { StartTag } from './start-tag.js';

/** In letters: a `<noscript>` with more is the page itself, and a list of links with more beside them is no mere menu. */
const LONGEST_NOTICE = 400;
/** An element with more letters than this is no icon or label. */
const LONGEST_LABEL = 100;

const [A, NAV, NOSCRIPT] = ['a', 'nav', 'noscript'].map(typeOf);
/** Whether an element holds only code, media or data for the browser. */
export const isTextless = typeSet('audio head iframe noembed rp script style svg template title video');
const isControl = typeSet('dialog noframes object select textarea');
const mayBeMenu = typeSet('aside div footer header menu nav ol section ul');

const UNSEEN_CLASS =
  /(?:^|\s)(?:sr-only|visually-?hidden|screen-reader-(?:text|only)|mw-editsection|headerlink|hash-link)(?:\s|$)/;
const LINE_NUMBERS = /(?:^|\s)(?:(?:rouge-)?gutter|linenos?|line-numbers?(?:-rows)?|pre-numbering|lnt?)(?:\s|$)/;
const PANEL = /tab-?(?:pane|con|item|body)|tabs?_+(?:pane|con)|accordion|collaps|spoiler|faq|answer/i;
const OVERLAY = /dialog|modal(?!-open)|tooltip|popup/i;

/** Tells which of a page's elements cannot be its main text, before they are read. */
export class Visibility {
  readonly census: Census;
  readonly #document: Document;

  constructor(document: Document) {
    this.#document = document;
    this.census = new Census(document);
  }

  /** Whether an element is a control, or something that no reader sees, even after opening every panel. */
  isUnread({ node, unusualClass, mayBeHidden }: StartTag): boolean {
    const type = this.#document.type(node);
    if (type === NOSCRIPT) return this.census.letters(node) <= LONGEST_NOTICE;
    if (isControl(type) || (unusualClass !== '' && this.#isUnseen(node, unusualClass))) return true;
    return (type === A && this.#isPermalink(node)) || (mayBeHidden && this.#isHidden(node));
  }

  /** Whether an element is named as a menu or the like, and has little but links. One left open swallows the page. */
  isMenu(node: number, hints: number): boolean {
    const { census } = this;
    const type = this.#document.type(node);
    if (!(hints & AROUND & ~BIT.comments) || !mayBeMenu(type) || census.hasLandmark(node)) return false;
    if (hints & BIT.byline && census.letters(node) <= LONGEST_LABEL) return false;
    const unlinked = census.letters(node) - census.linked(node);
    return unlinked <= LONGEST_NOTICE && (type === NAV || unlinked * 2 < census.linked(node));
  }

  #isUnseen(node: number, classes: string): boolean {
    return UNSEEN_CLASS.test(classes) || (this.census.letters(node) === 0 && LINE_NUMBERS.test(classes));
  }

  #isHidden(node: number): boolean {
    const document = this.#document;
    const style = document.attribute(node, 'style');
    const hidden = document.attribute(node, 'hidden');
    const isRemoved = hidden !== undefined || (style !== undefined && /display\s*:\s*none/i.test(style));
    const isFaded = style !== undefined && /visibility\s*:\s*hidden/i.test(style);
    if (!isRemoved && !isFaded && document.attribute(node, 'aria-hidden') !== 'true') return false;

    const id = document.attribute(node, 'id') ?? '';
    const names = `${document.attribute(node, 'class') ?? ''} ${id} ${document.attribute(node, 'role') ?? ''}`;
    if (OVERLAY.test(names)) return true;
    // React streams a part of the page as a hidden `S:1`, and then moves it into place.
    if (hidden === 'until-found' || /^S:[\da-f]+$/.test(id) || this.#isPanel(node, names)) return false;
    // What is not removed may be the page behind a dialog, or an article that a script fades in.
    return isRemoved || this.census.letters(node) <= LONGEST_LABEL;
  }

  /** Whether a click on a tab or on an accordion's title would show an element. */
  #isPanel(node: number, names: string): boolean {
    const document = this.#document;
    if (document.end(node) === node + 1 || /icon|arrow|toggle/i.test(names)) return false;
    if (PANEL.test(names) || document.findAttribute(node, 'aria-labelledby') >= 0) return true;
    const previous = document.previousSibling(node);
    const title = previous >= 0 && document.isText(previous) ? document.previousSibling(previous) : previous;
    for (let inner = title; title >= 0 && inner < Math.min(node, title + 6); inner++) {
      if (document.findAttribute(inner, 'aria-expanded') >= 0) return true;
    }
    return false;
  }

  #isPermalink(node: number): boolean {
    const document = this.#document;
    if (document.end(node) !== node + 2 || this.census.letters(node) > 4) return false;
    return /^\s*[¶#§🔗\u200B]\s*$/u.test(document.text(node)) && !!document.attribute(node, 'href')?.includes('#');
  }
}
