import { describe, expect, test } from 'vitest';
import { fetchPage } from 'crawlpipe';
import { crawled, inOrder, numbers, titles } from '../support/crawling.js';
import { after, inTurn, page, send, serve } from '../support/site.js';
import { browsersOf, hasBrowser, scripted, shown, WAIT } from './browser.js';
import { open } from './support.js';

const ANALYTICS = '<script>window.visits = 1</script>';
const json = (value: unknown) => send(200, { 'content-type': 'application/json' }, JSON.stringify(value));

test.each([
  [true, '<div id=root></div><noscript>You need to enable JavaScript.</noscript><script src=/a.js></script>'],
  [true, '<nav><a href=/>Home</a></nav><h1>Shop</h1><div id=app>加载中...</div><script type=module></script>'],
  [true, '<app-root>Loading…</app-root><SCRIPT></SCRIPT>'],
  [true, '<title>a</title><script>document.write("drawn")</script>'],
  [false, `<div id=root><h1>灯具</h1></div>${ANALYTICS}`],
  [false, `<div id=content><img src=/a.png></div>${ANALYTICS}`],
  [false, '<div id=root></div><script type=application/ld+json>{}</script>'],
])('a hint of --render is %s for %s', async (isHinted, html) => {
  const web = open((await serve({ '*': html })).origin);
  await Promise.all([web.fetch('/a'), web.fetch('/b')]);
  expect(web.warnings).toEqual(isHinted ? [expect.stringContaining('--render')] : []);
});

describe.runIf(hasBrowser())('in Chromium', () => {
  test("shadow roots and the site's own frames are part of the page, as a reader sees them", async () => {
    const stranger = await serve({ '*': '<h2>advert</h2>' }, '127.0.0.2');
    const sibling = await serve({
      '/in/frame': '<h2>framed</h2><a href=next></a><iframe srcdoc="<h2>deep</h2>"></iframe>',
    });
    const site = await serve({
      '/': scripted(
        `const fill = (host, html) => Object.assign(host.attachShadow({ mode: 'open' }), { innerHTML: html });
        const card = fill(document.querySelector('x-card'), '<h2>a &lt; b</h2><slot name=n></slot><x-in></x-in><slot><h2>spare</h2></slot>');
        fill(card.querySelector('x-in'), '<h2>inner</h2><a href=/rug></a>');
        document.querySelector('p').append(Object.assign(document.createElement('div'), { textContent: 'nested' }));`,
        `<x-card title='"'><h2 slot=n>slotted</h2></x-card><p class=d></p>
        <iframe src="${sibling.url('/in/frame')}"></iframe><iframe src="${stranger.url()}"></iframe>`,
      ),
      '/set': '<frameset cols="*,*"><frame src=/left><frame src=/left></frameset>',
      '/left': '<h2>side</h2>',
    });
    const options = { render: true, allowPrivate: true };
    const [home, set] = await Promise.all([fetchPage(site.url(), options), fetchPage(site.url('/set'), options)]);
    expect(home.css('h2::text').getAll()).toEqual(['a < b', 'slotted', 'inner', 'spare', 'framed', 'deep']);
    expect(home.urls('a')).toEqual([site.url('/rug'), sibling.url('/in/next')]);
    expect([home.text('p.d'), home.css('x-card').attr('title')]).toEqual(['nested', '"']);
    expect(home.markdown()).toContain('nested');
    expect(set.css('h2::text').getAll()).toEqual(['side', 'side']);
  });

  test('what loads on scrolling is read, up to the limit', async () => {
    const rows = '<style>h1 { height: 900px }</style>';
    const more = (last: number) => `let n = 0, isBusy; show(n);
      const more = () => n < ${last} && !isBusy && (isBusy = get('/row').then(() => (show(++n), (isBusy = false))));`;
    const onScroll = `onscroll = () => scrollY + innerHeight > document.body.scrollHeight - 50 && more()`;
    const site = await serve({
      '/row': after(20, 'row'),
      '/list': scripted(`${more(3)} ${onScroll}`, rows),
      '/endless': scripted(`${more(Infinity)} ${onScroll}`, rows),
      '/pane': scripted(
        `new IntersectionObserver(([{ isIntersecting }]) => isIntersecting && show('seen')).observe(middle)`,
        '<div style="height:300px;overflow:auto"><p style="height:900px"><p id=middle>.<p style="height:900px"></div>',
      ),
    });
    const web = open(site.origin, { render: true });
    const pages = await Promise.all([
      web.text('/list'),
      web.text('/endless', { render: { scrolls: 2 } }),
      web.text('/pane'),
    ]);
    expect(pages.map((html) => [...new Set(shown(html))])).toEqual([numbers(4), numbers(3), ['seen']]);
    expect([web.counts['render/scroll-limit'], web.warnings]).toEqual([1, [expect.stringContaining('/endless')]]);
  });

  test('the JSON that a page fetched is there to read', async () => {
    const site = await serve({
      '/': scripted(
        `window.take = () => {}; get('/api/lamps', { method: 'POST' }).then(() => get('/text')).then(() => get('/gbk')).then(show)`,
        '<script>take = () => {}</script><script src=/jsonp></script>',
      ),
      '/jsonp': send(200, { 'content-type': 'text/javascript' }, 'take({"a":")"});'),
      '/api/lamps': json([{ price: 5 }]),
      '/text': '{ no JSON',
      '/gbk': send(200, { 'content-type': 'text/plain; charset=gbk' }, Buffer.from('["\xd6\xd0"]', 'latin1')),
    });
    const shop = await fetchPage(site.url(), WAIT);
    expect(shop.fetchedJson().map(({ data }) => data)).toEqual([{ a: ')' }, [{ price: 5 }], ['中']]);
    const lamps = [{ url: site.url('/api/lamps'), method: 'POST', status: 200, data: [{ price: 5 }] }];
    expect([shop.fetchedJson('/api/'), shop.fetchedJson(/lamps$/g)]).toEqual([lamps, lamps]);
  });

  test('a page whose own API fails is tried again, and in the end kept with a warning', async () => {
    const tracker = await serve({ '*': send(503) }, '127.0.0.2');
    const app = (api: string) =>
      scripted(
        `fetch('${api}', { method: 'POST' }).then(({ ok }) => show(ok ? 'drawn' : 'Loading'), () => show('alone'))`,
      );
    const site = await serve({
      '/blip': app('/api/blip'),
      '/down': app('/api/down'),
      '/tracked': app(tracker.url()),
      '/api/blip': inTurn(send(503), 'data'),
      '/api/down': send(503),
    });
    const web = open(site.origin, { ...WAIT, retries: 1, allowPrivate: true });
    const pages = await Promise.all(['/blip', '/down', '/tracked'].map((url) => web.download(url)));
    expect(pages.flatMap(({ body }) => shown(body.toString()))).toEqual(['drawn', 'Loading', 'alone']);
    expect([site.hits('/down').length, site.hits('/tracked').length, web.counts['render/incomplete']]).toEqual([
      2, 1, 1,
    ]);
    expect(web.warnings).toEqual([expect.stringMatching(/\/down is kept without.*\/api\/down.*503/)]);
  });

  test('a page that is still empty waits longer for its slow API', async () => {
    const site = await serve({ '/': scripted(`get('/api').then(show)`, 'Loading'), '/api': after(4200, 'drawn') });
    expect(shown(await open(site.origin, { render: true, timeoutMs: 10_500 }).text())).toEqual(['drawn']);
  });

  test('a crash is told by the state of the browser, and not by the words of an error', async () => {
    const actions = {
      kill() {
        process.kill(browsersOf(process.pid)[0], 'SIGKILL');
        throw new Error('write EPIPE');
      },
      complain: () => Promise.reject(new Error('the shop has been closed')),
    };
    const web = open((await serve({ '/': '<h1>a</h1>' })).origin, { browser: { actions } });
    const failure = (action: string) => web.failure('/', { render: { waitFor: 'h1', action } });
    expect(await failure('kill')).toMatchObject({ code: 'browser-crash', retryInMs: expect.any(Number) });
    expect(await failure('complain')).toMatchObject({ code: 'render', retryInMs: undefined });
  });

  test('auto renders the shells, and of the pages in doubt only a sample', async () => {
    const draw = (title: string) => `<script>document.title = app.textContent = '${title}'</script>`;
    const site = await serve({
      '/': page('home', ...numbers(30).map((number) => `/item/${number}`), '/wordy', '/app#/route'),
      '/wordy': `<div>${'A long menu. '.repeat(30)}</div><div id=app></div>${draw('wordy')}`,
      '/app': `<title>app</title>${'Words. '.repeat(50)}<script>document.title = location.hash</script>`,
      '*'({ url }) {
        const number = url.slice('/item/'.length);
        return number % 10 === 9 ? `<div id=app></div>${draw(number)}` : `${page(number)}<h1>Item</h1>${ANALYTICS}`;
      },
    });
    const { titles: found, stats } = await crawled(titles(site.url()), { render: 'auto' });
    expect(inOrder(found)).toEqual(inOrder([...numbers(30), 'home', 'wordy', '#/route']));
    expect([stats.counts['render/pages'], stats.counts['render/not-needed']]).toEqual([7, 26]);
  });

  test('routes in a sitemap are pages', async () => {
    const site = await serve({
      '/': '<script>document.title = location.hash</script>',
      '/map.txt': () => send(200, {}, `${site.url('/#/a')}\n${site.url('/#/b')}`),
    });
    const { titles: found } = await crawled(titles([], { sitemapUrls: [site.url('/map.txt')] }), { render: true });
    expect(inOrder(found)).toEqual(['#/a', '#/b']);
  });
});
