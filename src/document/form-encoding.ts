import { idOf } from '../url/fingerprint.js';
import { percentEncode } from '../url/resolve.js';

/**
 * A file to upload with a form.
 *
 * @example
 * page.submit('form', { photo: { filename: 'cat.jpg', content: await readFile('cat.jpg'), type: 'image/jpeg' } });
 */
export interface FormFile {
  filename: string;
  /** A string is sent as UTF-8. */
  content: Uint8Array | string;
  /** Default `application/octet-stream`. */
  type?: string | undefined;
}

export type Entry = readonly [name: string, value: string | FormFile];

export interface Encoded {
  readonly type: string;
  readonly body: Uint8Array;
}

const ESCAPED = ' !"#$%&\'()+,/:;<=>?@[\\]^`{|}~';

/** Forms are never sent in UTF-16. */
export function outputEncoding(encoding: string): string {
  return encoding.startsWith('utf-16') || encoding === 'replacement' ? 'utf-8' : encoding;
}

export function urlEncoded(entries: readonly Entry[], encoding: string): string {
  return entries.map(([name, value]) => `${escape(name, encoding)}=${escape(textOf(value), encoding)}`).join('&');
}

/** The body for a form's `enctype`. */
export function encodeEntries(entries: readonly Entry[], enctype: string | undefined, encoding: string): Encoded {
  if (enctype === 'multipart/form-data') return multipart(entries, encoding);
  if (enctype === 'text/plain') {
    const lines = entries.map(([name, value]) => `${name}=${textOf(value)}\r\n`);
    return { type: enctype, body: bytesOf(lines.join(''), encoding) };
  }
  return { type: 'application/x-www-form-urlencoded', body: Buffer.from(urlEncoded(entries, encoding)) };
}

function multipart(entries: readonly Entry[], encoding: string): Encoded {
  const parts = entries.map(([name, value]) => {
    const head = `Content-Disposition: form-data; name=${quoted(name)}`;
    if (typeof value === 'string') return bytesOf(`${head}\r\n\r\n${value}`, encoding);
    const type = /^[ -~]+$/.test(value.type ?? '') ? value.type : 'application/octet-stream';
    const fileHead = `${head}; filename=${quoted(value.filename)}\r\nContent-Type: ${type}\r\n\r\n`;
    return Buffer.concat([bytesOf(fileHead, encoding), Buffer.from(value.content)]);
  });
  // A random boundary would give the same submission a new fingerprint each time. No content holds its own hash.
  const boundary = `----FormBoundary${idOf(Buffer.concat(parts))}`;
  const framed = parts.flatMap((part) => [Buffer.from(`--${boundary}\r\n`), part, Buffer.from('\r\n')]);
  const body = Buffer.concat([...framed, Buffer.from(`--${boundary}--\r\n`)]);
  return { type: `multipart/form-data; boundary=${boundary}`, body };
}

function quoted(name: string): string {
  return `"${name.replaceAll(/["\r\n]/g, encodeURIComponent)}"`;
}

function textOf(value: string | FormFile): string {
  return typeof value === 'string' ? value : value.filename;
}

/** A character that the encoding lacks becomes a reference such as `&#128512;`, as it does in a browser. */
function escape(text: string, encoding: string): string {
  return percentEncode(text, encoding, ESCAPED, true);
}

function bytesOf(text: string, encoding: string): Buffer {
  if (encoding === 'utf-8') return Buffer.from(text);
  const binary = escape(text, encoding).replaceAll(/\+|%(..)/g, (_, hex = '20') =>
    String.fromCharCode(Number.parseInt(hex, 16)),
  );
  return Buffer.from(binary, 'latin1');
}
