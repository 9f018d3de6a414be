import { Request } from 'crawlpipe';
import { fingerprint } from '#src/url/fingerprint';
import { onTestFinished } from 'vitest';

export const FREE = { limit: 1000, delayMs: 0, pauseMs: 0 };
export const DONE = { kind: 'done' };

/** `a/1` stands for http://a.test/1. */
export const urlOf = (name: string) => `http://${name.replace('/', '.test/')}`;
export const nameOf = (lease) => lease.request.url.slice('http://'.length).replace('.test/', '/');
export const printOf = (name: string) => fingerprint(new Request({ url: urlOf(name) }));
export const series = (prefix: string, length: number) => Array.from({ length }, (_, index) => prefix + index);

export function entry(name: string, fields = {}) {
  const request = new Request({ url: urlOf(name), ...fields });
  return { ...fingerprint(request), request };
}

export function failed(lease, code = 'timeout') {
  const failure = { kind: 'page', url: lease.request.url, code, message: 'too slow' };
  return { outcome: { kind: 'failed', request: lease.request, failure }, counts: { failed: 1, [`failed/${code}`]: 1 } };
}

export const again = (lease, delayMs = 0) => ({
  outcome: { kind: 'again', request: lease.request.with({ attempt: lease.request.attempt + 1 }), delayMs },
});

export const storeOptions = (options = {}) => ({
  order: 'bfs',
  seen: undefined,
  maxPages: Infinity,
  maxItems: Infinity,
  log: { debug() {}, info() {}, warn() {} },
  signal: new AbortController().signal,
  ...options,
});

const toEntries = (entries) => entries.map((one) => (typeof one === 'string' ? entry(one) : one));

/** Opens `store` until the test ends, and gives short ways to do what a frontier does. */
export async function drive(store) {
  onTestFinished(() => store.close());
  const state = await store.open();
  const commit = (settlements, metadata = {}) =>
    store.commit({ settlements, metadata: new Map(Object.entries(metadata)) });
  const lease = async (max = 1000) => (await store.lease(max)).leases;
  const add = (entries) => commit([{ lease: undefined, outcome: DONE, entries: toEntries(entries), counts: {} }]);
  const settle = (held, { outcome = DONE, entries = [], counts = {}, metadata = {} } = {}) =>
    commit([{ lease: held, outcome, entries: toEntries(entries), counts }], metadata);

  /** Releases and settles. */
  function end(held, settlement = {}) {
    store.release(held, FREE);
    return settle(held, settlement);
  }

  /** Leases until nothing more comes, lifting the limit of each host that is probed. */
  async function leaseAll() {
    const all = [];
    for (let leases = await lease(); leases.length > 0; leases = await lease()) {
      for (const held of leases) if (held.probing) store.pace(held.host, FREE);
      all.push(...leases);
    }
    return all;
  }

  /** Waits for one lease as a frontier does: for as long as the store says. */
  async function next() {
    for (;;) {
      const { leases, waitMs } = await store.lease(1);
      if (leases.length > 0) return leases[0];
      if (waitMs === undefined) throw new Error('Nothing was leased, and there is nothing to wait for.');
      await new Promise((resolve) => setTimeout(resolve, waitMs));
    }
  }

  /** Does one request after another, and gives their names. */
  async function drain() {
    const names = [];
    for (let [held] = await lease(1); held !== undefined; [held] = await lease(1)) {
      names.push(nameOf(held));
      await end(held, { counts: { pages: 1 } });
    }
    return names;
  }

  return { store, state, commit, lease, add, settle, end, leaseAll, next, drain };
}
