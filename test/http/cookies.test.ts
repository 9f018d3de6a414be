import { expect, test } from 'vitest';
import { CookieJars } from '#src/http/cookie-jars';
import { JobMetadata } from '#src/model/job-metadata';
import { send, serve } from '../support/site.js';
import { open } from './support.js';

test.each([
  ['a=1; Path=/my%20app', 'http://shop.test/', 'http://shop.test/my%20app/x', 'a=1'],
  ['a=1; Path=/my app', 'http://shop.test/', 'http://shop.test/my%20app/x', 'a=1'],
  ['a=1; Path=/caf\xc3\xa9', 'http://shop.test/', 'http://shop.test/caf%C3%A9/%E9', 'a=1'],
  ['a=1', 'http://shop.test/%D6%D0/set', 'http://shop.test/%D6%D0/x', 'a=1'],
  ['a=1; Path=/a/b', 'http://shop.test/', 'http://shop.test/a%2Fb', ''],
  [' a = x\ty ', 'http://shop.test/', 'http://shop.test/', 'a=x\ty'],
  ['a=x\x01y', 'http://shop.test/', 'http://shop.test/', ''],
  ['nameless', 'http://shop.test/', 'http://shop.test/', 'nameless'],
  ['a=1; Domain=intranet', 'http://intranet/', 'http://intranet/', 'a=1'],
  ['a=1; Domain=co.uk', 'http://co.uk/', 'http://shop.co.uk/', ''],
  ['a=1; Domain=shop.test', 'http://shop.test/', 'http://www.shop.test/', 'a=1'],
  ['a=1', 'http://example.com.:81/', 'http://example.com./', 'a=1'],
])('%j from %s, asked for at %s', (line, from, to, header) => {
  const jars = new CookieJars(new JobMetadata());
  jars.set('', line, from);
  expect(jars.header('', to)).toBe(header);
});

test('a value that ends in the byte A0 goes back whole', async () => {
  const cookie = Buffer.from('word=voilà').toString('latin1');
  const site = await serve({ '/': send(200, { 'set-cookie': cookie }, Buffer.alloc(0)) });
  const web = open(site.origin, { headers: { cookie: 'own=1' } });
  await web.fetch();
  await web.fetch('/next');
  expect(site.hits('/next')[0]!.headers.cookie).toBe(`${cookie}; own=1`);
});
