import fs from 'node:fs';
import { jobStatus } from 'crawlpipe';
import { openStore } from '#src/stores/open';
import { expect, test } from 'vitest';
import { drive, series, storeOptions } from '../stores/store-kit.js';
import { scratch } from '../support/scratch.js';

const open = async (dir) => drive(await openStore(dir, storeOptions()));

async function savedJob() {
  const path = scratch();
  const job = await open(path('job'));
  await job.add(series('a/', 500));
  await job.store.close();
  return (...names) => path('job', ...names);
}

test('only the owner can read a job', async () => {
  const path = await savedJob();
  expect(fs.statSync(path()).mode & 0o777).toBe(0o700);
  for (const name of fs.readdirSync(path())) expect(fs.statSync(path(name)).mode & 0o777, name).toBe(0o600);
});

test('a folder that holds other things, a file and a foreign URL are refused untouched', async () => {
  const path = scratch();
  fs.writeFileSync(path('notes.txt'), 'mine');
  await expect(open(path())).rejects.toThrow(/holds other things, such as notes.txt/);
  await expect(open(path('notes.txt'))).rejects.toThrow(/is a file/);
  await expect(open('mongodb://me:secret@localhost/job')).rejects.toThrow(/not "mongodb:\/\/localhost\/job"/);
  for (const name of ['', 'notes.txt', 'none']) await expect(jobStatus(path(name))).rejects.toThrow(/no job/);
  expect(fs.readdirSync(path())).toEqual(['notes.txt']);
});

const overwrite = (file, from) => fs.writeFileSync(file, fs.readFileSync(file).fill(0x5a, from));

test.each([
  ['a newer format', (path) => fs.writeFileSync(path('crawlpipe.json'), '{"format":3}'), /newer crawlpipe/],
  ['a garbled marker', (path) => fs.writeFileSync(path('crawlpipe.json'), '{"for'), /damaged/],
  ['no marker', (path) => fs.rmSync(path('crawlpipe.json')), /damaged: crawlpipe.json is missing/],
  ['no database', (path) => fs.rmSync(path('job.db')), /damaged: job.db is missing/],
  ['an empty database', (path) => fs.truncateSync(path('job.db')), /damaged/],
  ['a cut database', (path) => fs.truncateSync(path('job.db'), 20_000), /damaged/],
  ['another file as its database', (path) => overwrite(path('job.db'), 0), /damaged/],
  ['garbled pages', (path) => overwrite(path('job.db'), 2 * 4096), /damaged/],
])('a job with %s gets a clear message', async (_fault, spoil, message) => {
  const path = await savedJob();
  spoil(path);
  await expect(jobStatus(path())).rejects.toThrow(message);
  await expect(open(path())).rejects.toThrow(message);
});

test('a creation that was cut short is done again', async () => {
  const path = scratch();
  for (const name of ['crawlpipe.json.new', 'job.db', 'job.lock']) fs.writeFileSync(path(name), '');
  expect((await open(path())).state.queued).toBe(0);
});

test('a job is locked against its own process too, which can still ask for its status', async () => {
  const path = await savedJob();
  const job = await open(path());
  await job.next();
  await expect(open(path())).rejects.toMatchObject({ code: 'job-locked' });
  expect(await jobStatus(path())).toMatchObject({ workers: 1, leased: 1, queued: 499 });
  expect((await job.add(['a/new'])).queued).toBe(500);
});

test('a folder that holds only uploads can become a job', async () => {
  const path = scratch();
  fs.mkdirSync(path('uploads'));
  expect((await open(path())).state.queued).toBe(0);
});

test('a look at a job changes none of its files', async () => {
  const path = await savedJob();
  const files = () => fs.readdirSync(path()).map((name) => [name, fs.readFileSync(path(name), 'base64')]);
  const before = files();
  expect((await jobStatus(path())).queued).toBe(500);
  expect(files()).toEqual(before);
});
