import { BSON, type Document } from 'mongodb';
import type { Receipt, Row, SinkContext } from '../../src/index.js';
import { encodeEach, type Refusal } from '../failures.js';
import { keyValues, lastOfEach } from '../key.js';
import type { Writer } from '../on-demand.js';
import { DUPLICATE, EXACT, prepareCollection, UNREPLICATED } from './collection.js';
import { Connection, type MongoTarget, type WriteError } from './connection.js';
import { MAX_BYTES, type Sized, toDocument } from './document.js';

const MAX_PER_COMMAND = 10_000;

/** One row, ready to send. */
interface Entry extends Sized {
  readonly row: Row;
  /** Finds the document that it replaces. Missing where it is new unless a crash replays it. */
  readonly filter?: Document;
  /** The same for rows that are to be one document. */
  readonly id: string;
}

/** Checks that the server answers and lets us write, and gives the function that opens the collection. */
export async function inspectCollection(target: MongoTarget, context: SinkContext): Promise<() => Promise<Writer>> {
  const probe = new Connection(target, context);
  const matchNothing = { update: target.collection, updates: [{ q: { _id: { $in: [] } }, u: {} }] };
  await probe.send(matchNothing, UNREPLICATED.writeConcern).finally(() => probe.close());

  return async () => {
    const connection = new Connection(target, context);
    try {
      await prepareCollection(connection, target);
      return new CollectionWriter(connection, target);
    } catch (error) {
      await connection.close();
      throw error;
    }
  };
}

class CollectionWriter implements Writer {
  readonly #connection: Connection;
  readonly #target: MongoTarget;

  constructor(connection: Connection, target: MongoTarget) {
    this.#connection = connection;
    this.#target = target;
  }

  async write(rows: readonly Row[]): Promise<Receipt> {
    const { encoded, refused } = encodeEach(rows, (row) => this.#entryOf(row));
    const { collection } = this.#target;
    let replacing = encoded.filter(({ filter }) => filter !== undefined);

    // An insert is several times cheaper than an upsert, so only a row that turns out to be there is sent as one.
    for (const part of split(encoded.filter(({ filter }) => filter === undefined))) {
      const documents = part.map(({ document }) => document);
      for (const error of await this.#connection.sendPatiently({ insert: collection, documents })) {
        if (error.code === DUPLICATE) replacing.push(part[error.index]!);
        else refused.push(refusalOf(part, error));
      }
    }
    // If the last of a key's repeats is refused, the one before it gets its turn.
    while (replacing.length > 0) {
      const failed = new Set<string>();
      for (const part of split(lastOfEach(replacing))) {
        for (const error of await this.#connection.sendPatiently({ update: collection, updates: part.map(upsertOf) })) {
          refused.push(refusalOf(part, error));
          failed.add(part[error.index]!.id);
        }
      }
      const gone = new Set(refused.map(({ row }) => row));
      replacing = replacing.filter(({ id, row }) => failed.has(id) && !gone.has(row));
    }
    return { refused };
  }

  close(): Promise<void> {
    return this.#connection.close();
  }

  #entryOf(row: Row): Entry {
    const { key } = this.#target;
    const { document, bytes } = toDocument(row.item, row.id);
    const hasOwnId = document['_id'] !== row.id;
    if (!hasOwnId && key.length === 0) return { row, document, bytes, id: row.id };

    // With a key, the server chooses the `_id`, so that a document keeps it when it is replaced.
    if (!hasOwnId) delete document['_id'];
    const values = keyValues(document, key);
    // `$eq` keeps a crawled value such as { $ne: 1 } from being read as a query.
    const filter = hasOwnId
      ? byId(document)
      : Object.fromEntries(key.map((field, index) => [field, { $eq: values[index] }]));
    const filterBytes = BSON.calculateObjectSize(filter);
    const allBytes =
      bytes + filterBytes > MAX_BYTES ? BSON.calculateObjectSize(document) + filterBytes : bytes + filterBytes;
    if (allBytes > MAX_BYTES) throw new RangeError('with its key it is larger than the 16 MiB that MongoDB takes');
    const parts: unknown[] = hasOwnId ? [document['_id']] : values;
    const id = parts.every((part) => typeof part === 'string')
      ? JSON.stringify(parts)
      : BSON.EJSON.stringify(parts, { relaxed: false });
    return { row, document, filter, id, bytes: allBytes + 64 };
  }
}

function byId(document: Document): Document {
  return { _id: { $eq: document['_id'] } };
}

function upsertOf({ document, filter = byId(document) }: Entry): Document {
  // A plain replacement would read a field whose name starts with $ as an operator.
  const hasDollar = Object.keys(document).some((name) => name.startsWith('$'));
  const u = hasDollar ? [{ $replaceWith: { $literal: document } }] : document;
  return { q: filter, u, upsert: true, collation: EXACT };
}

function refusalOf(entries: readonly Entry[], { index, code, errmsg }: WriteError): Refusal {
  const advice = code === DUPLICATE ? '. If that unique index is no longer wanted, drop it' : '';
  return { row: entries[index]!.row, message: `MongoDB refused it: ${errmsg}${advice}` };
}

/** Cuts entries into runs that each fit one command. */
function* split(entries: readonly Entry[]): Generator<Entry[]> {
  let part: Entry[] = [];
  let bytes = 0;
  for (const entry of entries) {
    if (part.length === MAX_PER_COMMAND || (part.length > 0 && bytes + entry.bytes > MAX_BYTES)) {
      yield part;
      part = [];
      bytes = 0;
    }
    part.push(entry);
    bytes += entry.bytes;
  }
  if (part.length > 0) yield part;
}
