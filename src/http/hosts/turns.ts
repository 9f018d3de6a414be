// The requests that hold a slot, and the watch that finds those among them that have fallen silent.
import type { PageError } from '../../model/errors.js';
import { IndexedSet } from '../../model/indexed-set.js';
import type { ResponseHeaders } from '../../model/response.js';
import type { Slot } from '../../model/store.js';
import type { Host } from './host.js';
import type { Latency } from './throttle.js';

const LOOK_EVERY_MS = 500;
/** A request that has had no byte at this many looks in a row is silent. */
const SILENT_LOOKS = 6;
export const SILENT_MS = SILENT_LOOKS * LOOK_EVERY_MS;

/** What the table watches of a request on the wire, and learns from when it is over. */
export interface Download extends Latency {
  readonly status: number;
  readonly headers: ResponseHeaders;
  readonly failure: PageError | undefined;
  /** Grows with each byte that arrives. */
  readonly progress: number;
  /** Whether it waits for the crawl to have memory for more. */
  readonly isPaused: boolean;
}

/** One request's use of a host's slot. */
export class Turn {
  readonly host: Host;
  /** The throttle's round when it began. */
  readonly round: number;
  download: Download | undefined = undefined;
  shared: Slot | undefined = undefined;
  progress = 0;
  stillLooks = 0;
  isHeldUp = false;
  setIndex = -1;

  constructor(host: Host) {
    this.host = host;
    this.round = host.throttle.round;
  }
}

interface TurnListeners {
  /** More requests are silent than at the last look. */
  onSilence(): void;
  /** A download of this host has begun to wait for memory, or has ceased to. */
  onHeldUp(host: Host): void;
}

/** Keeps each host's counts of its requests that are silent or held up. */
export class TurnWatch {
  /** At all hosts. */
  silent = 0;
  readonly #turns = new IndexedSet<Turn>();
  readonly #listeners: TurnListeners;
  #timer: NodeJS.Timeout | undefined;

  constructor(listeners: TurnListeners) {
    this.#listeners = listeners;
  }

  add(turn: Turn): void {
    this.#turns.add(turn);
    this.#timer ??= setInterval(() => this.#look(), LOOK_EVERY_MS).unref();
  }

  delete(turn: Turn): void {
    this.#turns.delete(turn);
    if (turn.stillLooks >= SILENT_LOOKS) this.#countSilent(turn.host, -1);
    if (turn.isHeldUp) turn.host.heldUp--;
  }

  stop(): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
  }

  #look(): void {
    if (this.#turns.size === 0) this.stop();
    const before = this.silent;
    for (const turn of this.#turns) {
      const progress = turn.download?.progress ?? 0;
      const wasSilent = turn.stillLooks >= SILENT_LOOKS;
      turn.stillLooks = progress === turn.progress ? turn.stillLooks + 1 : 0;
      turn.progress = progress;
      this.#countSilent(turn.host, Number(turn.stillLooks >= SILENT_LOOKS) - Number(wasSilent));
      this.#noteHeldUp(turn);
    }
    if (this.silent > before) this.#listeners.onSilence();
  }

  #noteHeldUp(turn: Turn): void {
    const isHeldUp = turn.download?.isPaused === true;
    if (isHeldUp === turn.isHeldUp) return;
    turn.isHeldUp = isHeldUp;
    turn.host.heldUp += isHeldUp ? 1 : -1;
    this.#listeners.onHeldUp(turn.host);
  }

  #countSilent(host: Host, change: number): void {
    host.silent += change;
    this.silent += change;
  }
}
