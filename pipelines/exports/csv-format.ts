import { isDeepStrictEqual } from 'node:util';
import type { Json, Row } from '../../src/index.js';
import { looseName } from '../columns/names.js';
import { valuesOf } from '../columns/values.js';
import { encodeEach, type Refusal } from '../failures.js';
import type { Content, Source } from './content.js';
import { cellOf, lineOf } from './csv-cells.js';
import type { Layout } from './csv-reader.js';
import type { Destination, Format, Revision } from './format.js';

/** As many as a spreadsheet has. */
export const MAX_COLUMNS = 16_384;
/** How much a pipe's header waits for, so that it can name the columns that the first row lacks. */
const HELD = { rows: 1000, characters: 4 * 1024 * 1024 };
const BOM = '\uFEFF';

export interface CsvSettings {
  columns?: readonly string[] | undefined;
  delimiter?: string | undefined;
  bom?: boolean | undefined;
  escapeFormulas?: boolean | undefined;
}

/** A row as text, before it is filled up to the header's width. */
interface Line {
  readonly text: string;
  readonly width: number;
}

type State = Layout & {
  /** How many of the columns the header in the file accounts for; 0 until there is one. */
  readonly headed: number;
  /** What must come before the next line. */
  readonly lead: string;
};

/** RFC 4180, with a column for every field that any item has. */
export class CsvFormat implements Format {
  readonly #destination: Destination;
  readonly #only: ReadonlySet<string> | undefined;
  readonly #escapesFormulas: boolean;
  #state: State;
  /** The column of each field that has been seen. */
  readonly #places = new Map<string, number>();
  /** The header's columns that no field has taken, by their plain names. */
  #free: Map<string, number[]> | undefined;
  #held: Line[] = [];
  #heldCharacters = 0;

  constructor({ columns, delimiter = ',', bom, escapeFormulas = true }: CsvSettings, destination: Destination) {
    this.#destination = destination;
    this.#escapesFormulas = escapeFormulas;
    this.#only = columns && new Set(columns);
    const lead = (bom ?? destination.startsFile) ? BOM : '';
    const names = [...(this.#only ?? [])].map((name) => cellOf(name, escapeFormulas));
    this.#state = { delimiter, newline: '\r\n', columns: names, headerAt: 0, records: 0, headed: 0, lead };
    const sent = destination.header?.columns ?? [];
    if (sent.length > 0) this.#state = { ...this.#state, columns: sent, headed: sent.length, lead: '' };
  }

  get state(): Json {
    return this.#state;
  }

  set state(state: Json) {
    this.#state = state as State;
  }

  encode(rows: readonly Row[]): { text: string; refused: Refusal[] } {
    const { encoded, refused } = encodeEach(rows, (row) => this.#lineOf(this.#cellsOf(row)));
    for (const line of encoded) {
      this.#held.push(line);
      this.#heldCharacters += line.text.length;
    }
    if (this.#held.length === 0 || this.#waitsForColumns()) return { text: '', refused };

    const { columns, headed, records } = this.#state;
    const withHeader = headed === 0 || (this.#destination.watched && headed < columns.length);
    const text = this.#textOfHeld(withHeader);
    const added = this.#held.length + Number(withHeader);
    this.#state = { ...this.#state, records: records + added, headed: withHeader ? columns.length : headed, lead: '' };
    this.#held = [];
    return { text, refused };
  }

  ending(): string {
    return this.#state.headed === 0 && this.#state.columns.length > 0 ? this.#textOfHeld(true) : '';
  }

  async adopt(content: Content): Promise<number> {
    const { layoutOf } = await import('./csv-reader.js');
    const { head, tail } = await content.edges();
    const layout = await layoutOf(content, head, this.#state.delimiter);
    const lead = /(?:^\uFEFF?|[\r\n])$/.test(tail) ? '' : layout.newline;
    const { records, columns } = layout;
    this.#state =
      columns.length === 0
        ? { ...this.#state, headerAt: records, records, lead }
        : { ...layout, headed: columns.length, lead };
    return 0;
  }

  readonly revision: Revision = {
    isDue: () => this.#state.headed > 0 && this.#state.headed < this.#state.columns.length,
    apply: (source) => this.#widen(source),
    recognise: (content, state) => this.#recognise(content, state as State),
  };

  #cellsOf(row: Row): string[] {
    const fields = valuesOf(row.item).filter(([name]) => this.#only?.has(name) ?? true);
    const unplaced = fields.filter(([name]) => !this.#places.has(name)).map(([name]) => name);
    if (unplaced.length > 0) this.#place(this.#withExpected(unplaced));
    if (this.#state.columns.length === 0) throw new TypeError('the item has no fields');
    const cells: string[] = [];
    for (const [name, value] of fields) cells[this.#places.get(name)!] = cellOf(value, this.#escapesFormulas);
    return cells;
  }

  /** Only a recrawl's changed items have `_previous`, and a pipe's header may be gone before the first of them. */
  #withExpected(fields: readonly string[]): readonly string[] {
    const isOpen = this.#destination.streamed && this.#only === undefined && this.#state.headed === 0;
    const isExpected = isOpen && fields.includes('_change') && !this.#places.has('_previous');
    return isExpected ? [...new Set([...fields, '_previous'])] : fields;
  }

  #lineOf(cells: readonly string[]): Line {
    return { text: lineOf(cells, this.#state.delimiter), width: Math.max(1, cells.length) };
  }

  /** Gives each field the column of its name, else one that differs only in case or spacing, else a new one. */
  #place(fields: readonly string[]): void {
    const { columns, headed } = this.#state;
    const nameOf = (field: string): string => cellOf(field, this.#escapesFormulas);
    const take = (field: string, exact: boolean): boolean => {
      const name = nameOf(field);
      const free = this.#freeColumns().get(looseName(name)) ?? [];
      const found = free.findIndex((index) => !exact || columns[index] === name);
      if (found >= 0) this.#places.set(field, free.splice(found, 1)[0]!);
      return found >= 0;
    };
    const added = fields.filter((field) => !take(field, true)).filter((field) => !take(field, false));
    if (added.length > 0 && headed > 0 && this.#destination.streamed && !this.#destination.watched)
      throw new TypeError(
        `the header has gone down the pipe without its field "${added[0]}". Name the columns, or write to a file`,
      );
    if (columns.length + added.length > MAX_COLUMNS)
      throw new RangeError(
        `its fields would give the CSV more than ${MAX_COLUMNS} columns; JSON Lines has no such limit`,
      );
    for (const [index, field] of added.entries()) this.#places.set(field, columns.length + index);
    this.#state = { ...this.#state, columns: [...columns, ...added.map(nameOf)] };
  }

  #freeColumns(): Map<string, number[]> {
    if (this.#free !== undefined) return this.#free;
    const free = new Map<string, number[]>();
    for (const [index, name] of this.#state.columns.entries())
      free.set(looseName(name), [...(free.get(looseName(name)) ?? []), index]);
    return (this.#free = free);
  }

  #waitsForColumns(): boolean {
    if (!this.#destination.mayHold || this.#only !== undefined || this.#state.headed > 0) return false;
    return this.#held.length < HELD.rows && this.#heldCharacters < HELD.characters;
  }

  #textOfHeld(withHeader: boolean): string {
    const { columns, delimiter, newline, lead } = this.#state;
    if (withHeader) this.#destination.header?.onSent(columns);
    const lines = withHeader ? [this.#lineOf(columns), ...this.#held] : this.#held;
    // A lone empty cell would be an empty line, which readers skip.
    const filled = lines.map(({ text, width }) => (text + delimiter.repeat(columns.length - width) || '""') + newline);
    return lead + filled.join('');
  }

  async #recognise(content: Content, saved: State): Promise<boolean> {
    if (saved.headed === saved.columns.length) return false;
    const { measure } = await import('./csv-reader.js');
    const found = await measure(content, saved.delimiter, saved.headerAt).catch(() => undefined);
    if (found?.records !== saved.records || !isDeepStrictEqual(found.columns, saved.columns)) return false;
    if (!(await content.edges()).tail.endsWith(saved.newline)) return false;
    this.#state = { ...saved, headed: saved.columns.length };
    return true;
  }

  /** Adds the new names to the header and empty cells to the rows. What is there keeps its own quoting. */
  async *#widen(content: Source): AsyncGenerator<string> {
    const { recordsOf } = await import('./csv-reader.js');
    const { columns, delimiter, newline, headerAt } = this.#state;
    let text = (await content.edges()).head.startsWith(BOM) ? BOM : '';
    let index = 0;
    for await (const { cells, line } of recordsOf(content, delimiter)) {
      const missing = Math.max(0, columns.length - cells.length);
      if (index === headerAt) text += line + lineOf(['', ...columns.slice(cells.length)], delimiter) + newline;
      else text += line + (index > headerAt && line !== '' ? delimiter.repeat(missing) : '') + newline;
      index++;
      if (text.length < 65_536) continue;
      yield text;
      text = '';
    }
    yield text;
    this.#state = { ...this.#state, headed: columns.length };
  }
}
