import { closed } from '../http/failures.js';
import { PageError } from '../model/errors.js';
import type { Request } from '../model/request.js';
import type { Response } from '../model/response.js';
import { hostOf } from '../url/parts.js';
import type { Crawl } from './crawl.js';

const LOOK_EVERY_MS = 200;

interface Download {
  readonly host: string;
  reject(error: Error): void;
}

/**
 * The downloads of item stages, such as images. They have no queue to wait in, so their pages wait with them. While
 * one waits for a host that is away or silent, those pages are parked, and a crawl that is stopping gives up on it.
 */
export class StageDownloads {
  readonly #crawl: Pick<Crawl, 'downloader' | 'hosts' | 'job' | 'abort'>;
  readonly #open = new Set<Download>();
  #timer: NodeJS.Timeout | undefined;

  constructor(crawl: Pick<Crawl, 'downloader' | 'hosts' | 'job' | 'abort'>) {
    this.#crawl = crawl;
  }

  download(request: Request): Promise<Response> {
    return new Promise((resolve, reject) => {
      const download = { host: hostOf(request.url), reject };
      if (this.#mustGiveUp(download)) return reject(this.#givenUp());
      this.#open.add(download);
      this.#timer ??= setInterval(() => this.#look(), LOOK_EVERY_MS).unref();
      void this.#crawl.downloader
        .download(request)
        .then(resolve, reject)
        .finally(() => this.#open.delete(download));
    });
  }

  #look(): void {
    const { hosts, job } = this.#crawl;
    if (this.#open.size === 0) {
      clearInterval(this.#timer);
      this.#timer = undefined;
    }
    const stalled = [...this.#open].filter(({ host }) => hosts.isStalled(host));
    if (stalled.length === 0) return;
    for (const download of stalled) if (this.#mustGiveUp(download)) download.reject(this.#givenUp());
    for (const visit of job.visits.open) {
      if (visit.record.isInItemStages) job.visits.park(visit).catch((error: unknown) => this.#crawl.abort(error));
    }
  }

  #mustGiveUp({ host }: Download): boolean {
    return this.#crawl.job.frontier.isStopping && this.#crawl.hosts.isStalled(host);
  }

  /** A job does the page again when it resumes. Without one, the item is worth more than its file. */
  #givenUp(): PageError {
    if (this.#crawl.job.store.durable) return closed();
    return new PageError('interrupted', 'the crawl was stopped while the host was not answering');
  }
}
