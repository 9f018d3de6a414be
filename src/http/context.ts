import type { Logger } from '../model/logger.js';
import type { JobMetadata } from '../model/job-metadata.js';
import type { Response } from '../model/response.js';
import type { Scope } from '../url/scope.js';
import type { HostTable } from './hosts/host-table.js';
import type { PackedBody } from './packed-response.js';

/** A large download's share of the crawl's memory. */
export interface Allowance {
  /** Asks for so many bytes in all. A promise means that the download must wait. */
  reserve(bytes: number): Promise<void> | undefined;
  release(): void;
}

/** What downloading needs from the crawl around it. */
export interface FetchContext {
  scope: Scope;
  metadata: JobMetadata;
  hosts: HostTable;
  log: Logger;
  count(this: void, name: string, amount?: number): void;
  /** Without it, pages take what memory they need. */
  allowance?: (() => Allowance) | undefined;
  /** Undoes content codings. The default does it on this thread. */
  unpack?: ((body: PackedBody) => Buffer | Promise<Buffer>) | undefined;
  /** Whether a plain page may be handed over as a `PackedResponse`, to be unpacked where it is read. */
  takesPacked?: (() => boolean) | undefined;
  /** The absolute URL that a page at once refreshes to, if any. */
  refreshTarget?: ((response: Response) => string | undefined) | undefined;
}
