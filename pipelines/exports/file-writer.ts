import { chmodSync, realpathSync, renameSync, rmSync, statSync } from 'node:fs';
import type { Receipt, Row } from '../../src/index.js';
import type { Writer } from '../on-demand.js';
import { syncFolderOf } from '../storage/disk-sync.js';
import type { Content } from './content.js';
import type { FilePosition, Start } from './file-start.js';
import type { Format } from './format.js';
import { heldPathOf, HeldRows } from './held-rows.js';
import { Journal } from './journal.js';
import { beside, EMPTY, MarkedFile } from './marked-file.js';
import { type Packer, packerFor } from './packer.js';

/** Revisions are made at once until they have copied this much. */
const EARLY_REVISION_BYTES = 4 * 1024 * 1024;
/** After that, each is followed by a pause this many times as long as it took, which keeps a crawl's time linear. */
const REVISION_PAUSE = 10;

/** Writes a format into a regular file, which is whole after every batch. */
export class FileWriter implements Writer {
  readonly #content: Content;
  readonly #format: Format;
  readonly #owner: string;
  readonly #held: HeldRows;
  #file: MarkedFile;
  #packer: Packer;
  /** Only with a job. */
  #journal: Journal | undefined;
  #revisedBytes = 0;
  #nextRevisionAt = 0;
  #failed = false;

  private constructor(content: Content, format: Format, start: Start) {
    this.#content = content;
    this.#format = format;
    this.#owner = start.owner;
    this.#packer = packerFor(content.gzip, start.member);
    this.#file = new MarkedFile(content.path, start.mark);
    this.#held = new HeldRows(content.path, start.held ?? EMPTY);
  }

  static async open(content: Content, format: Format, start: Start, durable: boolean): Promise<FileWriter> {
    if (start.setAside !== undefined) renameSync(heldPathOf(content.path), start.setAside);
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
    return { position: this.#held.mark.size > 0 ? { ...position, held: this.#held.mark } : position };
  }

  async write(rows: readonly Row[]): Promise<Receipt> {
    const { text, refused } = this.#format.encode(rows);
    if (text === '') return { ...this.receipt, refused };
    this.#failed = true;
    // Checked before the journal is written to, since that vouches for the file.
    this.#file.check();
    const durable = this.#journal !== undefined;
    await (this.#format.revision?.isDue() ? this.#held.add(text, durable) : this.#append(text));
    this.#failed = false;

    const receipt = { ...this.receipt, refused };
    if (this.#held.mark.size === 0 || performance.now() < this.#nextRevisionAt) return receipt;
    // A revision moves every row, so with a job it waits until no row can be cut back any more.
    if (durable) return { ...receipt, afterCommit: () => this.#revise().then(() => this.receipt) };
    await this.#revise();
    return receipt;
  }

  async close(committed: boolean): Promise<void> {
    const settled = !this.#failed && (committed || this.#journal === undefined);
    try {
      if (!this.#failed) this.#file.check();
      if (settled) await this.#revise();
    } finally {
      await this.#release(settled);
    }
  }

  async #append(text: string): Promise<void> {
    const body = this.#packer.pack(Buffer.from(text));
    const trailer = this.#packer.trailer(this.#format.ending());
    const bytes = trailer.length === 0 ? body : Buffer.concat([body, trailer]);
    await this.#journal?.announce({ mark: this.#file.mark, bytes });
    this.#file.extend(bytes, trailer.length);
    if (this.#journal !== undefined) await this.#file.sync();
  }

  async #release(settled: boolean): Promise<void> {
    this.#file.close();
    this.#held.close();
    await this.#journal?.close(!settled);
  }

  async #revise(): Promise<void> {
    const { revision } = this.#format;
    if (!revision?.isDue()) return;
    const startedAt = performance.now();
    const content = this.#content;
    const chunks = () => joined(content.chunks(), this.#held.chunks());
    this.#failed = true;
    await this.#replace(revision.apply({ name: content.name, edges: () => content.edges(), chunks }));
    this.#held.clear();
    this.#failed = false;
    this.#revisedBytes += this.#file.mark.size;
    if (this.#revisedBytes > EARLY_REVISION_BYTES)
      this.#nextRevisionAt = performance.now() + REVISION_PAUSE * (performance.now() - startedAt);
  }

  /** Writes the file anew under another name and renames it, so that a crash leaves the old one or the new one. */
  async #replace(text: AsyncIterable<string | Buffer>): Promise<void> {
    const path = realpathSync(this.#content.path);
    const draftPath = beside(path, 'draft');
    rmSync(draftPath, { force: true });
    const draft = new MarkedFile(draftPath, EMPTY, 0o600);
    const packer = packerFor(this.#content.gzip);
    try {
      for await (const piece of text) draft.extend(packer.pack(Buffer.from(piece)), 0);
      const trailer = packer.trailer(this.#format.ending());
      draft.extend(trailer, trailer.length);
      await draft.sync();
      this.#file.check();
      chmodSync(draftPath, statSync(path).mode);
      draft.moveTo(path);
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

async function* joined(...parts: AsyncIterable<Buffer>[]): AsyncGenerator<Buffer> {
  for (const part of parts) yield* part;
}

async function* withoutLast(count: number, chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let held = Buffer.alloc(0);
  for await (const chunk of chunks) {
    const bytes = Buffer.concat([held, chunk]);
    held = bytes.subarray(-count);
    yield bytes.subarray(0, -count);
  }
}
