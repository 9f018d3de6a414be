import type { Duplex } from 'node:stream';
import { setImmediate, setTimeout } from 'node:timers/promises';

/** A stream of which we may know only one side. */
export type AnyStream = Partial<Duplex>;

/** Where `stream` is piped to. `pipeline` pipes too, and Node has no public way to ask. */
export function pipesOf(stream: AnyStream): readonly AnyStream[] {
  return (stream as { _readableState?: { pipes?: AnyStream[] } })._readableState?.pipes ?? [];
}

/** `stream` and all that it is piped into, near ones first. It cannot see past an async function in a pipeline. */
export function chainFrom(stream: AnyStream): AnyStream[] {
  const chain = new Set([stream]);
  for (const link of chain) for (const next of pipesOf(link)) chain.add(next);
  return [...chain];
}

/** Whether a stream has no chunk in its buffers, and none that it is working on. */
export function isEmpty(stream: AnyStream): boolean {
  return (
    stream.destroyed === true ||
    (!stream.writableLength && !stream.readableLength && !('busy' in stream && stream.busy))
  );
}

/** Resolves once all that `stream` has put out has been read, and has passed through whatever it is piped into. */
export async function flushedFrom(stream: Duplex): Promise<void> {
  const isFlushed = (): boolean =>
    stream.destroyed || (stream.readableLength === 0 && chainFrom(stream).slice(1).every(isEmpty));
  for (let looks = 0; !isFlushed(); looks++) await (looks < 2 ? setImmediate() : setTimeout(Math.min(looks, 50)));
}
