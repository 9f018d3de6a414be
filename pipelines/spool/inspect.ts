import { hash } from 'node:crypto';
import { realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join, posix, resolve } from 'node:path';
import { type SinkContext, usageError } from '../../src/index.js';
import { checkWritable } from '../existing.js';
import { beside } from '../exports/marked-file.js';
import { locked } from '../locked.js';
import type { Opener } from '../on-demand.js';
import { DEFAULT_WAIT_MS } from '../patience.js';
import { isBucket } from '../storage/address.js';
import { openStorage } from '../storage/open.js';
import type { MakeSpoolFormat } from './format.js';
import { Spool } from './spool.js';
import { findStart } from './start.js';
import { SpoolWriter } from './writer.js';

export interface SpoolSettings {
  readonly rotateRows?: number | undefined;
  readonly waitMs?: number | undefined;
}

/** Checks a file, a series of parts or an object, and gives the function that opens it. */
export async function inspectSpooled(
  name: string,
  makeFormat: MakeSpoolFormat,
  { rotateRows = Infinity, waitMs = DEFAULT_WAIT_MS }: SpoolSettings,
  context: SinkContext,
): Promise<Opener> {
  const { durable, log, signal } = context;
  const { root, file, lock, folder } = isBucket(name) ? inBucket(name, context) : onDisk(name);
  return locked(lock, name, async () => {
    const storage = await openStorage(root, { waitMs, log, signal });
    await storage.check();
    const spool = new Spool(folder, durable);
    const output = { name, file, storage, spool, format: await makeFormat(name, context), rotateRows, durable };
    const start = await findStart(output, context);
    return async () => {
      await spool.open(start.segments);
      for (const path of start.outdated) await storage.remove(path);
      return new SpoolWriter(output, start);
    };
  });
}

interface Place {
  readonly root: string;
  readonly file: string;
  /** The path that stands for the output on this machine. */
  readonly lock: string;
  /** The spool's. */
  readonly folder: string;
}

/** A draft is renamed into place, so it is made in the folder that a link leads to. */
function onDisk(name: string): Place {
  const found = checkWritable(resolve(name));
  if (found?.isFile() === false) throw usageError(`${name} is a pipe or a device, and this format needs a file.`);
  const path = found ? realpathSync(name) : resolve(name);
  return { root: dirname(path), file: basename(path), lock: path, folder: beside(path, 'spool') };
}

/** A job's spool must outlive a restart of the machine, which the folder for temporary files may not. */
function inBucket(name: string, { durable, jobFolder }: SinkContext): Place {
  const id = hash('sha1', name).slice(0, 16);
  const lock = join(tmpdir(), `crawlpipe-upload-${id}`);
  const kept = jobFolder === undefined ? resolve(`.crawlpipe-upload-${id}`) : join(jobFolder, 'uploads', id);
  return { root: posix.dirname(name), file: posix.basename(name), lock, folder: durable ? kept : lock };
}
