import { pageOf, request, selector } from 'crawlpipe';
import { encodeForm, type FormFields, submission, type SubmitOptions } from '#src/document/form';
import { expect, test } from 'vitest';
import { documentOf } from './document-of.js';
import { FORM_CASES } from './form-cases.js';

function submit(html: string, fields: FormFields = {}, options: SubmitOptions = {}, encoding = 'utf-8') {
  const sent = submission(documentOf(html, { encoding }), 0, fields, options);
  return { ...sent, query: sent.url.split('?')[1], text: Buffer.from(sent.body ?? '').toString('latin1') };
}

test.each(Object.entries(FORM_CASES))('sends what a browser sends: %s', (_name, [html, query]) => {
  expect(submit(html).url).toBe(`https://site.test/blog/post?${query}`);
});

test('fields replace, remove and add', () => {
  const html = '<form><input name=a value=1><input name=b value=2><input name=a><input name=c value=3></form>';
  expect(submit(html, { z: true, a: [7, 'x'], b: null, c: undefined }).query).toBe('a=7&a=x&c=3&z=true');
  expect(() => submit(html, { a: {} as never })).toThrow('"a" is an Object');
});

test('a boolean checks or clears a box', () => {
  const html =
    '<form><input type=hidden name=a value=0><input type=checkbox name=a value=1><input type=checkbox name=b checked>';
  expect(submit(html, { a: true, b: false }).query).toBe('a=0&a=1');
  expect(submit(html, { a: false }).query).toBe('a=0&b=on');
});

test('the button is chosen, and may redirect the form', () => {
  const html = `<base href="/app/"><form action="save#x" method=POST><button name=do value=save>Save</button>
    <button name=do value=find class=blue formaction="find?old" formmethod=get>Look up</button></form>`;
  expect(submit(html)).toMatchObject({
    url: 'https://site.test/app/save',
    method: 'POST',
    headers: { 'content-type': 'application/x-www-form-urlencoded', origin: 'https://site.test' },
    text: 'do=save',
  });
  const found = { url: 'https://site.test/app/find?do=find', method: 'GET', body: undefined };
  for (const button of ['find', 'Look up', '.blue']) expect(submit(html, {}, { button })).toMatchObject(found);
  expect(submit(html, { do: 'find' })).toMatchObject(found);
  expect(submit(html, {}, { button: false }).text).toBe('');
  expect(() => submit(html, {}, { button: 'Delete' })).toThrow('no enabled submit button "Delete"');
});

test('a form with no action posts to its page, whatever the base', () => {
  expect(submit('<base href="/app/"><form method=post>').url).toBe('https://site.test/blog/post?old=1');
});

test("uses the page's charset in every kind of body", () => {
  const html = (enctype: string) => `<form method=post enctype="${enctype}"><input name=q value="书 +%41"></form>`;
  expect(submit(html(''), {}, {}, 'gbk').text).toBe('q=%CA%E9+%2B%2541');
  expect(submit(html(''), {}, {}, 'utf-16le').text).toBe('q=%E4%B9%A6+%2B%2541');
  expect(submit(html('text/plain'), {}, {}, 'gbk').text).toBe('q=\xca\xe9 +%41\r\n');
  expect(submit(html('multipart/form-data'), {}, {}, 'gbk').text).toContain('"q"\r\n\r\n\xca\xe9 +%41\r\n');
});

test('uploads files, with a boundary that depends only on the content', async () => {
  const html = '<form method=post enctype=multipart/form-data><input type=file name=photo><input name=note></form>';
  const photo = { filename: 'a"\r\n.png', content: Uint8Array.of(0, 255, 10), type: 'image/png' };
  const { body, headers, text } = submit(html, { photo, note: '书\n' });
  const received = await new Response(body, { headers }).formData();
  const file = received.get('photo') as File;
  expect([file.type, new Uint8Array(await file.arrayBuffer()), received.get('note')]).toEqual([
    'image/png',
    photo.content,
    '书\r\n',
  ]);
  expect(text).toContain('filename="a%22%0D%0A.png"');
  expect(submit(html, { photo, note: '书\n' }).text).toBe(text);
  expect(submit(html, { photo }).headers).not.toEqual(headers);
});

test('says why a form cannot be sent', () => {
  expect(() => submit('<p>')).toThrow('is no form');
  expect(() => submit('<form action="javascript:go()">')).toThrow('no HTTP URL');
  expect(() => submit('<form method=dialog>')).toThrow('closes a dialog');
});

test('encodes plain fields', () => {
  expect(String(encodeForm({ q: '书 x', n: [1, 2], gone: null }, 'gbk'))).toBe('q=%CA%E9+x&n=1&n=2');
  expect(() => encodeForm({ f: { filename: 'a', content: '' } })).toThrow('is a file');
});

const shop = () => pageOf({ url: 'http://h/', body: '<form action=/own><input name=a value=1></form>' });

test('submit() takes a form from other markup, and a list', () => {
  const other = selector('<form action=/other><input name=b value=2></form>');
  expect(shop().submit(other.css('form')[0]).url).toBe('http://h/other?b=2');
  expect(shop().submit(shop().css('form')).url).toBe('http://h/own?a=1');
});

test("the caller's method decides where the fields go", () => {
  const put = shop().submit('form', {}, { method: 'put' });
  expect([put.method, put.url, String(put.body)]).toEqual(['PUT', 'http://h/own', 'a=1']);
  const page = pageOf({ url: 'http://h/', body: '<form method=post><input name=a value=1></form>' });
  expect(page.submit('form', {}, { method: 'GET' })).toMatchObject({ url: 'http://h/?a=1', body: undefined });
});

test('headers that would be sent as none are refused', () => {
  const headers = new Headers({ a: '1' }) as never;
  expect(() => request('http://h/', { headers })).toThrow('plain object');
  expect(() => shop().submit('form', {}, { headers })).toThrow('plain object');
});

test('an ASP.NET postback presses no button', () => {
  const html = '<form><input type=hidden name=__EVENTTARGET><input type=submit name=find value=Go></form>';
  expect(submit(html, { __EVENTTARGET: 'pager' }).query).toBe('__EVENTTARGET=pager');
  expect(submit(html.replace('TARGET>', 'TARGET value=pager>')).query).toBe('__EVENTTARGET=pager');
  expect(submit(html, { __EVENTTARGET: '' }).query).toBe('__EVENTTARGET=&find=Go');
  expect(submit(html, { __EVENTTARGET: 'pager' }, { button: 'find' }).query).toBe('__EVENTTARGET=pager&find=Go');
});
