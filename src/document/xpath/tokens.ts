import { XPathFault } from './syntax.js';

export interface Token {
  readonly kind: 'string' | 'number' | 'variable' | 'name' | 'symbol' | 'end';
  readonly text: string;
  readonly at: number;
}

/** Parsing and evaluation recurse, so a query's size is bounded. */
const MAX_TOKENS = 4000;

const KINDS = ['string', 'number', 'variable', 'name', 'symbol'] as const;
const NAME = String.raw`[\p{L}_][\p{L}\p{N}\p{M}_.·-]*`;
const TOKEN = new RegExp(
  [
    String.raw`("[^"]*"|'[^']*')`,
    String.raw`((?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)`,
    String.raw`(\$${NAME}(?::${NAME})?)`,
    String.raw`(${NAME}(?::(?:${NAME}|\*))?|\*)`,
    String.raw`(//|::|\.\.|[!<>]=|[-+/|=<>()[\].@,])`,
    String.raw`\s+`,
  ].join('|'),
  'uy',
);

/** A query's tokens. Whether `div` or `*` is a name or an operator is left to the parser, which knows what it expects. */
export class Tokens {
  readonly #tokens: Token[] = [];
  #next = 0;

  constructor(query: string) {
    for (let at = 0; at < query.length; at = TOKEN.lastIndex) {
      TOKEN.lastIndex = at;
      const match = TOKEN.exec(query);
      if (match === null) {
        const character = String.fromCodePoint(query.codePointAt(at)!);
        throw new XPathFault(/["']/.test(character) ? 'this quote is never closed' : `unexpected "${character}"`, at);
      }
      const kind = KINDS.find((_, index) => match[index + 1] !== undefined);
      if (kind !== undefined) this.#tokens.push({ kind, text: match[0], at });
      if (this.#tokens.length > MAX_TOKENS) throw new XPathFault(`it has over ${MAX_TOKENS} parts`, at);
    }
    this.#tokens.push({ kind: 'end', text: '', at: query.length });
  }

  peek(ahead = 0): Token {
    return this.#tokens[this.#next + ahead] ?? this.#tokens.at(-1)!;
  }

  take(): Token {
    const token = this.peek();
    this.#next++;
    return token;
  }

  /** Takes the next token if it is `text`. */
  accept(text: string): boolean {
    if (this.peek().text !== text) return false;
    this.#next++;
    return true;
  }

  expect(text: string): void {
    if (!this.accept(text)) throw this.unexpected(`"${text}"`);
  }

  unexpected(wanted: string): XPathFault {
    const { kind, text, at } = this.peek();
    const found = kind === 'end' ? 'the query ends' : `found ${kind === 'string' ? text : `"${text}"`}`;
    return new XPathFault(`expected ${wanted}, but ${found}`, at);
  }
}
