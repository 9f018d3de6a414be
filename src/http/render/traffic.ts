import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { CDPSession } from 'playwright-core';
import { PageError, toPageError } from '../../model/errors.js';
import type { Next } from '../../model/middleware.js';
import { Request } from '../../model/request.js';
import type { Response } from '../../model/response.js';
import { isHttp, originOf, withoutFragment } from '../../url/parts.js';
import type { FetchContext } from '../context.js';
import { withoutHeaders } from '../credentials.js';
import { closed } from '../failures.js';
import { REDIRECT_STATUSES } from '../middleware/redirects.js';
import { isHtml } from '../middleware/rendering.js';
import { PageLoad } from '../page-load.js';
import { answerOf, BLANK_IMAGE, charsetOf } from './answers.js';
import { PageData } from './page-data.js';

const MAX_REQUESTS = 2000;
/** These add nothing to a page's HTML. */
const NEVER_LOADED = ['ping', 'prefetch', 'cspviolationreport'];
/** The parser stops at these until they have come. */
const HOLD_THE_PAGE = ['script', 'stylesheet'];

/** The part of the DevTools protocol's `Fetch.requestPaused` that is used here. */
interface Paused {
  requestId: string;
  frameId: string;
  resourceType: string;
  request: { url: string; method: string; headers: Record<string, string>; postDataEntries?: { bytes?: string }[] };
}

export interface TrafficOptions {
  readonly context: FetchContext;
  /** Fetches through the whole chain of middleware, retries included. */
  readonly download: Next;
  readonly blocked: readonly string[];
  readonly maxRedirects: number;
  readonly maxJsonBytes: number;
  /** Overrides the charset of pages. */
  readonly encoding: string | undefined;
  /** How long another origin's script or style sheet may hold up the page. */
  readonly patienceMs: number;
  onRefusal(error: PageError): void;
}

/**
 * Answers every request of one tab from our own middleware, so that each guard holds for it. It speaks the DevTools
 * protocol because Playwright's routes miss the hops of a redirect and waive CORS.
 */
export class Traffic {
  /** What the tab shows: the page that was asked for, or one that its scripts went on to. */
  document: Response;
  /** Set when a script leads on to a page that fails, which makes the request fail too. */
  failure: PageError | undefined;
  /** Of the page that the tab shows. */
  data: PageData;
  readonly #request: Request;
  readonly #options: TrafficOptions;
  readonly #ending = new AbortController();
  #mainFrame = '';
  #isOpened = false;
  #requests = 0;
  #underWay = 0;
  #activeAt = performance.now();

  constructor(request: Request, document: Response, options: TrafficOptions) {
    this.#request = request;
    this.document = document;
    this.#options = options;
    this.data = new PageData(document.url, options.maxJsonBytes);
    setMaxListeners(0, this.#ending.signal);
  }

  /** How long nothing has been asked for or awaited. */
  get quietMs(): number {
    return this.#underWay > 0 ? 0 : performance.now() - this.#activeAt;
  }

  get signal(): AbortSignal {
    return this.#ending.signal;
  }

  async attach(session: CDPSession): Promise<void> {
    this.#mainFrame = (await session.send('Page.getFrameTree')).frameTree.frame.id;
    // Replies fail once the tab has gone or no longer wants them.
    session.on('Fetch.requestPaused', (paused) => void this.#reply(session, paused).catch(() => {}));
    await session.send('Fetch.enable');
  }

  /** Keeps the page from counting as settled just yet. */
  touch(): void {
    this.#activeAt = performance.now();
  }

  end(): void {
    this.#ending.abort();
  }

  async #reply(session: CDPSession, paused: Paused): Promise<void> {
    const { requestId } = paused;
    const type = paused.resourceType.toLowerCase();
    const isUnwanted = this.#options.blocked.includes(type) || NEVER_LOADED.includes(type);
    const isNavigation = type === 'document' && paused.frameId === this.#mainFrame;
    // An aborted navigation leaves the tab on the page that it shows.
    const refuse = async (): Promise<void> => {
      await session.send('Fetch.failRequest', { requestId, errorReason: 'Aborted' });
    };
    if (isUnwanted && type === 'image') {
      await session.send('Fetch.fulfillRequest', { requestId, ...BLANK_IMAGE });
      return;
    }
    if (isUnwanted || !isHttp(paused.request.url)) return refuse();
    const refusal = this.#refusalOf(paused, type);
    if (refusal !== undefined) {
      this.#options.onRefusal(refusal);
      return refuse();
    }

    this.#underWay++;
    try {
      const response = await (isNavigation ? this.#navigate(paused) : this.#load(paused, type));
      const charset = isNavigation ? charsetOf(response, this.#options.encoding) : undefined;
      await session.send('Fetch.fulfillRequest', { requestId, ...answerOf(response, charset) });
    } catch (error) {
      if (error instanceof PageError && error.code !== 'closed') this.#options.onRefusal(error);
      await refuse();
    } finally {
      this.#underWay--;
      this.touch();
    }
  }

  #refusalOf({ request: { url } }: Paused, type: string): PageError | undefined {
    if (type === 'eventsource') return new PageError('event-stream', `${url} is an event stream, which never ends`);
    if (++this.#requests <= MAX_REQUESTS) return undefined;
    return new PageError('too-many-requests', `${url} is past the limit of ${MAX_REQUESTS} requests a page`);
  }

  async #load(paused: Paused, type: string): Promise<Response> {
    const { data } = this;
    const request = this.#toRequest(paused);
    const outcome = await this.#download(request, type).catch((error: unknown) => toPageError(error, 'render'));
    if (!data.add(request, type, outcome))
      this.#options.onRefusal(
        new PageError('too-much-json', `fetchedJson() has no room for ${request.url} (maxBodyBytes)`),
      );
    if (outcome instanceof PageError) throw outcome;
    return outcome;
  }

  /** A host that never answers, as a dead or walled-off CDN, must not cost every page that names it. */
  async #download(request: Request, type: string): Promise<Response> {
    const { download, patienceMs } = this.#options;
    if (!HOLD_THE_PAGE.includes(type) || originOf(request.url) === originOf(this.document.url))
      return download(request);
    const late = sleep(patienceMs, undefined, { signal: this.signal }).then(
      () =>
        Promise.reject(
          new PageError('timeout', `${request.url} took more than ${patienceMs} ms, a third of timeoutMs`),
        ),
      () => Promise.reject(closed()),
    );
    return Promise.race([download(request), late]);
  }

  async #navigate(paused: Paused): Promise<Response> {
    if (!this.#isOpened) {
      this.#isOpened = true;
      return this.document;
    }
    const { context, download, maxRedirects } = this.#options;
    const request = this.#toRequest(paused);
    const redirects = [...this.document.redirects, this.document.url];
    if (!context.scope.allows(this.#request.source, request.url))
      throw new PageError('scope', `${request.url} is outside the crawl's domains`, { dropped: true });
    try {
      if (redirects.length > maxRedirects)
        throw new PageError('too-many-redirects', `scripts redirect past the limit of ${maxRedirects} (maxRedirects)`);
      const response = await download(request);
      if (REDIRECT_STATUSES.has(response.status) && response.headers.location) return response;
      if (response.ok && (response.status === 204 || !isHtml(response)))
        throw new PageError('not-html', `${request.url} is no page to go on to`, { dropped: true });
      this.document = response.with({ redirects });
      this.data = new PageData(response.url, this.#options.maxJsonBytes);
      return response;
    } catch (error) {
      if (error instanceof PageError && !error.dropped && error.code !== 'private-address') this.failure = error;
      throw error;
    }
  }

  /** The browser follows redirects and keeps cookies itself, so that its own rules for them hold. */
  #toRequest({ request: asked }: Paused): Request {
    const page = this.#request;
    const url = withoutFragment(new URL(asked.url).href);
    const isOwn = originOf(url) === originOf(this.document.url);
    const isAskedFor = isOwn && originOf(url) === originOf(page.url);
    const given = isAskedFor
      ? withoutHeaders(page.headers, (name) => /^(content-|accept|cookie|referer)/.test(name))
      : {};
    const sent = Object.entries(asked.headers).map(([name, value]) => [name.toLowerCase(), value] as const);
    return new Request({
      url,
      method: asked.method,
      headers: { ...Object.fromEntries(sent), ...given },
      body:
        asked.postDataEntries &&
        Buffer.concat(asked.postDataEntries.map(({ bytes = '' }) => Buffer.from(bytes, 'base64'))),
      source: 'media',
      render: new PageLoad(this.document.url, this.signal),
      acceptStatus: [...REDIRECT_STATUSES],
      jar: false,
      proxy: page.proxy,
      retries: isOwn ? undefined : 0,
    });
  }
}
