import { setTimeout as sleep } from 'node:timers/promises';
import type {
  Carried,
  Commit,
  Committed,
  Fingerprint,
  HistoryTable,
  JobState,
  Lease,
  Leased,
  Pace,
  Scanned,
  Store,
  StoreOptions,
} from '../../model/store.js';
import { resolveSeen } from '../../seen/create.js';
import { type Address, parseAddress } from './address.js';
import { Borrower } from './borrower.js';
import { damagedError, refusalError } from './errors.js';
import { fromLine } from './lines.js';
import { shortId } from './marks.js';
import { finite, type LeaseResult, type List, listOf, type StateResult } from './protocol.js';
import { type Operation, RedisSession } from './session.js';
import { WorkerState } from './worker-state.js';

const RETRIES_AT_ONCE = 1000;
const OWNER_POLL_MS = 100;
const FULL_WAIT_MS = 250;

/** The store of a job that any number of workers share. Its rules are in the script, under lua/. */
export class RedisStore implements Store {
  readonly durable = true;
  readonly shared = true;
  readonly slots: Borrower;
  readonly #address: Address;
  readonly #options: StoreOptions;
  readonly #worker: WorkerState;
  readonly #session: RedisSession;

  constructor(job: string, options: StoreOptions) {
    this.#address = parseAddress(job);
    this.#options = options;
    this.#worker = new WorkerState(this.#address, options.order, options.seen && resolveSeen(options.seen));
    this.#session = new RedisSession(this.#address, options, this.#worker);
    this.slots = new Borrower(this.#session, this.#worker.heldSlots, options.signal);
  }

  async open(): Promise<JobState> {
    return this.#worker.adopt(await this.#readState());
  }

  async restart(runId: string, carried?: Carried): Promise<JobState> {
    await this.#session.ask(() => [
      'restart',
      { run: runId, counts: carried?.counts, notes: carried && [...carried.metadata] },
    ]);
    this.#worker.replayLog.cannotRepeat(this.#session.calls);
    const state = await this.open();
    // Any metadata is from a worker that started the new run first.
    this.#worker.addNews(state.metadata);
    return state;
  }

  async retryFailed(): Promise<JobState> {
    for (let { failed } = await this.#readState(); failed > 0; failed -= RETRIES_AT_ONCE) {
      await this.#session.ask(() => ['retryFailed', Math.min(failed, RETRIES_AT_ONCE)]);
      this.#worker.replayLog.cannotRepeat(this.#session.calls);
    }
    return this.open();
  }

  async own(name: string): Promise<void> {
    const ask = (): Promise<string | false> => this.#session.ask<string>(() => ['own', name]);
    const firstDeadline = await ask();
    if (firstDeadline !== false) this.#options.log.info(`Waiting to see if the worker that wrote ${name} is alive.`);
    for (let deadline = firstDeadline; deadline !== false; deadline = await ask()) {
      if (deadline !== firstDeadline) throw refusalError('taken', name, this.#address);
      await sleep(OWNER_POLL_MS, undefined, { signal: this.#options.signal });
    }
    // Its last holder worked on after `open`, so the position that this worker has would cut off committed rows.
    if (this.#worker.hasNewsOf(name)) throw refusalError('taken', name, this.#address);
    this.#worker.outputs.push(name);
  }

  async lease(max: number): Promise<Leased> {
    const { heldLeases, reports } = this.#worker;
    // A full worker with nothing to report could learn nothing: the job cannot end while it holds leases.
    if (max === 0 && heldLeases.size > 0 && !reports.hasUnsent && this.#session.isFresh)
      return { leases: [], waitMs: FULL_WAIT_MS, ...this.#worker.takeNews() };

    const result = await this.#session.ask<LeaseResult>(() => {
      const { downloads, size: held, mayLease } = heldLeases;
      const { maxPages, maxItems } = this.#options;
      const limits = { maxPages: finite(maxPages), maxItems: finite(maxItems) };
      return ['lease', { max: mayLease ? finite(max) : 0, downloads, released: reports.released, held, ...limits }];
    });
    // The run that this worker belongs to did finish, or no other could have begun.
    if (result === false) return { leases: [], end: 'empty' };

    if (result.isStuck) throw damagedError(this.#address, 'some of its queued requests cannot be found');

    const leases = listOf(result.lines).map((line) => {
      const { lease, place } = fromLine(line, result.probes) ?? this.#refuseGarbled();
      heldLeases.add(lease, place, result.alone === true);
      return lease;
    });
    return { leases, waitMs: result.waitMs, end: result.ending, ...this.#worker.takeNews() };
  }

  pace(host: string, pace: Pace): void {
    this.#worker.reports.pace(host, pace, true);
  }

  release(lease: Lease, pace: Pace): void {
    this.#worker.reports.pace(lease.host, pace, false);
    this.#worker.heldLeases.release(lease);
  }

  claim(lease: Lease | undefined, space: 'pages' | 'items', fingerprint: Fingerprint): Promise<boolean> {
    return this.#session.ask<true>(() => {
      if (lease !== undefined && this.#worker.heldLeases.placeOf(lease) === undefined) return undefined;
      const mark = space === 'pages' ? this.#worker.mark(fingerprint) : undefined;
      return ['claim', { name: space[0] + shortId(fingerprint.id), id: lease && shortId(lease.id), mark }];
    });
  }

  async remember(key: string, value: string): Promise<string> {
    const known = await this.#session.ask<string>(() => ['remember', { key, value }]);
    return known === false ? value : known;
  }

  async read(keys: Parameters<Store['read']>[0]): Promise<(string | undefined)[]> {
    if (keys.length === 0) return [];
    const values = await this.#askOfThisRun<(string | false)[]>(['read', keys]);
    return values.map((value) => (value === false ? undefined : value));
  }

  async scan(table: HistoryTable, cursor = '0'): Promise<Scanned> {
    const [next, found] = await this.#askOfThisRun<[string, List<string>]>(['scan', { table, cursor }]);
    const flat = listOf(found);
    const entries = Array.from({ length: flat.length / 2 }, (_, at) => [flat[2 * at]!, flat[2 * at + 1]!] as const);
    return { entries, cursor: next === '0' ? undefined : next };
  }

  async admit(lease: Lease, items: number): Promise<number | undefined> {
    const { heldLeases } = this.#worker;
    const { maxItems } = this.#options;
    const reserve = (): Operation | undefined => {
      const place = heldLeases.placeOf(lease);
      return place === undefined ? undefined : ['admit', { place, items, maxItems }];
    };
    const admitted = maxItems === Infinity ? items : await this.#session.ask<number>(reserve);
    // After a pause, even an answer may be old: it can have waited in the socket.
    while (!this.#session.isFresh) await this.#session.ask(() => undefined);
    return admitted === false || heldLeases.placeOf(lease) === undefined ? undefined : admitted;
  }

  async commit(commit: Commit): Promise<Committed> {
    const worker = this.#worker;
    await this.#session.ask(() => worker.commitOperation(commit));
    let lost = 0;
    for (const { lease, outcome, entries } of commit.settlements) {
      if (lease !== undefined && outcome.kind === 'continues')
        lost += Number(worker.heldLeases.placeOf(lease) === undefined);
      else if (lease !== undefined) lost += Number(!worker.heldLeases.settle(lease));
      else if (entries.length > 0 && worker.isLeftBehind) throw refusalError('restarted', '', this.#address);
    }
    worker.committed(commit, this.#session.calls);
    return { ...worker.progress, lost };
  }

  stopping(): void {
    this.#session.stopping();
  }

  async finish(): Promise<void> {
    await this.#session.ask(() => ['finish']);
  }

  close(): Promise<void> {
    this.slots.close();
    return this.#session.close();
  }

  async #askOfThisRun<Result>(operation: Operation): Promise<Result> {
    const result = await this.#session.ask<Result>(() => operation);
    if (result === false) throw refusalError('restarted', '', this.#address);
    return result;
  }

  #refuseGarbled(): never {
    throw damagedError(this.#address, 'one of its queued requests is garbled');
  }

  #readState(): Promise<StateResult> {
    return this.#session.ask(() => ['state']) as Promise<StateResult>;
  }
}
