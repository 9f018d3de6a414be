import fc from 'fast-check';
import { expect, test } from 'vitest';
import { IndexedSet } from '#src/model/indexed-set';

test('an indexed set holds what a Set holds', () => {
  fc.assert(
    fc.property(fc.array(fc.tuple(fc.boolean(), fc.nat(7)), { maxLength: 60 }), (steps) => {
      const things = Array.from({ length: 8 }, (_, name) => ({ name, setIndex: -1 }));
      const [indexed, set] = [new IndexedSet(), new Set()];
      for (const [adds, name] of steps) {
        if (!adds) for (const each of [indexed, set]) each.delete(things[name]);
        else if (!set.has(things[name])) for (const each of [indexed, set]) each.add(things[name]);
      }
      expect([indexed.size, new Set(indexed)]).toEqual([set.size, set]);
    }),
    { seed: 1 },
  );
});
