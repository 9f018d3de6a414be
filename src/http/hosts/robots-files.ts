import { PageError, toPageError } from '../../model/errors.js';
import type { Logger } from '../../model/logger.js';
import type { Next } from '../../model/middleware.js';
import { Request } from '../../model/request.js';
import { hostOf, originOf, pathStart } from '../../url/parts.js';
import { Recent } from '../../model/recent.js';
import type { HostTable } from './host-table.js';
import { productToken, RobotsTxt } from './robots-txt.js';

const LIFETIME_MS = 24 * 3_600_000;
const REMEMBERED_BYTES = 16 * 2 ** 20;
/** What an origin counts as besides its rules, which keeps their number under 16,384 a generation. */
const ENTRY_BYTES = 1024;
const MAX_FILE_BYTES = 32 * 2 ** 20;
const MAX_CRAWL_DELAY_MS = 300_000;
const NO_RULES = new RobotsTxt(Buffer.alloc(0), '');

interface Entry {
  /** The rules, or why nothing may be fetched for now. */
  readonly verdict: RobotsTxt | PageError;
  readonly expiresAt: number;
  /** Failed downloads in a row. */
  readonly failures: number;
}

/** Each origin's robots.txt: fetched once however many requests wait for it, and kept for a day. */
export class RobotsFiles {
  readonly #token: string;
  readonly #fetch: Next;
  readonly #hosts: HostTable;
  readonly #log: Logger;
  readonly #loading = new Map<string, Promise<RobotsTxt | PageError>>();
  readonly #entries = new Recent<Entry>(REMEMBERED_BYTES, {
    weigh: ({ verdict }) => ENTRY_BYTES + (verdict instanceof RobotsTxt ? verdict.bytes : 0),
  });

  constructor(userAgent: string, fetch: Next, hosts: HostTable, log: Logger) {
    this.#token = productToken(userAgent);
    this.#fetch = fetch;
    this.#hosts = hosts;
    this.#log = log;
  }

  /** The verdict for a request's origin: a promise only when it has to be fetched, and that never rejects. */
  verdictFor(request: Request): RobotsTxt | PageError | Promise<RobotsTxt | PageError> {
    const origin = originOf(request.url);
    const entry = this.#entries.get(origin);
    if (entry !== undefined && entry.expiresAt > Date.now()) return this.#apply(request, entry.verdict);
    let loading = this.#loading.get(origin);
    if (loading === undefined) this.#loading.set(origin, (loading = this.#load(origin, request, entry)));
    return loading;
  }

  forget(): void {
    this.#entries.clear();
  }

  async #load(origin: string, request: Request, before: Entry | undefined): Promise<RobotsTxt | PageError> {
    const verdict = await this.#download(request).catch((error: unknown) => unreachable(origin, error));
    this.#loading.delete(origin);
    // The host table knows when to ask a host that is away.
    if (verdict instanceof PageError && verdict.postponed) return verdict;
    const entry = nextEntry(verdict, before);
    this.#entries.set(origin, entry);
    if (verdict instanceof RobotsTxt && verdict.crawlDelayMs >= 10_000) {
      const seconds = Math.min(verdict.crawlDelayMs, MAX_CRAWL_DELAY_MS) / 1000;
      this.#log.warn(`${origin}/robots.txt has a long Crawl-delay: that host gets one request every ${seconds} s.`);
    }
    return this.#apply(request, entry.verdict);
  }

  async #download({ url, proxy, jar, attempt }: Request): Promise<RobotsTxt | PageError> {
    const file = `${url.slice(0, pathStart(url))}/robots.txt`;
    const response = await this.#fetch(
      new Request({ url: file, source: 'robots', maxBodyBytes: MAX_FILE_BYTES, proxy, jar, attempt }),
    );
    if (response.ok) return new RobotsTxt(response.body, this.#token);
    if (response.status < 500 && response.status !== 429) return NO_RULES;
    const message = `${file} answers ${response.status}, and nothing may be fetched there until it can be read`;
    return new PageError('robots-unavailable', message, { unsent: true });
  }

  /** The table forgets idle hosts in its own time, so it is told at every use. */
  #apply(request: Request, verdict: RobotsTxt | PageError): RobotsTxt | PageError {
    if (verdict instanceof RobotsTxt && verdict.crawlDelayMs > 0)
      this.#hosts.host(hostOf(request.url)).crawlDelayMs = Math.min(verdict.crawlDelayMs, MAX_CRAWL_DELAY_MS);
    return verdict;
  }
}

/** A failure keeps its own code: that a host is down matters more than which file found it out. */
function unreachable(origin: string, thrown: unknown): RobotsTxt | PageError {
  const error = toPageError(thrown, 'middleware');
  // Redirects that lead nowhere mean that there is no file (RFC 9309 §2.3.1.2).
  if (error.code === 'too-many-redirects' || error.code === 'bad-redirect') return NO_RULES;
  const message = `${error.message} (asking for ${origin}/robots.txt)`;
  return error.with({ message, cause: error, response: undefined, unsent: true });
}

function nextEntry(verdict: RobotsTxt | PageError, before: Entry | undefined): Entry {
  if (verdict instanceof RobotsTxt) return { verdict, expiresAt: Date.now() + LIFETIME_MS, failures: 0 };
  const failures = (before?.failures ?? 0) + 1;
  // At first shorter than a request's wait between tries, so that each try asks again.
  const holdMs = Math.min(Math.max(300, 40 * 2 ** failures), 30_000);
  const known = before?.verdict instanceof RobotsTxt ? before.verdict : verdict;
  return { verdict: known, expiresAt: Date.now() + holdMs, failures };
}
