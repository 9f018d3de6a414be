import type { Draft } from '../draft.js';
import { FIRST_ELEMENT } from '../layout.js';
import { isLetter, lowerAscii, WELL_KNOWN } from '../names.js';
import { rawTextEnd } from './raw-text.js';
import { unsure } from './unsure.js';

export const enum Token {
  StartTag,
  EndTag,
  Text,
  Comment,
  Doctype,
  End,
}

const enum Byte {
  Bang = 0x21,
  DoubleQuote = 0x22,
  SingleQuote = 0x27,
  Slash = 0x2f,
  Less = 0x3c,
  Equals = 0x3d,
  Greater = 0x3e,
  Question = 0x3f,
}

const SPACE = byteSet('\t\n\f\r ');
const ENDS_TAG_NAME = byteSet('\t\n\f\r />');
const ENDS_ATTRIBUTE_NAME = byteSet('\t\n\f\r />=');
const ENDS_BARE_VALUE = byteSet('\t\n\f\r >');
const COMMENT_END = /--!?>/g;
const SPACE_REFERENCE = /&(?:#0*(?:9|1[023]|32)(?!\d)|#x0*(?:[9acd]|20)(?![\da-f])|tab;|newline;)/iy;

// A trie of the well-known names, in either case, gives a tag's type while its bytes are read. State 0 is a dead end.
const TRIE = new Uint16Array(512 << 7);
const TYPE_IN_STATE = new Uint8Array(512);
let states = 2;
for (const [index, name] of WELL_KNOWN.entries()) {
  let state = 1;
  for (const letter of name) {
    const next = (TRIE[(state << 7) | letter.charCodeAt(0)] ||= states++);
    TRIE[(state << 7) | letter.toUpperCase().charCodeAt(0)] = next;
    state = next;
  }
  TYPE_IN_STATE[state] = FIRST_ELEMENT + index;
}

function byteSet(characters: string): Uint8Array {
  const set = new Uint8Array(256);
  for (const byte of Buffer.from(characters)) set[byte] = 1;
  return set;
}

/**
 * Splits UTF-8 bytes into the standard's tokens, giving only offsets. Attributes go straight into the draft's spans.
 * `source` is the same bytes read as latin1, for the engine's fast searches; the scanner stops where it ends.
 */
export class Scanner {
  /** Where the text, comment or doctype lies. */
  start = 0;
  end = 0;
  /** The tag's name. */
  type = 0;
  selfClosing = false;
  /** The tag's attributes, as cells of the draft's spans. */
  attributesFrom = 0;
  attributesTo = 0;
  readonly source: string;
  readonly #bytes: Buffer;
  readonly #draft: Draft;
  #at: number;

  constructor(bytes: Buffer, source: string, at: number, draft: Draft) {
    this.#bytes = bytes;
    this.source = source;
    this.#at = at;
    this.#draft = draft;
  }

  next(): Token {
    const bytes = this.#bytes;
    const { length } = this.source;
    const start = this.#at;
    if (start >= length) return Token.End;
    if (bytes[start] === Byte.Less && start + 1 < length) {
      const second = bytes[start + 1]!;
      if (isLetter(second)) return this.#tag(start + 1) ? Token.StartTag : Token.End;
      if (second === Byte.Slash) {
        if (start + 2 === length || bytes[start + 2] === Byte.Greater) unsure();
        if (!isLetter(bytes[start + 2]!)) return this.#upToGreater(start + 2, Token.Comment);
        return this.#tag(start + 2) ? Token.EndTag : Token.End;
      }
      if (second === Byte.Bang) return this.#declaration(start + 2);
      if (second === Byte.Question) return this.#upToGreater(start + 1, Token.Comment);
    }
    let end = start;
    do end = this.source.indexOf('<', end + 1);
    while (end >= 0 && !(end + 1 < length && startsMarkup(bytes[end + 1]!)));
    this.start = start;
    this.#at = this.end = end < 0 ? length : end;
    return Token.Text;
  }

  /** Reads the content of the element just opened, which holds no tags, and passes its end tag. */
  readRawText(): void {
    const start = this.#at;
    const end = (this.#at = rawTextEnd(this.source, start, this.#draft.names.nameOf(this.type)));
    this.next();
    this.start = start;
    this.end = end;
  }

  /** A scanner for the raw text just read. */
  inside(): Scanner {
    return new Scanner(this.#bytes, this.source.slice(0, this.end), this.start, this.#draft);
  }

  /** A line break straight after `<pre>` or `<textarea>` is not content. */
  skipLineBreak(): void {
    this.#refuseSpaceReference(this.#at);
    if (this.source[this.#at] === '\r') this.#at++;
    if (this.source[this.#at] === '\n') this.#at++;
  }

  /** Where the white space that the text starts with ends. */
  spaceEnd(): number {
    let at = this.start;
    while (at < this.end && SPACE[this.#bytes[at]!] === 1) at++;
    if (at < this.end) this.#refuseSpaceReference(at);
    return at;
  }

  /** The source of the tag's attribute. */
  attribute(name: string): string | undefined {
    const { spans } = this.#draft;
    for (let at = this.attributesFrom; at < this.attributesTo; at += 4) {
      if (lowerAscii(this.source.slice(spans[at], spans[at + 1])) === name) {
        return this.source.slice(spans[at + 2], spans[at + 3]);
      }
    }
    return undefined;
  }

  #refuseSpaceReference(at: number): void {
    SPACE_REFERENCE.lastIndex = at;
    if (SPACE_REFERENCE.test(this.source)) unsure();
  }

  /** Returns false if the input ends inside the tag, which then counts for nothing. */
  #tag(start: number): boolean {
    const bytes = this.#bytes;
    const { length } = this.source;
    let at = start;
    let state = 1;
    for (; at < length; at++) {
      const byte = bytes[at]!;
      if (ENDS_TAG_NAME[byte] === 1) break;
      state = byte < 0x80 ? TRIE[(state << 7) | byte]! : 0;
    }
    this.type = TYPE_IN_STATE[state]! || this.#draft.names.add(lowerAscii(bytes.toString('utf8', start, at)));
    this.attributesFrom = this.#draft.spansEnd;
    this.selfClosing = false;
    while (at < length) {
      const byte = bytes[at]!;
      if (byte === Byte.Greater) break;
      this.selfClosing = byte === Byte.Slash;
      at = ENDS_TAG_NAME[byte] === 1 ? at + 1 : this.#attribute(at);
    }
    this.attributesTo = this.#draft.spansEnd;
    this.#at = at + 1;
    return at < length;
  }

  /** Returns where the attribute ends. */
  #attribute(start: number): number {
    const bytes = this.#bytes;
    const draft = this.#draft;
    const { length } = this.source;
    let at = start + 1;
    while (at < length && ENDS_ATTRIBUTE_NAME[bytes[at]!] === 0) at++;
    draft.addSpan(start, at);
    while (at < length && SPACE[bytes[at]!] === 1) at++;
    if (at === length || bytes[at] !== Byte.Equals) {
      draft.addSpan(at, at);
      return at;
    }
    do at++;
    while (at < length && SPACE[bytes[at]!] === 1);
    const quote = at < length ? bytes[at]! : 0;
    if (quote === Byte.DoubleQuote || quote === Byte.SingleQuote) {
      const end = this.source.indexOf(quote === Byte.DoubleQuote ? '"' : "'", at + 1);
      draft.addSpan(at + 1, end);
      return end < 0 ? length : end + 1;
    }
    const valueStart = at;
    while (at < length && ENDS_BARE_VALUE[bytes[at]!] === 0) at++;
    draft.addSpan(valueStart, at);
    return at;
  }

  /** What follows `<!`. */
  #declaration(start: number): Token {
    const { source } = this;
    if (!source.startsWith('--', start)) {
      return this.#upToGreater(start, /^doctype/i.test(source.slice(start, start + 7)) ? Token.Doctype : Token.Comment);
    }
    this.start = this.end = start + 2;
    if (source[this.start] === '>' || source.startsWith('->', this.start)) {
      this.#at = source.indexOf('>', start) + 1;
      return Token.Comment;
    }
    COMMENT_END.lastIndex = this.start;
    this.end = (COMMENT_END.exec(source) ?? unsure()).index;
    this.#at = COMMENT_END.lastIndex;
    return Token.Comment;
  }

  #upToGreater(start: number, token: Token): Token {
    const end = this.source.indexOf('>', start);
    this.start = start;
    this.end = end < 0 ? this.source.length : end;
    this.#at = this.end + 1;
    return token;
  }
}

/** Whether this byte after `<` makes it more than text. */
function startsMarkup(byte: number): boolean {
  return isLetter(byte) || byte === Byte.Slash || byte === Byte.Bang || byte === Byte.Question;
}
