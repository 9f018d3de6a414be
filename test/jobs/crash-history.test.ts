import { afterDeath, isPoison, mustRunAlone } from '#src/stores/disk/crash-history';
import { expect, test } from 'vitest';
import { seeded } from '../support/seeded.js';

function deathsUntilPoison(death) {
  let suspicion;
  let deaths = 0;
  for (; !isPoison(suspicion); deaths++) {
    const before = suspicion;
    suspicion = afterDeath(before, death(deaths));
    if (isPoison(suspicion)) expect(mustRunAlone(before)).toBe(true);
  }
  return deaths;
}

test('a page that kills at one point is found after a few deaths, and any other killer in the end', () => {
  expect(deathsUntilPoison(() => ({ stage: 'downloaded', livedMs: 0 }))).toBe(5);
  expect(deathsUntilPoison((turn) => ({ stage: 'downloaded', livedMs: 2000 + 50 * (turn % 3) }))).toBe(6);
  expect(deathsUntilPoison(() => ({ stage: 'leased', livedMs: 0 }))).toBe(30);
  expect(deathsUntilPoison(() => ({ stage: 'extracted', livedMs: 0 }))).toBe(30);
});

test('twenty random kills condemn no page, even one with a slow callback', () => {
  const random = seeded(1);
  for (let job = 0; job < 200; job++) {
    const [downloadMs, callbackMs] = [100 * random(), 300 * random()];
    let suspicion;
    for (let kill = 0; kill < 20; kill++) {
      const livedMs = 500 * random() - downloadMs;
      if (livedMs > callbackMs) break;
      suspicion = afterDeath(suspicion, { stage: livedMs < 0 ? 'leased' : 'downloaded', livedMs });
      expect(isPoison(suspicion)).toBe(false);
    }
  }
});
