import { setTimeout as sleep } from 'node:timers/promises';
import type { Page } from 'playwright-core';
import type { Traffic } from './traffic.js';

const QUIET_MS = 500;
/** Clocks and carousels never rest, so scripts alone can hold a page for this long after its last request. */
const MAX_SCRIPT_MS = 3000;
const POLL_MS = 50;

/** Runs in the page before its own scripts, and tells whether they are still drawing it or have a short timer set. */
export const WATCH_SCRIPTS = `(() => {
  let changedAt = -Infinity;
  let isParsed = false;
  const timers = new Map();
  document.addEventListener('readystatechange', () => (isParsed ||= document.readyState !== 'loading'));
  new MutationObserver(() => {
    if (isParsed) changedAt = performance.now();
  }).observe(document, { subtree: true, childList: true, characterData: true });
  for (const kind of ['Timeout', 'Interval']) {
    const [set, clear] = [window['set' + kind], window['clear' + kind]];
    window['set' + kind] = (task, delay, ...rest) => {
      const id = set(task, delay, ...rest);
      if (delay > 0 && delay <= ${MAX_SCRIPT_MS}) timers.set(id, performance.now() + Number(delay) + ${POLL_MS});
      return id;
    };
    window['clear' + kind] = (id) => void (timers.delete(id), clear(id));
  }
  Object.defineProperty(window, '__crawlpipeIsParsed', { get: () => isParsed });
  Object.defineProperty(window, '__crawlpipeIsBusy', {
    value: () => performance.now() - changedAt < ${QUIET_MS} || [...timers.values()].some((due) => due > performance.now()),
  });
})()`;

/** A late `document.write` sets the state back to loading, for good. */
const IS_LOADING = "document.readyState === 'loading' && !window.__crawlpipeIsParsed";

/** Waits for the end of the HTML. It asks the page, since one whose navigation was refused stops with no event. */
export async function parsed(tab: Page, { signal }: Traffic): Promise<void> {
  while (await tab.evaluate<boolean>(IS_LOADING).catch(() => true)) await sleep(POLL_MS, undefined, { signal });
}

/** Waits until a page asks for nothing and changes nothing, or `isDone`. False if it is still asking after `limitMs`. */
export async function settle(
  tab: Page,
  traffic: Traffic,
  limitMs: number,
  { scriptMs = MAX_SCRIPT_MS, isDone }: { scriptMs?: number; isDone?: () => Promise<boolean> } = {},
): Promise<boolean> {
  const deadline = performance.now() + limitMs;
  while (performance.now() < deadline) {
    await sleep(POLL_MS, undefined, { signal: traffic.signal });
    if (traffic.quietMs > 0 && (await isDone?.())) return true;
    if (traffic.quietMs < QUIET_MS) continue;
    // The question fails while the tab is between two pages.
    const isBusy = await tab.evaluate<boolean>('window.__crawlpipeIsBusy?.() ?? false').catch(() => true);
    if (traffic.quietMs >= (isBusy ? scriptMs + QUIET_MS : QUIET_MS)) return true;
  }
  return false;
}
