// Finds out at the least cost whether a page would give what it gave before.
import { noteAnswer } from '../engine/visit-tracker.js';
import type { Visit } from '../engine/visit.js';
import type { Request } from '../model/request.js';
import type { Response } from '../model/response.js';
import { unpack } from '../page/steps.js';
import { encodeRequest } from '../stores/request-codec.js';
import { idOf } from '../url/fingerprint.js';
import type { RoundContext } from './context.js';
import type { PageMemory, Source } from './history.js';

const DIGEST_DIGITS = 16;

export class PageCheck {
  /** What this visit's output is made from, once that is known and can be relied on in a later round. */
  source: Source | undefined;
  readonly #visit: Visit;
  readonly #round: RoundContext;
  readonly #lastmod: string | undefined;
  /** Missing for a page that is read in every round. */
  readonly #code: string | undefined;
  /** The last round's source, if it was made with the same code. */
  readonly #known: Source | undefined;

  constructor(visit: Visit, round: RoundContext, memory: PageMemory | undefined, lastmod: string | undefined) {
    this.#visit = visit;
    this.#round = round;
    this.#lastmod = lastmod;
    const { request, record } = visit;
    // What a rendered page shows does not follow from its body.
    const isRendered = request.render ?? round.crawl.settings.render;
    if (round.version === undefined || isRendered || request.source === 'sitemap') return;
    // A callback is given all of its request, such as a price in its `data`, but for what differs by the way there.
    const given = record.lease.request.with({ referrer: undefined, depth: 0, attempt: 0, priority: 0 });
    this.#code = idOf(round.version + encodeRequest({ request: given })).slice(0, DIGEST_DIGITS);
    if (memory?.source?.code === this.#code && record.earlier === undefined) this.#known = memory.source;
  }

  /** Whether the sitemap says that the page has not changed since the server was last asked. */
  isVouchedFor(): boolean {
    const known = this.#known;
    if (known?.lastmod === undefined || known.lastmod !== this.#lastmod) return false;
    const ageMs = Date.now() - known.askedAt! * 1000;
    // A start page's redirect decides what is in scope.
    if (ageMs < 0 || ageMs >= this.#round.maxAgeMs || this.#visit.request.source === 'start') return false;
    this.source = known;
    return true;
  }

  /** Asks conditionally where it can. */
  async fetch(send: (request: Request) => Promise<Response>): Promise<Response> {
    const { request, record } = this.#visit;
    const { etag, modified, landing = request.url } = this.#known ?? {};
    if (request.method !== 'GET' || (etag ?? modified) === undefined) return send(request);
    const response = await send(request.withHeader(etag ? 'if-none-match' : 'if-modified-since', etag ?? modified!));
    if (response.status !== 304) return response;
    // The request has been redirected to another page than the validator is about.
    if (response.url !== landing) return send(request);
    record.isUnchanged = true;
    return response;
  }

  /** Once the download is over. True if the page is as it was. */
  compare(): boolean {
    const visit = this.#visit;
    const { response, record, request } = visit;
    if (this.#code === undefined || response === undefined) return false;
    const asked = {
      lastmod: this.#lastmod,
      askedAt: this.#lastmod && Math.floor(Date.now() / 1000),
    } as Partial<Source>;
    if (record.isUnchanged) this.source = { ...this.#known!, ...asked };
    else if (unpack(response)) {
      const body = idOf(`${response.status} ${response.url} ${idOf(response.body)}`).slice(0, DIGEST_DIGITS);
      const landing = response.url === request.url ? undefined : response.url;
      this.source = { code: this.#code, body, landing, ...validatorOf(response), ...asked };
    }
    if (this.source === undefined || this.source.body !== this.#known?.body) return false;
    noteAnswer(visit);
    return true;
  }
}

/** A page may change again within the second of its `Last-Modified`, so the date must be older than the answer. */
function validatorOf({ headers }: Response): Pick<Source, 'etag' | 'modified'> {
  const { etag, date, 'last-modified': modified } = headers;
  return etag ? { etag } : { modified: modified === date ? undefined : modified };
}
