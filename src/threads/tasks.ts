import { buildTree, type Syntax, transferablesOf } from '../document/build.js';
import { unpack } from '../http/unpack.js';
import { toPageError } from '../model/errors.js';

/** The work that may run on any thread: pure functions of some bytes and a few plain values. */
const TASKS = {
  unpack: (bytes: Buffer, codings: string, maxBytes: number) => unpack(bytes, codings, maxBytes),
  build: (bytes: Buffer, encoding: string, syntax: Syntax) => buildTree(bytes, encoding, syntax),
};

export type TaskName = keyof typeof TASKS;
export type ArgumentsOf<Name extends TaskName> =
  Parameters<(typeof TASKS)[Name]> extends [Buffer, ...infer Rest] ? Rest : never;
export type ResultOf<Name extends TaskName> = ReturnType<(typeof TASKS)[Name]>;

/** Jobs on their way to a thread. Their bytes lie end to end in one buffer, which is transferred. */
export interface Batch {
  bytes: ArrayBuffer;
  jobs: [name: TaskName, length: number, ...args: unknown[]][];
}

export type Answer = { value: unknown } | { code: string; message: string; retryInMs: number | undefined };

/** The batch's buffer goes back for reuse. Left to the collector, tens of megabytes of them would pile up. */
export interface Reply {
  answers: Answer[];
  bytes: ArrayBuffer;
}

export function runTask(name: TaskName, bytes: Buffer, args: readonly unknown[]): unknown {
  return (TASKS[name] as (bytes: Buffer, ...args: unknown[]) => unknown)(bytes, ...args);
}

/** Runs a batch, and says which buffers of the answers can be transferred. */
export function runBatch({ bytes, jobs }: Batch): [reply: Reply, transfer: ArrayBuffer[]] {
  const transfer = [bytes];
  let offset = 0;
  const answers = jobs.map(([name, length, ...args]): Answer => {
    offset += length;
    try {
      const value = runTask(name, Buffer.from(bytes, offset - length, length), args);
      if (name === 'build') {
        transfer.push(...transferablesOf(value as ResultOf<'build'>));
        return { value };
      }
      const own = withOwnBuffer(value as Buffer, bytes);
      transfer.push(own.buffer as ArrayBuffer);
      return { value: own };
    } catch (error) {
      const { code, message, retryInMs } = toPageError(error, 'unreadable');
      return { code, message, retryInMs };
    }
  });
  return [{ answers, bytes }, transfer];
}

/** A Buffer may be a view of Node's pool, of the batch or of something much larger, and would take all of that along. */
function withOwnBuffer(body: Buffer, batch: ArrayBuffer): Uint8Array {
  const isOwn = body.buffer !== batch && body.length > Buffer.poolSize && body.buffer.byteLength < body.length * 1.1;
  return isOwn ? body : new Uint8Array(body);
}
