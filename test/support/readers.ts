import { execFileSync } from 'node:child_process';
import { ask } from './desk.ts';
import { available } from './servers.ts';

const python = await ask<string>('readers');

export const hasReaders = available(python, 'pyarrow and openpyxl', 'install micromamba');

/** Runs Python, which gives its result to `show`. A time comes as ISO text after an `@`. */
export function runPython(script: string, ...args: string[]) {
  const start = `import sys, json
def show(value): print(json.dumps(value, default=lambda time: '@' + time.isoformat(timespec='milliseconds')))\n`;
  return JSON.parse(execFileSync(python!, ['-c', start + script, ...args], { encoding: 'utf8', maxBuffer: 2 ** 28 }));
}

const READ = {
  parquet: `import pyarrow.parquet as parquet
def rows(path): return parquet.ParquetFile(path).read().to_pylist()`,
  xlsx: `import openpyxl, openpyxl.utils.escape as escape
def text(value): return escape.unescape(value) if isinstance(value, str) else value
def rows(path):
    for sheet in openpyxl.load_workbook(path):
        header, *rest = [[text(value) for value in row] for row in sheet.values] or [[]]
        yield from (dict(zip(header, row)) for row in rest)`,
};

/** The rows of Parquet files or of workbooks, as pyarrow or openpyxl reads them, without their empty cells. */
export function readTables(...paths: string[]): Record<string, unknown>[] {
  const show = 'show([{k: v for k, v in row.items() if v is not None} for path in sys.argv[1:] for row in rows(path)])';
  return runPython(`${READ[paths[0].split('.').at(-1)!]}\n${show}`, ...paths);
}
