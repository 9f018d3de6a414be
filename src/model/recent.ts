/**
 * A map that forgets what has not been used lately. Entries are dropped a generation at a time, so a hit costs one
 * lookup and no reordering. It holds between `capacity` and twice that.
 */
export class Recent<Value> {
  readonly #capacity: number;
  readonly #weigh: (value: Value) => number;
  readonly #isPinned: (value: Value) => boolean;
  #young = new Map<string, Value>();
  #old = new Map<string, Value>();
  #weight = 0;

  constructor(
    capacity: number,
    options: { weigh?: (value: Value) => number; isPinned?: (value: Value) => boolean } = {},
  ) {
    this.#capacity = capacity;
    this.#weigh = options.weigh ?? (() => 1);
    this.#isPinned = options.isPinned ?? (() => false);
  }

  get(key: string): Value | undefined {
    const young = this.#young.get(key);
    if (young !== undefined) return young;
    const old = this.#old.get(key);
    if (old !== undefined) this.set(key, old);
    return old;
  }

  set(key: string, value: Value): void {
    if (this.#weight >= this.#capacity) this.#age();
    this.#old.delete(key);
    this.#young.set(key, value);
    this.#weight += this.#weigh(value);
  }

  delete(key: string): void {
    this.#young.delete(key);
    this.#old.delete(key);
  }

  clear(): void {
    this.#young.clear();
    this.#old.clear();
    this.#weight = 0;
  }

  values(): Value[] {
    return [...this.#old.values(), ...this.#young.values()];
  }

  #age(): void {
    for (const [key, value] of this.#old) if (this.#isPinned(value)) this.#young.set(key, value);
    this.#old = this.#young;
    this.#young = new Map();
    this.#weight = 0;
  }
}
