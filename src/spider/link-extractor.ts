import { hrefsOf, type Link, type LinkPlaces, linksOf } from '../document/links.js';
import { Selector, SelectorList } from '../document/selector.js';
import { messageOf, usageError } from '../model/errors.js';
import { type Check, type Checks, checkOptions, is } from '../model/options.js';
import { hostnameOf, pathStart } from '../url/parts.js';
import { Domains } from '../url/scope.js';
import { LinkResolver } from './link-resolver.js';
import type { Page } from './page.js';

/** Regular expressions, or their source text. Each may match anywhere. */
export type Patterns = RegExp | string | readonly (RegExp | string)[];
type Names = string | readonly string[];

/** Which links a rule or `linkExtractor()` takes. */
export interface LinkOptions {
  /** Only URLs that match. */
  allow?: Patterns;
  /** No URL that matches. Deny beats allow. */
  deny?: Patterns;
  allowDomains?: Names;
  denyDomains?: Names;
  /** Only links inside, or being, these elements. */
  restrictCss?: Names;
  restrictXpath?: Names;
  /** Only links whose text matches. */
  restrictText?: Patterns;
  /** The elements that are links. Default `a` and `area`, and without `attrs` also frames and `<link rel=next>` and `prev`. */
  tags?: Names;
  /** Their attributes that hold URLs. Default `href`. */
  attrs?: Names;
  /** File extensions to leave out. The default is those of media, archives, programs and office files. */
  denyExtensions?: Names;
}

export const PATTERNS: Check = is.oneOrMany(is.either(is.instanceOf(RegExp), is.string));
const NAMES = is.oneOrMany(is.string);

export const LINK_CHECKS: Checks<LinkOptions> = {
  allow: PATTERNS,
  deny: PATTERNS,
  allowDomains: NAMES,
  denyDomains: NAMES,
  restrictCss: NAMES,
  restrictXpath: NAMES,
  restrictText: PATTERNS,
  tags: NAMES,
  attrs: NAMES,
  denyExtensions: NAMES,
};

const NOT_PAGES = [
  'avif bmp eps gif heic ico jpeg jpg png psd svg tif tiff webp',
  'aac aiff flac m4a mid mp3 ogg opus wav wma',
  '3gp avi flv m4v mkv mov mp4 mpeg mpg rm rmvb swf webm wmv',
  '7z bz2 gz iso rar tar tgz xz zip zst',
  'apk bin deb dmg exe jar msi rpm',
  'doc docx epub odp ods odt pdf pps ppt pptx xls xlsx',
  'css eot otf ttf woff woff2',
].flatMap((group) => group.split(' '));

const listOf = <T>(value: T | readonly T[] | undefined): T[] => (value === undefined ? [] : ([value].flat() as T[]));

/** The flags `g` and `y` would make a pattern remember where it last matched. */
function toRegExp(pattern: RegExp | string): RegExp {
  try {
    return new RegExp(pattern, typeof pattern === 'string' ? '' : pattern.flags.replaceAll(/[gy]/g, ''));
  } catch (error) {
    throw usageError(messageOf(error), { cause: error });
  }
}

/** A test that passes what matches `allow`, if there is one, and not `deny`. */
export function urlFilter(options: {
  allow?: Patterns | undefined;
  deny?: Patterns | undefined;
}): (text: string) => boolean {
  const allow = listOf(options.allow).map(toRegExp);
  const deny = listOf(options.deny).map(toRegExp);
  return (text) => (allow.length === 0 || allow.some((one) => one.test(text))) && !deny.some((one) => one.test(text));
}

/** Finds a page's distinct HTTP links that pass some filters. */
export class LinkExtractor {
  readonly #options: LinkOptions;
  readonly #accepts: (url: string) => boolean;
  readonly #acceptsText: (text: string) => boolean;
  readonly #resolver: LinkResolver;
  readonly #tags: string[] | undefined;
  readonly #attrs: string[] | undefined;

  constructor(options: LinkOptions) {
    const matches = urlFilter(options);
    const isWelcome = domainFilter(listOf(options.allowDomains), listOf(options.denyDomains));
    const denied = new Set(
      listOf(options.denyExtensions ?? NOT_PAGES).map((name) => name.replace(/^\./, '').toLowerCase()),
    );
    // On an empty list, only to refuse a bad query before the crawl starts.
    for (const query of listOf(options.restrictCss)) new SelectorList().css(query);
    for (const query of listOf(options.restrictXpath)) new SelectorList().xpath(query);
    this.#options = options;
    this.#accepts = (url) => matches(url) && isWelcome(url) && !hasExtension(url, denied);
    this.#acceptsText = urlFilter({ allow: options.restrictText });
    this.#resolver = new LinkResolver(this.#accepts);
    this.#tags = options.tags === undefined ? undefined : listOf(options.tags);
    this.#attrs = options.attrs === undefined ? undefined : listOf(options.attrs);
  }

  links(page: Page): Link[] {
    const links = new Map<string, Link>();
    for (const link of linksOf(page.document, { ...this.#where(page), keepsRoutes: isRendered(page) })) {
      if (!links.has(link.url) && this.#accepts(link.url) && this.#acceptsText(link.text)) links.set(link.url, link);
    }
    return [...links.values()];
  }

  /**
   * The URLs of `links`, found without reading their text where that is not needed. One may come twice.
   * The extractors of one page share `found`, so that those that look at all its links read them once.
   */
  urls(page: Page, found: { hrefs?: string[] } = {}): string[] {
    if (this.#options.restrictText !== undefined || isRendered(page)) return this.links(page).map(({ url }) => url);
    const { document } = page;
    const where = this.#where(page);
    const isAll = (where.roots ?? where.tags ?? where.attrs) === undefined;
    return this.#resolver.resolveAll(isAll ? (found.hrefs ??= hrefsOf(document)) : hrefsOf(document, where), document);
  }

  #where(page: Page): LinkPlaces {
    const { restrictCss, restrictXpath } = this.#options;
    if (restrictCss === undefined && restrictXpath === undefined) return { tags: this.#tags, attrs: this.#attrs };
    const regions = [
      ...listOf(restrictCss).flatMap((query) => [...page.css(query)]),
      ...listOf(restrictXpath).flatMap((query) => [...page.xpath(query)]),
    ];
    return { tags: this.#tags, attrs: this.#attrs, roots: regions.map((region) => Selector.selected(region).node) };
  }
}

function isRendered(page: Page): boolean {
  return Boolean(page.response.request.render);
}

function domainFilter(allowed: readonly string[], denied: readonly string[]): (url: string) => boolean {
  if (allowed.length === 0 && denied.length === 0) return () => true;
  const [allow, deny] = [new Domains(allowed), new Domains(denied)];
  return (url) => (allowed.length === 0 || allow.covers(hostnameOf(url))) && !deny.covers(hostnameOf(url));
}

/** Tries each ending of the file's name, so that `tar.gz` can be listed. */
function hasExtension(url: string, extensions: ReadonlySet<string>): boolean {
  const query = url.indexOf('?', pathStart(url));
  const path = query < 0 ? url : url.slice(0, query);
  for (let dot = path.indexOf('.', path.lastIndexOf('/')); dot > 0; dot = path.indexOf('.', dot + 1)) {
    if (extensions.has(path.slice(dot + 1).toLowerCase())) return true;
  }
  return false;
}

/**
 * The link extractor of rules, for use alone.
 *
 * @example
 * const articles = linkExtractor({ restrictCss: '.post', deny: /draft/ });
 * for (const link of articles(page)) if (!link.nofollow) yield page.follow(link.url);
 */
export function linkExtractor(options: LinkOptions = {}): (page: Page) => Link[] {
  checkOptions('linkExtractor()', options, LINK_CHECKS);
  const extractor = new LinkExtractor(options);
  return (page) => extractor.links(page);
}
