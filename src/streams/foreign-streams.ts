import { Transform } from 'node:stream';
import { usageError } from '../model/errors.js';
import type { Crawl } from '../engine/crawl.js';
import { CrawlStream } from './crawl-stream.js';
import { SinkStage } from './sink-stage.js';
import { type AnyStream, chainFrom, isEmpty, pipesOf } from './downstream.js';

const LOOK_EVERY_MS = 4;
/** How long a visit may stay in a stream whose inside we cannot see, such as the result of `compose()`. */
const OPAQUE_GRACE_MS = 1000;
const UNREAD_GRACE_MS = 3000;

/**
 * Keeps the user's own streams from hanging a crawl. A visit that went into one and did not come out is settled once
 * that stream is idle: it was dropped, or the stream is the pipeline's end. Returns whether the chain has a delivery.
 */
export function watchForeignStreams(head: CrawlStream, crawl: Crawl): boolean {
  const chain = chainFrom(head);
  const end = chain.findIndex((stream) => stream instanceof SinkStage);
  const carriers = end < 0 ? chain : chain.slice(0, end + 1);
  const timers = [setTimeout(() => refuseIfUnread(chain.at(-1)!, crawl), UNREAD_GRACE_MS)];
  if (end < 0 || !carriers.every((stream) => stream instanceof CrawlStream)) timers.push(sweep(carriers, crawl));
  // `pipe()` passes no error on, so the crawl would wait for ever for a stream that has died.
  for (const stream of carriers.filter((one) => !(one instanceof CrawlStream) && isOnlyWay(one, chain))) {
    stream.once?.('close', () => {
      if (!stream.writableFinished) void crawl.abort(stream.errored ?? undefined);
    });
  }
  head.once('close', () => timers.forEach(clearTimeout));
  return end >= 0;
}

/** A stream beside the main line, such as a log, may close without harm. */
function isOnlyWay(stream: AnyStream, chain: readonly AnyStream[]): boolean {
  return chain.slice(0, chain.indexOf(stream)).every((earlier) => pipesOf(earlier).length === 1);
}

function sweep(carriers: readonly AnyStream[], crawl: Crawl): NodeJS.Timeout {
  const graceMs = carriers.some(isOpaque) ? OPAQUE_GRACE_MS : 0;
  const idleSince = new WeakMap<object, [stage: string, at: number]>();
  return setInterval(() => {
    if (!carriers.every(isIdle) || !([...crawl.members] as CrawlStream[]).every(isIdle)) return;
    const now = performance.now();
    for (const visit of crawl.visits.open) {
      if (!visit.passedOn) continue;
      if (idleSince.get(visit)?.[0] !== visit.stage) idleSince.set(visit, [visit.stage, now]);
      if (now - idleSince.get(visit)![1] < graceMs) continue;
      if (visit.response === undefined) visit.drop('filtered');
      crawl.visits.settle(visit);
    }
  }, LOOK_EVERY_MS);
}

/** Our own streams mark the visits that they hold. One that is iterated has a reader who may still be at work. */
function isIdle(stream: AnyStream): boolean {
  if (!(stream instanceof CrawlStream)) return isEmpty(stream);
  // A stream of the user's made these of a visit, which is not done until they are stored.
  if (stream.takesItems && stream.busy) return false;
  if (stream instanceof SinkStage) return stream.writableLength === 0;
  const readerIsDone = stream.readableFlowing === true || stream.starved;
  return stream.writableLength === 0 && stream.readableLength === 0 && readerIsDone;
}

function isOpaque(stream: AnyStream): boolean {
  if (stream instanceof CrawlStream || !stream.readable) return false;
  return !(stream instanceof Transform) || pipesOf(stream).length === 0;
}

/** `pipeline()` listens for the end of its last stream but does not read it, so a crawl would wait for ever. */
function refuseIfUnread(tail: AnyStream, crawl: Crawl): void {
  const isTransform = tail instanceof Transform || tail instanceof CrawlStream;
  if (
    !isTransform ||
    !tail.readable ||
    tail.readableFlowing !== null ||
    tail.readableDidRead ||
    tail.listenerCount('end') === 0
  )
    return;
  void crawl.abort(
    usageError('Nothing reads the last stream of this pipeline. End it with a sink, branch() or another Writable.'),
  );
}
