import { type Page, printable, type Selector } from '../index.js';
import { readConversion, type ValueOptions } from './field-conversions.js';
import { isMarkupQuery, type Query, readQuery, type Scope } from './field-queries.js';

/** One `--field`. */
export interface Field {
  readonly name: string;
  readonly source: Query['source'];
  read(scope: Scope): unknown;
}

/** The fields that the media stores download. */
const MEDIA_FIELDS = ['image_urls', 'file_urls'];

/** Reads `name=QUERY` or `name[]=QUERY`, with a conversion in front of the query or none. A bad one throws here. */
export function readField(text: string, each: Query | undefined, options: ValueOptions): Field {
  const [, name, brackets, definition] = /^\s*([^=[\]]*[^=[\]\s])\s*(\[\])?\s*=\s*(\S.*)$/s.exec(text) ?? [];
  if (name === undefined || definition === undefined) throw new Error(`"${text}" is not name=CSS, such as title=h1.`);
  if (name === '__proto__') throw new Error('a field cannot be named __proto__.');
  const { kind, convert, query: queryText } = readConversion(definition, options);
  if (/^\(?\.?\//.test(queryText))
    throw new Error(
      `"${queryText}" looks like XPath. Write ${name}=${definition.replace(queryText, () => `xpath:${queryText}`)}`,
    );
  const query = readQuery(queryText, each);
  const isList = brackets !== undefined;
  const isAddress = kind === 'url' || MEDIA_FIELDS.includes(name);
  let hasWarned = false;

  function converted(value: unknown, page: Page): unknown {
    if (convert === undefined) return value;
    if (typeof value === 'number' && (kind === 'number' || kind === 'price')) return value;
    const written = typeof value === 'string' ? value.trim() : JSON.stringify(value);
    if (value === null || written === '') return null;
    const result = typeof value === 'object' ? undefined : convert(written, page);
    if (result !== undefined) return result;
    page.count(`unread-${name}`);
    const hint =
      kind === 'url' || options.locale !== undefined ? '' : ' If the site is not in English or Chinese, give --locale.';
    if (!hasWarned)
      page.log.warn(
        printable(
          `--field ${name}: "${written.slice(0, 80)}" on ${page.url} is no clear ${kind}, so it is null.${hint}`,
        ),
      );
    hasWarned = true;
    return null;
  }

  function valuesIn(scope: Scope): readonly unknown[] {
    if (!isMarkupQuery(query)) return isList || convert !== undefined ? query.find(scope).flat() : query.find(scope);
    const matches = query.find(scope);
    const count = isList ? matches.length : Math.min(1, matches.length);
    const values: string[] = [];
    for (let index = 0; index < count; index++) values.push(valueOf(matches[index]!, isAddress, kind));
    return values;
  }

  return {
    name,
    source: query.source,
    read(scope) {
      const values = valuesIn(scope);
      if (!isList) return converted(values[0] ?? null, scope.page);
      return values.filter((value) => !isAddress || value !== '').map((value) => converted(value, scope.page));
    },
  };
}

/** An element gives its text, unless what is wanted of it is in an attribute. */
function valueOf(match: Selector, isAddress: boolean, kind: string | undefined): string {
  if (!match.isElement) return match.get();
  if (isAddress) return match.urls()[0] ?? match.text();
  const exact = kind === 'date' ? match.attr('datetime') : undefined;
  return exact ?? (match.text() || (kind && match.attr('content')) || '');
}
