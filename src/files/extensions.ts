import type { ResponseHeaders } from '../model/response.js';

const EXTENSION = /\.(?=\d*[a-z])[a-z\d]{1,8}$/i;
/** These name the program that sends a file, not the file's type. */
const PROGRAM = /^\.(?:action|as[hp]x?|cfm|cgi|do|jsp|php\d?)$/;
/** The name with a charset comes first (RFC 6266). Servers leave out quotes round spaces, and escape nothing. */
const FILE_NAMES = [/\bfilename\*\s*=\s*"?([^";]*)/i, /\bfilename\s*=\s*(?:"(.*?)"\s*(?:;|$)|([^;]*))/i];
/** The form of mail headers (RFC 2047), which browsers accept, and in which many servers send Chinese names. */
const ENCODED_WORD = /=\?[\w-]+\?([bq])\?([^?]*)\?=\s*/gi;

/**
 * The extension that some text ends in, in lower case, or `''`. It holds only letters and digits, so any path can take it.
 *
 * @example
 * extensionIn('Report.PDF'); // '.pdf'
 */
export function extensionIn(text: string): string {
  const ending = EXTENSION.exec(text.slice(-9))?.[0].toLowerCase() ?? '';
  return PROGRAM.test(ending) ? '' : ending;
}

/**
 * The extension of the name that `Content-Disposition` gives a download, or `''`.
 *
 * @example
 * extensionInHeaders({ 'content-disposition': 'attachment; filename="a.zip"' }); // '.zip'
 */
export function extensionInHeaders({ 'content-disposition': disposition = '' }: ResponseHeaders): string {
  const names = FILE_NAMES.map((pattern) => plainName(pattern.exec(disposition)?.slice(1).join('') ?? ''));
  return names.map(extensionIn).find(Boolean) ?? '';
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
