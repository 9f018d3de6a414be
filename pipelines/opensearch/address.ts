import { unescape } from 'node:querystring';
import { CrawlError, usageError } from '../../src/index.js';
import { decodeName, parseAddress, type Server } from '../address.js';
import { serverFailure } from '../failures.js';
import { isNetworkError } from '../patience.js';

const OPENSEARCH: Server = {
  title: 'OpenSearch',
  schemes: ['opensearch+https', 'opensearch+http', 'elasticsearch+https', 'elasticsearch+http', 'https', 'http'],
};

export interface IndexAddress {
  /** For messages: it has no password. */
  readonly name: string;
  readonly url: string;
  readonly authorization: string | undefined;
}

export const isIndex = (target: string): boolean => /^(?:open|elastic)search\+https?:\/\//.test(target);

/** Splits `opensearch+https://host/index`. What comes before the index is the path of a server behind a proxy. */
export function splitIndex(target: string): { uri: string; index: string } {
  const { scheme, login, hosts, path, query } = parseAddress(target, OPENSEARCH);
  const at = path.replace(/\/$/, '').lastIndexOf('/') + 1;
  const index = decodeName(path.slice(at).replace(/\/$/, ''));
  if (index === '') throw usageError(`an OpenSearch address names an index, as in ${scheme}${hosts}/posts.`);
  return { uri: `${scheme}${login}${hosts}/${path.slice(0, at)}${query}`, index };
}

export function indexAt(uri: string, index: string, apiKey = process.env['ELASTIC_API_KEY']): IndexAddress {
  const { scheme, login, hosts, path, query } = parseAddress(uri, OPENSEARCH);
  if (query !== '') throw usageError(`the address of ${hosts} takes nothing after a "?".`);
  if (/[\p{Lu}\\/*?"<>|,#:\s]|^[-_+]|^\.\.?$/u.test(index))
    throw usageError(
      `"${index}" cannot name an index. Use small letters, digits, "-" and "_", and start with a letter.`,
    );
  const server = `${hosts}/${path.replace(/([^/])$/, '$1/')}`;
  const basic = login && `Basic ${Buffer.from(unescape(login.slice(0, -1))).toString('base64')}`;
  return {
    name: scheme + server + index,
    url: scheme.replace(/^\w+\+/, '') + server + encodeURIComponent(index),
    authorization: basic || (apiKey ? `ApiKey ${apiKey}` : undefined),
  };
}

/** An answer that is not a success, for a request or for one document of it. */
export class StatusError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export function mayPass(error: unknown): boolean {
  return error instanceof StatusError ? [408, 429, 502, 503, 504].includes(error.status) : isNetworkError(error);
}

export function explain(name: string, error: unknown): Error {
  if (error instanceof CrawlError) return error;
  const isDenied = error instanceof StatusError && [401, 403].includes(error.status);
  return serverFailure(name, error, isDenied ? 'rights' : mayPass(error) ? 'outage' : undefined, 'the server');
}
