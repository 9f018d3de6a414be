import type { Document } from '../../document/document.js';
import { readableText } from '../../document/readable-text.js';
import { checkOptions, is } from '../../model/options.js';
import { remembered } from '../../values/locale.js';
import { withFigures } from '../main-text/figures.js';
import { mainTextOf } from '../main-text/select.js';
import { escapeLineStarts, escapeText } from '../markdown/escape.js';
import { shownUrl } from '../markdown/urls.js';
import { writeMarkdown } from '../markdown/write.js';
import { outlineOf } from '../text/outline.js';
import { plainTextOf } from '../text/plain.js';
import { authorsOf } from './authors.js';
import { bylinesOf } from './bylines.js';
import { datesOf } from './dates.js';
import { type Declared, declaredOf, plain, valuesOf } from './declared.js';
import { titleOf } from './title.js';

/**
 * What `page.article()` gives. A value that the page does not have is left out.
 *
 * @example
 * const { title, authors, published, text } = page.article();
 */
export interface Article {
  /** Without the site's name. */
  title?: string;
  authors: string[];
  /** ISO 8601, as exact as the page is: `2024-05-01`, `2024-05-01T09:30` or `2024-05-01T09:30:00+08:00`. */
  published?: string;
  modified?: string;
  siteName?: string;
  /** The tag that the page declares, such as `zh-CN`. */
  language?: string;
  /** The absolute URL of the picture that the page names as its own. */
  image?: string;
  /** The main text, plain and without the title. */
  text: string;
  /** The title and the main text, as `page.markdown()` gives them. */
  markdown: string;
}

/** The options of `page.markdown()`. */
export interface MarkdownOptions {
  /** Gives the whole body, with its menus and hidden parts. */
  whole?: boolean | undefined;
}

export function markdownOf(document: Document, options: MarkdownOptions = {}): string {
  checkOptions('markdown()', options, { whole: is.boolean });
  if (document.isXml) return escapeLineStarts(escapeText(readableText(document, 0)));
  if (!options.whole) return read(document).markdown;
  return writeMarkdown(document, outlineOf(document, true).blocks);
}

export function articleOf(document: Document): Article {
  if (document.isXml) return { authors: [], text: readableText(document, 0), markdown: markdownOf(document) };
  const { declared, title, main, markdown } = read(document);
  const { meta, works, siteName } = declared;
  const [language, bylines] = [languageOf(document, declared), bylinesOf(main)];
  const image = meta('og:image') ?? valuesOf(declared, works[0]?.image, 'url')[0] ?? meta('twitter:image');
  const article = {
    title,
    authors: authorsOf(declared, main, bylines),
    ...datesOf(declared, main, bylines, language),
    siteName,
    language,
    image: shownUrl(document, image),
    text: plainTextOf(
      document,
      main.layout.blocks.filter((_, index) => main.kept[index]),
    ),
    markdown,
  };
  return Object.fromEntries(Object.entries(article).filter(([, value]) => value !== undefined)) as unknown as Article;
}

function read(document: Document) {
  const outline = outlineOf(document, false);
  const declared = declaredOf(document);
  const title = titleOf(outline, declared);
  const main = mainTextOf(outline, declared, outline.blocks[title.index]);
  return {
    declared,
    title: title.text,
    main,
    markdown: writeMarkdown(document, withFigures(outline, main), title.text),
  };
}

const canonical = remembered((tag) => Intl.getCanonicalLocales(tag)[0]);

function languageOf(document: Document, { meta, works }: Declared): string | undefined {
  const html = ['lang', 'xml:lang'].map((name) => document.attribute(document.root, name));
  for (const stated of [...html, meta('content-language'), meta('og:locale'), works[0]?.inLanguage]) {
    const tag = /^[a-z]{2,3}(?:-[a-z]{4})?(?:-(?:[a-z]{2}|\d{3}))?\b/i.exec(plain(stated)?.replaceAll('_', '-') ?? '');
    if (tag !== null) return canonical(tag[0]);
  }
  return undefined;
}
