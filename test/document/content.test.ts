import { expect, test } from 'vitest';
import { contentOf } from '#src/document/content';
import { rootSelector } from '#src/document/selector';
import { bytes, documentOf, responseOf } from './pages.js';

const ZHONG = '<title>{D6 D0}</title>';
const PADDING = `<link href="${'x'.repeat(2000)}">`;
const GBK_SENTENCE = '{CE D2 C3 C7 B5 C4 D6 D0 CE C4 CD F8 D2 B3 CA C7 D2 BB B8 F6 B2 E2 CA D4 A1 A3}';

test.each([
  ['a byte order mark beats the header', '; charset=gbk', '{EF BB BF}<title>中</title>', 'utf-8', '中'],
  ['the header beats a meta', '; CHARSET="GB2312"', `<meta charset=utf-8>${ZHONG}`, 'gbk', '中'],
  ['an unknown label is passed over', '; charset=none', `<meta charset=gbk>${ZHONG}`, 'gbk', '中'],
  ['http-equiv', '', `<META content='text/html;charset=gbk' http-equiv=Content-Type>${ZHONG}`, 'gbk', '中'],
  ['a commented meta is none', '', `<!-- <meta charset="utf-8"> --><meta charset=gbk>${ZHONG}`, 'gbk', '中'],
  ['a late meta', '', `${PADDING}<meta charset=gbk>${ZHONG}`, 'gbk', '中'],
  [
    'a late meta in a script is none',
    '',
    `${PADDING}<script>'<meta charset=gbk>'</script><title>中</title>`,
    'utf-8',
    '中',
  ],
  ['an XML declaration', '', `<?xml version="1.0" encoding="gbk"?>${ZHONG}`, 'gbk', '中'],
  ['a meta cannot mean UTF-16', '', '<meta charset=utf-16><title>中</title>', 'utf-8', '中'],
  ['latin1 is windows-1252', '; charset=iso-8859-1', '<title>{80 93}</title>', 'windows-1252', '€“'],
  ['a Big5 trail byte is no backslash', '; charset=big5', '<title>{B3 5C}</title>', 'big5', '許'],
  [
    'an ASCII-only encoding with shifts',
    '; charset=iso-2022-jp',
    '<title>{1B 24 42 3C 22 1B 28 42}</title>',
    'iso-2022-jp',
    '滋',
  ],
  ['the last Content-Type counts', '; charset=latin1, text/html; charset=gbk', ZHONG, 'gbk', '中'],
  ['a repeated type keeps its charset', '; charset=gbk, text/html, */*', ZHONG, 'gbk', '中'],
  [
    "another type's charset is none",
    ', text/plain; charset=utf-8, text/html',
    `<meta charset=gbk>${ZHONG}`,
    'gbk',
    '中',
  ],
  ['a quoted comma parts nothing', '; x="a, b/c"; charset=gbk', ZHONG, 'gbk', '中'],
  [
    'an element beats an early script',
    '',
    `<script>'<meta charset=utf-8>'</script><meta charset=gbk>${ZHONG}`,
    'gbk',
    '中',
  ],
  ['undeclared ISO-2022-JP', '', '<title>{1B 24 42 3C 22 1B 28 42}</title>', 'iso-2022-jp', '滋'],
  ['undeclared UTF-8', '', '<title>中</title>', 'utf-8', '中'],
  ['undeclared UTF-8 with a bad byte', '', '<title>中{FF}文é</title>', 'utf-8', '中\ufffd文é'],
  ['a word of undeclared GBK', '', ZHONG, 'gb18030', '中'],
  ['undeclared GBK', '', `${PADDING}${ZHONG}<p>${GBK_SENTENCE.repeat(3)}`, 'gb18030', '中'],
  [
    'undeclared Western text',
    '',
    '<title>Le caf{E9} de la gare est ferm{E9}</title>',
    'windows-1252',
    'Le café de la gare est fermé',
  ],
])('%s', (_, parameters, body, encoding, title) => {
  const response = responseOf(body, { 'content-type': `text/html${parameters}` });
  expect(contentOf(response).encoding).toBe(encoding);
  expect(contentOf(response).text()).toContain(`<title>${title}<`);
  expect(rootSelector(documentOf(response)).text('title')).toBe(title);
});

test('UTF-16 is text, although half its bytes are zero', () => {
  const response = responseOf(Buffer.from('\ufeff<title>中</title>', 'utf16le'), {});
  expect(contentOf(response)).toMatchObject({ kind: 'html', encoding: 'utf-16le' });
  expect(rootSelector(documentOf(response)).text('title')).toBe('中');
});

test("XHTML's declaration beats its meta", () => {
  const body = `<?xml version="1.0" encoding="gbk"?><html><meta charset="utf-8"/>${ZHONG}</html>`;
  expect(contentOf(responseOf(body, { 'content-type': 'application/xhtml+xml' })).encoding).toBe('gbk');
});

test('XML goes by its declaration', () => {
  const response = responseOf(`<?xml version='1.0' encoding='GBK'?>${ZHONG}`, { 'content-type': 'text/xml' });
  expect(rootSelector(documentOf(response)).text()).toBe('中');
});

test('a charset inside another, quoted parameter does not count', () => {
  expect(contentOf(responseOf(ZHONG, { 'content-type': 'text/html;a=";charset=big5";charset=gbk' })).encoding).toBe(
    'gbk',
  );
});

test('the override beats the header, but not a known encoding', () => {
  const response = responseOf(ZHONG, { 'content-type': 'text/html; charset=utf-8' });
  expect(contentOf(response, 'GBK').text()).toContain('中');
  expect(contentOf(response.with({ body: bytes('中'), encoding: 'utf-8' }), 'gbk').text()).toBe('中');
  expect(() => contentOf(response, 'klingon')).toThrow('"klingon" is not an encoding');
});

test.each([
  ['Text/HTML ; charset=utf-8', 'plain words', 'html'],
  ['application/xhtml+xml', '<?xml version="1.0"?><html/>', 'html'],
  ['text/plain, text/html', '<p>', 'html'],
  ['text/html', '%PDF-1.4 <title>x</title>', 'binary'],
  ['text/html', '{00 01 02 FF}<title>x</title>', 'binary'],
  ['text/html', '{00 00 00 1A}<!DOCTYPE html>', 'html'],
  ['text/html', '{00 00 00 00}<div>', 'html'],
  ['text/html', 'RIFF is a format<p>', 'html'],
  ['text/html', 'RIFF{24 41 42 43}WEBP', 'binary'],
  ['text/html', '<?xml version="1.0"?>\n<rss version="2.0">', 'xml'],
  ['application/atom+xml', '<a/>', 'xml'],
  ['application/ld+json', '[]', 'json'],
  ['text/plain', '<html>', 'text'],
  ['application/octet-stream', '<html>', 'binary'],
  ['image/png', '', 'binary'],
  ['', '\n<!DOCTYPE html>', 'html'],
  ['*/*', '<?xml version="1.0"?><a/>', 'xml'],
  ['', '[1]', 'json'],
  ['', 'words', 'text'],
])('%j with %j is %s', (type, body, kind) => {
  expect(contentOf(responseOf(body, { 'content-type': type })).kind).toBe(kind);
});
