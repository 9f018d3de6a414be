import { setTimeout as sleep } from 'node:timers/promises';
import type { Frame, JSHandle, Page } from 'playwright-core';
import { isHttp } from '../../url/parts.js';
import { isSameSite } from '../cookie-jars.js';
import { firstLine } from './chromium.js';
import { COMPOSE } from './compose.js';
import { parsed } from './settle.js';
import type { Traffic } from './traffic.js';

const MAX_FRAMES = 50;
const FRAME_LIMIT_MS = 3000;

/**
 * Runs in the page before its own scripts, and keeps them from leaving for `about:blank`, where the tab started.
 * That takes no request, so there is none to refuse.
 */
export const KEEP_PAGE = `(() => {
  if (window !== top) return;
  const { navigation } = window;
  const { go } = History.prototype;
  navigation.addEventListener('navigate', (event) => {
    if (event.destination.url.startsWith('about:')) event.preventDefault();
  });
  History.prototype.go = function (delta = 0) {
    if (!(navigation.currentEntry?.index + Number(delta) < 0)) go.call(this, delta);
  };
  History.prototype.back = function () {
    this.go(-1);
  };
})()`;

/**
 * The spider gets the HTML as UTF-8, under the URL that was loaded. This writes into it what links and forms would
 * lose by that: a path set by `history.pushState`, and the charset in which the site expects queries.
 */
const PIN_ADDRESSES = `((loadedPath) => {
  if (location.protocol.startsWith('http') && location.pathname !== loadedPath && !document.querySelector('base[href]'))
    document.head?.prepend(Object.assign(document.createElement('base'), { href: location.href }));
  if (document.characterSet === 'UTF-8') return;
  for (const link of document.links) if (/[?].*[^ -~]/.test(link.getAttribute('href'))) link.href = link.href;
  for (const form of document.querySelectorAll('form:not([accept-charset])'))
    form.setAttribute('accept-charset', document.characterSet);
})`;

/** The HTML that the tab shows. A page cannot be read at the moment that it gives way to another. */
export async function htmlOf(tab: Page, traffic: Traffic): Promise<string> {
  for (;;) {
    try {
      await tab.evaluate(`${PIN_ADDRESSES}(${JSON.stringify(new URL(traffic.document.url).pathname)})`);
      return await composed(tab.mainFrame(), traffic);
    } catch (error) {
      if (!firstLine(error).includes('navigat')) throw error;
      await parsed(tab, traffic);
    }
  }
}

async function composed(frame: Frame, traffic: Traffic): Promise<string> {
  const isOwn = (inner: Frame): boolean =>
    /^about:(?:blank|srcdoc)/.test(inner.url()) ||
    (isHttp(inner.url()) && isSameSite(inner.url(), traffic.document.url));
  const inners = frame.childFrames().filter(isOwn).slice(0, MAX_FRAMES);
  const frames = (await Promise.all(inners.map((inner) => innerFrame(inner, traffic)))).filter(
    (found) => found !== undefined,
  );
  const compose = await frame.evaluateHandle<(given: unknown) => string>(COMPOSE);
  return compose.evaluate((run, given) => run(given), { frames, isInner: frame.parentFrame() !== null });
}

/** A frame's element and markup. One that goes away, or never gets a document, does not cost the page. */
function innerFrame(frame: Frame, traffic: Traffic): Promise<[JSHandle, string] | undefined> {
  const late = sleep(FRAME_LIMIT_MS, undefined, { signal: traffic.signal });
  return Promise.race([Promise.all([frame.frameElement(), composed(frame, traffic)]), late]).catch(() => undefined);
}
