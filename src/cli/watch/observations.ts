import type { Failure, Listeners } from '../../index.js';

/** Reasons come from users and sites, so only this many are kept. */
const MAX_NAMES = 200;

/** The examples that the summary shows beside the stats. They come from this run only, and their number has a bound. */
export class Observations {
  /** The first failure with each code. */
  readonly failures = new Map<string, Failure>();
  /** The first URL that was dropped for each reason. */
  readonly dropped = new Map<string, string | undefined>();
  readonly droppedItems = new Map<string, string | undefined>();
  hasMediaFailed = false;

  readonly listeners: Listeners = {
    failure: (failure) => {
      this.hasMediaFailed ||= failure.kind === 'media';
      keepFirst(this.failures, failure.code, failure);
    },
    drop: ({ kind, reason, url }) => keepFirst(kind === 'item' ? this.droppedItems : this.dropped, reason, url),
  };
}

function keepFirst<T>(examples: Map<string, T>, name: string, example: T): void {
  if (examples.size < MAX_NAMES && !examples.has(name)) examples.set(name, example);
}
