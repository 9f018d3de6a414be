import { resolve, sep } from 'node:path';
import type { CrawlHandle, Failure, Item, Listeners, Response } from '../../index.js';
import type { Plan } from '../plan.js';
import { oneLine } from '../text.js';
import type { Outcome } from '../watch/advice.js';
import type { Sample } from './chart.js';
import { type HostTime, reportPage, type Thumbnail } from './page.js';

const FIRST_INTERVAL_MS = 100;
const MAX = { samples: 120, hosts: 2000, failures: 300, failuresOfOneCode: 100, items: 12, fields: 12, images: 24 };
const THUMBNAIL_PIXELS = 200;

/** Gathers what `--report` shows. However long the crawl is, every part of it has a bound. */
export class Recorder {
  readonly #plan: Plan;
  readonly #startedAt = new Date();
  #samples: Sample[] = [];
  #hosts = new Map<string, HostTime>();
  readonly #failures: Failure[] = [];
  readonly #items: Map<string, string>[] = [];
  /** Stored images, each with the page that it came from. */
  readonly #images = new Map<string, string | undefined>();
  readonly #thumbnails: Thumbnail[] = [];

  readonly listeners: Listeners = {
    start: (crawl) => this.#sample(crawl, FIRST_INTERVAL_MS),
    response: (response) => this.#time(response),
    failure: (failure) => this.#keepFailure(failure),
    item: (item, url) => this.#keepItem(item, url),
  };

  constructor(plan: Plan) {
    this.#plan = plan;
  }

  async drawThumbnails(): Promise<void> {
    for (const [path, url] of this.#images) {
      const { default: sharp } = await import('sharp');
      const small = sharp(path).resize(THUMBNAIL_PIXELS, THUMBNAIL_PIXELS, { fit: 'inside', withoutEnlargement: true });
      // An image that has gone from the store since is no reason to lose the report.
      const webp = await small
        .autoOrient()
        .webp()
        .toBuffer()
        .catch(() => undefined);
      if (webp !== undefined)
        this.#thumbnails.push({ source: `data:image/webp;base64,${webp.toString('base64')}`, url });
    }
  }

  render(outcome: Outcome): string {
    // A last step much shorter than the others would show as a spike.
    const samples = this.#samples.length > 1 ? this.#samples.slice(0, -1) : this.#samples;
    return reportPage(outcome, {
      title: this.#plan.title,
      startedAt: this.#startedAt,
      samples: [...samples, outcome.stats],
      hosts: this.#slowestHosts(),
      failures: this.#failures,
      items: this.#items,
      thumbnails: this.#thumbnails,
    });
  }

  /** When the list is full, every second sample goes and the interval doubles. */
  #sample(crawl: CrawlHandle, intervalMs: number): void {
    const { elapsedMs, pages, items, reason } = crawl.stats();
    if (reason !== undefined) return;
    const isFull = this.#samples.push({ elapsedMs, pages, items }) > MAX.samples;
    if (isFull) this.#samples = this.#samples.filter((_sample, index) => index % 2 === 0);
    const nextMs = isFull ? 2 * intervalMs : intervalMs;
    setTimeout(() => this.#sample(crawl, nextMs), nextMs).unref();
  }

  #time({ url, elapsedMs }: Response): void {
    const host = url.split('/', 3)[2]!;
    let time = this.#hosts.get(host);
    if (time === undefined) {
      if (this.#hosts.size >= MAX.hosts) {
        const slower = this.#slowestHosts().slice(0, MAX.hosts / 2);
        this.#hosts = new Map(slower.map((kept) => [kept.host, kept]));
      }
      this.#hosts.set(host, (time = { host, responses: 0, totalMs: 0, worstMs: 0 }));
    }
    time.responses++;
    time.totalMs += elapsedMs;
    time.worstMs = Math.max(time.worstMs, elapsedMs);
  }

  #slowestHosts(): HostTime[] {
    return [...this.#hosts.values()].toSorted((a, b) => b.totalMs / b.responses - a.totalMs / a.responses);
  }

  /** A common code must not crowd out a rare one. */
  #keepFailure(failure: Failure): void {
    if (this.#failures.length >= MAX.failures) return;
    if (this.#failures.filter(({ code }) => code === failure.code).length >= MAX.failuresOfOneCode) return;
    this.#failures.push({ ...failure, url: oneLine(failure.url, 500), message: oneLine(failure.message) });
  }

  #keepItem(item: Item, url: string | undefined): void {
    if (this.#items.length < MAX.items) {
      const fields = Object.entries(item).slice(0, MAX.fields);
      this.#items.push(new Map(fields.map(([name, value]) => [oneLine(name, 60), oneLine(textOf(value), 160)])));
    }
    const store = this.#plan.imagesStore;
    if (store === undefined || this.#images.size >= MAX.images || !Array.isArray(item.images)) return;
    const path: unknown = item.images[0]?.path;
    // An `images` field may be the site's own data, and name any file.
    const file = typeof path === 'string' ? resolve(store, path) : undefined;
    if (file?.startsWith(resolve(store) + sep)) this.#images.set(file, url);
  }
}

function textOf(value: unknown): string {
  if (typeof value === 'string') return value;
  if (Array.isArray(value) && value.every((entry) => typeof entry === 'string')) return value.join(', ');
  try {
    return value instanceof Date ? value.toISOString() : (JSON.stringify(value) ?? '');
  } catch {
    return '(a value that JSON cannot hold)';
  }
}
