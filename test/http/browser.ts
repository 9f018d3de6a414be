import { execFileSync } from 'node:child_process';
import { findBrowser } from '#src/http/render/find-browser';

export function hasBrowser(): boolean {
  try {
    return Boolean(findBrowser(undefined, ''));
  } catch (error) {
    if (process.env.CI) throw error;
    console.warn(`Skipping the rendering tests: ${error.message}`);
    return false;
  }
}

export const scripted = (script: string, html = '') => `<!doctype html><body>${html}<script>
  const show = (text) => document.body.append(Object.assign(document.createElement('h1'), { textContent: text }));
  const get = (url, options) => fetch(url, options).then((response) => response.text(), () => 'refused');
  ${script}</script>`;
export const shown = (html: string) => [...html.matchAll(/<h1>(.*?)<\/h1>/g)].map(([, text]) => text);
export const WAIT = { render: { waitFor: 'h1' } };

/** The browsers that a process has started. */
export function browsersOf(parent: number): number[] {
  const lines = execFileSync('ps', ['-A', '-ww', '-o', 'pid=,ppid=,args='], { encoding: 'utf8' }).split('\n');
  const rows = lines.filter((line) => line.includes('--remote-debugging-pipe')).map((line) => line.trim().split(/\s+/));
  return rows.filter(([, ppid]) => Number(ppid) === parent).map(([pid]) => Number(pid));
}
