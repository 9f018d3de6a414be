import { run } from 'crawlpipe';
import { jsonl } from 'crawlpipe/pipelines';
import { job } from '../lib/job.mjs';
import { spider } from './spider.mjs';

await run(spider, { sinks: [jsonl(job.output, { overwrite: true })] });
