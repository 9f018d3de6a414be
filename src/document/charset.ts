import { isAscii, isUtf8 } from 'node:buffer';
import { chardet, encodings, sniffer } from './libraries.js';

/** How far the standard's prescan reads. */
const PRESCAN_BYTES = 1024;
/** How far a later `<meta>` still counts. A browser would start the page again on meeting it. */
const LATE_META_BYTES = 256 * 1024;
const GUESS_BYTES = 16 * 1024;
/** On chardet's scale, which ends at 100. */
const WEAK_GUESS = 20;

const MENTION = /<meta[^<>]*charset/i;
/** The usual ways to declare UTF-8, which need no sniffer. */
const PLAIN_UTF8 =
  /^<meta\s+(?:charset=["']?|http-equiv=["']content-type["']\s+content=["']text\/html; ?charset=)utf-8["' >]/i;
const RAW_TEXT = /<!--[^]*?(?:-->|$)|<(script|style|textarea|title)[\s>][^]*?(?:<\/\1|$)/gi;

/** The standard's name, in lower case, for a label such as `GB2312`; `undefined` if it knows none. */
export function encodingNamed(label: string | undefined): string | undefined {
  if (label === undefined) return undefined;
  return /^utf-?8$/i.test(label) ? 'utf-8' : (encodings().normalizeEncoding(label) ?? undefined);
}

export function encodingOfBom(body: Uint8Array): string | undefined {
  if (body[0] === 0xef && body[1] === 0xbb && body[2] === 0xbf) return 'utf-8';
  if (body[0] === 0xff && body[1] === 0xfe) return 'utf-16le';
  return body[0] === 0xfe && body[1] === 0xff ? 'utf-16be' : undefined;
}

/** What a `<meta>` or an XML declaration says. */
export function encodingInHtml(body: Buffer): string | undefined {
  const start = body.toString('latin1', 0, PRESCAN_BYTES);
  const mention = start.search(MENTION);
  const mayBeText = mention > 0 && isInScript(start.slice(0, mention));
  if (!mayBeText && declaresUtf8(start, mention)) return 'utf-8';
  const early = /charset|^<\?xml|\0/i.test(start) ? prescan(body.subarray(0, PRESCAN_BYTES)) : undefined;
  // The prescan also believes text in a script. The parser then meets the real element, which has the last word.
  if (early !== undefined && !mayBeText) return early;
  return encodingInElement(body) ?? early;
}

function isInScript(before: string): boolean {
  return before.lastIndexOf('<script') > before.lastIndexOf('</script');
}

function encodingInElement(body: Buffer): string | undefined {
  const more = body.toString('latin1', 0, LATE_META_BYTES);
  const mention = more.search(MENTION);
  if (mention < 0) return undefined;
  // The element may only be text in a script, but if the bytes agree with it, no harm is done.
  if (declaresUtf8(more, mention) && isUtf8(body)) return 'utf-8';
  return prescan(Buffer.from(more.replaceAll(RAW_TEXT, ''), 'latin1'));
}

/** Whether a plain declaration of UTF-8 stands at `at`, outside any comment or tag. */
function declaresUtf8(source: string, at: number): boolean {
  if (at < 0 || !PLAIN_UTF8.test(source.slice(at, at + 100))) return false;
  const before = source.slice(0, at);
  return before.lastIndexOf('<!--') <= before.lastIndexOf('-->') && before.lastIndexOf('<') <= before.lastIndexOf('>');
}

/** What the XML declaration says. */
export function encodingInXml(body: Buffer): string | undefined {
  const start = body.toString('latin1', 0, PRESCAN_BYTES);
  if (start.includes('\0')) return prescan(body.subarray(0, PRESCAN_BYTES));
  const declared = encodingNamed(/^\s*<\?xml[^>]*?encoding\s*=\s*["']([^"']*)/.exec(start)?.[1]);
  // The declaration was just read as ASCII, so it is wrong about UTF-16.
  return declared?.startsWith('utf-16') ? 'utf-8' : declared;
}

function prescan(bytes: Uint8Array): string | undefined {
  const { Sniffer, ResultType } = sniffer();
  const scan = new Sniffer({ maxBytes: bytes.length });
  scan.write(bytes);
  return scan.resultType === ResultType.DEFAULT ? undefined : scan.encoding.toLowerCase();
}

/** The likeliest encoding of a body that declares none. */
export function guessEncoding(body: Buffer): string {
  // ISO-2022-JP has no high bytes, only an escape that switches to Japanese.
  if (isUtf8(body)) return body.includes('\x1b$B') && isAscii(body) ? 'iso-2022-jp' : 'utf-8';
  const sample = wordsBeyondAscii(body);
  if (isMostlyUtf8(sample)) return 'utf-8';
  const guesses = chardet()
    .analyse(sample)
    .map(({ name, confidence }) => ({ name: encodingNamed(name) ?? 'utf-8', confidence }))
    .filter(({ name }) => !name.startsWith('utf-'));
  const [best] = guesses;
  if (best === undefined || best.confidence <= WEAK_GUESS) {
    // A few words give nothing to go by, so take the commonest encoding of their shape.
    return /^(?:[\0-\x7f]|[\xa1-\xfe]{2})*$/.test(sample.toString('latin1')) ? 'gb18030' : 'windows-1252';
  }
  // The Latin encodings score much alike, and the Western one is by far the commonest.
  const western = guesses.find(({ name }) => name === 'windows-1252');
  return western !== undefined && western.confidence >= best.confidence * 0.8 ? western.name : best.name;
}

/** The runs of text that hold high bytes. Markup and scripts would make every page look like English. */
function wordsBeyondAscii(body: Buffer): Buffer {
  const from = Math.max(0, body.findIndex((byte) => byte > 0x7f) - PRESCAN_BYTES);
  const runs = body.toString('latin1', from, from + LATE_META_BYTES).split(/[<>\n]/);
  const words = runs.filter((run) => /[\x80-\xff]/.test(run)).join(' ');
  return Buffer.from(words.slice(0, GUESS_BYTES), 'latin1');
}

/** A stray byte, or a character cut in half, does not make a page any less UTF-8. */
function isMostlyUtf8(sample: Buffer): boolean {
  const beyondAscii = sample.toString().match(/[^\0-\x7f]/gu) ?? [];
  return beyondAscii.filter((character) => character === '\ufffd').length * 3 <= beyondAscii.length;
}

/** The text of `body`, without its byte order mark. */
export function decodeText(body: Buffer, encoding: string): string {
  return encoding === 'utf-8' ? body.toString('utf8', utf8Start(body)) : encodings().legacyHookDecode(body, encoding);
}

/** Where the text starts in UTF-8 bytes. */
export function utf8Start(body: Uint8Array): number {
  return encodingOfBom(body) === 'utf-8' ? 3 : 0;
}
