import { pipeline } from 'node:stream/promises';
import { branch, decode, dedupe, extract, fetcher, frontier, parse } from 'crawlpipe';
import { jsonl } from 'crawlpipe/pipelines';
import { job } from '../lib/job.mjs';
import { spider } from './spider.mjs';

const output = jsonl(job.output, { overwrite: true });
await pipeline(frontier(spider), dedupe(), fetcher(), decode(), parse(), extract(spider), branch(output));
