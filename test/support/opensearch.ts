import { randomUUID } from 'node:crypto';
import { onTestFinished } from 'vitest';
import { ask } from './desk.ts';
import { available } from './servers.ts';

const port = await ask<number>('opensearch');

export const hasOpenSearch = available(port, 'OpenSearch', 'install micromamba and Java 17 or later');

/** An index name of this test's own. `target` is the value for `-o`. */
export function searchIndex() {
  const index = `test-${randomUUID().slice(0, 8)}`;
  const uri = `http://127.0.0.1:${port}`;
  async function call(method: string, path: string, body?: object) {
    const headers = { 'content-type': 'application/json' };
    return (await fetch(`${uri}/${index}${path}`, { method, headers, body: JSON.stringify(body) })).json();
  }
  onTestFinished(() => call('DELETE', ''));
  return {
    uri,
    index,
    call,
    target: `opensearch+${uri}/${index}`,
    read: async () => {
      await call('POST', '/_refresh');
      return (await call('GET', '/_search?size=10000')).hits.hits.map(({ _source }) => _source);
    },
  };
}
