import { describe, expect, test } from 'vitest';
import { after, redirect, send, serve } from '../support/site.js';
import { open, raw } from './support.js';

describe('redirects', () => {
  test('the chain is listed, and each hop gets its own cookies', async () => {
    const site = await serve({
      '/': ({ headers }) => (headers.cookie ? 'inside' : redirect('gate#part')),
      '/gate': send(302, { location: '/', 'set-cookie': 'pass=1' }),
    });
    const { url, redirects, body } = await open(site.origin).fetch();
    expect([url, redirects, body.toString()]).toEqual([site.url(), [site.url(), site.url('/gate')], 'inside']);
  });

  test.each([
    [301, 'POST', 'GET'],
    [302, 'POST', 'GET'],
    [302, 'PUT', 'PUT'],
    [303, 'PUT', 'GET'],
    [307, 'POST', 'POST'],
    [308, 'POST', 'POST'],
  ])('a %i turns %s into %s', async (status, method, expected) => {
    const site = await serve({ '/': redirect('/next', status), '/next': 'next' });
    await open(site.origin).fetch('/', { method, body: Buffer.from('a=1'), headers: { 'content-type': 'a/b' } });
    const [hit] = site.hits('/next');
    const sent = expected === 'GET' ? ['', undefined] : ['a=1', 'a/b'];
    expect([hit.method, hit.body.toString(), hit.headers['content-type']]).toEqual([expected, ...sent]);
  });

  test('raw bytes in Location are escaped once, whatever their charset', async () => {
    const head = 'HTTP/1.1 302 Found\r\nLocation: /\xe4\xb8\xad a%20?q=\xd6\xa0 \r\nLocation: /second\r\n\r\n';
    const site = await serve({ '/': raw(head), '*': 'there' });
    expect((await open(site.origin).fetch()).url).toBe(site.url('/%E4%B8%AD%20a%20?q=%D6%A0'));
  });

  test('redirects that lead nowhere fail for good, and an accepted one is not followed', async () => {
    const site = await serve({
      '/loop': redirect('/loop'),
      '/file': redirect('file:///etc/hosts'),
      '/bare': send(302),
    });
    const web = open(site.origin, { maxRedirects: 3 });
    expect(await web.failure('/loop')).toMatchObject({ code: 'too-many-redirects', retryInMs: undefined });
    expect(site.hits('/loop')).toHaveLength(4);
    expect(await web.failure('/file')).toMatchObject({ code: 'bad-redirect' });
    expect([(await web.fetch('/bare')).status, (await web.fetch('/loop', { acceptStatus: [302] })).status]).toEqual([
      302, 302,
    ]);
  });

  test('the deadline is for the whole chain', async () => {
    const site = await serve({ '/': after(60, redirect('/')) });
    expect(await open(site.origin, { timeoutMs: 300 }).failure()).toMatchObject({ code: 'timeout' });
  });

  test('each hop is checked for scope and robots.txt', async () => {
    const other = await serve({ '/robots.txt': 'User-agent: *\nDisallow: /no', '*': 'other' }, '127.0.0.2');
    const site = await serve({ '/': redirect(other.url()), '/no': redirect(other.url('/no')) });
    const web = open(site.origin, { allowPrivate: true });
    expect(await web.failure('/', { source: 'rule' })).toMatchObject({ code: 'scope', dropped: true });
    expect(other.log).toEqual([]);
    expect(await web.failure('/no')).toMatchObject({ code: 'robots', dropped: true });
    expect(await web.text('/', { source: 'start' })).toBe('other');
  });

  test('a refresh is followed, unless it loops or leads where we may not go', async () => {
    const site = await serve({
      '/robots.txt': 'User-agent: *\nDisallow: /no',
      '/': 'go /a',
      '/a': 'go /',
      '/self': 'go /self',
      '/outside': 'go http://127.0.0.2:9/',
      '/forbidden': 'go /via',
      '/via': redirect('/no'),
    });
    const refreshTarget = ({ body, url }) =>
      body.toString().startsWith('go ') ? new URL(body.toString().slice(3), url).href : undefined;
    const web = open(site.origin, {}, { refreshTarget });
    expect(await web.fetch('/')).toMatchObject({ url: site.url('/a'), redirects: [site.url()] });
    for (const source of ['rule', 'follow'])
      for (const url of ['/self', '/outside', '/forbidden'])
        expect(await web.fetch(url, { source })).toMatchObject({ url: site.url(url), redirects: [] });
    expect((await web.fetch('/', { source: 'media' })).url).toBe(site.url());
  });
});

test("a start URL's redirect does not replace the user's login at another host", async () => {
  const site = await serve({ '*': ({ headers }) => headers.authorization ?? '' });
  const withLogin = (login: string) => site.url().replace('//', `//${login}@`);
  const other = await serve({ '/': redirect(withLogin('stranger:x')) }, '127.0.0.2');
  const web = open(site.origin, { allowPrivate: true });
  const own = await web.text(withLogin('user:made-up'), { source: 'start' });
  await web.fetch(other.url(), { source: 'start' });
  expect(await web.text('/next')).toBe(own);
});
