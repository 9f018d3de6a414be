import fc from 'fast-check';
import { expect, test } from 'vitest';
import { pageWith } from './page-of.js';

const dataIn = (script: string, name = 'S') => pageWith(`<script>${script}</script>`).scriptData(name);

test.each(['window.__STATE__', '__STATE__', 'window["__STATE__"]'])('reads a literal as %s', (name) => {
  const script = `window.__STATE__ = {shop: {name: 'Mill }', tags: ['a',],}, user: undefined}; start();`;
  expect(dataIn(script, name)).toStrictEqual({ shop: { name: 'Mill }', tags: ['a'] }, user: undefined });
});

test.each([
  ['var a = 1, S = [1, -2, .5, 0x10, !0, `x`], b = 2', [1, -2, 0.5, 16, true, 'x']],
  ['self["S"]={1:2,"a b":null}\nnext()', { 1: 2, 'a b': null }],
  ['// S = 1\n/* S = 2 */ log("S = 3", /S = 4/); xS = 5; other.S = 6; if (S == 7) go(); const S = 8', 8],
  ['var S = null; S = {a: 1}; function reset() { S = {} } S = S || {}', { a: 1 }],
  ['(function () { var S = "in" })()', 'in'],
  [String.raw`S = JSON.parse('{"id":1234567890123456789,"t":"\\u4e2d"}')`, { id: '1234567890123456789', t: '中' }],
  ['S = JSON.parse(decodeURIComponent("%7B%22a%22%3A1%7D"))', { a: 1 }],
  ['S = T = Object.freeze({id: -1234567890123456789})', { id: '-1234567890123456789' }],
  ['<!--\nS = {a: 1};\n//-->', { a: 1 }],
  ['S = {a: 1}; @ broken', { a: 1 }],
  ['S = 5 * 60', undefined],
  ['S = {a: 1', undefined],
  ['T = 1', undefined],
])('reads %j', (script, value) => expect(dataIn(script)).toEqual(value));

test('runs no code, and keeps __proto__ as data', () => {
  const data = dataIn('S = {__proto__: {a: 1}, b: (globalThis.ran = true, 1), c() {}, get d() { return 1 }, e: [f()]}');
  expect(Object.entries(data)).toEqual([
    ['__proto__', { a: 1 }],
    ['b', undefined],
    ['c', undefined],
    ['d', undefined],
    ['e', [null]],
  ]);
  expect(globalThis).not.toHaveProperty('ran');
});

test('reads a script by its id, a property, and a response that is a script', () => {
  const page =
    pageWith(`<script id=__NEXT_DATA__ type=application/json>{"a":1}</script><script id=enc>%7B%22a%22%3A%22+%22%7D</script>
    <script id=bad type=application/json>{"a":</script><script>app.config = {b: 2}</script>`);
  expect(['__NEXT_DATA__', 'enc', 'app.config'].map((name) => page.scriptData(name))).toEqual([
    { a: 1 },
    { a: '+' },
    { b: 2 },
  ]);
  expect(() => page.scriptData('bad')).toThrow('the script with the id "bad" holds no JSON');
  expect(pageWith('var quotes = ["<b>"];', 'text/javascript').scriptData('quotes')).toEqual(['<b>']);
});

test.each([300, 100_000])('refuses %i levels', (depth) => {
  expect(() => dataIn(`S = ${'['.repeat(depth)}${']'.repeat(depth)}`)).toThrow('nested more than 256 levels');
});

test('reads back any JSON', () => {
  const property = fc.property(
    fc.json({ maxDepth: 4 }).filter((json) => !/\d{16}/.test(json)),
    (json) => {
      expect(dataIn(`S = ${json.replaceAll('<', '\\u003c')};`)).toEqual(JSON.parse(json));
    },
  );
  fc.assert(property, { seed: 1, numRuns: 300 });
});
