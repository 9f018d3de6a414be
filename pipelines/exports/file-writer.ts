import { chmodSync, mkdirSync, realpathSync, renameSync, rmSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Receipt, Row } from '../../src/index.js';
import type { Writer } from '../on-demand.js';
import type { Content } from './content.js';
import type { FilePosition, Start } from './file-start.js';
import type { Format } from './format.js';
import { Journal } from './journal.js';
import { beside, EMPTY, MarkedFile, syncFolderOf } from './marked-file.js';
import { type Packer, packerFor } from './packer.js';

/** Revisions are made at once until they have copied this much. Later ones wait for the end, to keep time linear. */
const EARLY_REVISION_BYTES = 4 * 1024 * 1024;

/** Writes a format into a regular file, which is whole after every batch. */
export class FileWriter implements Writer {
  readonly #content: Content;
  readonly #format: Format;
  readonly #owner: string;
  #file: MarkedFile;
  #packer: Packer;
  /** Only with a job. */
  #journal: Journal | undefined;
  #revisedBytes = 0;
  #failed = false;

  private constructor(content: Content, format: Format, start: Start) {
    this.#content = content;
    this.#format = format;
    this.#owner = start.owner;
    this.#packer = packerFor(content.gzip, start.member);
    const shared = !content.gzip && format.revision === undefined && format.ending() === '';
    this.#file = new MarkedFile(content.path, start.mark, shared);
  }

  static async open(content: Content, format: Format, start: Start, durable: boolean): Promise<FileWriter> {
    mkdirSync(dirname(content.path), { recursive: true });
    const writer = new FileWriter(content, format, start);
    try {
      if (start.cut) writer.#file.cutBack();
      if (start.trimBytes) await writer.#replace(withoutLast(start.trimBytes, content.chunks()));
      if (durable) {
        writer.#journal = await Journal.open(content.path, start.owner);
        await Promise.all([writer.#file.sync(), syncFolderOf(content.path)]);
      }
      return writer;
    } catch (error) {
      await writer.#release(false);
      throw error;
    }
  }

  get receipt(): Receipt {
    if (this.#journal === undefined) return {};
    const { member } = this.#packer;
    const position: FilePosition = { owner: this.#owner, mark: this.#file.mark, member, format: this.#format.state };
    return { position };
  }

  async write(rows: readonly Row[]): Promise<Receipt> {
    const { text, refused } = this.#format.encode(rows);
    if (text === '') return { ...this.receipt, refused };
    this.#failed = true;
    const body = this.#packer.pack(Buffer.from(text));
    const trailer = this.#packer.trailer(this.#format.ending());
    const bytes = trailer.length === 0 ? body : Buffer.concat([body, trailer]);
    if (this.#journal === undefined) {
      this.#file.extend(bytes, trailer.length);
      if (this.#revisedBytes + this.#file.mark.size < EARLY_REVISION_BYTES) await this.#revise();
    } else {
      await this.#journal.announce({ mark: this.#file.mark, bytes });
      this.#file.extend(bytes, trailer.length);
      await this.#file.sync();
    }
    this.#failed = false;
    return { ...this.receipt, refused };
  }

  async close(committed: boolean): Promise<void> {
    const settled = !this.#failed && (committed || this.#journal === undefined);
    try {
      // A revision moves every row, so with a job it waits until no row can be cut back any more.
      if (settled) await this.#revise();
    } finally {
      await this.#release(settled);
    }
  }

  async #release(settled: boolean): Promise<void> {
    this.#file.close();
    await this.#journal?.close(!settled);
  }

  async #revise(): Promise<void> {
    const { revision } = this.#format;
    if (!revision?.isDue()) return;
    await this.#replace(revision.apply(this.#content));
    this.#revisedBytes += this.#file.mark.size;
  }

  /** Writes the file anew under another name and renames it, so that a crash leaves the old one or the new one. */
  async #replace(text: AsyncIterable<string | Buffer>): Promise<void> {
    const path = realpathSync(this.#content.path);
    const draftPath = beside(path, 'draft');
    rmSync(draftPath, { force: true });
    const draft = new MarkedFile(draftPath, EMPTY, false, 0o600);
    const packer = packerFor(this.#content.gzip);
    try {
      for await (const piece of text) draft.extend(packer.pack(Buffer.from(piece)), 0);
      const trailer = packer.trailer(this.#format.ending());
      draft.extend(trailer, trailer.length);
      await draft.sync();
      chmodSync(draftPath, statSync(path).mode);
      renameSync(draftPath, path);
    } catch (error) {
      draft.close();
      rmSync(draftPath, { force: true });
      throw error;
    }
    this.#file.close();
    this.#file = draft;
    this.#packer = packer;
    await syncFolderOf(path);
  }
}

async function* withoutLast(count: number, chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let held = Buffer.alloc(0);
  for await (const chunk of chunks) {
    const bytes = Buffer.concat([held, chunk]);
    held = bytes.subarray(-count);
    yield bytes.subarray(0, -count);
  }
}
