import fs from 'node:fs';
import { jobStatus } from 'crawlpipe';
import { Database } from '#src/stores/disk/database';
import { openStore } from '#src/stores/open';
import { expect, test } from 'vitest';
import { drive, series, storeOptions } from '../frontier/store-kit.js';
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
  ['a newer format', (path) => fs.writeFileSync(path('crawlpipe.json'), '{"format":2}'), /newer crawlpipe/],
  ['a garbled marker', (path) => fs.writeFileSync(path('crawlpipe.json'), '{"for'), /damaged/],
  ['no marker', (path) => fs.rmSync(path('crawlpipe.json')), /damaged: crawlpipe.json is missing/],
  ['no database', (path) => fs.rmSync(path('job.mdb')), /damaged: job.mdb is missing/],
  ['an empty database', (path) => fs.truncateSync(path('job.mdb')), /damaged/],
  ['a cut database', (path) => fs.truncateSync(path('job.mdb'), 40_000), /damaged: job.mdb is cut short/],
  ['another file as its database', (path) => overwrite(path('job.mdb'), 0), /damaged/],
  ['garbled pages', (path) => overwrite(path('job.mdb'), 2 * 4096), /damaged/],
])('a job with %s gets a clear message', async (_fault, spoil, message) => {
  const path = await savedJob();
  spoil(path);
  await expect(jobStatus(path())).rejects.toThrow(message);
  await expect(open(path())).rejects.toThrow(message);
});

test('a creation that was cut short is done again', async () => {
  const path = scratch();
  for (const name of ['crawlpipe.json.new', 'job.mdb', 'job.lock']) fs.writeFileSync(path(name), '');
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

test.each([
  ['while it was staged is dropped', { 2: ['0901'], 1: ['0902'] }, []],
  ['while it was applied is completed', { 1: ['0902'], 0: ['0903'] }, ['0902', '0903']],
])('a large batch that was cut short %s', async (_when, pieces, keys) => {
  const database = new Database(scratch()('job.mdb'), false);
  for (const [number, piece] of Object.entries(pieces))
    database.set(`0a${number.padStart(12, '0')}`, JSON.stringify(piece.map((key) => [key, 'value'])));
  await database.save();
  await database.recover();
  expect([[...database.keys('09')], database.count('0a')]).toEqual([keys, 0]);
  await database.close();
});
