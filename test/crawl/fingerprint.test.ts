import fc from 'fast-check';
import { expect, test } from 'vitest';
import { canonicalUrl } from '#src/url/fingerprint';
import { hideCredentials } from 'crawlpipe';

const canonical = (url: string) => canonicalUrl(new URL(url, 'http://h/').href);

test.each([
  ['HTTP://H:80/a/../b#top', '/b'],
  ['/%7ea?%41=%d6%d0', '/~a?A=%D6%D0'],
  ['/?b=2&a=1', '/?a=1&b=2'],
])('%s is %s', (one, other) => expect(canonical(one)).toBe(canonical(other)));

test.each([
  ['/?q=%D6%D0', '/?q=%CE%C4'],
  ['/?a=1&a=2', '/?a=2&a=1'],
  ['/a%2Fb', '/a/b'],
  ['/?a=%26', '/?a=&'],
  ['/?a', '/?a='],
  ['/a', '/a/'],
  ['/%2541', '/%41'],
])('%s is not %s', (one, other) => expect(canonical(one)).not.toBe(canonical(other)));

test('canonical form never changes what a server would decode', () => {
  const text = fc.string({
    unit: fc.constantFrom('a', 'B', '%', '4', '1', '%41', '%34', '%25', '%26', '&', '=', '+', '%7e'),
  });
  const meaning = (url: string) => [...new URL(url).searchParams].toSorted(([a], [b]) => (a < b ? -1 : Number(a > b)));
  fc.assert(
    fc.property(text, text, (one, other) => {
      const [a, b] = [`http://h/?${one}`, `http://h/?${other}`];
      expect(meaning(canonicalUrl(a))).toEqual(meaning(a));
      expect(canonicalUrl(canonicalUrl(b))).toBe(canonicalUrl(b));
    }),
    { seed: 1, numRuns: 3000 },
  );
});

test.each([
  ['at mongodb://ann:se@cret@db/x failed', 'at mongodb://db/x failed'],
  ['redis://:a/b#c@db:6379/job', 'redis://db:6379/job'],
  ['http://h:8080/@ann and http://h/?to=a@b', 'http://h:8080/@ann and http://h/?to=a@b'],
])('credentials are hidden in %s', (text, shown) => expect(hideCredentials(text)).toBe(shown));
