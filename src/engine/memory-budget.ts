import type { Allowance } from '../http/context.js';
import { collectGarbage, LARGE_PAGE_BYTES } from '../model/memory.js';

/** How far a page is. Memory is freed at the last step, so a later one never waits for an earlier one. */
const STEPS = { download: 0, body: 1, work: 2, output: 3 } as const;
export type Step = keyof typeof STEPS;

/** How much of the past counts in a running mean. */
const MEMORY = 7 / 8;

let charges = 0;

/** What one visit, or one download, holds of the budget. */
export class Charge {
  readonly age = charges++;
  step = 0;
  bytes = 0;
  peakBytes = 0;
}

interface Waiter {
  readonly charge: Charge;
  readonly step: number;
  readonly bytes: number;
  resolve(): void;
}

/**
 * Bounds the memory of the pages in flight. A page that is about to grow asks for room, and waits while there is none.
 * The oldest of those that are furthest along goes on all the same once the pages ahead of it hold little, so a page
 * larger than the budget gets through alone, and nothing deadlocks.
 */
export class MemoryBudget {
  readonly #limitBytes: number;
  #usedBytes = 0;
  /** By step: what is held by pages that are not waiting here, and so will free it. */
  readonly #moving = [0, 0, 0, 0];
  /** Furthest along first, then oldest first. */
  readonly #waiters: Waiter[] = [];
  readonly #usual = { body: 0, output: 0 };

  constructor(limitBytes: number) {
    this.#limitBytes = limitBytes;
  }

  /** How many more pages of the usual size fit, besides those that are `downloading`. */
  roomForPages(downloading: number): number {
    if (this.#waiters.length > 0) return 0;
    const pages = Math.floor((this.#limitBytes - this.#usedBytes) / Math.max(1, this.#usual.body)) - downloading;
    return Math.max(pages, this.#usedBytes === 0 && downloading === 0 ? 1 : 0);
  }

  /** What a callback's output has lately taken. */
  get usualOutputBytes(): number {
    return this.#usual.output;
  }

  /** Records what a page is found to hold. */
  measured(charge: Charge, step: 'body' | 'output', bytes: number, besides = 0): void {
    this.#usual[step] = this.#usual[step] * MEMORY + bytes * (1 - MEMORY);
    this.#set(charge, STEPS[step], bytes + besides);
    this.#admit();
  }

  /** Charges `bytes` in all: at once, or by the promise that it returns. */
  reserve(charge: Charge, step: Step, bytes: number): Promise<void> | undefined {
    const waiter = { charge, step: STEPS[step], bytes, resolve() {} };
    const first = this.#waiters[0];
    this.#moving[charge.step]! -= charge.bytes;
    if ((first === undefined || goesBefore(waiter, first)) && this.#mayGo(waiter)) return this.#grant(waiter);
    return new Promise((resolve) => {
      waiter.resolve = resolve;
      this.#waiters.splice(this.#waiters.findLastIndex((other) => goesBefore(other, waiter)) + 1, 0, waiter);
      this.#admit();
    });
  }

  /** For a download, which knows nothing of its visit. It is freed only once that visit has been charged instead. */
  allowance(): Allowance {
    const charge = new Charge();
    return {
      reserve: (bytes) => this.reserve(charge, 'download', bytes),
      release: () => void setImmediate(() => this.release(charge)),
    };
  }

  /** Frees a charge, and ends its wait if it has one. */
  release(charge: Charge): void {
    const index = this.#waiters.length === 0 ? -1 : this.#waiters.findIndex((waiter) => waiter.charge === charge);
    if (index >= 0) this.#grant(this.#waiters.splice(index, 1)[0]!);
    this.#set(charge, charge.step, 0);
    if (charge.peakBytes >= 2 * LARGE_PAGE_BYTES && charge.step > STEPS.body) collectGarbage();
    this.#admit();
  }

  #mayGo({ charge, step, bytes }: Waiter): boolean {
    if (this.#usedBytes - charge.bytes + bytes <= this.#limitBytes) return true;
    let ahead = 0;
    for (let later = step; later < this.#moving.length; later++) ahead += this.#moving[later]!;
    return ahead < this.#limitBytes / 4;
  }

  #admit(): void {
    while (this.#waiters.length > 0 && this.#mayGo(this.#waiters[0]!)) this.#grant(this.#waiters.shift()!);
  }

  #grant(waiter: Waiter): undefined {
    const { charge } = waiter;
    this.#moving[charge.step]! += charge.bytes;
    this.#set(charge, waiter.step, waiter.bytes);
    waiter.resolve();
  }

  #set(charge: Charge, step: number, wanted: number): void {
    const bytes = Math.ceil(wanted);
    this.#usedBytes += bytes - charge.bytes;
    this.#moving[charge.step]! -= charge.bytes;
    this.#moving[step]! += bytes;
    charge.step = step;
    charge.bytes = bytes;
    if (bytes > charge.peakBytes) charge.peakBytes = bytes;
  }
}

function goesBefore(a: Waiter, b: Waiter): boolean {
  return a.step === b.step ? a.charge.age < b.charge.age : a.step > b.step;
}
