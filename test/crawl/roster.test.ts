import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Roster } from '#src/model/roster';

test('a roster holds what a Set holds', () => {
  fc.assert(
    fc.property(fc.array(fc.tuple(fc.boolean(), fc.nat(7)), { maxLength: 60 }), (steps) => {
      const things = Array.from({ length: 8 }, (_, name) => ({ name, rosterIndex: -1 }));
      const [roster, set] = [new Roster(), new Set()];
      for (const [adds, name] of steps) {
        if (!adds) for (const each of [roster, set]) each.delete(things[name]);
        else if (!set.has(things[name])) for (const each of [roster, set]) each.add(things[name]);
      }
      expect([roster.size, new Set(roster)]).toEqual([set.size, set]);
    }),
    { seed: 1 },
  );
});
