import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { crawl, toJsonLines } from 'crawlpipe';
import { job } from '../lib/job.mjs';
import { spider } from './spider.mjs';

await pipeline(crawl(spider), toJsonLines(), createWriteStream(job.output));
