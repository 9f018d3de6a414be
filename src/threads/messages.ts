// What the main thread and a page thread say to each other.
import type { TreeData } from '../document/build.js';
import type { ContentFacts } from '../document/content.js';
import { PackedResponse, packedBodyOf } from '../http/packed-response.js';
import { PageError } from '../model/errors.js';
import type { Logger } from '../model/logger.js';
import { Request } from '../model/request.js';
import { Response, type ResponseFields } from '../model/response.js';
import type { Counts } from '../model/stats.js';
import type { PageOutput } from '../page/spider-output.js';
import type { Fetched, PageSettings } from '../page/steps.js';
import { decodeRequest, encodeRequest } from '../stores/request-codec.js';
import type { Spider } from '../spider/spider.js';

/** Where a thread finds the spider. */
export interface SpiderModule {
  readonly url: string;
  /** See {@link outlineOf}. */
  outline: string;
}

/** Enough of a spider to notice that a module exports a different one. */
export function outlineOf({ name, parse, callbacks = {}, rules = [] }: Spider<unknown>): string {
  return JSON.stringify([name, parse !== undefined, Object.keys(callbacks), rules.length]);
}

/** What a thread is started with. */
export interface ThreadSetup {
  readonly settings: PageSettings;
  /** Set if the thread runs callbacks. */
  readonly spider: SpiderModule | undefined;
  readonly callbackTimeoutMs: number;
  /** Shared memory, by {@link RUNNING}, {@link HEARTBEAT} and {@link FINISHED}. */
  readonly activity: Int32Array;
}

/** The id of the job whose synchronous part is running, or 0. */
export const RUNNING = 0;
/** Counts up for as long as the thread's event loop turns. */
export const HEARTBEAT = 1;
/** The id of the last job that it has finished. Ids count up, so this shows its backlog sooner than its replies do. */
export const FINISHED = 2;

/** Each task's argument besides the bytes, and its result. `undefined` is a page that the `unpack` step refused. */
export interface Tasks {
  unpack: { argument: { codings: string; maxBytes: number }; result: Uint8Array };
  parse: {
    argument: HeadMessage;
    /** `body` comes back only if it went packed. */
    result: { body: Uint8Array | undefined; facts: ContentFacts; tree: TreeData | undefined } | undefined;
  };
  read: { argument: PageMessage; result: OutputMessage | undefined };
}

export type TaskName = keyof Tasks;

/** Jobs on their way to a thread. Their bytes lie end to end in one buffer, which is transferred. */
export interface Batch {
  readonly bytes: ArrayBuffer;
  /** The size of their pages, unpacked. */
  readonly weight: number;
  readonly jobs: [id: number, name: TaskName, length: number, argument: unknown][];
}

export type Answer = [id: number, value: unknown] | [id: number, value: undefined, error: ErrorMessage];

export type Reply =
  | { readonly kind: 'ready' }
  | { readonly kind: 'unusable'; readonly message: string }
  | { readonly kind: 'log'; readonly to: keyof Logger | 'stdout' | 'stderr'; readonly text: string }
  /** A batch has been started, and these of its jobs are done. Its buffer comes back, to be used again. */
  | { readonly kind: 'batch'; readonly answers: Answer[]; readonly bytes: ArrayBuffer; readonly tookMs: number }
  /** Jobs that took longer than their batch. */
  | { readonly kind: 'late'; readonly answers: Answer[] };

export interface ErrorMessage {
  readonly code: string;
  readonly message: string;
}

// These two go with every page. A list of texts and numbers crosses several times as fast as an object does.

/** As much of a response as parsing needs. `codings` is set if the bytes are packed. */
export type HeadMessage = [
  url: string,
  contentType: string | undefined,
  refresh: string | undefined,
  encoding: string | undefined,
  codings: string | undefined,
  maxBytes: number | undefined,
];

export type PageMessage = [request: string, error: ErrorMessage | undefined, head?: HeadMessage, rest?: RestMessage];

/** The request as it was last sent, and the JSON of a {@link RestOfResponse}. */
type RestMessage = [request: string, fields: string];

type RestOfResponse = [
  status: number,
  headers: Response['headers'],
  fetchedAtMs: number,
  elapsedMs: number,
  redirects: Response['redirects'],
  fetchedJson: Response['fetchedJson'],
];

export interface OutputMessage extends Omit<PageOutput, 'links'> {
  readonly links: LinksMessage;
  readonly counts: Counts;
  readonly bodyLength: number;
  /** Whether an item holds bytes, which arrive as plain Uint8Arrays. */
  readonly hasBuffers: boolean;
}

/** See link-channel.ts. */
export type UrlsMessage = (string | number)[];
export type LinksMessage = [template: string, urls: UrlsMessage][];

/** The bytes that go with a response's message. */
export function bytesOf(response: Response): Buffer {
  return packedBodyOf(response)?.bytes ?? response.body;
}

export function headMessage(response: Response): HeadMessage {
  const { url, headers, encoding } = response;
  const packed = packedBodyOf(response);
  return [url, headers['content-type'], headers.refresh, encoding, packed?.codings, packed?.maxBytes];
}

export function pageMessage({ request, response, error }: Fetched): PageMessage {
  const failure = error && { code: error.code, message: error.message };
  if (response === undefined) return [encodeRequest({ request }), failure];
  const { status, headers, fetchedAt, elapsedMs, redirects, fetchedJson } = response;
  const last = encodeRequest({ request: response.request });
  const rest: RestOfResponse = [status, headers, fetchedAt.getTime(), elapsedMs, redirects, fetchedJson];
  return [encodeRequest({ request }), failure, headMessage(response), [last, JSON.stringify(rest)]];
}

export function responseIn(head: HeadMessage, bytes: Buffer, rest?: RestMessage): Response {
  const [url, contentType, refresh, encoding, codings, maxBytes] = head;
  const fields: ResponseFields =
    rest === undefined
      ? { request: new Request({ url }), headers: { 'content-type': contentType, refresh } }
      : fieldsIn(rest);
  fields.url = url;
  fields.encoding = encoding;
  if (codings !== undefined) return new PackedResponse(fields, { bytes, codings, maxBytes: maxBytes! });
  fields.body = bytes;
  return new Response(fields);
}

function fieldsIn([request, fields]: RestMessage): ResponseFields {
  const [status, headers, at, elapsedMs, redirects, fetchedJson] = JSON.parse(fields) as RestOfResponse;
  return {
    request: decodeRequest(request).request,
    status,
    headers,
    fetchedAt: new Date(at),
    elapsedMs,
    redirects,
    fetchedJson,
  };
}

/** A callback may keep a body, and the batch's buffer is used again, so one that is not packed is copied. */
export function fetchedIn([request, failure, head, rest]: PageMessage, bytes: Buffer): Fetched {
  const response = head && responseIn(head, head[4] === undefined ? Buffer.from(bytes) : bytes, rest);
  const error = failure && new PageError(failure.code, failure.message, { response });
  return { request: decodeRequest(request).request, response, error };
}
