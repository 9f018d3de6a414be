// What the blog offers to programs.
import { BLOG, escape } from './pages.mjs';
import { PAGE_COUNT, POSTS, postsOnPage } from './posts.mjs';

export const robots = (origin) => `User-agent: *\nDisallow: /admin/\n\nSitemap: ${origin}/sitemap.xml\n`;

export const sitemap = (origin) => `<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
${POSTS.map((post) => `<url><loc>${origin}${post.path}</loc><lastmod>${post.published}</lastmod></url>`).join('\n')}
</urlset>
`;

const rssItem = (post, origin) => `<item>
  <title>${escape(post.title)}</title>
  <link>${origin}${post.path}</link>
  <pubDate>${new Date(post.published).toUTCString()}</pubDate>
  <description>${escape(post.text)}</description>
</item>`;

export const rss = (origin) => `<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0"><channel>
<title>${BLOG}</title>
<link>${origin}/</link>
<description>Notes from a small garden</description>
${POSTS.map((post) => rssItem(post, origin)).join('\n')}
</channel></rss>
`;

export const apiPage = (number) =>
  JSON.stringify({
    page: number,
    pages: PAGE_COUNT,
    next: number < PAGE_COUNT ? `/api/posts?page=${number + 1}` : null,
    posts: postsOnPage(number).map(({ id, title, path, tags, published }) => ({
      id,
      title,
      url: path,
      tags,
      published,
    })),
  });
