// Which streams a pipeline consists of, and what passes through those that are not ours. Node has no public way to ask
// a stream where it is piped to, so each one that we meet is made to tell: its public methods are wrapped.
import type { Duplex } from 'node:stream';

/** A stream of which we may know only one side. */
export type AnyStream = Partial<Duplex>;

/** Emitted, with the chunk, when a stream of the user's is given one and when it puts one out. */
export const TAKEN = Symbol('taken');
export const PUSHED = Symbol('pushed');
/** Emitted when a stream may have become idle. */
export const ACTIVITY = Symbol('activity');

const targets = new WeakMap<AnyStream, Set<AnyStream>>();
const followed = new WeakSet<AnyStream>();
const starved = new WeakSet<AnyStream>();

/** Where `stream` is piped to. `pipeline` pipes too. */
export function pipesOf(stream: AnyStream): AnyStream[] {
  return [...(targets.get(stream) ?? [])];
}

/** `stream` and all that it is piped into, near ones first. It cannot see past an async function in a pipeline. */
export function chainFrom(stream: AnyStream): AnyStream[] {
  const chain = new Set([stream]);
  for (const link of chain) for (const next of pipesOf(link)) chain.add(next);
  return [...chain];
}

/** Whether its reader has asked for a chunk and got none, and so is done with the last one. */
export function isStarved(stream: AnyStream): boolean {
  return starved.has(stream);
}

/** For one of our own streams: follows its pipes, and notes those that lead into it. */
export function followOwn(stream: Duplex): void {
  followed.add(stream);
  followReadable(stream);
  stream.on('pipe', (source) => link(source as Duplex, stream));
}

function link(source: AnyStream, target: AnyStream): void {
  const known = targets.get(source) ?? new Set();
  if (known.has(target)) return;
  targets.set(source, known.add(target));
  const unlink = (from: AnyStream): void => {
    if (from !== source) return;
    known.delete(target);
    target.off?.('unpipe', unlink);
  };
  target.on?.('unpipe', unlink);
}

function followReadable(stream: Duplex): void {
  const [pipe, read] = [stream.pipe.bind(stream), stream.read.bind(stream)];
  stream.pipe = (target, options) => {
    link(stream, target as unknown as Duplex);
    followForeign(target as unknown as Duplex);
    return pipe(target, options);
  };
  stream.read = (size): unknown => {
    const chunk: unknown = read(size);
    // A pipe takes its chunks as they come, and only a reader that asks can be seen to finish one.
    if (size === 0 || stream.readableFlowing) return chunk;
    if (chunk === null) starved.add(stream);
    else starved.delete(stream);
    stream.emit(ACTIVITY);
    return chunk;
  };
}

function followForeign(stream: Duplex): void {
  if (followed.has(stream)) return;
  followed.add(stream);
  const write = stream.write.bind(stream) as (...args: unknown[]) => boolean;
  const onWritten = (): void => void stream.emit(ACTIVITY);
  stream.write = (chunk: unknown, ...rest: unknown[]): boolean => {
    stream.emit(TAKEN, chunk);
    return rest.length > 0 ? write(chunk, ...rest) : write(chunk, onWritten);
  };
  if (!stream.readable) return;
  followReadable(stream);
  const push = stream.push.bind(stream);
  stream.push = (chunk, encoding): boolean => {
    stream.emit(PUSHED, chunk);
    stream.emit(ACTIVITY);
    return push(chunk, encoding);
  };
}

/** Calls `listener` soon after any of the streams may have become idle. Returns a function that ends this. */
export function onActivity(streams: readonly AnyStream[], listener: () => void): () => void {
  let pending: NodeJS.Immediate | undefined;
  const schedule = (): void =>
    void (pending ??= setImmediate(() => {
      pending = undefined;
      listener();
    }));
  const events = [ACTIVITY, 'close'];
  for (const stream of streams) for (const event of events) stream.on?.(event, schedule);
  schedule();
  return () => {
    clearImmediate(pending);
    for (const stream of streams) for (const event of events) stream.off?.(event, schedule);
  };
}

/** Whether a stream has no chunk in its buffers, and none that it is working on. */
export function isEmpty(stream: AnyStream): boolean {
  return (
    stream.destroyed === true ||
    (!stream.writableLength && !stream.readableLength && !('busy' in stream && stream.busy))
  );
}

/** Resolves once all that `stream` has put out has been read, and has passed through whatever it is piped into. */
export function flushedFrom(stream: Duplex): Promise<void> {
  const chain = chainFrom(stream);
  const isFlushed = (): boolean => stream.destroyed || (stream.readableLength === 0 && chain.slice(1).every(isEmpty));
  return new Promise((resolve) => {
    if (isFlushed()) return resolve();
    const stop = onActivity(chain, () => isFlushed() && resolve(stop()));
  });
}
