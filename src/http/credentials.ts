import { unescape } from 'node:querystring';
import type { FetchOptions } from '../model/fetch-options.js';
import type { RequestHeaders } from '../model/request.js';

const SECRET = /auth|cookie|token|secret|passw|credential|session|signature|jwt|bearer|[cx]srf|key(?![a-z])|^host$/;

/** Whether a header of this name is meant for one origin alone. */
export function isCredential(name: string): boolean {
  return SECRET.test(name);
}

/** Whether a crawl's options, or a request, hold something that says who the user is. */
export function hasCredentials(given: Pick<FetchOptions, 'headers' | 'clientCertificate'>): boolean {
  const names = Object.keys(given.headers ?? {});
  return given.clientCertificate !== undefined || names.some((name) => isCredential(name.toLowerCase()));
}

export function withoutHeaders(headers: RequestHeaders, isUnwanted: (name: string) => boolean): RequestHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !isUnwanted(name)));
}

/** The Basic credentials for a URL's `user:password@`, if it has any. */
export function basicAuth({ username, password }: URL): string | undefined {
  if (username === '' && password === '') return undefined;
  return `Basic ${Buffer.from(unescape(`${username}:${password}`)).toString('base64')}`;
}
