import type { Request } from './request.js';

/** Names are in lower case. Repeated lines are joined with ", ", except `set-cookie`, which is always a list. */
export type ResponseHeaders = Readonly<Record<string, string | undefined>> & {
  readonly 'set-cookie'?: readonly string[];
};

/** One JSON answer that a rendered page's scripts fetched. */
export interface FetchedJson<T = unknown> {
  url: string;
  method: string;
  status: number;
  data: T;
}

export interface ResponseFields {
  /** The request that this answers: after redirects, the last one. */
  request: Request;
  status?: number | undefined;
  headers?: Readonly<Record<string, string | readonly string[] | undefined>> | undefined;
  body?: Uint8Array | string | undefined;
  /** Defaults to the request's URL. Credentials in it are never kept. */
  url?: string | undefined;
  fetchedAt?: Date | undefined;
  /** Time on the wire. */
  elapsedMs?: number | undefined;
  /** The URLs that redirected here, first to last. */
  redirects?: readonly string[] | undefined;
  /** Set when the body's charset is known for sure, whatever it or its headers say: a rendered page is UTF-8. */
  encoding?: string | undefined;
  /** What the scripts of a rendered page fetched. */
  fetchedJson?: readonly FetchedJson[] | undefined;
}

const NONE: readonly never[] = [];

/**
 * A whole answer, with its content codings undone. A middleware may make one of its own.
 *
 * @example
 * const offline: Middleware = async (request) =>
 *   new Response({ request, headers: { 'content-type': 'text/html' }, body: '<title>Hello</title>' });
 */
export class Response {
  readonly request: Request;
  readonly url: string;
  readonly status: number;
  readonly headers: ResponseHeaders;
  // Only declared, so that a subclass can unpack it on demand.
  declare readonly body: Buffer;
  readonly fetchedAt: Date;
  readonly elapsedMs: number;
  readonly redirects: readonly string[];
  readonly encoding: string | undefined;
  readonly fetchedJson: readonly FetchedJson[];

  constructor(fields: ResponseFields) {
    const { body = '' } = fields;
    this.request = fields.request;
    this.url = withoutCredentials(fields.url ?? fields.request.url);
    this.status = fields.status ?? 200;
    this.headers = (fields.headers ?? {}) as ResponseHeaders;
    this.body = typeof body === 'string' ? Buffer.from(body) : asBuffer(body);
    this.fetchedAt = fields.fetchedAt ?? new Date();
    this.elapsedMs = fields.elapsedMs ?? 0;
    this.redirects = fields.redirects ?? NONE;
    this.fetchedJson = fields.fetchedJson ?? NONE;
    this.encoding = typeof body === 'string' && body !== '' ? 'utf-8' : fields.encoding;
  }

  /** Whether the status is 2xx. */
  get ok(): boolean {
    return this.status >= 200 && this.status < 300;
  }

  /** A copy with some fields changed. */
  with(changes: Partial<ResponseFields>): Response {
    return new Response(Object.assign({}, this, changes));
  }
}

/** The same bytes as a Buffer, without a copy. */
export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

/** A serialised URL without its `user:password@`. */
export function withoutCredentials(url: string): string {
  return url.includes('@') ? url.replace(/^([a-z]+:\/\/)[^/]*@/, '$1') : url;
}
