import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { createMultibyteEncoder } from '@exodus/bytes/multi-byte.js';
import { drawCover } from './covers.mjs';
import { apiPage, robots, rss, sitemap } from './feeds.mjs';
import { articlePage, latestPage, listPage, loginPage, membersPage, notePage } from './pages.mjs';
import { PAGE_COUNT, POSTS } from './posts.mjs';
import { shopPage } from './shop.mjs';

const toGbk = createMultibyteEncoder('gbk');

const html = (body, more) => ({ type: 'text/html; charset=utf-8', body, ...more });
const redirect = (location, headers) => html('', { status: 303, headers: { location, ...headers } });
const setCookie = (name, value) => ({ 'set-cookie': `${name}=${value}; Path=/; HttpOnly` });
const cookieOf = (request, name) => new RegExp(`(?:^|; )${name}=([\\w-]+)`).exec(request.headers.cookie ?? '')?.[1];

/** The form's hidden token must match a cookie, so logging in takes both a visit to the form and a cookie jar. */
function loginRoutes() {
  const session = randomUUID();
  return {
    async '/login'(request) {
      const token = cookieOf(request, 'token') ?? randomUUID();
      if (request.method !== 'POST') return html(loginPage(token), { headers: setCookie('token', token) });
      const form = new URLSearchParams(await text(request));
      const isRight = form.get('token') === token && form.get('username') === 'demo' && form.get('password') === 'demo';
      if (isRight) return redirect('/members', setCookie('session', session));
      return html(notePage('Not logged in', 'The name, the password or the token is wrong.'), { status: 403 });
    },
    '/members': (request) => (cookieOf(request, 'session') === session ? html(membersPage()) : redirect('/login')),
  };
}

function shopRoutes() {
  let day = 0;
  return {
    '/shop': () => html(shopPage(day)),
    '/shop/next-day'(request) {
      if (request.method === 'POST') day++;
      return { type: 'text/plain', body: `It is day ${day + 1}.\n` };
    },
  };
}

/** A function for each path, which gives `{ type, body, status?, headers? }`. */
function routesFor(origin) {
  const routes = {
    '/': () => html(listPage(1)),
    '/latest': () => html(latestPage()),
    '/drafts/next': () => html(notePage('A draft', 'Not written yet.')),
    '/admin/': () => html(notePage('Admin', 'robots.txt keeps crawlers out of here.')),
    '/robots.txt': () => ({ type: 'text/plain', body: robots(origin) }),
    '/sitemap.xml': () => ({ type: 'application/xml', body: sitemap(origin) }),
    '/feed.xml': () => ({ type: 'application/rss+xml', body: rss(origin) }),
    '/api/posts': (_request, query) => ({ type: 'application/json', body: apiPage(Number(query.get('page') ?? 1)) }),
    ...loginRoutes(),
    ...shopRoutes(),
  };
  for (let number = 1; number <= PAGE_COUNT; number++) {
    routes[`/page/${number}`] = () => (number === 1 ? redirect('/') : html(listPage(number)));
  }
  for (const post of POSTS) {
    const page = articlePage(post, origin);
    // As on many older sites, only the page's own <meta> says that it is GBK.
    routes[post.path] = () => (post.charset === 'gbk' ? { type: 'text/html', body: toGbk(page) } : html(page));
    routes[post.cover] = () => drawCover(post);
  }
  return new Map(Object.entries(routes));
}

const notFound = () => html(notePage('Not found', 'There is no such page.'), { status: 404 });

/**
 * Serves a small blog on 127.0.0.1, by default on any free port. `url` is its front page, and ends in a slash.
 *
 * @example
 * const demo = await serveDemo();
 * await run([demo.url]);
 * await demo.close();
 */
export async function serveDemo({ port = 0 } = {}) {
  const server = createServer().listen(port, '127.0.0.1');
  await once(server, 'listening');
  const origin = `http://127.0.0.1:${server.address().port}`;
  const routes = routesFor(origin);

  async function answer(request, response) {
    const { pathname, searchParams } = new URL(origin + request.url);
    const route = routes.get(pathname) ?? notFound;
    const { status = 200, type, headers, body } = await route(request, searchParams);
    response.writeHead(status, { 'content-type': type, ...headers }).end(body);
  }
  server.on('request', (request, response) => void answer(request, response).catch(() => response.destroy()));

  async function close() {
    server.close().closeAllConnections();
    await once(server, 'close');
  }
  return { url: `${origin}/`, close };
}
