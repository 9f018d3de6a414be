import { selectCss } from './css/select.js';
import type { Document } from './document.js';
import { onFirstUse } from './libraries.js';
import { readableMarkup } from './markdown-source.js';
import { escapeMarkdown, toMarkdown } from './markdown-writer.js';
import { readableText } from './readable-text.js';

const readability = onFirstUse<typeof import('@mozilla/readability')>('@mozilla/readability');
/** The small DOM that Firefox runs Readability on. It reads only well-formed markup. */
const smallDom = onFirstUse<new () => { parse(markup: string, url: string): never }>(
  '@mozilla/readability/JSDOMParser.js',
);

/** Readability takes a shorter text for a failure, and widens its search. Its own 500 is a long text in Chinese. */
const SHORTEST_ARTICLE = 140;
/** A text up to this long may be only the preface or the footer of a list of links. */
const LONGEST_PREFACE = 500;

/**
 * A page's main text as Markdown, under its title: headings, lists, tables, code, and links and images with absolute
 * URLs, but no navigation. Mozilla's Readability finds the text and turndown writes it; neither uses the network.
 * The result holds no HTML. Throws a PageError for a page of over 100,000 elements.
 */
export function markdownOf(document: Document): string {
  if (document.isXml) return escapeMarkdown(readableText(document, 0));
  const page = new (smallDom())().parse(readableMarkup(document), document.url);
  const options = { charThreshold: SHORTEST_ARTICLE, keepClasses: true, disableJSONLD: true };
  const article = new (readability().Readability)(page, options).parse();
  const title = escapeMarkdown(titleOf(document, article?.title ?? ''));
  const listing = listingOf(document, article?.textContent?.replaceAll(/\s+/g, ' ').trim().length ?? 0);
  const content = listing === undefined ? (article?.content ?? '') : readableMarkup(document, listing);
  // Readability turns an <h1> into an <h2>, and does not always notice that it is the title.
  const heading = `\n${listing === undefined ? '##' : '#'} ${title}\n\n`;
  const text = `\n${toMarkdown(content)}\n\n`.replace(heading, '\n').trim();
  return (title === '' ? text : `# ${title}\n\n${text}`).trim();
}

/**
 * The main part of an index or a table of contents. Readability takes its links for navigation, and gives whatever
 * prose it finds beside them.
 */
function listingOf(document: Document, articleLength: number): number | undefined {
  if (articleLength > LONGEST_PREFACE) return undefined;
  const [contents] = selectCss(document, 0, '.toc');
  const main = selectCss(document, 0, 'main, [role=main]')[0]?.node ?? (contents && document.parent(contents.node));
  if (main === undefined) return undefined;
  const { length } = readableText(document, main);
  let linked = 0;
  for (let node = main; node < document.end(main); node++) {
    if (document.name(node) !== 'a') continue;
    linked += readableText(document, node).length;
    node = document.end(node) - 1;
  }
  return length > articleLength * 2 && linked * 5 > length ? main : undefined;
}

/** A heading that `<title>` repeats is the title without the site's name, unless it is the site's name. */
function titleOf(document: Document, readabilityTitle: string): string {
  const textsOf = (query: string): string[] =>
    selectCss(document, 0, query)
      .slice(0, 20)
      .map(({ node }) => readableText(document, node).replace(/ ?[¶#]$/, ''));
  const [title = ''] = textsOf('head > title');
  const headings = textsOf('h1').filter(Boolean);
  const repeated = headings.find((heading) => title.startsWith(heading) && heading.length * 4 > title.length);
  return textsOf('article h1, main h1').find(Boolean) ?? repeated ?? (readabilityTitle || title || headings[0]) ?? '';
}
