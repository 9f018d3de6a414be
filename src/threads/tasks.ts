import { buildTree, type Syntax, transferablesOf } from '../document/build.js';
import { unpack } from '../http/unpack.js';
import { toPageError } from '../model/errors.js';

/** The work that may run on any thread: pure functions of some bytes and a few plain values. */
export const TASKS = {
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

export function runTask(name: TaskName, bytes: Buffer, args: readonly unknown[]): unknown {
  return (TASKS[name] as (bytes: Buffer, ...args: unknown[]) => unknown)(bytes, ...args);
}

/** Runs a batch, and says which buffers of the answers can be transferred. */
export function runBatch({ bytes, jobs }: Batch): [answers: Answer[], transfer: ArrayBuffer[]] {
  const transfer: ArrayBuffer[] = [];
  let offset = 0;
  const answers = jobs.map(([name, length, ...args]): Answer => {
    offset += length;
    try {
      const value = runTask(name, Buffer.from(bytes, offset - length, length), args);
      if (name === 'build') {
        transfer.push(...transferablesOf(value as ResultOf<'build'>));
        return { value };
      }
      // A Buffer may be a view of a pool or of the batch, and would take all of that along.
      const own = new Uint8Array(value as Buffer);
      transfer.push(own.buffer);
      return { value: own };
    } catch (error) {
      const { code, message, retryInMs } = toPageError(error, 'unreadable');
      return { code, message, retryInMs };
    }
  });
  return [answers, transfer];
}
