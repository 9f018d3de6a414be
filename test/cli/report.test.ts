import { pathToFileURL } from 'node:url';
import { Recorder } from '#src/cli/report/recorder';
import { Observations } from '#src/cli/watch/observations';
import { chromium } from 'playwright-core';
import sharp from 'sharp';
import { expect, onTestFinished, test, vi } from 'vitest';
import { command } from '../support/command.js';
import { available, findProgram } from '../support/servers.js';
import { send, serve } from '../support/site.js';
import { folder, spiderFile } from './support.js';

const executablePath = process.env.CRAWLPIPE_BROWSER ?? findProgram('chromium', 'chromium-browser', 'google-chrome');
const HOSTILE = `"></td><script>document.title='run'</script><img src=x onerror="document.title='run'">`;

test.runIf(available(executablePath, 'Chromium', 'install chromium'))(
  'the report stands alone, and crawled text stays text',
  async () => {
    const cover = await sharp({ create: { width: 800, height: 400, channels: 3, background: 'teal' } })
      .jpeg()
      .toBuffer();
    const links = '<a href="/">home</a><a href="/next">next</a><a href="/gone">gone</a>';
    const site = await serve({
      '/': `<title>${HOSTILE}</title>${links}<img src="/cover.jpg"><p>only here</p>`,
      '/next': `<title>javascript:alert(1)</title>${links}`,
      '/cover.jpg': send(200, { 'content-type': 'image/jpeg' }, cover),
    });
    const { cwd, path } = folder({
      'spider.mjs': `import { images } from 'crawlpipe/pipelines';\n${spiderFile(`rules: [{ callback: 'parse', follow: true }],
      parse: (page) => ({ title: page.text('title'), note: page.text('p'), image_urls: page.urls('img') }),
      settings: { itemStages: [images({ store: 'covers' })] }`)}`,
    });
    await command(['crawl', 'spider.mjs', site.url(), '--report', 'report.html'], { cwd });

    const browser = await chromium.launch({ executablePath });
    onTestFinished(() => browser.close());
    const tab = await browser.newPage();
    const requests: string[] = [];
    tab.on('request', (request) => requests.push(request.url()));
    await tab.goto(pathToFileURL(path('report.html')).href);
    const rows = (id: string) => tab.locator(`#${id} tbody tr`).allInnerTexts();

    expect(await tab.title()).toBe('Crawl report: spider.mjs');
    expect(await tab.locator('script, [onerror], a[href^=javascript]').count()).toBe(0);
    expect((await rows('sample-items'))[0]).toContain(HOSTILE);
    expect(await tab.locator('#throughput polyline').count()).toBe(2);
    expect(await rows('statuses')).toEqual([
      expect.stringMatching(/200 OK\s+2/),
      expect.stringMatching(/404 Not Found\s+1/),
    ]);
    expect((await rows('slowest-hosts'))[0]).toContain(new URL(site.origin).host);
    expect(await rows('fields')).toContainEqual(expect.stringMatching(/note\s+50%\s+1/));
    expect((await rows('most-repeated-links'))[0]).toContain(site.url());
    expect(await tab.locator('#failures a').allInnerTexts()).toEqual([site.url('/gone'), site.url()]);
    expect(await tab.locator('#images img').evaluate((image: HTMLImageElement) => image.naturalWidth)).toBe(200);
    expect(requests.filter((url) => !url.startsWith('data:'))).toEqual([tab.url()]);
  },
);

test('a long crawl of many hosts makes a small report that still has the slowest', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const startedAt = Date.now();
  const counters = {
    lost: {},
    counts: {},
    filled: {},
    failures: {},
    dropped: {},
    droppedItems: {},
    statuses: {},
    stored: {},
    mostRepeated: [],
  };
  const stats = () => ({ ...counters, pages: 0, items: 0, failed: 0, bytes: 0, elapsedMs: Date.now() - startedAt });
  const recorder = new Recorder({ title: 'long' });
  recorder.listeners.start({ stats });
  for (let n = 0; n < 20_000; n++) {
    const url = `http://host${n}.example/`;
    recorder.listeners.response({ url, elapsedMs: n === 7 ? 9000 : n % 100 });
    recorder.listeners.failure({ url, code: n === 19_000 ? 'rare' : 'common', message: 'x'.repeat(1000) });
    recorder.listeners.item({ text: 'x'.repeat(10_000) }, url);
  }
  vi.advanceTimersByTime(7 * 24 * 3600 * 1000);
  const html = recorder.render({ stats: stats(), pagesNow: 0, seen: new Observations(), optionalFields: [] });
  expect(html.length).toBeLessThan(100_000);
  expect(html).toMatch(/Slowest hosts.*?<tbody><tr><td class="text">host7\.example/);
  expect(html).toContain('>rare<');
});
