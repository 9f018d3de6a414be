import { createWriteStream } from 'node:fs';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { openPromise } from 'yauzl';
import { ZipFile } from 'yazl';
import type { SinkContext } from '../../src/index.js';
import { Columns } from '../columns/columns.js';
import type { ColumnList } from '../columns/options.js';
import { type Fields, textOf } from '../columns/values.js';
import { cannotAppend } from '../failures.js';
import type { Build } from '../spool/format.js';
import { linesIn } from '../spool/spool.js';
import { TableFormat } from '../spool/table-format.js';
import { lettersOf, rowXml, textsIn } from './cells.js';
import { partsAround, SHEET_END, sheetPath, sheetStart, STYLES } from './parts.js';

const LIMITS = { columns: 16_384, rows: 1_048_576, characters: 32_767 };
/** Each sheet starts with the header. */
const ITEMS_A_SHEET = LIMITS.rows - 1;
/** The zip file's comment, which any program that saves the workbook again leaves out. */
const COMMENT = /^crawlpipe format 1, (\d+) rows$/;

/** An Excel workbook. Each cell has its value's own type, and rows past a sheet's last go on in a new sheet. */
export class XlsxFormat extends TableFormat {
  readonly #name: string;

  constructor(name: string, columns: ColumnList | undefined, schema: SinkContext['spider']['schema']) {
    super(new Columns(columns, schema, LIMITS.columns));
    this.#name = name;
  }

  protected override check(this: void, fields: Fields): void {
    for (const [name, value] of fields)
      if (value !== null && Math.max(name.length, textOf(value).length) > LIMITS.characters)
        throw new RangeError(
          `its field "${name.slice(0, 100)}" has more than the ${LIMITS.characters} characters that a cell of Excel holds`,
        );
  }

  async adopt(path: string): Promise<boolean> {
    if ((await this.#countRows(path)) === 0) return false;
    for await (const [header] of rowsIn(path, 1)) {
      if (header === undefined) continue;
      const own = new Map(this.columns.list.map((column) => [column.name, column]));
      this.columns.restore(textsIn(header).map((name) => own.get(name) ?? { name, type: null, source: 'data' }));
      break;
    }
    return true;
  }

  async build({ draft, base, lines, rows }: Build): Promise<void> {
    const names = this.columns.list.map(({ name }) => name);
    const letters = names.map((_, index) => lettersOf(index));
    const earlier = base === undefined ? 0 : await this.#countRows(base);
    const total = earlier + rows;
    const decode = this.decoder();
    const spooled = lines[Symbol.asyncIterator]();
    let waiting: string[] = [];

    async function* sheetXml(sheet: number): AsyncGenerator<string> {
      const before = (sheet - 1) * ITEMS_A_SHEET;
      const last = Math.min(total - before, ITEMS_A_SHEET) + 1;
      yield sheetStart(`${letters.at(-1) ?? 'A'}${last}`) + rowXml(1, names, letters, STYLES.header);
      // New columns come after the old ones, so earlier rows are copied as they are.
      if (earlier > before)
        for await (const some of rowsIn(base!, sheet))
          yield some.map((row) => (row.startsWith('<row r="1">') ? '' : `${row}\n`)).join('');
      for (let row = Math.max(0, earlier - before) + 2; row <= last;) {
        if (waiting.length === 0) waiting = (await spooled.next()).value as string[];
        yield waiting
          .splice(0, last - row + 1)
          .map((line) => rowXml(row++, decode(line), letters))
          .join('');
      }
      yield SHEET_END;
    }

    const zip = new ZipFile();
    const archive = zip.outputStream as Readable;
    const sheets = Math.max(1, Math.ceil(total / ITEMS_A_SHEET));
    for (const [path, xml] of partsAround(sheets)) zip.addBuffer(Buffer.from(xml), path);
    // The zip file starts on each sheet when it has finished the one before.
    for (let sheet = 1; sheet <= sheets; sheet++) {
      const xml = Readable.from(sheetXml(sheet), { objectMode: false }).on('error', (error) => archive.destroy(error));
      zip.addReadStream(xml, sheetPath(sheet));
    }
    zip.end({ forceZip64Format: false, comment: `crawlpipe format 1, ${total} rows` });
    await pipeline(archive, createWriteStream(draft)).finally(() => spooled.return?.());
  }

  async #countRows(path: string): Promise<number> {
    const zip = await openPromise(path).catch((error: unknown) => {
      throw cannotAppend(this.#name, 'it is not a whole Excel workbook', error);
    });
    zip.close();
    const rows = COMMENT.exec(zip.comment)?.[1];
    if (rows === undefined)
      throw cannotAppend(this.#name, 'another program saved it, and what that added would be lost');
    return Number(rows);
  }
}

/** The rows of a sheet that we wrote, as XML, some at a time. */
async function* rowsIn(path: string, sheet: number): AsyncGenerator<string[]> {
  const zip = await openPromise(path);
  for await (const entry of zip.eachEntry()) {
    if (entry.fileName !== sheetPath(sheet)) continue;
    for await (const lines of linesIn(await zip.openReadStreamPromise(entry)))
      yield lines.filter((line) => line.startsWith('<row '));
  }
}
