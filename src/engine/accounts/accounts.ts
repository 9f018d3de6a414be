import { setTimeout as sleep } from 'node:timers/promises';
import { closed } from '../../http/failures.js';
import { messageOf, PageError, toPageError } from '../../model/errors.js';
import { Recent } from '../../model/recent.js';
import type { Request } from '../../model/request.js';
import type { Response } from '../../model/response.js';
import { fingerprint, idOf } from '../../url/fingerprint.js';
import { hostOf, targetOf } from '../../url/parts.js';
import type { Crawl } from '../crawl.js';
import { pageOfResponse, statusError } from '../fetching.js';
import { Account, pastCache } from './account.js';
import { Standing } from './standing.js';

const REMEMBERED = 10_000;
const REMEMBERED_FOLDERS = 20;
/** How long a host is waited for that has refused everything so far. */
const UNPROVEN_PATIENCE_MS = 60_000;
/** How soon a request looks again, while the accounts are logging in or finding out whether they may go on. */
const LOOK_AGAIN_MS = 25;
const RETRY_MS = 500;

type Send = (request: Request) => Promise<Response>;

/** What is known of a host's refusals. */
interface Site {
  readonly standings: readonly Standing[];
  /** The last page that was served, of any folder and of each: a site may limit only some of its pages. */
  lastServed?: Request;
  readonly servedIn: Recent<Request>;
  refusedSince?: number | undefined;
}

/**
 * Spreads pages over a spider's accounts, and handles what its `blocked` calls a refusal: the account rests and logs in
 * again, the host is slowed, and the request waits at no cost in tries.
 */
export class Accounts {
  readonly #crawl: Crawl;
  readonly #accounts: readonly Account[];
  readonly #sites = new Recent<Site>(REMEMBERED);
  readonly #refused = new Recent<true>(REMEMBERED);
  #hasWarned = false;

  constructor(crawl: Crawl) {
    this.#crawl = crawl;
    this.#accounts = crawl.spider!.accounts?.map((_, index) => new Account(crawl, index)) ?? [new Account(crawl)];
  }

  async logIn(): Promise<void> {
    for (const account of this.#accounts) await account.logIn();
  }

  /** One try at a page. */
  async fetch(request: Request, send: Send): Promise<Response> {
    const name = hostOf(request.url);
    const site = this.#siteOf(name);
    const { key } = fingerprint(request);
    const wasRefused = this.#refused.get(key) === true;
    const standing = await this.#choose(request, site);
    const { round, account } = standing;
    const throttleRound = this.#crawl.hosts.host(name).throttle.round;
    const ask: Send = async (asked) =>
      send(await account.apply(asked).catch((error) => Promise.reject(toPageError(error, 'middleware'))));
    try {
      const response = await ask(wasRefused ? pastCache(request) : request);
      if (!(await this.#isBlocked(request, response))) {
        standing.noteServed(round);
        if (response.ok) this.#noteServed(request, key, site);
        return response;
      }
      this.#crawl.counters.add('blocked/pages');
      this.#refused.set(key, true);
      if (wasRefused && round === standing.round && (await this.#servesOthers(request, site, ask))) {
        standing.noteServed(round);
        throw this.#refusedAlone(request, response);
      }
      this.#crawl.hosts.noteRefusal(request.url, throttleRound);
      standing.rest(round);
      this.#warnOnce(request);
      throw this.#wait(name, site, 0, response);
    } catch (error) {
      // Only this account is cut off, and another can take the request.
      if (!(error instanceof PageError && error.code === 'proxy' && site.standings.length > 1)) throw error;
      standing.rest(round);
      throw this.#isPatient(site) ? this.#wait(name, site, 0) : error;
    } finally {
      standing.underWay--;
    }
  }

  #siteOf(name: string): Site {
    let site = this.#sites.get(name);
    if (site === undefined) {
      const standings = this.#accounts.map((account) => new Standing(account));
      this.#sites.set(name, (site = { standings, servedIn: new Recent(REMEMBERED_FOLDERS) }));
    }
    return site;
  }

  /** A request that names an account's jar keeps to it. Others go by their URL, so that a cache finds them again. */
  async #choose({ url, jar, attempt }: Request, site: Site): Promise<Standing> {
    const { spider, signal } = this.#crawl;
    const named = site.standings.filter(({ account }) => jar !== undefined && account.jar === jar);
    const usable = named.length > 0 ? named : site.standings;
    const first = usable.length === 1 ? 0 : Number.parseInt(idOf(url).slice(0, 6), 16) + attempt;
    const inOrder = usable.map((_, step) => usable[(first + step) % usable.length]!);
    for (;;) {
      for (const standing of usable) if (standing.takeDueLogin() && spider!.setup) standing.account.logInAgain();
      const free = inOrder.find(({ isFree }) => isFree);
      if (free !== undefined) return free.take();
      const restMs = Math.min(...usable.map(({ restLeftMs }) => restLeftMs));
      if (restMs > 0) throw this.#wait(hostOf(url), site, restMs);
      await sleep(LOOK_AGAIN_MS, undefined, { signal }).catch(() => Promise.reject(closed()));
    }
  }

  /** It is also asked about a 401 or a 403, with which a login that has expired may be answered. */
  async #isBlocked(request: Request, response: Response): Promise<boolean> {
    const { spider } = this.#crawl;
    const isPage = statusError(request, response) === undefined || response.status === 401 || response.status === 403;
    if (spider!.blocked === undefined || request.source === 'sitemap' || !isPage) return false;
    try {
      return Boolean(await spider!.blocked(pageOfResponse(this.#crawl, request, response)));
    } catch (cause) {
      throw new PageError('callback-threw', `blocked() threw: ${messageOf(cause)}`, { cause, response });
    }
  }

  #noteServed(request: Request, key: string, site: Site): void {
    this.#refused.delete(key);
    site.refusedSince = undefined;
    if (request.method !== 'GET' || !request.dedupe || request.source === 'sitemap') return;
    site.lastServed = request;
    site.servedIn.set(folderOf(request.url), request);
  }

  /** Asks again for a page that was served, to tell a page that is always refused from an account that is. */
  async #servesOthers(request: Request, site: Site, ask: Send): Promise<boolean> {
    const served = site.servedIn.get(folderOf(request.url)) ?? site.lastServed;
    const response = served && (await ask(pastCache(served)).catch(() => undefined));
    if (!response?.ok || (await this.#isBlocked(served!, response))) return false;
    site.refusedSince = undefined;
    return true;
  }

  #refusedAlone({ attempt, retries = this.#crawl.settings.retries }: Request, response: Response): PageError {
    const retryInMs = attempt < retries ? RETRY_MS * 2 ** Math.min(attempt, 6) : undefined;
    return new PageError('blocked', 'blocked() says that the site refuses this page, while it serves others', {
      retryInMs,
      response,
    });
  }

  #isPatient(site: Site): boolean {
    const patienceMs = Math.min(this.#crawl.settings.outageMs, site.lastServed ? Infinity : UNPROVEN_PATIENCE_MS);
    return performance.now() - (site.refusedSince ??= performance.now()) < patienceMs;
  }

  /** Returns a request to the queue, or fails it once the host has refused everything for too long. */
  #wait(name: string, site: Site, retryInMs: number, response?: Response): PageError {
    const unsent = response === undefined;
    if (!this.#isPatient(site))
      return new PageError('blocked', `${name} has refused every page for too long (outageMs)`, { response, unsent });
    // While no account may ask, the store holds the host's whole queue.
    const pauseMs = Math.min(...site.standings.map(({ restLeftMs }) => restLeftMs));
    if (pauseMs > 0) this.#crawl.hosts.host(name).updatePace(Math.ceil(pauseMs));
    return new PageError('blocked', `${name} refuses pages`, {
      retryInMs: Math.ceil(retryInMs),
      postponed: true,
      unsent,
    });
  }

  #warnOnce({ url }: Request): void {
    if (!this.#hasWarned)
      this.#crawl.log.warn(`${url} was refused, as blocked() says. Slowing down, and trying again.`);
    this.#hasWarned = true;
  }
}

function folderOf(url: string): string {
  return /^\/[^/?]*\//.exec(targetOf(url))?.[0] ?? '/';
}
