import fs from 'node:fs';
import { Damage } from '../damage.js';

// Jobs of format 1 are LMDB files. Reading one takes a walk down its tree, which spares every user a native library.
// These are the offsets of its data version 2, on a 64-bit little-endian machine.
const PAGE = { flags: 18, pointerBytes: 20, body: 24 };
const META = { magic: 24, pageBytes: 48, entries: 128, root: 136, transaction: 152, end: 160 };
const NODE = { flags: 4, keyBytes: 6, key: 8 };
const MAGIC = 0xbeefc0de;
const [BRANCH, LEAF] = [1, 2];
/** A node's flag: its value is on pages of its own. */
const OVERFLOWS = 1;
const MAX_DEPTH = 32;

type Read = (at: number, bytes: number) => Buffer;

/** Every entry of an LMDB file, in order, with its key in hex. */
export function* lmdbEntries(path: string): Iterable<[key: string, value: string]> {
  const fd = fs.openSync(path, 'r');
  const { size } = fs.fstatSync(fd);
  const read: Read = (at, bytes) => {
    if (at + bytes > size) throw new Damage('its database is cut short');
    const buffer = Buffer.allocUnsafe(bytes);
    fs.readSync(fd, buffer, 0, bytes, at);
    return buffer;
  };
  try {
    const meta = newestMeta(read);
    let [count, last] = [0, ''];
    for (const entry of entriesUnder(read, meta.readUInt32LE(META.pageBytes), meta.readUIntLE(META.root, 6), 0)) {
      if (entry[0] <= last) throw garbled();
      [count, last] = [count + 1, entry[0]];
      yield entry;
    }
    if (count !== meta.readUIntLE(META.entries, 6)) throw garbled();
  } catch (error) {
    throw error instanceof RangeError ? garbled() : error;
  } finally {
    fs.closeSync(fd);
  }
}

function newestMeta(read: Read): Buffer {
  const metaAt = (at: number): Buffer => {
    const meta = read(at, META.end);
    if (meta.readUInt32LE(META.magic) !== MAGIC) throw garbled();
    return meta;
  };
  const first = metaAt(0);
  const second = metaAt(first.readUInt32LE(META.pageBytes));
  return first.readBigUInt64LE(META.transaction) < second.readBigUInt64LE(META.transaction) ? second : first;
}

function* entriesUnder(read: Read, pageBytes: number, number: number, depth: number): Iterable<[string, string]> {
  const page = read(number * pageBytes, pageBytes);
  // Each page starts with its own number.
  if (page.readUIntLE(0, 6) !== number || !(page[PAGE.flags]! & (BRANCH | LEAF)) || depth > MAX_DEPTH) throw garbled();
  for (let pointer = 0; pointer < page.readUInt16LE(PAGE.pointerBytes); pointer += 2) {
    const node = page.subarray(PAGE.body + page.readUInt16LE(PAGE.body + pointer));
    if (page[PAGE.flags]! & BRANCH) {
      yield* entriesUnder(read, pageBytes, node.readUIntLE(0, 6), depth + 1);
      continue;
    }
    const [valueAt, valueBytes] = [NODE.key + node.readUInt16LE(NODE.keyBytes), node.readUInt32LE(0)];
    const value =
      node[NODE.flags]! & OVERFLOWS
        ? read(node.readUIntLE(valueAt, 6) * pageBytes + PAGE.body, valueBytes)
        : node.subarray(valueAt, valueAt + valueBytes);
    yield [node.toString('hex', NODE.key, valueAt), value.toString()];
  }
}

function garbled(): Damage {
  return new Damage('its database is garbled');
}
