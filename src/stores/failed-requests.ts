import type { Failure } from '../model/errors.js';
import { addCount, type Counts } from '../model/stats.js';
import { decodeRequest, encodeRequest, type StoredRequest } from './request-codec.js';
import type { JobContents, Table } from './storage.js';

type Stored = [failure: Failure, request: string];

export function keepFailed(table: Table, id: string, failed: StoredRequest & { failure: Failure }): void {
  table.set(id, JSON.stringify([failed.failure, encodeRequest(failed)] satisfies Stored));
}

export function failureIn(stored: string): Failure {
  return (JSON.parse(stored) as Stored)[0];
}

/** Hands each failed request to `queue`, with all its tries before it, and takes failed pages off the counts. */
export function takeFailed({ failed, header }: JobContents, queue: (id: string, stored: StoredRequest) => void): void {
  for (const id of Array.from(failed.entries(), ([key]) => key)) {
    const [failure, text] = JSON.parse(failed.get(id)!) as Stored;
    failed.delete(id);
    if (failure.kind === 'page') uncount(header.counts, failure);
    const { request, earlier } = decodeRequest(text);
    queue(id, { request: request.with({ attempt: 0 }), earlier });
  }
}

function uncount(counts: Counts, { code }: Failure): void {
  for (const name of ['failed', `failed/${code}`]) {
    addCount(counts, name, -1);
    if (counts[name]! <= 0) delete counts[name];
  }
}
