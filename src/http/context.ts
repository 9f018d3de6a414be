import type { Logger } from '../model/logger.js';
import type { Notebook } from '../model/notebook.js';
import type { Response } from '../model/response.js';
import type { Scope } from '../url/scope.js';

/** What downloading needs from the crawl around it. */
export interface FetchContext {
  scope: Scope;
  notes: Notebook;
  log: Logger;
  count(name: string, amount?: number): void;
  /** Undoes content codings. The default does it on this thread. */
  unpack?: ((body: Buffer, codings: string, maxBytes: number) => Buffer | Promise<Buffer>) | undefined;
  /** The absolute URL that a page at once refreshes to, if any. */
  refreshTarget?: ((response: Response) => string | undefined) | undefined;
}
