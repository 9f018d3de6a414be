import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import dgram from 'node:dgram';
import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { crawl, defineSpider, request } from 'crawlpipe';
import { startNode } from '../support/command.js';
import { crawled, titles } from '../support/crawling.js';
import { scratch } from '../support/scratch.js';
import { after, inTurn, redirect, send, serve } from '../support/site.js';
import { browsersOf, hasBrowser, scripted, shown, WAIT } from './browser.js';
import { listen, open, silence } from './support.js';

test('a missing browser is named, with what to do', async () => {
  const web = open((await serve({ '/': 'home' })).origin, { browser: { executablePath: '/no/chrome' } });
  expect(await web.failure('/', { render: true })).toMatchObject({
    code: 'browser-missing',
    message: expect.stringMatching(/\/no\/chrome.*apt install chromium/),
  });
});

test('a crawl that renders every page does not start without a browser', async () => {
  const site = await serve({ '/': 'home' });
  const { error } = await crawled(titles(site.origin), { render: true, browser: { executablePath: '/no/chrome' } });
  expect(error).toMatchObject({ code: 'browser-missing', message: expect.stringContaining('apt install chromium') });
  expect(site.hits('/')).toEqual([]);
});

test('only HTML pages that reach the spider need a browser', async () => {
  const site = await serve({ '/': 'home', '/data': send(200, { 'content-type': 'application/json' }, '{}') });
  const web = open(site.origin, { browser: { executablePath: '/no/chrome' } });
  const render = { render: true };
  expect([await web.text('/data', render), (await web.fetch('/missing', render)).status]).toEqual(['{}', 404]);
  for (const fields of [{ render: false }, { source: 'media' }, { source: 'sitemap' }])
    expect(await web.text('/', fields)).toBe('home');
});

test('without rendering, routes in the fragment are one page', async () => {
  const site = await serve({ '/': '<title>app</title><a href="#/b">b</a>' });
  const { titles: found } = await crawled(
    titles(site.url('/#/a'), { startUrls: [site.url('/#/a'), site.url('/#/c')] }),
  );
  expect([found, site.hits('/').length]).toEqual([['app'], 1]);
});

describe.runIf(hasBrowser())('in Chromium', () => {
  test('each route in the fragment is a page, however it is reached', async () => {
    const links = ['#/', '#top', '#/a', '#!b', '#/a', '#/denied'].map((href) => `<a href="${href}">x</a>`).join('');
    const site = await serve({
      '/': scripted('show(location.hash)', links),
      '/old': redirect('/'),
      '/to': redirect('/#/sent'),
    });
    const spider = defineSpider({
      startUrls: [site.url('/#/start'), site.url('/old#/a'), site.url('/to'), site.url('/gone#/x')],
      rules: [{ deny: /denied/, callback: 'parse' }],
      *parse(page) {
        yield { url: page.url, hash: page.text('h1') };
        yield page.follow('#/followed');
      },
    });
    const { items, failures } = await crawled(spider, WAIT);
    expect(failures.map(({ url }) => url)).toEqual([site.url('/gone#/x')]);
    const hashes = ['', '#!b', '#/a', '#/followed', '#/sent', '#/start'];
    expect(items.toSorted((a, b) => (a.url < b.url ? -1 : 1))).toEqual(
      hashes.map((hash) => ({ url: site.url(`/${hash}`), hash })),
    );
  });

  test('a page is read once it has settled, and its own requests keep the rules', async () => {
    const site = await serve({
      '/robots.txt': 'User-agent: *\nDisallow: /secret',
      '/start': redirect('/'),
      '/': scripted(
        `get('/old').then(show).then(() => get('/secret')).then(show)
          .then(() => get('/echo', { method: 'POST', body: 'é' })).then(() => setTimeout(show, 900, '晚'));`,
        '<img src="/a.png"><video src="/a.mp4"></video>',
      ),
      '/old': redirect('/data'),
      '/data': inTurn(send(503), after(100, 'drawn')),
      '/gbk': send(200, { 'content-type': 'text/html' }, Buffer.from('<meta charset=gbk><h1>\xd6\xd0</h1>', 'latin1')),
      '/utf8': send(200, { 'content-type': 'text/html' }, '<h1>中</h1>'),
      '/moves': scripted(`location.replace('/moved')`),
      '/moved': redirect('/utf8'),
      '/leaves': scripted(`show('stayed'); location.href = 'http://127.0.0.2:9/'`),
    });
    const web = open(site.origin, { render: true, userAgent: 'mybot/1' });
    const [home, gbk, moves, leaves] = await Promise.all(
      ['/start', '/gbk', '/moves', '/leaves'].map((url) => web.fetch(url, { source: 'rule' })),
    );
    expect(shown(home.body.toString())).toEqual(['drawn', 'refused', '晚']);
    expect(home).toMatchObject({ url: site.url(), encoding: 'utf-8', redirects: [site.url('/start')] });
    expect([gbk, moves, leaves].flatMap(({ body }) => shown(body.toString()))).toEqual(['中', '中', 'stayed']);
    expect([moves.url, leaves.url]).toEqual([site.url('/utf8'), site.url('/leaves')]);
    expect(site.hits('/')).toHaveLength(1);
    expect(site.hits('/echo')[0].body.toString()).toBe('é');
    expect(site.targets().filter((target) => /secret|\/a\./.test(target))).toEqual([]);
    expect(new Set(site.log.map((hit) => hit.headers['user-agent']))).toEqual(new Set(['mybot/1']));
    expect(web.warnings.join()).toContain('robots.txt forbids');
  });

  test('a page outlasts its fallback images, late writes, and moves to nowhere', async () => {
    const pages = {
      '/image': scripted(
        `onload = () => show(document.images[0].getAttribute('src'))`,
        `<img src="/real.png" onerror="this.src = '/fallback.png'">`,
      ),
      '/write': scripted(`onload = () => setTimeout(() => document.write('<h1>written</h1>'))`),
      '/interval': scripted(`const id = setInterval(() => (clearInterval(id), show('tick')), 1200)`),
      '/blank': scripted(`show('kept'); location = 'about:blank'`),
      '/back': scripted(`show('kept'); history.back()`),
    };
    const site = await serve(pages);
    const web = open(site.origin, { render: true });
    const texts = await Promise.all(Object.keys(pages).map(async (url) => shown(await web.text(url))[0]));
    expect(texts).toEqual(['/real.png', 'written', 'tick', 'kept', 'kept']);
    expect(site.targets().filter((target) => target.endsWith('.png'))).toEqual([]);
  });

  test("another host's script that never comes does not cost the page", async () => {
    const cdn = await serve({ '/lib.js': silence });
    const site = await serve({ '/': `<script src="${cdn.url('/lib.js')}"></script>${scripted(`show('drawn')`)}` });
    const web = open(site.origin, { ...WAIT, timeoutMs: 9000 });
    expect(shown(await web.text())).toEqual(['drawn']);
    expect(web.warnings.join()).toContain('/lib.js took more than 3000 ms');
  });

  test('text, links and forms mean what they did in the browser', async () => {
    const html = (body: string | Buffer) => send(200, { 'content-type': 'text/html' }, body);
    const site = await serve({
      '/pushed': scripted(`history.pushState(0, '', '/app/list/'); show('a')`, '<a href=next></a><form></form>'),
      '/gbk': html(Buffer.from('<meta charset=gbk><h1>b</h1><a href="/?q=\xd6\xd0"></a><form></form>', 'latin1')),
      '/utf8': html('<script charset=utf-8></script><h1>café</h1><a href=/></a><form></form>'),
    });
    const spider = defineSpider({
      name: 'addresses',
      startUrls: ['/pushed', '/gbk', '/utf8'].map((path) => site.url(path)),
      *parse(page) {
        const query = new URL(page.submit('form', { q: '中' }).url).search;
        yield { line: `${page.text('h1')} ${page.urls('a')[0].replace(site.origin, '')} ${query}` };
      },
    });
    const items = await crawl(spider, WAIT).toArray();
    expect(new Set(items.map(({ line }) => line))).toEqual(
      new Set(['a /app/list/next ?q=%E4%B8%AD', 'b /?q=%D6%D0 ?q=%D6%D0', 'café / ?q=%E4%B8%AD']),
    );
  });

  test('selectors, actions, cookies and the pool of tabs', async () => {
    const site = await serve({
      '/login': send(200, { 'set-cookie': ['session=1; HttpOnly', 'old=1'] }),
      '/': scripted(
        `document.cookie = 'old=; max-age=0'; document.cookie = 'script=2'; get('/api').then(show); get('/poll')`,
      ),
      '/api': (request) => send(200, { 'set-cookie': 'api=3' }, request.headers.cookie),
      '/poll': silence,
      '/button': scripted(`show('first')`, `<button onclick="get('/more').then(show)">more</button>`),
      '/more': after(100, 'second'),
    });
    let [tabs, mostTabs] = [0, 0];
    const actions = {
      async more(tab) {
        mostTabs = Math.max(mostTabs, ++tabs);
        await tab.click('button');
        tabs--;
      },
      broken: () => Promise.reject(new Error('no such button')),
    };
    const web = open(site.origin, { perHost: 2, headers: { cookie: 'given=0' }, browser: { tabs: 1, actions } });
    await web.fetch('/login');
    expect(
      shown(await web.text('/', WAIT))[0]
        .split('; ')
        .toSorted(),
    ).toEqual(['given=0', 'script=2', 'session=1']);
    expect((await web.text('/api')).split('; ').toSorted()).toEqual(['api=3', 'given=0', 'script=2', 'session=1']);

    const act = (action: string) => ({ render: { waitFor: 'h1', action } });
    const pages = await Promise.all([1, 2].map(() => web.text('/button', act('more'))));
    expect([pages.flatMap(shown).join(), mostTabs]).toEqual(['first,second,first,second', 1]);
    // With the long poll still holding a slot, these two could not overlap.
    site.mostAtOnce = 0;
    await Promise.all([web.fetch('/more'), web.fetch('/more')]);
    expect(site.mostAtOnce).toBe(2);
    expect((await web.failure('/button', act('mroe'))).message).toContain('Did you mean "more"?');
    expect((await web.failure('/button', act('broken'))).message).toMatch(/action "broken".*no such button/);
  });

  test('nothing that a page does reaches a private address that was not named', async () => {
    let contacts = 0;
    const port = await listen(
      net.createServer(() => contacts++),
      '127.0.0.2',
    );
    const udp = dgram.createSocket('udp4', () => contacts++).bind(0, '127.0.0.2');
    await once(udp, 'listening');
    onTestFinished(() => void udp.close());
    const other = `127.0.0.2:${port}`;
    const script = (text: string) => send(200, { 'content-type': 'text/javascript' }, text);
    const site = await serve({
      '/away': redirect(`http://${other}/`),
      '/worker.js': script(`fetch('http://${other}/'); new WebSocket('ws://${other}/')`),
      '/': scripted(
        `Promise.all([get('http://${other}/'), get('/away')]).then(show);
        new WebSocket('ws://${other}/'); new Worker('/worker.js'); new SharedWorker('/worker.js');
        navigator.serviceWorker.register('/worker.js'); navigator.sendBeacon('http://${other}/'); open('http://${other}/');
        const peer = new RTCPeerConnection({ iceServers: [{ urls: 'stun:127.0.0.2:${udp.address().port}' },
          { urls: 'turn:${other}?transport=tcp', username: 'a', credential: 'b' }] });
        peer.createDataChannel(''); peer.setLocalDescription(); setTimeout(() => {}, 800);`,
        `<link rel=preconnect href="http://${other}"><link rel=prefetch href="http://${other}/"><iframe src="http://${other}/"></iframe>
        <script type=speculationrules>{"prefetch":[{"urls":["http://${other}/"]}],"prerender":[{"urls":["/away"]}]}</script>`,
      ),
    });
    expect(shown(await open(site.origin, { render: true }).text())).toEqual(['refused,refused']);
    expect(contacts).toBe(0);
  });

  test("WebSockets work, and a stranger's page can neither read nor use the user's login", async () => {
    const sockets = http.createServer().on('upgrade', ({ headers }, socket) => {
      const accept = createHash('sha1').update(`${headers['sec-websocket-key']}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`);
      socket.write(`HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n`);
      socket.write(`Sec-WebSocket-Accept: ${accept.digest('base64')}\r\n\r\n`);
      socket.once('data', () => socket.write('\x81\x04live', 'latin1'));
    });
    const site = await serve({
      '/': scripted(`const socket = new WebSocket('ws://127.0.0.1:${await listen(sockets)}/');
        socket.onopen = () => socket.send('hello'); socket.onmessage = ({ data }) => show(data);`),
      '/account': 'private',
    });
    const stranger = await serve({ '/': scripted(`get('${site.url('/account')}').then(show)`) }, '127.0.0.2');
    const web = open(site.origin, { ...WAIT, allowPrivate: true, headers: { authorization: 'Bearer made-up' } });
    expect([shown(await web.text()), shown(await web.text(stranger.url()))]).toEqual([['live'], ['refused']]);
    expect(site.hits('/account').map((hit) => hit.headers.authorization)).toEqual([undefined]);
  });

  test('a crashed or hung browser is replaced, and none is left', async () => {
    const signal = (name: string) => () => (process.kill(browsersOf(process.pid)[0], name), 'too late');
    const site = await serve({
      '/': scripted(`get('/data').then(show)`),
      '/data': inTurn(signal('SIGKILL'), 'drawn', signal('SIGSTOP'), 'drawn'),
    });
    const web = open(site.origin, { ...WAIT, timeoutMs: 4000, retries: 5 });
    expect([shown((await web.download()).body.toString()), shown((await web.download()).body.toString())]).toEqual([
      ['drawn'],
      ['drawn'],
    ]);
    expect(web.counts['render/restarts']).toBeGreaterThanOrEqual(2);
    await web.downloader.close();
    expect(browsersOf(process.pid)).toEqual([]);
  });

  test('in a crawl, plain pages pass those that wait for the browser', async () => {
    let release: (reply: string) => void;
    const released = new Promise((resolve) => (release = resolve));
    const site = await serve({
      '/app': send(
        200,
        { 'content-type': 'text/html', 'content-security-policy': "script-src 'unsafe-inline'" },
        scripted(`show('drawn')`),
      ),
      '/plain': '<h1>plain</h1>',
    });
    const spider = defineSpider({
      name: 'mixed',
      startUrls: [request(site.url('/app'), { render: { waitFor: 'h1', action: 'hold' } }), site.url('/plain')],
      *parse(page) {
        release('go on');
        yield { text: page.text('h1') };
      },
    });
    const items = await crawl(spider, { perHost: 1, browser: { actions: { hold: () => released } } }).toArray();
    expect(items.map(({ text }) => text).toSorted((a, b) => a.localeCompare(b))).toEqual(['drawn', 'plain']);
  });

  test('a script that never ends costs only its own page', async () => {
    const site = await serve({ '/': scripted('for (;;);') });
    expect(await open(site.origin, { render: true, timeoutMs: 1500 }).failure()).toMatchObject({
      code: 'render-timeout',
      message: expect.stringContaining('1500 ms (timeoutMs)'),
    });
  });

  test('the browser ends with a process that is killed', async () => {
    const module = new URL('../../dist/src/http/render/chromium.js', import.meta.url);
    const script = `const { Chromium } = await import('${module.href}'); await Chromium.start(); console.log('up');`;
    const { child } = startNode(['--input-type=module', '-e', script], { env: { TMPDIR: scratch()() } });
    await once(child.stdout, 'data');
    const [browser] = browsersOf(child.pid!);
    const state = () => spawnSync('ps', ['-o', 'stat=', '-p', String(browser)], { encoding: 'utf8' }).stdout.trim();
    expect(state()).toMatch(/^[^Z]/);
    child.kill('SIGKILL');
    await vi.waitFor(() => expect(state()).toMatch(/^(Z|$)/), 20_000);
  });
});
