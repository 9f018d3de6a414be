import { isVoid, Names } from './tree/names.js';

/** Each branch runs to its end or to the end of the page, or stops at the next `<`, so the search is linear. */
const MARKUP =
  /<!--[^]*?(?:-->|$)|<!\[CDATA\[([^]*?)(?:\]\]>|$)|<(\/?)([a-z][\w:.-]*)(?![\w:.-])(?:[^<>"']|"[^<"]*"|'[^<']*'){0,9999}>/gi;

/**
 * Respells XHTML so that an HTML parser reads what an XML parser would: `<script/>` closes itself, and CDATA is text.
 * The HTML parser still does the reading, since many pages that claim to be XHTML are not well-formed.
 */
export function xhtmlAsHtml(xhtml: string): string {
  const names = new Names();
  let inCode = false;
  return xhtml.replaceAll(MARKUP, (markup, cdata?: string, slash?: string, name?: string) => {
    if (cdata !== undefined) return inCode ? cdata : cdata.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
    if (name === undefined || isVoid(names.add(name.toLowerCase()))) return markup;
    if (/["'\s]\/>$/.test(markup) || markup === `<${name}/>`) return `${markup.slice(0, -2)}></${name}>`;
    if (name === 'script' || name === 'style') inCode = slash === '';
    return markup;
  });
}
