import fs from 'node:fs';
import { endianness } from 'node:os';

// LMDB maps its file and trusts it, so a spoilt one would end the process with a signal and no message.
// These are the offsets of its data version 2, on a 64-bit little-endian machine.
const PAGE = { flags: 18, pointerBytes: 20, body: 24 };
const META = { magic: 24, version: 28, pageBytes: 48, roots: [88, 136], transaction: 152, end: 160 };
const MAGIC = 0xbeefc0de;
const [BRANCH, LEAF] = [1, 2];
const NO_PAGE = 2n ** 64n - 1n;
const IS_KNOWN_MACHINE = endianness() === 'LE' && process.arch.endsWith('64');
/** All of a small job, and the top of a large one's tree. */
const MAX_PAGES = 4000;

/** Says what is wrong with a database that nobody is writing to, if anything is. */
export function faultIn(path: string, savedSize: number): string | undefined {
  const fd = fs.openSync(path, 'r');
  const read = (at: number, bytes: number): Buffer => {
    const buffer = Buffer.alloc(bytes);
    fs.readSync(fd, buffer, 0, bytes, at);
    return buffer;
  };
  try {
    const { size } = fs.fstatSync(fd);
    if (size < Math.max(savedSize, META.end)) return 'is cut short';
    return IS_KNOWN_MACHINE ? faultInPages(read) : undefined;
  } finally {
    fs.closeSync(fd);
  }
}

function faultInPages(read: (at: number, bytes: number) => Buffer): string | undefined {
  const first = read(0, META.end);
  const pageBytes = first.readUInt32LE(META.pageBytes);
  const second = read(pageBytes, META.end);
  if ([first, second].some((meta) => meta.readUInt32LE(META.magic) !== MAGIC)) return 'is not a database';
  if (first.readUInt16LE(META.version) !== 2) return undefined;
  const newest = first.readBigUInt64LE(META.transaction) < second.readBigUInt64LE(META.transaction) ? second : first;
  const pages = META.roots.flatMap((at) => (newest.readBigUInt64LE(at) === NO_PAGE ? [] : newest.readUIntLE(at, 6)));

  for (let index = 0; index < Math.min(pages.length, MAX_PAGES); index++) {
    const number = pages[index]!;
    const page = read(Math.min(number * pageBytes, Number.MAX_SAFE_INTEGER), pageBytes);
    const nodes = nodesOf(page, number);
    if (nodes === undefined) return `has a garbled page (${number})`;
    if (page[PAGE.flags]! & BRANCH && pages.length < MAX_PAGES)
      pages.push(...nodes.map((at) => page.readUIntLE(at, 6)));
  }
  return undefined;
}

/** Where a page's nodes are, if it is sound. Each page starts with its own number. */
function nodesOf(page: Buffer, number: number): number[] | undefined {
  const end = PAGE.body + page.readUInt16LE(PAGE.pointerBytes);
  if (page.readUIntLE(0, 6) !== number || !(page[PAGE.flags]! & (BRANCH | LEAF)) || end >= page.length)
    return undefined;
  const nodes: number[] = [];
  for (let at = PAGE.body; at < end; at += 2) nodes.push(PAGE.body + page.readUInt16LE(at));
  const fits = (at: number): boolean =>
    at >= end && at + 8 <= page.length && at + 8 + page.readUInt16LE(at + 6) <= page.length;
  return nodes.every(fits) ? nodes : undefined;
}
