import { accessSync, constants } from 'node:fs';
import { createRequire } from 'node:module';
import { delimiter, join } from 'node:path';
import type { BrowserType } from 'playwright-core';
import { CrawlError } from '../../model/errors.js';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable', 'chrome', 'chrome.exe'];
/** Where installers put it without adding it to PATH. */
const USUAL_PLACES = [
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
  '/Applications/Chromium.app/Contents/MacOS/Chromium',
  String.raw`C:\Program Files\Google\Chrome\Application\chrome.exe`,
];

/** Playwright's driver and the browser for it. Throws a CrawlError that says what to install if either is missing. */
export function findChromium(setting: string | undefined): { chromium: BrowserType; executablePath: string } {
  const chromium = loadDriver();
  return { chromium, executablePath: findBrowser(setting, chromium.executablePath()) };
}

function loadDriver(): BrowserType {
  try {
    return (createRequire(import.meta.url)('playwright-core') as typeof import('playwright-core')).chromium;
  } catch (cause) {
    throw new CrawlError('browser-missing', 'rendering needs a package: npm install playwright-core', { cause });
  }
}

/** The browser that the user named, or else one on PATH, in a usual place, or installed by Playwright. */
export function findBrowser(setting: string | undefined, playwrightsOwn: string): string {
  const named = setting ?? (process.env.CRAWLPIPE_BROWSER || undefined);
  const candidates = named ? [named, ...onPath(named)] : [...NAMES.flatMap(onPath), ...USUAL_PLACES, playwrightsOwn];
  const found = candidates.find(isExecutable);
  if (found !== undefined) return found;
  const problem = named ? `there is no browser at ${named}` : 'rendering needs Chromium or Chrome, and none is on PATH';
  const remedy = 'install one (apt install chromium), or name it in browser.executablePath or CRAWLPIPE_BROWSER';
  throw new CrawlError('browser-missing', `${problem}: ${remedy}`);
}

function onPath(name: string): string[] {
  const folders = process.env.PATH?.split(delimiter).filter(Boolean) ?? [];
  return folders.map((folder) => join(folder, name));
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
