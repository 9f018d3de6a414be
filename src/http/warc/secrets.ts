import { isCredential } from '../credentials.js';

// Narrower than for headers: `author` and `pageToken` tell one page from another, and an archive needs them.
const NAME = String.raw`(?:[\w.%[\]$-]{0,60}(?:pass(?:word|wd|phrase)|pwd|api[_-]?key|(?:access|auth|refresh)[_-]?token|(?:client|app)[_-]?secret)[\w%\]]{0,20}|pass)`;
const IN_FORM = new RegExp(String.raw`((?:^|[?&;])${NAME}=)[^&#\s]*`, 'gi');
const IN_JSON = new RegExp(String.raw`("${NAME}"\s*:\s*)(?:"(?:[^"\\]|\\.)*"|\d+)`, 'gi');
const IN_MULTIPART = new RegExp(String.raw`(name="${NAME}"\r\n\r\n)[^\r]*`, 'gi');
const REMOVED = 'removed';

/** A URL without the values of the parameters that hold a password or a key. */
export const publicUrl = (url: string): string => url.replaceAll(IN_FORM, `$1${REMOVED}`);

/** The same for a request's body: a form or JSON. */
export function publicBody(body: Uint8Array): Buffer {
  const text = publicUrl(Buffer.from(body).toString('latin1'));
  return Buffer.from(text.replaceAll(IN_JSON, `$1"${REMOVED}"`).replaceAll(IN_MULTIPART, `$1${REMOVED}`), 'latin1');
}

/** Headers without those that say who the user is, or that give the user a session. */
export function publicHeaders(headers: readonly (readonly [string, string])[]): [string, string][] {
  return headers.flatMap(([name, value]): [string, string][] => {
    const lower = name.toLowerCase();
    if (isCredential(lower) && lower !== 'host' && lower !== 'www-authenticate') return [];
    return [[name, /^(?:referer|location|link)$/.test(lower) ? publicUrl(value) : value]];
  });
}
