import { existsSync } from 'node:fs';
import { CrawlError } from '../../model/errors.js';
import type { SinkContext } from '../../model/sink.js';
import { idOf } from '../../url/fingerprint.js';
import type { FetchContext } from '../context.js';
import { ArchiveFile, Damage, type WarcRecord } from './archive-file.js';
import { capturesIn, typeOf } from './captures.js';
import { fieldOf } from './record.js';

/** What an archive needs to know of its crawl. */
export interface ArchiveContext extends Pick<FetchContext, 'metadata'>, Omit<SinkContext, 'position'> {}

/** How to go on in an archive. */
export interface Start {
  /** The bytes to keep. */
  size: number;
  /** The id of the record with which this job began in the file, if it has. */
  id: string | undefined;
  /** What the job has archived so far, which a replayed page must not add again. */
  readonly known: Set<string>;
}

interface Found extends Start {
  hasContent: boolean;
  damage?: Damage;
}

/** The job's note of how much of the file its commits rely on. */
export const sizeNote = (id: string): string => `warc/${id}`;
/** The job's note that it has written to a file of this name. */
export const nameNote = (name: string): string => `warc-at/${name}`;

export const captureId = (key: string, status: number, payloadDigest: string | undefined): string =>
  idOf(`${key} ${status} ${payloadDigest}`);

const fresh = (): Found => ({ size: 0, id: undefined, known: new Set(), hasContent: false });

/** Decides where records go. Changes nothing. */
export async function findStart(name: string, context: ArchiveContext): Promise<Start> {
  const { metadata, log, existing, durable, jobFolder } = context;
  const found = existsSync(name) && (durable || existing !== 'overwrite') ? await read(name, context) : fresh();
  const { id, size, damage, hasContent } = found;
  // A crash can leave only the last exchange unfinished, and no commit relies on that one.
  if (id !== undefined && size >= Number(metadata.get(sizeNote(id)))) return found;

  // Each worker of a shared job has a file of its own, which may have the same name.
  if (id !== undefined || (jobFolder !== undefined && metadata.get(nameNote(name)) !== undefined)) {
    const problem = `${name} was changed, replaced or removed since this job last wrote to it`;
    if (existing !== 'append')
      throw new CrawlError('output-changed', `${problem}. Put it back, or pass --append to add the remaining pages.`);
    log.warn(`${problem}; the remaining pages go after its end.`);
  }
  if (existing === 'overwrite' || !hasContent) return fresh();
  if (existing === 'refuse')
    throw new CrawlError(
      'output-exists',
      `${name} already has content. Pass --append or --overwrite, or name another file.`,
    );
  if (damage !== undefined) throw new CrawlError('output-invalid', `cannot append to ${name}: ${damage.message}.`);
  return { ...fresh(), size };
}

async function read(name: string, { metadata, durable, existing }: ArchiveContext): Promise<Found> {
  const found = fresh();
  const file = new ArchiveFile(name);
  function note(record: WarcRecord): void {
    const id = fieldOf(record.head, 'warc-record-id') ?? '';
    if (typeOf(record) !== 'warcinfo') found.hasContent = true;
    else if (metadata.get(sizeNote(id)) !== undefined) found.id = id;
    // Our request comes before its response, and is not kept without it.
    if (typeOf(record) !== 'request' || found.id === undefined) found.size = record.end;
  }
  try {
    if (file.size > 0 && file.isGzip !== isGzipName(name)) throw new Damage(0, 'is not packed as the name says');
    for await (const { key, status, record } of capturesIn(file, note)) {
      if (found.id !== undefined) found.known.add(captureId(key, status, fieldOf(record.head, 'warc-payload-digest')));
      if (!durable && existing === 'refuse') break;
    }
  } catch (error) {
    if (!(error instanceof Damage)) throw error;
    Object.assign(found, { damage: error, hasContent: true });
  } finally {
    file.close();
  }
  return found;
}

export const isGzipName = (name: string): boolean => /\.gz$/i.test(name);
