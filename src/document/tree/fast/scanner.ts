import { Tokenizer, type TokenizerCallbacks } from 'htmlparser2';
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

const SPACE = new Uint8Array(256);
for (const byte of Buffer.from('\t\n\f\r ')) SPACE[byte] = 1;
const OPEN_QUOTE = /=\s*(?:"[^"]*|'[^']*)$/;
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

/**
 * Pulls the standard's tokens out of htmlparser2's tokenizer, one at a time and as offsets only. Attributes go straight
 * into the draft's spans. `source` is the UTF-8 bytes read as latin1, so that its offsets are theirs.
 */
export class Scanner implements TokenizerCallbacks {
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
  readonly #tokenizer: Tokenizer = new Tokenizer({ decodeEntities: false }, this);
  /** Where the tokenizer's input starts in `source`. */
  #base = 0;
  /** Where the last token ended. */
  #at: number;
  #isSeated = false;
  #token = Token.End;
  #valueStart = 0;
  #valueEnd = 0;

  constructor(bytes: Buffer, source: string, at: number, draft: Draft) {
    this.#bytes = bytes;
    this.source = source;
    this.#at = at;
    this.#draft = draft;
  }

  next(): Token {
    this.#token = Token.End;
    if (this.#isSeated) this.#tokenizer.resume();
    else {
      this.#isSeated = true;
      this.#base = this.#at;
      this.#tokenizer.reset();
      this.#tokenizer.write(this.source.slice(this.#at));
    }
    return this.#token === Token.End ? this.#rest() : this.#token;
  }

  /** Reads the content of the element just opened, which holds no tags, and passes its end tag. */
  readRawText(): void {
    const start = this.#at;
    const end = rawTextEnd(this.source, start, this.#draft.names.nameOf(this.type));
    this.#skipTo(end);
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
    if (this.source[this.#at] === '\r') this.#skipTo(this.#at + 1);
    if (this.source[this.#at] === '\n') this.#skipTo(this.#at + 1);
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

  // The rest is the tokenizer's side. Its offsets are relative to `#base`.

  /** Which elements hold raw text depends on the tree, so the tokenizer is told that none does. */
  isInForeignContext(): boolean {
    return true;
  }

  ontext(_start: number, end: number): void {
    const stop = this.#base + end;
    // Text is reported at every `<`, also at one that starts no markup.
    if (stop + 1 >= this.source.length || !startsMarkup(this.#bytes[stop + 1]!)) return;
    this.#emit(Token.Text, this.#at, stop, stop);
  }

  onopentagname(start: number, end: number): void {
    this.#readName(this.#base + start, this.#base + end);
    this.attributesFrom = this.#draft.spansEnd;
  }

  onattribname(start: number, end: number): void {
    this.#draft.addSpan(this.#base + start, this.#base + end);
    this.#valueStart = this.#valueEnd = 0;
  }

  onattribdata(start: number, end: number): void {
    this.#valueStart = this.#base + start;
    this.#valueEnd = this.#base + end;
  }

  onattribend(): void {
    this.#draft.addSpan(this.#valueStart, this.#valueEnd);
  }

  onopentagend(end: number, selfClosing = false): void {
    this.selfClosing = selfClosing;
    this.attributesTo = this.#draft.spansEnd;
    this.#emit(Token.StartTag, 0, 0, this.#base + end + 1);
  }

  onselfclosingtag(end: number): void {
    this.onopentagend(end, this.source[this.#base + end - 1] === '/');
  }

  onclosetag(start: number, end: number): void {
    const nameEnd = this.#base + end;
    const tagEnd = this.source[nameEnd] === '>' ? nameEnd : this.source.indexOf('>', nameEnd);
    // The tokenizer ends the tag at the first `>`, and the standard does not if that one is in quotes.
    if (tagEnd !== nameEnd && (tagEnd < 0 || OPEN_QUOTE.test(this.source.slice(nameEnd, tagEnd)))) unsure();
    this.#readName(this.#base + start, nameEnd);
    this.#emit(Token.EndTag, 0, 0, tagEnd + 1);
  }

  oncomment(start: number, end: number, endOffset: number): void {
    const opening = this.source.startsWith('<!', this.#at) && !this.source.startsWith('--', this.#at + 2);
    const from = opening ? this.#at + 2 : this.#base + start;
    // In `--!->` it loses count of the dashes.
    if (endOffset > 0 && this.source.slice(from, this.#base + end).includes('--!-')) unsure();
    this.#emit(Token.Comment, from, Math.max(from, this.#base + end - endOffset), this.#base + end + 1);
  }

  /** In HTML this is a comment, which ends at the first `>`. */
  oncdata(_start: number, end: number): void {
    const last = this.#base + end;
    if (this.source.indexOf('>', this.#at) !== last) unsure();
    this.#emit(Token.Comment, this.#at + 2, last, last + 1);
  }

  ondeclaration(start: number, end: number): void {
    this.#emit(Token.Doctype, this.#base + start, this.#base + end, this.#base + end + 1);
  }

  onattribentity(): void {}
  ontextentity(): void {}
  onprocessinginstruction(): void {}
  onend(): void {}

  #emit(token: Token, start: number, end: number, next: number): void {
    this.#token = token;
    this.start = start;
    this.end = end;
    this.#at = next;
    this.#tokenizer.pause();
  }

  #skipTo(at: number): void {
    this.#at = at;
    this.#isSeated = false;
  }

  /** What the input ends in: nothing, text, or a tag that is cut off and counts for nothing. */
  #rest(): Token {
    const { source } = this;
    const start = this.#at;
    if (start >= source.length || /^<\/?[a-z]/i.test(source.slice(start, start + 3))) return Token.End;
    if (/<[a-z/!?]/i.test(source.slice(start))) unsure();
    this.#emit(Token.Text, start, source.length, source.length);
    return Token.Text;
  }

  #readName(start: number, end: number): void {
    const bytes = this.#bytes;
    let state = 1;
    for (let at = start; at < end; at++) state = bytes[at]! < 0x80 ? TRIE[(state << 7) | bytes[at]!]! : 0;
    this.type = TYPE_IN_STATE[state]! || this.#draft.names.add(lowerAscii(bytes.toString('utf8', start, end)));
  }
}

/** Whether this byte after `<` makes it more than text. */
function startsMarkup(byte: number): boolean {
  return isLetter(byte) || byte === 0x2f || byte === 0x21 || byte === 0x3f;
}
