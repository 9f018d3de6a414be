import { createReadStream } from 'node:fs';
import { PassThrough, pipeline, type Readable } from 'node:stream';
import { type Failure, hideCredentials, messageOf, usageError } from '../model/errors.js';
import { lazyLoader } from '../model/lazy.js';
import { printable, stderrLogger } from '../model/logger.js';
import { checkOptions, is } from '../model/options.js';
import { Request } from '../model/request.js';
import { isHttp } from '../url/parts.js';
import { splitRoute } from '../url/route.js';
import { cellsOf, takeRow } from './cells.js';
import { findHeader, type Header } from './header.js';
import { Lines, MAX_LINE_LENGTH } from './lines.js';

const decoding = lazyLoader(import.meta.url)<typeof import('encoding-sniffer')>('encoding-sniffer');

/** The options of `readStartUrls()`. */
export interface StartUrlOptions {
  /** Told of each row that is left out. The default warns on stderr. */
  onBadRow?: ((failure: Failure) => void) | undefined;
  /** The name of a CSV file's URL column. The default is `url`, `link` or the like, else the one that holds URLs. */
  column?: string | undefined;
  /** The charset of a text file that has no byte order mark, such as `gbk`. The default is UTF-8. */
  encoding?: string | undefined;
}

/** A request, the reason why the row gives none, or `undefined` for a row that is not meant to give one. */
type Reading = Request | string | undefined;

const BOM_BYTES = 3;
const NOT_UTF8 =
  'it is not UTF-8 text, or not in the encoding that you named. For a file that Chinese Excel saved, ' +
  'pass --input-encoding gbk (in code: encoding), or save it as "CSV UTF-8"';

/**
 * Reads start URLs lazily from a file or a stream: one URL a line, or a CSV or `.xlsx` file whose other columns
 * become `data`. A bad row is reported with its line number, and costs no other.
 *
 * @example
 * const shops = defineSpider({ name: 'shops', startUrls: () => readStartUrls('shops.csv'), parse });
 */
export function readStartUrls(source: string | Readable, options: StartUrlOptions = {}): AsyncIterable<Request> {
  checkOptions('readStartUrls()', options, { onBadRow: is.function, column: is.string, encoding: is.string });
  if (typeof source !== 'string' && typeof source?.pipe !== 'function') {
    throw usageError('readStartUrls() takes the path of a file, or a Readable.');
  }
  return { [Symbol.asyncIterator]: () => requestsIn(source, options) };
}

async function* requestsIn(source: string | Readable, options: StartUrlOptions): AsyncGenerator<Request> {
  const { onBadRow = (failure) => stderrLogger.warn(printable(failure.message)), column } = options;
  const file = typeof source === 'string' ? source : 'the input';
  let lines: Lines;
  if (/\.xls[xm]$/i.test(file)) {
    const { rows, unread } = await (await import('./workbook.js')).readSheet(file);
    for (const name of unread) {
      const message = `${file}: the sheet "${name}" has URLs too, but only the first such sheet is read.`;
      onBadRow({ kind: 'input', url: name, code: 'bad-row', message });
    }
    lines = Lines.of(rows);
  } else lines = new Lines(textOf(source, file, options.encoding));
  try {
    const header = await findHeader(lines, file, column);
    if (header?.names.some(isGarbled)) throw usageError(`${file}, line ${header.line}: ${NOT_UTF8}.`);
    lines.skip(header?.line ?? 0);
    for (let line = await lines.peek(); line !== undefined; line = await lines.peek()) {
      const reading = await readRow(lines, line.text, header);
      if (typeof reading === 'object') yield reading;
      else if (reading !== undefined) {
        const message = `${file}, line ${line.number}: ${reading}.`;
        onBadRow({ kind: 'input', url: shorten(line.text), code: 'bad-row', message });
      }
    }
  } finally {
    await lines.close();
  }
}

/** A byte order mark, as Excel and PowerShell write, wins over `encoding`. */
async function* textOf(source: string | Readable, file: string, encoding = 'utf-8'): AsyncGenerator<string> {
  const { DecodeStream } = decoding();
  const bytes = typeof source === 'string' ? createReadStream(source) : source;
  try {
    // A source may give strings, which the PassThrough turns into bytes.
    yield* pipeline(
      bytes,
      new PassThrough(),
      new DecodeStream({ defaultEncoding: new TextDecoder(encoding).encoding, maxBytes: BOM_BYTES }),
      () => {},
    );
  } catch (cause) {
    throw usageError(`cannot read start URLs from ${file}: ${messageOf(cause)}`, { cause });
  } finally {
    bytes.destroy();
  }
}

async function readRow(lines: Lines, text: string, header: Header | undefined): Promise<Reading> {
  const isTable = header !== undefined && header.names.length > 1;
  if (isTable && text.length <= MAX_LINE_LENGTH) return readCells(await takeRow(lines, header.delimiter), header);
  lines.skip(1);
  return text.length > MAX_LINE_LENGTH ? `it is over ${MAX_LINE_LENGTH} characters long` : readLine(text.trim());
}

function readLine(text: string): Reading {
  if (!/[^\s,;"]/.test(text) || text.startsWith('#')) return undefined;
  const quoted = text.startsWith('"') ? cellsOf(text, ',') : undefined;
  if (quoted?.length === 1) return requestFor(quoted[0]!);
  // A URL may hold a comma or a space, but hardly both, nor a second URL after one.
  const hasColumns = /\t|[,;]"|[\s,;]https?:\/\//i.test(text) || (/[,;]/.test(text) && text.includes(' '));
  if (!hasColumns || !text.includes('://')) return requestFor(text);
  return `"${shorten(text)}" is more than one URL. A file with columns needs a header, such as "url,name"`;
}

function readCells(cells: readonly string[] | undefined, { names, column }: Header): Reading {
  if (cells === undefined) return 'a quote is not closed where its cell ends';
  const url = cells[column] ?? '';
  const isComment = cells[0]!.startsWith('#') && cells.filter(Boolean).length === 1;
  if (isComment || url === names[column] || !cells.some(Boolean)) return undefined;
  if (cells.slice(names.length).some(Boolean)) {
    return `it has ${cells.length} cells and the header has ${names.length}. Quote each cell that holds the separator`;
  }
  if (cells.some(isGarbled)) return NOT_UTF8;
  if (url === '') return `its "${names[column]}" cell is empty`;
  const data = names.flatMap((name, index) =>
    index === column || !(name || cells[index]) ? [] : [[name || `column_${index + 1}`, cells[index] ?? ''] as const],
  );
  return requestFor(url, data.length > 0 ? Object.fromEntries(data) : undefined);
}

function requestFor(text: string, data?: Record<string, string>): Reading {
  if (isGarbled(text)) return NOT_UTF8;
  // The URL parser would join the lines of a cell, and takes "example.com,Name" for a host.
  const url = text.includes('\n') ? null : URL.parse(text);
  if (url !== null && isHttp(url.href) && /^[\w.:[\]-]+$/.test(url.hostname)) {
    return new Request({ ...splitRoute(url.href), data });
  }
  const advice = /^[\w-]+\.[\w.-]+(?:[:/?]|$)/.test(text) ? '. Put https:// before it' : '';
  return `"${shorten(text)}" is not an HTTP URL${advice}`;
}

function isGarbled(text: string): boolean {
  return text.includes('\ufffd');
}

function shorten(text: string): string {
  const shown = hideCredentials(text.slice(0, 2000));
  return shown.length > 200 ? `${shown.slice(0, 200)}…` : shown;
}
