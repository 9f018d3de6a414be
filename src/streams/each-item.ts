import type { Duplex, Transform } from 'node:stream';
import type { ItemFunction, ItemProcessor } from '../model/item-stage.js';
import type { Item } from '../model/sink.js';
import { StageContext } from '../engine/item-context.js';
import { placedItems } from '../engine/page-items.js';
import { Visit } from '../engine/visit.js';
import { returnsToQueue, Stage } from './stage.js';
import { inItemStages, openStep, type Step, toStep } from './steps.js';

/** A stream that `eachItem` made. It also goes into `itemStages`, and into a branch. */
export interface ItemStage extends Duplex {
  /** @internal */
  readonly step: Step;
}

/** Keeps a stage of concurrency 1 from waiting for its next page. */
const MIN_PAGES_AT_ONCE = 16;
/** Plain items have no memory budget to bound them. */
const MOST_PLAIN_ITEMS = 1024;

/**
 * Changes, drops or splits items: those of a crawl's pages, or plain ones from any stream. It takes a function, an
 * object with hooks and a concurrency, your own Transform, or `{ perPage }` for a stream that holds items back.
 *
 * @example
 * eachItem((book: Book) => (book.price < 10 ? drop('cheap') : { ...book, currency: 'CNY' }));
 */
export function eachItem<In = Item>(
  stage: ItemFunction<In> | ItemProcessor<In> | Transform | ItemStage | { perPage(): NodeJS.ReadWriteStream },
): ItemStage {
  const step = toStep(stage);
  const atOnce = Math.max(MIN_PAGES_AT_ONCE, 2 * step.concurrency);
  const stream: Stage = new Stage({
    name: step.name,
    limit: () => (stream.takesItems ? Math.min(atOnce, MOST_PLAIN_ITEMS) : atOnce),
    endsHere: returnsToQueue,
    open: (crawl) => openStep(step, crawl),
    close: () => step.close(),
    work(chunk, crawl, pass) {
      if (!(chunk instanceof Visit)) {
        const made = step.apply([{ place: '0', item: chunk }], new StageContext(crawl, undefined, chunk));
        return made.then((placed) => placed.forEach(({ item }) => pass(item)));
      }
      if (chunk.items.length === 0) return pass(chunk);
      return inItemStages(chunk, crawl, () => step.apply(placedItems(chunk), new StageContext(crawl, chunk))).then(
        (placed = []) => {
          chunk.items = placed.map(({ item }) => item as object);
          chunk.record.places = placed.map(({ place }) => place);
          pass(chunk);
        },
      );
    },
  });
  return Object.assign(stream, { step });
}
