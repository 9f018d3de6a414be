import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CrawlError, type SinkContext } from '../../src/index.js';
import { hasContent, wasChanged } from '../failures.js';
import { hasParts, nameOfPart, partIn, startOfParts } from '../names.js';
import type { Stored } from '../storage/storage.js';
import type { Segment } from './spool.js';
import { POSITION_VERSION, type Progress, type SpooledOutput, type SpoolPosition } from './writer.js';

/** No file without rows is larger, so a larger one is refused unread. */
const EMPTY_FILE_BYTES = 64 * 1024;

/** How to go on in an output. */
export interface Start extends Progress {
  /** Files to remove first. */
  readonly outdated: readonly string[];
}

const FRESH: Start = { segments: [], next: 1, base: null, outdated: [] };

/** Decides where rows go, and puts the format in the state for it. Changes nothing. */
export async function findStart(output: SpooledOutput, context: SinkContext): Promise<Start> {
  const { name, file, storage } = output;
  const { existing, position } = context;
  if (position !== undefined) return resume(output, position as SpoolPosition, context);

  if (hasParts(file)) {
    const found = await partsOf(output);
    if (found.length === 0 || existing === 'append') return { ...FRESH, next: (found.at(-1) ?? 0) + 1 };
    if (existing === 'refuse') throw hasContent(nameOfPart(name, found[0]!), context);
    return { ...FRESH, outdated: found.map((part) => nameOfPart(file, part)) };
  }
  const found = await storage.find(file);
  if (found === undefined) return FRESH;
  if (existing === 'append') return { ...FRESH, base: await adopt(output, found) };
  if (existing === 'refuse' && (found.size > EMPTY_FILE_BYTES || (await read(output).catch(() => true))))
    throw hasContent(name, context);
  return { ...FRESH, outdated: [file] };
}

async function resume(output: SpooledOutput, position: SpoolPosition, context: SinkContext): Promise<Start> {
  const { name, file, storage, spool, format } = output;
  if (position.version !== POSITION_VERSION)
    throw new CrawlError(
      'output-invalid',
      `this job wrote ${name} with another version of crawlpipe, or in another way.`,
    );
  format.state = position.format;
  const segments: Segment[] = [];
  let found: Stored | undefined;
  let isAsItWas = true;

  for (const segment of position.segments) {
    found = await storage.find(nameOfPart(file, segment.number));
    const checksum = (await found?.checksum()) ?? null;
    const isSpooled = segment.rows > 0 && (await spool.has(segment));
    // A segment's rows are dropped only once its file is published, and its checksum is noted before that.
    const isPublished = isSpooled
      ? checksum === (await spool.notedChecksum(segment))
      : checksum !== null && checksum !== position.base;
    if (isSpooled && !isPublished) segments.push(segment);
    isAsItWas = checksum === position.base;
    if (isPublished || (isAsItWas && (isSpooled || segment.rows === 0))) continue;

    const changed = nameOfPart(name, segment.number);
    if (context.existing !== 'append' || (hasParts(file) && isSpooled)) throw wasChanged(`${changed} or its spool`);
    context.log.warn(`${changed} is not as this job left it; it gets only the rows that the job still has or makes.`);
  }
  const base = hasParts(file) || found === undefined ? null : isAsItWas ? position.base : await adopt(output, found);
  return { segments, next: position.next, base, outdated: [] };
}

async function partsOf({ file, storage }: SpooledOutput): Promise<number[]> {
  const parts: (number | undefined)[] = [];
  for await (const name of storage.list(startOfParts(file))) parts.push(partIn(file, name));
  return parts.filter((part) => part !== undefined).toSorted((a, b) => a - b);
}

async function adopt(output: SpooledOutput, found: Stored): Promise<string> {
  await read(output);
  return found.checksum();
}

/** Shows the format the file that is there. Resolves to whether it has rows. */
async function read({ file, storage, format }: SpooledOutput): Promise<boolean> {
  const folder = await mkdtemp(join(tmpdir(), 'crawlpipe-'));
  try {
    return await format.adopt(await storage.fetch(file, join(folder, 'base')));
  } finally {
    await rm(folder, { recursive: true });
  }
}
