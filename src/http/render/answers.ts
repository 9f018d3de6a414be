// Responses in the form that the DevTools protocol's `Fetch.fulfillRequest` takes.
import { isUtf8 } from 'node:buffer';
import { STATUS_CODES } from 'node:http';
import type { Response } from '../../model/response.js';

interface Answer {
  responseCode: number;
  responsePhrase?: string;
  responseHeaders: { name: string; value: string }[];
  /** In Base64. */
  body: string;
}

/** The body is already unpacked, and is for showing and not for saving. */
const NOT_FOR_THE_BROWSER = /^(content-(encoding|length|disposition)|transfer-encoding)$/;
/** One clear pixel. An image that failed would run `onerror`, with which pages swap its address for a placeholder's. */
export const BLANK_IMAGE: Answer = {
  responseCode: 200,
  responseHeaders: [
    { name: 'content-type', value: 'image/gif' },
    { name: 'access-control-allow-origin', value: '*' },
  ],
  body: 'R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7',
};
const OTHER_CHARSET = /<meta[^<>]*charset\s*=\s*["']?(?!utf-?8)\w/i;

export function answerOf({ status, headers, body }: Response, charset: string | undefined): Answer {
  const mediaType = headers['content-type']?.split(';', 1)[0] ?? 'text/html';
  const all = charset === undefined ? headers : { ...headers, 'content-type': `${mediaType}; charset=${charset}` };
  const responseHeaders = Object.entries(all)
    .filter(([name]) => !NOT_FOR_THE_BROWSER.test(name))
    .flatMap(([name, values = []]) =>
      [values].flat().map((value) => ({ name, value: Buffer.from(value, 'latin1').toString() })),
    );
  const responsePhrase = STATUS_CODES[status] ?? 'Unknown';
  return { responseCode: status, responsePhrase, responseHeaders, body: body.toString('base64') };
}

/** Chromium never guesses UTF-8, which is what an undeclared page that is valid as such gets elsewhere in a crawl. */
export function charsetOf({ headers, body, encoding }: Response, override: string | undefined): string | undefined {
  const isDeclared = /charset/i.test(headers['content-type'] ?? '') || OTHER_CHARSET.test(body.toString('latin1'));
  return encoding ?? override ?? (!isDeclared && isUtf8(body) ? 'utf-8' : undefined);
}
