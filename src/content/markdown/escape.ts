/** An underscore between two letters is no emphasis, so names such as `pg_stat` stay readable. */
const MARKUP = /[\\`*[\]]|~(?=~)|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|<(?!\s)|&(?=#?\w{1,32};)/gu;
const MAY_BE_MARKUP = /[\\`*[\]~_<&]/;
/** What would start a heading, a quotation, a list or a table, or underline the line before it. */
const LINE_START = /^(?:(\d{1,9})(?=[.)](?: |$))|(?=#{1,6}(?: |$)|>|[-+](?: |$)|[-=|:][-=|: ]*$))/gm;

/** Crawled text as Markdown that shows that text, and holds no HTML. */
export function escapeText(text: string): string {
  return MAY_BE_MARKUP.test(text) ? text.replaceAll(MARKUP, '\\$&') : text;
}

export function escapeLineStarts(lines: string): string {
  return /^[\d#>+=|:-]/.test(lines) || lines.includes('\n') ? lines.replaceAll(LINE_START, '$1\\') : lines;
}

/** A reader that knows no TeX takes a formula for text, so no tag, link or code may form in it. TeX ignores spaces. */
export function escapeTex(tex: string): string {
  return tex
    .replaceAll(/<(?=[a-z/!?])|\](?=[(:])/gi, '$& ')
    .replaceAll('`', '‘')
    .replaceAll(/(?<!\\)\$/g, '\\$');
}

export function escapeUrl(url: string): string {
  return url.replaceAll(/[\s<>\\`()]/g, (mark) => ('()'.includes(mark) ? `\\${mark}` : encodeURIComponent(mark)));
}

/** More backticks than any run of them in `code`. */
export function fenceFor(code: string, least: number): string {
  return '`'.repeat(code.match(/`+/g)?.reduce((most, ticks) => Math.max(most, ticks.length + 1), least) ?? least);
}
