import { constants } from 'node:buffer';
import type { Sitemap, SitemapEntry } from '../document/sitemap.js';
import { unpack } from '../http/unpack.js';
import { PageError } from '../model/errors.js';
import { type Checks, checkOptions, is } from '../model/options.js';
import { Request } from '../model/request.js';
import type { Response } from '../model/response.js';
import { hostnameOf, hostOf, originOf, targetOf, withoutFragment } from '../url/parts.js';
import { policyInHeaders } from '../url/referrer.js';
import { splitRoute } from '../url/route.js';
import type { Scope } from '../url/scope.js';
import { PATTERNS, type Patterns, urlFilter } from './link-extractor.js';
import type { Rule } from './rules.js';

export interface SitemapOptions<Name = string> {
  /** Also start from the sitemaps of each start URL's site: those that robots.txt names, else /sitemap.xml. */
  discover?: boolean;
  /** Which of an index's sitemaps to read. The default is all. */
  follow?: Patterns;
  /** Leaves out entries whose `lastmod` is earlier. Those without one are kept. */
  since?: Date | string;
  /** The first rule that matches a listed URL takes it, and one that none matches is left out. */
  rules?: readonly { allow?: Patterns; deny?: Patterns; callback?: Name; errback?: Name }[];
}

const CHECKS: Checks<SitemapOptions> = {
  discover: is.boolean,
  follow: PATTERNS,
  since: { wanted: 'a date', accepts: (value) => !Number.isNaN(new Date(value as string).getTime()) },
  rules: is.listOf(is.object),
};

const RULE_CHECKS = { allow: PATTERNS, deny: PATTERNS, callback: is.string, errback: is.string };

/** A site without a robots.txt can still have a /sitemap.xml. */
const NO_ROBOTS_FILE = [400, 401, 403, 404, 410];

/** The request for a sitemap or a robots.txt that the user named, or that `referrer` lists. */
export function sitemapRequest(url: string, referrer?: string): Request {
  return new Request({
    url,
    referrer,
    source: 'sitemap',
    acceptStatus: isRobotsFile(url) ? NO_ROBOTS_FILE : undefined,
  });
}

function isRobotsFile(url: string): boolean {
  return targetOf(url) === '/robots.txt';
}

/** Turns fetched sitemaps into requests. */
export class Sitemaps {
  readonly #discovers: boolean;
  /** The hosts of the sitemaps that the user named. */
  readonly #namedHosts: ReadonlySet<string>;
  readonly #sinceMs: number;
  readonly #follows: (url: string) => boolean;
  readonly #rules: readonly { matches(url: string): boolean; callback?: string; errback?: string }[];

  /** Without rules of its own, an entry goes to the callback that it would reach as a link, as far as its URL tells. */
  constructor(options: SitemapOptions, linkRules: readonly Rule[], named: readonly string[]) {
    const urls = named.flatMap((url) => URL.parse(url)?.href ?? []);
    this.#namedHosts = new Set(urls.filter((url) => !isRobotsFile(url)).map(hostnameOf));
    this.#discovers = options.discover === true;
    checkOptions('sitemap', options, CHECKS);
    this.#sinceMs = options.since === undefined ? -Infinity : new Date(options.since).getTime();
    this.#follows = urlFilter({ allow: options.follow });
    for (const rule of options.rules ?? []) checkOptions('A sitemap rule', rule, RULE_CHECKS);
    const byUrl = linkRules.filter((rule) => rule.callback && rule.allow && rule.data === undefined);
    this.#rules = (options.rules ?? [...byUrl, {}]).map((rule) => ({ ...rule, matches: urlFilter(rule) }));
  }

  /** The request that discovers the sitemaps of the site that a start URL has moved to. */
  afterStart({ source, url, followRules }: Request, landing: string): Request | undefined {
    const hasMoved = this.#discovers && followRules && source === 'start' && hostOf(landing) !== hostOf(url);
    return hasMoved ? sitemapRequest(`${originOf(landing)}/robots.txt`, landing) : undefined;
  }

  /** `fallback` is the callback for pages whose rule names none. */
  async requestsFrom(
    asked: Request,
    response: Response,
    { maxBodyBytes, fallback, scope }: { maxBodyBytes: number; fallback: string | undefined; scope: Scope },
  ): Promise<{ requests: Request[]; dates: [Request, Date][]; cut: Sitemap['cut'] }> {
    const referrer = response.url;
    const referrerPolicy = policyInHeaders(response.headers);
    const { sitemaps, pages, cut } = await this.#read(asked, response, maxBodyBytes);
    if (isRobotsFile(asked.url)) for (const { url } of sitemaps) scope.addSitemap(url);
    else if (this.#namedHosts.has(hostnameOf(asked.url))) adoptSite([...sitemaps, ...pages], scope);
    const isRecent = ({ lastmod }: { lastmod?: Date }): boolean =>
      lastmod === undefined || lastmod.getTime() >= this.#sinceMs;
    const children = sitemaps.filter(
      (entry) => isRecent(entry) && (isRobotsFile(asked.url) || this.#follows(entry.url)),
    );
    const requests = children.map(({ url }) => sitemapRequest(withoutFragment(url), referrer).with({ referrerPolicy }));
    const dates: [Request, Date][] = [];
    for (const { url, lastmod } of pages.filter(isRecent)) {
      const rule = this.#rules.find((candidate) => candidate.matches(url));
      if (rule === undefined) continue;
      const { callback = fallback, errback } = rule;
      requests.push(
        new Request({
          ...splitRoute(url),
          referrer,
          referrerPolicy,
          callback,
          errback,
          source: 'rule',
          followRules: true,
        }),
      );
      if (lastmod !== undefined) dates.push([requests.at(-1)!, lastmod]);
    }
    return { requests, dates, cut };
  }

  async #read(asked: Request, response: Response, maxBytes: number): Promise<Sitemap> {
    const { readSitemap } = await import('../document/sitemap.js');
    // Some servers gzip a .gz file again without saying so.
    const body = gunzipped(gunzipped(response.body, maxBytes), maxBytes);
    if (!isRobotsFile(asked.url)) return readSitemap(body, response.url);
    const named = response.ok ? readSitemap(body, isRobotsFile(response.url) ? response.url : asked.url).sitemaps : [];
    return { sitemaps: named.length > 0 ? named : [{ url: `${originOf(asked.url)}/sitemap.xml` }], pages: [] };
  }
}

/** A sitemap that lies on a CDN stands for the one site that it lists. A feed of links to many sites stands for none. */
function adoptSite(entries: readonly SitemapEntry[], scope: Scope): void {
  const sites = new Set(entries.map(({ url }) => hostnameOf(url).replace(/^www\./, '')));
  if (sites.size === 1) scope.addLanding(entries[0]!.url);
}

function gunzipped(bytes: Buffer, maxBytes: number): Buffer {
  if (bytes[0] !== 0x1f || bytes[1] !== 0x8b) return bytes;
  try {
    return unpack(bytes, 'gzip', Math.min(maxBytes, constants.MAX_STRING_LENGTH));
  } catch (cause) {
    if ((cause as PageError).code === 'body-too-large') throw cause;
    throw new PageError('bad-sitemap', "the sitemap's gzip data is broken or cut short", { cause });
  }
}
