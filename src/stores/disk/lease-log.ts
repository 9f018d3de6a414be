import fs from 'node:fs';

const STAGES = ['leased', 'downloaded', 'extracted'] as const;
export type Stage = (typeof STAGES)[number];

/** How far a leased request had come when it was last heard of. */
export interface Trace {
  /** Its key in the queue. */
  readonly key: string;
  readonly stage: Stage;
  /** How long the process is known to have lived in that stage. */
  readonly livedMs: number;
}

const SLOT_BYTES = 32;
const STAGE_AT = 27;
const LIVED_AT = 28;

/**
 * What this process has leased: a slot in a small file for each request. A write goes to the system's cache and no
 * further, which is quick and outlives the process. No request depends on it: it only tells who was there at a crash.
 * A slot is not wiped after use, since its key has then left the queue. The first slot holds the database's size.
 */
export class LeaseLog {
  readonly #fd: number;
  readonly #buffer = Buffer.alloc(SLOT_BYTES);
  readonly #free: number[] = [];
  #slots = 1;

  /** Forgets the traces that are in the file. */
  constructor(path: string) {
    this.#fd = fs.openSync(path, fs.constants.O_RDWR | fs.constants.O_CREAT, 0o600);
    fs.ftruncateSync(this.#fd, SLOT_BYTES);
  }

  takeSlot(): number {
    return this.#free.pop() ?? this.#slots++;
  }

  freeSlot(slot: number): void {
    this.#free.push(slot);
  }

  write(slot: number, key: string, stage: Stage, livedMs: number): void {
    this.#buffer.write(key, 'hex');
    this.#buffer[STAGE_AT] = STAGES.indexOf(stage);
    this.#buffer.writeUInt32LE(livedMs >>> 0, LIVED_AT);
    fs.writeSync(this.#fd, this.#buffer, 0, SLOT_BYTES, slot * SLOT_BYTES);
  }

  /** Notes a size that the database has safely reached. It never shrinks. */
  writeSavedSize(bytes: number): void {
    this.#buffer.writeDoubleLE(bytes);
    fs.writeSync(this.#fd, this.#buffer, 0, 8, 0);
  }

  /** An orderly end leaves no traces, so nothing is suspected of it. */
  close(): void {
    try {
      fs.ftruncateSync(this.#fd, SLOT_BYTES);
    } finally {
      fs.closeSync(this.#fd);
    }
  }
}

export function tracesIn(path: string): Trace[] {
  const bytes = read(path);
  const traces: Trace[] = [];
  for (let at = SLOT_BYTES; at + SLOT_BYTES <= bytes.length; at += SLOT_BYTES) {
    const key = bytes.toString('hex', at, at + STAGE_AT);
    traces.push({ key, stage: STAGES[bytes[at + STAGE_AT]!] ?? 'leased', livedMs: bytes.readUInt32LE(at + LIVED_AT) });
  }
  return traces;
}

export function savedSizeIn(path: string): number {
  const bytes = read(path);
  return bytes.length < 8 ? 0 : bytes.readDoubleLE();
}

function read(path: string): Buffer {
  return fs.existsSync(path) ? fs.readFileSync(path) : Buffer.alloc(0);
}
