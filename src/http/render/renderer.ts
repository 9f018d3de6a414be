import pLimit, { type LimitFunction } from 'p-limit';
import { PageError, toPageError } from '../../model/errors.js';
import type { FetchSettings } from '../../model/fetch-options.js';
import type { Next } from '../../model/middleware.js';
import type { RenderOptions, Request } from '../../model/request.js';
import type { Response } from '../../model/response.js';
import { MAX_TIMER_MS } from '../../model/timers.js';
import type { Dialer } from '../client/dialer.js';
import type { FetchContext } from '../context.js';
import type { CookieJars } from '../cookie-jars.js';
import { closed } from '../failures.js';
import { isRepeatable } from '../methods.js';
import { Chromium, firstLine } from './chromium.js';
import { Tab } from './tab.js';
import { Traffic } from './traffic.js';

const DEFAULT_TABS = 4;
const DEFAULT_BLOCKED = ['image', 'font', 'media'];
const MAX_QUEUED = 64;
const FIRST_RETRY_MS = 1000;

export interface RendererParts {
  readonly settings: FetchSettings & { encoding?: string | undefined };
  readonly context: FetchContext;
  readonly jars: CookieJars;
  readonly dialer: Dialer;
  readonly download: Next;
}

/** Runs the scripts of downloaded pages in a browser. Each page has a session of its own, so none sees another's state. */
export class Renderer {
  readonly #parts: RendererParts;
  readonly #tabs: LimitFunction;
  readonly #warned = new Set<string>();
  #chromium: Promise<Chromium> | undefined;
  #isClosed = false;

  constructor(parts: RendererParts) {
    this.#parts = parts;
    this.#tabs = pLimit(parts.settings.browser?.tabs ?? DEFAULT_TABS);
  }

  /** Whether few enough pages wait for a tab that more may be downloaded meanwhile. */
  get hasRoom(): boolean {
    return this.#tabs.pendingCount < MAX_QUEUED;
  }

  /** `document` with the HTML that its scripts leave. */
  render(request: Request, options: RenderOptions, document: Response): Promise<Response> {
    const { settings, context, download } = this.#parts;
    const blocked = settings.browser?.block ?? DEFAULT_BLOCKED;
    const patienceMs = Math.min(Math.ceil(settings.timeoutMs / 3), MAX_TIMER_MS);
    const report = (counter: string, problem: string): void => this.#report(counter, `${document.url} ${problem}`);
    return this.#tabs(async () => {
      const chromium = await this.#running().catch((error) => Promise.reject(toPageError(error, 'browser-missing')));
      const traffic = new Traffic(request, document, {
        context,
        download,
        blocked,
        maxRedirects: settings.maxRedirects,
        maxJsonBytes: settings.maxBodyBytes,
        encoding: settings.encoding,
        patienceMs,
        onRefusal: ({ code, message }) =>
          report(`not-loaded/${code}`, `is rendered without something that it asked for: ${message}`),
      });
      const isOffline = typeof settings.cache === 'object' && settings.cache.policy === 'offline';
      const hasWebSockets = !isOffline && !blocked.includes('websocket');
      const tab = new Tab(this.#parts, { request, options, traffic, hasWebSockets, patienceMs, report });
      const response = await this.#inSession(chromium, tab, traffic);
      const { missing } = traffic.data;
      if (missing !== undefined) {
        this.#retryIfAllowed(request, missing);
        report('incomplete', `is kept without some of its own scripts or data, which failed on every try: ${missing}`);
      }
      context.count('render/pages');
      return response;
    });
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#chromium?.then((chromium) => chromium.stop()).catch(() => {});
  }

  /** The browser: started at first use, and again after it has died. If it fails to start twice, it is given up. */
  async #running(): Promise<Chromium> {
    if (this.#isClosed) throw closed();
    const path = this.#parts.settings.browser?.executablePath;
    const start = (): Promise<Chromium> => Chromium.start(path).catch(() => Chromium.start(path));
    const known = (this.#chromium ??= start());
    const chromium = await known;
    if (this.#isClosed) throw closed();
    if (chromium.isAlive) return chromium;
    if (this.#chromium === known) {
      this.#parts.context.count('render/restarts');
      this.#chromium = chromium.stop().then(start);
    }
    return this.#chromium;
  }

  async #inSession(chromium: Chromium, tab: Tab, traffic: Traffic): Promise<Response> {
    const { timeoutMs } = this.#parts.settings;
    const opening = chromium.browser.newContext({
      userAgent: traffic.document.request.headers['user-agent'],
      serviceWorkers: 'block',
      acceptDownloads: false,
    });
    let timer: NodeJS.Timeout | undefined;
    let isLost = false;
    try {
      return await new Promise<Response>((resolve, reject) => {
        const late = (): string =>
          `rendering took more than the limit of ${timeoutMs} ms (timeoutMs), waiting for ${tab.step}`;
        timer = setTimeout(() => reject(new PageError('render-timeout', late())), Math.min(timeoutMs, MAX_TIMER_MS));
        const onLoss = (): void => {
          isLost = true;
          reject(crashed());
        };
        opening.then((session) => tab.draw(session.on('close', onLoss), onLoss)).then(resolve, reject);
      });
    } catch (error) {
      if (this.#isClosed) throw closed();
      if (error instanceof PageError) throw error;
      throw !(await chromium.responds()) || isLost ? crashed(error) : failedAt(tab.step, error);
    } finally {
      clearTimeout(timer);
      traffic.end();
      await chromium.expectSoon(opening.then((session) => session.close()));
    }
  }

  /** A page whose own API failed would be stored showing "Loading". */
  #retryIfAllowed({ attempt, retries, method }: Request, missing: string): void {
    if (attempt >= (retries ?? (isRepeatable(method) ? this.#parts.settings.retries : 0))) return;
    const retryInMs = FIRST_RETRY_MS * 2 ** Math.min(attempt, 6);
    throw new PageError('render-incomplete', `the page did not get ${missing}`, { retryInMs });
  }

  /** A page that lacks a script or its data may look whole, so each kind of loss is counted, and told once. */
  #report(counter: string, message: string): void {
    const { context } = this.#parts;
    context.count(`render/${counter}`);
    if (this.#warned.has(counter)) context.log.debug(message);
    else context.log.warn(message);
    this.#warned.add(counter);
  }
}

function crashed(cause?: unknown): PageError {
  return new PageError('browser-crash', 'the browser crashed while it had this page', { cause });
}

function failedAt(step: string, cause: unknown): PageError {
  return new PageError('render', `rendering failed while waiting for ${step}: ${firstLine(cause)}`, { cause });
}
