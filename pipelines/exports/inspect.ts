import { fstatSync } from 'node:fs';
import { resolve } from 'node:path';
import type { SinkContext } from '../../src/index.js';
import { checkWritable } from '../existing.js';
import { locked } from '../locked.js';
import type { Opener } from '../on-demand.js';
import { Content, isGzip } from './content.js';
import { findStart } from './file-start.js';
import { FileWriter } from './file-writer.js';
import { FILE, type MakeFormat } from './format.js';
import { stdoutHeader } from './stdout-header.js';

/** Checks a file, a pipe, a device or, with no name, stdout, and gives the function that opens it for a text format. */
export async function inspectText(
  name: string | undefined,
  makeFormat: MakeFormat,
  context: SinkContext,
): Promise<Opener> {
  const { durable } = context;
  const stats = name === undefined ? fstatSync(1) : checkWritable(resolve(name));

  if (name === undefined || stats?.isFile() === false) {
    const { StreamWriter } = await import('./stream-writer.js');
    const startsFile = stats?.isFile() === true && stats.size === 0;
    const watched = name === undefined && process.stdout.isTTY;
    const header = name === undefined && !watched ? stdoutHeader() : undefined;
    const format = await makeFormat({ streamed: true, startsFile, mayHold: !durable && !watched, watched, header });
    return () => StreamWriter.open(name, format, isGzip(name ?? ''), context);
  }

  const content = new Content(name, resolve(name));
  return locked(content.path, name, async () => {
    const format = await makeFormat(FILE);
    const start = await findStart(content, format, context);
    return () => FileWriter.open(content, format, start, durable);
  });
}
