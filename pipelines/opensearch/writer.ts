import { randomUUID } from 'node:crypto';
import { CrawlError, type Receipt, type Row, toJson } from '../../src/index.js';
import { encodeEach, fieldsOf, type Refusal } from '../failures.js';
import { hashOfKey, keyValues } from '../key.js';
import type { Opener, Writer } from '../on-demand.js';
import { answerMs, type Patience, patiently, type Waiting } from '../patience.js';
import { type IndexAddress, mayPass, StatusError } from './address.js';
import { type Fault, IndexClient, reasonIn } from './client.js';
import { FORMAT, NEW_INDEX } from './mapping.js';

const REQUEST_CHARACTERS = 4 * 1024 * 1024;
/** One longer id would fail its whole request. */
const MAX_ID_BYTES = 512;
const [BAD_DOCUMENT, NOT_FOUND, TOO_LARGE] = [400, 404, 413];

interface Entry {
  readonly row: Row;
  readonly id: string;
  /** Its two lines of a bulk request. */
  readonly text: string;
}

type Outcome = { readonly status: number; readonly error?: Fault };
type Mappings = Record<string, { mappings?: { _meta?: { crawlpipe?: number } } }>;

/** Checks that the server answers, and gives the function that opens the index. */
export async function inspectIndex(address: IndexAddress, key: readonly string[], waiting: Waiting): Promise<Opener> {
  const probe = new IndexClient(address, answerMs(0), waiting.signal);
  const found = await probe
    .call<Mappings>('GET', '/_mapping')
    .catch((error: StatusError) => (error.message.startsWith('index_not_found') ? undefined : Promise.reject(error)))
    .finally(() => probe.close());
  if (Object.values(found ?? {}).some(({ mappings }) => (mappings?._meta?.crawlpipe ?? 0) > FORMAT))
    throw new CrawlError('output-invalid', `${address.name} was made by a newer crawlpipe. Upgrade to write to it.`);

  return async () => {
    const client = new IndexClient(address, answerMs(waiting.waitMs), waiting.signal);
    const patience = { ...waiting, name: address.name, mayPass };
    try {
      if (found === undefined) await create(client);
      await patiently(patience, () => checkRights(client));
      return new IndexWriter(client, key, patience);
    } catch (error) {
      await client.close();
      throw error;
    }
  };
}

async function create(client: IndexClient): Promise<void> {
  await client.call('PUT', '', NEW_INDEX).catch((error: Error) => {
    if (!error.message.startsWith('resource_already_exists')) throw error;
  });
}

/** An update of a document that is not there needs the right to write, and changes nothing. */
async function checkRights(client: IndexClient): Promise<void> {
  const [outcome] = await bulk(client, `{"update":{"_id":"${randomUUID()}"}}\n{"doc":{}}\n`);
  if (outcome?.error !== undefined && outcome.status !== NOT_FOUND) throw errorOf(outcome);
}

async function bulk(client: IndexClient, lines: string): Promise<Outcome[]> {
  const path = '/_bulk?filter_path=items.*.status,items.*.error';
  const { items } = await client.call<{ items: Record<string, Outcome>[] }>('POST', path, lines);
  return items.map((item) => Object.values(item)[0]!);
}

const errorOf = ({ status, error }: Outcome): StatusError => new StatusError(status, reasonIn(error) ?? `${status}`);

class IndexWriter implements Writer {
  readonly #client: IndexClient;
  readonly #key: readonly string[];
  readonly #patience: Patience;

  constructor(client: IndexClient, key: readonly string[], patience: Patience) {
    this.#client = client;
    this.#key = key;
    this.#patience = patience;
  }

  async write(rows: readonly Row[]): Promise<Receipt> {
    const { encoded, refused } = encodeEach(rows, (row) => this.#entryOf(row));
    if (encoded.length > 0) await this.#store(encoded, refused);
    return { refused };
  }

  async close(): Promise<void> {
    // Only so that a search right after the crawl finds the last rows too.
    await this.#client.call('POST', '/_refresh').catch(() => {});
    await this.#client.close();
  }

  #entryOf(row: Row): Entry {
    const { _id: ownId, ...fields } = fieldsOf(row.item);
    const source = toJson(ownId === undefined ? row.item : fields);
    let id = this.#key.length === 0 ? row.id : hashOfKey(keyValues(row.item, this.#key));
    if (ownId !== undefined && ownId !== null && ownId !== '') {
      const text = typeof ownId === 'string' ? ownId : toJson(ownId);
      id = Buffer.byteLength(text) > MAX_ID_BYTES || /\p{Cs}/u.test(text) ? hashOfKey([text]) : text;
    }
    return { row, id, text: `{"index":{"_id":${JSON.stringify(id)}}}\n${source}\n` };
  }

  /** Halves a batch until its request is as small as the server wants it. */
  async #store(entries: readonly Entry[], refused: Refusal[]): Promise<void> {
    const characters = entries.reduce((sum, { text }) => sum + text.length, 0);
    if (entries.length === 1 || characters <= REQUEST_CHARACTERS) {
      try {
        return await this.#send(entries, refused);
      } catch (error) {
        if (!(error instanceof StatusError) || error.status !== TOO_LARGE) throw error;
        if (entries.length === 1)
          return void refused.push({ row: entries[0]!.row, message: 'it is larger than the server takes' });
      }
    }
    await this.#store(entries.slice(0, entries.length >> 1), refused);
    await this.#store(entries.slice(entries.length >> 1), refused);
  }

  /** The server answers 200 with an outcome for each document. Those that it was too busy for are sent again. */
  #send(entries: readonly Entry[], refused: Refusal[]): Promise<void> {
    let left = entries;
    return patiently(this.#patience, async () => {
      const outcomes = await bulk(this.#client, left.map(({ text }) => text).join(''));
      const again = new Set<string>();
      let failure: StatusError | undefined;
      left = left.filter(({ row, id }, index) => {
        const outcome = outcomes[index]!;
        if (outcome.status === BAD_DOCUMENT && outcome.error?.type !== 'index_closed_exception') {
          // Without the document's id, all that fail for one reason have one message.
          refused.push({ row, message: errorOf(outcome).message.replace(/ in document with id '.*?'/s, '') });
          return false;
        }
        if (outcome.error !== undefined) {
          failure ??= errorOf(outcome);
          again.add(id);
        }
        // A later repeat of the id goes again too, or the earlier one would replace it.
        return again.has(id);
      });
      if (failure !== undefined) throw failure;
    });
  }
}
