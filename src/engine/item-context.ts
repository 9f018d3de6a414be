import { policyFor } from '../document/referrer-policies.js';
import type { Failure } from '../model/errors.js';
import type { ItemContext } from '../model/item-stage.js';
import type { Logger } from '../model/logger.js';
import { Request } from '../model/request.js';
import type { Response } from '../model/response.js';
import type { State } from '../model/state.js';
import { addCount } from '../model/stats.js';
import { idOf } from '../url/fingerprint.js';
import { isHttp, withoutFragment } from '../url/parts.js';
import { resolveUrl } from '../url/resolve.js';
import type { Crawl } from './crawl.js';
import { statusError } from './fetching.js';
import type { Visit } from './visit.js';

/** What item stages see of the crawl: for the items of one visit, or for one plain item. */
export class StageContext implements ItemContext {
  readonly url: string | undefined;
  readonly log: Logger;
  readonly signal: AbortSignal;
  readonly durable: boolean;
  readonly #crawl: Crawl;
  readonly #visit: Visit | undefined;

  /** A plain item has no page, so its own `url` field stands in. */
  constructor(crawl: Crawl, visit: Visit | undefined, plainItem?: unknown) {
    const url = visit?.url ?? (plainItem as { url?: unknown } | undefined)?.url;
    this.url = typeof url === 'string' ? url : undefined;
    this.log = crawl.log;
    this.signal = crawl.signal;
    this.durable = crawl.job.store.durable;
    this.#crawl = crawl;
    this.#visit = visit;
  }

  get state(): State {
    const { states } = this.#crawl;
    return this.#visit === undefined ? states.outside : states.of(this.#visit.record);
  }

  readonly resolve = (href: string): string | undefined => {
    const { url = this.url, encoding } = this.#visit?.record.base ?? {};
    return (url === undefined ? undefined : resolveUrl(href, url, encoding)) ?? URL.parse(href)?.href;
  };

  readonly download: ItemContext['download'] = async (url, options): Promise<Response> => {
    const { signal, scope, stageDownloads } = this.#crawl;
    signal.throwIfAborted();
    const target = withoutFragment(new URL(url).href);
    // Where nothing is crawled, the URLs written into the pipeline are the user's own.
    if (this.#visit === undefined && scope.isEmpty) scope.addNamed(target);
    const page = this.url === undefined ? undefined : URL.parse(this.url)?.href;
    const referrer = page !== undefined && isHttp(page) ? page : undefined;
    const referrerPolicy = policyFor(this.#visit?.record.base?.policies, target);
    const { jar, proxy } = this.#visit?.record.account ?? this.#visit?.request ?? {};
    const request = new Request({ ...options, url: target, source: 'media', referrer, referrerPolicy, jar, proxy });
    const response = await stageDownloads.download(request);
    const error = statusError(request, response);
    if (error !== undefined) throw error;
    return response;
  };

  readonly claim = async (key: string): Promise<boolean> => {
    // The store gives a page its own claims back, for the sake of replays, so repeats within a page are caught here.
    const record = this.#visit?.record;
    const claims = record && (record.claims ??= new Set());
    if (claims?.has(key)) return false;
    claims?.add(key);
    const isFirst = await this.#crawl.job.store.claim(record?.lease, 'items', { id: idOf(key), key });
    if (record !== undefined && !isFirst) record.hasLostClaim = true;
    return isFirst;
  };

  readonly remember = (key: string, value: string): Promise<string> => this.#crawl.job.store.remember(key, value);

  readonly fail = (failure: Failure, { repeated = false }: { repeated?: boolean } = {}): void => {
    const record = this.#visit?.record;
    if (record !== undefined && repeated) record.sharedFailure ??= failure;
    else if (record !== undefined) record.failures.push(failure);
    else if (!repeated) this.#crawl.fail(failure);
  };

  readonly count = (name: string, amount?: number): void => {
    addCount(this.#visit?.record.counts ?? this.#crawl.counters.unsaved, name, amount);
  };

  dropped(reason: string): void {
    this.count(`dropped-items/${reason}`);
    this.#crawl.events.dropped('item', this.url, reason);
  }
}
