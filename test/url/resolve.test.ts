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

test('an absolute URL is passed as it is only where the parser would change nothing', () => {
  const host = fc.string({
    unit: fc.constantFrom('a', 'B', '1', '.', '.com', '-', 'xn--', '0x', ':80', '@'),
    maxLength: 4,
  });
  const rest = fc.string({
    unit: fc.constantFrom('/', 'a', '.', '..', '%2e', '?', "'", ' ', ':', '^', '#', '\\'),
    maxLength: 5,
  });
  fc.assert(
    fc.property(host, rest, (name, path) => {
      for (const href of [`http://${name}${path}`, `https://${name}.org/${path}`]) {
        expect(resolveUrl(href, 'http://h/')).toBe(URL.parse(href, 'http://h/')?.href);
      }
    }),
    { seed: 1, numRuns: 3000 },
  );
});
