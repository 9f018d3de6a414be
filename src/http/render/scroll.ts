import type { Page } from 'playwright-core';
import { settle } from './settle.js';
import type { Traffic } from './traffic.js';

/** A scroll starts its request at once or after a short pause, so a page that never rests is not waited for long. */
const SCRIPT_MS = 1000;

/** Runs in the page before its own scripts. A page that watches for no scrolling is spared it. */
export const WATCH_SCROLLING = `(() => {
  let isWatched = false;
  const { addEventListener } = EventTarget.prototype;
  EventTarget.prototype.addEventListener = function (type, ...rest) {
    isWatched ||= type === 'scroll' || type === 'scrollend';
    return addEventListener.call(this ?? window, type, ...rest);
  };
  const { observe } = IntersectionObserver.prototype;
  IntersectionObserver.prototype.observe = function (target) {
    isWatched = true;
    return observe.call(this, target);
  };

  const frame = () => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
  const scrolls = (element) =>
    element.clientHeight > 100 && element.scrollHeight > element.clientHeight && /auto|scroll/.test(getComputedStyle(element).overflowY);
  let panes = [];
  const scroller = {
    height: () => panes.reduce((sum, pane) => sum + pane.scrollHeight, 0),
    /** Goes down a screen at a time, so that all comes into view. Gives the height before, or false if it did not move. */
    async toEnd() {
      const inner = [...document.querySelectorAll('body, body *')].filter(scrolls);
      const largest = inner.sort((a, b) => b.clientWidth * b.clientHeight - a.clientWidth * a.clientHeight).slice(0, 3);
      panes = [document.scrollingElement ?? document.documentElement, ...largest];
      const hasHandler = [window, document, ...panes].some((target) => target.onscroll);
      if (!isWatched && !hasHandler && !document.querySelector('iframe[loading=lazy]')) return false;
      const height = scroller.height();
      let hasMoved = false;
      for (const pane of panes) {
        const end = pane.scrollHeight - pane.clientHeight;
        const step = Math.max(pane.clientHeight * 0.9, (end - pane.scrollTop) / 50);
        for (let top = pane.scrollTop; top < end - 1; ) {
          const before = pane.scrollTop;
          pane.scrollTo({ top: (top = Math.min(end, top + step)), behavior: 'instant' });
          if (pane.scrollTop === before) break;
          hasMoved = true;
          await frame();
        }
      }
      return hasMoved && height;
    },
    /** A list that keeps only the rows in view then has its first ones again. */
    async toTop() {
      for (const pane of panes) pane.scrollTo({ top: 0, behavior: 'instant' });
      await frame();
    },
  };
  Object.defineProperty(window, '__crawlpipeScroller', { value: scroller });
})()`;

interface ScrollLimits {
  readonly times: number;
  readonly limitMs: number;
  readonly isRestless: boolean;
}

/** Scrolls to the end for as long as that brings more, up to `times` and `limitMs`. False if a limit stopped it. */
export async function scrollThrough(tab: Page, traffic: Traffic, limits: ScrollLimits): Promise<boolean> {
  const { times, limitMs, isRestless } = limits;
  const deadline = performance.now() + limitMs;
  // The question fails while the tab is between two pages.
  const ask = <T>(call: string): Promise<T | false> =>
    tab.evaluate<T>(`window.__crawlpipeScroller.${call}()`).catch(() => false);
  let done = 0;
  let hasGrown = true;
  while (hasGrown && done < times && performance.now() < deadline) {
    const before = await ask<number>('toEnd');
    if (before === false && done === 0) return true;
    done++;
    traffic.touch();
    const isLonger = async (): Promise<boolean> => before !== false && Number(await ask<number>('height')) > before;
    const waitMs = Math.min(deadline - performance.now(), isRestless ? 2 * SCRIPT_MS : Infinity);
    await settle(tab, traffic, waitMs, { scriptMs: SCRIPT_MS, isDone: isLonger });
    hasGrown = await isLonger();
  }
  await ask('toTop');
  return !hasGrown && performance.now() < deadline;
}
