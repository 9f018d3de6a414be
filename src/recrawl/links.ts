// A page's links, as the history keeps them. They are most of what it holds, so they are packed.
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import type { LinkGroup } from '../model/link-group.js';
import { decodeRequest, encodeRequest } from '../stores/request-codec.js';

/** Each URL is the length of the start that it shares with the one before it, a space, and the rest. */
type Packed = [template: unknown, ...urls: string[]][];

/** Shorter text gains too little from being compressed. */
const PLAIN_LENGTH = 400;

/** `undefined` for no links. Depths are kept relative to the page's own, which may differ in the next round. */
export function packLinks(groups: readonly LinkGroup[], depth: number): string | undefined {
  const packed: Packed = [];
  for (const { template, urls } of groups) {
    if (urls.length === 0) continue;
    const request = template.with({ url: '', depth: template.depth - depth });
    const shortened = urls.map((url, index) => shorten(url, urls[index - 1] ?? template.referrer ?? ''));
    packed.push([JSON.parse(encodeRequest({ request })), ...shortened]);
  }
  if (packed.length === 0) return undefined;
  const text = JSON.stringify(packed);
  return text.length <= PLAIN_LENGTH ? text : deflateRawSync(text, { memLevel: 5 }).toString('base64');
}

export function unpackLinks(stored: string | undefined, depth: number): LinkGroup[] {
  if (stored === undefined) return [];
  const text = stored.startsWith('[') ? stored : inflateRawSync(Buffer.from(stored, 'base64')).toString();
  return (JSON.parse(text) as Packed).map(([fields, ...shortened]) => {
    const { request } = decodeRequest(JSON.stringify(fields));
    let last = request.referrer ?? '';
    const urls = shortened.map((url) => (last = last.slice(0, Number.parseInt(url)) + url.slice(url.indexOf(' ') + 1)));
    return { template: request.with({ url: urls[0]!, depth: request.depth + depth }), urls };
  });
}

/** The links of a page that was read only in part: those that it gave, and the other ones that it had before. */
export function withEarlier(links: readonly LinkGroup[], earlier: readonly LinkGroup[]): LinkGroup[] {
  const given = new Set(links.flatMap(({ urls }) => urls));
  return [
    ...links,
    ...earlier.map(({ template, urls }) => ({ template, urls: urls.filter((url) => !given.has(url)) })),
  ];
}

function shorten(url: string, before: string): string {
  let shared = 0;
  while (shared < url.length && url[shared] === before[shared]) shared++;
  return `${shared} ${url.slice(shared)}`;
}
