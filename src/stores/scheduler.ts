import { LONG_PAUSE_MS, type Pace } from '../model/store.js';
import { Heap } from './heap.js';
import { ScheduledHost } from './scheduled-host.js';
import { detach } from './storage.js';
import { MANY_HOSTS, TURNS_IN_A_ROW } from './turns.js';

/** So many hosts with nothing to do keep their pace, because more links to them are likely. */
const IDLE_HOSTS = 1000;

/** Decides which host is asked next. It knows nothing of requests but each host's best priority. */
export class Scheduler {
  readonly #hosts = new Map<string, ScheduledHost>();
  readonly #ready = new Heap<ScheduledHost>(isBefore);
  readonly #resting = new Heap<ScheduledHost>((a, b) => a.readyAt < b.readyAt);
  readonly #longPaused = new Heap<ScheduledHost>((a, b) => a.readyAt < b.readyAt);
  readonly #idle = new Heap<ScheduledHost>((a, b) => a.readyAt < b.readyAt);
  readonly #newPauses = new Map<string, number>();
  #turns = 0;

  /** How many hosts it remembers. */
  get size(): number {
    return this.#hosts.size;
  }

  /** When the next host that only waits for time becomes ready. */
  get wakeAt(): number {
    return Math.min(this.#resting.first?.readyAt ?? Infinity, this.#longPaused.first?.readyAt ?? Infinity);
  }

  /** With no download under way: whether no host has a request. */
  get isEmpty(): boolean {
    return this.#ready.size + this.#resting.size + this.#longPaused.size === 0;
  }

  /** With no download under way: whether all that waits is for hosts under a long pause. */
  isPaused(now: number): boolean {
    return this.#ready.size + this.#resting.size === 0 && this.#longPaused.size > 0 && this.wakeAt > now;
  }

  /** The host's queue has changed: `priority` is now its best. */
  offer(name: string, priority: number | undefined, now: number): void {
    const host = this.#host(name);
    if (host.priority === priority && priority !== undefined) return;
    if (host.priority === undefined) host.turn = this.#turns++;
    host.priority = priority;
    this.#file(host, now);
  }

  /** The host whose turn it is, if any may be asked now. */
  next(now: number): string | undefined {
    while (this.wakeAt <= now)
      this.#file((this.#resting.first?.readyAt === this.wakeAt ? this.#resting : this.#longPaused).first!, now);
    return this.#ready.first?.name;
  }

  /** Takes a slot of the host; `priority` is that of its best request left. True if the host has no pace yet. */
  start(name: string, priority: number | undefined, now: number): boolean {
    const host = this.#host(name);
    host.priority = priority;
    host.turn = this.#turns++;
    host.inARow = host.goesFirst ? host.inARow + 1 : 1;
    host.countDownloads(1, now);
    host.lastStart = now;
    this.#file(host, now);
    return !host.hasPace;
  }

  pace(name: string, pace: Pace, now: number): void {
    const host = this.#host(name);
    // A probe's download starts only now: until its pace was known, it waited for robots.txt.
    if (!host.hasPace && host.inUse > 0) host.lastStart = now;
    this.#setPace(host, pace, now);
    this.#file(host, now);
  }

  /** Holds a host back for a pause that an earlier run was told of. Its pace stays unknown. */
  pauseUntil(name: string, time: number, now: number): void {
    const host = this.#host(name);
    host.pausedUntil = time;
    this.#file(host, now);
  }

  /** The pauses, but for long ones, that were asked for since the last call: the host, and when each ends. */
  takeNewPauses(): Iterable<[string, number]> {
    const pauses = [...this.#newPauses];
    if (pauses.length > 0) this.#newPauses.clear();
    return pauses;
  }

  release(name: string, pace: Pace | undefined, now: number): void {
    const host = this.#host(name);
    host.countDownloads(-1, now);
    if (pace !== undefined) this.#setPace(host, pace, now);
    this.#file(host, now);
  }

  #setPace(host: ScheduledHost, pace: Pace, now: number): void {
    host.hasPace = true;
    host.setPace(pace, now);
    if (pace.pauseMs <= 0) return;
    if (pace.pauseMs > LONG_PAUSE_MS) host.longPauseEnd = host.pausedUntil;
    else if (host.longPauseEnd <= now) this.#newPauses.set(host.name, host.pausedUntil);
  }

  #host(name: string): ScheduledHost {
    let host = this.#hosts.get(name);
    if (host === undefined) {
      host = new ScheduledHost(detach(name));
      this.#hosts.set(host.name, host);
    }
    return host;
  }

  /** Moves a host that has changed to the heap where it now belongs. */
  #file(host: ScheduledHost, now: number): void {
    host.heap?.remove(host);
    host.goesFirst = host.inUse === 0 && host.inARow < TURNS_IN_A_ROW && this.#ready.size > MANY_HOSTS;
    host.readyAt = host.nextStart;
    if (host.priority === undefined) host.heap = host.inUse === 0 ? this.#idle : undefined;
    else if (!host.hasFreeSlot) host.heap = undefined;
    else if (host.longPauseEnd > now) host.heap = this.#longPaused;
    else host.heap = host.readyAt <= now ? this.#ready : this.#resting;
    host.heap?.add(host);

    while (this.#idle.size > IDLE_HOSTS && this.#idle.first!.readyAt <= now) {
      this.#hosts.delete(this.#idle.first!.name);
      this.#idle.remove(this.#idle.first!);
    }
  }
}

function isBefore(a: ScheduledHost, b: ScheduledHost): boolean {
  if (a.priority !== b.priority) return a.priority! > b.priority!;
  if (a.goesFirst !== b.goesFirst) return a.goesFirst;
  return a.load === b.load ? a.turn < b.turn : a.load < b.load;
}
