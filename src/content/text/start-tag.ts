import type { Document } from '../../document/document.js';
import { ATTRIBUTE_CELLS, NODE_CELLS, SPANS } from '../../document/tree/layout.js';
import { typeOf, typeSet } from '../../document/tree/names.js';
import { PHRASES, SECTION, UNUSUAL } from './hints.js';

const enum Named {
  Class,
  Id,
  Role,
  Itemprop,
  Itemtype,
  Href,
  Style,
  Hidden,
  AriaHidden,
}

const NAMES = ['class', 'id', 'role', 'itemprop', 'itemtype', 'href', 'style', 'hidden', 'aria-hidden'];
/** No two of the names have the same length and last letter. */
const keyOf = (length: number, last: number): number => length * 32 + (last & 31);
const BY_KEY = new Int8Array(keyOf(16, 0)).fill(-1);
for (const [index, name] of NAMES.entries()) BY_KEY[keyOf(name.length, name.charCodeAt(name.length - 1))] = index;

const [BODY, BUTTON, CAPTION, HTML] = ['body', 'button', 'caption', 'html'].map(typeOf);
const isTitled = typeSet('a dt h1 h2 h3 h4 h5 h6 section');
const isPanelTitle = typeSet('dt h1 h2 h3 h4 h5 h6 summary');

/** What one element after another says of itself. It is read from the bytes, since few elements need any string. */
export class StartTag {
  node = 0;
  /** Its hints, as bits. */
  hints = 0;
  /** Its `class` if that may mark a formula or unseen text, or else empty. */
  unusualClass = '';
  readonly #document: Document;
  /** The attribute with each name, or 0. */
  readonly #attributes = new Int32Array(NAMES.length);
  #present = 0;
  readonly #hintsByType: number[] = [];

  constructor(document: Document) {
    this.#document = document;
  }

  get hasHref(): boolean {
    return (this.#present & (1 << Named.Href)) !== 0;
  }

  get mayBeHidden(): boolean {
    return this.#present >= 1 << Named.Style;
  }

  /** Its microdata type. */
  get itemtype(): string | undefined {
    return this.#present & (1 << Named.Itemtype) ? this.#valueOf(Named.Itemtype) : undefined;
  }

  read(node: number): this {
    this.node = node;
    this.#findAttributes(node);
    const document = this.#document;
    const type = document.type(node);
    let bits = this.#bitsOf(Named.Class);
    this.unusualClass = bits & UNUSUAL ? this.#valueOf(Named.Class) : '';
    if (this.#present > 1) {
      // The id of a heading or a section repeats its title: "related-work" is no list of related stories.
      if (!(bits & SECTION) && !isTitled(type)) bits |= this.#bitsOf(Named.Id);
      bits |= this.#bitsOf(Named.Role) | this.#bitsOf(Named.Itemprop);
    }
    const isTitle = type === BUTTON && isPanelTitle(document.type(document.parent(node)));
    if (isTitle || type === HTML || type === BODY || type === CAPTION) this.hints = 0;
    else this.hints = (bits | (this.#hintsByType[type] ??= bitsOfName(document.name(node)))) & (SECTION - 1);
    return this;
  }

  #findAttributes(node: number): void {
    const { cells, bytes } = this.#document;
    const end = cells[(node + 1) * NODE_CELLS + SPANS]!;
    let present = 0;
    for (let at = cells[node * NODE_CELLS + SPANS]!; at < end; at += ATTRIBUTE_CELLS) {
      const length = cells[at + 1]! - cells[at]!;
      const named = length < 16 ? BY_KEY[keyOf(length, bytes[cells[at + 1]! - 1]!)]! : -1;
      if (named < 0 || present & (1 << named) || !this.#document.isNamed(at, NAMES[named]!)) continue;
      present |= 1 << named;
      this.#attributes[named] = at;
    }
    this.#present = present;
  }

  #bitsOf(named: Named): number {
    if (!(this.#present & (1 << named))) return 0;
    const { cells, bytes } = this.#document;
    const at = this.#attributes[named]!;
    return PHRASES.foundIn(bytes, cells[at + 2]!, cells[at + 3]!);
  }

  #valueOf(named: Named): string {
    return this.#document.attributeValue(this.#attributes[named]!);
  }
}

function bitsOfName(name: string): number {
  const bytes = Buffer.from(name);
  return PHRASES.foundIn(bytes, 0, bytes.length);
}
