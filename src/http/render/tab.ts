import type { BrowserContext, Page } from 'playwright-core';
import { PageError } from '../../model/errors.js';
import { suggest } from '../../model/options.js';
import type { RenderOptions, Request } from '../../model/request.js';
import type { Response } from '../../model/response.js';
import { urlWithRoute } from '../../url/route.js';
import { bodyTooLarge } from '../failures.js';
import { isShell, outlineOf } from './outline.js';
import { htmlOf, KEEP_PAGE } from './page-html.js';
import type { RendererParts } from './renderer.js';
import { scrollThrough, WATCH_SCROLLING } from './scroll.js';
import { parsed, settle, WATCH_SCRIPTS } from './settle.js';
import { shareCookies } from './shared-cookies.js';
import type { Traffic } from './traffic.js';
import { relayWebSockets } from './web-sockets.js';

const MAX_SETTLE_MS = 10_000;
const DEFAULT_SCROLLS = 20;

export interface TabOptions {
  readonly request: Request;
  readonly options: RenderOptions;
  readonly traffic: Traffic;
  readonly hasWebSockets: boolean;
  /** The share of a page's time that one wait may take. */
  readonly patienceMs: number;
  /** Tells that the page was read before it was whole. */
  report(this: void, counter: string, problem: string): void;
}

/** One page on its way through a tab: loaded, waited for, scrolled and read. */
export class Tab {
  /** What is being waited for, to complete "waiting for …". */
  step = 'a tab';
  readonly #parts: RendererParts;
  readonly #job: TabOptions;
  /** It never stops making requests, so there is no telling when a scroll has brought all that it will. */
  #isRestless = false;

  constructor(parts: RendererParts, job: TabOptions) {
    this.#parts = parts;
    this.#job = job;
  }

  async draw(session: BrowserContext, onCrash: () => void): Promise<Response> {
    const { request, traffic, hasWebSockets } = this.#job;
    const { jars, dialer, settings } = this.#parts;
    session.setDefaultTimeout(0);
    const keepCookies = await shareCookies(session, jars, traffic.document.request.jar ?? '', traffic.document);
    const page = (await session.newPage())
      .on('crash', onCrash)
      .on('popup', (popup) => void popup.close().catch(() => {}));
    await page.addInitScript(`${WATCH_SCRIPTS};${WATCH_SCROLLING};${KEEP_PAGE}`);
    if (hasWebSockets) await relayWebSockets(page, traffic, dialer);
    await traffic.attach(await session.newCDPSession(page));

    this.step = 'the page to load';
    await page.goto(traffic.document.url + (traffic.document.request.route ?? ''), { waitUntil: 'commit' });
    await this.#play(page);
    if (traffic.failure !== undefined) throw traffic.failure;
    this.step = "the page's HTML";
    const response = await this.#read(page);
    const maxBytes = request.maxBodyBytes ?? settings.maxBodyBytes;
    if (response.body.length > maxBytes) throw bodyTooLarge(maxBytes);
    await keepCookies();
    return response;
  }

  async #read(page: Page): Promise<Response> {
    const { request, options, traffic } = this.#job;
    const body = Buffer.from(await htmlOf(page, traffic));
    const { document, data } = traffic;
    const headers = { ...document.headers, 'content-type': 'text/html; charset=utf-8' };
    const answered = request.with({ url: document.url, route: document.request.route, render: options });
    const url = urlWithRoute(answered);
    return document.with({ request: answered, url, headers, body, encoding: 'utf-8', fetchedJson: [...data.json] });
  }

  /** Waits for the page to be ready, runs the action, lets what that started come to rest, and scrolls. */
  async #play(page: Page): Promise<void> {
    const { options, traffic, patienceMs, report } = this.#job;
    const { waitFor, action, scrolls = waitFor === undefined ? DEFAULT_SCROLLS : 0 } = options;
    const act = action === undefined ? undefined : this.#actionNamed(action);
    if (waitFor === undefined) await this.#settle(page);
    else {
      this.step = `"${waitFor}"`;
      await page.waitForSelector(`css=${waitFor}`, { state: 'attached' });
      await parsed(page, traffic);
    }
    if (act !== undefined) {
      this.step = `the action "${action}"`;
      await act(page as never);
      traffic.touch();
      await this.#settle(page);
    }
    this.step = 'the page to scroll';
    if (
      scrolls > 0 &&
      !(await scrollThrough(page, traffic, { times: scrolls, limitMs: patienceMs, isRestless: this.#isRestless }))
    )
      report('scroll-limit', `was still growing after ${scrolls} scrolls (render.scrolls) or a third of timeoutMs`);
  }

  async #settle(page: Page): Promise<void> {
    const { traffic, patienceMs, report } = this.#job;
    this.step = 'the page to settle';
    await parsed(page, traffic);
    if (await settle(page, traffic, Math.min(MAX_SETTLE_MS, patienceMs))) return;
    // A request that stays open may be a long poll, or the data that the page has yet to show.
    const outline = outlineOf(await this.#read(page));
    if (outline !== undefined && isShell(outline) && (await settle(page, traffic, patienceMs))) return;
    this.#isRestless = true;
    report('unsettled', 'was read while it was still making requests. If it lacks content, give waitFor (--wait-for)');
  }

  #actionNamed(name: string): (page: never) => unknown {
    const { actions = {} } = this.#parts.settings.browser ?? {};
    if (Object.hasOwn(actions, name)) return actions[name]!;
    throw new PageError('render', `browser.actions has no "${name}".${suggest(name, Object.keys(actions))}`);
  }
}
