import type { JobMetadata } from '../model/job-metadata.js';
import type { State } from '../model/state.js';
import { stateOver } from '../model/state-view.js';
import type { Write } from '../model/store.js';
import type { PageRecord } from './page-record.js';

/** The keys of the job's metadata that hold the state start with this. */
export const STATE_NOTE = 'state/';

/** One unsettled page's dealings with the state. */
export class StateUse {
  view!: State;
  readonly writes = new Map<string, string | undefined>();
  /** The unsettled pages whose writes it has seen. It must not be committed before them. */
  readonly sources = new Set<StateUse>();
  isRead = false;
  /** Set once it is ready for the sinks. */
  deliver: (() => void) | undefined;
}

/**
 * A crawl's state. A page sees what other pages have written before they are committed, or concurrent pages would lose
 * each other's updates. In return it is committed with them or after them, so a crash never keeps a value that was
 * built on one that it loses.
 */
export class CrawlState {
  /** For code that belongs to no page. Its writes go with the next commit. */
  readonly outside: State;
  /** The callbacks that have asked for the state in a page thread, and run on the main thread from then on. */
  readonly mainThreadCallbacks = new Set<string | undefined>();
  readonly #settled = new Map<string, string>();
  /** By key: the unsettled pages that wrote it, in the order of their last writes. */
  readonly #writers = new Map<string, StateUse[]>();
  /** The pages that have used the state and are not yet on their way into the sinks, oldest first. */
  readonly #undelivered = new Set<StateUse>();

  constructor(metadata: JobMetadata) {
    metadata.watch(STATE_NOTE, (key, text) => this.#keep(key, text));
    const write = (key: string, text?: string): void => {
      this.#keep(key, text);
      metadata.set(STATE_NOTE + key, text);
    };
    const settled = this.#settled;
    this.outside = stateOver({ get: (key) => settled.get(key), keys: () => settled.keys(), set: write, delete: write });
  }

  /** The state as one page sees it. */
  of(record: PageRecord): State {
    if (record.stateUse !== undefined) return record.stateUse.view;
    const use = (record.stateUse = new StateUse());
    if (record.state !== 'settled') this.#undelivered.add(use);
    const get = (key: string): string | undefined => this.#read(use, key);
    const write = (key: string, text?: string): void => {
      use.writes.set(key, text);
      // An earlier visit of this request has had its say. A callback that has timed out has none.
      if (record.earlier?.wroteState || !this.#undelivered.has(use)) return;
      this.#writers.set(key, [...(this.#writers.get(key) ?? []).filter((other) => other !== use), use]);
    };
    const keys = (): string[] =>
      [...new Set([...this.#settled.keys(), ...this.#writers.keys(), ...use.writes.keys()])].filter(
        (key) => get(key) !== undefined,
      );
    return (use.view = stateOver({ get, keys, set: write, delete: write }));
  }

  /** Takes back the writes of a page whose code will run again, unless another page has built on them. */
  undo(record: PageRecord): void {
    const use = record.stateUse;
    if (use === undefined || use.isRead) return;
    record.stateUse = undefined;
    for (const key of use.writes.keys()) this.#dropWriters(key, (other) => other === use);
    this.#undelivered.delete(use);
    this.#deliverReady();
  }

  /** Calls `deliver` once the pages whose writes this one has seen are ready too. False if that is not at once. */
  inOrder(use: StateUse, deliver: () => void): boolean {
    use.deliver = deliver;
    this.#deliverReady();
    return !this.#undelivered.has(use);
  }

  /** The writes for a page's settlement. One that a later page has overwritten and committed is left out. */
  settle(use: StateUse): Write[] {
    const writes: Write[] = [];
    for (const [key, text] of use.writes) {
      const place = this.#writers.get(key)?.indexOf(use) ?? -1;
      if (place < 0) continue;
      this.#dropWriters(key, (_, index) => index <= place);
      this.#keep(key, text);
      writes.push(['metadata', STATE_NOTE + key, text]);
    }
    use.sources.clear();
    if (this.#undelivered.delete(use)) this.#deliverReady();
    return writes;
  }

  #read(use: StateUse, key: string): string | undefined {
    const writers = this.#writers.get(key);
    if (use.writes.has(key) && !writers?.includes(use)) return use.writes.get(key);
    const last = writers?.at(-1);
    if (last === undefined) return this.#settled.get(key);
    if (last !== use) {
      last.isRead = true;
      use.sources.add(last);
    }
    return last.writes.get(key);
  }

  #deliverReady(): void {
    const held = new Set([...this.#undelivered].filter(({ deliver }) => deliver === undefined));
    for (let before = -1; held.size > before;) {
      before = held.size;
      for (const use of this.#undelivered) for (const source of use.sources) if (held.has(source)) held.add(use);
    }
    const deliver = (use: StateUse): void => {
      if (held.has(use) || !this.#undelivered.delete(use)) return;
      for (const source of use.sources) deliver(source);
      use.deliver!();
    };
    for (const use of this.#undelivered) deliver(use);
  }

  #dropWriters(key: string, isDropped: (use: StateUse, index: number) => boolean): void {
    const left = this.#writers.get(key)?.filter((use, index) => !isDropped(use, index)) ?? [];
    if (left.length > 0) this.#writers.set(key, left);
    else this.#writers.delete(key);
  }

  #keep(key: string, text: string | undefined): void {
    if (text === undefined) this.#settled.delete(key);
    else this.#settled.set(key, text);
  }
}
