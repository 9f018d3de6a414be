import { setImmediate } from 'node:timers/promises';
import type { Request } from '../model/request.js';
import { addCount, addCounts } from '../model/stats.js';
import { LONG_PAUSE_MS } from '../model/store.js';
import type {
  Carried,
  Commit,
  Committed,
  Entry,
  Fingerprint,
  HistoryTable,
  JobState,
  Lease,
  Leased,
  Outcome,
  Pace,
  Progress,
  Scanned,
  Settlement,
  Store,
  StoreOptions,
  Write,
} from '../model/store.js';
import { hostOf } from '../url/parts.js';
import { Claims, dropClaims } from './claims.js';
import { Damage } from './damage.js';
import { keepFailed, takeFailed } from './failed-requests.js';
import type { StoredRequest } from './request-codec.js';
import { Scheduler } from './scheduler.js';
import { type JobContents, detach, toRecord, type Storage, type Taken, fromRecord } from './storage.js';

/** Bounds the work of one `lease` when very many retries fall due together. */
const DUE_AT_ONCE = 10_000;

interface LocalLease {
  readonly taken: Taken;
  readonly alone: boolean;
  downloading: boolean;
  admitted: number;
  claims: Claims | undefined;
}

/** The store of a job that one process has to itself. Its rules are the same in memory and on disk. */
export class LocalStore implements Store {
  readonly durable: boolean;
  readonly shared = false;
  readonly #storage: Storage;
  readonly #options: StoreOptions;
  readonly #scheduler = new Scheduler();
  readonly #held = new Map<Lease, LocalLease>();
  #job!: JobContents;
  #admitted = 0;
  #suspectIsOut = false;
  #commitsUnderWay = 0;
  /** Whether something was claimed or remembered for no lease since `#jobClaimsSaved` began. */
  #hasJobClaims = false;
  #jobClaimsSaved: Promise<void> | undefined;

  constructor(storage: Storage, options: StoreOptions) {
    this.durable = storage.durable;
    this.#storage = storage;
    this.#options = options;
  }

  async open(): Promise<JobState> {
    const { pauses } = (this.#job = await this.#storage.open());
    this.#storage.use(() => {
      for (const [host, end] of pauses?.entries() ?? []) {
        const leftMs = Number(end) - now();
        if (leftMs > 0 && leftMs <= LONG_PAUSE_MS) this.#scheduler.pauseUntil(host, Number(end), now());
        else pauses!.delete(host);
      }
    });
    return this.#state();
  }

  async restart(runId: string, carried?: Carried): Promise<JobState> {
    if (this.#job.header.finished) this.#job = await this.#storage.reset(runId, carried);
    return this.#state();
  }

  async retryFailed(): Promise<JobState> {
    this.#storage.use(() => takeFailed(this.#job, (id, stored) => this.#add({ id, key: undefined, ...stored })));
    return this.#state();
  }

  async own(): Promise<void> {}

  async lease(max: number): Promise<Leased> {
    if (this.#job.delayed.nextAt <= now()) await this.#queueDue();
    return this.#storage.use(() => {
      const time = now();
      const leases = this.#take(max, time);
      const end = this.#held.size === 0 ? this.#endOfRun(time) : undefined;
      if (end !== undefined && end !== 'paused') return { leases, end };
      const wakeAt = Math.min(this.#scheduler.wakeAt, this.#job.delayed.nextAt);
      return { leases, end, waitMs: wakeAt === Infinity ? undefined : Math.max(1, Math.ceil(wakeAt - time)) };
    });
  }

  pace(host: string, pace: Pace): void {
    this.#scheduler.pace(host, pace, now());
  }

  release(lease: Lease, pace: Pace): void {
    const held = this.#held.get(lease);
    if (!held?.downloading) return;
    held.downloading = false;
    held.taken.reach('downloaded');
    this.#scheduler.release(lease.host, pace, now());
  }

  async claim(lease: Lease | undefined, space: 'pages' | 'items', fingerprint: Fingerprint): Promise<boolean> {
    if (lease === undefined) {
      this.#hasJobClaims = true;
      return this.#storage.use(() => this.#job[space].add(fingerprint));
    }
    const held = this.#held.get(lease);
    if (held === undefined) return false;
    return this.#storage.use(() => {
      const name = space + fingerprint.id;
      held.claims ??= new Claims(this.#job.claims, lease.id);
      if (this.#job[space].add(fingerprint)) held.claims.add(name);
      return held.claims.has(name);
    });
  }

  async remember(key: string, value: string): Promise<string> {
    return this.#storage.use(() => {
      const known = this.#job.remembered.get(key);
      if (known !== undefined) return known;
      this.#job.remembered.set(key, value);
      this.#hasJobClaims = true;
      return value;
    });
  }

  async read(keys: Parameters<Store['read']>[0]): Promise<(string | undefined)[]> {
    const { remembered, history } = this.#job;
    return this.#storage.use(() =>
      keys.map(([table, key]) => (table === 'remembered' ? remembered : history![table]).get(key)),
    );
  }

  async scan(table: HistoryTable, cursor: string | undefined): Promise<Scanned> {
    // Only what is saved can be listed. Waiting for that also lets signals and timers have their turn.
    await (cursor === undefined ? this.#storage.flush() : setImmediate());
    return this.#storage.use(() => this.#job.history![table].scan(cursor));
  }

  async admit(lease: Lease, items: number): Promise<number | undefined> {
    const held = this.#held.get(lease);
    if (held === undefined) return undefined;
    const admitted = Math.max(0, Math.min(items, this.#roomForItems()));
    held.admitted += admitted;
    this.#admitted += admitted;
    held.taken.reach('extracted');
    // Claims are saved before their rows are written. Else another page could win them after a crash, and write again.
    if (this.#hasJobClaims) this.#jobClaimsSaved = this.#storage.flush();
    this.#hasJobClaims = false;
    const saved = held.claims === undefined ? this.#jobClaimsSaved : this.#storage.flush();
    if (saved !== undefined) await saved;
    return admitted;
  }

  async commit({ settlements, metadata }: Commit): Promise<Committed> {
    let lost = 0;
    this.#storage.use(() => {
      for (const settlement of settlements) if (!this.#settle(settlement)) lost++;
      for (const [host, end] of this.#scheduler.takeNewPauses()) this.#job.pauses?.set(host, String(end));
      for (const [key, value] of metadata) this.#write(['metadata', key, value]);
    });
    this.#commitsUnderWay++;
    await this.#storage.flush();
    this.#commitsUnderWay--;
    return { ...this.#progress(), lost };
  }

  async finish(): Promise<void> {
    const { header } = this.#job;
    if (header.unsettled === 0) this.#storage.use(() => (header.finished = true));
    await this.#storage.flush();
  }

  async close(): Promise<void> {
    this.#held.clear();
    await this.#storage.close();
  }

  #take(max: number, time: number): Lease[] {
    const { queues } = this.#job;
    for (const host of queues.arrivals()) this.#scheduler.offer(host, queues.priority(host), time);
    const leases: Lease[] = [];
    while (leases.length < max && !this.#suspectIsOut && this.#limitReached() === undefined) {
      const host = this.#scheduler.next(time);
      if (host === undefined) break;
      const alone = queues.mustRunAlone(host);
      if (alone && this.#held.size > 0) break;
      const taken = queues.take(host);
      const { id, request, earlier } = fromRecord(taken.record);
      const probing = this.#scheduler.start(host, queues.priority(host), time);
      const lease = { id, request, host, probing, poisoned: taken.poisoned, earlier };
      this.#held.set(lease, { taken, alone, downloading: true, admitted: 0, claims: undefined });
      this.#suspectIsOut = alone;
      leases.push(lease);
    }
    return leases;
  }

  #endOfRun(time: number): Leased['end'] {
    if (this.#job.header.unsettled === 0) return 'empty';
    const limit = this.#limitReached();
    // The requests of a commit are not in sight until it is saved.
    if (limit !== undefined || this.#commitsUnderWay > 0 || this.#job.delayed.nextAt < Infinity) return limit;
    if (this.#scheduler.isEmpty) throw new Damage('some of its queued requests cannot be found');
    return this.#scheduler.isPaused(time) ? 'paused' : undefined;
  }

  #limitReached(): Leased['end'] {
    if ((this.#job.header.counts.pages ?? 0) + this.#held.size >= this.#options.maxPages) return 'max-pages';
    return this.#roomForItems() <= 0 ? 'max-items' : undefined;
  }

  #roomForItems(): number {
    return this.#options.maxItems - (this.#job.header.counts.items ?? 0) - this.#admitted;
  }

  #settle({ lease, outcome, entries, counts, writes }: Settlement): boolean {
    const { header, pages } = this.#job;
    if (lease !== undefined && !this.#end(lease, outcome)) return false;
    addCounts(header.counts, counts);
    if (writes !== undefined) for (const write of writes) this.#write(write);
    for (const entry of entries) {
      if (entry.key === undefined || pages.add(entry as Fingerprint)) this.#add(entry);
      else if (lease !== undefined) addCount(header.counts, 'duplicates');
    }
    return true;
  }

  #write([name, key, value]: Write): void {
    const table = name === 'metadata' ? this.#job.metadata : this.#job.history![name];
    if (value === undefined) table.delete(key);
    else if (name === 'metadata') table.set(detach(key), detach(value));
    else table.set(key, value);
  }

  #end(lease: Lease, outcome: Outcome): boolean {
    const held = this.#held.get(lease);
    if (held === undefined) return false;
    if (outcome.kind === 'continues') return true;
    this.#held.delete(lease);
    this.#admitted -= held.admitted;
    if (held.alone) this.#suspectIsOut = false;
    if (held.downloading) this.#scheduler.release(lease.host, undefined, now());
    held.taken.done();
    this.#job.header.unsettled--;

    if (outcome.kind === 'done') dropClaims(this.#job.claims, lease.id);
    else if (outcome.kind === 'failed') keepFailed(this.#job.failed, lease.id, outcome);
    else
      this.#add({ id: lease.id, key: undefined, request: outcome.request, earlier: outcome.earlier }, outcome.delayMs);
    return true;
  }

  #add(entry: Entry & StoredRequest, delayMs = 0): void {
    const { header, delayed } = this.#job;
    header.unsettled++;
    header.finished = false;
    if (delayMs > 0) delayed.add(now() + delayMs, toRecord(entry));
    else this.#queue(entry.request, toRecord(entry));
  }

  async #queueDue(): Promise<void> {
    this.#storage.use(() => {
      for (const record of this.#job.delayed.takeDue(now(), DUE_AT_ONCE))
        this.#queue(fromRecord(record).request, record);
    });
    await this.#storage.flush();
  }

  #queue({ url, priority }: Request, record: string): void {
    this.#job.queues.push(hostOf(url), priority, record);
  }

  #progress(): Progress {
    const { header, pages } = this.#job;
    const queued = header.unsettled - this.#held.size;
    return { counts: { ...header.counts }, queued, possiblySkipped: Math.round(pages.possiblySkipped) };
  }

  async #state(): Promise<JobState> {
    await this.#storage.flush();
    const { runId, finished } = this.#job.header;
    const metadata = this.#storage.use(() => new Map(this.#job.metadata.entries()));
    return { ...this.#progress(), runId, finished, metadata };
  }
}

const STARTED_AT = performance.timeOrigin;

/** The time of day, so that it means something to the next process, on a clock that never steps back. */
function now(): number {
  return STARTED_AT + performance.now();
}
