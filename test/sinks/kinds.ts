import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { output } from 'crawlpipe/pipelines';
import { hasMongo, mongoDatabase } from '../support/mongo.ts';
import { hasOpenSearch, searchIndex } from '../support/opensearch.ts';
import { hasReaders, readTables } from '../support/readers.ts';
import { hasS3, s3Bucket } from '../support/s3.ts';
import { scratch } from '../support/scratch.ts';
import { SQL_KINDS, sqlDatabase } from '../support/sql.ts';
import { readItems, TEXT_FILES } from './support.ts';

/** Every kind of output that can be tested here. */
export const KINDS = [
  ...TEXT_FILES,
  'out.sqlite',
  'out-{part}.csv.gz',
  ...(hasReaders ? ['out.parquet', 'out.xlsx', 'out-{part}.parquet'] : []),
  ...(hasS3 ? ['s3/out.csv', 's3/out-{part}.jsonl.gz'] : []),
  ...(hasS3 && hasReaders ? ['s3/out.parquet'] : []),
  ...(hasMongo ? ['mongodb'] : []),
  ...SQL_KINDS,
  ...(hasOpenSearch ? ['opensearch'] : []),
];

/** A new output of a kind: its value for `-o`, a way to read its items, and what else it has left behind. */
export async function outputOf(kind: string) {
  const place = await placeFor(kind);
  return { ...place, sink: () => output(place.target, { rotateRows: 1000 }) };
}

async function placeFor(kind: string) {
  if (kind === 'opensearch') return searchIndex();
  if (kind === 'mongodb' || SQL_KINDS.includes(kind)) {
    const { target, read } = await (kind === 'mongodb' ? mongoDatabase() : sqlDatabase(kind));
    return { target: target('items'), read: () => read('items') };
  }
  if (kind.startsWith('s3/')) {
    const { s3, Bucket, target, download } = await s3Bucket();
    const leftovers = async () => (await s3.listMultipartUploads({ Bucket })).Uploads;
    return { target: target(kind), read: async () => readAll(await download()), leftovers };
  }
  const folder = scratch()('new', 'folder');
  const names = (hidden: boolean) =>
    (existsSync(folder) ? readdirSync(folder) : [])
      .filter((name) => /^\.|-(?:wal|shm)$/.test(name) === hidden)
      .toSorted();
  const read = async () => readAll(names(false).map((name) => join(folder, name)));
  return { target: join(folder, kind), read, leftovers: () => names(true) };
}

const readAll = (paths: string[]) =>
  /parquet$|xlsx$/.test(paths[0]) ? readTables(...paths) : paths.flatMap(readItems);
