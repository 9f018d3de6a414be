// Many links that give one page. They are reported and kept: the site may mean it.
import type { Logger } from '../model/logger.js';
import { Recent } from '../model/recent.js';
import { hostOf, targetOf } from '../url/parts.js';

/** Besides the first that each thread meets, which is no repeat to it. */
const MANY_LINKS = 7;
const MOST_REMEMBERED = 5000;
const MOST_WARNINGS = 5;
const NOT_FOUND =
  /^\W*(?:error )?404\b(?! \p{Ll})|^\P{L}*not found|\b(?:page|file|product|article|item) (?:was |could |can)?not (?:be )?found\s*(?:$|[-|–—:!.])|(?:页面|网页|文章|内容|商品|頁面)(?:不存在|未找到|没有找到|找不到)|找不到(?:该|此)?(?:页面|网页|頁面)|seite nicht gefunden|page introuvable|página no encontrada|страница не найдена|ページが見つかりません/iu;
const ERROR_OR_LOGIN = /(?<![a-z])(?:error|not.?found|(?:user|do)?(?:log|sign).?in(?!g|dex))|(?<!\d)40[34](?!\d)/i;

/** Whether a title or a heading says that there is no such page. */
export function saysNotFound(heading: string): boolean {
  return heading.length < 100 && NOT_FOUND.test(heading);
}

interface Group {
  readonly url: string;
  readonly names: Set<string>;
}

/** Counts the links that lead to each page, and warns once where they are many. */
export class SamePages {
  readonly #groups = new Recent<Group>(MOST_REMEMBERED);
  readonly #log: Logger;
  #warnings = 0;

  constructor(log: Logger) {
    this.#log = log;
  }

  noteBody(url: string, checksum: string): void {
    this.#note(checksum, url, 'give the same page with a 2xx status, as a soft 404 or an empty shell does');
  }

  noteNotFound(url: string): void {
    this.#note(`not-found ${hostOf(url)}`, url, 'give a "not found" page with a 2xx status (a soft 404)');
  }

  noteRedirect(url: string, landing: string): void {
    const path = landing.split('?', 1)[0]!;
    // Such a page is told in its query what was asked for.
    const page = ERROR_OR_LOGIN.test(targetOf(path)) ? path : landing;
    if (nameOf(path) !== nameOf(url.split('?', 1)[0]!))
      this.#note(`redirect ${page}`, url, `redirect to the same page, ${page}, which may be an error page or a login`);
  }

  #note(key: string, url: string, what: string): void {
    const group = this.#groups.get(key);
    if (group === undefined) return this.#groups.set(key, { url, names: new Set([nameOf(url)]) });
    const { names } = group;
    if (names.size < MANY_LINKS && names.add(nameOf(url)).size === MANY_LINKS && this.#warnings++ < MOST_WARNINGS)
      this.#log.warn(`many links ${what}. Two of them are ${group.url} and ${url}.`);
  }
}

/** The last part of a URL. A page has the same one in each mirror of a site. */
function nameOf(url: string): string {
  return /[^/?]+\/?(?:\?.*)?$/.exec(targetOf(url).slice(-200))?.[0].replace(/\/$/, '') ?? hostOf(url);
}
