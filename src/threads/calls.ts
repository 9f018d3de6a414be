// The main thread's side of each task of a page thread.
import { contentFrom } from '../document/content.js';
import { lengthOf, likelyLength, type PackedBody, unpackHere } from '../http/packed-response.js';
import type { Counts } from '../model/stats.js';
import { asBuffer, type Response } from '../model/response.js';
import type { PageOutput } from '../page/spider-output.js';
import type { Fetched, Parsed } from '../page/steps.js';
import { restoreBuffers } from './crossing.js';
import { bytesOf, headMessage, pageMessage } from './messages.js';
import type { Pool } from './pool.js';

const NO_BYTES = Buffer.alloc(0);

/** Unpacks a body in a thread, if one has time for it. */
export function unpackAnywhere(pool: Pool, body: PackedBody): Buffer | Promise<Buffer> {
  const { bytes, codings, maxBytes } = body;
  const weight = likelyLength(body);
  if (!pool.wants(weight)) return unpackHere(body);
  return pool.run({ name: 'unpack', bytes, argument: { codings, maxBytes }, weight }, asBuffer);
}

/** `undefined` if the `unpack` step refuses the page. */
export function parseInThread(
  pool: Pool,
  given: Response,
): Promise<{ response: Response; parsed: Parsed } | undefined> {
  const task = { name: 'parse', bytes: bytesOf(given), argument: headMessage(given), weight: lengthOf(given) } as const;
  return pool.run(task, (result) => {
    if (result === undefined) return undefined;
    const response = result.body === undefined ? given : given.with({ body: result.body });
    return { response, parsed: { content: contentFrom(result.facts, response.body), tree: result.tree } };
  });
}

/** `undefined` if the `unpack` step refuses the page. */
export function readInThread(
  pool: Pool,
  fetched: Fetched,
): Promise<(PageOutput & { counts: Counts; bodyLength: number }) | undefined> {
  const { response } = fetched;
  const [bytes, weight] = response === undefined ? [NO_BYTES, 0] : [bytesOf(response), lengthOf(response)];
  return pool.run({ name: 'read', bytes, argument: pageMessage(fetched), weight }, (output, links) => {
    if (output?.hasBuffers) restoreBuffers(output.items);
    return output && Object.assign(output, { links: links.read(output.links) });
  });
}
