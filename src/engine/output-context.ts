import { resolve } from 'node:path';
import type { SinkContext } from '../model/sink.js';
import type { Crawl } from './crawl.js';

/** The job's note of when it first started. */
export const STARTED_AT = 'started-at';

/** What every output is told of its crawl. */
export function outputContext(crawl: Crawl): Omit<SinkContext, 'position'> {
  const { metadata, settings, log, signal } = crawl;
  const { store } = crawl.job;
  const { job, existing } = settings;
  const spider = { name: crawl.spider?.name, schema: crawl.spider?.schema };
  const jobFolder = job === undefined || store.shared ? undefined : resolve(job);
  const startedAt = new Date(metadata.get(STARTED_AT) ?? crawl.startedAt);
  return { durable: store.durable, existing, spider, startedAt, jobFolder, log, signal };
}
