import pLimit from 'p-limit';
import { lengthOf } from '../http/packed-response.js';
import { PageError } from '../model/errors.js';
import { countLinks } from '../model/link-group.js';
import { IndexedSet } from '../model/indexed-set.js';
import { addCount, addCounts } from '../model/stats.js';
import type { Entry, Lease, Store, Write } from '../model/store.js';
import type { Counters } from './counters.js';
import type { Events } from './events.js';
import type { Expectations } from './expectations.js';
import type { Frontier } from './frontier.js';
import type { HostTable } from '../http/hosts/host-table.js';
import type { MemoryBudget } from './memory-budget.js';
import { outcomeOf, pageFailure, type RowHistory } from './outcome.js';
import type { RequestFilter } from './request-filter.js';
import type { RoundSteps } from './round-steps.js';
import { Visit, type VisitOwner } from './visit.js';

/** A page with more links than this queues them ahead of its commit, which would otherwise have to hold them all. */
const MOST_LINKS_IN_COMMIT = 256;
const LINKS_A_STEP = 1000;
const STEPS_AT_ONCE = 4;

export interface TrackerParts {
  readonly owner: VisitOwner;
  readonly store: Store;
  readonly frontier: Frontier;
  readonly filter: RequestFilter;
  readonly hosts: HostTable;
  readonly budget: MemoryBudget;
  readonly events: Events;
  readonly counters: Counters;
  readonly expectations: Expectations;
  readonly round: RoundSteps | undefined;
}

/** Follows each visit from its lease to its commit, and gives back what it holds on the way. */
export class VisitTracker {
  /** @internal Visits that have been made and not settled. */
  readonly open = new IndexedSet<Visit>();
  readonly #parts: TrackerParts;
  readonly #inSteps = pLimit(STEPS_AT_ONCE);

  constructor(parts: TrackerParts) {
    this.#parts = parts;
  }

  start(lease: Lease): Visit {
    const visit = new Visit(this.#parts.owner, lease);
    if (lease.poisoned)
      visit.error = new PageError('crashed-process', 'the process died every time that it worked on this page');
    this.open.add(visit);
    return visit;
  }

  /** Frees the visit's slot at its host, if it still holds one. After a visit that sent nothing, the next need not wait. */
  release(visit: Visit, sentNothing = false): void {
    const { record } = visit;
    if (!record.holdsSlot) return;
    record.holdsSlot = false;
    const pace = this.#parts.hosts.paceOf(record.lease.host);
    // Only that one, whose own release brings the delay back.
    this.#parts.frontier.release(
      record.lease,
      sentNothing && pace.delayMs > 0 ? { ...pace, limit: 1, delayMs: 0 } : pace,
    );
  }

  /**
   * Queues the links of a page that has very many, in steps. It must be over before the page's rows are written,
   * since no commit may come between those and the page's own.
   */
  queueIfMany(visit: Visit): Promise<void> | undefined {
    return countLinks(visit.links) > MOST_LINKS_IN_COMMIT ? this.#queueAhead(visit) : visit.record.queueing;
  }

  /** Lets the crawl go on without a visit that waits for a host: its links are queued, and it leaves the window. */
  async park(visit: Visit): Promise<void> {
    const { record } = visit;
    if (record.isParked) return;
    record.isParked = true;
    this.release(visit);
    this.#parts.frontier.park(record.lease);
    await this.#queueAhead(visit);
    this.#parts.frontier.linksAreQueued(record.lease);
  }

  /** `history` is given for a visit that has been through the sinks. */
  settle(visit: Visit, history?: RowHistory): void {
    const { store, frontier, budget, counters, expectations, round, owner } = this.#parts;
    const { record, result } = visit;
    this.release(visit);
    record.state = 'settled';
    this.open.delete(visit);
    noteAnswer(visit);

    const isOver = result.kind !== 'retry' && result.kind !== 'postponed';
    const entries = isOver ? [...this.#entriesOf(visit), ...record.repeats.slice(record.earlier?.repeats)] : [];
    if (!isOver) record.repeats = [];
    if (isOver || history !== undefined) this.#report(visit);
    expectations.noteVisit(visit);
    let outcome = outcomeOf(visit, store.durable, history);
    const hasEnded = isOver || history !== undefined;
    let writes: Write[] | undefined = hasEnded ? round?.writesOf(visit, outcome) : undefined;
    if (record.stateUse !== undefined && !hasEnded) owner.states.undo(record);
    if (record.stateUse !== undefined) {
      writes = [...(writes ?? []), ...owner.states.settle(record.stateUse)];
      if (record.stateUse.writes.size > 0 && 'request' in outcome)
        outcome = { ...outcome, earlier: { ...(outcome.earlier as object), wroteState: true } };
    }
    addCounts(record.counts, counters.take());
    frontier.settle({ lease: record.lease, outcome, entries, counts: record.counts, writes }, () =>
      budget.release(record.charge),
    );
  }

  /** Resolves once every settlement, count and note so far is in the store. False if the job is not open. */
  flush(): Promise<boolean> {
    return this.#parts.frontier.flush(() => this.#parts.counters.take());
  }

  #report(visit: Visit): void {
    const { events } = this.#parts;
    const { result, record } = visit;
    for (const failure of record.failures) events.failed(failure);
    if (result.kind === 'failed') events.failed(pageFailure(visit, result.error));
    else if (result.kind === 'dropped' && result.error.code !== 'duplicate')
      events.dropped('request', record.lease.request.url, result.error.code);
  }

  #queueAhead(visit: Visit): Promise<void> {
    return (visit.record.queueing ??= this.#inSteps(async () => {
      const { frontier } = this.#parts;
      let step: Entry[] = [];
      for (const entry of this.#entriesOf(visit)) {
        if (step.push(entry) < LINKS_A_STEP) continue;
        await frontier.queue(visit.record.lease, step);
        step = [];
      }
      if (step.length > 0) await frontier.queue(visit.record.lease, step);
    }));
  }

  /** Takes the visit's links. Queueing one twice does no harm, unless it has `dedupe: false`: those are set aside. */
  *#entriesOf(visit: Visit): Generator<Entry> {
    const { links, record } = visit;
    if (links.length === 0) return;
    visit.links = [];
    if (this.#parts.round !== undefined) record.queuedLinks = links;
    addCount(record.counts, 'links', countLinks(links));
    for (const entry of this.#parts.filter.entriesOf(links, record.lease.id, record.counts)) {
      if (entry.key === undefined) record.repeats.push(entry);
      else yield entry;
    }
  }
}

/** Keeps what the counts need of a visit's response. `bytes` is its body's length, where a thread has unpacked it. */
export function noteAnswer(visit: Visit, bytes?: number): void {
  const response = visit.response ?? visit.error?.response;
  if (response === undefined) return;
  visit.record.answer ??= { url: response.url, status: response.status, bytes: bytes ?? lengthOf(response) };
}
