import type { MetadataChanges } from './store.js';

/** A job's metadata as this process sees it. What is set here is saved with the next commit. */
export class JobMetadata {
  readonly #values = new Map<string, string>();
  readonly #watchers = new Map<string, (name: string, value: string | undefined) => void>();
  #unsaved = new Map<string, string | undefined>();

  get(key: string): string | undefined {
    return this.#values.get(key);
  }

  set(key: string, value: string | undefined): void {
    this.#unsaved.set(key, value);
  }

  /** Hands `watcher` each saved entry under `prefix`, without the prefix: those known now, and other workers' later. */
  watch(prefix: string, watcher: (name: string, value: string | undefined) => void): void {
    this.#watchers.set(prefix, watcher);
    for (const [key, value] of this.#values) if (key.startsWith(prefix)) watcher(key.slice(prefix.length), value);
  }

  /** Takes in entries that came from the store. */
  load(metadata: MetadataChanges): void {
    for (const [key, value] of metadata) {
      if (value === undefined) this.#values.delete(key);
      else this.#values.set(key, value);
      for (const [prefix, watcher] of this.#watchers)
        if (key.startsWith(prefix)) watcher(key.slice(prefix.length), value);
    }
  }

  /** What was set since the last call. */
  takeUnsaved(): MetadataChanges {
    const unsaved = this.#unsaved;
    this.#unsaved = new Map();
    return unsaved;
  }
}
