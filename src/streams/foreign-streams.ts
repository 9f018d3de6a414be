// A stream of the user's may keep a visit to itself: it filters them, or is the pipeline's end. Such a visit must still
// be settled, or the crawl would never end.
import { Transform } from 'node:stream';
import type { Crawl } from '../engine/crawl.js';
import { Visit } from '../engine/visit.js';
import { usageError } from '../model/errors.js';
import { MAX_TIMER_MS } from '../model/timers.js';
import { ACTIVITY, type AnyStream, isEmpty, isStarved, onActivity, pipesOf, PUSHED, TAKEN } from './pipes.js';

/** What is known of one of our own streams. */
interface Own extends AnyStream {
  readonly role: 'visits' | 'end' | undefined;
  readonly busy: boolean;
  readonly takesItems: boolean;
}

export function isOwn(stream: AnyStream): stream is Own {
  return 'takesItems' in stream;
}

/**
 * Settles each visit that went into a stream of the user's and did not come out, once the streams that carry visits
 * are idle. Returns a function that ends the watch.
 */
export function watchForeignStreams(
  carriers: readonly AnyStream[],
  chain: readonly AnyStream[],
  crawl: Crawl,
): () => void {
  // `pipe()` passes no error on, so the crawl would wait for ever for a stream that has died.
  for (const stream of carriers.filter((one) => !isOwn(one) && isOnlyWay(one, chain))) {
    stream.once?.('close', () => {
      if (!stream.writableFinished) void crawl.abort(stream.errored ?? undefined);
    });
  }
  const opaque = new OpaqueStreams(carriers.filter(isOpaque), crawl);
  const watched = new Set(carriers);
  let stop = onActivity(carriers, sweep);

  function sweep(): void {
    // Our streams behind an async function join only when a visit reaches them.
    const late = ([...crawl.members] as unknown as AnyStream[]).filter((member) => !watched.has(member));
    if (late.length > 0) {
      for (const member of late) watched.add(member);
      stop();
      stop = onActivity([...watched], sweep);
    }
    if (!crawl.hasJob || ![...watched].every(isIdle)) return;
    const { visits } = crawl.job;
    for (const visit of visits.open) {
      if (visit.record.state !== 'passed' || opaque.holds(visit)) continue;
      if (visit.response === undefined) visit.drop('filtered');
      visits.settle(visit);
    }
  }

  return () => {
    stop();
    opaque.close();
  };
}

/**
 * The streams that never say when they have finished a chunk, such as those of `compose()`. A slow one cannot be told
 * from one that has swallowed a visit, so they must pass every visit on. One that does not is an error: for certain
 * once the process has nothing left to do, and otherwise when it has been silent for as long as a download may take.
 */
class OpaqueStreams {
  /** The visits that went into one, and have not come out. */
  readonly #inside = new Set<Visit>();
  readonly #crawl: Crawl;
  readonly #timer: NodeJS.Timeout | undefined;

  constructor(streams: readonly AnyStream[], crawl: Crawl) {
    this.#crawl = crawl;
    if (streams.length === 0) return;
    const timer = (this.#timer = setTimeout(this.#giveUp, Math.min(crawl.settings.timeoutMs, MAX_TIMER_MS)).unref());
    process.on('beforeExit', this.#giveUp);
    for (const stream of streams) {
      stream.on?.(TAKEN, (chunk) => {
        if (this.#swallowed() === undefined) timer.refresh();
        if (chunk instanceof Visit) this.#inside.add(chunk);
      });
      stream.on?.(PUSHED, (chunk) => this.#inside.delete(chunk as Visit));
      stream.on?.(ACTIVITY, () => timer.refresh());
    }
  }

  holds(visit: Visit): boolean {
    return this.#inside.has(visit);
  }

  close(): void {
    clearTimeout(this.#timer);
    process.off('beforeExit', this.#giveUp);
  }

  /** The first visit that is inside, and that none of our own stages in there is at work on. */
  #swallowed(): Visit | undefined {
    for (const visit of this.#inside) {
      if (visit.record.state === 'settled') this.#inside.delete(visit);
      else if (visit.record.state === 'passed') return visit;
    }
    return undefined;
  }

  readonly #giveUp = (): void => {
    const visit = this.#swallowed();
    const isElsewhere = (other: Visit): boolean => other.record.state === 'held';
    if (visit === undefined || [...this.#crawl.job.visits.open].some(isElsewhere)) return void this.#timer!.refresh();
    const advice =
      'A stream that is no Transform must pass on every visit: call visit.drop() on one that it rejects, or use ' +
      'eachVisit(). If it is only slow, raise timeoutMs.';
    void this.#crawl.abort(usageError(`${visit.url} went into a stream of yours and did not come out. ${advice}`));
  };
}

/** A stream beside the main line, such as a log, may close without harm. */
function isOnlyWay(stream: AnyStream, chain: readonly AnyStream[]): boolean {
  return chain.slice(0, chain.indexOf(stream)).every((earlier) => pipesOf(earlier).length === 1);
}

/** Our own streams mark the visits that they hold. One that is iterated has a reader who may still be at work. */
function isIdle(stream: AnyStream): boolean {
  const readerIsDone = !stream.readable || stream.readableFlowing === true || isStarved(stream);
  if (!isOwn(stream)) return isEmpty(stream) && readerIsDone;
  // A stream of the user's made these of a visit, which is not done until they are stored.
  if (stream.takesItems && stream.busy) return false;
  // The URLs that wait to enter a pipeline without a frontier are no visits yet.
  const hasInput = stream.writableLength !== 0 && !('isFed' in stream && stream.isFed);
  return !hasInput && (stream.role === 'end' || (stream.readableLength === 0 && readerIsDone));
}

function isOpaque(stream: AnyStream): boolean {
  return !isOwn(stream) && stream.readable === true && !(stream instanceof Transform);
}

/** `pipeline()` listens for the end of its last stream but does not read it, so a crawl would wait for ever. */
export function refuseIfUnread(tail: AnyStream, crawl: Crawl): void {
  if (!(tail instanceof Transform || isOwn(tail)) || !tail.readable) return;
  const stop = onActivity([tail], () => {
    const isRead = tail.readableFlowing !== null || tail.readableDidRead || tail.listenerCount?.('end') === 0;
    if (!isRead && tail.readableLength === 0) return;
    stop();
    const advice = 'End it with a sink, branch() or another Writable.';
    if (!isRead) void crawl.abort(usageError(`Nothing reads the last stream of this pipeline. ${advice}`));
  });
}
