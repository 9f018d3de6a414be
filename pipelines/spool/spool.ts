import { createReadStream, lstatSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { startsAs } from '../exports/journal.js';
import { type Mark, MarkedFile } from '../exports/marked-file.js';
import { syncFolderOf } from '../storage/disk-sync.js';

/** The rows that wait for one file. Its number is that of the file's `{part}`. */
export type Segment = { readonly number: number; readonly rows: number; readonly mark: Mark };

/** A folder with a file of lines for each segment, and the drafts that are made of them. */
export class Spool {
  readonly folder: string;
  readonly #durable: boolean;
  #open: { number: number; file: MarkedFile } | undefined;

  constructor(folder: string, durable: boolean) {
    this.folder = folder;
    this.#durable = durable;
  }

  /** Makes the folder, with nothing in it but these segments as they were committed. */
  async open(segments: readonly Segment[]): Promise<void> {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    // The folder for temporary files is open to all, and a link there would lead the removal below elsewhere.
    if (!lstatSync(this.folder).isDirectory()) throw new Error(`${this.folder} is not a folder`);
    const kept = new Set(segments.map((segment) => this.#rowsOf(segment)));
    // In order of name each note would go before its rows, which would then be published again.
    for (const name of readdirSync(this.folder).toSorted().toReversed())
      if (!kept.has(this.pathOf(name))) rmSync(this.pathOf(name), { recursive: true });
    for (const segment of segments) this.#fileOf(segment);
    if (this.#durable) await syncFolderOf(this.folder);
  }

  pathOf(name: string): string {
    return join(this.folder, name);
  }

  has(segment: Segment): Promise<boolean> {
    return startsAs(this.#rowsOf(segment), segment.mark);
  }

  async add(segment: Segment, lines: readonly string[]): Promise<Segment> {
    const file = this.#fileOf(segment);
    file.extend(Buffer.from(`${lines.join('\n')}\n`), 0);
    if (this.#durable) await Promise.all([file.sync(), segment.rows === 0 && syncFolderOf(this.#rowsOf(segment))]);
    return { number: segment.number, rows: segment.rows + lines.length, mark: file.mark };
  }

  async *lines(segment: Segment): AsyncGenerator<string[]> {
    if (segment.rows === 0) return;
    yield* linesIn(createReadStream(this.#rowsOf(segment), { end: segment.mark.size - 1 }));
  }

  /** Notes the checksum of a file that is about to be published, by which a resumed job knows that it was. */
  async notePublishing(segment: Segment, checksum: string): Promise<void> {
    if (!this.#durable) return;
    await writeFile(this.#noteOf(segment), checksum, { flush: true });
    await syncFolderOf(this.#noteOf(segment));
  }

  notedChecksum(segment: Segment): Promise<string | undefined> {
    return readFile(this.#noteOf(segment), 'utf8').catch(() => undefined);
  }

  /** The rows go before the note: left without it, they would be published again. */
  async drop(segment: Segment): Promise<void> {
    if (this.#open?.number === segment.number) this.close();
    rmSync(this.#rowsOf(segment), { force: true });
    if (this.#durable) await syncFolderOf(this.#rowsOf(segment));
    rmSync(this.#noteOf(segment), { force: true });
  }

  close(): void {
    this.#open?.file.close();
    this.#open = undefined;
  }

  remove(): void {
    rmSync(this.folder, { recursive: true, force: true });
  }

  #fileOf(segment: Segment): MarkedFile {
    if (this.#open?.number === segment.number) return this.#open.file;
    this.close();
    this.#open = { number: segment.number, file: new MarkedFile(this.#rowsOf(segment), segment.mark, 0o600) };
    this.#open.file.cutBack();
    return this.#open.file;
  }

  #rowsOf({ number }: Segment): string {
    return this.pathOf(`${number}.rows`);
  }

  #noteOf({ number }: Segment): string {
    return this.pathOf(`${number}.md5`);
  }
}

/** The lines that end in a line feed, one or more at a time. */
export async function* linesIn(bytes: Readable): AsyncGenerator<string[]> {
  let rest = '';
  for await (const text of bytes.setEncoding('utf8')) {
    const lines = (text as string).split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop()!;
    if (lines.length > 0) yield lines;
  }
}
