import { run } from 'crawlpipe';
import spider from './spider.mjs';

await run(spider);
