import { drop, is, type Item, type ItemStage, messageOf, toJson, usageError } from '../src/index.js';
import { comparingStage } from './comparing-stage.js';

const isBlank = (value: unknown): boolean => value === undefined || value === null || value === '';

/**
 * An item stage that keeps the first item with each value of a field, of several fields, or of a function.
 * With a job, it remembers across resumes and workers. An item that has no such value is kept.
 *
 * @example
 * await run(shop, { itemStages: [uniqueBy('sku')] });
 */
export function uniqueBy<T extends object = Item>(by: string | readonly string[] | ((item: T) => unknown)): ItemStage {
  const fields = typeof by === 'function' ? undefined : [by].flat();
  if (fields && (fields.length === 0 || !is.listOf(is.string).accepts(fields))) {
    throw usageError('uniqueBy() takes the name of a field, a list of names, or a function.');
  }
  const name = `uniqueBy(${fields?.toSorted().join(', ') ?? 'function'})`;
  const valuesOf = async (item: T): Promise<unknown[]> =>
    typeof by === 'function' ? [await by(item)] : fields!.toSorted().map((field) => (item as Item)[field]);

  return comparingStage<T>(name, 'value', async (item, prefix, context) => {
    const values = await valuesOf(item);
    if (values.every(isBlank)) return undefined;
    let key: string;
    try {
      key = keyOf(values);
    } catch (error) {
      const message = `${name} cannot compare an item: ${messageOf(error)}`;
      context.fail({ kind: 'item', url: context.url ?? '', code: 'bad-key', message });
      return drop('bad-key');
    }
    return (await context.claim(`${prefix}${key}`)) || drop('duplicate');
  });
}

/** JSON in which equal values are equal text. */
function keyOf(values: readonly unknown[]): string {
  const json = toJson({ key: values });
  if (values.every((value) => typeof value !== 'object')) return json;
  return JSON.stringify(JSON.parse(json), (_, value: unknown) =>
    is.object.accepts(value)
      ? Object.fromEntries(Object.entries(value as Item).toSorted(([a], [b]) => (a < b ? -1 : 1)))
      : value,
  );
}
