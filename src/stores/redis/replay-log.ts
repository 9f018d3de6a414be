import type { Commit, MetadataChanges, Settlement } from '../../model/store.js';

const MAX_ENTRIES = 100_000;
const MAX_NOTES = 200_000;

/**
 * What a worker must send again if Redis restarts with an older state. Pages need no record: their requests are back
 * in the queue, and make their links again. Start URLs, added requests and notes come only once.
 */
export class ReplayLog {
  #settlements: { call: number; settlement: Settlement }[] = [];
  readonly #metadata = new Map<string, { call: number; text: string | undefined }>();
  #entries = 0;
  #unrepeatable = 0;

  record(call: number, { settlements, metadata }: Commit): void {
    this.#recordNotes(call, metadata);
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
  overwritten(metadata: MetadataChanges): void {
    for (const name of metadata.keys()) this.#metadata.delete(name);
  }

  /** Takes out all that came after the last call that Redis remembers. `undefined` if some of it is not here. */
  takeAfter(lastCall: number): Commit | undefined {
    if (this.#unrepeatable > lastCall) return undefined;
    const settlements = this.#settlements.filter(({ call }) => call > lastCall).map(({ settlement }) => settlement);
    this.#settlements = this.#settlements.filter(({ call }) => call <= lastCall);
    for (const { entries } of settlements) this.#entries -= entries.length;
    const metadata = new Map<string, string | undefined>();
    for (const [name, { call, text }] of this.#metadata) if (call > lastCall) metadata.set(name, text);
    return { settlements, metadata };
  }

  #recordNotes(call: number, metadata: MetadataChanges): void {
    for (const [name, text] of metadata) this.#metadata.set(name, { call, text });
    if (this.#metadata.size <= MAX_NOTES) return;
    const oldestFirst = [...this.#metadata].toSorted(([, a], [, b]) => a.call - b.call);
    for (const [name, note] of oldestFirst.slice(0, -MAX_NOTES / 2)) {
      this.#metadata.delete(name);
      this.cannotRepeat(note.call);
    }
  }
}
