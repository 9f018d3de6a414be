import { lengthOf } from '../http/packed-response.js';
import { decode, parse, unpack } from '../page/steps.js';
import { parseInThread } from '../threads/calls.js';
import { andThen } from './and-then.js';
import type { Crawl } from './crawl.js';
import { type DownloadParts, finishDownload } from './download-step.js';
import type { Visit } from './visit.js';

export type ParseParts = DownloadParts & Pick<Crawl, 'pool'>;

/** A page's tree is about as large as its body. */
export function bytesWhenParsed({ response }: Visit): number {
  return response === undefined ? 0 : 2 * lengthOf(response);
}

/** Unpacks a page and builds its tree, once there is memory for it: in a page thread, or on the spot. */
export function parseVisit(visit: Visit, parts: ParseParts): Promise<void> | void {
  const { response, record } = visit;
  if (!record.isPage || response === undefined) return;
  const { budget, pool, settings } = parts;
  const finishAndRepeat = (): Promise<void> => finishDownload(visit, parts).then(() => parseVisit(visit, parts));

  return andThen(budget.reserve(record.charge, 'work', bytesWhenParsed(visit)), () => {
    if (pool.wants(lengthOf(response))) {
      return parseInThread(pool, response).then((read) =>
        read === undefined ? finishAndRepeat() : void Object.assign(visit, read),
      );
    }
    if (!unpack(response)) return finishAndRepeat();
    const content = visit.parsed?.content ?? decode(response, settings);
    visit.parsed = { content, tree: parse(response, content) };
  });
}
