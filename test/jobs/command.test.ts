import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { jobStatus } from 'crawlpipe';
import { expect, test, vi } from 'vitest';
import { CLI, command } from '../support/command.js';
import { inOrder, numbers } from '../support/crawling.js';
import { serve, tree } from '../support/site.js';
import { project, titlesFrom } from './support.js';

const OUT = ['-o', 'out.jsonl'];
const titlesOf = (job) => inOrder(job.rows().map(({ title }) => title));
const soon = (check) => vi.waitFor(check, { timeout: 30_000, interval: 5 });

/** Starts a crawl of 30 pages, and holds the answers to all but the first until `letGo`. */
async function heldCrawl() {
  let letGo;
  const gate = new Promise((resolve) => (letGo = resolve));
  const pages = tree(30)['*'];
  const site = await serve({ '/0': pages, '*': () => gate.then(() => pages) });
  const job = project(titlesFrom(site.url('/0')));
  const running = job.start(...OUT);
  await soon(() => expect(site.targets()).toHaveLength(5));
  return { site, job, running, letGo };
}

test.each(['SIGINT', 'SIGTERM'])('%s finishes what is in flight, and nothing is fetched twice', async (signal) => {
  const { site, job, running, letGo } = await heldCrawl();
  running.child.kill(signal);
  await soon(() => expect(running.output.stderr).toMatch(/in flight/i));
  letGo();
  const { code, stderr } = await running.ended;
  expect([130, 143]).toContain(code);
  expect(stderr).toMatch(/resume/i);
  expect(titlesOf(job)).toEqual(numbers(5));
  expect((await job.run(...OUT)).code).toBe(0);
  expect(titlesOf(job)).toEqual(numbers(30));
  expect(site.targets()).toHaveLength(30);
});

test('a second Ctrl-C leaves at once, with a job that resumes', async () => {
  const { job, running, letGo } = await heldCrawl();
  running.child.kill('SIGINT');
  await soon(() => expect(running.output.stderr).toMatch(/in flight/i));
  // Two signals in quick succession may be one key press that a wrapper passed on.
  await soon(() => expect(running.child.kill('SIGINT')).toBe(false));
  expect((await running.ended).code).toBe(130);
  letGo();
  await job.run(...OUT);
  expect(titlesOf(job)).toEqual(numbers(30));
});

test('a second process is refused even while the first is stopped, and status shows both states', async () => {
  const { job, running, letGo } = await heldCrawl();
  running.child.kill('SIGSTOP');
  const second = await job.run(...OUT);
  expect(second.stderr).toContain('in use by another process');
  expect(second.code).toBe(1);
  const status = await command(['status', job.path('job'), '--json']);
  expect(JSON.parse(status.stdout)).toMatchObject({ workers: 1, leased: 4, queued: 0, pages: 1, finished: false });

  running.child.kill('SIGKILL');
  await running.ended;
  expect(await jobStatus(job.path('job'))).toMatchObject({ workers: 0, leased: 0, queued: 4 });
  letGo();
  expect((await job.run(...OUT)).code).toBe(0);
  expect(titlesOf(job)).toEqual(numbers(30));
});

test.skipIf(process.platform === 'win32')('a job that cannot grow stops with a clear error, and resumes', async () => {
  const site = await serve(tree(600, 200));
  const job = project(`startUrls: ['${site.url('/0')}'], *parse(page) {
    yield { title: page.text('title') };
    yield* page.followAll('a', { data: 'x'.repeat(3000) });
  }`);
  // A limit on the size of files is the full disk that needs no privileges.
  const args = [process.execPath, CLI, 'crawl', 'spider.mjs', '--job', 'job', ...OUT];
  const child = spawn('sh', ['-c', 'ulimit -f 512; exec "$@"', 'sh', ...args], { cwd: job.path() });
  const [chunks, [code]] = await Promise.all([child.stderr.toArray(), once(child, 'close')]);
  const stderr = Buffer.concat(chunks).toString();
  expect(stderr).toMatch(/disk is full.*resumes/s);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect(code).toBe(1);
  expect((await job.run(...OUT)).code).toBe(0);
  expect(titlesOf(job)).toEqual(numbers(600));
});
