import type { Response } from '../../model/response.js';
import { parseHttpDate } from '../header-text.js';

/** How long a 429 or 503 asks us to stay away; 0 if it does not say. */
export function retryAfterMs({ status, headers }: Pick<Response, 'status' | 'headers'>): number {
  const value = status === 429 || status === 503 ? headers['retry-after'] : undefined;
  if (value === undefined) return 0;
  const seconds = /^\d+(?:\.\d+)?(?=,|$)/.exec(value);
  if (seconds) return Number(seconds[0]) * 1000;
  // Counting from the server's own clock keeps a wrong clock, there or here, from changing the wait.
  const now = parseHttpDate(headers.date) || Date.now();
  return Math.max(0, parseHttpDate(value) - now) || 0;
}
