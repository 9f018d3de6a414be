// The stages by hand, with a middleware, an item stage and two branches.
//   npx jiti examples/pipeline.ts http://127.0.0.1:8780/ output/pipeline
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { branch, decode, dedupe, eachItem, extract, fetcher, frontier, type Middleware, parse } from 'crawlpipe';
import { csv, images, jsonl } from 'crawlpipe/pipelines';
import blog from './blog.js';

const [site, folder = 'output/pipeline'] = process.argv.slice(2);

const inEnglish: Middleware = (request, next) => next(request.withHeader('accept-language', 'en'));

await pipeline(
  frontier(blog, { args: { site } }),
  dedupe(),
  fetcher({ middleware: [inEnglish] }),
  decode(),
  parse(),
  extract(blog),
  eachItem((post: { tags: string[] }) => ({ ...post, tags: post.tags.toSorted() })),
  branch(csv(join(folder, 'posts.csv')), [
    images({ store: join(folder, 'images') }),
    jsonl(join(folder, 'posts.jsonl')),
  ]),
);
