import type { Json } from '../model/json.js';
import type { JobMetadata } from '../model/job-metadata.js';
import { Recent } from '../model/recent.js';

const PREFIX = 'traps/';
const MOST_REMEMBERED = 10_000;
/** A job's metadata is all held in memory. Past this, each process finds a further trap for itself. */
const MOST_SAVED = 5000;

/** What the guards have learnt, within a bound. What is saved reaches a resumed job, and the job's other workers. */
export class TrapNotes {
  readonly #metadata: JobMetadata;
  readonly #remembered = new Recent<unknown>(MOST_REMEMBERED);
  readonly #saved = new Map<string, unknown>();

  constructor(metadata: JobMetadata) {
    this.#metadata = metadata;
    metadata.watch(PREFIX, (key, value) => {
      if (value !== undefined) this.#saved.set(key, JSON.parse(value));
    });
  }

  get hasSaved(): boolean {
    return this.#saved.size > 0;
  }

  get<Value>(key: string): Value | undefined {
    return (this.#saved.get(key) ?? this.#remembered.get(key)) as Value | undefined;
  }

  /** For what any page may leave, and is no sign of a trap yet. */
  remember(key: string, value: Json): void {
    if (this.#saved.has(key)) this.save(key, value);
    else this.#remembered.set(key, value);
  }

  save(key: string, value: Json): void {
    if (this.#saved.size >= MOST_SAVED && !this.#saved.has(key)) return this.#remembered.set(key, value);
    this.#saved.set(key, value);
    this.#metadata.set(PREFIX + key, JSON.stringify(value));
  }
}
