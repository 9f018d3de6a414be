import type { Browser, BrowserServer } from 'playwright-core';
import { messageOf, PageError } from '../../model/errors.js';
import { findChromium } from './find-browser.js';

const GRACE_MS = 5000;
const START_LIMIT_MS = 60_000;

const SWITCHES = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--disable-quic',
  '--no-first-run',
  // The browser has no network of its own: no name or address resolves. What we do not fetch for it, it cannot get.
  '--host-resolver-rules=MAP * ~NOTFOUND',
  '--no-proxy-server',
  '--force-webrtc-ip-handling-policy=disable_non_proxied_udp',
  '--webrtc-ip-handling-policy=disable_non_proxied_udp',
];

/** One running browser. */
export class Chromium {
  readonly browser: Browser;
  readonly #server: BrowserServer;
  #isHung = false;
  #stopping: Promise<void> | undefined;

  private constructor(server: BrowserServer, browser: Browser) {
    this.#server = server;
    this.browser = browser;
  }

  /** It is started as a server because only that form of Playwright can kill a browser that hangs. */
  static async start(executable: string | undefined): Promise<Chromium> {
    const { chromium, executablePath } = findChromium(executable);
    let server: BrowserServer | undefined;
    try {
      server = await chromium.launchServer({
        executablePath,
        args: SWITCHES,
        host: '127.0.0.1',
        timeout: START_LIMIT_MS,
        // Chromium refuses to start its sandbox as root.
        chromiumSandbox: process.getuid?.() !== 0,
        // Signals are the crawl's to handle. If it is killed, the browser ends when their pipe closes.
        handleSIGINT: false,
        handleSIGTERM: false,
        handleSIGHUP: false,
      });
      return new Chromium(server, await chromium.connect(server.wsEndpoint(), { timeout: START_LIMIT_MS }));
    } catch (cause) {
      await server?.kill();
      const hint = /sandbox/i.test(messageOf(cause).replaceAll('--no-sandbox', ''))
        ? ' (its sandbox needs user namespaces or the chromium-sandbox package)'
        : '';
      throw new PageError('browser-start', `${executablePath} did not start: ${firstLine(cause)}${hint}`, { cause });
    }
  }

  get isAlive(): boolean {
    return !this.#isHung && this.#stopping === undefined && this.browser.isConnected();
  }

  /** Asks the browser, since word of its death may come later than the errors that it causes. */
  async responds(): Promise<boolean> {
    let hasAnswered = false;
    await this.expectSoon(
      this.browser.newBrowserCDPSession().then(async (session) => {
        await session.detach();
        hasAnswered = true;
      }),
    );
    this.#isHung ||= !hasAnswered;
    return this.isAlive;
  }

  /** Waits for a step that a sound browser takes in no time. If that takes long, the browser is hung, and is killed. */
  async expectSoon(step: Promise<unknown>): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<void>((resolve) => {
      timer = setTimeout(() => {
        this.#isHung = true;
        resolve(this.#server.kill());
      }, GRACE_MS);
    });
    await Promise.race([step, late]).catch(() => {});
    clearTimeout(timer);
  }

  /** It is asked first, since a killed browser leaves its temporary files behind. */
  stop(): Promise<void> {
    return (this.#stopping ??= this.expectSoon(this.#server.close()));
  }
}

/** Playwright's messages go on with a log of the call. */
export function firstLine(error: unknown): string {
  return messageOf(error).split('\n', 1)[0]!;
}
