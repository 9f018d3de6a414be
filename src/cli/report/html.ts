import { printable } from '../../index.js';

/** Markup that we wrote. Everything else that goes into a page is escaped. */
export class Markup {
  readonly source: string;

  constructor(source: string) {
    this.source = source;
  }
}

export type Content = Markup | string | number | false | undefined | readonly Content[];

/** A template whose values stay text, in elements and in quoted attributes alike. */
export function markup(parts: TemplateStringsArray, ...values: readonly Content[]): Markup {
  return new Markup(parts.reduce((source, part, index) => source + sourceOf(values[index - 1]) + part));
}

function sourceOf(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (content === false || content === undefined) return '';
  if (typeof content === 'object') return content.map(sourceOf).join('');
  return printable(String(content)).replaceAll(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** A link, if `url` is one that is safe to follow; else only its text. */
export function link(url: string | undefined): Content {
  return url !== undefined && /^https?:\/\/[^\s…]+$/.test(url)
    ? markup`<a href="${url}" rel="noreferrer">${url}</a>`
    : url;
}

/** A heading that starts with `#` is that of a column of numbers. */
export function table(headings: readonly string[], rows: readonly (readonly Content[])[]): Markup | undefined {
  if (rows.length === 0) return undefined;
  const kind = (column: number): string => (headings[column]?.startsWith('#') ? 'number' : 'text');
  const head = headings.map((heading, column) => markup`<th class="${kind(column)}">${heading.replace(/^#/, '')}</th>`);
  const body = rows.map(
    (row) => markup`<tr>${row.map((cell, column) => markup`<td class="${kind(column)}">${cell}</td>`)}</tr>`,
  );
  return markup`<div class="scroll"><table><thead><tr>${head}</tr></thead><tbody>${body}</tbody></table></div>`;
}

export function bar(share: number): Markup {
  return markup`<span class="bar"><span style="width:${(share * 100).toFixed(1)}%"></span></span>`;
}
