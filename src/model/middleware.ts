import type { Request } from './request.js';
import type { Response } from './response.js';

/** The rest of the middleware, and then the network. */
export type Next = (request: Request) => Promise<Response>;

/**
 * Wraps every download. The first in a list is the outermost. A thrown `PageError` ends the request under its code.
 *
 * @example
 * const sign: Middleware = (request, next) => next(request.withHeader('x-signature', signatureOf(request.url)));
 */
export type Middleware = (request: Request, next: Next) => Promise<Response>;
