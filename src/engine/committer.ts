import type { JobMetadata } from '../model/job-metadata.js';
import type { Committed, Settlement, Store } from '../model/store.js';

/** Commits settlements in the order given, one commit at a time, each taking all that has arrived by then. */
export class Committer {
  readonly #store: Store;
  readonly #metadata: JobMetadata;
  readonly #onCommit: (result: Committed, settlements: readonly Settlement[]) => void;
  #waiting: Settlement[] = [];
  #next: Promise<void> | undefined;
  /** Once a commit has failed this stays rejected, so no later sink position is saved without its pages. */
  #last: Promise<void> = Promise.resolve();

  constructor(
    store: Store,
    metadata: JobMetadata,
    onCommit: (result: Committed, settlements: readonly Settlement[]) => void,
  ) {
    this.#store = store;
    this.#metadata = metadata;
    this.#onCommit = onCommit;
  }

  /** Resolves once the settlement, and every note set before this turn of the event loop ends, is in the store. */
  add(settlement: Settlement): Promise<void> {
    this.#waiting.push(settlement);
    this.#next ??= this.#last = this.#last.then(() => this.#commit());
    return this.#next;
  }

  async #commit(): Promise<void> {
    const settlements = this.#waiting;
    this.#waiting = [];
    this.#next = undefined;
    this.#onCommit(await this.#store.commit({ settlements, metadata: this.#metadata.takeUnsaved() }), settlements);
  }
}
