import type { Writable } from 'node:stream';
import { usageError } from '../model/errors.js';
import { describeKind } from '../model/json.js';
import type { Item, SinkDriver } from '../model/sink.js';
import type { Branch } from '../spider/options.js';
import { SinkStage } from './sink-stage.js';
import type { BranchParts } from './branch-runner.js';
import { toStep } from './steps.js';
import { writableDriver } from './writable-driver.js';

/** A Writable that stores items. It ends a pipeline, goes into `branch()` and `sinks`, and takes plain items too. */
export interface Sink<T = Item> extends Writable {
  readonly driver: SinkDriver<T>;
}

/**
 * Makes a sink of a driver. With a job, it stores each item exactly once if it either overwrites by `row.id`, or
 * returns a position from `write` and goes back to `context.position` in `open`.
 *
 * @example
 * const table = defineSink({ name: 'posts table', write: (rows) => upsertAll(rows.map(({ id, item }) => ({ id, ...item }))) });
 */
export function defineSink<T = Item>(driver: SinkDriver<T>): Sink<T> {
  if (typeof driver?.name !== 'string' || typeof driver.write !== 'function')
    throw usageError('defineSink() needs a name and a write(rows) method.');
  return Object.assign(new SinkStage('sink', [{ steps: [], driver: driver as SinkDriver<unknown> }]), { driver });
}

/**
 * Sends every item down every branch, and counts a page as done once all have stored its items. A branch is a sink,
 * any Writable, or a list of item stages that ends in one. No branch sees another's changes to an item.
 *
 * @example
 * branch(jsonl('all.jsonl'), [(item) => item.kind === 'post', images({ store: 'images' }), mongo({ uri, database, collection })]);
 */
export function branch<T = Item>(...branches: readonly Branch<T>[]): Writable {
  if (branches.length === 0) throw usageError('branch() needs at least one sink.');
  return new SinkStage('sinks', branches.flatMap(partsOf));
}

/** What a branch consists of. A `branch()` inside a branch counts as its own branches. */
export function partsOf(given: unknown): BranchParts[] {
  const list: unknown[] = [given].flat();
  const last = list.at(-1);
  if (typeof last !== 'object' || last === null || !('write' in last)) {
    throw usageError(`A branch must end in a sink or a Writable, not ${describeKind(last)}.`);
  }
  if ('step' in last) return [{ steps: list.map(toStep), driver: undefined }];
  const steps = list.slice(0, -1).map(toStep);
  if (!(last instanceof SinkStage)) return [{ steps, driver: writableDriver(last as Writable), handsOver: true }];
  if (last.branches.length > 1 && steps.length > 0)
    throw usageError(
      'A branch() cannot follow the stages of another branch. Put those stages before both, with eachItem().',
    );
  return last.branches.map((inner) => ({ ...inner, steps: [...steps, ...inner.steps] }));
}
