import type { SinkContext } from '../../src/index.js';
import { type ColumnList, declaredIn } from './options.js';
import { fieldsInSchema } from './schema.js';
import { convert, type Guess, misfit, settle, typeOf, widen } from './types.js';
import { type Fields, type Value, valuesOf } from './values.js';

export type Column = {
  readonly name: string;
  type: Guess;
  /**
   * Where the type is from. One from `columns` never changes. One from the schema is only `expected` until a value
   * bears it out, since an item stage may have changed the field.
   */
  source: 'columns' | 'expected' | 'schema' | 'data';
};

/** Turns items into typed columns: those of the `columns` option, else of the spider's schema and of the data. */
export class Columns {
  readonly #byName = new Map<string, Column>();
  readonly #isFixed: boolean;
  readonly #limit: number;

  constructor(columns: ColumnList | undefined, schema: SinkContext['spider']['schema'], limit: number) {
    const expected = fieldsInSchema(schema);
    const declared = columns && declaredIn(columns);
    for (const name of (declared ?? expected).keys()) {
      const type = declared?.get(name);
      this.#byName.set(name, { name, type: type ?? expected.get(name) ?? null, source: type ? 'columns' : 'expected' });
    }
    this.#isFixed = declared !== undefined;
    this.#limit = limit;
  }

  /** A copy, in order, that a job can save. */
  get list(): Column[] {
    return Array.from(this.#byName.values(), (column) => ({ ...column }));
  }

  /** Puts the columns of rows that are stored already before the others. */
  restore(earlier: readonly Column[]): void {
    const own = this.list;
    this.#byName.clear();
    for (const column of earlier) this.#byName.set(column.name, { ...column });
    for (const column of own) if (!this.#byName.has(column.name)) this.#byName.set(column.name, column);
  }

  /** The fields of an item that have a column, which is added or widened for them. A throw changes nothing. */
  admit(item: unknown, check?: (fields: Fields) => void): Fields {
    let fields = valuesOf(item);
    if (this.#isFixed) fields = fields.filter(([name]) => this.#byName.has(name));
    let count = this.#byName.size;
    for (const field of fields) {
      const column = this.#byName.get(field[0]);
      if (column === undefined) count++;
      else field[1] = converted(field[1], column);
    }
    if (count === 0) throw new TypeError('the item has no fields');
    if (count > this.#limit)
      throw new RangeError(`its fields would make more than ${this.#limit} columns; JSON Lines has no such limit`);
    check?.(fields);
    for (const [name, value] of fields) this.#observe(name, typeOf(value));
    return fields;
  }

  #observe(name: string, type: Guess): void {
    const column = this.#byName.get(name);
    if (column === undefined) return void this.#byName.set(name, { name, type, source: 'data' });
    if (type === null || column.source === 'columns') return;
    const wider = widen(column.type, type);
    if (column.source !== 'expected') column.type = wider;
    else if (wider === column.type && (wider === type || wider !== 'text')) column.source = 'schema';
    else Object.assign(column, { type, source: 'data' });
  }
}

function converted(value: Value, { name, type, source }: Column): Value {
  if (source !== 'columns') return type === 'timestamp' && source !== 'data' ? (convert(value, type) ?? value) : value;
  // A selector that matches nothing gives empty text.
  const fitted = value === '' && type !== 'text' && type !== 'json' ? null : convert(value, settle(type));
  if (fitted === undefined) throw new TypeError(misfit(name, value, settle(type)));
  return fitted;
}
