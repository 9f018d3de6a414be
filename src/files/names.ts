import type { SinkContext } from '../model/sink.js';

/**
 * Puts `{spider}` and `{time}` into an output's name. Both stay the same when a job is resumed.
 *
 * @example
 * fillName('{spider}/{time}.xml', context); // 'blog/2024-05-01T08-00-00Z.xml'
 */
export function fillName(name: string, context: Pick<SinkContext, 'spider' | 'startedAt' | 'log'>): string {
  const filled = filledName(name, context);
  if (filled !== name) context.log.info(`Writing to ${filled}.`);
  return filled;
}

/** What `fillName` gives, without its line in the log. */
export function filledName(name: string, { spider, startedAt }: Pick<SinkContext, 'spider' | 'startedAt'>): string {
  const time = (): string => `${startedAt.toISOString().slice(0, 19).replaceAll(':', '-')}Z`;
  return fillSpider(name, spider.name).replaceAll('{time}', time);
}

/**
 * Puts a spider's name for `{spider}`, in a form that every file system takes and that leads to no other folder.
 *
 * @example
 * fillSpider('jobs/{spider}', 'my blog'); // 'jobs/my_blog'
 */
export function fillSpider(name: string, spider = 'crawl'): string {
  return name.replaceAll('{spider}', () => spider.replaceAll(/^\.|[^\p{L}\p{M}\p{N}._-]/gu, '_'));
}
