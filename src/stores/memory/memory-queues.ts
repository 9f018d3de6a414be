import type { StoreOptions } from '../../model/store.js';
import { Heap, type HeapNode } from '../heap.js';
import { type Delayed, detach, type Queues, type Taken } from '../storage.js';
import { PackedList } from './packed-list.js';

/** The requests of one host and one priority. */
interface Lane extends HeapNode {
  readonly priority: number;
  /** A lone request needs no list, and where priorities are scores most requests are alone. */
  records: PackedList | string;
}

interface HostQueue {
  readonly host: string;
  readonly lanes: Map<number, Lane>;
  readonly best: Heap<Lane>;
}

/** A shorter queue is not worth packing. */
const UNPACKED_CHARACTERS = 4 * 2 ** 20;

const isHigher = (a: Lane, b: Lane): boolean => a.priority > b.priority;
const nothing = (): void => {};

export class MemoryQueues implements Queues {
  readonly #hosts = new Map<string, HostQueue>();
  readonly #arrivals: string[] = [];
  readonly #order: StoreOptions['order'];
  #characters = 0;

  constructor(order: StoreOptions['order']) {
    this.#order = order;
  }

  arrivals(): Iterable<string> {
    return this.#arrivals.splice(0);
  }

  push(host: string, priority: number, record: string): void {
    this.#characters += record.length;
    let queue = this.#hosts.get(host);
    if (queue === undefined) {
      queue = { host: detach(host), lanes: new Map(), best: new Heap(isHigher) };
      this.#hosts.set(queue.host, queue);
    }
    let lane = queue.lanes.get(priority);
    if (lane === undefined) {
      queue.lanes.set(priority, (lane = { priority, records: record, heapIndex: 0 }));
      queue.best.add(lane);
      // Only a new best priority is news to the scheduler.
      if (queue.best.first === lane) this.#arrivals.push(queue.host);
      return;
    }
    if (typeof lane.records === 'string') {
      const first = lane.records;
      lane.records = new PackedList();
      lane.records.push(first);
    }
    lane.records.push(record, this.#characters > UNPACKED_CHARACTERS);
  }

  priority(host: string): number | undefined {
    return this.#hosts.get(host)?.best.first!.priority;
  }

  mustRunAlone(): boolean {
    return false;
  }

  take(host: string): Taken {
    const { lanes, best } = this.#hosts.get(host)!;
    const lane = best.first!;
    const { records } = lane;
    if (typeof records === 'string' || records.size === 1) {
      best.remove(lane);
      lanes.delete(lane.priority);
      if (lanes.size === 0) this.#hosts.delete(host);
    }
    const record = typeof records === 'string' ? records : this.#takeFrom(records);
    this.#characters -= record.length;
    return { record, poisoned: false, reach: nothing, done: nothing };
  }

  #takeFrom(list: PackedList): string {
    return this.#order === 'bfs' ? list.takeOldest() : list.takeNewest();
  }
}

export class MemoryDelayed implements Delayed {
  readonly #heap = new Heap<HeapNode & { dueAt: number; record: string }>((a, b) => a.dueAt < b.dueAt);

  get nextAt(): number {
    return this.#heap.first?.dueAt ?? Infinity;
  }

  add(dueAt: number, record: string): void {
    this.#heap.add({ dueAt, record, heapIndex: 0 });
  }

  takeDue(time: number, max: number): string[] {
    const records: string[] = [];
    while (this.nextAt <= time && records.length < max) {
      records.push(this.#heap.first!.record);
      this.#heap.remove(this.#heap.first!);
    }
    return records;
  }
}
