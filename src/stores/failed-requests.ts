import type { Failure } from '../model/errors.js';
import type { Request } from '../model/request.js';
import { addCount } from '../model/stats.js';
import { decodeRequest, encodeRequest } from './request-codec.js';
import type { Contents, Table } from './storage.js';

type Stored = [failure: Failure, request: string];

export function keepFailed(table: Table, id: string, request: Request, failure: Failure): void {
  table.set(id, JSON.stringify([failure, encodeRequest(request)] satisfies Stored));
}

export function firstFailures(table: Table, max: number): Failure[] {
  const failures: Failure[] = [];
  for (const [, text] of table.entries()) if (failures.push((JSON.parse(text) as Stored)[0]) === max) break;
  return failures;
}

/** Hands each failed request to `queue`, with all its tries before it, and takes it off the counts. */
export function takeFailed({ failed, ledger }: Contents, queue: (id: string, request: Request) => void): void {
  for (const id of Array.from(failed.entries(), ([key]) => key)) {
    const [failure, request] = JSON.parse(failed.get(id)!) as Stored;
    failed.delete(id);
    for (const name of ['failed', `failed/${failure.code}`]) {
      addCount(ledger.counts, name, -1);
      if (ledger.counts[name]! <= 0) delete ledger.counts[name];
    }
    queue(id, decodeRequest(request).with({ attempt: 0 }));
  }
}
