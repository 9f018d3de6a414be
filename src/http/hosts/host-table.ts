import { PageError } from '../../model/errors.js';
import type { FetchSettings } from '../../model/fetch-options.js';
import type { Logger } from '../../model/logger.js';
import { Recent } from '../../model/recent.js';
import type { Request } from '../../model/request.js';
import type { PausedHost } from '../../model/stats.js';
import { LONG_PAUSE_MS, type Pace, type SharedSlots, type Slot } from '../../model/store.js';
import { MAX_TIMER_MS } from '../../model/timers.js';
import { hostOf } from '../../url/parts.js';
import { closed } from '../failures.js';
import { Host } from './host.js';
import { retryAfterMs } from './retry-after.js';
import { admitInTurn, handOver, sharedWaitMs, type Sharer, sharers, sharesDelay } from './shared-hosts.js';
import { SILENT_MS, Turn, TurnWatch } from './turns.js';

const REMEMBERED_HOSTS = 10_000;
/** Each silent request keeps a socket, so there are at most this many spare slots for each real one. */
const SPARE_PER_SLOT = 4;
const MOST_PAUSED_SHOWN = 10;

export interface HostTableOptions {
  readonly log: Logger;
  count(name: string): void;
  /** Whether a silent request gives its place under `concurrency` to another. */
  readonly sparesSlots?: boolean | undefined;
  onSpareSlots?(): void;
}

/**
 * The one owner of each host's slots, pace and health. Every request asks it before it reaches the wire: pages,
 * redirect hops, robots.txt, media and a browser's requests. A slot is held only while on the wire, never while
 * waiting for another request, so nothing can deadlock here. Stores are told the pace, to lease what can start.
 */
export class HostTable {
  readonly #settings: FetchSettings;
  readonly #options: HostTableOptions;
  readonly #usual: Pace;
  readonly #hosts = new Recent<Host>(REMEMBERED_HOSTS, {
    isPinned: (host) => host.isBusy || host.waitMs(true) > 0 || host.health.isAway,
  });
  readonly #turns = new TurnWatch({ onSilence: () => this.#useSpareSlots(), onHeldUp: (host) => this.#admit(host) });
  /** Hosts that wait for nothing but room under `concurrency`, in turn. */
  readonly #crowdedOut = new Set<Host>();
  /** Those that have been paused, and may be still. */
  readonly #paused = new Set<Host>();
  readonly #sharer: Sharer = {
    find: (name) => this.#hosts.get(name),
    admitOne: (host, all) => this.#admitOne(host, all),
  };
  #inUse = 0;
  #shared: SharedSlots | undefined;

  constructor(settings: FetchSettings, options: HostTableOptions) {
    this.#settings = settings;
    this.#options = options;
    this.#usual = { limit: settings.perHost, delayMs: settings.delayMs, pauseMs: 0 };
  }

  /** How far `concurrency` may be passed, for the requests that are silent. */
  get spareSlots(): number {
    return this.#options.sparesSlots ? Math.min(this.#turns.silent, SPARE_PER_SLOT * this.#settings.concurrency) : 0;
  }

  /** From now on a request also needs its host's slot among all the workers of a job. */
  shareSlots(shared: SharedSlots | undefined): void {
    this.#shared = shared;
  }

  host(name: string): Host {
    let host = this.#hosts.get(name);
    if (host === undefined) this.#hosts.set(name, (host = new Host(name, this.#settings)));
    return host;
  }

  /** How hard a host may be asked now. It is the same object for as long as nothing slows the host. */
  paceOf(name: string): Pace {
    const host = this.#hosts.get(name);
    if (host === undefined) return this.#usual;
    const { slots, health, pauseMs } = host;
    // One request at a time comes by, to set off the next probe.
    if (health.isAway) return { limit: 1, delayMs: slots.delayMs, pauseMs: Math.max(pauseMs, health.waitMs) };
    // A replay needs no delays until its first miss, and a host that is given up needs none to fail its requests.
    const delayMs = health.isGivenUp || (this.#isReplaying && slots.lastStart === -Infinity) ? 0 : slots.delayMs;
    // Each request that is leased would wait its turn among all the crawls', and a crawl that stops would wait for them.
    const limit = sharers.size > 1 && sharesDelay(host) ? 1 : slots.limit;
    const isUsual = limit === this.#usual.limit && delayMs === this.#usual.delayMs && pauseMs === 0;
    return isUsual ? this.#usual : { limit, delayMs, pauseMs };
  }

  /** Whether a request for this host would wait for long: it is away, silent or paused. */
  isStalled(name: string): boolean {
    const host = this.#hosts.get(name);
    return host !== undefined && (host.health.isAway || host.silent > 0 || host.pauseMs > SILENT_MS);
  }

  notePaused(host: Host): void {
    if (this.#paused.size >= REMEMBERED_HOSTS) this.pausedHosts();
    this.#paused.add(host);
  }

  /** The first few of the hosts that are away or have asked for a pause, the longest pause first. */
  pausedHosts(most = MOST_PAUSED_SHOWN): PausedHost[] {
    for (const host of this.#paused) if (!host.health.isAway && host.pauseMs === 0) this.#paused.delete(host);
    return Array.from(this.#paused, ({ name, health, pauseMs }): PausedHost => {
      if (!health.isAway) return { host: name, reason: 'retry-after', forMs: pauseMs };
      return { host: name, reason: health.reason, forMs: Math.round(health.patienceLeftMs) };
    })
      .toSorted((a, b) => b.forMs - a.forMs)
      .slice(0, most);
  }

  /** Takes a slot: at once, or by the promise that it returns. */
  enter(host: Host, isSpaced: boolean): Turn | Promise<Turn> {
    const isAlone = sharers.add(this.#sharer).size === 1;
    if (isAlone && host.waiting.length === 0 && host.slots.hasFreeSlot && this.#hasRoom && host.waitMs(isSpaced) <= 0) {
      this.#take(host, isSpaced);
      return this.#begin(host, isSpaced);
    }
    return new Promise<void>((resolve, reject) => {
      host.waiting.push({ isSpaced, resolve, reject });
      this.#admit(host);
    }).then(() => this.#begin(host, isSpaced));
  }

  /** Adjusts the host's pace by what came of a request, before its slot is freed for the next. */
  learn({ host, round, download }: Turn, request: Request): void {
    const { status, failure } = download!;
    const { throttle } = host;
    const pauseMs = retryAfterMs(download!);
    if (pauseMs > 0) this.#notePause(host, pauseMs);
    if (this.#settings.throttle && request.source !== 'robots') {
      // Silence behind a proxy may be the proxy's, and media differ too much from pages to be timed with them.
      const isSilent = failure?.code === 'timeout' && !request.proxy;
      const isTimed = request.source !== 'media' && !request.proxy;
      const before = throttle.round;
      if (status === 429) throttle.noteTrouble('refused', request.url, round);
      else if (status === 503 || isSilent) throttle.noteTrouble('failing', request.url, round);
      else if (failure === undefined) throttle.noteAnswer(isTimed ? download : undefined, round);
      if (throttle.round !== before) this.#noteSlowed(host);
    }
    host.updatePace(pauseMs);
  }

  /** Slows a host as a 429 does, for a refusal that came as a normal page. */
  noteRefusal(url: string, round: number): void {
    const host = this.host(hostOf(url));
    const before = host.throttle.round;
    if (this.#settings.throttle) host.throttle.noteTrouble('refused', url, round);
    if (host.throttle.round !== before) this.#noteSlowed(host);
    host.updatePace();
    this.notePaused(host);
  }

  leave(turn: Turn): void {
    const { host } = turn;
    turn.shared?.();
    this.#turns.delete(turn);
    host.slots.inUse--;
    this.#inUse--;
    if (host.waiting.length > 0) this.#crowdedOut.add(host);
    this.#admitCrowdedOut();
    if (sharers.size > 1) admitInTurn(host.name);
  }

  close(): void {
    this.#turns.stop();
    sharers.delete(this.#sharer);
    for (const host of this.#hosts.values()) {
      clearTimeout(host.timer);
      for (const waiter of host.waiting.splice(0)) waiter.reject(closed());
      if (sharers.size > 0) handOver(host);
    }
  }

  get #isReplaying(): boolean {
    const { cache, fromWarc } = this.#settings;
    if (fromWarc !== undefined) return true;
    return cache !== undefined && (typeof cache === 'string' || cache.policy !== 'revalidate');
  }

  get #hasRoom(): boolean {
    return this.#inUse < this.#settings.concurrency + this.spareSlots;
  }

  #begin(host: Host, isSpaced: boolean): Turn | Promise<Turn> {
    const turn = new Turn(host);
    this.#turns.add(turn);
    if (this.#shared === undefined) return turn;
    const { limit, delayMs } = host.slots;
    const shared = this.#shared.take(host.name, { limit, delayMs, pauseMs: 0 }, isSpaced);
    const withSlot = (slot: Slot): Turn => Object.assign(turn, { shared: slot });
    if (!(shared instanceof Promise)) return withSlot(shared);
    return shared.then(withSlot, (error: unknown) => {
      this.leave(turn);
      throw error;
    });
  }

  #admitCrowdedOut(): void {
    if (this.#crowdedOut.size === 0) return;
    for (const next of this.#crowdedOut) {
      if (!this.#hasRoom) break;
      this.#crowdedOut.delete(next);
      this.#admit(next);
    }
  }

  #admit(host: Host): void {
    if (sharers.size > 1) admitInTurn(host.name);
    else while (this.#admitOne(host));
  }

  #admitOne(host: Host, all?: readonly Host[]): boolean {
    if (host.waiting.length === 0) return false;
    const paused = (all ?? [host]).find(({ pauseMs }) => pauseMs > LONG_PAUSE_MS);
    if (paused !== undefined) {
      if (paused !== host) this.#notePause(host, paused.pauseMs);
      host.updatePace(paused.pauseMs);
      for (const waiter of host.waiting.splice(0)) waiter.reject(longPause(host));
      return false;
    }
    if (!host.slots.hasFreeSlot) return false;
    const { isSpaced } = host.waiting[0]!;
    const waitMs = all === undefined ? host.waitMs(isSpaced) : sharedWaitMs(host, all, isSpaced);
    if (waitMs === Infinity) return false;
    if (waitMs > 0) {
      clearTimeout(host.timer);
      host.timer = setTimeout(() => this.#admit(host), Math.min(Math.ceil(waitMs), MAX_TIMER_MS));
      return false;
    }
    if (!this.#hasRoom) {
      this.#crowdedOut.add(host);
      return false;
    }
    this.#take(host, isSpaced);
    host.admittedAt = performance.now();
    host.waiting.shift()!.resolve();
    return true;
  }

  #take({ slots }: Host, isSpaced: boolean): void {
    slots.inUse++;
    this.#inUse++;
    if (isSpaced) slots.lastStart = performance.now();
  }

  #useSpareSlots(): void {
    if (this.spareSlots === 0) return;
    this.#admitCrowdedOut();
    this.#options.onSpareSlots?.();
  }

  #notePause(host: Host, pauseMs: number): void {
    this.notePaused(host);
    if (pauseMs < 10_000 || host.pauseMs > 0) return;
    const what = pauseMs > LONG_PAUSE_MS ? 'nothing more is sent there in this run' : 'waiting';
    this.#options.log.warn(`${host.name} asks for a pause of ${Math.ceil(pauseMs / 1000)} s; ${what}.`);
  }

  #noteSlowed({ name, throttle }: Host): void {
    this.#options.count('throttled');
    this.#options.log.debug(`slowing ${name}: ${throttle.limit} at once, ${throttle.delayMs} ms apart`);
  }
}

function longPause({ name, pauseMs }: Host): PageError {
  const message = `${name} asks to be left alone for ${Math.ceil(pauseMs / 60_000)} minutes`;
  return new PageError('retry-after', message, { unsent: true });
}
