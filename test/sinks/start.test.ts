import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { jobStatus } from 'crawlpipe';
import { output } from 'crawlpipe/pipelines';
import { expect, test, vi } from 'vitest';
import { crawled, titles } from '../support/crawling.ts';
import { hasRedis, redisJobs } from '../support/redis.ts';
import { scratch } from '../support/scratch.ts';
import { inTurn, page, send, serve } from '../support/site.ts';

const redisJob = redisJobs();
const logsIn = (site) => titles(site.url(), { setup: ({ fetch }) => fetch(site.url('/login')) });

test('a failed login makes no output, and replaces none', async () => {
  const site = await serve({ '/login': send(403) });
  const file = scratch();
  const names = ['new.json', 'new.csv.gz', 'new.sqlite', 'new.parquet', 'new.warc'];
  writeFileSync(file('old.jsonl'), '{}\n');
  const sinks = ['old.jsonl', ...names.slice(0, -1)].map((name) => output(file(name)));
  const { error } = await crawled(logsIn(site), { sinks, warc: file('new.warc'), existing: 'overwrite' });
  expect([error.code, readFileSync(file('old.jsonl'), 'utf8')]).toEqual(['setup-failed', '{}\n']);
  expect(names.filter((name) => existsSync(file(name)))).toEqual([]);
});

test('an output that is refused costs no login', async () => {
  const file = scratch()('old.jsonl');
  writeFileSync(file, '{}\n');
  const setup = vi.fn();
  const { error } = await crawled(titles('http://127.0.0.1:1/', { setup }), { sinks: [output(file)] });
  expect([error.code, setup.mock.calls]).toEqual(['output-exists', []]);
});

test.each([async () => scratch()('job'), ...(hasRedis() ? [redisJob] : [])])(
  'a finished job starts again only once the login has worked (%#)',
  async (newJob) => {
    const welcome = (user: string) => send(200, { 'set-cookie': `user=${user}` });
    const site = await serve({
      '/login': inTurn(welcome('first'), send(403), welcome('third')),
      '/': ({ headers }) => page(headers.cookie),
    });
    const options = { job: await newJob(), again: true };
    await crawled(logsIn(site), options);
    expect((await crawled(logsIn(site), options)).error.code).toBe('setup-failed');
    expect((await jobStatus(options.job)).finished).toBe(true);
    expect((await crawled(logsIn(site), options)).titles).toEqual(['user=third']);
  },
);

test('an archive has the robots.txt that was read for the login', async () => {
  const site = await serve({ '/robots.txt': 'User-agent: *\nDisallow: /no', '*': page('in', '/no') });
  const warc = scratch()('site.warc');
  await crawled(logsIn(site), { warc });
  expect((await crawled(logsIn(site), { fromWarc: warc })).stats).toMatchObject({ failed: 0, dropped: { robots: 1 } });
});

test.each(['jsonl', 'sqlite', 'parquet'])('an error names the .%s file, and not its template', async (extension) => {
  const file = scratch();
  mkdirSync(file(`blog.${extension}`));
  const sinks = [output(file(`{spider}.${extension}`))];
  const { error } = await crawled(titles('http://127.0.0.1:1/', { name: 'blog' }), { sinks });
  expect(error.message).toContain(`cannot write to ${file(`blog.${extension}`)}:`);
});
