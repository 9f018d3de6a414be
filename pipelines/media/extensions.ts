import { extensionIn, extensionInHeaders, type Response } from '../../src/index.js';
import { isDataUrl } from './names.js';

/** From the URL's path, else from the end of its query, as in `get.php?name=a.pdf`. */
export function extensionOfUrl(url: string): string {
  if (isDataUrl(url)) {
    const subtype = /^data:\w+\/(\w+)[+;,]/i.exec(url)?.[1] ?? '';
    return extensionIn(`.${subtype === 'plain' ? 'txt' : subtype}`);
  }
  const { pathname, search } = new URL(url);
  // A parameter, as in `a.pdf;jsessionid=7F.node1`, is no part of the name.
  return extensionIn(pathname.replaceAll(/;\w+=[^/]*/g, '')) || extensionIn(search);
}

/** From the name that the server gives, else from the URL that was asked for, else from the one that it led to. */
export function extensionOfDownload(url: string, response: Response | undefined): string {
  return extensionInHeaders(response?.headers ?? {}) || extensionOfUrl(url) || extensionOfUrl(response?.url ?? url);
}
