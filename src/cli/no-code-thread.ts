// The module from which a page thread loads the spider of a crawl without code. Its URL carries the flags.
import { deserialize } from 'node:v8';
import { noCodeSpider } from './no-code.js';

const given = deserialize(Buffer.from(new URL(import.meta.url).search.slice(1), 'base64url')) as Parameters<
  typeof noCodeSpider
>;

export default noCodeSpider(...given).spider;
