import fc from 'fast-check';
import { expect, test } from 'vitest';
import { resolveUrl } from '#src/url/resolve';

test('agrees with the URL parser, fast path or not', () => {
  const unit = fc.constantFrom(..."a b.html / / . .. %2e ? # : = & ~ + ; , \\ ' | é http: @".split(' '), ' ', '\n');
  const base = fc.constantFrom(
    'http://h/',
    'https://u:p@h:8/a/b?c/d#e/f',
    'http://h/a/#x/?y',
    'http://h',
    'about:blank',
  );
  fc.assert(
    fc.property(fc.string({ unit, maxLength: 6 }), base, (href, from) => {
      expect(resolveUrl(href, from)).toBe(URL.parse(href, from)?.href);
    }),
    { seed: 1, numRuns: 20_000 },
  );
});

test.each([
  ['/中?q=中#中', 'gbk', 'http://h/%E4%B8%AD?q=%D6%D0#%E4%B8%AD'],
  [' ?q=é\n&r=%41 x ', 'windows-1252', 'http://h/?q=%E9&r=%41%20x'],
  ['?q=中', 'windows-1252', 'http://h/?q=%26%2320013%3B'],
  ['?q=中', 'utf-16le', 'http://h/?q=%E4%B8%AD'],
  ['#中?中', 'gbk', 'http://h/#%E4%B8%AD?%E4%B8%AD'],
  ['mailto:a?subject=中', 'gbk', 'mailto:a?subject=%E4%B8%AD'],
  ['//例え.jp', 'shift_jis', 'http://xn--r8jz45g.jp/'],
])('%j on a %s page', (href, encoding, url) => {
  expect(resolveUrl(href, 'http://h/', encoding)).toBe(url);
});
