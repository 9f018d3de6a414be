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

const LINE_BYTES = 32;
const STAGE_AT = 27;
const LIVED_AT = 28;

/**
 * What this process has leased: a line in a small file for each request. A write goes to the system's cache and no
 * further, which is quick and outlives the process. No request depends on it: it only tells who was there at a crash.
 * A line is not wiped after use, since its key has then left the queue.
 */
export class LeaseLog {
  readonly #fd: number;
  readonly #buffer = Buffer.alloc(LINE_BYTES);
  readonly #free: number[] = [];
  #lines = 0;

  /** Forgets the traces that are in the file. */
  constructor(path: string) {
    this.#fd = fs.openSync(path, fs.constants.O_RDWR | fs.constants.O_CREAT, 0o600);
    fs.ftruncateSync(this.#fd);
  }

  takeLine(): number {
    return this.#free.pop() ?? this.#lines++;
  }

  freeLine(line: number): void {
    this.#free.push(line);
  }

  write(line: number, key: string, stage: Stage, livedMs: number): void {
    this.#buffer.write(key, 'hex');
    this.#buffer[STAGE_AT] = STAGES.indexOf(stage);
    this.#buffer.writeUInt32LE(livedMs >>> 0, LIVED_AT);
    fs.writeSync(this.#fd, this.#buffer, 0, LINE_BYTES, line * LINE_BYTES);
  }

  /** An orderly end leaves no traces, so nothing is suspected of it. */
  close(): void {
    try {
      fs.ftruncateSync(this.#fd);
    } finally {
      fs.closeSync(this.#fd);
    }
  }
}

export function tracesIn(path: string): Trace[] {
  const bytes = fs.existsSync(path) ? fs.readFileSync(path) : Buffer.alloc(0);
  const traces: Trace[] = [];
  for (let at = 0; at + LINE_BYTES <= bytes.length; at += LINE_BYTES) {
    const key = bytes.toString('hex', at, at + STAGE_AT);
    traces.push({ key, stage: STAGES[bytes[at + STAGE_AT]!] ?? 'leased', livedMs: bytes.readUInt32LE(at + LIVED_AT) });
  }
  return traces;
}
