import fc from 'fast-check';
import { expect, test } from 'vitest';
import { hrefsOf, linksOf } from '#src/document/links';
import { refreshTarget } from '#src/document/refresh';
import { rootSelector, Selector } from '#src/document/selector';
import { documentOf, responseOf, URL_OF_PAGE } from './pages.js';

const page = (html: string) => documentOf(responseOf(html));

test('hrefs are distinct, decoded and without fragments', () => {
  const document = page(`<a href=a#1></a><a HREF="b?x&amp;y&copy=1"></a><a href=a#2></a><a href=#top></a><a name=n></a>
    <area href="&#99;#d"><template><a href=t></a></template><noscript><a href=n></a></noscript><link href=l>`);
  expect(hrefsOf(document)).toEqual(['a', 'b?x&y&copy=1', '', 'c', 'n']);
  expect(hrefsOf(document, { tags: ['LINK', 'nothing'] })).toEqual(['l']);
});

test('frames and the next and previous pages are links, unless tags or attributes are named', () => {
  const document = page(`<link rel=stylesheet href=style><link rel="prefetch NEXT" href=next><link rel=prev href=prev>
    <link rel=preview href=no><link href=bare><iframe src=inner></iframe><iframe src=about:blank data-src=lazy></iframe>
    <iframe src=shown></iframe><div data-frame=shown></div><a href=a></a><iframe></iframe>`);
  expect(hrefsOf(document)).toEqual(['next', 'prev', 'inner', 'lazy', 'a']);
  expect(hrefsOf(document, { attrs: ['href'] })).toEqual(['a']);
  expect(hrefsOf(page('<frameset><frame src=menu><frameset><frame src=main></frameset>'))).toEqual(['menu', 'main']);
});

test('hrefs lead to the same URLs as links do', () => {
  const href = fc.string({
    unit: fc.constantFrom('a', 'Aa', 'BB', '#', '&', '&#35;', '&#97;', ' ', '?', '/'),
    maxLength: 4,
  });
  fc.assert(
    fc.property(fc.array(href), (hrefs) => {
      const document = page(hrefs.map((each) => `<a href="${each}"></a>`).join(''));
      const urls = hrefsOf(document).flatMap((each) => document.resolve(each) ?? []);
      expect(new Set(urls)).toEqual(new Set(linksOf(document).map(({ url }) => url)));
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test('links are resolved, HTTP only, and found once under nested roots', () => {
  const document = page(`<a href=out>out</a><div><div><a href=" x\n#y" rel="ugc NoFollow"> an <b>x</b></a>
    <a href="http://["></a><a href=mailto:a></a></div><a href=/z></a></div>`);
  const roots = rootSelector(document)
    .css('div')
    .map((div) => Selector.selected(div).node);
  expect(linksOf(document, { roots: roots.toReversed() })).toEqual([
    { url: 'http://site.test/dir/x', text: 'an x', nofollow: true },
    { url: 'http://site.test/z', text: '', nofollow: false },
  ]);
});

test.each([
  ['<!-- <base href=/c/> --><base target=_top><p><base href=../a/><base href=/b/>', 'http://site.test/a/'],
  ['<template><base href=/t/></template>', URL_OF_PAGE],
  ['<base href="http://["><base href=/b/>', URL_OF_PAGE],
  ['<base href="javascript:0">', URL_OF_PAGE],
])('the base of %j', (html, base) => {
  expect(page(html).baseUrl).toBe(base);
});

const refresh = (content: string) => `<meta http-equiv="refresh" content="${content}">`;

test.each([
  [refresh('0;url=next'), 'http://site.test/dir/next'],
  [refresh('1.5 , /next'), 'http://site.test/next'],
  [`<base href=/b/><META CONTENT="0; URL = 'next'junk" HTTP-EQUIV=REFRESH>`, 'http://site.test/b/next'],
  [`<meta charset=gbk>${refresh('0;url=/?q={D6 D0}')}`, 'http://site.test/?q=%D6%D0'],
  [refresh('soon;url=/a') + refresh('0;url=/b'), 'http://site.test/b'],
  [refresh('300;url=/next'), undefined],
  [refresh('0'), undefined],
  [refresh('0;url=page#part'), undefined],
  [refresh('0;url=javascript:go()'), undefined],
  [`<noscript>${refresh('0;url=/next')}</noscript>`, undefined],
  [`<!-- ${refresh('0;url=/next')} -->`, undefined],
  [`<script>'${refresh('0;url=/next')}'</script>`, undefined],
])('%s refreshes to %s', (html, target) => {
  expect(refreshTarget(responseOf(html))).toBe(target);
});

test('a page in UTF-16 refreshes too', () => {
  const body = Buffer.from(`\ufeff${' '.repeat(9000)}${refresh('0;url=/a')}`, 'utf16le');
  expect(refreshTarget(responseOf(body))).toBe('http://site.test/a');
});

test('a Refresh header counts for any body, a meta only in HTML', () => {
  expect(refreshTarget(responseOf('', { refresh: '0; url=/\xc3\xa9' }))).toBe('http://site.test/%C3%A9');
  expect(refreshTarget(responseOf(refresh('0;url=/a'), { 'content-type': 'text/plain' }))).toBeUndefined();
});
