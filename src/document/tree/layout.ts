/**
 * A parsed document, ready to cross threads. It holds no strings of the page, only offsets into UTF-8 bytes.
 *
 * `cells` holds the nodes in document order, {@link NODE_CELLS} cells each, then one more node that only marks the
 * end, then the spans. A span is two cells: where some bytes start and end. A node owns the spans from its own
 * first to the next node's first. An element has two for each attribute (name, value), a comment has one, and a text
 * has one for each piece of source that it was joined from.
 */
export interface TreeData {
  readonly kind: 'html' | 'xml';
  readonly cells: Int32Array<ArrayBuffer>;
  readonly nodeCount: number;
  /** The names of the element types that follow the well-known ones. */
  readonly names: readonly string[];
  /** What the spans point into, unless that is the body itself. */
  readonly bytes: Uint8Array<ArrayBuffer> | undefined;
  /** Whether the spans hold source, with character references and carriage returns still in it. */
  readonly isSource: boolean;
  /** The forms of controls, where bad nesting may have left a control outside its form. */
  readonly formOwners: ReadonlyMap<number, number> | undefined;
}

export const NODE_CELLS = 4;
/** One of the types below, or from {@link FIRST_ELEMENT} on an element's name. */
export const TYPE = 0;
export const PARENT = 1;
/** The first node after the subtree. */
export const END = 2;
/** The cell at which the node's spans start. */
export const SPANS = 3;

export const ATTRIBUTE_CELLS = 4;

export const DOCUMENT = 0;
export const TEXT = 1;
/** Text in which `&` and `<` mean nothing, such as a script's. */
export const RAW_TEXT = 2;
export const COMMENT = 3;
/** An XML processing instruction. Its two spans are its target and its data. */
export const INSTRUCTION = 4;
export const FIRST_ELEMENT = 5;

export function isTextType(type: number): boolean {
  return type === TEXT || type === RAW_TEXT;
}
