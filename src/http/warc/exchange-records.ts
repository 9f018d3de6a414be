import { createReadStream, type WriteStream } from 'node:fs';
import type { Request } from '../../model/request.js';
import { hostOf, targetOf, withoutFragment } from '../../url/parts.js';
import { BLANK_LINE, Digest, type Fields, headOf, newRecordId } from './record.js';
import { publicBody, publicHeaders, publicUrl } from './secrets.js';

/** An answer as it came over the wire, but for the frames of its chunks. */
export interface WireAnswer {
  readonly status: number;
  readonly statusText: string;
  /** Names and values in turn. */
  readonly rawHeaders: readonly Buffer[];
  /** With its content codings. */
  readonly body: Buffer;
  /** The file that has the body instead. */
  readonly file?: WriteStream | undefined;
  /** False if the body was not read to its end. */
  readonly isClean: boolean;
}

/** A record to write: bytes, and the path of a file that has those of a large body. */
export type Pieces = readonly (Buffer | string)[];

const END = Buffer.from(BLANK_LINE);

export function recordOf(type: string, id: string, fields: Fields, block: Pieces, length: number): Pieces {
  const own: Fields = [
    ['WARC-Type', type],
    ['WARC-Record-ID', id],
    ['WARC-Date', new Date().toISOString()],
  ];
  return [headOf('WARC/1.1', [...own, ...fields, ['Content-Length', String(length)]]), ...block, END];
}

/** The request and the response record of one exchange, without the user's credentials. */
export async function recordsOf(request: Request, answer: WireAnswer) {
  const url = publicUrl(withoutFragment(request.url));
  const requestId = newRecordId();
  const asked = requestMessage(request, url);
  const requestFields: Fields = [
    ['WARC-Target-URI', url],
    ['WARC-Block-Digest', new Digest().add(asked).end()],
    ['Content-Type', 'application/http;msgtype=request'],
  ];

  const head = responseHead(answer);
  const body = answer.file === undefined ? answer.body : String(answer.file.path);
  const [block, payload] = [new Digest().add(head), new Digest()];
  let length = head.length;
  for await (const chunk of bytesOf([body])) {
    block.add(chunk);
    payload.add(chunk);
    length += chunk.length;
  }
  const payloadDigest = payload.end();
  const responseFields: Fields = [
    ['WARC-Target-URI', url],
    ['WARC-Concurrent-To', requestId],
    ['WARC-Block-Digest', block.end()],
    ['WARC-Payload-Digest', payloadDigest],
    ...(answer.isClean ? [] : [['WARC-Truncated', 'unspecified'] as const]),
    ['Content-Type', 'application/http;msgtype=response'],
  ];
  const records = [
    recordOf('request', requestId, requestFields, [asked], asked.length),
    recordOf('response', newRecordId(), responseFields, [head, body], length),
  ];
  return { records, payloadDigest };
}

export async function* bytesOf(pieces: Pieces): AsyncGenerator<Buffer> {
  for (const piece of pieces) yield* typeof piece === 'string' ? createReadStream(piece) : [piece];
}

/** With the headers that the connection adds, in its order. */
function requestMessage({ method, headers, body }: Request, url: string): Buffer {
  const { host = hostOf(url), connection = 'keep-alive', ...others } = headers;
  const sent = body === undefined ? Buffer.alloc(0) : publicBody(body);
  const fields = Object.entries({ host, connection, ...others });
  if (sent.length > 0 || /^(?:POST|PUT|PATCH)$/.test(method)) fields.push(['content-length', String(sent.length)]);
  return Buffer.concat([headOf(`${method} ${targetOf(url)} HTTP/1.1`, publicHeaders(fields)), sent]);
}

function responseHead({ status, statusText, rawHeaders }: WireAnswer): Buffer {
  const fields: [string, string][] = [];
  for (let at = 0; at < rawHeaders.length; at += 2) {
    const name = rawHeaders[at]!.toString('latin1');
    // The chunks are joined, so a reader must not look for their frames.
    fields.push([
      /^transfer-encoding$/i.test(name) ? `X-Crawler-${name}` : name,
      rawHeaders[at + 1]!.toString('latin1'),
    ]);
  }
  return headOf(`HTTP/1.1 ${status} ${statusText.replaceAll(/[^ -~]/g, '')}`, publicHeaders(fields));
}
