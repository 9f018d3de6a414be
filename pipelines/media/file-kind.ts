import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { PageError } from '../../src/index.js';
import { isDataUrl } from './names.js';
import { isWebPage, SNIFF_BYTES } from './sniff.js';
import type { MediaKind } from './types.js';

const EXTENSION = /\.(?=\d*[a-z])[a-z\d]{1,8}$/i;
/** These name the program that sends a file, not the file's type. */
const PROGRAM = /^\.(?:action|as[hp]x?|cfm|cgi|do|jsp|php\d?)$/;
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

function endingOf(text: string): string {
  const ending = EXTENSION.exec(text.slice(-9))?.[0].toLowerCase() ?? '';
  return PROGRAM.test(ending) ? '' : ending;
}

/** From the URL's path, else from the end of its query, as in `get.php?name=a.pdf`. */
function extensionOf(url: string): string {
  if (isDataUrl(url)) {
    const subtype = /^data:\w+\/(\w+)[+;,]/i.exec(url)?.[1] ?? '';
    return endingOf(`.${subtype === 'plain' ? 'txt' : subtype}`);
  }
  const { pathname, search } = new URL(url);
  // A parameter, as in `a.pdf;jsessionid=7F.node1`, is no part of the name.
  return endingOf(pathname.replaceAll(/;\w+=[^/]*/g, '')) || endingOf(search);
}

/** Files of any type, stored as they came. */
export const FILE_KIND: MediaKind = {
  timeWhole: false,
  extensions: (url) => [extensionOf(url)],
  scrapyExtensions(url) {
    const ending = endingOf(url);
    return [ending, USUAL[ending] ?? ending, ''];
  },
  async prepare(file, { url }) {
    const extension = extensionOf(url);
    if (NEVER_HTML.test(extension) && isWebPage(await buffer(createReadStream(file, { end: SNIFF_BYTES - 1 })))) {
      throw new PageError('not-a-file', `the answer is a web page, not a ${extension} file`);
    }
    return { extension };
  },
  reuse: async () => true,
};
