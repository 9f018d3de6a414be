import type { Document } from '../document/document.js';
import { isHttp, originOf, withoutFragment } from '../url/parts.js';

const MAX_REMEMBERED = 20_000;
const SLASH = 0x2f;
const QUESTION_MARK = 0x3f;
const SPACE = 0x20;

/** `null` stands for a link that is broken or not wanted. */
type Known = Map<string, string | null>;

/**
 * Resolves hrefs and filters the URLs, remembering the answers: the pages of a site repeat the same few links, and
 * most of those mean the same on every page of a folder, or of the whole site.
 */
export class LinkResolver {
  readonly #accepts: (url: string) => boolean;
  readonly #places = new Map<string, Known>();
  #remembered = 0;

  constructor(accepts: (url: string) => boolean) {
    this.#accepts = accepts;
  }

  resolveAll(hrefs: readonly string[], document: Document): string[] {
    if (this.#remembered > MAX_REMEMBERED) this.#forget();
    const base = withoutFragment(document.baseUrl);
    if (!isHttp(base)) return hrefs.flatMap((href) => this.#resolve(href, document) ?? []);
    const query = base.indexOf('?');
    const folder = base.slice(0, base.lastIndexOf('/', query < 0 ? Infinity : query) + 1);
    const inFolder = this.#knownAt(`${document.encoding} ${folder}`);
    const inSite = this.#knownAt(`${document.encoding} ${originOf(base)}`);

    const urls: string[] = [];
    for (const href of hrefs) {
      // An absolute link has next to nothing to resolve, so it would only crowd the others out.
      const known = isHttp(href) ? undefined : href.charCodeAt(0) === SLASH ? inSite : inFolder;
      let url = known?.get(href);
      if (url === undefined) {
        url = this.#resolve(href, document);
        if (known !== undefined && !dependsOnPage(href)) {
          known.set(href, url);
          this.#remembered++;
        }
      }
      if (url !== null) urls.push(url);
    }
    return urls;
  }

  #resolve(href: string, document: Document): string | null {
    const url = document.resolve(href);
    if (url === undefined || !isHttp(url)) return null;
    const page = withoutFragment(url);
    return this.#accepts(page) ? page : null;
  }

  #knownAt(place: string): Known {
    let known = this.#places.get(place);
    if (known === undefined) {
      this.#places.set(place, (known = new Map<string, string | null>()));
      this.#remembered++;
    }
    return known;
  }

  #forget(): void {
    this.#places.clear();
    this.#remembered = 0;
  }
}

/** Whether an href may keep the page's own file name: it has no path, as in ``, `?page=2` and `http:?page=2`. */
function dependsOnPage(href: string): boolean {
  const first = href.charCodeAt(0);
  if (!(first > SPACE) || first === QUESTION_MARK) return true;
  const colon = href.indexOf(':');
  return colon > 0 && href.charCodeAt(colon + 1) !== SLASH;
}
