import type { Duplex, Transform } from 'node:stream';
import type { ItemFunction, ItemProcessor } from '../model/item-stage.js';
import type { Item } from '../model/sink.js';
import { StageContext } from '../engine/item-context.js';
import { Visit } from '../engine/visit.js';
import { Stage } from './stage.js';
import { openStep, type Step, toStep } from './steps.js';

/** A stream that `eachItem` made. It also goes into `itemStages`, and into a branch. */
export interface ItemStage extends Duplex {
  /** @internal */
  readonly step: Step;
}

/** Keeps a stage of concurrency 1 from waiting for its next page. */
const MIN_PAGES_AT_ONCE = 16;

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
  const stream = new Stage({
    name: step.name,
    limit: () => Math.max(MIN_PAGES_AT_ONCE, 2 * step.concurrency),
    open: (crawl) => openStep(step, crawl),
    close: () => step.close(),
    work(chunk, crawl, pass) {
      if (!(chunk instanceof Visit)) {
        const made = step.apply([{ place: '0', item: chunk }], new StageContext(crawl, undefined, chunk));
        return made.then((placed) => placed.forEach(({ item }) => pass(item)));
      }
      if (chunk.items.length === 0) return pass(chunk);
      const items = chunk.items.map((item, index) => ({ place: String(index), item }));
      return step.apply(items, new StageContext(crawl, chunk)).then((placed) => {
        chunk.items = placed.map(({ item }) => item as object);
        pass(chunk);
      });
    },
  });
  return Object.assign(stream, { step });
}
