import { pageOf } from 'crawlpipe';

export const pageWith = (body: string, type = 'text/html') =>
  pageOf({ url: 'https://shop.test/lamps/', body, headers: { 'content-type': `${type}; charset=utf-8` } });
