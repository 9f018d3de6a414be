import type { Logger } from '../model/logger.js';
import { Recent } from '../model/recent.js';
import type { Request } from '../model/request.js';
import { withoutCredentials } from '../model/response.js';
import { addCount, type Counts } from '../model/stats.js';
import type { Entry } from '../model/store.js';
import { fingerprint, idOf } from '../url/fingerprint.js';
import { urlWithRoute, withRouteCounted } from '../url/route.js';
import type { Scope } from '../url/scope.js';
import { stripParams } from '../url/strip-params.js';
import { trapIn } from '../url/traps.js';
import { RecentRequests, REMEMBERED, type SeenRequest } from './recent-requests.js';

export interface RequestFilterOptions {
  maxDepth: number;
  stripParams: readonly string[] | undefined;
  /** Whether the crawl renders pages unless they say otherwise. */
  renders: boolean;
  scope: Scope;
  log: Logger;
  onDrop(url: string, reason: string): void;
}

/** Decides which new requests are worth the store's while, and gives them their ids. */
export class RequestFilter {
  readonly recent = new RecentRequests();
  readonly #options: RequestFilterOptions;
  /** Where redirects have led. A claim may be given up again, so these do not pass for seen. */
  readonly #landings = new Recent<SeenRequest>(REMEMBERED);
  #warned = false;

  constructor(options: RequestFilterOptions) {
    this.#options = options;
  }

  /**
   * The entries for `requests`; those left out are added to `counts`. `origin` is the same whenever the same requests
   * are made again (a page's id, a place in the start list), so that even one with `dedupe: false` is queued once.
   */
  take(requests: readonly Request[], origin: string, counts: Counts): Entry[] {
    const entries: Entry[] = [];
    let duplicates = 0;
    for (let index = 0; index < requests.length; index++) {
      const request = withRouteCounted(this.#stripped(requests[index]!), this.#options.renders);
      const isPlain = request.method === 'GET' && request.body === undefined && request.route === undefined;
      const spelling = isPlain ? request.url : fingerprint(request).key;
      if (request.dedupe && this.#isRepeat(spelling, request, counts)) {
        duplicates++;
        continue;
      }
      const refusal = this.#refusal(request);
      if (refusal !== undefined) {
        addCount(counts, `dropped/${refusal}`);
        this.#options.onDrop(request.url, refusal);
        continue;
      }
      const { id, key } = fingerprint(request);
      if (request.dedupe) {
        this.recent.add(spelling, withoutCredentials(request.url), purposeOf(request));
        entries.push({ id, key, request });
      } else {
        const once = `${key} ${origin}.${index}`;
        entries.push({ id: idOf(once), key: request.source === 'start' ? once : undefined, request });
      }
    }
    if (duplicates > 0) addCount(counts, 'duplicates', duplicates);
    return entries;
  }

  /** A redirect has led `request` to its URL, as the first to get there or as a duplicate. */
  noteLanding(request: Request, isFirst: boolean, counts: Counts): void {
    const url = urlWithRoute(request);
    if (isFirst) return this.#landings.set(url, { url, purpose: purposeOf(request), count: 1 });
    const first = this.recent.repeat(url) ?? this.#landings.get(url);
    if (first !== undefined) this.#compare(first, request, counts);
  }

  #stripped(request: Request): Request {
    const names = this.#options.stripParams;
    return names === undefined ? request : request.with({ url: stripParams(request.url, names) });
  }

  #refusal(request: Request): string | undefined {
    if (!this.#options.scope.allows(request.source, request.url)) return 'scope';
    return request.depth > this.#options.maxDepth ? 'max-depth' : trapIn(request.url);
  }

  #isRepeat(spelling: string, request: Request, counts: Counts): boolean {
    const first = this.recent.repeat(spelling);
    if (first !== undefined) this.#compare(first, request, counts);
    return first !== undefined;
  }

  #compare(first: SeenRequest, duplicate: Request, counts: Counts): void {
    const onlyFollows = duplicate.source === 'rule' && duplicate.callback === undefined;
    if (onlyFollows || first.purpose === purposeOf(duplicate)) return;
    addCount(counts, 'differing-duplicates');
    if (this.#warned) return;
    this.#warned = true;
    this.#options.log.warn(
      `${first.url} was requested again with another callback or other data, and the second request was dropped ` +
        'as a duplicate. Give it dedupe: false if both are needed. Further cases are counted, not shown.',
    );
  }
}

function purposeOf({ callback, source, data }: Request): string {
  const name = callback ?? (source === 'rule' ? '' : 'parse');
  return data === undefined ? name : `${name} ${idOf(JSON.stringify(data))}`;
}
