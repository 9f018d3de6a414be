import fs from 'node:fs';
import { images } from 'crawlpipe/pipelines';
import { expect, onTestFinished, test, vi } from 'vitest';
import { scratch } from '../support/scratch.js';
import { page, serve } from '../support/site.js';
import { bytes, crawlItems, filesIn, JPEG } from './support.js';

/** The inodes whose fsync has come back. */
function watchSyncs() {
  const synced: number[] = [];
  const { fsync } = fs;
  const spy = vi.spyOn(fs, 'fsync').mockImplementation((fd, done) => {
    const { ino } = fs.fstatSync(fd);
    fsync(fd, (error) => (synced.push(ino), done(error)));
  });
  onTestFinished(() => spy.mockRestore());
  return synced;
}

test('with a job, files and their folders are on disk before the item goes on, whether new or found', async () => {
  const site = await serve({ '/': page('home'), '*': bytes(JPEG) });
  const at = scratch();
  const synced = watchSyncs();
  const stage = () => images({ store: at('new/store'), thumbs: { small: [9, 9] } });
  for (const job of ['first', 'second']) {
    let unsynced;
    const check = (item) => {
      const folders = ['', 'new', 'new/store', 'new/store/full', 'new/store/thumbs', 'new/store/thumbs/small'];
      const paths = [...folders.slice(job === 'first' ? 0 : 1), ...filesIn(at('new')).map((path) => `new/${path}`)];
      unsynced = paths.filter((path) => !synced.includes(fs.statSync(at(path)).ino));
      return item;
    };
    synced.length = 0;
    const { stats } = await crawlItems(site.url(), [{ image_urls: ['a', 'b'] }], [stage(), check], { job: at(job) });
    expect([unsynced, stats.media]).toEqual([[], 2]);
  }

  synced.length = 0;
  await crawlItems(site.url(), [{ image_urls: ['c'] }], stage());
  expect(synced).toEqual([]);
});
