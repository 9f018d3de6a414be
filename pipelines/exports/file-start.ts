import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import type { Json, SinkContext } from '../../src/index.js';
import { hasContent, wasChanged } from '../failures.js';
import type { Content } from './content.js';
import type { Format } from './format.js';
import { heldPathOf } from './held-rows.js';
import { checksum, isUntouched, startsAs } from './journal.js';
import { EMPTY, type Mark } from './marked-file.js';
import { type Member, packerFor } from './packer.js';

/** What a job saves of a file. */
export type FilePosition = {
  readonly owner: string;
  readonly mark: Mark;
  readonly member: Member | null;
  readonly format: Json;
  /** The rows that wait for a revision, if any do. */
  readonly held?: Mark;
};

/** How to go on in a file. */
export interface Start extends Omit<FilePosition, 'format'> {
  /** Whether the file must first be cut back to the mark. */
  readonly cut: boolean;
  /** For a gzip file, the bytes to take off the end of its text first. */
  readonly trimBytes?: number;
  /** Where to put held rows that no longer fit the file. */
  readonly setAside?: string;
}

/** Decides where rows go in a file, and puts `format` in the state for it. Changes nothing on disk. */
export async function findStart(content: Content, format: Format, context: SinkContext): Promise<Start> {
  if (context.position !== undefined) return resume(content, format, context);
  const fresh = freshStart(content, format);
  if (context.existing === 'overwrite' || (await holdsNoRows(content, format))) return fresh;
  if (context.existing === 'append') return adopt(content, format, context);
  throw hasContent(content.name, context);
}

function freshStart(content: Content, format: Format): Start {
  const trailer = packerFor(content.gzip).trailer(format.ending()).toString('base64');
  return { owner: randomUUID(), mark: { ...EMPTY, trailer }, member: null, cut: true };
}

/** An empty run leaves such a file, and so does a crash before a job's first commit. */
export async function holdsNoRows(content: Content, format: Format): Promise<boolean> {
  const size = content.size();
  if (size === 0) return true;
  const trailer = packerFor(content.gzip).trailer(format.ending());
  return size === trailer.length && trailer.equals(await content.slice(0, size));
}

async function resume(content: Content, format: Format, context: SinkContext): Promise<Start> {
  const position = context.position as FilePosition;
  const { mark, owner, held = EMPTY } = position;
  if ((await isUntouched(content, mark, owner)) && (await startsAs(heldPathOf(content.path), held))) {
    format.state = position.format;
    return { ...position, cut: true };
  }
  // A revision is made after the last commit, so the position still describes the file from before it.
  if (await format.revision?.recognise(content, position.format)) return startAtEnd(content, 0, context);
  if (context.existing !== 'append') throw wasChanged(content.name);
  context.log.warn(`${content.name} was changed since this job last wrote to it; the remaining rows go after its end.`);
  const start = await adopt(content, format, context);
  if (held.size === 0 || !existsSync(heldPathOf(content.path))) return start;
  const setAside = `${content.path}.${Date.now()}.held`;
  context.log.warn(`Rows that had not yet reached ${content.name} are kept in ${setAside}.`);
  return { ...start, setAside };
}

async function adopt(content: Content, format: Format, context: SinkContext): Promise<Start> {
  return content.size() === 0 ? freshStart(content, format) : startAtEnd(content, await format.adopt(content), context);
}

async function startAtEnd(content: Content, endingBytes: number, { durable }: SinkContext): Promise<Start> {
  const end = content.size();
  const size = content.gzip ? end : end - endingBytes;
  const crc = durable ? await checksum(content.path, EMPTY, size) : 0;
  const mark = { size, crc, trailer: (await content.slice(size, end)).toString('base64') };
  return { owner: randomUUID(), mark, member: null, cut: false, trimBytes: content.gzip ? endingBytes : 0 };
}
