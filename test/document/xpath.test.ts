import { CrawlError, selector } from 'crawlpipe';
import { describe, expect, test } from 'vitest';

const page = selector(`<!doctype html><html lang="en-GB"><title> A  shop </title><!--note-->
  <h1 id="top" class="big
  red">Books</h1>
  <ul><li data-n="1">One<li data-n="2"><a href="/2" title="it's &quot;two&quot;">Two</a> more<li data-n="x">三😀</ul>
  <dl><dt>Price<dd>9.50<dt>Pages<dd> 120 </dl><div>3</div><svg viewBox="0 1"></svg>`);

// oxfmt-ignore
test.each(Object.entries({
  '//li/text()': ['One', ' more', '三😀'],
  '//li[2]': ['<li data-n="2"><a href="/2" title="it\'s &quot;two&quot;">Two</a> more</li>'],
  '//LI[last()]/@DATA-N': ['x'],
  '//svg/@viewBox': ['0 1'],
  '//dt[. = "Pages"]/following-sibling::dd[1]/text()': [' 120 '],
  '//dd[. > 100]/preceding-sibling::*[1]/text()': ['Pages'],
  '//a/@href/following::text()[1] | //h1/@id | //h1/@id': ['top', 'Two'],
  '//a/@href/ancestor::*[2]/@data-n': ['2'],
  '//a/@*[2]/preceding::li/text()': ['One'],
  '//h1/@id/self::node()': ['top'],
  '//h1/@id/self::* | //h1/@id/node() | //h1/@id/following-sibling::node() | /..': [],
  '(//li | //dd)[position() > 3]/text()': ['9.50', ' 120 '],
  '//li[1.5] | //li[0] | //li[4] | //li[0 div 0]': [],
  '//li[@data-n = position()]/@data-n': ['1', '2'],
  '//li[@data-n != 1]/@data-n': ['2', 'x'],
  '//li[@missing != "x"]': [],
  '//li[2 > @data-n]/text()': ['One'],
  '//li[a = true()]/@data-n': ['2'],
  '//comment()': ['<!--note-->'],
  '//*[has-class("red", "big")]/text()': ['Books'],
  '//*[has-class("re")]': [],
  '//li[re:test(., "^one$", "i")]/@data-n': ['1'],
  '//li[re:test(., "^\\w\\W$")]/@data-n': ['x'],
  'id("none top")/text()': ['Books'],
  'set:difference(//li, //li[a])/@data-n': ['1', 'x'],
  'count(set:distinct(//li/@data-n | //a/text() | //title/@none))': ['4.0'],
}))('selects %s', (query, results) => expect(page.xpath(query).getAll()).toEqual(results));

// oxfmt-ignore
test.each(Object.entries({
  'count(//li)': '3.0', 'sum(//dd)': '129.5', 'sum(//li/@data-n)': 'nan', '-1 div 0': '-inf', '1 div 100000': '1e-05', '1e16': '1e+16',
  '1 + 2 * 3 - -1': '8.0', '-5 mod 2': '-1.0', '//div div //div': '1.0', '//div * //div': '9.0', 'round(-0.2)': '-0.0', 'round(2.5)': '3.0',
  'floor(-1.5) + ceiling(1.5)': '0.0', 'number("")': 'nan', 'number("0x10")': 'nan', 'number(true())': '1.0',
  'boolean(//li)': '1', 'boolean("")': '0', 'not(0 div 0)': '1', '1 = 1 or 1 = 2 and 1 = 2': '1', '3 > 2 > 1': '0', '"1.0" = 1': '1',
  '"a" = true()': '1', '"10" > "9"': '1', '//dd != //dd': '1', '//h1 != //h1': '0', '//dd < //div': '0', '//dd >= //div': '1',
  '//none = //none': '0', 'lang("EN")': '1', 'lang("e")': '0',
  'string(2)': '2', 'string(0.1 + 0.2)': '0.3', 'string(1 div 10000000)': '0.0000001', 'string(1 div 0)': 'Infinity',
  'normalize-space(//title)': 'A shop', 'normalize-space("\u00a0a ")': '\u00a0a', 'string(//none)': '', 'name()': 'html',
  'concat(//li, "-", 1, false())': 'One-1false', 'string-length(//li[3])': '2.0', 'substring(//li[3], 2)': '😀',
  'substring("12345", 1.5, 2.6)': '234', 'substring("12345", 0, 3)': '12', 'substring("12345", 0 div 0, 3)': '',
  'substring("12345", -42, 1 div 0)': '12345', 'substring("12345", -1 div 0, 1 div 0)': '',
  'substring-before("a/b/c", "/")': 'a', 'substring-after("a/b/c", "/")': 'b/c', 'substring-after("a", "/")': '',
  'translate("--aab--", "aba-", "ABC")': 'AAB', 're:replace("a1 a2", "a(\\d)", "", "$\\1")': '$1 a2',
}))('gives %s as Scrapy prints it', (query, result) => expect(page.xpath(query).getAll()).toEqual([result]));

test('chains with CSS in both directions', () => {
  expect(page.css('li').xpath('string(@data-n)').getAll()).toEqual(['1', '2', 'x']);
  expect(page.xpath('//li').css('a::attr(href)').getAll()).toEqual(['/2']);
  expect(page.css('a').xpath('//h1/text()').get()).toBe('Books');
  expect(page.css('a::attr(href)').xpath('../text()').get()).toBe('Two');
  expect(page.xpath('count(//a)').xpath('.')).toHaveLength(0);
});

test('takes variables as values, never as syntax', () => {
  expect(page.xpath('//a[@title = $t]/text()', { variables: { t: `it's "two"` } }).get()).toBe('Two');
  const countFor = (n: string | number | boolean) => page.xpath('//li[$n]', { variables: { n } }).length;
  expect([2, '2', 9, false].map(countFor)).toEqual([1, 3, 0, 0]);
});

describe('in XML', () => {
  const feed = selector(
    `<?xml version="1.0"?><?style a="b"?><feed xmlns="urn:atom" xmlns:m="urn:media" xml:lang="de">
      <Entry m:id="1" id="2"><title>A</title><m:title>B</m:title><title xmlns=""><![CDATA[<C>]]></title></Entry></feed>`,
    { type: 'xml' },
  );
  const all = (query: string, namespaces?: Record<string, string>) => feed.xpath(query, { namespaces }).getAll();

  test('names match as written, or by the namespaces given', () => {
    expect(all('//Entry/title/text()')).toEqual(['A', '<C>']);
    expect(all('//entry')).toEqual([]);
    expect(all('//m:*/text() | //@m:id')).toEqual(['1', 'B']);
    const namespaces = { a: 'urn:atom', x: 'urn:media' };
    expect(all('//a:title/text()', namespaces)).toEqual(['A']);
    expect(all('//title/text()', namespaces)).toEqual(['<C>']);
    expect(all('//x:*/text() | //@x:id | //@id | @xml:lang', namespaces)).toEqual(['de', '1', '2', 'B']);
    expect(() => all('//m:title', namespaces)).toThrow('no prefix "m"');
  });

  test('declarations are namespace nodes, not attributes', () => {
    expect(all('@* | @xmlns')).toEqual(['de']);
    expect(all('Entry/namespace::*')).toEqual(['http://www.w3.org/XML/1998/namespace', 'urn:atom', 'urn:media']);
    expect(all('name(Entry/namespace::m/..)')).toEqual(['Entry']);
    expect(all('concat(namespace-uri(//m:title), " ", local-name(//m:title))')).toEqual(['urn:media title']);
    expect(all('name(/processing-instruction("style"))')).toEqual(['style']);
  });
});

test.each([
  ['//a[@href', 10, 'expected "]", but the query ends'],
  ['//a[@href="x]', 11, 'never closed'],
  ['//a/', 5, 'expected a name'],
  ['', 1, 'expected a path or a value'],
  ['//a b', 5, 'expected an operator'],
  ['//a/folowing::b', 5, 'Did you mean "following"?'],
  ['//none[contain(., "x")]', 8, 'Did you mean "contains"?'],
  ['//a[contains(.)]', 5, 'takes 2 arguments, not 1'],
  ['//a/string()', 5, 'cannot be a step'],
  ['count("a")', 1, 'needs nodes, not a string'],
  ['//a | 1', 5, 'needs nodes'],
  ['//a[$n]', 5, 'has no "n"'],
  ['//none[re:test(., "(")]', 8, 'regular expression'],
  ['h1.big::text', 1, 'looks like CSS'],
  ['('.repeat(500), 201, 'over 200 steps and brackets'],
  ['1+'.repeat(5000), 4001, 'over 4000 parts'],
])('points at fault %#', (query, at, reason) => {
  for (const from of [page, page.css('none')]) {
    expect(() => from.xpath(query)).toThrow(CrawlError);
    expect(() => from.xpath(query)).toThrow(`Bad XPath at character ${at}:`);
    expect(() => from.xpath(query)).toThrow(reason);
  }
});

test('takes the longest queries that it allows', () => {
  expect(page.xpath(`${'1+'.repeat(1999)}1`).get()).toBe('2000.0');
  expect(page.xpath(`//li[${'following::*/'.repeat(195)}a]`)).toHaveLength(0);
});

test('answers for every row of a long table', () => {
  const rows = Array.from({ length: 50_000 }, (_, row) => `<tr><td>${row}</td></tr>`).join('');
  const table = selector(`<table><tr><th>Number</th></tr>${rows}</table>`);
  expect(table.xpath('//tr/following-sibling::tr')).toHaveLength(50_000);
  expect(table.xpath('//tr[count(preceding-sibling::tr) = 8]').text()).toBe('7');
  expect(table.xpath('//tr[following-sibling::tr/td = 2]')).toHaveLength(3);
  for (const header of ['preceding-sibling::tr[th][1]', '../tr[1]/th', '//th']) {
    expect(table.xpath('//tr[td]').xpath(header)).toHaveLength(50_000);
  }
}, 60_000);
