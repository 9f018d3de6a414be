import type { Commit, Notes, Settlement } from '../../model/store.js';

const MAX_ENTRIES = 100_000;
const MAX_NOTES = 200_000;

/**
 * What a worker must send again if Redis restarts with an older state. Pages need no record: their requests are back
 * in the queue, and make their links again. Start URLs, added requests and notes come only once.
 */
export class ReplayLog {
  #settlements: { call: number; settlement: Settlement }[] = [];
  readonly #notes = new Map<string, { call: number; text: string | undefined }>();
  #entries = 0;
  #unrepeatable = 0;

  record(call: number, { settlements, notes }: Commit): void {
    this.#recordNotes(call, notes);
    for (const settlement of settlements) {
      if (settlement.lease !== undefined || settlement.entries.length === 0) continue;
      this.#settlements.push({ call, settlement });
      this.#entries += settlement.entries.length;
    }
    while (this.#entries > MAX_ENTRIES) {
      const oldest = this.#settlements.shift()!;
      this.#entries -= oldest.settlement.entries.length;
      this.cannotRepeat(oldest.call);
    }
  }

  cannotRepeat(call: number): void {
    this.#unrepeatable = Math.max(this.#unrepeatable, call);
  }

  /** Another worker has changed these notes since, so they are its to repeat. */
  overwritten(notes: Notes): void {
    for (const name of notes.keys()) this.#notes.delete(name);
  }

  /** Takes out all that came after the last call that Redis remembers. `undefined` if some of it is not here. */
  takeAfter(lastCall: number): Commit | undefined {
    if (this.#unrepeatable > lastCall) return undefined;
    const settlements = this.#settlements.filter(({ call }) => call > lastCall).map(({ settlement }) => settlement);
    this.#settlements = this.#settlements.filter(({ call }) => call <= lastCall);
    for (const { entries } of settlements) this.#entries -= entries.length;
    const notes = new Map<string, string | undefined>();
    for (const [name, { call, text }] of this.#notes) if (call > lastCall) notes.set(name, text);
    return { settlements, notes };
  }

  #recordNotes(call: number, notes: Notes): void {
    for (const [name, text] of notes) this.#notes.set(name, { call, text });
    if (this.#notes.size <= MAX_NOTES) return;
    const oldestFirst = [...this.#notes].toSorted(([, a], [, b]) => a.call - b.call);
    for (const [name, note] of oldestFirst.slice(0, -MAX_NOTES / 2)) {
      this.#notes.delete(name);
      this.cannotRepeat(note.call);
    }
  }
}
