import { createHash, randomUUID } from 'node:crypto';
import { fingerprint } from '../../url/fingerprint.js';
import { publicBody, publicUrl } from './secrets.js';

export const CRLF = '\r\n';
/** Ends a head, and follows a record's block. */
export const BLANK_LINE = CRLF + CRLF;
const BASE32 = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ234567';

export type Fields = readonly (readonly [name: string, value: string])[];

/** The first line and the named fields that a WARC record and an HTTP message both start with. */
export interface Head {
  readonly line: string;
  readonly fields: Fields;
  /** Its length in bytes, with the blank line. */
  readonly length: number;
}

export const newRecordId = (): string => `<urn:uuid:${randomUUID()}>`;

/** Each character is one byte, as it was on the wire. */
export function headOf(line: string, fields: Fields): Buffer {
  return Buffer.from([line, ...fields.map(([name, value]) => `${name}: ${value}`)].join(CRLF) + BLANK_LINE, 'latin1');
}

/** `undefined` unless `bytes` start with a whole head. Some servers end their lines with a bare line feed. */
export function readHead(bytes: Buffer): Head | undefined {
  const end = /\r?\n\r?\n/.exec(bytes.toString('latin1', 0, 256 * 1024));
  if (end === null) return undefined;
  const [line = '', ...rest] = end.input
    .slice(0, end.index)
    .replaceAll(/\r?\n[ \t]+/g, ' ')
    .split(/\r?\n/);
  const fields = rest.flatMap((text) => {
    const colon = text.indexOf(':');
    return colon > 0 ? [[text.slice(0, colon), text.slice(colon + 1).replace(/^[ \t]+/, '')] as const] : [];
  });
  return { line, fields, length: end.index + end[0].length };
}

/** `name` is in lower case. */
export function fieldOf({ fields }: Head, name: string): string | undefined {
  return fields.find(([given]) => given.toLowerCase() === name)?.[1];
}

/** Gathers the SHA-1 of some bytes, and gives it as archives have always written it. */
export class Digest {
  readonly #hash = createHash('sha1');

  add(bytes: Buffer): this {
    this.#hash.update(bytes);
    return this;
  }

  end(): string {
    const digits = BigInt(`0x${this.#hash.digest('hex')}`)
      .toString(32)
      .padStart(32, '0');
    return `sha1:${digits.replaceAll(/./g, (digit) => BASE32[Number.parseInt(digit, 32)]!)}`;
  }
}

/** The same for a request and for its record, from which the secrets are gone. */
export function keyOf(method: string, url: string, body: Uint8Array | undefined): string {
  return fingerprint({ method, url: publicUrl(url), body: body && publicBody(body) }).id;
}
