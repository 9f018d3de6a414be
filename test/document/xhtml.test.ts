import { readableText } from '#src/document/readable-text';
import { expect, test } from 'vitest';
import { documentOf, responseOf } from './pages.js';

const textOf = (markup: string, type = 'application/xhtml+xml') =>
  readableText(documentOf(responseOf(markup, { 'content-type': type })), 0);

test.each(['<script src="a.js"/>', '<title/>', '<textarea rows="2" />', '<style\n/>', '<iframe title="a > b"/>'])(
  'in XHTML %j closes itself, and in HTML it does not',
  (tag) => {
    const page = `<html xmlns="http://www.w3.org/1999/xhtml"><body>${tag}<p>a<br/>b</p></body></html>`;
    expect(textOf(page)).toBe('a b');
    expect(textOf(page, 'text/html')).not.toBe('a b');
  },
);

test('CDATA is text, and a page that is not well-formed is still read', () => {
  expect(textOf('<script>//<![CDATA[\nf("<b/>")//]]></script><p><![CDATA[1 <b> &amp;]]><p>2 & <i>3')).toBe(
    '1 <b> &amp; 2 & 3',
  );
});
