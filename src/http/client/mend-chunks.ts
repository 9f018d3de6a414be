import { PageError } from '../../model/errors.js';
import { MAX_HEAD_BYTES } from '../failures.js';

const LINE_FEED = 0x0a;

/** Rewrites the framing of one chunked body, where browsers take padded sizes and bare line feeds. Trailers are left out. */
export class ChunkMender {
  #expects: 'size' | 'end of chunk' | 'trailer' | 'nothing' = 'size';
  #line = '';
  /** How many bytes of the current chunk are still to come. */
  #left = 0;

  mend(bytes: Buffer): Buffer {
    const parts: Buffer[] = [];
    for (let at = 0, end; at < bytes.length && this.#expects !== 'nothing'; at = end) {
      if (this.#left > 0) {
        end = Math.min(bytes.length, at + this.#left);
        this.#left -= end - at;
        parts.push(bytes.subarray(at, end));
        continue;
      }
      end = bytes.indexOf(LINE_FEED, at) + 1 || bytes.length;
      this.#line += bytes.toString('latin1', at, end);
      if (this.#line.length > MAX_HEAD_BYTES) throw brokenFraming();
      if (bytes[end - 1] !== LINE_FEED) break;
      parts.push(Buffer.from(this.#mendLine(this.#line.trim())));
      this.#line = '';
    }
    return Buffer.concat(parts);
  }

  #mendLine(line: string): string {
    if (this.#expects === 'size') {
      const size = /^0*([\da-f]{1,12})[ \t]*(?:;|$)/i.exec(line)?.[1];
      if (size === undefined) throw brokenFraming();
      this.#left = Number.parseInt(size, 16);
      this.#expects = this.#left > 0 ? 'end of chunk' : 'trailer';
      return `${size}\r\n`;
    }
    if (line !== '' && this.#expects === 'trailer') return '';
    if (line !== '') throw brokenFraming();
    this.#expects = this.#expects === 'trailer' ? 'nothing' : 'size';
    return '\r\n';
  }
}

function brokenFraming(): PageError {
  return new PageError('bad-response', 'the chunks of the body are malformed');
}
