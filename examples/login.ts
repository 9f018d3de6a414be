// Logs in before each start and resume, and then reads a page that needs the cookie.
//   crawlpipe crawl examples/login.ts -a user=demo -a password=demo
import { defineSpider } from 'crawlpipe';

const SITE = 'http://127.0.0.1:8780/';

export default defineSpider({
  name: 'login',
  startUrls: ({ site = SITE }) => [new URL('/members', site)],

  async setup({ fetch, args: { site = SITE, user, password } }) {
    const form = await fetch(new URL('/login', site));
    await fetch(form.submit('#login', { username: user, password }));
  },

  parse: (page) => page.css('.event').map((event) => ({ event: event.text() })),
});
