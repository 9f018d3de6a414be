import { CrawlError, messageOf, type Row, type SinkContext } from '../src/index.js';

export interface Refusal {
  readonly row: Row;
  readonly message: string;
}

/** Encodes each row. One that `encode` throws for is refused, and costs no other. */
export function encodeEach<T>(rows: readonly Row[], encode: (row: Row) => T): { encoded: T[]; refused: Refusal[] } {
  const encoded: T[] = [];
  const refused: Refusal[] = [];
  for (const row of rows) {
    try {
      encoded.push(encode(row));
    } catch (error) {
      refused.push({ row, message: messageOf(error) });
    }
  }
  return { encoded, refused };
}

/** `value` as an object with fields, which is all that a table or a collection can take. */
export function fieldsOf(value: unknown): Record<string, unknown> {
  if (typeof value === 'object' && value !== null && !Array.isArray(value)) return value as Record<string, unknown>;
  throw new TypeError('the item is not an object with fields');
}

/** Wraps an error of the file system. One that already says what to do passes as it is. */
export function cannotWrite(name: string, error: unknown): CrawlError {
  if (error instanceof CrawlError) return error;
  const reason = messageOf(error);
  const advice = /ENOSPC|EDQUOT|disk is full/.test(reason) ? ' Free some space on its disk.' : '';
  return new CrawlError('output-failed', `cannot write to ${name}: ${reason}.${advice}`, { cause: error });
}

/** A failure to connect to each of a host's addresses has no message of its own. */
export function reasonOf(error: unknown): string {
  return (messageOf(error) || String((error as NodeJS.ErrnoException).code)).replace(/\.$/, '');
}

/** Wraps an error of a server's client, with advice for what it blames. */
export function serverFailure(name: string, cause: unknown, blamed: string | undefined, server: string): CrawlError {
  const failure = (code: string, advice: string): CrawlError =>
    new CrawlError(code, `cannot write to ${name}: ${reasonOf(cause)}.${advice}`, { cause });
  if (blamed === 'rights') return failure('output-denied', ' Check the user, the password and the rights.');
  if (blamed === 'outage') return failure('output-unreachable', ` Start ${server}, or check its address.`);
  return failure('output-failed', '');
}

export function cannotAppend(name: string, reason: string, cause?: unknown): CrawlError {
  const advice = 'Fix it, name another file, or pass --overwrite to replace it.';
  return new CrawlError('output-invalid', `cannot append to ${name}: ${reason}. ${advice}`, { cause });
}

export function hasContent(name: string, { durable }: SinkContext): CrawlError {
  const advice = 'Pass --append to add to it or --overwrite to replace it (in code: existing, append or overwrite).';
  const caution = durable ? ' If this job wrote it under another name, only --append keeps those rows.' : '';
  return new CrawlError('output-exists', `${name} already has content. ${advice}${caution}`);
}

export function wasChanged(name: string): CrawlError {
  return new CrawlError(
    'output-changed',
    `${name} was changed, replaced or removed since this job last wrote to it, so it is left as it is. ` +
      'Put it back, or pass --append to add the remaining rows to what is there now.',
  );
}
