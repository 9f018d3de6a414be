import type { StoreOptions } from '../../../model/store.js';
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
  readonly lanes: Map<number, Lane>;
  readonly best: Heap<Lane>;
}

const isHigher = (a: Lane, b: Lane): boolean => a.priority > b.priority;
const nothing = (): void => {};

export class MemoryQueues implements Queues {
  readonly #hosts = new Map<string, HostQueue>();
  readonly #order: StoreOptions['order'];

  constructor(order: StoreOptions['order']) {
    this.#order = order;
  }

  hosts(): Iterable<string> {
    return this.#hosts.keys();
  }

  push(host: string, priority: number, record: string): void {
    let queue = this.#hosts.get(host);
    if (queue === undefined) this.#hosts.set(detach(host), (queue = { lanes: new Map(), best: new Heap(isHigher) }));
    let lane = queue.lanes.get(priority);
    if (lane === undefined) {
      queue.lanes.set(priority, (lane = { priority, records: record, heapIndex: 0 }));
      return queue.best.add(lane);
    }
    if (typeof lane.records === 'string') {
      const first = lane.records;
      lane.records = new PackedList();
      lane.records.push(first);
    }
    lane.records.push(record);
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

  shift(): string {
    const first = this.#heap.first!;
    this.#heap.remove(first);
    return first.record;
  }
}
