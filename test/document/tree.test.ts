import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { PageError, selector } from 'crawlpipe';
import { describe, expect, test } from 'vitest';
import { buildTree, transferablesOf } from '#src/document/build';
import { bytes } from './pages.js';
import { seeded } from '../support/seeded.js';
import { mutated, tagSoup } from './soup.js';
import { expectedOutline, outline } from './trees.js';

const PAGE = `<!DOCTYPE html>\r\n<html lang=en><head><meta charset=utf-8><title>A &amp; <b></title>
<script><!-- document.write('<script></script>') --></script><noscript><img src=pixel></noscript></head>
<body class=home><nav><ul><li><a href="/?a&copy=1">One<li><a href=/2><b>Two</b></a></ul></nav>
<svg viewBox="0 0 1 1"><title>Icon</title><g><path d=M0 /></g></svg><template><p>Later</p></template>
<p>Text <i>over<p>two</i> paragraphs<pre>\ncode</pre><b><div>block</b></div>
<table><caption>Prices</caption><col><form><input type=hidden><tr><th>中<td><font>1<tr>stray<td>2</table></form>
<select><optgroup><option>a<option selected>b</select><textarea>\n<p></textarea></body></html>\n<!-- end -->`;

/** Checks the tree against parse5's own. Returns whether the fast builder made it. */
function check(markup: string): boolean {
  const body = Buffer.from(markup);
  const tree = buildTree(body, 'utf-8', 'html');
  const isBareRow = /^(?:\s|<!--(?:(?!-->)[^])*-->)*<t(?:[rdh]|body|head|foot)[\s>]/i.test(markup);
  expect(outline(tree, body).join('\n'), markup).toBe(
    expectedOutline(isBareRow ? `<table>${markup}` : markup).join('\n'),
  );
  return tree.isSource;
}

describe("the tree is parse5's", () => {
  test('for an untidy page, by either builder', () => {
    expect(check(PAGE)).toBe(true);
    expect(check(`${PAGE}\0`)).toBe(false);
  });

  test('for that page cut off at any place', () => {
    for (let length = 0; length < PAGE.length; length++) check(PAGE.slice(0, length));
  });

  test.each([
    ['tag soup', 15_000, tagSoup],
    ['mutated pages', 2000, (random: (below: number) => number) => mutated(PAGE, random)],
  ])('for %s', (_, count, make) => {
    const random = seeded(1);
    const fast = Array.from({ length: count }, () => check(make(random))).filter(Boolean).length;
    expect(fast / count).toBeGreaterThan(0.5);
    expect(fast).toBeLessThan(count);
  });
});

test.each(['utf-8', 'gbk'])('a %s tree survives a transfer, and the next build', (encoding) => {
  const body = bytes('<p x=y>{D6 D0}');
  const tree = buildTree(body, encoding, 'html');
  const before = outline(tree, body);
  const moved = structuredClone(tree, { transfer: transferablesOf(tree) });
  buildTree(Buffer.from(PAGE), 'utf-8', 'html');
  expect(outline(moved, body)).toEqual(before);
  expect(moved.bytes === undefined).toBe(encoding === 'utf-8');
});

describe('limits', () => {
  test.each(['html', 'xml'] as const)('%s may nest deeply, but not past the limit', (type) => {
    const deep = selector(`${'<div>'.repeat(4000)}x`, { type });
    expect(deep.css('div div div:contains(x):has(div div)')).toHaveLength(3996);
    expect(deep.text()).toBe('x');
    expect(deep.get()).toContain('</div>'.repeat(4000));
    expect(() => selector('<div>'.repeat(1e6), { type })).toThrow(PageError);
    expect(() => selector('<div>'.repeat(5000), { type })).toThrow('limit of 4096 levels');
  });

  test('elements that are read apart do not hide depth', () => {
    for (const tag of ['<template>', '<noscript>', '<svg>']) expect(() => selector(tag.repeat(20_000))).toThrow('4096');
  });

  test('names and attributes have limits', () => {
    const numbers = Array.from({ length: 100_001 }, (_, index) => index);
    expect(
      selector(`<p ${numbers.map((n) => `a${n}=${n}`).join(' ')}>`)
        .css('p')
        .attr('a100000'),
    ).toBe('100000');
    expect(() => selector(`<p ${'a '.repeat(1_000_001)}>`)).toThrow('limit of 1000000');
    expect(() => selector(numbers.map((n) => `<x${n}></x${n}>`).join(''))).toThrow('limit of 100000');
  });

  const inSmallHeap = async (code: string) => {
    const script = `import { selector } from 'crawlpipe'; ${code}`;
    const flags = ['--max-old-space-size=96', '--input-type=module', '-e', script];
    return (await promisify(execFile)(process.execPath, flags)).stdout.trim();
  };

  test('a large page fits in a small heap, or fails alone', async () => {
    const output = await inSmallHeap(`
      console.log(selector('<p>' + 'a&lt;\\r\\n'.repeat(2e6)).text().length);
      try { selector('\\0<table>' + 'a '.repeat(4e6)); } catch (error) { console.log(error.code); }`);
    expect(output).toBe('5999999\ntoo-complex');
  });

  test('kept results do not keep their pages', async () => {
    const output = await inSmallHeap(`
      const kept = [];
      for (let n = 0; n < 300; n++) {
        const page = selector('<title>a title of some length</title><script>id = "a value of some length"' + ';'.repeat(5e5));
        kept.push(page.text('title'), page.css('script::text').reFirst(/"(.*?)"/));
      }
      console.log(kept.length);`);
    expect(output).toBe('600');
  });
});
