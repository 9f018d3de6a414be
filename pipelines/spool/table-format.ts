import type { Json } from '../../src/index.js';
import type { Column, Columns } from '../columns/columns.js';
import type { Fields, Value } from '../columns/values.js';
import type { Build, SpoolFormat } from './format.js';

/** In a line, what JSON has no word for is tagged, and so is every object that could be taken for a tag. */
type Tagged = { date: number } | { bigint: string } | { object: object };

/** What the formats with columns share: they learn the columns while the rows are spooled. */
export abstract class TableFormat implements SpoolFormat {
  protected readonly columns: Columns;

  constructor(columns: Columns) {
    this.columns = columns;
  }

  get state(): Json {
    return this.columns.list;
  }

  set state(state: Json) {
    this.columns.restore(state as Column[]);
  }

  encode(item: unknown): string {
    const line: Value[] = [];
    for (const [name, value] of this.columns.admit(item, this.check)) line.push(name, tag(value));
    return JSON.stringify(line);
  }

  /** Throws for fields that the format cannot hold. */
  protected check?(this: void, fields: Fields): void;

  abstract adopt(file: string): Promise<boolean>;
  abstract build(work: Build): Promise<void>;

  /** Gives a function that reads a line as a value for each column. */
  protected decoder(): (line: string) => Value[] {
    const places = new Map(this.columns.list.map(({ name }, index) => [name, index]));
    return (line) => {
      const values = Array<Value>(places.size).fill(null);
      for (const [name, value] of fieldsIn(line)) values[places.get(name)!] = value;
      return values;
    };
  }
}

export function fieldsIn(line: string): Fields {
  const parts = JSON.parse(line) as Value[];
  const fields: Fields = [];
  for (let at = 0; at < parts.length; at += 2) fields.push([parts[at] as string, untag(parts[at + 1] as Value)]);
  return fields;
}

function tag(value: Value): Value {
  if (typeof value === 'bigint') return { bigint: String(value) };
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return value instanceof Date ? { date: value.getTime() } : { object: value };
}

function untag(value: Value): Value {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  const tagged = value as Tagged;
  return 'date' in tagged ? new Date(tagged.date) : 'bigint' in tagged ? BigInt(tagged.bigint) : tagged.object;
}
