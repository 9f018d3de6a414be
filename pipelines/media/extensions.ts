import type { Response } from '../../src/index.js';
import { isDataUrl } from './names.js';

const EXTENSION = /\.(?=\d*[a-z])[a-z\d]{1,8}$/i;
/** These name the program that sends a file, not the file's type. */
const PROGRAM = /^\.(?:action|as[hp]x?|cfm|cgi|do|jsp|php\d?)$/;
/** The name with a charset comes first (RFC 6266). Servers leave out quotes round spaces, and escape nothing. */
const FILE_NAMES = [/\bfilename\*\s*=\s*"?([^";]*)/i, /\bfilename\s*=\s*(?:"(.*?)"\s*(?:;|$)|([^;]*))/i];
/** The form of mail headers (RFC 2047), which browsers accept, and in which many servers send Chinese names. */
const ENCODED_WORD = /=\?[\w-]+\?([bq])\?([^?]*)\?=\s*/gi;

/** The extension that some text ends in, in lower case. It holds only letters and digits, so any path can take it. */
export function endingOf(text: string): string {
  const ending = EXTENSION.exec(text.slice(-9))?.[0].toLowerCase() ?? '';
  return PROGRAM.test(ending) ? '' : ending;
}

/** From the URL's path, else from the end of its query, as in `get.php?name=a.pdf`. */
export function extensionOfUrl(url: string): string {
  if (isDataUrl(url)) {
    const subtype = /^data:\w+\/(\w+)[+;,]/i.exec(url)?.[1] ?? '';
    return endingOf(`.${subtype === 'plain' ? 'txt' : subtype}`);
  }
  const { pathname, search } = new URL(url);
  // A parameter, as in `a.pdf;jsessionid=7F.node1`, is no part of the name.
  return endingOf(pathname.replaceAll(/;\w+=[^/]*/g, '')) || endingOf(search);
}

/** From the name that the server gives, else from the URL that was asked for, else from the one that it led to. */
export function extensionOfDownload(url: string, response: Response | undefined): string {
  const disposition = response?.headers['content-disposition'] ?? '';
  const named = FILE_NAMES.map((pattern) => endingOf(plainName(pattern.exec(disposition)?.slice(1).join('') ?? '')));
  return named.find(Boolean) ?? (extensionOfUrl(url) || extensionOfUrl(response?.url ?? url));
}

/** Only the ASCII at the end matters, so the name's charset does not. */
function plainName(name: string): string {
  return name
    .replaceAll(ENCODED_WORD, (_, form: string, text: string) => (/b/i.test(form) ? fromBase64(text) : text))
    .replaceAll(/[%=]2e/gi, '.')
    .replace(/["']$/, '')
    .trim();
}

function fromBase64(text: string): string {
  return Buffer.from(text, 'base64').toString('latin1');
}
