import { hash } from 'node:crypto';
import { type IndexDescriptionInfo, MongoServerError } from 'mongodb';
import { repeatedKey } from '../key.js';
import type { Connection, MongoTarget } from './connection.js';

export const DUPLICATE = 11_000;
/** Under a collection's own collation, `/Page` and `/page` may be one key. */
export const EXACT = { locale: 'simple' };
/** For commands that store no rows. Secondaries get them before any row, so a lagging one need not be waited for. */
export const UNREPLICATED = { writeConcern: { w: 1 } };

const INDEX_NOT_FOUND = 27;
const NAMESPACE_EXISTS = 48;
/** Starts the name of each index that we make, and so may drop. */
const OURS = 'crawlpipe_key_';

/** Makes the collection, and leaves it with an index for this run's key and none for an earlier run's. */
export async function prepareCollection(connection: Connection, { name, collection, key }: MongoTarget): Promise<void> {
  const { db } = connection;
  await db.command({ create: collection, ...UNREPLICATED }).catch(unless(NAMESPACE_EXISTS));
  const indexes = await db.collection(collection).indexes();
  const isForKey = ({ unique, collation, key: fields }: IndexDescriptionInfo): boolean =>
    unique === true && (collation?.locale ?? 'simple') === 'simple' && Object.keys(fields).join() === key.join();

  if (key.length > 0 && key.join() !== '_id' && !indexes.some(isForKey)) {
    const index = {
      name: OURS + hash('sha1', JSON.stringify(key)).slice(0, 12),
      key: new Map(key.map((field) => [field, 1])),
      unique: true,
      // Or else all documents without the key's fields count as repeats of each other.
      sparse: true,
      collation: EXACT,
    };
    const quorum = (await connection.isStandalone()) ? {} : { commitQuorum: 1 };
    await db.command({ createIndexes: collection, indexes: [index], ...quorum, ...UNREPLICATED }).catch((error) => {
      throw codeOf(error) === DUPLICATE ? repeatedKey(name, key, error) : error;
    });
  }
  for (const index of indexes)
    if (index.name?.startsWith(OURS) && !isForKey(index))
      await db.command({ dropIndexes: collection, index: index.name, ...UNREPLICATED }).catch(unless(INDEX_NOT_FOUND));
}

const codeOf = (error: unknown): unknown => (error instanceof MongoServerError ? error.code : undefined);

/** Passes over the error that says that another worker was first. */
function unless(code: number): (error: unknown) => void {
  return (error) => {
    if (codeOf(error) !== code) throw error;
  };
}
