import { Readable, Transform } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import pLimit from 'p-limit';
import { CrawlError, messageOf, PageError, usageError } from '../model/errors.js';
import { Dropped, type ItemFunction, type ItemProcessor } from '../model/item-stage.js';
import { describeKind } from '../model/json.js';
import { checkOptions, is } from '../model/options.js';
import { unlessAborted } from '../engine/abort.js';
import type { Crawl } from '../engine/crawl.js';
import type { StageContext } from '../engine/item-context.js';
import type { Placed } from '../engine/page-items.js';
import type { Visit } from '../engine/visit.js';
import { transformProcessor } from './transform-processor.js';

/** A page's items enter a stage so many at a time, or their promises would take more memory than they do. */
const ITEMS_AT_ONCE = 1024;

/** Any form of item stage, as one shape. */
export interface Step {
  readonly name: string;
  readonly concurrency: number;
  open(ordinal: number): Promise<void>;
  /** Turns one page's items into what follows from them, in order. */
  apply(items: readonly Placed[], context: StageContext): Promise<Placed[]>;
  close(): Promise<void>;
}

/** The step for a function, a processor, a Transform, `{ perPage }`, or a stage that `eachItem` made. */
export function toStep(given: unknown): Step {
  if (typeof given === 'function') return processorStep({ name: given.name, process: given as ItemFunction });
  if (given instanceof Transform) return processorStep(transformProcessor(given));
  if (typeof given !== 'object' || given === null) throw usageError(`An item stage cannot be ${describeKind(given)}.`);
  if ('step' in given) return given.step as Step;
  if ('perPage' in given) {
    checkOptions('eachItem()', given, { perPage: is.function });
    return perPageStep(given.perPage as () => Transform);
  }
  if ('pipe' in given || 'write' in given) {
    throw usageError(
      'Only a Transform says when it has finished an item. For any other stream, use { perPage: () => stream }.',
    );
  }
  const processor = given as ItemProcessor;
  if (typeof processor.process !== 'function')
    throw usageError('An item stage that is an object needs a process(item) method.');
  checkOptions('An item stage', { concurrency: processor.concurrency }, { concurrency: is.integer(1) });
  return processorStep(processor);
}

/** Opens a step as the next item stage of a crawl. */
export async function openStep(step: Step, { itemStages, signal }: Crawl): Promise<void> {
  const ordinal = itemStages.filter((name) => name === step.name).length;
  itemStages.push(step.name);
  const opening = step.open(ordinal);
  try {
    await unlessAborted(opening, signal);
  } catch (error) {
    // The teardown does not wait for it, so it is closed whenever it has opened.
    opening.then(() => step.close()).catch(() => {});
    throw error;
  }
}

/**
 * Runs item stages for a visit. If they were waiting for a host when the crawl stopped, the visit is postponed to the
 * job's next run, and the result is `undefined`.
 */
export async function inItemStages<T>(
  visit: Visit | undefined,
  { signal }: Crawl,
  work: () => Promise<T>,
): Promise<T | undefined> {
  if (visit === undefined) return work();
  visit.record.isInItemStages = true;
  try {
    return await work();
  } catch (error) {
    const { cause } = error as Error;
    if (signal.aborted || !(cause instanceof PageError && cause.code === 'closed')) throw error;
    visit.result = { kind: 'postponed', delayMs: 0 };
    return undefined;
  } finally {
    visit.record.isInItemStages = false;
  }
}

function processorStep(processor: ItemProcessor): Step {
  const name = processor.name || 'item-stage';
  const concurrency = processor.concurrency ?? 1;
  const limit = pLimit(concurrency);
  const guard = guardFor(name);
  let isOpen = false;

  async function processOne({ place, item }: Placed, context: StageContext): Promise<Placed[]> {
    context.signal.throwIfAborted();
    const result = await processor.process(item as Record<string, unknown>, context);
    const kept: Placed[] = [];
    let reason = name;
    for (const part of await partsOf(result)) {
      if (part instanceof Dropped) reason = part.reason;
      else if (part) kept.push({ place: `${place}.${kept.length}`, item: part === true ? item : part });
    }
    if (kept.length === 0) context.dropped(reason);
    return kept;
  }

  return {
    name,
    concurrency,
    open: (ordinal) =>
      guard(async () => {
        await processor.open?.({ ordinal });
        isOpen = true;
      }),
    apply: (items, context) =>
      guard(async () => {
        const made: Placed[][] = [];
        for (let first = 0; first < items.length; first += ITEMS_AT_ONCE) {
          const some = items.slice(first, first + ITEMS_AT_ONCE);
          made.push((await Promise.all(some.map((item) => limit(processOne, item, context)))).flat());
        }
        return made.flat();
      }, context.url),
    close: () =>
      guard(async () => {
        if (!isOpen) return;
        isOpen = false;
        await processor.close?.();
      }),
  };
}

async function partsOf(result: unknown): Promise<unknown[]> {
  if (typeof result !== 'object' || result === null || result instanceof Map || ArrayBuffer.isView(result))
    return [result];
  if (Symbol.iterator in result) return [...(result as Iterable<unknown>)];
  return Symbol.asyncIterator in result ? Readable.from(result as AsyncIterable<unknown>).toArray() : [result];
}

function perPageStep(makeStream: () => Transform): Step {
  const name = 'per-page-stage';
  return {
    name,
    concurrency: 16,
    open: async () => {},
    apply: (items, context) =>
      guardFor(name)(async () => {
        const kept: Placed[] = [];
        // An item that only passes through keeps its place, so that a retry of the page knows it again.
        const places = new Map(items.map(({ item, place }) => [item, place]));
        await pipeline(Readable.from(items.map(({ item }) => item)), makeStream(), async (output) => {
          for await (const item of output) {
            const own = places.get(item);
            places.delete(item);
            kept.push({ place: own === undefined ? `${items[0]?.place}.${kept.length}` : `${own}.same`, item });
          }
        });
        for (let missing = kept.length; missing < items.length; missing++) context.dropped(name);
        return kept;
      }, context.url),
    close: async () => {},
  };
}

/** Runs a stage's code, and says in any error which stage it was. */
function guardFor(name: string): <T>(work: () => Promise<T>, url?: string) => Promise<T> {
  return (work, url) =>
    work().catch((cause: unknown) => {
      if (cause instanceof CrawlError) throw cause;
      throw new CrawlError(
        'stage-failed',
        `the item stage "${name}" failed${url ? ` on ${url}` : ''}: ${messageOf(cause)}`,
        { cause },
      );
    });
}
