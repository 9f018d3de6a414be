import type { Host } from './host.js';

/** A crawl's host table, as the others in its process see it. */
export interface Sharer {
  /** What it knows of the host with this name, if anything. */
  find(name: string): Host | undefined;
  /** Starts the first request that waits for `host`, if it may start. `all` has every crawl's record of that host. */
  admitOne(host: Host, all: readonly Host[]): boolean;
}

/**
 * The crawls of this process that have sent a request and are not closed. A site sees them as one visitor, so together
 * they keep to the slowest pace among those that use it. Nothing about hosts is stored here: it is all read from
 * their tables, and so goes when they do.
 */
export const sharers = new Set<Sharer>();

/** Starts what may start at a host, the crawls taking turns. */
export function admitInTurn(name: string): void {
  const users = [...sharers].flatMap((sharer) => {
    const host = sharer.find(name);
    return host === undefined ? [] : { sharer, host };
  });
  const all = users.map(({ host }) => host);
  do users.sort((a, b) => a.host.admittedAt - b.host.admittedAt);
  while (users.some(({ sharer, host }) => sharer.admitOne(host, all)));
}

/** Leaves the last request and the pause of a crawl that has ended to those that go on, and gives them its slots. */
export function handOver(ended: Host): void {
  for (const sharer of sharers) {
    const host = sharer.find(ended.name);
    if (host === undefined) continue;
    host.slots.lastStart = Math.max(host.slots.lastStart, ended.slots.lastStart);
    host.updatePace(ended.pauseMs);
  }
  admitInTurn(ended.name);
}

/** How long a request for `own` must wait for the sake of all the crawls: `Infinity` until a slot is free. */
export function sharedWaitMs(own: Host, all: readonly Host[], isSpaced: boolean): number {
  const busy = all.filter((host) => host.isBusy);
  // A download that waits for memory may be waiting for a reader who waits for another crawl.
  const inUse = busy.reduce((sum, host) => sum + host.slots.inUse - (host === own ? 0 : host.heldUp), 0);
  if (busy.some(({ slots }) => inUse >= slots.limit)) return Infinity;
  const delayMs = isSpaced ? Math.max(...busy.map(({ slots }) => slots.delayMs)) : 0;
  const now = performance.now();
  return Math.max(...all.flatMap((host) => [host.waitMs(isSpaced), host.slots.lastStart + delayMs - now]));
}

/** Whether the requests for `own` are spaced out together with those of another crawl. */
export function sharesDelay(own: Host): boolean {
  return [...sharers].some((sharer) => {
    const other = sharer.find(own.name);
    return other !== undefined && other !== own && other.isBusy && other.slots.delayMs + own.slots.delayMs > 0;
  });
}
