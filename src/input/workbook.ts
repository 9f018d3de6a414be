import readWorkbook from 'read-excel-file/node';
import { messageOf, usageError } from '../model/errors.js';

/** The sheet of a workbook that has the start URLs. */
export interface Sheet {
  /** Its rows, as those of a file with tabs between the cells. */
  readonly rows: readonly string[];
  /** The names of later sheets that hold URLs too. */
  readonly unread: readonly string[];
}

/** Reads the first sheet that holds a URL, so that a cover sheet is passed over. */
export async function readSheet(file: string): Promise<Sheet> {
  const sheets = await readWorkbook(file).catch((cause: unknown) => {
    const advice = (cause as NodeJS.ErrnoException).code === 'ENOENT' ? '' : ' Save it as .xlsx, without a password.';
    throw usageError(`cannot read start URLs from ${file}: ${messageOf(cause).replace(/\.$/, '')}.${advice}`, {
      cause,
    });
  });
  const isUrl = (cell: unknown): boolean => typeof cell === 'string' && /^https?:\/\//i.test(cell);
  const [chosen = sheets[0], ...others] = sheets.filter(({ data }) => data.some((row) => row.some(isUrl)));
  return {
    rows: (chosen?.data ?? []).map((row) => row.map(cellOf).join('\t')),
    unread: others.map(({ sheet }) => sheet),
  };
}

function cellOf(value: unknown): string {
  // A workbook's times have no zone, and the library reads them as UTC. As fractions of a day, they miss the second.
  if (value instanceof Date)
    return new Date(Math.round(Number(value) / 1000) * 1000).toJSON()?.replace(/(?:T00:00:00)?\.000Z$/, '') ?? '';
  // Excel shows 15 digits, and stores 17.
  if (typeof value === 'number') return String(Number.isInteger(value) ? value : Number(value.toPrecision(15)));
  const text = String((value as string | boolean | null) ?? '');
  return /[",;|\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
