import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);
/** Of a long list, only so many entries are measured. */
const SAMPLE = 16;
const MAX_DEPTH = 4;

/** V8 lets dead buffers pile up to many times the size of a page this large, so they are collected after one. */
export const LARGE_PAGE_BYTES = 8 * 2 ** 20;

/** glibc keeps freed blocks below this size for later, in each thread. A larger one goes back to the system at once. */
const MAPPED_BYTES = 33 * 2 ** 20;

/** How much to allocate for a large, short-lived buffer. The part that is never written takes no memory. */
export function allocationFor(bytes: number): number {
  return bytes < LARGE_PAGE_BYTES ? bytes : Math.max(bytes, MAPPED_BYTES);
}

let collect: (() => void) | undefined;

/** A quick estimate of the bytes that a value keeps alive. */
export function sizeOf(value: unknown, depth = MAX_DEPTH): number {
  if (typeof value === 'string') return 24 + 2 * value.length;
  if (typeof value !== 'object' || value === null || depth === 0) return 8;
  if (ArrayBuffer.isView(value)) return 100 + value.byteLength;
  let bytes = 0;
  if (Array.isArray(value)) {
    const step = Math.ceil(value.length / SAMPLE);
    for (let index = 0; index < value.length; index += step) bytes += step * sizeOf(value[index], depth - 1);
  } else for (const key in value) bytes += 8 + sizeOf((value as Record<string, unknown>)[key], depth - 1);
  return 32 + bytes;
}

/** What this thread's heap and its buffers take, garbage included, and the most that its heap may take. */
export function heapUse(): { heapBytes: number; bufferBytes: number; limitBytes: number } {
  const heap = (require('node:v8') as typeof import('node:v8')).getHeapStatistics();
  // V8's own figure includes the young generation, which is large beside a limit that was set by hand.
  const limitBytes = Math.min(heap.heap_size_limit, oldSpaceFlagMb() * 2 ** 20);
  return { heapBytes: heap.used_heap_size, bufferBytes: heap.external_memory, limitBytes };
}

function oldSpaceFlagMb(): number {
  const flags = `${process.env.NODE_OPTIONS} ${process.execArgv.join(' ')}`;
  return Number(/.*max.old.space.size[= ](\d+)/.exec(flags)?.[1] ?? Infinity);
}

/** Frees this thread's garbage now. It takes milliseconds, so it is for after rare, large work. */
export function collectGarbage(): void {
  if (collect === undefined) {
    (require('node:v8') as typeof import('node:v8')).setFlagsFromString('--expose-gc');
    collect = (require('node:vm') as typeof import('node:vm')).runInNewContext('gc') as () => void;
  }
  collect();
}
