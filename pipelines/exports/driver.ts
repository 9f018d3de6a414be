import { fstatSync } from 'node:fs';
import { resolve } from 'node:path';
import type { SinkContext, SinkDriver } from '../../src/index.js';
import { checkWritable } from '../existing.js';
import { cannotWrite } from '../failures.js';
import { type Inspect, onDemand } from '../on-demand.js';
import type { MakeFormat } from './format.js';

/** Stdout may be redirected to a file or be a socket, so it is never opened again by one of its names. */
const STDOUT = new Set(['-', '/dev/stdout', '/dev/fd/1', '/proc/self/fd/1']);

/** The driver that writes a format to `target`: a file, a pipe, a device or stdout. */
export function exportDriver(target: string, makeFormat: MakeFormat, existing?: SinkContext['existing']): SinkDriver {
  const gzip = /\.gz$/i.test(target);
  const path = STDOUT.has(target) ? undefined : resolve(target);

  const inspect: Inspect = async (context) => {
    const { log, durable, signal } = context;
    const stats = path === undefined ? fstatSync(1) : checkWritable(path);

    if (path === undefined || stats?.isFile() === false) {
      const { StreamWriter } = await import('./stream-writer.js');
      const startsFile = stats?.isFile() === true && stats.size === 0;
      const mayHold = !durable && !(path === undefined && process.stdout.isTTY);
      const format = await makeFormat({ streamed: true, startsFile, mayHold, log });
      return () => StreamWriter.open(path, format, gzip, signal);
    }

    const [{ Content }, { findStart }, { FileWriter }] = await Promise.all([
      import('./content.js'),
      import('./file-start.js'),
      import('./file-writer.js'),
    ]);
    const content = new Content(target, path, gzip);
    const format = await makeFormat({ streamed: false, startsFile: true, mayHold: false, log });
    const start = await findStart(content, format, { ...context, existing: existing ?? context.existing });
    return () => FileWriter.open(content, format, start, durable);
  };

  return onDemand({ name: path === undefined ? 'stdout' : target, path }, inspect, cannotWrite);
}
