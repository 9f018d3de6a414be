import type { Draft } from '../draft.js';
import { COMMENT, RAW_TEXT, TEXT } from '../layout.js';
import { Formatting } from './formatting.js';
import { OpenElements } from './open-elements.js';
import type { Scanner } from './scanner.js';
import { TEXTAREA, TITLE } from './tags.js';

/** What is being filled: the page, or the content of an element that is parsed apart from it. */
export type Part = 'page' | 'noscript' | 'template';

/** The state that the rules share while they fill one part, and the ways of adding the current token to the tree. */
export class Context {
  readonly draft: Draft;
  readonly scanner: Scanner;
  readonly open: OpenElements;
  readonly formatting: Formatting;
  readonly part: Part;
  readonly inNoscript: boolean;
  /** The page's doctype as written; empty if it has none. */
  doctype: string;
  /** The form that is open, or that was never closed; else -1. */
  form = -1;
  /** Where comments go once `</body>` or `</html>` has come; else -1. */
  afterBody = -1;

  constructor(draft: Draft, scanner: Scanner, root: number, part: Part, outer?: Context) {
    this.draft = draft;
    this.scanner = scanner;
    this.open = new OpenElements(draft, root, outer?.open.depth ?? 0);
    this.formatting = new Formatting(draft, this.open);
    this.part = part;
    this.inNoscript = part === 'noscript' || outer?.inNoscript === true;
    this.doctype = part === 'noscript' ? '<!doctype html>' : (outer?.doctype ?? '');
  }

  /** An element for the current tag, not yet in the tree. */
  element(): number {
    const { scanner } = this;
    return this.draft.create(scanner.type, scanner.attributesFrom, scanner.attributesTo);
  }

  /** Adds the current tag to `parent`, or else wherever body content goes now. */
  add(parent = -1): number {
    const node = this.element();
    if (parent < 0) this.open.place(node);
    else this.draft.insert(parent, node);
    return node;
  }

  /** Adds the current tag and leaves it open. */
  enter(parent = -1): number {
    const node = this.add(parent);
    this.open.push(node, this.scanner.type);
    return node;
  }

  /** Ends the form. If other tags have closed its element, it still owns the controls that came since. */
  endForm(): void {
    if (this.form >= 0 && this.open.indexOf(this.form) < 0) this.draft.giveControls(this.form);
    this.form = -1;
  }

  /** Opens an element whose tag was left out. */
  imply(type: number): void {
    const node = this.draft.create(type, 0, 0);
    this.draft.insert(this.open.node, node);
    this.open.push(node, type);
  }

  /** Adds the current tag, which holds only text, with that text. */
  addRawText(parent = -1): void {
    const { scanner } = this;
    const { type } = scanner;
    const node = this.add(parent);
    if (type === TEXTAREA) scanner.skipLineBreak();
    scanner.readRawText();
    this.addText(node, scanner.end, type === TEXTAREA || type === TITLE ? TEXT : RAW_TEXT);
  }

  /** Adds the current text, up to `end`. */
  addText(parent: number, end = this.scanner.end, type = TEXT): void {
    if (end > this.scanner.start) this.draft.insert(parent, this.draft.createLeaf(type, this.scanner.start, end));
  }

  addComment(parent: number): void {
    this.draft.insert(parent, this.draft.createLeaf(COMMENT, this.scanner.start, this.scanner.end));
  }

  /** Gives `node` the current tag's attributes, as a second `<html>` or `<body>` does. */
  mergeInto(node: number): void {
    this.draft.addAttributes(node, this.scanner.attributesFrom, this.scanner.attributesTo);
  }
}
