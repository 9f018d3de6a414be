// The crawl of the fixtures, for whichever crawlpipe is given. A middleware answers for the site.
export const PAGES = 120;
export const NOTE = '汉'.repeat(3000);

/** While `isTroubled`, /broken fails after its first item, /later has to wait, and the process dies half way. */
export function crawlWith({ defineSpider, PageError, Response }, isTroubled) {
  const answer = async (request) => {
    const { pathname } = new URL(request.url);
    if (isTroubled && pathname === '/later') throw new PageError('busy', 'come back later', { retryInMs: 3000 });
    if (isTroubled && pathname === `/${PAGES / 2}`) {
      await new Promise((resolve) => setTimeout(resolve, 300));
      process.kill(process.pid, 'SIGKILL');
    }
    const headers = { 'content-type': 'text/html', ...(pathname === '/' && { 'set-cookie': 'visit=first' }) };
    const body = `<title>${request.headers.cookie}</title>`;
    return new Response({ request, status: pathname === '/robots.txt' ? 404 : 200, headers, body });
  };
  const spider = defineSpider({
    startUrls: ['http://site.test/'],
    *parse(page) {
      const numbers = Array.from({ length: PAGES }, (_, number) => String(number));
      for (const name of ['broken', 'later', ...numbers]) yield page.follow(`/${name}`, { callback: 'item' });
      yield page.follow('/large', { callback: 'item', data: NOTE, priority: -1 });
    },
    callbacks: {
      *item(page) {
        const name = new URL(page.url).pathname.slice(1);
        if (name === 'broken') yield { name: 'before the fault' };
        if (name === 'broken' && isTroubled) throw new Error('a fault');
        yield { name, cookie: page.text('title'), data: page.data };
      },
    },
  });
  return { spider, options: { middleware: [answer], concurrency: 1, retries: 5 } };
}
