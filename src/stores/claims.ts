import type { Table } from './storage.js';

/**
 * What one request has claimed, in this try and in earlier ones. The table holds their number under the request's id,
 * and each claim under that id and its index.
 */
export class Claims {
  readonly #table: Table;
  readonly #id: string;
  readonly #names = new Set<string>();

  constructor(table: Table, id: string) {
    this.#table = table;
    this.#id = id;
    for (let index = countOf(table, id); index > 0; index--) this.#names.add(table.get(`${id}/${index}`)!);
  }

  has(name: string): boolean {
    return this.#names.has(name);
  }

  add(name: string): void {
    const { size } = this.#names.add(name);
    this.#table.set(`${this.#id}/${size}`, name);
    this.#table.set(this.#id, String(size));
  }
}

/** Forgets who made the claims of a request that will not run again. What it claimed stays seen. */
export function dropClaims(table: Table, id: string): void {
  const count = countOf(table, id);
  for (let index = count; index > 0; index--) table.delete(`${id}/${index}`);
  if (count > 0) table.delete(id);
}

function countOf(table: Table, id: string): number {
  return Number(table.get(id) ?? 0);
}
