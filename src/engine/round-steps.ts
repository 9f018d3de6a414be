import type { Request } from '../model/request.js';
import type { Response } from '../model/response.js';
import type { Carried, JobState, Outcome, Write } from '../model/store.js';
import type { Visit } from './visit.js';

/** Where a round of a recrawl joins a job and its visits, in the order of the calls. See src/recrawl. */
export interface RoundSteps {
  /** What the next round takes over from a finished job. */
  carriedFrom(finished: JobState): Carried;
  /** Once the job's metadata is loaded, and before any output is touched. `isUsed`: the job has crawled before. */
  checkHistory(isUsed: boolean): void;
  /** Before a visit's download. False if it needs none. */
  begin(visit: Visit): Promise<boolean>;
  /** Makes the download, conditionally where it can. */
  fetch(visit: Visit, send: (request: Request) => Promise<Response>): Promise<Response>;
  /** After it. A page that is as it was gets its links back, and goes to no callback. */
  compare(visit: Visit): Promise<void>;
  /** Before a sitemap's entries are queued. */
  noteLastmods(dates: readonly (readonly [Request, Date])[]): Promise<void>;
  /** Between the item stages and the sinks. It leaves the visit only the items that were added, changed or removed. */
  findChanges(visit: Visit): Promise<void>;
  /** What a visit's commit adds to the history. */
  writesOf(visit: Visit, outcome: Outcome): Write[];
  /** Every page of the round is committed. */
  end(): void;
}
