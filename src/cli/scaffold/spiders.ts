export type Template = 'basic' | 'crawl' | 'sitemap';

/** A string as source code, in the quotes that the templates use. */
function quoted(text: string): string {
  return `'${JSON.stringify(text).slice(1, -1).replaceAll("'", "\\'")}'`;
}

/** The source of a new spider. As written, each gives the URL and title of its pages. */
export function spiderSource(template: Template, name: string, start: URL): string {
  return `import { defineSpider } from 'crawlpipe';

export default defineSpider({
  name: ${quoted(name)},
${BODIES[template](start)}
});
`;
}

const BODIES: Record<Template, (start: URL) => string> = {
  basic: (start) => `  startUrls: [${quoted(start.href)}],

  // Gets the start pages, and every page that is followed without a callback of its own.
  *parse(page) {
    yield { url: page.url, title: page.text('title') };
    yield* page.followAll('a[rel~=next], a.next');
  },`,

  crawl: (start) => `  startUrls: [${quoted(start.href)}],

  // Rules stay on the start hosts, and the first one that matches a link takes it.
  rules: [
    // No callback: these pages are only searched for more links.
    { allow: /\\/page\\/\\d+/ },
    // Narrow this one to the pages that you want, with allow, deny or restrictCss.
    { callback: 'parse', follow: true },
  ],

  // Gets the start pages too. Rules can name other callbacks, which go in callbacks: { … }.
  *parse(page) {
    yield { url: page.url, title: page.text('title') };
  },`,

  sitemap: (start) => `  // A sitemap, a sitemap index, or a robots.txt that names them.
  sitemapUrls: [${quoted(/\.(?:xml|gz|txt)$/.test(start.pathname) ? start.href : new URL('/robots.txt', start).href)}],

  // The first rule that matches a listed URL takes it. Add allow or deny to narrow it.
  sitemap: { rules: [{ callback: 'item' }] },

  callbacks: {
    *item(page) {
      yield { url: page.url, title: page.text('title') };
    },
  },`,
};
