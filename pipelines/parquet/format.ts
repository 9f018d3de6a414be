import { asyncBufferFromFile, parquetMetadataAsync, parquetRead, type SchemaElement } from 'hyparquet';
import { fileWriter, ParquetWriter } from 'hyparquet-writer';
import type { SinkContext } from '../../src/index.js';
import { type Column, Columns } from '../columns/columns.js';
import type { ColumnList, ColumnType } from '../columns/options.js';
import { convert, elementOf, isList, settle } from '../columns/types.js';
import type { Value } from '../columns/values.js';
import { cannotAppend } from '../failures.js';
import type { Build } from '../spool/format.js';
import { TableFormat } from '../spool/table-format.js';

const MAX_COLUMNS = 16_384;
/**
 * A row group is in memory while it is written, and a larger one leaves several times its size in garbage. A wide
 * table gets more cells, since the footer has an entry for each column of each group.
 */
const GROUP = { cells: 40_000, wideRows: 1000, wideCells: 200_000, characters: 2 * 1024 * 1024 };
/** The entry of the file's metadata that has our columns. */
const NOTE = 'crawlpipe';
const VERSION = 1;

const ELEMENTS: Readonly<Record<string, Omit<SchemaElement, 'name'>>> = {
  text: { type: 'BYTE_ARRAY', converted_type: 'UTF8' },
  integer: { type: 'INT64' },
  number: { type: 'DOUBLE' },
  boolean: { type: 'BOOLEAN' },
  timestamp: { type: 'INT64', converted_type: 'TIMESTAMP_MILLIS' },
  json: { type: 'BYTE_ARRAY', converted_type: 'JSON' },
};

/** Parquet fixes its types before the first row, so the file is made once all its rows have been seen. */
export class ParquetFormat extends TableFormat {
  readonly #name: string;

  constructor(name: string, columns: ColumnList | undefined, schema: SinkContext['spider']['schema']) {
    super(new Columns(columns, schema, MAX_COLUMNS));
    this.#name = name;
  }

  async adopt(path: string): Promise<boolean> {
    const { metadata, columns } = await this.#open(path);
    if (metadata.num_rows > 0) this.columns.restore(columns);
    return metadata.num_rows > 0;
  }

  async build({ draft, base, lines }: Build): Promise<void> {
    const known = this.columns.list;
    // Some readers refuse a file with no column.
    const columns = (known.length > 0 ? known : [{ name: 'url', type: null }]).map(({ name, type }) => ({
      name,
      type: settle(type),
    }));
    const writer = new ParquetWriter({
      writer: fileWriter(draft),
      schema: [{ name: 'root', num_children: columns.length }, ...columns.flatMap(elementsOf)],
      kvMetadata: [{ key: NOTE, value: JSON.stringify({ version: VERSION, columns: known }) }],
    });
    const writeGroup = async (rows: readonly Value[][]): Promise<void> => {
      if (rows.length === 0) return;
      const columnData = columns.map(({ name, type }, index) => ({
        name,
        data: rows.map((values) => cellOf(values[index] ?? null, type)),
      }));
      await writer.write({ columnData, rowGroupSize: rows.length });
    };

    if (base !== undefined) for await (const rows of this.#groupsIn(base)) await writeGroup(rows);
    const decode = this.decoder();
    const cells = Math.max(GROUP.cells, Math.min(GROUP.wideRows * columns.length, GROUP.wideCells));
    let rows: Value[][] = [];
    let characters = 0;
    for await (const some of lines) {
      for (const line of some) {
        characters += line.length;
        if (rows.push(decode(line)) * columns.length < cells && characters < GROUP.characters) continue;
        await writeGroup(rows);
        [rows, characters] = [[], 0];
      }
    }
    await writeGroup(rows);
    await writer.finish();
  }

  /** An adopted file's columns are the first of ours, in the same order. */
  async *#groupsIn(path: string): AsyncGenerator<Value[][]> {
    const { file, metadata } = await this.#open(path);
    let rowStart = 0;
    for (const { num_rows } of metadata.row_groups) {
      const rowEnd = rowStart + Number(num_rows);
      let group: Value[][] = [];
      await parquetRead({ file, metadata, rowStart, rowEnd, onComplete: (rows) => void (group = rows as Value[][]) });
      yield group.map((values) => values.map(withNumbers));
      rowStart = rowEnd;
    }
  }

  async #open(path: string) {
    const file = await asyncBufferFromFile(path);
    const metadata = await parquetMetadataAsync(file).catch((error: unknown) => {
      throw cannotAppend(this.#name, 'it is not a whole Parquet file', error);
    });
    const note = metadata.key_value_metadata?.find(({ key }) => key === NOTE)?.value;
    // Other programs copy the note into files whose columns are no longer these.
    if (note === undefined || !metadata.created_by?.startsWith('hyparquet'))
      throw cannotAppend(this.#name, 'another program wrote it, and its types may not survive a copy');
    const { version, columns } = JSON.parse(note) as { version: number; columns: Column[] };
    if (version > VERSION) throw cannotAppend(this.#name, 'a newer crawlpipe wrote it');
    return { file, metadata, columns };
  }
}

function elementsOf({ name, type }: { name: string; type: ColumnType }): SchemaElement[] {
  if (!isList(type)) return [{ name, repetition_type: 'OPTIONAL', ...ELEMENTS[type] }];
  return [
    { name, repetition_type: 'OPTIONAL', converted_type: 'LIST', num_children: 1 },
    { name: 'list', repetition_type: 'REPEATED', num_children: 1 },
    ...elementsOf({ name: 'element', type: settle(elementOf(type)) }),
  ];
}

/** The writer takes 64-bit integers only as BigInts. */
function cellOf(value: Value, type: ColumnType): Value {
  const cell = convert(value, type);
  if (cell === undefined) throw new TypeError(`a value does not fit the type ${type}`);
  if (cell === null) return null;
  if (type === 'integer[]') return (cell as Value[]).map((part) => cellOf(part, 'integer'));
  if (type === 'json' && typeof cell === 'bigint') return String(cell);
  return type === 'integer' ? BigInt(cell as number) : cell;
}

/** The reader gives every 64-bit integer as a BigInt. */
function withNumbers(value: Value | undefined): Value {
  if (Array.isArray(value)) return value.map(withNumbers);
  return typeof value === 'bigint' && Number.isSafeInteger(Number(value)) ? Number(value) : (value ?? null);
}
