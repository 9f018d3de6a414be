import { jsonLdOf, metaOf } from '#src/document/structured-data';
import { expect, test } from 'vitest';
import { documentOf } from './document-of.js';

const jsonLdIn = (...blocks: string[]) =>
  jsonLdOf(documentOf(blocks.map((block) => `<script type="Application/LD+JSON">${block}</script>`).join('')));

test('flattens lists and graphs, and skips a broken block', () => {
  expect(jsonLdIn('[{"a":1},[{"b":2}],3]', '{"cut":', '', '{"@context":"c","@graph":[{"d":4},{"e":"&amp;"}]}')).toEqual(
    [{ a: 1 }, { b: 2 }, { '@context': 'c', d: 4 }, { '@context': 'c', e: '&amp;' }],
  );
  expect(jsonLdOf(documentOf('<script>{"a":1}</script>'))).toEqual([]);
});

test('mends what templates leave behind', () => {
  const blocks = ['<!-- {"a":[1,],} -->', '//<![CDATA[\n[{"b":"\\",]\n"}]\n//]]>', '{"c":"\\\\",\n};'];
  expect(jsonLdIn(...blocks)).toEqual([{ a: [1] }, { b: '",]\n' }, { c: '\\' }]);
});

test('gives meta tags by name', () => {
  const html = `<meta charset=utf-8><meta name=Description content=" A &amp; B "><meta property=og:image content="">
    <meta property=og:image name=image content=1><meta property=og:image content=2><meta name=__proto__ content=x>`;
  expect(Object.entries(metaOf(documentOf(html)))).toEqual([
    ['description', 'A & B'],
    ['og:image', '1'],
    ['image', '1'],
    ['__proto__', 'x'],
  ]);
});
