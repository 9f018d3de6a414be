import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { extensionIn, PageError } from '../../src/index.js';
import { extensionOfDownload, extensionOfUrl } from './extensions.js';
import { isWebPage, SNIFF_BYTES } from './sniff.js';
import type { MediaKind } from './types.js';

/** Not .doc or .xls: many sites export those as HTML, and Office opens them. */
const NEVER_HTML = /^\.(?:7z|bz2|docx|epub|exe|gif|gz|iso|jpe?g|mp[34]|od[pst]|pdf|png|pptx|rar|tar|tgz|xlsx|xz|zip)$/;
/** Scrapy turns an extension that it does not know, such as one in capitals, into its type's usual one. */
const USUAL: Readonly<Record<string, string>> = {
  '.gz': '.tar',
  '.tgz': '.tar',
  '.jpeg': '.jpg',
  '.htm': '.html',
  '.tif': '.tiff',
};

/** Files of any type, stored as they came. */
export const FILE_KIND: MediaKind = {
  timeWhole: false,
  takesAnyExtension: true,
  extensions: (url) => [extensionOfUrl(url)],
  scrapyExtensions(url) {
    const ending = extensionIn(url);
    return [ending, USUAL[ending] ?? ending, ''];
  },
  async prepare(file, { url }, response) {
    const extension = extensionOfDownload(url, response);
    if (NEVER_HTML.test(extension) && isWebPage(await buffer(createReadStream(file, { end: SNIFF_BYTES - 1 })))) {
      throw new PageError('not-a-file', `the answer is a web page, not a ${extension} file`);
    }
    return { extension };
  },
  reuse: async () => true,
  companions: () => [],
};
