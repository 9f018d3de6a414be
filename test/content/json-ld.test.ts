import { defineSpider, run } from 'crawlpipe';
import { expect, test } from 'vitest';
import { serve } from '../support/site.js';
import { pageWith } from './page-of.js';

const blocks = (...texts: string[]) =>
  texts.map((text) => `<script type="Application/LD+JSON">${text}</script>`).join('');
const jsonLdIn = (...texts: string[]) => pageWith(blocks(...texts)).jsonLd();

test('flattens lists and graphs', () => {
  expect(jsonLdIn('[{"a":1},[{"b":2}],3]', '', '{"@context":"c","@graph":[{"d":4},{"e":"&amp;"}]}')).toEqual([
    { a: 1 },
    { b: 2 },
    { '@context': 'c', d: 4 },
    { '@context': 'c', e: '&amp;' },
  ]);
  expect(pageWith('<script>{"a":1}</script>').jsonLd()).toEqual([]);
});

test.each([
  ['<!-- {"a":[1,],} -->', [{ a: [1] }]],
  ['//<![CDATA[\n[{"b":"\\",]\n"}]\n//]]>', [{ b: '",]\n' }]],
  ['/*<![CDATA[*/{"b":[[1]]}/*]]>*/', [{ b: [[1]] }]],
  ['//<![CDATA[ {"b":1} //]]>', [{ b: 1 }]],
  ['{"c":"\\\\",\n};', [{ c: '\\' }]],
  ['{ // it\'s "new"\n"url":"https://a.test/*x*/", /* } */ "n":1 }', [{ url: 'https://a.test/*x*/', n: 1 }]],
  ['{&quot;name&quot;:&quot;Rye &amp; spelt&quot;}', [{ name: 'Rye & spelt' }]],
  [String.raw`{"a":"Ann\'s \x26 C:\dir \u12"}`, [{ a: "Ann's & C:\\dir \\u12" }]],
  [`{'a':'12" wide'}`, [{ a: '12" wide' }]],
  ['{"a":1}{"b":2},\n{"c":3}', [{ a: 1 }, { b: 2 }, { c: 3 }]],
  ['{"sku":1234567890123456789,}', [{ sku: '1234567890123456789' }]],
])('mends %j', (text, things) => expect(jsonLdIn(text)).toEqual(things));

test('counts each block that it cannot mend, and warns once', async () => {
  const deep = `{"a":${'['.repeat(300)}${']'.repeat(300)}}`;
  const body = blocks('{"name":"Pan, 12" wide"}', '{"ok":1}', '{"cut":', deep);
  const site = await serve({ '/a': body, '/b': body });
  const warnings = [];
  const things = [];
  const spider = defineSpider({
    startUrls: [site.url('/a'), site.url('/b')],
    parse: (page) => void things.push(page.jsonLd(), page.jsonLd()),
  });
  const stats = await run(spider, { logger: { debug() {}, info() {}, warn: (message) => warnings.push(message) } });
  expect(things).toEqual(Array.from({ length: 4 }, () => [{ ok: 1 }]));
  expect(stats.counts).toEqual({ 'bad-json-ld': 6 });
  expect(warnings).toEqual([expect.stringMatching(/^Skipped a JSON-LD block on http.*: it is not JSON/)]);
});

test('gives meta tags by name, the first or all', () => {
  const page =
    pageWith(`<meta charset=utf-8><meta name=Description content=" A &amp; B "><meta property=og:image content="">
    <meta property=og:image name=image content=1><meta property=og:image name=og:image content=2><meta name=__proto__ content=x>`);
  expect(Object.entries(page.meta())).toEqual([
    ['description', 'A & B'],
    ['og:image', '1'],
    ['image', '1'],
    ['__proto__', 'x'],
  ]);
  expect(page.meta({ all: true })).toMatchObject({ description: ['A & B'], 'og:image': ['1', '2'] });
});
