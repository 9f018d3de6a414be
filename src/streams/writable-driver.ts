import { Duplex, type Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { messageOf, usageError, usedUp } from '../model/errors.js';
import type { Row, SinkDriver } from '../model/sink.js';
import { toJson } from '../model/to-json.js';
import { unlessAborted } from '../engine/abort.js';

type Refused = { row: Row<unknown>; message: string }[];

/**
 * The driver that writes to any Writable. One that is not in object mode gets text and bytes as they are, and other
 * items as JSON Lines.
 *
 * @example
 * const socketSink = defineSink({ ...writableDriver(socket), name: 'collector' });
 */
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
  if (!isStandard) stream.on('error', fail);
  return {
    name: stream === process.stdout ? 'stdout' : 'stream',
    check() {
      if (failure !== undefined) throw failure;
      if (stream.writableEnded || stream.destroyed) throw usedUp('A Writable among the sinks');
      if (stream instanceof Duplex && '_transform' in stream && stream.readableFlowing === null) {
        throw usageError('A branch ends in a Transform that nothing reads. End it with a sink or a Writable.');
      }
    },
    open(context) {
      signal = context.signal;
      // Any number of crawls may share a standard stream.
      if (isStandard)
        stream.setMaxListeners(stream.getMaxListeners() && stream.getMaxListeners() + 1).on('error', fail);
      else stream.once('close', () => onFailure?.(new Error('it was closed in the middle of a write')));
    },
    async write(rows) {
      const refused: Refused = [];
      const chunks = stream.writableObjectMode ? rows.map(({ item }) => item) : chunksOf(rows, refused);
      await unlessAborted(writeAll(chunks), signal);
      return { refused };
    },
    async close() {
      if (isStandard && failure === undefined) stream.off('error', fail);
      if (isStandard) return void stream.setMaxListeners(Math.max(0, stream.getMaxListeners() - 1));
      if (failure !== undefined) throw failure;
      if (signal.aborted && stream.writableLength > 0) return void stream.destroy();
      const ending = finished(stream.end(), { readable: false });
      // What it has taken is flushed even in a teardown, but a teardown ends a wait that has begun.
      await (signal.aborted ? ending : unlessAborted(ending, signal));
    },
  };
}

/** Text and bytes that a stage made go out as they are. */
function chunksOf(rows: readonly Row<unknown>[], refused: Refused): (string | Uint8Array)[] {
  const parts = rows.map((row) => (row.item instanceof Uint8Array ? row.item : lineOf(row, refused)));
  return parts.every((part) => typeof part === 'string') ? [parts.join('')] : parts;
}

function lineOf(row: Row<unknown>, refused: Refused): string {
  try {
    return typeof row.item === 'string' ? row.item : `${toJson(row.item)}\n`;
  } catch (error) {
    refused.push({ row, message: messageOf(error) });
    return '';
  }
}
