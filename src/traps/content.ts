// What a page shows, in a form in which two pages can be compared.
import type { Document } from '../document/document.js';
import { typeSet } from '../document/tree/names.js';

const isScript = typeSet('script');
const isStyle = typeSet('style');
const WORD = /\p{L}+|\d+/gu;
/** What changes from one view to the next: the server's clock, and how long it took. */
const NOISE = /\d\d?:\d\d:\d\d(?:[.,]\d+)?|(?<!\d)\d+[.,]\d+ ?(?:m?s|sec(?:ond)?s?|毫?秒)(?![a-z])|(?<!\d)\d+ ?ms\b/g;
const NONCE = /\b(?=[a-z]*\d)[a-z\d]{10,}\b/gi;
const HOLDS_DATA = /^(?:data-.*|content|value|alt|title|datetime)$/;
const TOKEN_FIELD = /csrf|xsrf|token|nonce|^__/i;
const TOKEN_PARAMETER = /(?<=[?&;](?:\w{0,12}(?:sess\w{0,8}|token|nonce|csrf)|sid|rand|rnd|ts|[_rt])=)[^&;?#]{8,}/gi;
const DOWNLOAD = /\.(?:pdf|docx?|xlsx?|csv|txt|zip|gz|jpe?g|png|gif|webp|mp[34])(?:$|[?#])/i;

/** Two pages that differ in any of this are not the same, so it holds all that a spider may be after. */
export interface Content {
  /** In lower case, with the data in scripts. */
  readonly text: string;
  /** The addresses of images and other files: the pages of a comic differ in nothing else. */
  readonly files: string;
  /** Most callers need none of it. */
  details(this: void): Details;
}

/** What tells the entries of a list or a calendar apart when their text does not. */
export interface Details {
  /** As they are written, but for their tokens. */
  readonly links: readonly string[];
  /** Those of the attributes that hold data, in lower case. */
  readonly values: string;
  /** The text that is in no script, in lower case. */
  readonly shown: string;
}

export function contentIn(document: Document): Content {
  const texts: string[] = [];
  const files: string[] = [];
  for (let node = 1; node < document.size; node++) {
    if (document.isText(node)) {
      const parent = document.type(document.parent(node));
      if (!isStyle(parent))
        texts.push(isScript(parent) ? document.text(node).replaceAll(NONCE, '') : document.text(node));
    } else if (document.isElement(node) && !isScript(document.type(node))) {
      const href = document.attribute(node, 'href');
      const source = document.attribute(node, 'data-src') ?? document.attribute(node, 'src');
      if (source !== undefined || DOWNLOAD.test(href ?? '')) files.push(source ?? href!);
    }
  }
  const text = texts.join(' ').toLowerCase().replaceAll(NOISE, '');
  return { text, files: files.join(' '), details: () => detailsIn(document) };
}

function detailsIn(document: Document): Details {
  const [links, values, shown]: [string[], string[], string[]] = [[], [], []];
  for (let node = 1; node < document.size; node++) {
    if (isScript(document.type(node)) || isStyle(document.type(node))) node = document.end(node) - 1;
    else if (document.isText(node)) shown.push(document.text(node));
    else if (document.isElement(node) && !TOKEN_FIELD.test(document.attribute(node, 'name') ?? '')) {
      for (const attribute of document.attributes(node)) {
        const name = document.attributeName(attribute);
        if (name === 'href') links.push(withoutTokens(document.attributeValue(attribute)));
        else if (HOLDS_DATA.test(name)) values.push(document.attributeValue(attribute));
      }
    }
  }
  const data = values.join(' ').toLowerCase().replaceAll(NONCE, '').replaceAll(NOISE, '');
  return { links, values: data, shown: shown.join(' ').toLowerCase() };
}

/** A URL without the values that are named like a session's id, or like what defeats a cache. */
export function withoutTokens(url: string): string {
  return url.replaceAll(TOKEN_PARAMETER, '');
}

/** Runs of letters and runs of digits. */
export function wordsIn(text: string): string[] {
  return text.match(WORD) ?? [];
}
