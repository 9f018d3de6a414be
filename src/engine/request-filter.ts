import { type LinkGroup, requestIn } from '../model/link-group.js';
import type { Logger } from '../model/logger.js';
import { Recent } from '../model/recent.js';
import type { Request } from '../model/request.js';
import { withoutCredentials } from '../model/response.js';
import { addCount, type Counts } from '../model/stats.js';
import type { Entry } from '../model/store.js';
import type { TrapGuards } from '../traps/guards.js';
import { fingerprint, idOf } from '../url/fingerprint.js';
import { urlWithRoute, withRouteCounted } from '../url/route.js';
import type { Scope } from '../url/scope.js';
import { stripParams } from '../url/strip-params.js';
import { RecentRequests, REMEMBERED, type SeenRequest } from './recent-requests.js';

/** Most servers refuse a longer request line. */
const MAX_URL_LENGTH = 8192;

export interface RequestFilterOptions {
  maxDepth: number;
  stripParams: readonly string[] | undefined;
  /** Whether the crawl renders pages unless they say otherwise. */
  renders: boolean;
  scope: Pick<Scope, 'allows'>;
  traps: Pick<TrapGuards, 'keyOf' | 'trapIn'>;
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
   * The entries for some links; those left out are added to `counts`. `origin` is the same whenever the same requests
   * are made again (a page's id, a place in the start list), so that even one with `dedupe: false` is queued once.
   */
  *entriesOf(links: readonly LinkGroup[], origin: string, counts: Counts): Generator<Entry> {
    const { stripParams: stripped, renders, traps } = this.#options;
    let index = -1;
    let duplicates = 0;
    for (const { template: given, urls } of links) {
      const group = { template: withRouteCounted(given, renders), urls };
      const { template } = group;
      const isPlain = template.method === 'GET' && template.body === undefined && template.route === undefined;
      const purpose = purposeOf(template);
      const spellingOf = (url: string): string => (isPlain ? url : fingerprint(requestIn(group, url)).key);
      for (const written of urls) {
        index++;
        const url = stripped === undefined ? written : stripParams(written, stripped);
        let first = template.dedupe ? this.recent.repeat(spellingOf(url)) : undefined;
        // Most links are plain repeats, so only the others are searched for session ids.
        const key = first === undefined && template.source === 'rule' && template.dedupe ? traps.keyOf(url) : url;
        if (key !== url) first = this.recent.repeat(spellingOf(key));
        if (first === undefined) {
          const entry = this.#entryFor(requestIn(group, url), key, `${origin}.${index}`, counts);
          if (entry === undefined) continue;
          if (template.dedupe) this.recent.add(spellingOf(key), withoutCredentials(url), purpose);
          yield entry;
        } else if (key !== url && first.url !== url) this.#drop(url, 'session-id', counts);
        else {
          duplicates++;
          if (first.purpose !== purpose) this.#noteDiffering(first, template, counts);
        }
      }
    }
    if (duplicates > 0) addCount(counts, 'duplicates', duplicates);
  }

  /** A redirect has led `request` to its URL, as the first to get there or as a duplicate. */
  noteLanding(request: Request, isFirst: boolean, counts: Counts): void {
    const url = urlWithRoute(request);
    if (isFirst) return this.#landings.set(url, { url, purpose: purposeOf(request), count: 1 });
    const first = this.recent.repeat(url) ?? this.#landings.get(url);
    if (first !== undefined && first.purpose !== purposeOf(request)) this.#noteDiffering(first, request, counts);
  }

  /** `keyUrl` is what its URL is compared by. */
  #entryFor(request: Request, keyUrl: string, place: string, counts: Counts): Entry | undefined {
    const refusal = this.#refusal(request);
    if (refusal !== undefined) {
      this.#drop(request.url, refusal, counts);
      return undefined;
    }
    const { id, key } = fingerprint(keyUrl === request.url ? request : request.with({ url: keyUrl }));
    if (request.dedupe) return { id, key, request };
    const once = `${key} ${place}`;
    return { id: idOf(once), key: request.source === 'start' ? once : undefined, request };
  }

  #refusal(request: Request): string | undefined {
    if (!this.#options.scope.allows(request.source, request.url)) return 'scope';
    if (request.depth > this.#options.maxDepth) return 'max-depth';
    if (request.url.length > MAX_URL_LENGTH) return 'url-too-long';
    return request.source === 'rule' ? this.#options.traps.trapIn(request.url) : undefined;
  }

  #drop(url: string, reason: string, counts: Counts): void {
    addCount(counts, `dropped/${reason}`);
    this.#options.onDrop(url, reason);
  }

  #noteDiffering(first: SeenRequest, duplicate: Request, counts: Counts): void {
    const onlyFollows = duplicate.source === 'rule' && duplicate.callback === undefined;
    if (onlyFollows) return;
    addCount(counts, 'differing-duplicates');
    if (this.#warned) return;
    this.#warned = true;
    this.#options.log.warn(
      `${first.url} was requested again with another callback, data or cookie jar, and the second request was dropped ` +
        'as a duplicate. Give it dedupe: false if both are needed. Further cases are counted, not shown.',
    );
  }
}

function purposeOf({ callback, source, data, jar }: Request): string {
  const name = callback ?? (source === 'rule' ? '' : 'parse');
  return (data ?? jar) === undefined ? name : `${name} ${idOf(JSON.stringify([data, jar]))}`;
}
