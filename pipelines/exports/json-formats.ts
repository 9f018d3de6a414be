import { toJson } from '../../src/index.js';
import { cannotAppend, encodeEach } from '../failures.js';
import type { Format } from './format.js';

/** One item a line. Its state is what must come before the next line. */
export function jsonLinesFormat(): Format {
  return {
    state: '',
    encode(rows) {
      const { encoded, refused } = encodeEach(rows, (row) => toJson(row.item));
      if (encoded.length === 0) return { text: '', refused };
      const text = `${this.state as string}${encoded.join('\n')}\n`;
      this.state = '';
      return { text, refused };
    },
    ending: () => '',
    async adopt(content) {
      const { head, tail } = await content.edges();
      if (head.includes('\0')) throw cannotAppend(content.name, 'it is not UTF-8 text');
      if (/^\s*\[\s*[{\]]/.test(head)) throw cannotAppend(content.name, 'it holds a JSON array, not JSON Lines');
      this.state = /(?:^\uFEFF?|\n)$/.test(tail) ? '' : '\n';
      return 0;
    },
  };
}

const BEFORE_ITEM = { new: '[\n', empty: '\n', filled: ',\n' };

/** One array, with an item a line. */
export function jsonArrayFormat(): Format {
  return {
    state: 'new',
    encode(rows) {
      const { encoded, refused } = encodeEach(rows, (row) => toJson(row.item));
      if (encoded.length === 0) return { text: '', refused };
      const text = BEFORE_ITEM[this.state as keyof typeof BEFORE_ITEM] + encoded.join(',\n');
      this.state = 'filled';
      return { text, refused };
    },
    ending() {
      return this.state === 'new' ? '[]\n' : '\n]\n';
    },
    async adopt(content) {
      const { head, tail } = await content.edges();
      if (head.trim() === '' && tail.trim() === '') return 0;
      if (head.includes('\0')) throw cannotAppend(content.name, 'it is not UTF-8 text');
      if (!head.trimStart().startsWith('[')) throw cannotAppend(content.name, 'it does not hold a JSON array');
      if (!tail.trimEnd().endsWith(']')) throw cannotAppend(content.name, 'its array has no closing "]"');
      const items = tail.trimEnd().slice(0, -1).trimEnd();
      this.state = items.endsWith('[') ? 'empty' : 'filled';
      return Buffer.byteLength(tail.slice(items.length));
    },
  };
}
