import { constants, deflateRawSync, inflateRawSync } from 'node:zlib';

const BLOCK_LINES = 64;
/** Keeps a block of requests with large bodies far below the longest string that V8 can make. */
const BLOCK_CHARACTERS = 2 ** 20;
/** Sized for a block: zlib's default buffers would be garbage many times as large as what is kept. */
const ZLIB = { level: constants.Z_BEST_SPEED, windowBits: 14, memLevel: 7, chunkSize: 2048 };

/**
 * Lines of text that leave from either end. Only the ends are kept as they are: between them lie deflated blocks, in
 * which the URLs of one host, with their referrers, shrink to a fraction.
 */
export class PackedList {
  size = 0;
  /** In reverse, so that the oldest is popped. */
  #oldest: string[] = [];
  /** One byte a character: a string costs far less than a Buffer. Those before `#firstBlock` are used up. */
  #blocks: string[] = [];
  #firstBlock = 0;
  #newest: string[] = [];
  #newCharacters = 0;

  /** `packs` may be false while memory is plentiful. */
  push(line: string, packs = true): void {
    // Some stay unpacked, or a stack that hovers around the limit would pack and unpack at every step.
    while (packs && (this.#newest.length >= BLOCK_LINES + 8 || this.#newCharacters > BLOCK_CHARACTERS))
      this.#packBlock();
    this.#newest.push(line);
    this.#newCharacters += line.length;
    this.size++;
  }

  /** For a list that is used as a stack. */
  takeNewest(): string {
    if (this.#newest.length === 0) this.#setNewest(unpackBlock(this.#blocks.pop()!));
    const line = this.#newest.pop()!;
    this.#newCharacters -= line.length;
    this.size--;
    return line;
  }

  /** For a list that is used as a queue. */
  takeOldest(): string {
    if (this.#oldest.length === 0) this.#oldest = this.#takeOldestBlock().toReversed();
    this.size--;
    return this.#oldest.pop()!;
  }

  #takeOldestBlock(): string[] {
    if (this.#blocks.length === 0) return this.#setNewest([]);
    const block = this.#blocks[this.#firstBlock]!;
    this.#blocks[this.#firstBlock++] = '';
    if (2 * this.#firstBlock >= this.#blocks.length) {
      this.#blocks = this.#blocks.slice(this.#firstBlock);
      this.#firstBlock = 0;
    }
    return unpackBlock(block);
  }

  #packBlock(): void {
    const lines = this.#newest.splice(0, BLOCK_LINES);
    for (const line of lines) this.#newCharacters -= line.length;
    const text = lines.join('\n');
    this.#blocks.push(deflateRawSync(text, ZLIB).toString('latin1'));
  }

  /** Returns the lines that were there. */
  #setNewest(lines: string[]): string[] {
    const before = this.#newest;
    this.#newest = lines;
    this.#newCharacters = lines.reduce((sum, line) => sum + line.length, 0);
    return before;
  }
}

function unpackBlock(block: string): string[] {
  return inflateRawSync(Buffer.from(block, 'latin1'), ZLIB).toString().split('\n');
}
