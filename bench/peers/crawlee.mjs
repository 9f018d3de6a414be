import { createWriteStream } from 'node:fs';
import { CheerioCrawler, Configuration, log, LogLevel } from '@crawlee/cheerio';
import { job } from '../lib/job.mjs';
import { lineFor } from './cheerio-item.mjs';

const regexps = [new RegExp(job.allow)];
const output = createWriteStream(job.output);
log.setLevel(LogLevel.ERROR);

const crawler = new CheerioCrawler(
  {
    // Left alone, it starts with a few requests at once and adds more slowly.
    minConcurrency: job.concurrency,
    maxConcurrency: job.concurrency,
    async requestHandler({ request, response, $, enqueueLinks }) {
      if (response.statusCode !== 200) return;
      output.write(lineFor(request.url, $));
      await enqueueLinks({ strategy: 'same-origin', regexps, transformRequestFunction: withoutFragment });
    },
  },
  // Its queue stays in memory, as the others' do.
  new Configuration({ persistStorage: false }),
);

function withoutFragment(request) {
  return { ...request, url: request.url.split('#')[0] };
}

await crawler.run(job.startUrls);
output.end();
