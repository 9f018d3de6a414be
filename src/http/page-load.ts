import type { RenderOptions, Request } from '../model/request.js';

/** The `render` field of each request that a page in the browser makes. It ties the request to that page. */
export class PageLoad implements RenderOptions {
  declare readonly waitFor?: never;
  /** The page's own URL. */
  readonly url: string;
  /** Aborted once the page has been read, when nothing that it asked for is needed any more. */
  readonly signal: AbortSignal;

  constructor(url: string, signal: AbortSignal) {
    this.url = url;
    this.signal = signal;
  }
}

/** The page in the browser that made this request, if one did. */
export function pageLoadOf({ render }: Request): PageLoad | undefined {
  return render instanceof PageLoad ? render : undefined;
}
