import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test, vi } from 'vitest';
import { crawled, titles } from '../support/crawling.js';
import { page, serve } from '../support/site.js';

describe('an endless callback', () => {
  test('is closed by a teardown', async () => {
    const site = await serve({ '/': page('home') });
    const controller = new AbortController();
    const closed = vi.fn();
    async function* forever() {
      try {
        for (;;) {
          yield { at: await sleep(1) };
          controller.abort();
        }
      } finally {
        closed();
      }
    }
    const { error } = await crawled(titles(site.url(), { parse: forever }), { signal: controller.signal });
    expect(error.name).toBe('AbortError');
    await vi.waitFor(() => expect(closed).toHaveBeenCalled());
  });

  test('that never waits is cut off', async () => {
    const site = await serve({ '/': page('home') });
    const item = new (class Same {
      title = 'same';
    })();
    function* forever() {
      for (;;) yield item;
    }
    const { stats } = await crawled(titles(site.url(), { parse: forever }), { maxItems: 3 });
    expect(stats).toMatchObject({ items: 3, reason: 'max-items' });
  });
});
