import { Duplex, type Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { messageOf, usageError } from '../model/errors.js';
import type { Row, SinkDriver } from '../model/sink.js';
import { toJson } from '../model/to-json.js';
import { unlessAborted } from '../runtime/abort.js';

/** Makes a sink of any Writable. One that is not in object mode is given JSON Lines. */
export function writableDriver(stream: Writable): SinkDriver<unknown> {
  const isStandard = stream === process.stdout || stream === process.stderr;
  let signal: AbortSignal;
  let failure: Error | undefined;
  let onFailure: ((error: Error) => void) | undefined;

  function fail(error: Error): void {
    failure ??= error;
    onFailure?.(failure);
  }

  function writeAll(chunks: readonly unknown[]): Promise<void> {
    return new Promise((resolve, reject) => {
      onFailure = reject;
      if (failure !== undefined) return reject(failure);
      for (const chunk of chunks.slice(0, -1)) stream.write(chunk);
      stream.write(chunks.at(-1), (error) => (error ? reject(stream.errored ?? error) : resolve()));
    });
  }

  // An error before the crawl opens its sinks is kept for the first write.
  stream.on('error', fail);
  return {
    name: stream === process.stdout ? 'stdout' : 'stream',
    open(context) {
      signal = context.signal;
      if (failure !== undefined) throw failure;
      if (stream instanceof Duplex && '_transform' in stream && stream.readableFlowing === null) {
        throw usageError('A branch ends in a Transform that nothing reads. End it with a sink or a Writable.');
      }
    },
    async write(rows) {
      const refused: { row: Row<unknown>; message: string }[] = [];
      const chunks = stream.writableObjectMode
        ? rows.map(({ item }) => item)
        : [rows.map((row) => lineOf(row, refused)).join('')];
      await unlessAborted(writeAll(chunks), signal);
      return { refused };
    },
    async close() {
      if (isStandard && failure === undefined) stream.off('error', fail);
      if (isStandard) return;
      if (failure !== undefined) throw failure;
      if (signal.aborted && stream.writableLength > 0) return void stream.destroy();
      await finished(stream.end(), { readable: false });
    },
  };
}

function lineOf(row: Row<unknown>, refused: { row: Row<unknown>; message: string }[]): string {
  try {
    return typeof row.item === 'string' ? row.item : `${toJson(row.item)}\n`;
  } catch (error) {
    refused.push({ row, message: messageOf(error) });
    return '';
  }
}
