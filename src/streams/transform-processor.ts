import type { Transform } from 'node:stream';
import { finished } from 'node:stream/promises';
import { usageError, usedUp } from '../model/errors.js';
import type { ItemProcessor } from '../model/item-stage.js';

const taken = new WeakSet<Transform>();

/**
 * Drives a user's Transform one item at a time: what it pushes before it calls back belongs to that item. Anything
 * that it pushes at another time belongs to no page, so it could be lost in a crash, and it ends the crawl instead.
 */
export function transformProcessor(stream: Transform): ItemProcessor {
  if (!stream.writableObjectMode) throw usageError('A Transform of items needs objectMode: true.');
  let output: object[] | undefined;
  let failure: unknown;
  let onFailure: ((error: unknown) => void) | undefined;

  function fail(error: unknown): void {
    failure ??= error;
    onFailure?.(failure);
  }

  function collect(): void {
    for (let item: unknown; (item = stream.read()) !== null;) {
      if (output !== undefined) output.push(item as object);
      else
        fail(
          usageError(
            'A Transform pushed an item after it had called back. Give one that holds items as { perPage: () => stream }.',
          ),
        );
    }
  }

  return {
    name: stream.constructor.name === 'Transform' ? 'transform' : stream.constructor.name,
    open() {
      if (taken.has(stream) || !stream.writable) throw usedUp('A Transform among the item stages');
      taken.add(stream);
      stream.on('readable', collect).on('error', fail);
      stream.once('close', () => onFailure?.(new Error('it was closed in the middle of an item')));
    },
    process: (item) =>
      new Promise((resolve, reject) => {
        onFailure = reject;
        collect();
        if (failure !== undefined) return reject(failure);
        output = [];
        stream.write(item, (error) => {
          collect();
          if (error) reject(error);
          else resolve(output);
          output = undefined;
        });
      }),
    async close() {
      // In the middle of an item, the crawl is being torn down, and the stream may never call back.
      if (output !== undefined) return void stream.destroy();
      if (failure === undefined) await finished(stream.end());
      if (failure !== undefined) throw failure;
    },
  };
}
