import pLimit, { type LimitFunction } from 'p-limit';
import type { BrowserContext, Page } from 'playwright-core';
import { PageError, toPageError } from '../../model/errors.js';
import type { FetchSettings } from '../../model/fetch-options.js';
import type { Next } from '../../model/middleware.js';
import { suggest } from '../../model/options.js';
import type { RenderOptions, Request } from '../../model/request.js';
import type { Response } from '../../model/response.js';
import { urlWithRoute } from '../../url/route.js';
import type { Dialer } from '../client/dialer.js';
import type { FetchContext } from '../context.js';
import type { CookieJars } from '../cookie-jars.js';
import { bodyTooLarge, closed } from '../failures.js';
import { MAX_TIMER_MS } from '../../model/timers.js';
import { Chromium, firstLine } from './chromium.js';
import { htmlOf, KEEP_PAGE } from './page-html.js';
import { parsed, settle, WATCH_SCRIPTS } from './settle.js';
import { shareCookies } from './shared-cookies.js';
import { Traffic } from './traffic.js';
import { relayWebSockets } from './web-sockets.js';

const DEFAULT_TABS = 4;
const DEFAULT_BLOCKED = ['image', 'font', 'media'];
const MAX_QUEUED = 64;
const MAX_SETTLE_MS = 10_000;

export interface RendererParts {
  readonly settings: FetchSettings & { encoding?: string | undefined };
  readonly context: FetchContext;
  readonly jars: CookieJars;
  readonly dialer: Dialer;
  readonly download: Next;
}

/** One page on its way through a tab. */
interface Job {
  readonly request: Request;
  readonly options: RenderOptions;
  readonly traffic: Traffic;
  /** What is being waited for, to complete "waiting for …". */
  step: string;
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
    return this.#tabs(async () => {
      const chromium = await this.#running().catch((error) => Promise.reject(toPageError(error, 'browser-missing')));
      const traffic = new Traffic(request, document, {
        context,
        download,
        blocked: this.#blocked,
        maxRedirects: settings.maxRedirects,
        encoding: settings.encoding,
        patienceMs: this.#patienceMs,
        onRefusal: (error) => this.#report(error, document.url),
      });
      const response = await this.#inSession(chromium, { request, options, traffic, step: 'a tab' });
      context.count('render/pages');
      return response;
    });
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#chromium?.then((chromium) => chromium.stop()).catch(() => {});
  }

  get #blocked(): readonly string[] {
    return this.#parts.settings.browser?.block ?? DEFAULT_BLOCKED;
  }

  /** The share of a page's time that one wait may take. */
  get #patienceMs(): number {
    return Math.min(Math.ceil(this.#parts.settings.timeoutMs / 3), MAX_TIMER_MS);
  }

  /** The browser: started at first use, and again after it has died. A failure to start is not tried again. */
  async #running(): Promise<Chromium> {
    if (this.#isClosed) throw closed();
    const start = (): Promise<Chromium> => Chromium.start(this.#parts.settings.browser?.executablePath);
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

  async #inSession(chromium: Chromium, job: Job): Promise<Response> {
    const { timeoutMs } = this.#parts.settings;
    const opening = chromium.browser.newContext({
      userAgent: job.traffic.document.request.headers['user-agent'],
      serviceWorkers: 'block',
      acceptDownloads: false,
    });
    let timer: NodeJS.Timeout | undefined;
    try {
      return await new Promise<Response>((resolve, reject) => {
        const late = (): string =>
          `rendering took more than the limit of ${timeoutMs} ms (timeoutMs), waiting for ${job.step}`;
        timer = setTimeout(() => reject(new PageError('render-timeout', late())), Math.min(timeoutMs, MAX_TIMER_MS));
        const onLoss = (): void => reject(crashed());
        opening.then((session) => this.#draw(session.on('close', onLoss), job, onLoss)).then(resolve, reject);
      });
    } catch (error) {
      if (this.#isClosed) throw closed();
      if (error instanceof PageError) throw error;
      throw !chromium.isAlive || /crashed|has been closed/.test(firstLine(error))
        ? crashed(error)
        : failedAt(job.step, error);
    } finally {
      clearTimeout(timer);
      job.traffic.end();
      await chromium.expectSoon(opening.then((session) => session.close()));
    }
  }

  async #draw(session: BrowserContext, job: Job, onCrash: () => void): Promise<Response> {
    const { request, options, traffic } = job;
    const { jars, dialer, settings } = this.#parts;
    session.setDefaultTimeout(0);
    const keepCookies = await shareCookies(session, jars, request.jar ?? '', traffic.document);
    const tab = (await session.newPage())
      .on('crash', onCrash)
      .on('popup', (popup) => void popup.close().catch(() => {}));
    await tab.addInitScript(`${WATCH_SCRIPTS};${KEEP_PAGE}`);
    if (!this.#blocked.includes('websocket')) await relayWebSockets(tab, traffic, dialer);
    await traffic.attach(await session.newCDPSession(tab));

    job.step = 'the page to load';
    await tab.goto(traffic.document.url + (traffic.document.request.route ?? ''), { waitUntil: 'commit' });
    await this.#play(tab, job);
    if (traffic.failure !== undefined) throw traffic.failure;
    job.step = "the page's HTML";
    const body = Buffer.from(await htmlOf(tab, traffic));
    const maxBytes = request.maxBodyBytes ?? settings.maxBodyBytes;
    if (body.length > maxBytes) throw bodyTooLarge(maxBytes);
    await keepCookies();

    const { document } = traffic;
    const headers = { ...document.headers, 'content-type': 'text/html; charset=utf-8' };
    const { route } = document.request;
    const answered = request.with({ url: document.url, route, render: options });
    const url = urlWithRoute(answered);
    return document.with({ request: answered, url, headers, body, encoding: 'utf-8' });
  }

  /** Waits for the page to be ready, runs the action, and lets what that started come to rest. */
  async #play(tab: Page, job: Job): Promise<void> {
    const { waitFor, action } = job.options;
    const act = action === undefined ? undefined : this.#actionNamed(action);
    if (waitFor === undefined) await this.#settle(tab, job);
    else {
      job.step = `"${waitFor}"`;
      await tab.waitForSelector(`css=${waitFor}`, { state: 'attached' });
      await parsed(tab, job.traffic);
    }
    if (act === undefined) return;
    job.step = `the action "${action}"`;
    await act(tab as never);
    job.traffic.touch();
    await this.#settle(tab, job);
  }

  async #settle(tab: Page, job: Job): Promise<void> {
    job.step = 'the page to settle';
    await parsed(tab, job.traffic);
    if (!(await settle(tab, job.traffic, Math.min(MAX_SETTLE_MS, this.#patienceMs))))
      this.#parts.context.count('render/unsettled');
  }

  #actionNamed(name: string): (tab: never) => unknown {
    const { actions = {} } = this.#parts.settings.browser ?? {};
    if (Object.hasOwn(actions, name)) return actions[name]!;
    throw new PageError('render', `browser.actions has no "${name}".${suggest(name, Object.keys(actions))}`);
  }

  /** A page that lacks a script or its data may look whole, so each kind of loss is told once. */
  #report(error: PageError, pageUrl: string): void {
    const { context } = this.#parts;
    context.count(`render/not-loaded/${error.code}`);
    const message = `${pageUrl} is rendered without something that it asked for: ${error.message}`;
    if (this.#warned.has(error.code)) context.log.debug(message);
    else context.log.warn(message);
    this.#warned.add(error.code);
  }
}

function crashed(cause?: unknown): PageError {
  return new PageError('browser-crash', 'the browser crashed while it had this page', { cause });
}

function failedAt(step: string, cause: unknown): PageError {
  return new PageError('render', `rendering failed while waiting for ${step}: ${firstLine(cause)}`, { cause });
}
