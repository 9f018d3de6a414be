import type { Redis } from 'ioredis';

/** What to tell the user of a server that a restart would leave empty. One that does not say is taken to keep its data. */
export async function persistenceWarning(server: Redis): Promise<string | undefined> {
  const info = await server.info('persistence').catch(() => '');
  if (!info.includes('aof_enabled:0')) return undefined;
  const [, schedule] = (await server.config('GET', 'save').catch(() => [])) as (string | undefined)[];
  if (schedule) return undefined;
  const lacks = schedule === '' ? 'has no persistence' : 'has no append-only persistence, and may save no snapshots';
  return `${lacks}: if it restarts, the job is lost. Set appendonly yes.`;
}
