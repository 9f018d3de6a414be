import { messageOf, PageError } from '../model/errors.js';
import { tlsFailure } from './client/tls-failures.js';

/** The failures that a whole host can cause. */
export const HOST_FAILURES: ReadonlySet<string> = new Set([
  'timeout',
  'dns',
  'connection-refused',
  'connection-reset',
  'unreachable',
  'network',
  'cut-body',
  'proxy',
  'proxy-tunnel',
]);

/** The codes of failures that another try may not meet. */
export const PASSING_FAILURES: ReadonlySet<string> = new Set([
  ...HOST_FAILURES,
  'bad-response',
  'robots-unavailable',
  'browser-crash',
  'render-timeout',
]);

export const MAX_HEAD_BYTES = 256 * 1024;
export const HEAD_TOO_LARGE = `the headers pass the limit of ${MAX_HEAD_BYTES} bytes`;

const KNOWN: readonly (readonly [pattern: RegExp, code: string, words: string])[] = [
  [/^(ENOTFOUND|ENODATA|EAI_)/, 'dns', 'the host name could not be resolved'],
  [/^ECONNREFUSED/, 'connection-refused', 'the host refused the connection'],
  [/^(ECONNRESET|ECONNABORTED|EPIPE|UND_ERR_SOCKET)/, 'connection-reset', 'the connection closed without an answer'],
  [/^(EHOST|ENET|EADDRNOTAVAIL)/, 'unreachable', 'the host cannot be reached'],
  [/^ETIMEDOUT/, 'timeout', 'the connection timed out'],
  [/^UND_ERR_HEADERS_OVERFLOW/, 'head-too-large', HEAD_TOO_LARGE],
  [/^(UND_ERR_(INVALID_ARG|NOT_SUPPORTED|REQ_)|ERR_(HTTP2_)?INVALID_)/, 'bad-request', 'the request cannot be sent'],
  [/^(HPE_|HTTPParserError|UND_ERR_RES_CONTENT|ERR_ASSERTION)/, 'bad-response', 'the answer is not HTTP'],
];

/** The `code` of a system or library error, or else its name. */
export function codeOf(error: unknown): string {
  const { code, name } = Object(error) as { code?: unknown; name?: unknown };
  return String(code ?? name);
}

/** Gives an error of a socket or of undici its stable code. */
export function networkFailure(error: unknown): PageError {
  if (error instanceof PageError) return error;
  const known = KNOWN.find(([pattern]) => pattern.test(codeOf(error)));
  const [, code, words] = known ?? [undefined, 'network', 'the download failed'];
  return (
    tlsFailure(error, codeOf(error)) ?? new PageError(code, `${words}: ${messageOf(error).trim()}`, { cause: error })
  );
}

export function bodyTooLarge(maxBytes: number): PageError {
  return new PageError('body-too-large', `the body passes the limit of ${maxBytes} bytes (maxBodyBytes)`);
}

export function cutBody(cause?: unknown): PageError {
  return new PageError('cut-body', 'the body stops before its end', { cause });
}

export function closed(): PageError {
  return new PageError('closed', 'the crawl ended before the download did');
}
