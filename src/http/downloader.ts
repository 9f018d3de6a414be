import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { type CrawlError, PageError, toPageError } from '../model/errors.js';
import type { BuiltInName, CacheOptions, FetchSettings } from '../model/fetch-options.js';
import type { Middleware, Next } from '../model/middleware.js';
import type { Request } from '../model/request.js';
import type { Response } from '../model/response.js';
import type { Pace } from '../model/store.js';
import type { SinkContext } from '../model/sink.js';
import { hostOf } from '../url/parts.js';
import { chain, checked, onFirstUse } from './chain.js';
import { checkSettings } from './check-settings.js';
import { Client } from './client/client.js';
import { Dialer } from './client/dialer.js';
import type { FetchContext } from './context.js';
import { CookieJars } from './cookie-jars.js';
import { hasCredentials } from './credentials.js';
import { closed } from './failures.js';
import { Logins } from './logins.js';
import { cookies } from './middleware/cookies.js';
import { givenUrls } from './middleware/given-urls.js';
import { crawlHeaders, headers } from './middleware/headers.js';
import { inScope } from './middleware/in-scope.js';
import { outages } from './middleware/outages.js';
import { proxy } from './middleware/proxy.js';
import { redirects } from './middleware/redirects.js';
import { referer } from './middleware/referer.js';
import { rendering } from './middleware/rendering.js';
import { retries } from './middleware/retries.js';
import { robots } from './middleware/robots.js';
import { unpacked } from './packed-response.js';
import { RobotsFiles } from './hosts/robots-files.js';
import { findChromium } from './render/find-browser.js';
import type { Renderer, RendererParts } from './render/renderer.js';
import type { Recorder } from './warc/recorder.js';
import type { Replay } from './warc/replay.js';

/** Turns requests into responses for a whole crawl: the middleware, in their order, around the client. */
export class Downloader {
  /** Whether some middleware may look into bodies, so that nothing is gained by leaving them packed. */
  readonly readsBodies: boolean;
  readonly #settings: FetchSettings;
  readonly #context: FetchContext;
  readonly #client: Client;
  #archive: Recorder | undefined;
  readonly #robots: RobotsFiles | undefined;
  readonly #fetch: Next;
  readonly #finish: (request: Request, packed: Response) => Promise<Response>;
  readonly #closing = new AbortController();
  readonly #onDownloaded = new WeakMap<Request, () => void>();
  #renderer: Promise<Renderer> | undefined;
  #replay: Promise<Replay> | undefined;

  constructor(settings: FetchSettings, context: FetchContext) {
    checkSettings(settings);
    // No page of such a crawl could succeed, so it ends before it fetches one or touches an output.
    if (settings.render) findChromium(settings.browser?.executablePath);
    setMaxListeners(0, this.#closing.signal);
    const { scope, metadata, hosts, log } = context;
    const { builtIns = {}, middleware = [] } = settings;
    const builtIn = (name: BuiltInName, make: () => Middleware | false): Middleware | false => {
      const replacement = builtIns[name];
      return replacement === undefined ? make() : replacement && checked(replacement);
    };
    const own = crawlHeaders(settings);
    const jars = new CookieJars(metadata);
    const logins = new Logins(metadata);
    if (hasCredentials(settings)) scope.guardCredentials([settings.credentialsFor ?? []].flat());
    const users = middleware.map(checked);
    const dialer = new Dialer(settings, scope);
    const isOffline = settings.fromWarc !== undefined;
    const cache = isOffline ? undefined : typeof settings.cache === 'string' ? { dir: settings.cache } : settings.cache;
    this.#settings = settings;
    this.#context = context;
    this.#client = new Client(settings, context, dialer);
    if (settings.obeyRobots && builtIns.robots === undefined)
      this.#robots = new RobotsFiles(own['user-agent']!, (request) => fetchPlain(request), hosts, log);

    const send: Next = isOffline
      ? async (request) => (await this.#loadReplay()).send(request)
      : (request) => this.#client.send(request);
    const throughProxy = builtIn('proxy', () => proxy(settings, context));
    const { watch, hold } = outages(settings, context, chain([throughProxy], send));
    const fetchHop = chain(
      [
        inScope(scope),
        // Outside users' middleware, which robots.txt passes too: one that queues requests would wait for itself.
        builtIn('robots', () => this.#robots !== undefined && robots(this.#robots)),
        builtIn('headers', () => headers(settings, logins, context)),
        builtIn('referer', referer),
        builtIn('cookies', () => cookies(jars, own.cookie, users)),
        ...(builtIns.cookies === undefined ? [] : users),
        watch,
        throughProxy,
        builtIn('cache', () => cache !== undefined && onFirstUse(() => loadCache(cache, settings, context))),
        hold,
      ],
      send,
    );
    const following = [givenUrls(settings, logins, context), builtIn('redirects', () => redirects(settings, context))];
    const fetchPlain: Next = chain(following, fetchHop);
    const parts: RendererParts = { settings, context, jars, dialer, download: (request) => this.download(request) };
    const render = rendering(
      settings.render,
      async (request, options, document) => {
        const renderer = await this.#loadRenderer(parts);
        if (renderer.hasRoom) this.#onDownloaded.get(request)?.();
        return renderer.render(request, options, document);
      },
      context,
    );
    // An archive would give another try the same answer.
    const retrying = builtIn('retries', () => retries(isOffline ? 0 : settings.retries));
    this.#fetch = chain([retrying, render], fetchPlain);
    this.#finish = (request, packed) =>
      chain([retrying, ...following], (hop) => (hop === request ? unpacked(packed, context) : fetchHop(hop)))(request);
    this.readsBodies = middleware.length > 0 || Object.keys(builtIns).length > 0 || cache !== undefined;
  }

  /** Called before the first request of a crawl. */
  async open(): Promise<void> {
    if (this.#settings.fromWarc !== undefined) await this.#loadReplay();
  }

  /** Checks the file of the `warc` option. */
  async checkArchive(output: Omit<SinkContext, 'position'>): Promise<void> {
    const { Recorder } = await import('./warc/recorder.js');
    this.#archive = await Recorder.check(this.#settings.warc!, { ...output, metadata: this.#context.metadata });
  }

  /** From now on the archive that was checked is given every exchange. */
  async startArchive(onFailure: (error: CrawlError) => void): Promise<void> {
    await this.#archive!.start(onFailure);
    this.#client.recorder = this.#archive;
    // A replay needs the files that `setup` has read, too.
    this.#robots?.forget();
  }

  /**
   * One try, whatever its status. It rejects only with a PageError, whose `retryInMs` asks for another try.
   * `onDownloaded` may be called when only rendering remains, so that waiting for a tab holds up no plain request.
   */
  async fetch(request: Request, onDownloaded?: () => void): Promise<Response> {
    if (onDownloaded && request.render) this.#onDownloaded.set(request, onDownloaded);
    try {
      return await this.#fetch(request);
    } catch (error) {
      throw toPageError(error, 'middleware');
    }
  }

  /** Goes on with a try whose `PackedResponse` turned out to be damaged, large, or a page that refreshes. */
  finish(request: Request, packed: Response): Promise<Response> {
    return this.#finish(request, packed).catch((error: unknown) => Promise.reject(toPageError(error, 'bad-encoding')));
  }

  /** As many tries as the request has, waiting between them: for what has no queue to wait in. */
  async download(request: Request): Promise<Response> {
    for (;;) {
      try {
        return await this.fetch(request);
      } catch (error) {
        if (!(error instanceof PageError) || error.retryInMs === undefined) throw error;
        if (!error.postponed) this.#context.count('retries');
        await sleep(error.retryInMs, undefined, { signal: this.#closing.signal }).catch(() => Promise.reject(closed()));
        if (!error.postponed) request = request.with({ attempt: request.attempt + 1 });
      }
    }
  }

  /** The pace of a request's host, once its robots.txt has had its say. It never rejects. */
  async prepare(request: Request): Promise<Pace> {
    if (this.#context.scope.allows(request.source, request.url)) await this.#robots?.verdictFor(request);
    return this.#context.hosts.paceOf(hostOf(request.url));
  }

  /** Fails all that is under way or waiting, and lets go of every socket and timer. */
  async close(): Promise<void> {
    this.#closing.abort();
    this.#context.hosts.close();
    this.#client.close();
    await (await this.#renderer)?.close();
    (await this.#replay?.catch(() => undefined))?.close();
    await this.#archive?.close();
  }

  #loadReplay(): Promise<Replay> {
    const { fromWarc, maxBodyBytes } = this.#settings;
    return (this.#replay ??= import('./warc/replay.js').then(({ Replay }) => Replay.open(fromWarc!, maxBodyBytes)));
  }

  #loadRenderer(parts: RendererParts): Promise<Renderer> {
    if (this.#closing.signal.aborted) throw closed();
    return (this.#renderer ??= import('./render/renderer.js').then(({ Renderer }) => new Renderer(parts)));
  }
}

async function loadCache(options: CacheOptions, settings: FetchSettings, context: FetchContext): Promise<Middleware> {
  const { cache } = await import('./middleware/cache.js');
  return cache(options, settings, context);
}
