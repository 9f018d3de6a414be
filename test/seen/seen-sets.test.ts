import { createSeenSet, Request } from 'crawlpipe';
import { fingerprint } from '#src/url/fingerprint';
import fc from 'fast-check';
import { expect, test } from 'vitest';

/** How many of the keys from `from` up to `to` make `ask` true. */
function countOf(from: number, to: number, ask: (key: string) => boolean) {
  let count = 0;
  for (let number = from; number < to; number++) if (ask(`key ${number}`)) count++;
  return count;
}

test.each(['exact', 'urls', 'bloom', 'bitmap'])('%s knows a URL in any spelling, and a fingerprint', (kind) => {
  const seen = createSeenSet(kind);
  expect(seen.has('http://a.test/?a=1&b=2')).toBe(false);
  expect(seen.add('http://a.test/?a=1&b=2')).toBe(true);
  expect(seen.add('HTTP://A.test:80/x/..?b=2&a=%31#top')).toBe(false);
  expect(seen.add(fingerprint(new Request({ url: 'http://a.test/?b=2&a=1' })))).toBe(false);
  expect(['sku#1', 'sku#2', '', 'http://'].map((key) => seen.add(key))).toEqual([true, true, true, true]);
  expect(seen).toMatchObject({ kind, size: 5 });
});

test('exact agrees with a Set on fingerprints that differ in one digit', () => {
  const id = fc.array(fc.tuple(fc.nat(31), fc.constantFrom('1', '8', 'f')), { maxLength: 2 }).map((digits) => {
    const text = Array.from({ length: 32 }, () => '0');
    for (const [at, digit] of digits) text[at] = digit;
    return text.join('');
  });
  const agree = (ids) => {
    const [seen, model] = [createSeenSet(), new Set()];
    for (const one of ids) expect(seen.add({ id: one, key: '' })).toBe(model.size < model.add(one).size);
  };
  fc.assert(fc.property(fc.array(id, { minLength: 200, maxLength: 400 }), agree), { seed: 1, numRuns: 30 });
});

test('exact forgets nothing as it grows, within 32 bytes a key', () => {
  const seen = createSeenSet('exact');
  expect(countOf(0, 100_000, (key) => seen.add(key))).toBe(100_000);
  expect(countOf(0, 120_000, (key) => seen.has(key))).toBe(100_000);
  expect(seen.bytes / seen.size).toBeLessThan(32);
});

test('urls lists its keys in order', () => {
  const keys = ['汉', '', 'x'.repeat(10_000), ...Array.from({ length: 2000 }, (_, index) => `http://a.test/${index}`)];
  const seen = createSeenSet('urls');
  for (const key of [...keys, ...keys]) seen.add(key);
  expect([...seen]).toEqual(keys);
});

test.each([
  ['sized ahead', 100_000, 0.001, 2],
  ['grown a hundredfold', 1000, 0.01, 5],
])('bloom, %s, holds its error rate and forgets nothing', (_how, capacity, errorRate, bytesPerKey) => {
  const seen = createSeenSet({ kind: 'bloom', capacity, errorRate });
  const lost = 100_000 - countOf(0, 100_000, (key) => seen.add(key));
  expect(countOf(0, 20_000, (key) => seen.has(key))).toBe(20_000);
  expect(countOf(100_000, 200_000, (key) => seen.has(key)) / 100_000).toBeLessThan(errorRate);
  expect(seen.bytes / 100_000).toBeLessThan(bytesPerKey);
  expect(Math.abs(seen.possiblySkipped - lost)).toBeLessThan(4 * Math.sqrt(lost));
});

test('bitmap loses what theory says, and knows it', () => {
  const [bits, keys] = [200_000, 50_000];
  const seen = createSeenSet({ kind: 'bitmap', capacity: bits });
  const lost = keys - countOf(0, keys, (key) => seen.add(key));
  expect(lost / (keys - bits * (1 - Math.exp(-keys / bits)))).toBeCloseTo(1, 1);
  expect(seen.possiblySkipped / lost).toBeCloseTo(1, 1);
});

test.each([
  ['blom', /"kind" must be exact or urls or bloom or bitmap/],
  [{ capacity: 5 }, /needs a "kind"/],
  [{ kind: 'bloom', capacity: Infinity }, /"capacity" must be/],
  [{ kind: 'bloom', errorRate: 1 }, /"errorRate" must be/],
  [{ kind: 'bitmap', errorRate: 0.1 }, /is for bloom/],
])('%j is refused', (options, message) => {
  expect(() => createSeenSet(options)).toThrow(message);
});
