import { hash } from 'node:crypto';
import { onTestFinished, vi } from 'vitest';
import { hasRedis, redisJobs } from '../support/redis.js';
import { send, serve } from '../support/site.js';

export const html = (body: string) => `<!doctype html><title>Shop</title>${body}`;
export const links = (...paths: string[]) => paths.map((path) => `<a href="${path}">link</a>`).join('');
export const product = (sku, price) => `<p data-sku="${sku}" data-price="${price}">${sku}</p>`;

/** The callback of a spider for these pages. It uses nothing around it, so its text can go into a spider's file. */
export const parse = (page) =>
  [...page.css('p[data-sku]')].map((row) => ({ sku: row.attr('data-sku'), price: Number(row.attr('data-price')) }));

/** A site of `pages`, which a test changes between rounds. A number is a status, and a function any other reply. */
export async function shop(pages: Record<string, unknown>, { etags = true } = {}) {
  const bodies: string[] = [];
  const site = await serve({
    '*'(request) {
      const page = pages[request.url!] ?? 404;
      if (typeof page !== 'string') return typeof page === 'number' ? send(page) : page;
      const etag = `"${hash('sha1', page)}"`;
      if (etags && request.headers['if-none-match'] === etag) return send(304);
      bodies.push(request.url!);
      const isXml = request.url!.endsWith('.xml');
      const headers = { 'content-type': isXml ? 'application/xml' : 'text/html', ...(etags && { etag }) };
      return send(200, headers, isXml ? page : html(page));
    },
  });
  return Object.assign(site, { pages, bodies });
}

/** A front page, and a page for each price. */
export function catalogue(prices: Record<string, number>) {
  const pages = Object.entries(prices).map(([sku, price]) => [`/${sku}`, product(sku, price)]);
  return { '/': links(...pages.map(([path]) => path)), ...Object.fromEntries(pages) };
}

/** Rows as `changed a 2`, sorted. */
export const brief = (rows) => rows.map(({ _change, sku, price }) => `${_change} ${sku} ${price}`).toSorted();

/** Rows for `describe.each`: a name, a maker of `--job`'s value, more flags, and whether it can run here. */
export const jobKinds = (): [string, () => Promise<string>, string[], boolean][] => [
  ['on disk', async () => 'job', [], true],
  ['with --parallel', async () => 'job', ['--parallel', '--threads', '2'], true],
  ['on Redis', redisJobs(), [], hasRedis()],
];

/** Makes Redis hand on a killed command's pages after 2 s. It holds for the commands that this test starts. */
export function shortenLeases() {
  const session = new URL('../../dist/src/stores/redis/session.js', import.meta.url);
  const code = encodeURIComponent(`import { timing } from "${session}"; timing.leaseMs = 2000`);
  vi.stubEnv('NODE_OPTIONS', `--import=data:text/javascript,${code}`);
  onTestFinished(() => void vi.unstubAllEnvs());
}
