import { readFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { gunzipSync } from 'node:zlib';
import { DatabaseSync } from '@photostructure/sqlite';
import type { Sink, SinkContext } from 'crawlpipe';
import { parse } from 'csv-parse/sync';
import { onTestFinished } from 'vitest';
import { parseLines } from '../support/command.ts';
import { scratch } from '../support/scratch.ts';

export const store = (sink: Sink, items: Iterable<unknown>) => pipeline(Readable.from(items), sink);

let ownFolder: string | undefined;

/** One for each test. */
function jobFolder() {
  onTestFinished(() => (ownFolder = undefined));
  return (ownFolder ??= scratch()());
}

/** Opens a sink's driver as a job does. Rows are numbered from `firstId`, so a replay can repeat their ids. */
export async function openDriver({ driver }: Sink, context: Partial<SinkContext> = {}, firstId = 0) {
  const warnings: string[] = [];
  const log = { debug() {}, info() {}, warn: (message: string) => void warnings.push(message) };
  const { signal } = new AbortController();
  const crawl = { spider: { name: 'blog', schema: undefined }, startedAt: new Date(0), jobFolder: jobFolder() };
  const full: SinkContext = {
    position: undefined,
    durable: true,
    existing: 'refuse',
    log,
    signal,
    ...crawl,
    ...context,
  };
  await driver.check?.(full);
  // A position goes through JSON, as it does in a store.
  const saved = (receipt: { position?: unknown } | void) => JSON.parse(JSON.stringify(receipt ?? {})).position;
  let id = firstId;
  let afterCommit;
  const opened = {
    warnings,
    position: saved(await driver.open?.(full)),
    /** Writes and commits a batch. Resolves to the messages of the refused rows. */
    async write(...items: unknown[]) {
      const refused = await opened.writeUncommitted(...items);
      opened.position = saved(await afterCommit?.()) ?? opened.position;
      return refused;
    },
    async writeUncommitted(...items: unknown[]) {
      const receipt = await driver.write(
        items.map((item) => ({ id: `row-${id++}`, item: item as never, url: undefined })),
      );
      opened.position = saved({ position: receipt?.position });
      afterCommit = receipt?.afterCommit;
      return (receipt?.refused ?? []).map(({ message }) => message);
    },
    close: async (committed = true) => driver.close?.(committed),
  };
  return opened;
}

export function query(path: string, sql: string) {
  const database = new DatabaseSync(path);
  try {
    return database.prepare(sql).all();
  } finally {
    database.close();
  }
}

/** The items in an output file. CSV is read strictly, and its empty cells are left out. */
export function readItems(path: string): Record<string, unknown>[] {
  if (path.endsWith('.sqlite')) return query(path, 'SELECT item FROM items').map(({ item }) => JSON.parse(item));
  const text = (path.endsWith('.gz') ? gunzipSync(readFileSync(path)) : readFileSync(path)).toString();
  if (/\.jsonl(\.gz)?$/.test(path)) return parseLines(text);
  if (/\.json(\.gz)?$/.test(path)) return JSON.parse(text);
  const records: Record<string, string>[] = parse(text, { bom: true, columns: true });
  return records.map((record) => Object.fromEntries(Object.entries(record).filter(([, cell]) => cell !== '')));
}

export const TEXT_FILES = ['out.jsonl', 'out.json', 'out.csv'].flatMap((name) => [name, `${name}.gz`]);

export const numbered = (count: number, from = 0) =>
  Array.from({ length: count }, (_, index) => ({ name: `item ${from + index}` }));
