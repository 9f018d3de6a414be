import type { Duplex } from 'node:stream';
import { messageOf, usageError } from '../model/errors.js';
import { toJson } from '../model/to-json.js';
import { StageContext } from '../engine/item-context.js';
import { Visit } from '../engine/visit.js';
import { Stage } from './stage.js';
import { toStep } from './steps.js';
import type { ItemContext } from '../model/item-stage.js';

/**
 * Turns plain items into lines of JSON. An item that JSON cannot hold becomes a failure, and costs no other.
 *
 * @example
 * await pipeline(crawl(blog), toJsonLines(), process.stdout);
 */
export function toJsonLines(): Duplex {
  const stream = new Stage({
    name: 'toJsonLines',
    limit: () => 1,
    work(chunk, crawl, pass) {
      if (chunk instanceof Visit) throw usageError('toJsonLines() takes plain items. Put items() before it.');
      lineOf(chunk, new StageContext(crawl, undefined, chunk)).forEach(pass);
    },
  });
  return Object.assign(stream, { step: toStep({ name: 'toJsonLines', process: lineOf }) });
}

function lineOf(item: unknown, context: ItemContext): string[] {
  try {
    return [`${toJson(item)}\n`];
  } catch (error) {
    context.fail({ kind: 'item', url: context.url ?? '', code: 'refused-item', message: messageOf(error) });
    return [];
  }
}
