import type { SinkContext } from '../model/sink.js';

/**
 * Puts `{spider}` and `{time}` into an output's name. Both stay the same when a job is resumed.
 *
 * @example
 * fillName('{spider}/{time}.xml', context); // 'blog/2024-05-01T08-00-00Z.xml'
 */
export function fillName(name: string, context: Pick<SinkContext, 'spider' | 'startedAt' | 'log'>): string {
  const filled = name
    .replaceAll('{time}', () => `${context.startedAt.toISOString().slice(0, 19).replaceAll(':', '-')}Z`)
    // A name that every file system takes, and that leads to no other folder.
    .replaceAll('{spider}', () => (context.spider.name ?? 'crawl').replaceAll(/^\.|[^\p{L}\p{M}\p{N}._-]/gu, '_'));
  if (filled !== name) context.log.info(`Writing to ${filled}.`);
  return filled;
}
