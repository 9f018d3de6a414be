import { resolve } from 'node:path';
import { defineSink, is, type Sink, usageError } from '../src/index.js';
import { existingChecks, existingOf, type ExistingOptions } from './existing.js';
import type { MakeFormat } from './exports/format.js';
import { inspectText } from './exports/inspect.js';
import { cannotWrite } from './failures.js';
import { checkName, hasParts } from './names.js';
import { type Inspect, onDemand } from './on-demand.js';
import { waitChecks, type WaitOptions } from './patience.js';
import type { MakeSpoolFormat } from './spool/format.js';
import { isBucket, parseBucket } from './storage/address.js';

/** The options of every sink that writes a file, on disk or in S3. */
export interface FileOptions extends ExistingOptions, WaitOptions {
  /** Starts a new file after this many rows. The name must have `{part}`. */
  rotateRows?: number | undefined;
}

export const fileChecks = { ...existingChecks, ...waitChecks, rotateRows: is.integer(1) };

/** The ways in which a format can be written. */
interface Ways {
  /** As the rows come, if its file can be whole after every batch. */
  readonly direct?: MakeFormat;
  readonly spooled: MakeSpoolFormat;
}

/** Stdout may be redirected to a file or be a socket, so it is never opened again by one of its names. */
const STDOUT = new Set(['-', '/dev/stdout', '/dev/fd/1', '/proc/self/fd/1']);

/** The sink that writes a format to `target`: a file, a series of parts, an object in S3, a pipe or stdout. */
export function fileSink(owner: string, target: string, options: FileOptions, { direct, spooled }: Ways): Sink {
  const isStdout = STDOUT.has(target);
  if (!is.string.accepts(target) || (isStdout && !direct))
    throw usageError(`${owner} takes a file's path first${direct ? ', or "-" for stdout' : ''}.`);
  if (isBucket(target) && /^$|\/$/.test(parseBucket(target).key)) throw usageError(`${target} names no object.`);
  if (!direct && /\.gz$/i.test(target))
    throw usageError(`${target}: this format is compressed already. Leave out ".gz".`);
  checkName(target);
  if (options.rotateRows !== undefined && !hasParts(target))
    throw usageError(`${target} needs {part} in its name to be cut into parts, as in items-{part}.jsonl.`);
  const existing = existingOf(owner, options);
  const path = isBucket(target) ? target : resolve(target);

  const inspect: Inspect = async (given, name) => {
    const context = { ...given, existing: existing ?? given.existing };
    if (direct && !isBucket(target) && !hasParts(target))
      return inspectText(isStdout ? undefined : name, direct, context);
    return (await import('./spool/inspect.js')).inspectSpooled(name, spooled, options, context);
  };
  return defineSink(onDemand(isStdout ? { name: 'stdout' } : { name: target, path }, inspect, cannotWrite));
}
