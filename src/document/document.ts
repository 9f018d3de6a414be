import { asBuffer } from '../model/response.js';
import { resolveUrl } from '../url/resolve.js';
import { entities } from './libraries.js';
import { changeInPieces, LongText, withPlainLineBreaks } from './long-text.js';
import * as layout from './tree/layout.js';
import { isLetter, lowerAscii, Names, typeOf } from './tree/names.js';

const { ATTRIBUTE_CELLS, END, FIRST_ELEMENT, NODE_CELLS, PARENT, SPANS, TEXT, TYPE, isTextType } = layout;
const KINDS = ['document', 'text', 'text', 'comment', 'instruction'] as const;
const BASE = typeOf('base');
const TEMPLATE = typeOf('template');

export type NodeKind = (typeof KINDS)[number] | 'element';

export interface DocumentOptions {
  url?: string | undefined;
  encoding?: string | undefined;
}

/**
 * Reads a flat tree. A node is its index in document order: the document is 0, and the subtree of `node` is the range
 * from `node` up to `end(node)`. An attribute is a number too, which rises in document order; -1 means "none".
 *
 * Every string is made afresh from the bytes, so none keeps the page alive. In HTML all names are in lower case.
 */
export class Document {
  readonly url: string;
  readonly encoding: string;
  readonly isXml: boolean;
  /** The number of nodes. */
  readonly size: number;
  readonly cells: Int32Array;
  readonly bytes: Buffer;
  readonly formOwners: layout.TreeData['formOwners'];
  /** Told of a query that found nothing only because it leaves out a table's `tbody`. */
  onMissedRows: ((query: string, mended: string) => void) | undefined;
  readonly #names: Names;
  readonly #isSource: boolean;
  #baseUrl: string | undefined;

  constructor(data: layout.TreeData, body: Uint8Array, options: DocumentOptions = {}) {
    this.url = options.url ?? 'about:blank';
    this.encoding = options.encoding ?? 'utf-8';
    this.isXml = data.kind === 'xml';
    this.size = data.nodeCount;
    this.cells = data.cells;
    this.bytes = asBuffer(data.bytes ?? body);
    this.formOwners = data.formOwners;
    this.#names = new Names(data.names);
    this.#isSource = data.isSource;
  }

  /** What links resolve against: the first `<base href>`, or else the page's URL. */
  get baseUrl(): string {
    return (this.#baseUrl ??= this.#findBaseUrl());
  }

  /** The absolute URL of a link on this page. */
  resolve(href: string): string | undefined {
    return resolveUrl(href, this.baseUrl, this.encoding);
  }

  /** The outermost element, or the document if there is not exactly one. */
  get root(): number {
    const elements = this.children(0).filter((node) => this.isElement(node));
    return elements.length === 1 ? elements[0]! : 0;
  }

  kind(node: number): NodeKind {
    return KINDS[this.type(node)] ?? 'element';
  }

  /** A number that elements of one name share. Comparing it with {@link typeNamed} is the fast way to match a name. */
  type(node: number): number {
    return this.cells[node * NODE_CELLS + TYPE]!;
  }

  /** The type of the elements called exactly `name`. No node has it if there are none. */
  typeNamed(name: string): number {
    return this.#names.find(name);
  }

  isElement(node: number): boolean {
    return this.type(node) >= FIRST_ELEMENT;
  }

  isText(node: number): boolean {
    return isTextType(this.type(node));
  }

  /** Whether this is a `<template>`, whose children a browser keeps out of the page. */
  isTemplate(node: number): boolean {
    return this.type(node) === TEMPLATE && !this.isXml;
  }

  /** An element's name, with its prefix, or an instruction's target. Empty for other nodes. */
  name(node: number): string {
    const type = this.type(node);
    if (type >= FIRST_ELEMENT) return this.#names.nameOf(type);
    return type === layout.INSTRUCTION ? this.#read(this.#spans(node)) : '';
  }

  /** -1 for the document. */
  parent(node: number): number {
    return this.cells[node * NODE_CELLS + PARENT]!;
  }

  /** The first node after the subtree: the next sibling, if it is before the parent's end. */
  end(node: number): number {
    return this.cells[node * NODE_CELLS + END]!;
  }

  children(node: number): number[] {
    const children: number[] = [];
    for (let child = node + 1, end = this.end(node); child < end; child = this.end(child)) children.push(child);
    return children;
  }

  /** -1 for a first child. */
  previousSibling(node: number): number {
    const parent = this.parent(node);
    let previous = node - 1;
    if (previous === parent) return -1;
    while (this.parent(previous) !== parent) previous = this.parent(previous);
    return previous;
  }

  /** XPath's string value: a text's or comment's own, or all the text inside an element, exactly as it is. */
  text(node: number): string {
    const type = this.type(node);
    if (type === layout.INSTRUCTION) return this.#read(this.#spans(node) + 2);
    const text = new LongText();
    if (type === layout.DOCUMENT || type >= FIRST_ELEMENT) {
      for (let inner = node + 1, end = this.end(node); inner < end; inner++) {
        if (this.isText(inner)) text.add(this.text(inner));
      }
      return text.toString();
    }
    for (let span = this.#spans(node), end = this.#spans(node + 1); span < end; span += 2) {
      text.add(type === TEXT ? this.#decode(this.#read(span), 'decodeHTML') : this.#read(span));
    }
    return text.toString();
  }

  /** The value of an element's attribute. */
  attribute(node: number, name: string): string | undefined {
    const attribute = this.findAttribute(node, name);
    return attribute < 0 ? undefined : this.attributeValue(attribute);
  }

  /** The attribute called `name`, or -1. In HTML the case of the name does not matter. */
  findAttribute(node: number, name: string): number {
    if (!this.isElement(node)) return -1;
    for (let at = this.#spans(node), end = this.#spans(node + 1); at < end; at += ATTRIBUTE_CELLS) {
      if (this.isNamed(at, name)) return at;
    }
    return -1;
  }

  /** An element's attributes in order, `xmlns` ones included. Of two with one name, only the first exists. */
  attributes(node: number): number[] {
    if (!this.isElement(node)) return [];
    const byName = new Map<string, number>();
    for (let at = this.#spans(node), end = this.#spans(node + 1); at < end; at += ATTRIBUTE_CELLS) {
      const name = this.attributeName(at);
      if (!byName.has(name)) byName.set(name, at);
    }
    return [...byName.values()];
  }

  /** Whether an attribute is called `name`. It makes no string. */
  isNamed(attribute: number, name: string): boolean {
    const { bytes } = this;
    const start = this.cells[attribute]!;
    const length = this.cells[attribute + 1]! - start;
    if (length < name.length) return false;
    for (let index = 0; index < name.length; index++) {
      const wanted = name.charCodeAt(index);
      if (wanted > 0x7f) return this.attributeName(attribute) === (this.isXml ? name : lowerAscii(name));
      const byte = bytes[start + index]!;
      if (byte !== wanted && (this.isXml || (byte ^ wanted) !== 0x20 || !isLetter(byte))) return false;
    }
    return length === name.length;
  }

  attributeName(attribute: number): string {
    return this.isXml ? this.#read(attribute) : lowerAscii(this.#read(attribute));
  }

  attributeValue(attribute: number): string {
    return this.#decode(this.#read(attribute + 2), 'decodeHTMLAttribute');
  }

  /** The namespace that `prefix` stands for at an XML element; the empty prefix is the default one. Empty if none. */
  lookupNamespace(node: number, prefix: string): string {
    if (prefix === 'xml') return 'http://www.w3.org/XML/1998/namespace';
    const declaration = prefix === '' ? 'xmlns' : `xmlns:${prefix}`;
    for (let element = node; this.isXml && element > 0; element = this.parent(element)) {
      const namespace = this.attribute(element, declaration);
      if (namespace !== undefined) return namespace;
    }
    return '';
  }

  #spans(node: number): number {
    return this.cells[node * NODE_CELLS + SPANS]!;
  }

  #read(span: number): string {
    const text = this.bytes.toString(undefined, this.cells[span], this.cells[span + 1]);
    return this.#isSource ? withPlainLineBreaks(text) : text;
  }

  #decode(text: string, how: 'decodeHTML' | 'decodeHTMLAttribute'): string {
    return this.#isSource && text.includes('&') ? changeInPieces(text, /&/g, entities()[how]) : text;
  }

  #findBaseUrl(): string {
    for (let node = 1; node < this.size && !this.isXml; node++) {
      const type = this.type(node);
      if (type === TEMPLATE) node = this.end(node) - 1;
      const href = type === BASE ? this.attribute(node, 'href') : undefined;
      if (href === undefined) continue;
      const base = resolveUrl(href, this.url, this.encoding);
      return base === undefined || /^(?:data|javascript):/.test(base) ? this.url : base;
    }
    return this.url;
  }
}
