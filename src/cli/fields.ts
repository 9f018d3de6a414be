import { type Page, type Selector, selector, type SelectorList } from '../index.js';

/** One `--field`. */
export interface Field {
  name: string;
  read(scope: Page | Selector): string | string[] | null;
}

const XPATH = 'xpath:';

/** Reads `name=CSS`, `name[]=CSS` or either with `xpath:…`. A bad query throws here, not on the first page. */
export function readField(text: string): Field {
  const [, name, brackets, query] = /^\s*([^=[\]]*[^=[\]\s])\s*(\[\])?\s*=\s*(\S.*)$/s.exec(text) ?? [];
  if (name === undefined || query === undefined) throw new Error(`"${text}" is not name=CSS, such as title=h1.`);
  if (name === '__proto__') throw new Error('a field cannot be named __proto__.');
  if (/^\(?\.?\//.test(query)) throw new Error(`"${query}" looks like XPath. Write ${name}=${XPATH}${query}`);

  const path = query.startsWith(XPATH) ? query.slice(XPATH.length) : undefined;
  const select = (scope: Page | Selector): SelectorList => (path === undefined ? scope.css(query) : scope.xpath(path));
  select(selector(''));
  if (brackets !== undefined) return { name, read: (scope) => select(scope).map(valueOf) };
  return {
    name,
    read(scope) {
      const first = select(scope)[0];
      return first === undefined ? null : valueOf(first);
    },
  };
}

function valueOf(match: Selector): string {
  return match.isElement ? match.text() : match.get();
}
