import type { Fingerprint } from '../model/store.js';
import { ExactSet } from './exact-set.js';
import { toFingerprint } from './seen-set.js';

const MIN_CHUNK_BYTES = 2 ** 12;
const MAX_CHUNK_BYTES = 2 ** 22;

/**
 * An exact set that also keeps each key's text, outside the JavaScript heap, and lists them in the order added.
 *
 * @example
 * for (const url of createSeenSet('urls')) console.log(url);
 */
export class UrlSet extends ExactSet implements Iterable<string> {
  override readonly kind = 'urls';
  /** Each holds whole keys: a 32-bit length, then UTF-8. */
  readonly #chunks: { buffer: Buffer; used: number }[] = [];
  #textBytes = 0;

  override get bytes(): number {
    return super.bytes + this.#textBytes;
  }

  override add(key: Fingerprint | string): boolean {
    const fingerprint = toFingerprint(key);
    if (!super.add(fingerprint)) return false;
    const length = Buffer.byteLength(fingerprint.key);
    const chunk = this.#chunkWithRoom(4 + length);
    chunk.used = chunk.buffer.writeUInt32LE(length, chunk.used);
    chunk.used += chunk.buffer.write(fingerprint.key, chunk.used);
    return true;
  }

  *[Symbol.iterator](): Iterator<string> {
    for (const chunk of this.#chunks) {
      for (let at = 0; at < chunk.used;) {
        const start = at + 4;
        at = start + chunk.buffer.readUInt32LE(at);
        yield chunk.buffer.toString('utf8', start, at);
      }
    }
  }

  #chunkWithRoom(bytes: number): { buffer: Buffer; used: number } {
    const last = this.#chunks.at(-1);
    if (last !== undefined && last.used + bytes <= last.buffer.length) return last;
    const size = Math.max(bytes, MIN_CHUNK_BYTES, Math.min(this.#textBytes, MAX_CHUNK_BYTES));
    const chunk = { buffer: Buffer.allocUnsafeSlow(size), used: 0 };
    this.#chunks.push(chunk);
    this.#textBytes += size;
    return chunk;
  }
}
