import type { ArchiveFile, WarcRecord } from './archive-file.js';
import { fieldOf, keyOf, readHead } from './record.js';

/** A response in an archive. */
export interface Capture {
  /** That of the request that it answers. */
  readonly key: string;
  readonly status: number;
  readonly record: WarcRecord;
}

/**
 * The responses of an archive, each paired with the request beside it: writers differ in which comes first.
 * `onRecord` sees records of every type.
 */
export async function* capturesIn(file: ArchiveFile, onRecord?: (record: WarcRecord) => void): AsyncGenerator<Capture> {
  let last: WarcRecord | undefined;
  for await (const record of file.records()) {
    onRecord?.(record);
    if (!['request', 'response', 'revisit'].includes(typeOf(record))) continue;
    if (last === undefined) last = record;
    else if (urlOf(last) === urlOf(record) && isRequest(last) !== isRequest(record)) {
      yield* isRequest(last) ? captureOf(record, last) : captureOf(last, record);
      last = undefined;
    } else {
      yield* captureOf(last);
      last = record;
    }
  }
  if (last !== undefined) yield* captureOf(last);
}

export const typeOf = ({ head }: WarcRecord): string => fieldOf(head, 'warc-type') ?? '';

const isRequest = (record: WarcRecord): boolean => typeOf(record) === 'request';

/** wget puts it in angle brackets, as the examples of WARC 1.0 did. */
function urlOf({ head }: WarcRecord): string {
  return Buffer.from(fieldOf(head, 'warc-target-uri') ?? '', 'latin1')
    .toString()
    .replace(/^<(.*)>$/, '$1');
}

export function statusIn(line: string): number {
  return Number(/^HTTP\/[\d.]+ +(\d{3})/.exec(line)?.[1]);
}

function captureOf(record: WarcRecord, request?: WarcRecord): Capture[] {
  const status = statusIn(record.block.toString('latin1', 0, 32));
  const url = URL.parse(urlOf(record));
  if (typeOf(record) !== 'response' || url === null || Number.isNaN(status)) return [];
  const asked = request && readHead(request.block);
  const key = keyOf(asked?.line.split(' ', 1)[0] ?? 'GET', url.href, asked && request.block.subarray(asked.length));
  return [{ key, status, record }];
}
