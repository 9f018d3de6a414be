import { randomBytes } from 'node:crypto';
import { rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { request } from 'node:http';
import { inspect } from 'node:util';
import { run } from 'crawlpipe';
import { jsonl, output } from 'crawlpipe/pipelines';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { command } from '../support/command.ts';
import { hasS3, s3Bucket } from '../support/s3.ts';
import { freePort } from '../support/servers.ts';
import { page, serve } from '../support/site.ts';
import { numbered, openDriver, readItems, store } from './support.ts';

afterEach(() => void vi.unstubAllEnvs());

test.each([
  's3://key:secret@bucket/a.jsonl',
  's3://bucket/../a.jsonl',
  's3://bucket/a//b.jsonl',
  's3://bucket/a/:jsonl',
])('%s is refused', (target) => {
  const error = expect.objectContaining({ code: 'usage', message: expect.not.stringContaining('secret') });
  expect(() => output(target)).toThrow(error);
});

describe.runIf(hasS3)('on a server', () => {
  test('a wrong address, key or bucket fails before any page', async () => {
    const { target } = await s3Bucket();
    const site = await serve({ '/': page('home') });
    const fail = (name: string) => run([site.url()], { sinks: [output(name)] }).catch((error) => error);
    expect((await fail('s3://absent/a.jsonl')).message).toMatch(/s3:\/\/absent.*bucket does not exist/);
    vi.stubEnv('AWS_SECRET_ACCESS_KEY', 'wrong-secret');
    const denied = await fail(target('a.jsonl'));
    expect(denied.code).toBe('output-denied');
    expect(inspect(denied, { depth: 4 })).not.toContain('wrong-secret');
    vi.stubEnv('AWS_ENDPOINT_URL', `http://127.0.0.1:${await freePort()}`);
    expect((await fail(target('a.jsonl'))).code).toBe('output-unreachable');
    expect(site.log).toEqual([]);
  });

  test('the command writes an object of any name, says nothing else, and does not replace it unasked', async () => {
    const { target, keys } = await s3Bucket();
    const site = await serve({ '/': page('home') });
    const key = "数据/a b+(1)!'%41.json";
    const crawl = (...flags: string[]) => command(['crawl', site.url(), '-q', '-o', target(key), ...flags]);
    expect(await crawl()).toEqual({ code: 0, stdout: '', stderr: '' });
    expect(await crawl()).toMatchObject({ code: 1, stderr: expect.stringContaining('--overwrite') });
    expect(await crawl('--overwrite')).toMatchObject({ code: 0 });
    expect(await keys()).toEqual([key]);
  });

  test('parts are uploaded during the crawl', async () => {
    const { target, keys } = await s3Bucket();
    const opened = await openDriver(jsonl(target('{part}.jsonl'), { rotateRows: 2 }));
    await opened.write(...numbered(5));
    expect(await keys()).toEqual(['00001.jsonl', '00002.jsonl']);
    await opened.close();
    expect(await keys()).toHaveLength(3);
  });

  test('a large object goes in pieces, and those of a killed upload are cleared', async () => {
    const { s3, Bucket, target, download } = await s3Bucket();
    await s3.createMultipartUpload({ Bucket, Key: 'large.jsonl' });
    const items = numbered(9).map((item) => ({ ...item, text: randomBytes(500_000).toString('hex') }));
    await store(output(target('large.jsonl')), items);
    expect((await s3.headObject({ Bucket, Key: 'large.jsonl' })).ETag).toMatch(/-2"$/);
    expect(readItems((await download())[0])).toEqual(items);
    expect((await s3.listMultipartUploads({ Bucket })).Uploads ?? []).toEqual([]);
  });

  test('a store that goes away is waited for, and a job keeps the rows that it could not upload', async () => {
    const { target, download } = await s3Bucket();
    const real = process.env.AWS_ENDPOINT_URL;
    let failures = 0;
    const proxy = await serve({
      '*': (_, response) => {
        if (failures-- > 0) return void response.destroy();
        const { method, headers, body, target: path } = proxy.log.at(-1);
        request(real + path, { method, headers }, (answer) =>
          answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
        ).end(body);
      },
    });
    vi.stubEnv('AWS_ENDPOINT_URL', proxy.origin);
    const hasty = await openDriver(jsonl(target('a.jsonl'), { waitMs: 0 }));
    await hasty.write(...numbered(3));
    failures = Infinity;
    await expect(hasty.close()).rejects.toMatchObject({ code: 'output-unreachable' });

    failures = 0;
    const jobless = await openDriver(jsonl(target('b.jsonl'), { waitMs: 0 }), { durable: false });
    await jobless.write(...numbered(1));
    failures = Infinity;
    const { message } = await jobless.close().catch((error) => error);
    const [, kept] = /kept in (\S+)/.exec(message);
    expect(readItems(kept)).toEqual(numbered(1));
    rmSync(dirname(kept), { recursive: true });

    failures = 0;
    const patient = await openDriver(jsonl(target('a.jsonl')), { position: hasty.position });
    failures = 5;
    await patient.close();
    expect(patient.warnings).toEqual([expect.stringContaining('is away')]);
    vi.unstubAllEnvs();
    expect(readItems((await download())[0])).toEqual(numbered(3));
  });
});
