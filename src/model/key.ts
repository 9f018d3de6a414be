import { is } from './options.js';

/** The field, or the fields together, that tell one item from another. A dot leads into a nested object. */
export type Key = string | readonly string[];

/**
 * The check of a `key` option.
 *
 * @example
 * checkOptions('mySink()', options, { key: keyCheck });
 */
export const keyCheck = {
  wanted: 'a field name, or a list of them (without quotes, backslashes or a leading $)',
  accepts: (value: unknown): boolean =>
    [value].flat().every((field) => is.string.accepts(field) && !/["\\\0]|(?:^|\.)(?:[$.]|$)/.test(field as string)),
};

/**
 * The values of an item's key fields. An item without one is refused, or all such items would share one row.
 *
 * @example
 * keyValues({ offer: { sku: 'A1' } }, ['offer.sku']); // ['A1']
 */
export function keyValues(item: object, fields: readonly string[]): unknown[] {
  return fields.map((field) => {
    let value: unknown = item;
    for (const name of field.split('.')) {
      const within = typeof value === 'object' && value !== null && !Array.isArray(value) ? value : {};
      value = Object.hasOwn(within, name) ? (within as Record<string, unknown>)[name] : undefined;
    }
    if (value === undefined || value === null || value === '')
      throw new TypeError(`its key field "${field}" is missing or empty`);
    if (Array.isArray(value)) throw new TypeError(`its key field "${field}" is a list`);
    return value;
  });
}
