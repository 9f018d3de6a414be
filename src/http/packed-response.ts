import { PageError } from '../model/errors.js';
import { Response, type ResponseFields } from '../model/response.js';
import type { Allowance, FetchContext } from './context.js';
import { unpack } from './unpack.js';

/** A body as it came over the wire. */
export interface PackedBody {
  readonly bytes: Buffer;
  readonly codings: string;
  /** The most that it may unpack to. */
  readonly maxBytes: number;
}

/**
 * A page whose body has not been unpacked, so that a thread can unpack and read it in one trip. Code that asks for
 * `body` all the same gets it, unpacked on the spot.
 */
export class PackedResponse extends Response {
  readonly packed: PackedBody;
  #body: Buffer | undefined;

  constructor(fields: Omit<ResponseFields, 'body'>, packed: PackedBody) {
    super(fields);
    this.packed = packed;
  }

  static {
    Object.defineProperty(this.prototype, 'body', {
      get(this: PackedResponse): Buffer {
        return (this.#body ??= unpackHere(this.packed));
      },
      // Takes the empty body that Response's constructor sets.
      set() {},
    });
  }

  /** A guess, until it has been unpacked. */
  get length(): number {
    return this.#body?.length ?? likelyLength(this.packed);
  }

  /** Unpacks it now. False if it is damaged, or proves larger than the memory that was set aside for it. */
  tryToUnpack(): boolean {
    const { packed } = this;
    try {
      this.#body ??= unpackHere({ ...packed, maxBytes: Math.min(packed.maxBytes, expectedLimit(packed)) });
      return true;
    } catch {
      return false;
    }
  }

  override with(changes: Partial<ResponseFields>): Response {
    return super.with({ ...changes, body: changes.body ?? this.body });
  }
}

/** Any body may unpack to this much without asking for the memory. */
export const SMALL_BODY_BYTES = 2 ** 20;

/** The length of a response's body, which is a guess if it is still packed. */
export function lengthOf(response: Response): number {
  return response instanceof PackedResponse ? response.length : response.body.length;
}

/** A response that is surely unpacked, and so has been held to the limits. */
export async function unpacked(response: Response, context: FetchContext): Promise<Response> {
  return response instanceof PackedResponse
    ? response.with({ body: await unpackPage(response.packed, context) })
    : response;
}

/** Unpacks a page. One that proves large waits for room in the crawl's memory. */
export async function unpackPage(body: PackedBody, context: FetchContext): Promise<Buffer> {
  const { unpack: undo = unpackHere } = context;
  let allowance: Allowance | undefined;
  try {
    for (let maxBytes = expectedLimit(body); ; maxBytes = body.maxBytes) {
      if (maxBytes > SMALL_BODY_BYTES) await (allowance ??= context.allowance?.())?.reserve(maxBytes);
      try {
        return await undo({ ...body, maxBytes: Math.min(maxBytes, body.maxBytes) });
      } catch (error) {
        if (maxBytes >= body.maxBytes || !(error instanceof PageError && error.code === 'body-too-large')) throw error;
      }
    }
  } finally {
    allowance?.release();
  }
}

function expectedLimit(body: PackedBody): number {
  return Math.max(SMALL_BODY_BYTES, likelyLength(body));
}

export function unpackHere({ bytes, codings, maxBytes }: PackedBody): Buffer {
  return unpack(bytes, codings, maxBytes);
}

export function packedBodyOf(response: Response): PackedBody | undefined {
  return response instanceof PackedResponse ? response.packed : undefined;
}

/** What a body is likely to unpack to. Only gzip says, in its last four bytes, and it may lie. */
export function likelyLength({ bytes, codings, maxBytes }: PackedBody): number {
  const stated = codings === 'gzip' && bytes.length > 4 ? bytes.readUInt32LE(bytes.length - 4) : 0;
  return Math.min(maxBytes, stated >= bytes.length / 2 ? stated : 8 * bytes.length);
}
