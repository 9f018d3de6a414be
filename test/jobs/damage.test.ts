import fs from 'node:fs';
import { openStore } from '#src/stores/open';
import { expect, test } from 'vitest';
import { again, DONE, drive, entry, failed, FREE, nameOf, printOf, series, storeOptions } from '../stores/store-kit.js';
import { inOrder } from '../support/crawling.js';
import { scratch } from '../support/scratch.js';
import { seeded } from '../support/seeded.js';

const open = async (dir) => drive(await openStore(dir, storeOptions()));
const FLIPS = Number(process.env.FLIPS ?? 80);

/** All that a resumed job gives. */
async function contentsOf(dir) {
  const job = await open(dir);
  const { metadata, counts } = await job.store.retryFailed();
  const { queued } = await job.add(['a/0', 'a/failed', 'b/delayed', ...series('c/', 20)]);
  const requests = [];
  for (const lease of await job.leaseAll())
    requests.push([nameOf(lease), lease.request.data, await job.store.claim(lease, 'items', printOf('x/0'))]);
  const remembered = await job.store.remember('key', 'second');
  await job.store.close();
  return { metadata, counts, queued, requests: inOrder(requests), remembered };
}

test('whichever bit is flipped, a job gives all that it held or says that it is damaged', async () => {
  const path = scratch();
  const job = await open(path('whole'));
  await job.add(['a/failed', 'b/delayed']);
  const [first, second] = await job.lease();
  await job.store.claim(first, 'items', printOf('x/0'));
  await job.store.remember('key', 'first');
  await job.end(first, { ...failed(first), metadata: { position: '1234' } });
  await job.end(second, { ...again(second, 1), entries: [entry('a/0', { data: 'data' }), ...series('c/', 20)] });
  await job.store.close();
  const bytes = fs.readFileSync(path('whole', 'job.db'));
  const copy = (content) => {
    fs.rmSync(path('copy'), { recursive: true, force: true });
    fs.cpSync(path('whole'), path('copy'), { recursive: true });
    fs.writeFileSync(path('copy', 'job.db'), content);
    return path('copy');
  };
  const whole = await contentsOf(copy(bytes));
  expect(whole.requests).toHaveLength(23);

  const used = [...bytes.keys()].filter((at) => bytes[at] !== 0);
  const random = seeded(1);
  let noticed = 0;
  for (let flip = 0; flip < FLIPS; flip++) {
    const [spoilt, at] = [Buffer.from(bytes), used[Math.floor(random() * used.length)]];
    spoilt[at] ^= 1 << Math.floor(random() * 8);
    const result = await contentsOf(copy(spoilt)).catch((error) => (noticed++, error));
    expect(result, `byte ${at}`).toEqual(
      result instanceof Error ? expect.objectContaining({ code: 'job-damaged' }) : whole,
    );
  }
  expect(noticed).toBeGreaterThan(FLIPS / 2);
});

test.each([
  ['URL', (bytes) => bytes.indexOf('a.test/2"') + 7, /"queue" records is garbled/],
  ['key', (bytes) => bytes.indexOf('["http://a.test/2"') - 1, /queued requests cannot be found/],
])(
  'in a queue too long to check at the start, a changed %s is noticed when its turn comes',
  async (_, find, message) => {
    const dir = scratch()('job');
    const first = await open(dir);
    await first.add(series('a/', 21_000));
    await first.store.close();
    const bytes = fs.readFileSync(`${dir}/job.db`);
    // A page that was split may still hold a stale copy.
    for (let from = 0, at; (at = find(bytes.subarray(from))) > 7; from += at + 30) bytes[from + at] ^= 1;
    fs.writeFileSync(`${dir}/job.db`, bytes);
    const second = await open(dir);
    second.store.pace('a.test', { ...FREE, limit: Infinity });
    const doAll = async () => {
      const leases = await second.lease(Infinity);
      await second.commit(leases.map((lease) => ({ lease, outcome: DONE, entries: [], counts: {} })));
      await second.lease();
    };
    await expect(doAll()).rejects.toThrow(message);
  },
);
