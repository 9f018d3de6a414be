import type { Page } from 'playwright-core';
import { firstLine } from './chromium.js';
import { parsed } from './settle.js';
import type { Traffic } from './traffic.js';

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
      return await tab.content();
    } catch (error) {
      if (!firstLine(error).includes('navigat')) throw error;
      await parsed(tab, traffic);
    }
  }
}
