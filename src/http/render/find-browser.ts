import { accessSync, constants } from 'node:fs';
import { delimiter, join } from 'node:path';
import { PageError } from '../../model/errors.js';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable', 'chrome', 'chrome.exe'];
/** Where installers put it without adding it to PATH. */
const USUAL_PLACES = [
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
  '/Applications/Chromium.app/Contents/MacOS/Chromium',
  String.raw`C:\Program Files\Google\Chrome\Application\chrome.exe`,
];

/** The browser that the user named, or else one on PATH, in a usual place, or installed by Playwright. */
export function findBrowser(setting: string | undefined, playwrightsOwn: string): string {
  const named = setting ?? (process.env.CRAWLPIPE_BROWSER || undefined);
  const candidates = named ? [named, ...onPath(named)] : [...NAMES.flatMap(onPath), ...USUAL_PLACES, playwrightsOwn];
  const found = candidates.find(isExecutable);
  if (found !== undefined) return found;
  const problem = named ? `there is no browser at ${named}` : 'rendering needs Chromium or Chrome, and none is on PATH';
  const remedy = 'install one (apt install chromium), or name it in browser.executablePath or CRAWLPIPE_BROWSER';
  throw new PageError('browser-missing', `${problem}: ${remedy}`);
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
