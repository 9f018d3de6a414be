import type { Document } from '../../document/document.js';
import { addressOf } from '../../document/element-url.js';
import { withoutCredentials } from '../../model/response.js';

/** An absolute URL that is safe to show, if the address makes one. */
export function shownUrl(document: Document, address: string | undefined): string | undefined {
  const url = address === undefined ? undefined : document.resolve(address);
  return url !== undefined && /^(?:https?|ftp|mailto|tel):/.test(url) ? withoutCredentials(url) : undefined;
}

/** An image that a script would load has its twin in the `<noscript>` after it. A tracking pixel has no URL here. */
export function imageUrl(document: Document, image: number): string | undefined {
  const address = addressOf(document, image);
  const isLazy = (): boolean => address === undefined || /lazy/i.test(document.attribute(image, 'class') ?? '');
  const isThin = (side: string): boolean => /^[01](?:px)?$/.test(document.attribute(image, side) ?? '');
  if (isThin('width') && isThin('height') && !isLazy()) return undefined;
  const next = image + 1 < document.size && document.isText(image + 1) ? image + 2 : image + 1;
  const hasTwin = next + 1 < document.size && document.name(next) === 'noscript' && document.name(next + 1) === 'img';
  return shownUrl(document, hasTwin && isLazy() ? addressOf(document, next + 1) : address);
}
