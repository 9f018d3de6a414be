import { unescape } from 'node:querystring';
import type { RequestHeaders } from '../model/request.js';

const SECRET = /auth|cookie|token|secret|passw|credential|session|signature|jwt|bearer|[cx]srf|key(?![a-z])|^host$/;

/** Whether a header of this name is meant for one origin alone. */
export function isCredential(name: string): boolean {
  return SECRET.test(name);
}

export function withoutHeaders(headers: RequestHeaders, isUnwanted: (name: string) => boolean): RequestHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !isUnwanted(name)));
}

/** The Basic credentials for a URL's `user:password@`, if it has any. */
export function basicAuth({ username, password }: URL): string | undefined {
  if (username === '' && password === '') return undefined;
  return `Basic ${Buffer.from(unescape(`${username}:${password}`)).toString('base64')}`;
}
