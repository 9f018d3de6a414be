import { addCounts, type Counts } from '../../model/stats.js';
import type { Commit, Fingerprint, HistoryTable, Lease, Outcome } from '../../model/store.js';
import type { HeldLeases } from './held-leases.js';
import { toLineParts } from './lines.js';
import type { SeenMarker } from './marks.js';
import { toScriptJson, type FailedRequest, finite, type Note, type QueueEntry } from './protocol.js';

/** A commit as the script takes it: lists to work through, with no trace of which page gave what. */
export interface FlatCommit {
  /** The places of the leases that end. */
  settled: string[];
  entries: QueueEntry[];
  /** Each is the JSON of a {@link FailedRequest}. */
  failed: string[];
  counts: Counts;
  notes: Note[];
  writes: [table: HistoryTable, key: string, value: string | false][];
}

/** Leaves out the settlements of leases that are no longer held. */
export function flatten(
  { settlements, metadata }: Commit,
  heldLeases: HeldLeases,
  markOf: SeenMarker['mark'],
): FlatCommit {
  const flat: FlatCommit = { settled: [], entries: [], failed: [], counts: {}, notes: [], writes: [] };
  for (const { lease, outcome, entries, counts, writes = [] } of settlements) {
    if (lease !== undefined) {
      const place = heldLeases.placeOf(lease);
      if (place === undefined) continue;
      if (outcome.kind !== 'continues') flat.settled.push(place);
      addOutcome(flat, lease, outcome);
    }
    addCounts(flat.counts, counts);
    for (const [table, key, value = false] of writes) {
      if (table === 'metadata') flat.notes.push([key, value]);
      else flat.writes.push([table, key, value]);
    }
    for (const entry of entries) {
      const { head, body } = toLineParts(entry.id, entry);
      const mark = entry.key === undefined ? undefined : markOf(entry as Fingerprint);
      flat.entries.push({ head, body, mark, isLink: lease !== undefined });
    }
  }
  for (const [name, text] of metadata) flat.notes.push([name, text ?? false]);
  return flat;
}

function addOutcome(flat: FlatCommit, { id }: Lease, outcome: Outcome): void {
  if (outcome.kind === 'again') flat.entries.push({ ...toLineParts(id, outcome), delayMs: finite(outcome.delayMs) });
  if (outcome.kind !== 'failed') return;
  const { request, failure, earlier } = outcome;
  const parts = toLineParts(id, { request: request.with({ attempt: 0 }), earlier });
  const code = failure.kind === 'page' ? failure.code : undefined;
  flat.failed.push(toScriptJson({ ...parts, code, failure: JSON.stringify(failure) } satisfies FailedRequest));
}
