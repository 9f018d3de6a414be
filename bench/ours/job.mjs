// As run.mjs, with a job: on disk, or on the Redis server that the second argument names.
import { rmSync } from 'node:fs';
import { run } from 'crawlpipe';
import { jsonl } from 'crawlpipe/pipelines';
import { job } from '../lib/job.mjs';
import { spider } from './spider.mjs';

const folder = `${job.output}.job`;
rmSync(folder, { recursive: true, force: true });

await run(spider, { job: process.argv[3] ?? folder, sinks: [jsonl(job.output, { overwrite: true })] });
