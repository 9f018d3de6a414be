import { HostSlots } from '../model/host-slots.js';
import type { Heap, HeapNode } from './heap.js';
import { TURNS_IN_A_ROW } from './turns.js';

/** How much of a host's past counts after each download. */
const MEMORY = 0.9;

/** A host's slots, and what decides its place among the other hosts. */
export class ScheduledHost extends HostSlots implements HeapNode {
  readonly name: string;
  /** That of its best waiting request, if any waits. */
  priority: number | undefined = undefined;
  /** Its downloads, times how long one takes. Where slots are short, a slow host thus gets fewer than a fast one. */
  load = 0;
  turn = 0;
  /** The turns that it has had since it last waited for one, and whether it has the next at once. See turns.ts. */
  inARow = TURNS_IN_A_ROW;
  goesFirst = false;
  hasPace = false;
  longPauseEnd = 0;
  /** `nextStart` as it was when the host was put in its heap, which sorts by it. */
  readyAt = 0;
  /** None while it waits for a download to end. */
  heap: Heap<ScheduledHost> | undefined = undefined;
  heapIndex = 0;
  /** The time for which it has held slots, up to `#countedAt`, and the downloads that ended in it. Both fade. */
  #heldMs = 0;
  #ended = 0;
  #countedAt = 0;

  constructor(name: string) {
    super();
    this.name = name;
  }

  countDownloads(change: 1 | -1, now: number): void {
    this.#heldMs += this.inUse * Math.max(0, now - this.#countedAt);
    this.#countedAt = now;
    this.inUse += change;
    if (change < 0) {
      this.#heldMs *= MEMORY;
      this.#ended = (this.#ended + 1) * MEMORY;
    }
    this.load = this.inUse * Math.max(1, this.#heldMs / Math.max(1, this.#ended));
  }
}
