import type { Database } from './database.js';
import type { LeaseLog, Stage, Trace } from './lease-log.js';
import { SPACE } from './keys.js';
import { afterDeath, HEARTBEAT_MS, isPoison, mustRunAlone, type CrashHistory } from './crash-history.js';

/** Follows one leased request, until `end`. */
export interface Watch {
  readonly reach: (stage: Stage) => void;
  readonly end: () => void;
}

/** Keeps track of the queued requests that were leased when a process died. They go by their keys in the queue. */
export class Suspects {
  readonly #database: Database;
  readonly #leaseLog: LeaseLog;
  readonly #onError: (error: unknown) => void;
  readonly #known = new Map<string, CrashHistory>();
  #heartbeat: NodeJS.Timeout | undefined;

  /** `traces` are what the last process left. */
  constructor(database: Database, leaseLog: LeaseLog, traces: readonly Trace[], onError: (error: unknown) => void) {
    this.#database = database;
    this.#leaseLog = leaseLog;
    this.#onError = onError;
    for (const [key, text] of database.entries(SPACE.suspects))
      this.#known.set(key.slice(SPACE.suspects.length), JSON.parse(text) as CrashHistory);
    for (const trace of stillQueued(database, traces)) {
      const history = afterDeath(this.#known.get(trace.key), trace);
      this.#known.set(trace.key, history);
      database.set(SPACE.suspects + trace.key, JSON.stringify(history));
    }
  }

  mustRunAlone(key: string): boolean {
    return this.#known.size > 0 && mustRunAlone(this.#known.get(key));
  }

  isPoison(key: string): boolean {
    return this.#known.size > 0 && isPoison(this.#known.get(key));
  }

  watch(key: string): Watch {
    const line = this.#leaseLog.takeLine();
    const alone = this.mustRunAlone(key);
    const reach = (stage: Stage): void => {
      this.#note(line, key, stage, 0);
      if (!alone) return;
      this.stop();
      const since = performance.now();
      const beat = (): void => this.#note(line, key, stage, performance.now() - since);
      if (stage === 'downloaded') this.#heartbeat = setInterval(beat, HEARTBEAT_MS).unref();
    };
    const end = (): void => {
      if (alone) this.stop();
      this.#leaseLog.freeLine(line);
      if (this.#known.delete(key)) this.#database.set(SPACE.suspects + key, undefined);
    };
    reach('leased');
    return { reach, end };
  }

  stop(): void {
    clearInterval(this.#heartbeat);
  }

  #note(line: number, key: string, stage: Stage, livedMs: number): void {
    try {
      this.#leaseLog.write(line, key, stage, livedMs);
    } catch (error) {
      this.#onError(error);
    }
  }
}

/** Leaves out the traces of requests that were settled. */
export function stillQueued(database: Pick<Database, 'get'>, traces: readonly Trace[]): Trace[] {
  return traces.filter(({ key }) => key.startsWith(SPACE.queue) && database.get(key) !== undefined);
}
