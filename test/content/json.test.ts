import fc from 'fast-check';
import { expect, test } from 'vitest';
import { pageWith } from './page-of.js';

const jsonOf = (body: string) => pageWith(body, 'application/json').json();

test('gives an integer that a number cannot hold as its digits, and leaves all else alone', () => {
  const body = String.raw`{"id":1234567890123456789,"debt": -9007199254740993 ,"safe":9007199254740991,
    "text":"a \" [1234567890123456789,","path":"\\","list":[12345678901234567890123],"pi":3.14159265358979323846,
    "big":12345678901234567890.5,"power":12345678901234567890e2}`;
  expect(jsonOf(body)).toEqual({
    ...JSON.parse(body),
    id: '1234567890123456789',
    debt: '-9007199254740993',
    list: ['12345678901234567890123'],
  });
  expect(jsonOf('1234567890123456789')).toBe('1234567890123456789');
});

test('finds long integers wherever they stand', () => {
  const long = fc.bigInt({ min: -(10n ** 24n), max: 10n ** 24n });
  const text = fc
    .array(fc.constantFrom('"', '\\', ',', ':', ' ', '12345678901234567890'))
    .map((parts) => parts.join(''));
  const property = fc.property(fc.array(fc.oneof(long, text, fc.integer())), (values) => {
    const body = `[${values.map((value) => (typeof value === 'string' ? JSON.stringify(value) : value)).join(',')}]`;
    const exact = (value) => (Number.isSafeInteger(Number(value)) ? Number(value) : String(value));
    expect(jsonOf(body)).toEqual(values.map((value) => (typeof value === 'bigint' ? exact(value) : value)));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

// oxfmt-ignore
test.each([
  'cb_17({"n":1});', 'while(1);{"n":1}', 'for (;;);{"n":1}', `)]}'\n{"n":1}`, `)]}',\n{"n":1}`, '{}&&{"n":1}', '({"n":1})',
  '/**/ typeof cb === \'function\' && cb({"n":1});\n', 'window.a.cb && window.a.cb( {"n":1} )', 'try{cb({"n":1});}catch(e){}',
  'jQuery1_2({n:1,})', 'cb["x"]({"n":1})', 'if (window.cb) cb({"n":1});', '\ufeff{"n":1}',
])('reads %j', (body) => expect(jsonOf(body)).toEqual({ n: 1 }));

test.each(['<p>Sorry (404)', 'cb({"n":1', 'cb(run())', 'Error (404)', '{n:1}', 'a({"n":1});b({"n":2});', ''])(
  'refuses %j',
  (body) => {
    expect(() => jsonOf(body)).toThrow('the body (application/json; charset=utf-8) is not JSON');
  },
);

test.each([
  ['[', ']'],
  ['{"a":', '}'],
])('reads %s nested 256 levels deep, and no deeper', (open, close) => {
  const nested = (depth: number) => `${open.repeat(depth)}1${close.repeat(depth)}`;
  expect(JSON.stringify(jsonOf(nested(256)))).toBe(nested(256));
  for (const body of [nested(257), nested(100_000), `cb(${nested(257)})`, `while(1);${nested(257)}`])
    expect(() => jsonOf(body)).toThrow(expect.objectContaining({ code: 'too-deep' }));
});

test('keeps __proto__ as data', () => {
  for (const body of ['{"__proto__":{"a":12345678901234567890}}', 'cb({__proto__:{a:12345678901234567890}})']) {
    expect(Object.entries(jsonOf(body))).toEqual([['__proto__', { a: '12345678901234567890' }]]);
  }
});
