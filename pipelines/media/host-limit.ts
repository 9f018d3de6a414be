import pLimit, { type LimitFunction } from 'p-limit';

/** Runs at most `most` tasks at once for each host, so that those which wait for one host hold up no other's. */
export function limitByHost(most: number): <T>(url: string, task: () => Promise<T>) => Promise<T> {
  const hosts = new Map<string, { limit: LimitFunction; tasks: number }>();
  return async (url, task) => {
    const name = URL.parse(url)?.host ?? '';
    const host = hosts.get(name) ?? { limit: pLimit(most), tasks: 0 };
    if (host.tasks++ === 0) hosts.set(name, host);
    try {
      return await host.limit(task);
    } finally {
      if (--host.tasks === 0) hosts.delete(name);
    }
  };
}
