import type { Json } from './json.js';

/**
 * JSON values by key, which a job keeps across resumes and rounds. What a page writes is committed with that page, so
 * a page that is replayed after a crash does not count twice.
 *
 * @example
 * page.state.set('words', (page.state.get<number>('words') ?? 0) + words);
 */
export interface State {
  /** A copy of the value: to change it, `set` it again. */
  get<Value = Json>(key: string): Value | undefined;
  has(key: string): boolean;
  set(key: string, value: unknown): void;
  delete(key: string): void;
  /** The keys, or those that start with `prefix`, in sorted order. */
  keys(prefix?: string): string[];
}

/** What a page thread counts when a callback asks for the state, which only the main thread has. */
export const NEEDS_STATE = 'needs-state';
