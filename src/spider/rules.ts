import { RENDER_CHECK } from '../model/fetch-options.js';
import { addLink, type LinkGroup } from '../model/link-group.js';
import { type Checks, checkOptions, is } from '../model/options.js';
import { type RenderSetting, Request } from '../model/request.js';
import type { Link } from '../document/links.js';
import { policyFor } from '../document/referrer-policies.js';
import { splitRoute } from '../url/route.js';
import { LINK_CHECKS, LinkExtractor, type LinkOptions } from './link-extractor.js';
import type { Page } from './page.js';
import { storable } from './request.js';

/** Which links to take from a page, and what to do with them. */
export interface Rule<Name = string> extends LinkOptions {
  /** The name of the callback for the pages that these links lead to. */
  callback?: Name;
  errback?: Name;
  /** JSON that the callback finds in `page.data`. */
  data?: unknown;
  /** Whether the rules apply to those pages too. True without a callback, and false with one. */
  follow?: boolean;
  priority?: number;
  render?: RenderSetting;
  /** Filters or rewrites the links that this rule matched on a page. */
  processLinks?(links: Link[], page: Page): Iterable<Link>;
  /** Changes each request, or returns nothing to leave it out. */
  processRequest?(request: Request, page: Page): Request | null | undefined;
}

const CHECKS: Checks<Rule> = {
  ...LINK_CHECKS,
  callback: is.string,
  errback: is.string,
  data: is.anything,
  follow: is.boolean,
  priority: is.integer(-Number.MAX_SAFE_INTEGER),
  render: RENDER_CHECK,
  processLinks: is.function,
  processRequest: is.function,
};

/** A spider's rules, checked and ready to apply. */
export class Rules {
  readonly #rules: readonly { rule: Rule; extractor: LinkExtractor; data: Request['data'] }[];

  constructor(rules: readonly Rule[]) {
    this.#rules = rules.map((rule, index) => {
      checkOptions(`Rule ${index + 1}`, rule, CHECKS);
      return { rule, extractor: new LinkExtractor(rule), data: storable(rule.data) };
    });
  }

  /** The requests for a page's links. The first rule that matches a link takes it. */
  linksOf(page: Page): LinkGroup[] {
    const groups: LinkGroup[] = [];
    if (this.#rules.length === 0 || (!page.isHtml && !page.isXml)) return groups;
    const taken = this.#rules.length > 1 ? new Set<string>() : undefined;
    const found = {};
    const policies = page.referrerPolicies;
    for (const { rule, extractor, data } of this.#rules) {
      let urls = rule.processLinks ? processedUrls(rule, extractor, page, taken) : extractor.urls(page, found);
      if (taken !== undefined) urls = urls.filter((url) => !taken.has(url) && taken.add(url));
      if (urls.length === 0) continue;
      const template = requestFor(rule, data, page, urls[0]!);
      const areAlike = !rule.processRequest && policies === undefined && !urls.some((url) => url.includes('#'));
      if (areAlike) groups.push({ template, urls });
      else {
        for (const url of urls) {
          const target = splitRoute(url);
          const made = template.with({ ...target, referrerPolicy: policyFor(policies, target.url) });
          const request = rule.processRequest ? rule.processRequest(made, page) : made;
          if (request) addLink(groups, request);
        }
      }
    }
    return groups;
  }
}

function requestFor(rule: Rule, data: Request['data'], page: Page, url: string): Request {
  return new Request({
    url,
    source: 'rule',
    callback: rule.callback,
    errback: rule.errback,
    data: data as never,
    priority: rule.priority,
    render: rule.render,
    followRules: rule.follow ?? rule.callback === undefined,
    depth: page.depth + 1,
    referrer: page.url,
    jar: page.request.jar,
  });
}

function processedUrls(
  rule: Rule,
  extractor: LinkExtractor,
  page: Page,
  taken: ReadonlySet<string> | undefined,
): string[] {
  const links = extractor.links(page).filter(({ url }) => !taken?.has(url));
  return [...(rule.processLinks?.(links, page) ?? [])].flatMap(({ url }) => page.resolveWithRoute(url) ?? []);
}
