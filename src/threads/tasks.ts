// The work of a page thread: the steps of src/page, between messages.
import { transferablesOf } from '../document/build.js';
import { packedBodyOf } from '../http/packed-response.js';
import { unpack as unpackBody } from '../http/unpack.js';
import { messageOf } from '../model/errors.js';
import { allocationFor } from '../model/memory.js';
import { NEEDS_STATE } from '../model/state.js';
import type { Counts } from '../model/stats.js';
import type { PageOutput } from '../page/spider-output.js';
import { decode, type PageScope, parse, readPage, type Steps, unpack } from '../page/steps.js';
import { checkCanCross } from './crossing.js';
import { LinkWriter } from './link-channel.js';
import { fetchedIn, type OutputMessage, responseIn, type TaskName, type Tasks } from './messages.js';

/** Makes a task's result at the moment that it is sent, and adds the buffers that can move with it to `transfer`. */
export type Result<Name extends TaskName = TaskName> = (transfer: ArrayBuffer[]) => Tasks[Name]['result'];

type Runners = {
  [Name in TaskName]: (bytes: Buffer, argument: Tasks[Name]['argument']) => Steps<Result<Name> | Promise<Result<Name>>>;
};

/** `scope.scraper` is needed only for `read`. */
export function taskRunners(scope: Omit<PageScope, 'counts'>): Runners {
  const links = new LinkWriter();
  return {
    *unpack(bytes, { codings, maxBytes }) {
      const body = unpackBody(bytes, codings, maxBytes);
      yield;
      return (transfer) => moved(body, bytes, transfer);
    },

    *parse(bytes, message) {
      const response = responseIn(message, bytes);
      if (!unpack(response)) return () => undefined;
      yield;
      const content = decode(response, scope.settings);
      const tree = parse(response, content);
      const { kind, syntax, encoding } = content;
      return (transfer) => {
        if (tree !== undefined) transfer.push(...transferablesOf(tree));
        const body = packedBodyOf(response) && moved(response.body, bytes, transfer);
        return { body, facts: { kind, syntax, encoding }, tree };
      };
    },

    *read(bytes, message) {
      const fetched = fetchedIn(message, bytes);
      yield;
      const counts: Counts = {};
      const resultOf = (output: PageOutput | undefined): Result<'read'> => {
        const bodyLength = (output && fetched.response?.body.length) ?? 0;
        return () => output && outputMessage(output, links, counts, bodyLength);
      };
      const state = (): never => {
        counts[NEEDS_STATE] = 1;
        throw new Error('The state is on the main thread, where this callback now starts again.');
      };
      const output = yield* readPage(fetched, { ...scope, counts, state });
      return output instanceof Promise ? output.then(resultOf) : resultOf(output);
    },
  };
}

function outputMessage(output: PageOutput, links: LinkWriter, counts: Counts, bodyLength: number): OutputMessage {
  let { items, thrown } = output;
  let hasBuffers = false;
  try {
    hasBuffers = checkCanCross(items);
  } catch (error) {
    [items, thrown] = [[], { error }];
  }
  const { places, failures, directive, base, evidence, blocked, bytes } = output;
  return {
    items,
    places,
    links: links.write(output.links),
    failures,
    directive: directive && { kind: directive.kind, reason: directive.reason },
    thrown: thrown && { error: plainError(thrown.error) },
    base,
    evidence,
    blocked,
    bytes,
    counts,
    bodyLength,
    hasBuffers,
  };
}

/** What was thrown may hold anything. Its message and its stack can always cross. */
function plainError(error: unknown): Error {
  return Object.assign(new Error(messageOf(error)), { stack: (error as Error | undefined)?.stack });
}

/** A Buffer may be a view of Node's pool, of the batch or of something much larger, and would take all of that along. */
function moved(body: Buffer, batch: Buffer, transfer: ArrayBuffer[]): Uint8Array {
  const isOwn =
    body.buffer !== batch.buffer &&
    body.length > Buffer.poolSize &&
    body.buffer.byteLength <= allocationFor(body.length * 1.1);
  const own = isOwn ? body : new Uint8Array(body);
  transfer.push(own.buffer as ArrayBuffer);
  return own;
}
