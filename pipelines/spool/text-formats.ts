import { copyFile } from 'node:fs/promises';
import { type Item, type SinkContext, toJson } from '../../src/index.js';
import { Columns } from '../columns/columns.js';
import { Content } from '../exports/content.js';
import { CsvFormat, type CsvSettings, MAX_COLUMNS } from '../exports/csv-format.js';
import { findStart, holdsNoRows } from '../exports/file-start.js';
import { FileWriter } from '../exports/file-writer.js';
import { FILE, type Format } from '../exports/format.js';
import type { Build, SpoolFormat } from './format.js';
import { fieldsIn, TableFormat } from './table-format.js';

/** Makes a text file out of a spool with the writer that otherwise writes it during the crawl. */
class TextFile {
  readonly #name: string;
  readonly #context: SinkContext;

  constructor(name: string, context: SinkContext) {
    this.#name = name;
    this.#context = { ...context, position: undefined, durable: false, existing: 'append' };
  }

  async adopt(file: string, format: Format): Promise<boolean> {
    const content = new Content(this.#name, file);
    if (await holdsNoRows(content, format)) return false;
    await format.adopt(content);
    return true;
  }

  async build({ draft, base, lines }: Build, format: Format, itemOf: (line: string) => Item): Promise<void> {
    if (base !== undefined) await copyFile(base, draft);
    const content = new Content(this.#name, draft);
    const writer = await FileWriter.open(content, format, await findStart(content, format, this.#context), false);
    try {
      for await (const some of lines) {
        const { refused = [] } = await writer.write(some.map((line) => ({ id: '', item: itemOf(line), url: '' })));
        if (refused.length > 0) throw new Error(refused[0]!.message);
      }
    } finally {
      await writer.close(true);
    }
  }
}

export function spooledJson(name: string, context: SinkContext, makeFormat: () => Format): SpoolFormat {
  const file = new TextFile(name, context);
  return {
    state: null,
    encode: toJson,
    adopt: (path) => file.adopt(path, makeFormat()),
    build: (work) => file.build(work, makeFormat(), JSON.parse),
  };
}

/** Each part has the columns of the parts before it, in the same order. */
export class SpooledCsv extends TableFormat {
  readonly #file: TextFile;
  readonly #settings: CsvSettings;

  constructor(name: string, context: SinkContext, settings: CsvSettings) {
    super(new Columns(settings.columns, undefined, MAX_COLUMNS));
    this.#file = new TextFile(name, context);
    this.#settings = settings;
  }

  adopt(path: string): Promise<boolean> {
    return this.#file.adopt(path, new CsvFormat(this.#settings, FILE));
  }

  build(work: Build): Promise<void> {
    const format = new CsvFormat({ ...this.#settings, columns: this.columns.list.map(({ name }) => name) }, FILE);
    return this.#file.build(work, format, (line) => Object.fromEntries(fieldsIn(line)));
  }
}
