// What the main thread and a page thread say to each other.
import type { TreeData } from '../document/build.js';
import type { ContentFacts } from '../document/content.js';
import { PackedResponse, packedBodyOf } from '../http/packed-response.js';
import { PageError } from '../model/errors.js';
import type { Logger } from '../model/logger.js';
import { Request, type RequestFields } from '../model/request.js';
import { Response, type ResponseFields } from '../model/response.js';
import type { Counts } from '../model/stats.js';
import type { PageOutput } from '../page/spider-output.js';
import type { Fetched, PageSettings } from '../page/steps.js';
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
  /** Shared memory, by {@link RUNNING} and {@link HEARTBEAT}. */
  readonly activity: Int32Array;
}

/** The id of the job whose synchronous part is running, or 0. */
export const RUNNING = 0;
/** Counts up for as long as the thread's event loop turns. */
export const HEARTBEAT = 1;

/** Each task's argument besides the bytes, and its result. `undefined` is a page that the `unpack` step refused. */
export interface Tasks {
  unpack: { argument: { codings: string; maxBytes: number }; result: Uint8Array };
  parse: {
    argument: ResponseMessage;
    /** `body` comes back only if it went packed. */
    result: { body: Uint8Array | undefined; facts: ContentFacts; tree: TreeData | undefined } | undefined;
  };
  read: { argument: PageMessage; result: OutputMessage | undefined };
}

export type TaskName = keyof Tasks;

/** Jobs on their way to a thread. Their bytes lie end to end in one buffer, which is transferred. */
export interface Batch {
  readonly bytes: ArrayBuffer;
  readonly jobs: [id: number, name: TaskName, length: number, argument: unknown][];
}

export type Answer = [id: number, value: unknown] | [id: number, value: undefined, error: ErrorMessage];

export type Reply =
  | { readonly kind: 'ready' }
  | { readonly kind: 'unusable'; readonly message: string }
  | { readonly kind: 'log'; readonly to: keyof Logger | 'stdout' | 'stderr'; readonly text: string }
  /** A batch has been started, and these of its jobs are done. Its buffer comes back, to be used again. */
  | { readonly kind: 'batch'; readonly answers: Answer[]; readonly bytes: ArrayBuffer }
  /** Jobs that took longer than their batch. */
  | { readonly kind: 'late'; readonly answers: Answer[] };

export interface ErrorMessage {
  readonly code: string;
  readonly message: string;
}

export interface ResponseMessage extends Omit<ResponseFields, 'request' | 'body' | 'fetchedAt'> {
  readonly request: RequestFields;
  readonly fetchedAtMs?: number;
  /** Set if the bytes are packed. */
  readonly packed?: { readonly codings: string; readonly maxBytes: number } | undefined;
}

export interface PageMessage {
  readonly request: RequestFields;
  readonly response: ResponseMessage | undefined;
  readonly error: ErrorMessage | undefined;
}

export interface OutputMessage extends Omit<PageOutput, 'links'> {
  readonly links: LinksMessage;
  readonly counts: Counts;
  readonly bodyLength: number;
  /** Whether an item holds bytes, which arrive as plain Uint8Arrays. */
  readonly hasBuffers: boolean;
}

/** See link-channel.ts. */
export interface LinksMessage {
  readonly startsOver: boolean;
  readonly newUrls: string[];
  readonly groups: [template: RequestFields, urls: number[]][];
}

const PLAIN_REQUEST = new Request({ url: '' });

/** Only the fields that are set, since each one that crosses has its price. */
export function requestMessage(request: Request): RequestFields {
  const fields: Record<string, unknown> = {};
  for (const key in request) {
    const name = key as keyof RequestFields;
    if (request[name] !== PLAIN_REQUEST[name]) fields[name] = request[name];
  }
  return fields as unknown as RequestFields;
}

/** The bytes that go with a response's message. */
export function bytesOf(response: Response): Buffer {
  return packedBodyOf(response)?.bytes ?? response.body;
}

/** As much of a response as parsing needs. */
export function headMessage(response: Response): ResponseMessage {
  const { url, headers, encoding } = response;
  const packed = packedBodyOf(response);
  return {
    request: { url },
    headers: { 'content-type': headers['content-type'], refresh: headers.refresh },
    encoding,
    packed: packed && { codings: packed.codings, maxBytes: packed.maxBytes },
  };
}

export function pageMessage({ request, response, error }: Fetched): PageMessage {
  return {
    request: requestMessage(request),
    error: error && { code: error.code, message: error.message },
    response: response && {
      ...headMessage(response),
      request: requestMessage(response.request),
      url: response.url,
      status: response.status,
      headers: response.headers,
      fetchedAtMs: response.fetchedAt.getTime(),
      elapsedMs: response.elapsedMs,
      redirects: response.redirects.length > 0 ? response.redirects : undefined,
      fetchedJson: response.fetchedJson.length > 0 ? response.fetchedJson : undefined,
    },
  };
}

export function responseIn(message: ResponseMessage, bytes: Buffer): Response {
  const fields = { ...message, request: new Request(message.request), fetchedAt: new Date(message.fetchedAtMs ?? 0) };
  if (message.packed !== undefined) return new PackedResponse(fields, { ...message.packed, bytes });
  return new Response({ ...fields, body: bytes });
}

export function fetchedIn(message: PageMessage, bytes: Buffer): Fetched {
  const response = message.response && responseIn(message.response, bytes);
  const error = message.error && new PageError(message.error.code, message.error.message, { response });
  return { request: new Request(message.request), response, error };
}
